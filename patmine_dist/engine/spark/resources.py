"""How many tasks a session runs at once, and how much memory Python has for each."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark.sql import SparkSession

from patmine_dist.engine.machine import core_count, machine_memory
from patmine_dist.engine.spark.session import is_connect, setting
from patmine_dist.engine.tuning import DEFAULT_MEMORY, LEAST_DERIVED_MEMORY, memory_override, parse_bytes
from patmine_dist.progress import log

MEMORY_SETTING = "spark.patmine.taskMemory"
_LIBRARY_BYTES = 400 << 20

Settings = Callable[[str], str | None]


class Machine(NamedTuple):
    """An executor's machine or container."""

    memory: int
    cores: int


_machines: WeakKeyDictionary[SparkSession, Machine] = WeakKeyDictionary()


def runs_here(spark: SparkSession) -> bool:
    """Whether the executors are threads beside this very process."""
    return not is_connect(spark) and _is_local(spark.sparkContext.master)


def parallelism(spark: SparkSession) -> int:
    if runs_here(spark):
        return spark.sparkContext.defaultParallelism
    if is_connect(spark):  # a range is cut into one partition per core
        ids = spark.range(1 << 20).selectExpr("spark_partition_id() as id")
        registered = ids.selectExpr("max(id)").collect()[0][0] + 1
    else:
        _executor_machine(spark)  # A job waits until there are executors to count.
        registered = spark.sparkContext.defaultParallelism
    return max(registered, promised_cores(lambda name: setting(spark, name)))


def promised_cores(settings: Settings) -> int:
    """The cores that the settings ask for, which may not have registered yet."""
    if settings("spark.default.parallelism") or _is_local(settings("spark.master")):
        return 1
    cores, per_task = int(settings("spark.executor.cores") or 1), int(settings("spark.task.cpus") or 1)
    if (settings("spark.dynamicAllocation.enabled") or "").lower() == "true":  # cores come with tasks
        partitions = int((settings("spark.sql.shuffle.partitions") or "auto").replace("auto", "200"))
        most = int(settings("spark.dynamicAllocation.maxExecutors") or 2**31)  # often far too many
        return min(partitions, most * cores // per_task)
    cores *= int(settings("spark.executor.instances") or 0)
    return max(cores, int(settings("spark.cores.max") or 1)) // per_task


def task_memory(spark: SparkSession) -> int:
    chosen = memory_override(MEMORY_SETTING, setting(spark, MEMORY_SETTING)) or memory_override()
    return chosen or derived_memory(
        lambda name: setting(spark, name), lambda: parallelism(spark), lambda: _executor_machine(spark)
    )


def derived_memory(settings: Settings, local_cores: Callable[[], int], machine: Callable[[], Machine]) -> int:
    """A task's share of what its executor leaves to Python, less the libraries."""

    def size(name: str, default: str = "0") -> int:
        return parse_bytes(name, settings(name) or default)

    master, heap = settings("spark.master") or "", size("spark.executor.memory", "1g")
    is_contained = master.startswith(("yarn", "k8s"))
    if _is_local(master):
        cores = local_cores()
    else:  # Left to itself, a standalone executor takes all the cores of its worker.
        cores = int(settings("spark.executor.cores") or (1 if is_contained else machine().cores))
    tasks = max(cores // int(settings("spark.task.cpus") or 1), 1)

    if for_python := size("spark.executor.pyspark.memory"):
        share = for_python // tasks
    elif _is_local(master):
        return max(size("spark.driver.memory", "1g") // tasks // 2, 4 * LEAST_DERIVED_MEMORY)
    elif overhead := size("spark.executor.memoryOverhead"):
        share = overhead // tasks
    elif is_contained:
        factor = settings("spark.executor.memoryOverheadFactor") or (
            "0.1" if master == "yarn" else settings("spark.kubernetes.memoryOverheadFactor") or "0.4"
        )
        share = max(int(heap * float(factor)), size("spark.executor.minMemoryOverhead", "384m")) // tasks
    else:  # Nothing is set aside for Python. A server that hides its settings may give the heap half.
        memory = machine().memory * min(cores, machine().cores) // machine().cores
        beside_heap = memory - heap if master else memory // 2
        share = min(beside_heap * 3 // 4 // tasks, DEFAULT_MEMORY + _LIBRARY_BYTES)
    if share < _LIBRARY_BYTES + LEAST_DERIVED_MEMORY:
        log.warning(
            "Each task has only %d MB for Python, and may be ended for using more. Leave 1 GB per core "
            "beside the heap, on YARN and Kubernetes with spark.executor.memoryOverhead.",
            max(share, 0) >> 20,
        )
    return max(share - _LIBRARY_BYTES, LEAST_DERIVED_MEMORY)


def _is_local(master: str | None) -> bool:
    return (master or "").partition("[")[0] == "local"


def _executor_machine(spark: SparkSession) -> Machine:
    def look(batches: Iterator[Any]) -> Iterator[pa.RecordBatch]:
        for _ in batches:
            yield pa.record_batch({"memory": [machine_memory()], "cores": [core_count()]})

    if spark not in _machines:
        _machines[spark] = Machine(
            *spark.range(0, 1, 1, 1).mapInArrow(look, "memory long, cores long").collect()[0]
        )
    return _machines[spark]
