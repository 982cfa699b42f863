"""The same rows after an executor, its shuffle files or a slow task are lost."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import frequent_itemsets
from tests.cluster import scenarios
from tests.results import counts_of

RNG = np.random.default_rng(0)
LINES = pa.table({"receipt": np.arange(24_000) // 8, "item": (RNG.random(24_000) ** 2 * 60).astype(int)})


@pytest.fixture(scope="module")
def expected():
    return counts_of(frequent_itemsets(LINES, **scenarios.OPTIONS))


@pytest.fixture(scope="module")
def on_cluster(cluster, tmp_path_factory):
    """Run a scenario on the lines, in another process, since a process can start only one JVM."""
    source = str(tmp_path_factory.mktemp("lines"))
    for part in range(4):
        pq.write_table(LINES[part * 6001 : (part + 1) * 6001], f"{source}/{part}.parquet")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as driver:
        yield lambda scenario, *arguments: driver.submit(scenario, cluster, source, *arguments).result(600)
        driver.submit(scenarios.stop, cluster).result(60)


@pytest.mark.parametrize("fault", ["shuffle files", "straggler", "executor"])
def test_a_fault_while_mining(on_cluster, expected, tmp_path, fault):
    assert on_cluster(scenarios.mine_with_fault, str(tmp_path / "out"), fault) == ""
    assert counts_of(pq.read_table(tmp_path / "out")) == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "out.fault"]


def test_a_result_outlives_all_executors(on_cluster, expected):
    lost, large, small = on_cluster(scenarios.mine_and_lose_all_executors)
    assert lost >= 1
    assert large == small == expected
