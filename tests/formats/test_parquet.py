import subprocess
import sys
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from patmine_dist.errors import InputError
from patmine_dist.formats.parquet import row_groups
from patmine_dist.formats.reading import read_table, scan_table
from patmine_dist.formats.scan import Scan


@pytest.fixture
def lines(tmp_path, write):
    root = tmp_path / "sales [2025]"
    write(root / "store=007/day=2025-01-01/a.parquet", item=["it's", "a\\b"], **{"unit price": [1, 2]})
    write(root / "store=7/day=2025-02-01/a.parquet", item=["tea"], **{"unit price": [3]})
    (root / "_SUCCESS").touch()
    (root / "store=7/.a.parquet.crc").write_text("checksum")
    return root


def test_partition_values_keep_leading_zeros_and_dates_are_dates(rows_of, lines):
    assert set(rows_of(Scan(str(lines)), "store", "day")) == {
        ("007", date(2025, 1, 1)),
        ("7", date(2025, 2, 1)),
    }


def test_escaped_null_and_integer_partition_values(rows_of, tmp_path, write):
    write(tmp_path / "town=a%2Fb c/till=1/a.parquet", item=[1])
    write(tmp_path / "town=__HIVE_DEFAULT_PARTITION__/till=__HIVE_DEFAULT_PARTITION__/a.parquet", item=[2])
    assert rows_of(Scan(str(tmp_path)), "item", "town", "till") == [(1, "a/b c", 1), (2, None, None)]


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("store = '7'", ["tea"]),
        ("day BETWEEN '2025-01-15' AND DATE '2025-03-01'", ["tea"]),
        ('month(day) = 1 AND "unit price" > 1', ["a\\b"]),
        ("`unit price` IN (3)", ["tea"]),
        ("ITEM = 'it''s'", ["it's"]),
        ("item = 'a\\b'", ["a\\b"]),
        ("store = 'none'", []),
    ],
)
def test_where_means_the_same_on_both_paths(rows_of, lines, where, items):
    assert rows_of(Scan(str(lines), where=where), "item") == [(item,) for item in items]


@pytest.mark.parametrize("where", ["shop = 1", "store = = 1", "dayofweek(day) = 1"])
def test_a_bad_predicate_is_refused(rows_of, lines, where):
    with pytest.raises(InputError, match="--where"):
        rows_of(Scan(str(lines), where=where), "item")


@pytest.mark.parametrize("store", ["0", "9"])
def test_pruned_partitions_are_not_read(rows_of, lines, store):
    broken = lines / f"store={store}/day=2025-03-01/a.parquet"
    broken.parent.mkdir(parents=True)
    broken.write_text("not Parquet")
    assert rows_of(Scan(str(lines), where="store = '7' AND item <> ''"), "item") == [("tea",)]
    with pytest.raises(InputError, match=f"store={store}"):
        Scan(str(lines)).select(["item"]).collect()


def test_a_glob_keeps_the_partitions_that_it_spans(rows_of, tmp_path, write):
    for day in (11, 12, 21):
        write(tmp_path / f"day={day}/a.parquet", item=[day])
    assert rows_of(Scan(f"{tmp_path}/day=1*"), "day") == [(11,), (12,)]


def test_awkward_types_become_the_types_that_spark_has(rows_of, tmp_path, write):
    nanos = 1_700_000_000_123_456_789
    moment = datetime(2023, 11, 14, 22, 13, 20, 123456)
    path = write(
        tmp_path / "a.parquet",
        time=pa.array([nanos], pa.timestamp("ns")),
        times=pa.array([[nanos]], pa.list_(pa.timestamp("ns"))),
        zoned=pa.array([nanos], pa.timestamp("ns", "Asia/Tokyo")),
        small=pa.array([255], pa.uint8()),
        huge=pa.array([2**64 - 1], pa.uint64()),
        coded=pa.array(["007"]).dictionary_encode(),
        large=pa.array([["a"]], pa.large_list(pa.large_string())),
    )
    scan = Scan(path, where="year(zoned) = 2023")
    assert rows_of(scan, "time", "times", "small", "huge", "coded", "large") == [
        (moment, [moment], 255, Decimal(2**64 - 1), "007", ["a"])
    ]
    assert rows_of(Scan(path), "small") == [(255,)]


def test_files_that_disagree_on_a_type_are_refused(tmp_path, write):
    write(tmp_path / "a.parquet", item=["007"])
    write(tmp_path / "b.parquet", item=[7])
    with pytest.raises(InputError, match=r"'item' is int64 in .*b\.parquet, but string in .*a\.parquet"):
        Scan(str(tmp_path)).select(["item"]).collect()


def test_a_missing_column_lists_the_others(rows_of, lines):
    with pytest.raises(InputError, match=r"no column 'items'.*item, unit price, store, day"):
        rows_of(Scan(str(lines)), "items")


