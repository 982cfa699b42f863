"""Reading and writing leave the caller's session with the settings that it had."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import read_table
from patmine_dist.engine.folders import Folder
from patmine_dist.engine.spark.session import spark_session

MOMENT = datetime(2025, 1, 31, 23, 59, 1, 234567)


@pytest.fixture(autouse=True)
def same_settings(spark):
    before = spark.sql("set").collect()
    yield
    assert spark.sql("set").collect() == before


@pytest.mark.parametrize("units", [("ns", "us"), ("us", "ns")])
def test_nanoseconds_beside_microseconds(spark, tmp_path, units):
    """As a folder has them after an upgrade of pandas."""
    for day, unit in enumerate(units):
        table = pa.table({"day": [day], "at": pa.array([MOMENT], pa.timestamp(unit))})
        pq.write_to_dataset(table, tmp_path, ["day"])
    read_table(tmp_path, spark=spark).createOrReplaceTempView("moments")
    assert sorted(spark.table("moments").select("day", "at").collect()) == [(0, MOMENT), (1, MOMENT)]


def test_a_file_that_duckdb_wrote(spark, tmp_path):
    rows = duckdb.sql("select range % 7 as store, [range % 3, range % 5]::varchar[] as items from range(300)")
    rows.write_parquet(str(tmp_path / "a.parquet"))
    assert read_table(tmp_path, spark=spark).collect() == rows.fetchall()


def test_instants_are_written_with_their_zone(spark, tmp_path):
    Folder(str(tmp_path / "out")).write_frame(spark.sql("select timestamp_seconds(0) as at"))
    assert pq.read_table(tmp_path / "out")["at"].to_pylist() == [datetime.fromtimestamp(0, timezone.utc)]


def test_another_thread_finds_the_session_and_leaves_it_running(spark):
    def session():
        with spark_session(None) as found:
            return found

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(session).result().range(2).count() == 2
