"""A run that is stopped or fails ends with one message, keeps earlier output, and leaves nothing behind."""

import os
import resource
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

ENDLESS = ["endless.dat", "--min-count", "1", "--kind", "closed", "--count-only"]


@pytest.fixture
def folder(patmine, tmp_path):
    (tmp_path / "endless.dat").write_text(
        "".join(" ".join(str(i) for i in range(60) if i != row) + "\n" for row in range(60))
    )
    (tmp_path / "wide.dat").write_text(" ".join(map(str, range(18))))
    (tmp_path / "scratch").mkdir()
    patmine("itemsets", "baskets.dat", "--min-count", 2, "-o", "out")
    before = sorted(tmp_path.rglob("*")), pq.read_table("out")
    yield tmp_path
    for _ in range(200):  # the JVM clears its folders a moment after Python has gone
        if not any((tmp_path / "scratch").iterdir()):
            break
        time.sleep(0.1)
    assert (sorted(tmp_path.rglob("*")), pq.read_table("out")) == before


def start(folder, *arguments, **settings):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "PYSPARK_"))
    }
    environment["SPARK_SUBMIT_OPTS"] = os.environ["SPARK_SUBMIT_OPTS"]
    environment |= {"SPARK_LOCAL_DIRS": str(folder / "scratch"), "TMPDIR": str(folder / "scratch")}
    call = [sys.executable, "-m", "patmine_dist", "itemsets", *arguments, "-o", "out", "--overwrite"]
    return subprocess.Popen(call, env=environment, stderr=subprocess.PIPE, text=True, **settings)


@pytest.mark.parametrize(
    ("number", "options"),
    [(signal.SIGINT, []), (signal.SIGTERM, []), (signal.SIGTERM, ["--master", "local[2]"])],
)
def test_a_signal_while_mining(folder, number, options):
    with start(folder, *ENDLESS, *options) as run:
        try:
            assert any("Counting patterns" in line for line in run.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.5)
            run.send_signal(number)
            assert run.wait(60) == 1
            assert (
                run.stderr.read().splitlines()[-1]
                == f"Error: Stopped by {number.name}. Earlier output is unchanged."
            )
        finally:
            run.kill()


def test_a_write_that_finds_no_room(folder):
    run = start(
        folder,
        "wide.dat",
        "--min-count",
        "1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    message = run.communicate()[1]
    assert (run.returncode, "File too large" in message, "Traceback" in message) == (1, True, False)


@pytest.mark.parametrize("options", [[], ["--master", "local[2]"]])
def test_an_unreadable_file_is_named(patmine, folder, spark, tmp_path_factory, options):
    source = tmp_path_factory.mktemp("input")
    pq.write_table(pq.read_table("out"), source / "a.parquet")
    (source / "b.parquet").write_bytes((source / "a.parquet").read_bytes()[:-20])
    run = patmine("itemsets", source, "--min-count", 1, "-o", "out", "--overwrite", *options)
    assert (run.status, "b.parquet" in run.err.splitlines()[-1]) == (2, True)


def test_the_next_run_removes_the_draft_of_a_killed_one(folder, patmine):
    with start(folder, "endless.dat", "--min-count", "1", "--kind", "closed") as run:
        try:
            while run.poll() is None and not any(folder.glob(".patmine-*/lock")):
                time.sleep(0.01)
            run.send_signal(signal.SIGSTOP)
            assert (
                patmine("itemsets", "baskets.dat", "--min-count", 2, "-o", "out", "--overwrite").status == 0
            )
            assert any(folder.glob(".patmine-*")), "a run that is alive keeps its draft"
        finally:
            run.kill()
    assert patmine("itemsets", "baskets.dat", "--min-count", 2, "-o", "out", "--overwrite").status == 0
    assert not any(folder.glob(".patmine-*"))
