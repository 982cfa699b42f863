import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from patmine_dist.engine.tuning import tuned
from tests.canaries import checked_arrays

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# Every JVM that a test starts is short-lived, so it should be quick to warm up.
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One local session for the whole run, because a JVM takes seconds to start.

    `PATMINE_TEST_SPARK=connect` goes through Spark Connect, and `PATMINE_TEST_ANSI` sets ANSI mode.
    """
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    is_connect, builder = os.environ.get("PATMINE_TEST_SPARK") == "connect", SparkSession.builder
    if ansi := os.environ.get("PATMINE_TEST_ANSI"):
        builder = builder.config("spark.sql.ansi.enabled", ansi)
    session = (
        (builder.remote if is_connect else builder.master)("local[2]")
        .appName("patmine-tests")
        .config("spark.connect.grpc.binding.address", "127.0.0.1")
        .config("spark.log.level", "ERROR")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.memory", "2g")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(autouse=True)
def on_the_cluster(request):
    """A test that uses Spark leaves nothing to the driver, however small its input.

    It can ask for the default again with `tests.results.with_default_sizes`.
    """
    parameters = getattr(getattr(request.node, "callspec", None), "params", {}).values()
    uses_spark = "spark" in request.fixturenames or any(
        value == "on Spark" for value in parameters if isinstance(value, str)
    )
    with tuned(driver_bytes=0) if uses_spark else nullcontext():
        yield


@pytest.fixture(autouse=True)
def between_canaries(request):
    """The property tests run in checked mode."""
    with checked_arrays() if request.path.stem.endswith("_properties") else nullcontext():
        yield


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets and their reference answers."""
    folder = os.environ.get("PATMINE_DATA")
    if not folder:
        pytest.skip("set PATMINE_DATA to the folder of public data sets")
    return Path(folder).resolve()
