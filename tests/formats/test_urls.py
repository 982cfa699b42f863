"""URLs that tasks open with PyArrow, on a server on loopback, and those that only Spark opens."""

import gzip
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer
from pyarrow.fs import FileSelector, FileSystem, copy_files
from pyiceberg.catalog.sql import SqlCatalog

from patmine_dist import frequent_itemsets
from patmine_dist.engine.tables import from_arrow
from patmine_dist.errors import InputError
from patmine_dist.formats.reading import read_table, scan_table
from patmine_dist.formats.scan import Scan


def rows(scan, *columns):
    return sorted(zip(*scan.select(columns).collect().to_pydict().values(), strict=True))


@pytest.fixture
def upload(tmp_path, monkeypatch):
    """Copy the temporary folder to a new bucket, and give the URL of a path in it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"127.0.0.1:{server.get_host_and_port()[1]}"
    settings = {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "EC2_METADATA_DISABLED": "true"}
    for name, value in (settings | {"REGION": "us-east-1", "ENDPOINT_URL": f"http://{endpoint}"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    bucket, query = (
        f"b{server.get_host_and_port()[1]}",
        f"?endpoint_override={endpoint}&scheme=http&region=us-east-1",
    )

    def upload(path):
        store = FileSystem.from_uri(f"s3://{bucket}{query}&allow_bucket_creation=true")[0]
        store.create_dir(bucket)
        copy_files(str(tmp_path), bucket, destination_filesystem=store, use_threads=False)
        return f"s3://{bucket}/{path}{query}"

    yield upload
    server.stop()


def test_s3_parquet_and_text(upload, tmp_path, write):
    for day in (11, 12, 21):
        write(tmp_path / f"lines/day={day}/a b.parquet", item=[str(day)])
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"item\ntea\n"))
    assert rows(scan_table(upload("lines/day=1?")), "day", "item") == [(11, "11"), (12, "12")]
    assert rows(scan_table(upload("a.csv.gz")), "item") == [("tea",)]
    with pytest.raises(InputError, match="does not exist"):
        scan_table(upload("absent"))
    scan = scan_table(upload("lines"))
    assert len(rows(scan, "item")) == 3
    write(tmp_path / "lines/day=11/a b.parquet", item=["other", "items"])
    upload("lines")
    with pytest.raises(InputError, match="has changed"):
        rows(scan, "item")


def test_s3_tables_are_read_by_their_logs(upload, tmp_path):
    lines = pa.table({"store": [1, 1, 2], "item": ["tea", "oat", "jam"]})
    write_deltalake(tmp_path / "delta", lines, partition_by=["store"])
    DeltaTable(tmp_path / "delta").delete("item = 'oat'")
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=tmp_path.as_uri())
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.lines", lines.schema, (tmp_path / "iceberg").as_uri())
    table.append(lines)
    table.overwrite(lines[:1])
    assert rows(scan_table(upload("delta")), "store", "item") == [(1, "tea"), (2, "jam")]
    for path in ("delta/store=1", "iceberg", "iceberg/data"):
        assert rows(scan_table(upload(path)), "store", "item") == [(1, "tea")]


def test_a_file_url(rows_of, tmp_path, write):
    write(tmp_path / "a b/store=007/a b.parquet", item=[1], time=pa.array([0], pa.timestamp("ns")))
    for url in (f"file://{tmp_path}/a b", (tmp_path / "a b").as_uri()):
        assert rows_of(Scan(url), "store", "time") == [("007", datetime(1970, 1, 1))]
    with pytest.raises(InputError, match="does not exist"):
        rows_of(Scan(f"file://{tmp_path}/absent"), "item")


def test_spark_reads_parquet_of_any_size_with_our_partition_values(
    spark, mounted, tmp_path, write, monkeypatch
):
    write(tmp_path / "store=K%C3%B6ln/a b.parquet", item=["tea", "oat"], note=pa.nulls(2, pa.string()))
    write(tmp_path / "store=007/a.parquet", item=["jam"], note=["x"])
    for module in ("spark_store", "parquet.files"):
        monkeypatch.setattr(f"patmine_dist.formats.{module}.LARGEST_FETCHED", 0)
    scan = scan_table(mounted, spark, where="item <> 'oat'")
    assert rows(scan, "store", "item", "note") == [("007", "jam", "x"), ("Köln", "tea", None)]
    write(tmp_path / "store=007/a.parquet", item=["jam", "fig"], note=["x", "y"])
    with pytest.raises(InputError, match="Scan the input again"):
        rows(scan, "item")


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ([1], [2.5], [1, 2.5]),
        (*(pa.array([0], pa.timestamp(unit)) for unit in ("ns", "us")), [datetime(1970, 1, 1)] * 2),
        (*[pa.array([5], pa.duration("s"))] * 2, [timedelta(seconds=5)] * 2),
    ],
)
def test_what_spark_would_refuse_or_misread_is_fetched(
    spark, mounted, tmp_path, write, first, second, values
):
    write(tmp_path / "day=1/a.parquet", value=first)
    write(tmp_path / "day=2/a.parquet", value=second)
    assert rows(scan_table(mounted, spark), "day", "value") == list(enumerate(values, 1))


def test_a_column_that_a_file_lacks_is_refused_through_spark(spark, mounted, tmp_path, write):
    write(tmp_path / "a.parquet", basket=[1])
    write(tmp_path / "b.parquet", basket=[2], item=["tea"])
    with pytest.raises(InputError, match=r"'item' is in .*b\.parquet, but not in .*a\.parquet"):
        read_table(mounted, spark=spark)


@pytest.mark.usefixtures("text_size")
def test_text_is_fetched_through_spark(spark, mounted, tmp_path, monkeypatch):
    (tmp_path / "store=007").mkdir()
    (tmp_path / "store=007/a [1].csv.gz").write_bytes(gzip.compress(b"item;at\ntea;1\njam;2,5\n"))
    table = read_table(mounted, spark=spark, types={"at": "time"})
    assert sorted(table.collect()) == [("jam", 2.5, "007"), ("tea", 1.0, "007")]
    monkeypatch.setattr("patmine_dist.formats.spark_store.LARGEST_FETCHED", 1)
    with pytest.raises(InputError, match="must be fetched whole"):
        read_table(mounted, spark=spark)


def test_a_url_that_spark_cannot_list(spark, mounted):
    with pytest.raises(InputError, match="does not exist"):
        scan_table(f"{mounted}/absent", spark)
    with pytest.raises(InputError, match="no connector"):
        scan_table("unheard:/lines", spark)


def test_tasks_write_to_s3_once(upload):
    url = upload("out")
    data = from_arrow(pa.table({"items": [[1, 2], [1]]}))
    result = frequent_itemsets(data, min_count=1, output=url)
    assert result.count_rows() == 3
    store, path = FileSystem.from_uri(url)
    names = {info.base_name.split("-")[0] for info in store.get_file_info(FileSelector(path, recursive=True))}
    assert names == {"part", "_PATMINE_V1"}
    with pytest.raises(InputError, match="never replaced"):
        frequent_itemsets(data, min_count=1, output=url, overwrite=True)
