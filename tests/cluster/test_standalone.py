"""`spark-submit` on a master and two workers, whose executors see only the packed environment.

These take minutes, so they run only when `PATMINE_TEST_ARCHIVE` names an archive from
scripts/pack_environment.sh.
"""

import os
import subprocess
import time

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import frequent_itemsets
from patmine_dist.retail import latest_run
from tests.cluster.standalone import OBEYING_PERMISSIONS, PROGRAMS, PROJECT
from tests.results import counts_of
from tests.retail.shops import TODAY, lines_of

ARCHIVE = os.environ.get("PATMINE_TEST_ARCHIVE")
pytestmark = pytest.mark.skipif(not ARCHIVE, reason="set PATMINE_TEST_ARCHIVE to a packed environment")


def submit(cluster, job, *arguments, install=None):
    """With `install`, the driver and the executors all run from that folder, and not from the archive."""
    environment = cluster.environment if install else os.environ | cluster.environment
    settings = {
        "spark.archives": f"{ARCHIVE}#environment",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.1",
        "spark.speculation.multiplier": "1",
        "spark.patmine.taskMemory": "32m",
    }
    if install:
        python = install / "bin/python"
        settings |= {"spark.archives": "", "spark.pyspark.python": python}
        settings |= {"spark.pyspark.driver.python": python}
    options = ["--properties-file", PROJECT / "conf/standalone.conf", "--master", cluster.master]
    options += [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
    call = [PROGRAMS / "spark-submit", *options, PROJECT / f"spark_jobs/{job}.py", *map(str, arguments)]
    return subprocess.Popen(
        [*OBEYING_PERMISSIONS, *call],
        env=environment,
        cwd=cluster.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture(scope="module")
def read_only_install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.check_call(["tar", "xf", ARCHIVE, "--no-same-owner", "-C", folder])
    subprocess.check_call(["chmod", "-R", "a-w", folder])
    assert subprocess.run([*OBEYING_PERMISSIONS, "touch", folder / "probe"], capture_output=True).returncode
    yield folder
    subprocess.check_call(["chmod", "-R", "u+w", folder])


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
    with submit(cluster, "itemsets", tmp_path / "in", "--min-count", 500, "-o", tmp_path / "out") as run:
        assert any("Mining" in line for line in run.stdout)
        time.sleep(2)
        victim = busy_python(cluster, "worker1")
        assert "environment/bin/python" in victim.cmdline()[0]
        assert str(PROJECT) not in victim.environ()["PYTHONPATH"].split(os.pathsep)
        victim.kill()
        busy_python(cluster, "worker2")
        next(process for process in cluster.below("worker2") if process.name() == "java").kill()
        messages = run.stdout.read()
    assert run.returncode == 0, messages
    assert "Lost executor" in messages
    assert "Python worker exited unexpectedly" in cluster.logs()
    assert counts_of(pq.read_table(tmp_path / "out")) == counts_of(frequent_itemsets(table, min_count=500))


def test_the_itemsets_job_from_a_read_only_install(cluster, read_only_install, tmp_path):
    table = pa.table({"items": np.random.default_rng(0).integers(40, size=(200_000, 8)).tolist()})
    pq.write_table(table, tmp_path / "in.parquet")
    arguments = tmp_path / "in.parquet", "--min-count", 200, "-o", tmp_path / "out"
    with submit(cluster, "itemsets", *arguments, install=read_only_install) as run:
        messages = run.stdout.read()
    assert run.returncode == 0, messages
    assert "Compiling" not in messages + cluster.logs()
    assert counts_of(pq.read_table(tmp_path / "out")) == counts_of(frequent_itemsets(table, min_count=200))


@pytest.mark.parametrize("is_read_only", [False, True])
def test_the_nightly_job(cluster, read_only_install, tmp_path, is_read_only):
    pq.write_table(lines_of([["a", "b"], ["c"]] * 100_000, days=3), tmp_path / "lines.parquet")
    columns = 'basket = "receipt"\nitem = "item"\ndate = "day"\nstore = "store"'
    (tmp_path / "job.toml").write_text(
        f'[input]\npath = "lines.parquet"\n{columns}\n[output]\npath = "out"\n'
    )
    install = read_only_install if is_read_only else None
    with submit(cluster, "nightly", tmp_path / "job.toml", "--as-of", TODAY, install=install) as run:
        messages = run.stdout.read()
    assert run.returncode == 0, messages
    assert pq.read_table(f"{latest_run(str(tmp_path / 'out'))}/rules")["freq"].to_pylist() == [100_000] * 4
