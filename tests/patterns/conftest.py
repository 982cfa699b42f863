import pytest

from patmine_dist.engine.spark import is_classic


@pytest.fixture
def classic_spark(spark):
    if not is_classic(spark):
        pytest.skip("Spark Connect does not show its jobs or cached blocks")
    return spark
