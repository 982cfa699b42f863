import json
import shutil
import struct
import sys
import uuid
import zlib
from datetime import date

import pyarrow as pa
import pytest
from deltalake import DeltaTable, WriterProperties, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.types import StringType

from patmine_dist.errors import InputError
from patmine_dist.formats.parquet import row_groups
from patmine_dist.formats.reading import read_table
from patmine_dist.formats.scan import Scan

LINES = pa.table({"store": ["Köln 1%", "007", "007"], "item": ["tea", "jam", "oat"]})
LIVE = [("007", "jam"), ("007", "jam"), ("Köln 1%", "tea"), ("Köln 1%", "tea")]


@pytest.fixture
def delta(tmp_path):
    folder = tmp_path / "lake/lines"
    for _ in range(2):
        write_deltalake(folder, LINES, mode="append", partition_by=["store"])
    DeltaTable(folder).optimize.compact()
    DeltaTable(folder).delete("item = 'oat'")
    return folder


@pytest.fixture
def iceberg(tmp_path):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=(tmp_path / "lake").as_uri())
    catalog.create_namespace("shop")
    return catalog.create_table("shop.lines", LINES.schema)


def folder_of(table):
    return table.location().removeprefix("file://")


def test_delta_after_a_compaction_and_a_delete(rows_of, delta):
    assert rows_of(Scan(str(delta)), "store", "item") == LIVE


@pytest.mark.parametrize(
    ("location", "count"),
    [("lake", 4), ("lake/lines/store=007", 2), ("lake/lines/*/*.parquet", 4), ("lake/l*/store=0*", 2)],
)
def test_any_way_into_a_delta_table_gives_live_rows(delta, tmp_path, location, count):
    for prefix in ("", "file://"):
        table = read_table(f"{prefix}{tmp_path}/{location}")
        assert sorted(zip(*table.to_pydict().values(), strict=True)) == LIVE[:count]


def test_delta_partitions_are_pruned_and_typed_by_the_log(tmp_path):
    days = [date(2025, 1, 31), None]
    write_deltalake(
        tmp_path, pa.table({"day": days, "till": ["1", "2"], "n": [1, 2]}), partition_by=["day", "till"]
    )
    assert read_table(tmp_path, where="day IS NULL").to_pylist() == [{"day": None, "till": "2", "n": 2}]


def test_a_dead_file_and_a_missing_one_are_refused(delta):
    live = DeltaTable(delta).file_uris()
    files = list(delta.glob("store=007/*.parquet"))
    with pytest.raises(InputError, match="no live file"):
        read_table(next(file for file in files if str(file) not in live))
    next(file for file in files if str(file) in live).unlink()
    with pytest.raises(InputError, match="in its log, but not in its folder"):
        read_table(delta)


def test_an_emptied_delta_table_has_its_columns(delta):
    DeltaTable(delta).delete()
    assert read_table(delta).to_pydict() == {"store": [], "item": []}


def test_an_export_in_a_table_s_folder_is_read(delta):
    (delta / "a.csv").write_text("item\nfig\n")
    assert read_table(delta / "a.csv").to_pydict() == {"item": ["fig"]}
    assert len(read_table(delta)) == len(LIVE)


def test_several_tables_are_refused(delta, write):
    write(delta.parent / "other/a.parquet", item=["fig"])
    with pytest.raises(InputError, match=r"holds the Delta table .*lines and files in .*other"):
        read_table(delta.parent)
    write_deltalake(delta.parent / "other", LINES)
    with pytest.raises(InputError, match=r"Delta table .*lines and the Delta table .*other"):
        read_table(delta.parent)


def commit(folder, version, action):
    (folder / f"_delta_log/{version:020}.json").write_text(json.dumps(action))


def logged(folder, kind):
    lines = (folder / f"_delta_log/{0:020}.json").read_text().splitlines()
    return next(action[kind] for action in map(json.loads, lines) if kind in action)


@pytest.mark.parametrize("mode", ["name", "id"])
def test_a_renamed_delta_column(tmp_path, mode):
    write_deltalake(tmp_path, LINES, partition_by=["store"], configuration={"delta.columnMapping.mode": mode})
    metadata = logged(tmp_path, "metaData")
    metadata["schemaString"] = metadata["schemaString"].replace('"item"', '"product"')
    commit(tmp_path, 1, {"metaData": metadata})
    table = read_table(tmp_path, where="store = '007'")
    assert table.to_pydict() == {"store": ["007"] * 2, "product": ["jam", "oat"]}


def test_an_added_delta_column_is_null_in_older_files(tmp_path):
    write_deltalake(tmp_path, LINES.select(["item"]))
    write_deltalake(tmp_path, LINES[1:2], mode="append", schema_mode="merge")
    assert sorted(read_table(tmp_path, "store")["store"].to_pylist(), key=str) == ["007", None, None, None]


