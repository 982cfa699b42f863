"""Faults on a cluster of two executors. These run in a process of their own, which is its driver."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil

from patmine_dist import frequent_itemsets, scan_table
from patmine_dist.engine.tuning import tuned
from patmine_dist.kernels.cache import cache_folder
from patmine_dist.patterns.itemsets import mining
from tests.cluster.standalone import PROJECT
from tests.results import counts_of

OPTIONS = {"basket_col": "receipt", "item_col": "item", "min_count": 20}


def session(cluster):
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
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
        "spark.speculation.minTaskRuntime": "2s",
        "spark.speculation.efficiency.enabled": "false",
        "spark.executorEnv.PATMINE_CACHE": str(cache_folder()),
        "spark.executorEnv.PYTHONPATH": str(PROJECT),
    }
    return SparkSession.builder.master(cluster.master).config(map=settings).getOrCreate()


def stop(cluster):
    session(cluster).stop()


def executors(cluster):
    family = [*cluster.below("worker1"), *cluster.below("worker2")]
    return [process for process in family if process.name() == "java"]


def distributed():
    return tuned(driver_bytes=0, task_cost=1e-3)


def mine_with_fault(cluster, source, out, fault):
    """The first task that finds rows meets the fault. Gives what went wrong with that, if anything."""
    marker, folder, decode = Path(f"{out}.fault"), cluster.folder, mining._decode

    def strike():
        if fault == "executor":
            next(parent for parent in psutil.Process().parents() if parent.name() == "java").kill()
        elif fault == "shuffle files":
            for file in folder.rglob("shuffle_*"):
                file.unlink(missing_ok=True)
        else:
            time.sleep(60)
            marker.write_text("no other attempt overtook this one")

    def faulty(*arguments):
        with suppress(FileExistsError):
            marker.touch(exist_ok=False)
            strike()
        return decode(*arguments)

    spark = session(cluster)
    data = spark.read.parquet(source) if fault == "executor" else scan_table(source, spark)
    with distributed(), mock.patch.object(mining, "_decode", faulty):
        frequent_itemsets(data, output=out, **OPTIONS)
    return marker.read_text()


def mine_and_lose_all_executors(cluster, source):
    """The counts of a result that the executors hold, and of one that the driver holds."""
    spark = session(cluster)
    with distributed():
        large = frequent_itemsets(spark.read.parquet(source), **OPTIONS)
    small = frequent_itemsets(scan_table(source, spark), **OPTIONS)
    lost = executors(cluster)
    for executor in lost:
        executor.kill()
    return len(lost), counts_of(large), counts_of(small)
