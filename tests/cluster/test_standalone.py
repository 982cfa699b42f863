"""`spark-submit` on a master and two workers, whose executors see only the packed environment.

These take minutes, so they run only when `PATMINE_TEST_ARCHIVE` names an archive from
scripts/pack_environment.sh.
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import frequent_itemsets
from patmine_dist.retail import latest_run
from tests.results import counts_of
from tests.retail.shops import TODAY, lines_of

PROJECT, PROGRAMS = Path(__file__).parents[2], Path(sys.executable).parent
ARCHIVE = os.environ.get("PATMINE_TEST_ARCHIVE")
pytestmark = pytest.mark.skipif(not ARCHIVE, reason="set PATMINE_TEST_ARCHIVE to a packed environment")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.environment = {
            "PATH": f"{PROGRAMS}:{os.environ['PATH']}",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PATMINE_CLUSTER_PORT": str(port),
        }
        self.master = self.control("start").strip()

    def control(self, action):
        # Nobody can write below /dev/null, so the executors have no home folder and no cache of their own.
        call = [PROJECT / "scripts/local_cluster.sh", action, self.folder]
        return subprocess.check_output(call, env=self.environment | {"HOME": "/dev/null/home"}, text=True)

    def submit(self, job, *arguments):
        settings = {
            "spark.archives": f"{ARCHIVE}#environment",
            "spark.ui.enabled": "false",
            "spark.speculation": "true",
            "spark.speculation.quantile": "0.1",
            "spark.speculation.multiplier": "1",
            "spark.patmine.taskMemory": "32m",
        }
        options = ["--properties-file", PROJECT / "conf/standalone.conf", "--master", self.master]
        options += [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
        call = [PROGRAMS / "spark-submit", *options, PROJECT / f"spark_jobs/{job}.py", *map(str, arguments)]
        return subprocess.Popen(
            call,
            env=os.environ | self.environment,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def below(self, worker):
        """The processes that one of this cluster's workers started."""
        return psutil.Process(int((self.folder / f"{worker}.pid").read_text())).children(recursive=True)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("worker*/app-*/*/stderr"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.control("stop")


def busy_python(cluster, worker):
    for _ in range(600):
        for process in cluster.below(worker):
            if "python" in process.name() and process.status() == psutil.STATUS_RUNNING:
                return process
        time.sleep(0.05)
    pytest.fail(f"{worker} ran no Python")


def test_the_same_rows_after_losing_a_python_worker_and_an_executor(cluster, tmp_path):
    items = (np.random.default_rng(0).random(4_000_000) ** 2 * 150).astype(np.int64)
    table = pa.table({"items": pa.ListArray.from_arrays(np.arange(0, len(items) + 1, 20), items)})
    pq.write_to_dataset(table.append_column("part", [np.arange(len(table)) % 4]), tmp_path / "in", ["part"])
    with cluster.submit("itemsets", tmp_path / "in", "--min-count", 500, "-o", tmp_path / "out") as run:
        assert any("Mining" in line for line in run.stdout)
        time.sleep(2)
        victim = busy_python(cluster, "worker1")
        assert "environment/bin/python" in victim.cmdline()[0]
        victim.kill()
        busy_python(cluster, "worker2")
        next(process for process in cluster.below("worker2") if process.name() == "java").kill()
        messages = run.stdout.read()
    assert run.returncode == 0, messages
    assert "Lost executor" in messages
    assert "Python worker exited unexpectedly" in cluster.logs()
    assert counts_of(pq.read_table(tmp_path / "out")) == counts_of(frequent_itemsets(table, min_count=500))


def test_the_nightly_job(cluster, tmp_path):
    pq.write_table(lines_of([["a", "b"], ["c"]] * 100_000, days=3), tmp_path / "lines.parquet")
    columns = 'basket = "receipt"\nitem = "item"\ndate = "day"\nstore = "store"'
    (tmp_path / "job.toml").write_text(
        f'[input]\npath = "lines.parquet"\n{columns}\n[output]\npath = "out"\n'
    )
    with cluster.submit("nightly", tmp_path / "job.toml", "--as-of", TODAY) as run:
        messages = run.stdout.read()
    assert run.returncode == 0, messages
    assert pq.read_table(f"{latest_run(str(tmp_path / 'out'))}/rules")["freq"].to_pylist() == [100_000] * 4
