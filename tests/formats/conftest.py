import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(params=["in process", "on Spark"])
def session(request):
    """Spark, or None for the in-process path."""
    return request.getfixturevalue("spark") if request.param == "on Spark" else None


@pytest.fixture
def rows_of(session):
    """Read a scan as a sorted list of tuples, on either path."""

    def read(scan, *columns):
        table = scan.on(session).select(columns)
        assert table.schema.names == list(columns)
        return sorted((tuple(row.values()) for row in table.collect().to_pylist()), key=repr)

    return read


@pytest.fixture(params=["kept", "in tasks"])
def text_size(request, monkeypatch):
    """Read text as a small input is read, and as a large one is."""
    if request.param == "in tasks":
        monkeypatch.setattr("patmine_dist.formats.text_files.KEPT_BYTES", -1)


@pytest.fixture
def write():
    def write(path, **columns):
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path)
        return str(path)

    return write


@pytest.fixture
def mounted(spark, tmp_path):
    """The URL of the temporary folder, in a file system that only Spark has."""
    name = f"m{uuid.uuid4().hex}"
    setting = f"fs.viewfs.mounttable.{name}.link./data"
    spark.conf.set(setting, tmp_path.as_uri())
    yield f"viewfs://{name}/data"
    spark.conf.unset(setting)
