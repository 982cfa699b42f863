from datetime import date, datetime
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist.errors import InputError
from patmine_dist.formats.source import Source


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return str(path)


@pytest.fixture
def lines(tmp_path):
    root = tmp_path / "sales [2025]"
    write(root / "store=007/day=2025-01-01/a.parquet", item=["it's", "a\\b"], **{"unit price": [1, 2]})
    write(root / "store=7/day=2025-02-01/a.parquet", item=["tea"], **{"unit price": [3]})
    (root / "_SUCCESS").touch()
    (root / "store=7/.a.parquet.crc").write_text("checksum")
    return root


def test_partition_values_keep_leading_zeros_and_dates_are_dates(rows_of, lines):
    assert set(rows_of(Source(str(lines)), "store", "day")) == {
        ("007", date(2025, 1, 1)),
        ("7", date(2025, 2, 1)),
    }


def test_escaped_null_and_integer_partition_values(rows_of, tmp_path):
    write(tmp_path / "town=a%2Fb c/till=1/a.parquet", item=[1])
    write(tmp_path / "town=__HIVE_DEFAULT_PARTITION__/till=__HIVE_DEFAULT_PARTITION__/a.parquet", item=[2])
    assert rows_of(Source(str(tmp_path)), "item", "town", "till") == [(1, "a/b c", 1), (2, None, None)]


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
    assert rows_of(Source(str(lines), where=where), "item") == [(item,) for item in items]


@pytest.mark.parametrize("where", ["shop = 1", "store = = 1", "dayofweek(day) = 1"])
def test_a_bad_predicate_is_refused(rows_of, lines, where):
    with pytest.raises(InputError, match="--where"):
        rows_of(Source(str(lines), where=where), "item")


@pytest.mark.parametrize("store", ["0", "9"])
def test_pruned_partitions_are_not_read(rows_of, lines, store):
    broken = lines / f"store={store}/day=2025-03-01/a.parquet"
    broken.parent.mkdir(parents=True)
    broken.write_text("not Parquet")
    assert rows_of(Source(str(lines), where="store = '7' AND item <> ''"), "item") == [("tea",)]
    with pytest.raises(InputError, match=f"store={store}"):
        Source(str(lines)).read(["item"])


def test_a_glob_keeps_the_partitions_that_it_spans(rows_of, tmp_path):
    for day in (11, 12, 21):
        write(tmp_path / f"day={day}/a.parquet", item=[day])
    assert rows_of(Source(f"{tmp_path}/day=1*"), "day") == [(11,), (12,)]


def test_awkward_types_become_the_types_that_spark_has(rows_of, tmp_path):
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
    source = Source(path, where="year(zoned) = 2023")
    assert rows_of(source, "time", "times", "small", "huge", "coded", "large") == [
        (moment, [moment], 255, Decimal(2**64 - 1), "007", ["a"])
    ]
    assert rows_of(Source(path), "small") == [(255,)]


def test_files_that_disagree_on_a_type_are_refused(tmp_path):
    write(tmp_path / "a.parquet", item=["007"])
    write(tmp_path / "b.parquet", item=[7])
    with pytest.raises(InputError, match=r"'item' is int64 in .*b\.parquet, but string in .*a\.parquet"):
        Source(str(tmp_path)).read(["item"])


def test_a_missing_column_lists_the_others(rows_of, lines):
    with pytest.raises(InputError, match=r"no column 'items'.*item, unit price, store, day"):
        rows_of(Source(str(lines)), "items")


def test_a_url_is_listed_and_typed_through_spark(spark, tmp_path):
    write(tmp_path / "store=007/a b.parquet", item=[1], time=pa.array([0], pa.timestamp("ns")))
    source = Source(f"file://{tmp_path}")
    assert source.needs_spark
    rows = source.read_on_spark(spark, ["store", "time"]).collect()
    assert rows == [("007", datetime(1970, 1, 1))]
    with pytest.raises(InputError, match="does not exist"):
        Source(f"file://{tmp_path}/absent").read_on_spark(spark, ["item"])


def test_a_file_that_lacks_a_column_is_refused_unless_it_is_pruned(rows_of, tmp_path):
    write(tmp_path / "day=1/a.parquet", basket=[1])
    write(tmp_path / "day=2/a.parquet", basket=[2], item=["tea"])
    with pytest.raises(InputError, match=r"'item' is in .*day=2.*, but not in .*day=1"):
        rows_of(Source(str(tmp_path)), "basket", "item")
    assert rows_of(Source(str(tmp_path), where="day BETWEEN 2 AND 3 AND basket > 0"), "item") == [("tea",)]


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
    assert rows_of(Source(path), *table.column_names) == [(moment, 2**32 - 1, "007", ["a", "b"])]
