import csv
import json

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from patmine_dist.formats.writing.output import Output

from patmine_dist.errors import InputError
from patmine_dist.formats.scan import Scan
from patmine_dist.formats.writing.top_rows import top_rows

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
            return session.createDataFrame(rows, "store string, items array<string>, freq long")
        return table.to_reader(max_chunksize=1)

    return convert


def save(path, result=None, overwrite=False):
    with Output(str(path), overwrite).writer() as write:
        return write(RESULT.to_reader() if result is None else result)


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
    assert [row["store"] for row in rows] == ["'=1+1", "Zürich", "", "Zürich"]
    assert [json.loads(row["items"]) for row in rows] == RESULT["items"].to_pylist()


def test_top_rows_have_a_stable_order(result_of):
    top = top_rows(result_of(RESULT), 2, "freq", ["store", "items"])
    assert [row["items"] for row in top.rows] == [["z"], ["a", "b"]]
    assert top.total == 4


@both_kinds
def test_own_output_is_replaced_only_on_request(tmp_path, name):
    save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        save(tmp_path / name)
    assert save(tmp_path / name, RESULT[:1].to_reader(), overwrite=True) == 1
    assert contents(tmp_path).keys() == before.keys()
    assert contents(tmp_path) != before


@both_kinds
def test_a_failed_run_leaves_earlier_output(tmp_path, name):
    def failing():
        yield from RESULT.to_batches()
        raise InputError("too many")

    save(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="too many"):
        save(tmp_path / name, pa.RecordBatchReader.from_batches(RESULT.schema, failing()), overwrite=True)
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
            Output(out, overwrite=True).check(Scan(location))
    else:
        Output(out).check(Scan(location))
        assert save(out) == 4


def test_remote_output_is_written_once_and_never_replaced(spark, tmp_path):
    # Hadoop's viewfs gives a local folder a URL that only Spark can reach.
    spark.conf.set("fs.viewfs.mounttable.test.link./shop", tmp_path.as_uri())
    spark.range(3).write.parquet("viewfs://test/shop/lines")
    source, output = Scan("viewfs://test/shop/lines"), Output("viewfs://test/shop/out", overwrite=True)
    output.check(source, spark)
    with output.writer() as write:
        assert write(source.on(spark).select(["id"])) == 3
    assert sorted(pq.read_table(tmp_path / "out")["id"].to_pylist()) == [0, 1, 2]
    with pytest.raises(InputError, match="never replaced"):
        output.check(source, spark)
    with pytest.raises(InputError, match="overlaps"):
        Output("viewfs://test/shop/lines/out").check(source, spark)


def test_text_that_a_spreadsheet_would_rewrite_is_guarded_and_read_back(tmp_path):
    texts = ["007", "1E5", "3-4", "1234567890123456", "=A1", "'007", "7", "tea"]
    save(tmp_path / "out.csv", pa.table({"item": texts}).to_reader())
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["item"] for row in csv.DictReader(file)] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert Scan(str(tmp_path / "out.csv")).read(["item"])["item"].to_pylist() == texts
