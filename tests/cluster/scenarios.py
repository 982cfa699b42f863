"""Faults on a cluster of two executors. These run in a process of their own, which starts that cluster."""

import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

import psutil

from patmine_dist import frequent_itemsets, scan_table
from patmine_dist.engine.tuning import tuned
from patmine_dist.patterns.itemsets import mining
from tests.results import counts_of

OPTIONS = {"basket_col": "receipt", "item_col": "item", "min_count": 20}


@cache
def session(scratch):
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_DIRS=scratch,
        SPARK_WORKER_DIR=scratch,
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.executor.extraJavaOptions": os.environ["SPARK_SUBMIT_OPTS"],
        "spark.locality.wait": "0",
        "spark.shuffle.io.maxRetries": "0",
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.minTaskRuntime": "3s",
        "spark.speculation.efficiency.enabled": "false",
        "spark.executorEnv.SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }
    return SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()


def stop(scratch):
    session(scratch).stop()


def executors():
    """Of the cluster that this process started."""
    family = psutil.Process().children(recursive=True)
    return [process for process in family if "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())]


def distributed():
    return tuned(driver_bytes=0, task_cost=1e-3)


def mine_with_fault(scratch, source, out, fault):
    """The first task that has written some rows meets the fault. Gives how often it was met."""
    marker, decode = Path(f"{out}.fault"), mining._decode

    def strike():
        if fault == "executor":
            next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
        elif fault == "shuffle files":
            for file in Path(scratch).rglob("shuffle_*"):
                file.unlink(missing_ok=True)
        else:
            time.sleep(60)
            marker.write_text("no other attempt overtook this one")

    def faulty(*arguments):
        with suppress(FileExistsError):
            marker.touch(exist_ok=False)
            strike()
        return decode(*arguments)

    spark = session(scratch)
    data = spark.read.parquet(source) if fault == "executor" else scan_table(source, spark)
    with distributed(), mock.patch.object(mining, "_decode", faulty):
        frequent_itemsets(data, output=out, **OPTIONS)
    return marker.read_text()


def mine_and_lose_all_executors(scratch, source):
    """The counts of a result that the executors hold, and of one that the driver holds."""
    spark = session(scratch)
    with distributed():
        large = frequent_itemsets(spark.read.parquet(source), **OPTIONS)
    small = frequent_itemsets(scan_table(source, spark), **OPTIONS)
    lost = executors()
    for executor in lost:
        executor.kill()
    return len(lost), counts_of(large), counts_of(small)
