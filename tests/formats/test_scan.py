import ntpath
import os
from datetime import date
from types import SimpleNamespace

import pyarrow as pa
import pytest

from patmine_dist.errors import InputError
from patmine_dist.formats import listing, stores
from patmine_dist.formats.files import File
from patmine_dist.formats.partitions import with_folder_partitions
from patmine_dist.formats.reading import scan_table
from patmine_dist.formats.scan import Scan


@pytest.mark.parametrize(
    ("files", "location", "message"),
    [
        ([], "absent.dat", "does not exist"),
        (["_SUCCESS"], ".", "holds no data files"),
        (["a.txt"], "a.txt", "Name it with --format"),
        (["a.dat", "b.parquet"], ".", "mixes formats"),
        (["a.parquet"], "a.parquet", "as Parquet"),
    ],
)
def test_unusable_input_is_explained(tmp_path, files, location, message):
    for name in files:
        (tmp_path / name).write_text("1 2\n")
    with pytest.raises(InputError, match=message):
        Scan(str(tmp_path / location)).select(["items"]).collect()


def test_format_overrides_the_extension(tmp_path):
    (tmp_path / "a.txt").write_text("1 2\n")
    assert Scan(str(tmp_path / "a.txt"), "dat").select(["items"]).collect().to_pydict() == {"items": [[1, 2]]}


def test_only_urls_and_tables_need_spark(tmp_path):
    assert not Scan(str(tmp_path)).needs_spark
    assert Scan("viewfs://data/lines").needs_spark
    assert Scan("lines", "table").needs_spark
    for scan in (Scan("viewfs://data/lines"), Scan("lines", "table")):
        with pytest.raises(InputError, match="needs Spark"):
            scan.select(["items"])


def test_declared_types_win_over_hints(tmp_path):
    (tmp_path / "a.csv").write_text("Unit Price,count\n2,3\n")
    scan = scan_table(tmp_path, types={"Unit Price": "number"})
    table = scan.select(["unit_price", "count"], {"unit_price": "integer", "count": "integer"})
    assert table.schema == pa.schema({"unit_price": pa.float64(), "count": pa.int64()})


def test_files_are_listed_once(tmp_path, write):
    write(tmp_path / "a.parquet", item=[1])
    scan = scan_table(tmp_path)
    write(tmp_path / "b.parquet", item=[2])
    assert len(scan.with_types({"item": "number"}).select(["item"]).collect()) == 1
    assert len(scan_table(tmp_path).files()) == 2


@pytest.mark.usefixtures("text_size")
def test_a_text_file_that_changed_is_refused(rows_of, tmp_path):
    (tmp_path / "a.dat").write_text("1 2\n")
    scan = scan_table(tmp_path)
    (tmp_path / "a.dat").write_text("1 3\n")
    os.utime(tmp_path / "a.dat", (1, 1))
    with pytest.raises(InputError, match=r"a\.dat has changed.*Scan the input again"):
        rows_of(scan, "items")


def test_windows_paths(monkeypatch):
    for module in (listing, stores):
        monkeypatch.setattr(module, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert listing.is_within(r"C:\Data\lines\out", "c:/data/lines")
    assert not listing.is_within(r"C:\data\lines2", r"C:\data\lines")
    assert listing.would_list(r"C:\data\*\*.parquet", r"C:\data\out\part-00000.parquet")
    file = File(stores.with_slashes(r"C:\lines\store=007\a.parquet"), 0, 0)
    (found,) = with_folder_partitions([file], stores.LocalStore(r"C:\lines").root)
    assert found.partition["store"].to_pylist() == ["007"]


def test_a_catalog_column_of_text_is_read_as_times(spark):
    rows = "(1, '2025-01-31'), (2, '2025-02-01'), (3, 'unread')"
    spark.sql(f"values {rows} as lines(id, day)").createOrReplaceTempView("text_times")
    table = Scan("text_times", "table", "id < 3", spark).select(["day"], {"day": "time"})
    assert sorted(table.collect()["day"].to_pylist()) == [date(2025, 1, 31), date(2025, 2, 1)]


def test_a_catalog_table_is_read_and_protected(spark, tmp_path):
    spark.range(3).coalesce(1).write.option("path", str(tmp_path / "table")).saveAsTable("source_test")
    scan = Scan("source_test", "table", where="id > 1")
    assert scan.on(spark).to_frame(["id"]).collect() == [(2,)]
    with pytest.raises(InputError, match="overlaps"):
        scan.on(spark).check_output(f"{tmp_path}/table/out/part-00000.parquet", f"{tmp_path}/table/out")
    spark.sql("DROP TABLE source_test")
    with pytest.raises(InputError, match="Cannot read the table source_test"):
        scan.on(spark).to_frame(["id"])