def test_deletion_vectors(rows_of, tmp_path, monkeypatch):
    monkeypatch.setattr(row_groups, "BATCH_VALUES", 8)
    write_deltalake(
        tmp_path,
        pa.table({"n": range(30)}),
        configuration={"delta.enableDeletionVectors": "true"},
        writer_properties=WriterProperties(max_row_group_size=4),
    )
    dead, add = [0, 3, 4, 17], logged(tmp_path, "add")
    # A roaring bitmap of one container, as the Delta protocol stores it.
    bitmap = struct.pack(f"<iqiIIHHI{len(dead)}H", 1681511377, 1, 0, 12346, 1, 0, len(dead) - 1, 16, *dead)
    path = tmp_path / f"deletion_vector_{uuid.uuid4()}.bin"
    path.write_bytes(struct.pack(">bi", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    vector = {"storageType": "p", "pathOrInlineDv": path.as_uri(), "offset": 1, "sizeInBytes": len(bitmap)}
    commit(tmp_path, 1, {"remove": {"path": add["path"], "dataChange": True}})
    commit(tmp_path, 2, {"add": add | {"deletionVector": vector | {"cardinality": len(dead)}}})
    assert sorted(rows_of(Scan(str(tmp_path)), "n")) == [(n,) for n in range(30) if n not in dead]


def test_iceberg_after_an_overwrite(rows_of, iceberg):
    iceberg.append(LINES)
    iceberg.overwrite(LINES[:2])
    for location in (folder_of(iceberg), f"{folder_of(iceberg)}/data"):
        assert rows_of(Scan(location), "store", "item") == LIVE[1:3]


def test_iceberg_columns_are_found_by_id(iceberg):
    iceberg.append(LINES[:1])
    with iceberg.update_schema() as schema:
        schema.rename_column("item", "product")
    with iceberg.update_schema() as schema:
        schema.add_column("item", StringType())
    assert read_table(folder_of(iceberg)).to_pylist() == [
        {"store": "Köln 1%", "product": "tea", "item": None}
    ]


def test_a_copy_of_a_partitioned_iceberg_table(iceberg, tmp_path):
    with iceberg.update_spec() as spec:
        spec.add_identity("store")
    iceberg.append(LINES)
    shutil.move(folder_of(iceberg), tmp_path / "copy")
    assert read_table(tmp_path / "copy", where="store <> '007'").to_pylist() == LINES[:1].to_pylist()


def test_iceberg_delete_files_are_refused(iceberg, write, tmp_path, monkeypatch):
    iceberg.append(LINES)
    (task,) = iceberg.scan().plan_files()
    deletes = DataFile.from_args(
        content=DataFileContent.POSITION_DELETES,
        file_path=write(tmp_path / "deletes.parquet", file_path=[task.file.file_path], pos=[0]),
        file_format=FileFormat.PARQUET,
        partition=Record(),
    )
    task.delete_files = {deletes}  # The library does not write them.
    monkeypatch.setattr("pyiceberg.table.DataScan.plan_files", lambda _: [task])
    with pytest.raises(InputError, match=r"has delete files.*--format table"):
        read_table(folder_of(iceberg))


def test_rival_iceberg_versions_are_refused(iceberg):
    iceberg.append(LINES)
    current = iceberg.metadata_location.removeprefix("file://")
    shutil.copy(current, f"{folder_of(iceberg)}/metadata/00001-{uuid.uuid4()}.metadata.json")
    with pytest.raises(InputError, match="Only a catalog can tell"):
        read_table(folder_of(iceberg))


def test_a_table_is_refused_without_its_extra(delta, iceberg, monkeypatch):
    iceberg.append(LINES)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    monkeypatch.setitem(sys.modules, "pyiceberg.io.pyarrow", None)
    with pytest.raises(InputError, match="extra delta"):
        read_table(delta / "store=007")
    with pytest.raises(InputError, match="extra iceberg"):
        read_table(f"{folder_of(iceberg)}/data")


@pytest.fixture
def sink(tmp_path, write):
    """Written in another place, with a compacted log and the file of a failed batch."""
    for number in range(4):
        write(tmp_path / f"sink/s=a b/{number}.parquet", n=[number])
    (log := tmp_path / "sink/_spark_metadata").mkdir()
    for name, numbers in {"8": [3], "9.compact": [0, 1], "10": [2], ".11.tmp": [3]}.items():
        entries = [{"path": f"file:///old/s=a%20b/{number}.parquet", "action": "add"} for number in numbers]
        (log / name).write_text("\n".join(["v1", *map(json.dumps, entries)]))
    return tmp_path / "sink"


def test_a_streaming_sink_with_an_orphan(rows_of, sink):
    assert rows_of(Scan(str(sink)), "s", "n") == [("a b", 0), ("a b", 1), ("a b", 2)]
    assert rows_of(Scan(str(sink / "s=a b")), "n") == [(0,), (1,), (2,)]


def test_a_gap_in_a_sink_s_log_is_refused(sink):
    (sink / "_spark_metadata/12").write_text("v1")
    with pytest.raises(InputError, match="lacks batch 11"):
        read_table(sink)


def test_a_sink_that_spark_wrote(spark, mounted, tmp_path, write):
    write(tmp_path / "in/a.parquet", store=["a b", "c"], n=[1, 2])
    stream = spark.readStream.schema("store string, n long").parquet(str(tmp_path / "in"))
    writer = stream.writeStream.partitionBy("store").option("checkpointLocation", str(tmp_path / "state"))
    writer.trigger(availableNow=True).start(f"{mounted}/out").awaitTermination()
    write(tmp_path / "out/store=c/orphan.parquet", n=[3])
    assert read_table(tmp_path / "out").to_pydict() == {"n": [1, 2], "store": ["a b", "c"]}
    for location, numbers in {"out": [1, 2], "out/store=c": [2]}.items():
        assert sorted(row.n for row in read_table(f"{mounted}/{location}", spark=spark).collect()) == numbers


def test_logs_at_a_url_that_only_spark_opens(spark, mounted, delta, iceberg, tmp_path):
    for location in ("lake/lines", "lake/lines/store=007"):
        with pytest.raises(InputError, match=r"Delta table .*--format table"):
            read_table(f"{mounted}/{location}", spark=spark)
    iceberg.append(LINES)
    with pytest.raises(InputError, match=r"Iceberg table .*--format table"):
        read_table(folder_of(iceberg).replace(str(tmp_path), mounted) + "/data", spark=spark)