def test_a_file_that_lacks_a_column_is_refused_unless_it_is_pruned(rows_of, tmp_path, write):
    write(tmp_path / "day=1/a.parquet", basket=[1])
    write(tmp_path / "day=2/a.parquet", basket=[2], item=["tea"])
    with pytest.raises(InputError, match=r"'item' is in .*day=2.*, but not in .*day=1"):
        rows_of(Scan(str(tmp_path)), "basket", "item")
    assert rows_of(Scan(str(tmp_path), where="day BETWEEN 2 AND 3 AND basket > 0"), "item") == [("tea",)]


@pytest.mark.parametrize("writer", ["pandas", "polars", "duckdb"])
def test_files_as_each_library_writes_them(rows_of, tmp_path, writer):
    moment, path = datetime(2025, 1, 31, 23, 59), str(tmp_path / "a.parquet")
    table = pa.table(
        {
            "at": pa.array([moment], pa.timestamp("ns")),
            "count": pa.array([2**32 - 1], pa.uint32()),
            "store": pa.array(["007"]).dictionary_encode(),
            "items": [["a", "b"]],
        }
    )
    if writer == "pandas":
        table.to_pandas().to_parquet(path)
    elif writer == "polars":
        polars.from_arrow(table).write_parquet(path)
    else:
        duckdb.from_arrow(table).write_parquet(path)
    assert rows_of(Scan(path), *table.column_names) == [(moment, 2**32 - 1, "007", ["a", "b"])]


def batches_of(table):
    with table.runner() as runner:
        return table.read(runner).collect("Reading")


def test_escaped_partition_keys_and_values(rows_of, tmp_path, write):
    table = pa.table({"store": ["Köln", "Bonn"], "item": [1, 2]})
    ds.write_dataset(
        table, tmp_path / "a", format="parquet", partitioning=["store"], partitioning_flavor="hive"
    )
    assert rows_of(Scan(str(tmp_path / "a"), where="store='Köln'"), "store", "item") == [("Köln", 1)]
    write(tmp_path / "b/a%3Ab=x/a.parquet", item=[1])
    assert rows_of(Scan(str(tmp_path / "b")), "a:b") == [("x",)]


def test_a_folder_above_the_input_is_no_partition(rows_of, tmp_path, write):
    write(tmp_path / "env=prod/lines/day=1/a.parquet", env=["test"])
    assert rows_of(Scan(str(tmp_path / "env=prod/lines")), "env", "day") == [("test", 1)]


def test_marker_files_are_passed_over(rows_of, tmp_path, write):
    write(tmp_path / "s=1/a.parquet", item=[1])
    (tmp_path / "s=1_$folder$").touch()
    (tmp_path / "s=1/x._COPYING_").write_text("PAR1")
    assert rows_of(Scan(str(tmp_path)), "s", "item") == [(1, 1)]


def test_the_types_of_all_files_are_unified(rows_of, tmp_path, write):
    cents = pa.array([Decimal("1.25")])
    write(tmp_path / "a.parquet", price=[2], note=[None], items=[[]], cost=[7], id=pa.array([1], pa.int8()))
    write(tmp_path / "b.parquet", price=[0.5], note=["x"], items=[["tea"]], cost=cents, id=[2**40])
    write(tmp_path / "c.parquet", price=[3], note=[None], items=[[]], cost=[8], id=[None])
    assert rows_of(Scan(str(tmp_path)), "price", "note", "items", "cost", "id") == [
        (0.5, "x", ["tea"], Decimal("1.25"), 2**40),
        (2.0, None, [], 7, 1),
        (3.0, None, [], 8, None),
    ]


def test_an_integer_that_no_double_holds_is_refused(rows_of, tmp_path, write):
    write(tmp_path / "a.parquet", id=[2**53 + 1])
    write(tmp_path / "b.parquet", id=[0.5])
    with pytest.raises(InputError, match=r"a\.parquet: the column 'id' cannot be read as double"):
        rows_of(Scan(str(tmp_path)), "id")


def test_types_that_spark_lacks(session, tmp_path, write):
    key, wide = uuid.UUID(int=7), [Decimal(10**45 + 1), Decimal("0.0000000025")]
    columns = {
        "key": (pa.array([key.bytes, None], pa.binary(16)).cast(pa.uuid()), [str(key), None]),
        "view": (pa.array([["a", "b"], None], pa.list_view(pa.string())), [["a", "b"], None]),
        "half": (pa.array(np.array([0.5, 2], np.float16)), [0.5, 2.0]),
        "clock": (pa.array([time(9, 30), time(0, 0, 10, 500000)]), ["09:30:00", "00:00:10.5"]),
        "wait": (pa.array([5, 0], pa.duration("s")), [timedelta(seconds=5), timedelta(0)]),
        "wide": (pa.array(wide, pa.decimal256(60, 12)), [str(10**45 + 1), "0.0000000025"]),
        "bytes": (pa.array([key.bytes, None], pa.binary(16)), [key.bytes, None]),
    }
    path = write(tmp_path / "a.parquet", **{name: stored for name, (stored, _) in columns.items()})
    table = read_table(path, spark=session)
    rows = [row.asDict() for row in table.collect()] if session else table.to_pylist()
    assert {name: [row[name] for row in rows] for name in columns} == {
        name: values for name, (_, values) in columns.items()
    }


