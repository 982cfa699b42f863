"""Input from, and publishing to, an S3-compatible server on loopback."""

import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer
from pyarrow.fs import FileSystem

from patmine_dist import InputError, read_table
from patmine_dist.engine.spark.session import temporary_settings
from patmine_dist.retail import latest_run, remove_old_runs
from patmine_dist.retail.publishing.runs import Runs


@pytest.fixture
def endpoint(monkeypatch):
    dummies = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in dummies.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def output(endpoint):
    query = f"?endpoint_override={endpoint}&scheme=http&region=us-east-1"
    FileSystem.from_uri(f"s3://shop{query}&allow_bucket_creation=true")[0].create_dir("shop")
    return f"s3://shop/affinity{query}"


def test_a_backfill_and_removal(output):
    for day in (20, 19):
        runs = Runs(output)
        with runs.publishing(runs.next_run(dt.date(2025, 6, day))) as draft:
            draft.add_table("rules", pa.table({"freq": [day]}))
    assert len(remove_old_runs(output, 1)) == 1
    files, run = FileSystem.from_uri(latest_run(output))
    assert pq.read_table(f"{run}/rules", filesystem=files)["freq"].to_pylist() == [20]


def test_input_without_a_connector_says_what_to_add(spark, endpoint, output):
    """The pip install of Spark has no S3 connector."""
    pq.write_table(pa.table({"items": [[1]]}), "shop/a.parquet", filesystem=FileSystem.from_uri(output)[0])
    settings = {
        "fs.s3a.endpoint": f"http://{endpoint}",
        "fs.s3a.endpoint.region": "us-east-1",
        "fs.s3a.path.style.access": "true",
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key": "dummy",
        "fs.s3a.secret.key": "dummy",
    }
    with temporary_settings(spark, settings), pytest.raises(InputError, match=r"no connector.*hadoop-aws"):
        read_table("s3a://shop/a.parquet", spark=spark)
