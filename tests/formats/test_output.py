import csv
import json

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import association_rules, frequent_itemsets, frequent_sequences, recommend
from patmine_dist.engine.folders import CountedFolder
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.tables import from_arrow
from patmine_dist.errors import InputError
from patmine_dist.formats.scan import Scan
from patmine_dist.formats.writing.csv_file import CsvFile
from patmine_dist.formats.writing.top_rows import TopRowsSink
from patmine_dist.patterns.tables import select
from tests.results import counts_of

RESULT = pa.table(
    {
        "store": ["=1+1", "Zürich", None, "Zürich"],
        "items": [['a, "b"', "c"], ["b"], ["z"], ["a", "b"]],
        "freq": [1, 5, 5, 5],
    }
)
both_kinds = pytest.mark.parametrize("name", ["out", "out.csv"])


@pytest.fixture
def result_of(session):
    def convert(table):
        if session:
            rows = [tuple(row.values()) for row in table.to_pylist()]
            frame = session.createDataFrame(rows, "store string, items array<string>, freq long")
            return select(frame, frame.columns)
        return from_arrow(table)

    return convert


def output_at(path, overwrite=False):
    return (CsvFile if str(path).endswith(".csv") else CountedFolder)(str(path), overwrite)


def write(sink, result):
    sink.check(result)
    with result.runner() as runner:
        return sink.write(runner, Listing(result.read(runner)), result.schema)


def save(path, result=None, overwrite=False):
    return write(output_at(path, overwrite), result or from_arrow(RESULT))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("rows", [4, 0])
def test_a_folder_reads_back_everywhere(result_of, spark, tmp_path, rows):
    out = tmp_path / "new parent/out"
    assert save(out, result_of(RESULT[:rows])) == rows
    assert pq.read_table(out).to_pydict() == RESULT[:rows].to_pydict()
    assert len(pd.read_parquet(out)) == rows
    assert len(duckdb.read_parquet(f"{out}/*.parquet")) == rows
    assert spark.read.parquet(str(out)).count() == rows
    assert list(out.parent.iterdir()) == [out]


def test_csv_keeps_text_as_text(result_of, tmp_path):
    assert save(tmp_path / "out.csv", result_of(RESULT)) == 4
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    found = sorted((json.loads(row["items"]), row["store"]) for row in rows)
    assert found == sorted(zip(RESULT["items"].to_pylist(), ["'=1+1", "Zürich", "", "Zürich"], strict=True))


def test_top_rows_have_a_stable_order(result_of):
    top = write(TopRowsSink(2, "freq", ["store", "items"]), result_of(RESULT))
    assert [row["items"] for row in top.rows] == [["z"], ["a", "b"]]
    assert top.total == 4


@both_kinds
def test_own_output_is_replaced_only_on_request(tmp_path, name):
    save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        save(tmp_path / name)
    assert save(tmp_path / name, from_arrow(RESULT[:2]), overwrite=True) == 2
    assert contents(tmp_path).keys() == before.keys()
    assert contents(tmp_path) != before


@both_kinds
def test_a_failed_run_leaves_earlier_output(tmp_path, name):
    def failing(batches):
        yield from batches
        raise InputError("too many")

    save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="too many"):
        save(tmp_path / name, from_arrow(RESULT).map(failing, RESULT.schema), overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "users_file", "ours_first"),
    [
        ("out", "out/part-00000.parquet", False),
        ("out", "out/notes.txt", True),
        ("out", "out", False),
        ("out.csv", "out.csv", False),
        ("out.csv", "out.csv", True),
    ],
)
def test_other_peoples_data_is_never_replaced(tmp_path, name, users_file, ours_first):
    if ours_first:
        save(tmp_path / name)
    (tmp_path / users_file).parent.mkdir(exist_ok=True)
    (tmp_path / users_file).write_text("mine")
    with pytest.raises(InputError, match="only what patmine wrote"):
        save(tmp_path / name, overwrite=True)
    assert (tmp_path / users_file).read_text() == "mine"


@pytest.mark.parametrize(
    ("location", "out", "overlaps"),
    [
        ("data", "data", True),
        ("data", "data/out.csv", True),
        ("data", "link/out", True),
        ("data/a.dat", "data", True),
        ("data/*", "data/out", True),
        ("data/**/*.dat", "data/out", True),
        ("data/*.dat", "data/out", False),
        ("data/a.dat", "data/out", False),
        ("data", "data2", False),
    ],
)
def test_output_may_not_overlap_the_input(tmp_path, monkeypatch, location, out, overlaps):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.dat").write_text("1\n")
    (tmp_path / "link").symlink_to("data")
    if overlaps:
        with pytest.raises(InputError, match="overlaps"):
            output_at(out, overwrite=True).check(Scan(location))
    else:
        output_at(out).check(Scan(location))
        assert save(out) == 4


def test_remote_output_is_written_once_and_never_replaced(spark, tmp_path):
    # Hadoop's viewfs gives a local folder a URL that only Spark can reach.
    spark.conf.set("fs.viewfs.mounttable.test.link./shop", tmp_path.as_uri())
    spark.range(3).write.parquet("viewfs://test/shop/lines")
    source = Scan("viewfs://test/shop/lines", spark=spark)
    output = output_at("viewfs://test/shop/out", overwrite=True)
    assert write(output, source.select(["id"])) == 3
    assert sorted(pq.read_table(tmp_path / "out")["id"].to_pylist()) == [0, 1, 2]
    with pytest.raises(InputError, match="never replaced"):
        output.check(source)
    with pytest.raises(InputError, match="overlaps"):
        output_at("viewfs://test/shop/lines/out").check(source)


def test_text_that_a_spreadsheet_would_rewrite_is_guarded_and_read_back(tmp_path):
    texts = ["007", "1E5", "3-4", "1234567890123456", "=A1", "'007", "7", "tea"]
    save(tmp_path / "out.csv", from_arrow(pa.table({"item": texts})))
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        cells = [row["item"] for row in csv.DictReader(file)]
    assert sorted(cells) == sorted([f"'{text}" for text in texts[:6]] + texts[6:])
    assert sorted(Scan(str(tmp_path / "out.csv")).select(["item"]).collect()["item"].to_pylist()) == sorted(
        texts
    )


@pytest.mark.parametrize("call", [frequent_itemsets, association_rules, recommend, frequent_sequences])
def test_a_call_writes_the_folder_and_gives_a_table_over_it(session, tmp_path, call):
    baskets = [["tea", "jam"], ["tea"], ["tea", "jam", "ham"]]
    pq.write_table(pa.table({"id": [1, 2, 3], "items": baskets}), tmp_path / "in.parquet")
    data, out = Scan(str(tmp_path / "in.parquet"), spark=session), tmp_path / "out"
    options = {"min_count": 2, **({"measures": []} if call is association_rules else {})} | (
        {"sequence_col": "items"} if call is frequent_sequences else {}
    )
    expected = sorted(call(data.on(None), **options).to_pylist(), key=repr)
    result = call(data, output=out, **options)
    rows = [row.asDict() for row in result.collect()] if session else result.to_table().to_pylist()
    assert sorted(rows, key=repr) == sorted(pq.read_table(out).to_pylist(), key=repr) == expected != []
    assert (out / "_PATMINE_V1").exists()
    with pytest.raises(InputError, match="already exists"):
        call(data, output=out, **options)


def test_a_written_result_is_the_input_of_another_call(tmp_path):
    sets = frequent_itemsets([[1, 2], [1]], min_count=1, output=tmp_path / "out")
    assert counts_of(association_rules(sets, min_confidence=1), pattern="antecedent") == {(2,): 1}