def test_a_file_that_is_rewritten_is_refused(rows_of, session, tmp_path, write):
    path = write(tmp_path / "a.parquet", item=[1, 2])
    table = scan_table(path, session).select(["item"])
    write(tmp_path / "a.parquet", item=[1])
    with pytest.raises(InputError, match=r"a\.parquet has changed.*Scan the input again"):
        table.collect()


def test_a_dataframe_fails_if_its_file_was_rewritten(spark, tmp_path, write):
    frame = read_table(write(tmp_path / "a.parquet", item=[1, 2]), spark=spark)
    write(tmp_path / "a.parquet", item=[1])
    with pytest.raises(Exception, match="Scan the input again"):
        frame.collect()


def test_text_keeps_its_dictionary(tmp_path, write):
    columns = {"item": ["a", "b", "a"], "items": [["a"], [], ["b"]], "goods": ["a|b", "", "a"]}
    write(tmp_path / "store=north/a.parquet", **columns, price=["1", "1 kg", "2"])
    scan = Scan(str(tmp_path), where="item = 'a'", item_separator="|")
    table = scan.select([*columns, "store", "price"], {"goods": "list", "price": "number"})
    (batch,) = batches_of(table)
    coded = pa.dictionary(pa.int32(), pa.string())
    assert batch.schema.types == [coded, pa.list_(coded), pa.list_(coded), coded, pa.float64()]
    assert table.collect().to_pylist()[0] == {
        "item": "a",
        "items": ["a"],
        "goods": ["a", "b"],
        "store": "north",
        "price": 1,
    }


def test_more_than_2_gib_of_text_come_in_batches_that_can_be_spelled_out(tmp_path):
    names = pa.DictionaryArray.from_arrays(
        pa.array(np.arange(300_000, dtype=np.int32) % 2), ["a" * 8000, "b" * 8000]
    )
    pq.write_table(pa.table({"name": names}), tmp_path / "a.parquet", store_schema=False)
    batches = batches_of(Scan(str(tmp_path)).select(["name"]))
    assert sum(map(len, batches)) == 300_000
    assert max(map(len, batches)) * 8000 < 2**31
    assert sum(batch.nbytes for batch in batches) < 2**22


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
@pytest.mark.parametrize("values", [7, 2**20])
def test_row_groups_keep_their_order(tmp_path, monkeypatch, encoding, values):
    monkeypatch.setattr(row_groups, "BATCH_VALUES", values)
    table = pa.table({"id": list(map(str, range(50))), "items": [[str(n)] * (n % 3) for n in range(50)]})
    options = {"use_dictionary": False, "column_encoding": encoding} if encoding else {}
    for name, part in {"a": table[:30], "b": table[:0], "c": table[30:]}.items():
        pq.write_table(part, tmp_path / f"{name}.parquet", row_group_size=4, **options)
    assert read_table(tmp_path).equals(table)


def test_reading_imports_neither_pandas_nor_duckdb(lines):
    code = (
        "import sys; from patmine_dist.formats.reading import read_table; "
        "print(len(read_table(sys.argv[1])), {'pandas', 'duckdb', 'pyspark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, lines], text=True) == "3 set()\n"


@pytest.mark.parametrize(("store", "needs_python"), [("007", False), ("K%C3%B6ln", True)])
def test_a_frame_needs_python_only_where_spark_would_misread(
    spark, tmp_path, write, capsys, store, needs_python
):
    write(tmp_path / f"store={store}/day=1/a.parquet", item=["tea", "jam"])
    frame = Scan(str(tmp_path), where="item = 'tea'", spark=spark).to_frame(["Item", "store"])
    assert [row.asDict() for row in frame.collect()] == [
        {"Item": "tea", "store": store.replace("%C3%B6", "ö")}
    ]
    frame.explain()
    assert ("FileScan parquet" not in capsys.readouterr().out) == needs_python


def test_text_that_is_not_utf_8_is_refused(tmp_path, write):
    with pytest.raises(InputError, match=r"a\.parquet as Parquet.*UTF8"):
        read_table(write(tmp_path / "a.parquet", item=pa.array([b"\xff"]).view(pa.string())))
