"""Suites in a warm `local[2]` session with MLlib's best settings."""

import functools
import os
import sys
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import workloads
from measuring import Table, check_equal, timed
from py4j.protocol import Py4JJavaError
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from patmine_dist import count_itemsets, frequent_itemsets, scan_table
from patmine_dist.engine.database import read_database
from patmine_dist.engine.itemsets.mining import planned_search
from patmine_dist.engine.tuning import tuned
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.itemsets.mining import querying
from patmine_dist.patterns.options import ItemsetOptions, as_list

CORES = 2
JOURNEY = [("products", 30), ("types", 100)]
HEAVY = [("products x5", 100), ("types x5", 300), ("types x20", 2000)]  # MLlib needs a minute or more
CHAIN_ITEMS = {"chain, types": "product_type", "chain, products": "product_id"}
LINE_COLUMNS = {"basket_col": "basket", "item_col": "item"}
SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def session() -> SparkSession:
    warnings.filterwarnings("ignore", module="pyspark")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.memory": "18g",
        "spark.driver.extraJavaOptions": "-Xss64m -XX:+UseParallelGC",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.shuffle.partitions": str(CORES),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()


def as_files(table: pa.Table) -> str:
    folder, rows = Path(tempfile.mkdtemp(dir=SCRATCH.name)), -(-len(table) // CORES)
    for part in range(CORES):
        pq.write_table(table.slice(part * rows, rows), folder / f"{part}.parquet")
    return str(folder)


def as_parquet(table: pa.Table) -> DataFrame:
    return session().read.parquet(as_files(table))


@functools.cache
def chain() -> str:
    return str(workloads.write_chain(20, Path(SCRATCH.name, "chain")))


def mine_files(call: Any, source: str, **keywords: Any) -> str:
    """From a folder to a new folder."""
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    call(scan_table(source, session()), output=folder, overwrite=True, **keywords)
    return folder


def write(result: DataFrame) -> str:
    folder = tempfile.mkdtemp(dir=SCRATCH.name)
    result.write.mode("overwrite").parquet(folder)
    result.unpersist()
    return folder


def fingerprint(folder: str, row: str) -> Any:
    return duckdb.sql(f"select count(*), sum(hash({row})) from '{folder}/*.parquet'").fetchall()[0]


def mllib_model(data: DataFrame, count: int, total: int, **settings: Any) -> Any:
    if "item" in data.columns:
        data = data.groupBy(*data.drop("item").columns).agg(sql.collect_set("item").alias("items"))
    return FPGrowth(minSupport=(count - 0.5) / total, numPartitions=CORES, **settings).fit(data)


def add_beside_mllib(table: Table, case: str, group: str, ours: Any, theirs: Any, row: str) -> None:
    """Both sides write a folder. MLlib is stopped after `--patience`, and the ratio is then a lower bound."""
    our_time, our_folder = timed(ours, runs=5, patience=8)
    answer, stop = (
        fingerprint(our_folder, row),
        threading.Timer(table.patience, session().sparkContext.cancelAllJobs),
    )
    stop.start()
    try:
        their_time, their_folder = timed(theirs, runs=5)
        check_equal(case, answer, fingerprint(their_folder, row))
    except Py4JJavaError:
        if not stop.finished.wait(5):
            raise
        case, their_time = f"{case} (MLlib stopped)", table.patience
    finally:
        stop.cancel()
    table.add(
        case, {"Rows": answer[0], "MLlib": their_time, "patmine": our_time}, their_time / our_time, group
    )


def _itemset_input(name: str, as_lines: bool) -> tuple[str, dict[str, Any], int]:
    """The folder, the keywords that name its columns, and its number of baskets."""
    if name in CHAIN_ITEMS:
        lines = duckdb.read_parquet(f"{chain()}/*/*.parquet")
        total = lines.aggregate("count(distinct (store_id, basket_id))").fetchall()[0][0]
        return chain(), {"basket_col": ["store_id", "basket_id"], "item_col": CHAIN_ITEMS[name]}, total
    baskets = workloads.baskets(name, text=as_lines)
    if not as_lines:
        return as_files(baskets), {}, len(baskets)
    return as_files(workloads.lines(name, text=True)), LINE_COLUMNS, len(baskets)


def beside_mllib(table: Table) -> None:
    """From Parquet to Parquet. Each side first runs the same data at a high threshold, untimed."""
    groups = {
        "heavy": [*HEAVY, *HEAVY, ("chain, types", 2000), ("chain, products", 500)],
        "lighter": [*JOURNEY, ("products", 10), ("types", 30), ("retail", 9)],
        "dense, millions of results": [("chess", 1500), ("connect", 48000)],
        "high thresholds": [("products", 3000), ("retail", 9000), ("chess", 3100)],
    }
    for group, cases in groups.items():
        for place, (name, count) in enumerate(cases):
            as_lines = group == "heavy" and place >= len(HEAVY)
            if not table.wants(case := f"{name} at {count}{', text, line items' * as_lines}"):
                continue
            source, columns, total = _itemset_input(name, as_lines)
            data = session().read.parquet(source)
            if columns:
                data = data.select(
                    *as_list(columns["basket_col"]), sql.col(columns["item_col"]).alias("item")
                )

            def ours(count: int, source: str = source, columns: Any = columns) -> str:
                return mine_files(frequent_itemsets, source, min_count=count, **columns)

            def theirs(count: int, data: DataFrame = data, total: int = total) -> str:
                return write(mllib_model(data, count, total).freqItemsets)

            for warm_up in (ours, theirs, ours, ours) if total < 10**6 else (ours, ours):
                warm_up(total if name in ("chess", "connect") else total // 20)
            sides = functools.partial(ours, count), functools.partial(theirs, count)
            add_beside_mllib(table, case, group, *sides, "list_sort(items), freq")


def kinds_of_input(table: Table) -> None:
    """The same baskets in each form. Here a ratio is the time over that of a scan of ready baskets."""
    for name, count in HEAVY:
        if not table.wants(case := f"{name} at {count}"):
            continue
        lines = workloads.lines(name, text=True)
        baskets, ordered = as_files(workloads.baskets(name, text=True)), as_files(lines)
        scattered = as_files(lines.take(np.random.default_rng(0).permutation(len(lines))))

        def of_frame(source: str, **keywords: Any) -> str:
            return write(frequent_itemsets(session().read.parquet(source), **keywords))

        of_scan = functools.partial(mine_files, frequent_itemsets)
        ways = {
            "Baskets": functools.partial(of_scan, baskets),
            "Lines": functools.partial(of_scan, ordered, **LINE_COLUMNS),
            "Lines in random order": functools.partial(of_scan, scattered, **LINE_COLUMNS),
            "DataFrame of baskets": functools.partial(of_frame, baskets),
            "DataFrame of lines": functools.partial(of_frame, ordered, **LINE_COLUMNS),
        }
        ways["Baskets"](min_count=count)  # starts the workers
        runs = {
            way: timed(functools.partial(mine, min_count=count), 5, patience=6) for way, mine in ways.items()
        }
        check_equal(case, *(fingerprint(folder, "items, freq") for _, folder in runs.values()))
        times = {way: seconds for way, (seconds, _) in runs.items()}
        table.add(case, times, times["Lines"] / times["Baskets"])


def shuffled_bytes(table: Table) -> None:
    """The plan for clusters of several sizes. The projections are measured, and not mined."""
    for name, count in [("chain, types", 2000), ("chain, products", 500)]:
        if not table.wants(case := f"{name} at {count}"):
            continue
        source, columns, _ = _itemset_input(name, True)
        options, cells = ItemsetOptions(min_count=count, **columns), {}
        records, layout = basket_records(scan_table(source, session()), options)
        with records.table.runner() as runner, tuned(driver_bytes=0):
            database = read_database(runner, records, layout)
            for cores in (2, 16, 128, 1024):
                runner.parallelism = cores
                loads = planned_search(database, querying(layout, options)(database))[1].task_loads()
                cells[f"{cores:,} cores"] = f"{sum(loads) >> 20} MB in {len(loads)} tasks"
        table.add(case, {"Packed": f"{database.blocks.nbytes >> 20} MB"} | cells)


def task_balance(table: Table) -> None:
    """The longest task's share of the mining stage's task time, on dense data."""
    context = session().sparkContext
    store = context._jsc.sc().statusStore()
    for name, kind, count in [
        ("chess", "all", 300),
        ("chess", "closed", 400),
        ("connect", "closed", 5000),
        ("connect", "maximal", 4000),
    ]:
        if table.wants(case := f"{name}, {kind} at {count}"):
            data = as_parquet(workloads.baskets(name))
            count_itemsets(data, min_support=0.9).unpersist()
            context.setJobGroup(case, "")
            count_itemsets(data, min_count=count, kind=kind).unpersist()
            context._jsc.sc().listenerBus().waitUntilEmpty()
            tracker, stages = context.statusTracker(), []
            for job in tracker.getJobIdsForGroup(case):
                for stage in tracker.getJobInfo(job).stageIds:
                    tasks = store.taskList(stage, 0, 10**6)
                    stages.append([tasks.apply(task).duration().get() / 1000 for task in range(tasks.size())])
            mining = max(stages, key=sum)
            table.add(
                case,
                {
                    "Tasks": len(mining),
                    "Task seconds": sum(mining),
                    "Longest": f"{max(mining) / sum(mining):.0%}",
                },
            )
