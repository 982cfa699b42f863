"""Suites that time whole processes."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import workloads
from measuring import Table, timed


def command(table: Table) -> None:
    """`patmine itemsets` on 10,000 baskets of retail, from start to exit."""
    with tempfile.TemporaryDirectory() as folder:
        rows = workloads.baskets("retail")["items"].to_pylist()[:10_000]
        Path(folder, "baskets.dat").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
        arguments = [f"{folder}/baskets.dat", "--min-count", "5", "-o", f"{folder}/out", "--overwrite"]
        programs, job = Path(sys.executable).parent, Path(__file__).parents[2] / "spark_jobs" / "itemsets.py"
        own = [programs / "patmine", "itemsets", *arguments]
        environment = os.environ | {
            "PATMINE_CACHE": f"{folder}/cache",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
        }
        environment["PATH"] = f"{programs}{os.pathsep}{environment['PATH']}"
        for case, call, runs in [
            ("first run, empty kernel cache", own, 1),
            ("later runs", own, 5),
            ("--master local[2]", [*own, "--master", "local[2]"], 1),
            ("spark-submit", [programs / "spark-submit", "--master", "local[2]", job, *arguments], 1),
        ]:
            if table.wants(case):
                run = partial(subprocess.run, call, env=environment, check=True, capture_output=True)
                table.add(case, {"Seconds": timed(run, runs)[0]})
