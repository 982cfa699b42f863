import pytest

from patmine_dist.engine.spark.session import is_connect


@pytest.fixture
def classic_spark(spark):
    if is_connect(spark):
        pytest.skip("Spark Connect does not show its jobs or cached blocks")
    return spark
