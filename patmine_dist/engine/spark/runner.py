"""Run the pipeline on Spark, with DataFrame calls only, so that Spark Connect serves as well.

Nothing here depends on a cached block. Spark computes a lost one again, and so does a server that
refuses to cache at all.
"""

import math
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial, reduce
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from patmine_dist.engine.batches import bunches
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import VALUES, Partitions, Runner, Split, Step, T, U, each
from patmine_dist.engine.serialising import serialise, serialise_compressed
from patmine_dist.engine.spark import chunks, resources, worker
from patmine_dist.engine.spark.session import is_connect, temporary_settings
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import CHANGED_ROWS, InputError
from patmine_dist.progress import current_watcher, log

_MERGED_ON_DRIVER = 8  # partial results that the driver merges without a stage in between
_SENT_BYTES = 1 << 25  # well below the limits on a task and on a message of Spark Connect
_UPLOADED_APART = {"spark.sql.session.localRelationCacheThreshold": "1048576"}  # and not inside the plan
_MOST_PROBES = 16
_CACHED_BATCH_SETTING = "spark.sql.inMemoryColumnarStorage.batchSize"


@contextmanager
def named_jobs(spark: SparkSession, name: str) -> Iterator[None]:
    """Label the jobs inside for the watcher and for Spark's own pages, and let a user's mistake out."""
    current_watcher().begin(name)
    context = None if is_connect(spark) else spark.sparkContext
    before: Any = context and context.getLocalProperty("spark.job.description")
    if context:
        context.setJobDescription(f"patmine: {name}")
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Its class depends on the kind and version of Spark.
        if re.search(rf"(\]|Exception:) {CHANGED_ROWS}", str(error)):  # and not merely in a printed plan
            raise InputError(CHANGED_ROWS) from error
        if mistake := re.search(r"patmine_dist\.errors\.InputError: (.*)", str(error)):
            raise InputError(mistake[1]) from error
        raise
    finally:
        if context:
            context.setJobDescription(before)


def spark_schema(schema: pa.Schema) -> Any:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


_CHUNK_ROWS = spark_schema(chunks.SCHEMA)


class SparkPartitions(Partitions[T]):
    """A DataFrame, and the Python steps that will run on its batches in one `mapInArrow`."""

    runner: "SparkRunner"

    def __init__(
        self, runner: "SparkRunner", frame: DataFrame, count: int, stage: worker.Stage = worker.read_values
    ) -> None:
        """There are at most `count` partitions."""
        self.runner, self.frame, self.count, self.stage = runner, frame, count, stage

    def map(self, step: Step[T, U]) -> "SparkPartitions[U]":
        stage = self.stage
        return SparkPartitions(
            self.runner, self.frame, self.count, lambda batches: step(iter(stage(batches)))
        )

    def shuffle(self, count: int, name: str) -> "SparkPartitions[T]":
        return self._moved(self.as_chunks(chunks.keys_for_partitions(count)), count)

    def after_broadcast(self, copied: Partitions[Any]) -> "SparkPartitions[Any]":
        keys = sql.expr(f"array({', '.join(map(str, chunks.keys_for_partitions(self.count)))})")
        copies = self.runner.host(copied).as_chunks().withColumn("key", sql.explode(keys))
        staying = self.as_chunks().withColumn("key", keys[sql.spark_partition_id() % self.count])
        return self._moved(copies.union(staying), self.count)

    def cache(self) -> "SparkPartitions[T]":
        return SparkPartitions(self.runner, self.runner.cached(self.frame), self.count, self.stage)

    def persist(self, name: str) -> Partitions[T]:
        stored = self.runner.cached(self._apply(partial(worker.write_by_topic, self.stage), _CHUNK_ROWS))
        summaries = self._fetch(stored.where(f"key in ({worker.SUMMARY}, {worker.ERROR})"), name)
        sizes = Counter({VALUES: 0})
        for summary in summaries:
            sizes.update(summary.nbytes)
            for warning in summary.warnings:
                log.warning("%s", warning)
        # A partition that is computed again must have read the rows that it read at first.
        checksums = ", ".join(
            {f"X'{serialise(summary.checksum).hex()}'" for summary in summaries} or {"null"}
        )
        check = f"assert_true(data in ({checksums}), '{CHANGED_ROWS}') is not null"

        def on_cluster(*topics: str) -> DataFrame:
            keys = ", ".join(map(str, [worker.ERROR, *map(worker.key_of, topics)]))
            return stored.where(f"if(key = {worker.CHECKSUM}, {check}, key in ({keys}))")

        few = [topic for topic, size in sizes.items() if size <= current_tuning().driver_bytes]
        few = few if current_tuning().driver_bytes else []
        fetched = self._fetch_topics(on_cluster(*few), [topic for topic in few if sizes[topic]], name)
        held = {
            topic: self.runner.local.scatter(fetched.get(topic, []))
            if topic in few
            else SparkPartitions(self.runner, on_cluster(topic), self.count)
            for topic in sizes
        }
        notes = {topic: held[topic].measured(size) for topic, size in sizes.items() if topic != VALUES}
        return held[VALUES].measured(sizes[VALUES], notes)

    def reduce(self, merge: Callable[[Iterator[T]], T], name: str) -> T:
        merged = self.map(lambda values: [merge(values)])
        while merged.count > _MERGED_ON_DRIVER:
            count = math.ceil(merged.count / _MERGED_ON_DRIVER)
            spread = merged.map(partial(_address_by_partition, count)).shuffle(count, name)
            merged = spread.map(lambda pairs: [merge(value for _, value in pairs)])
        return merge(iter(merged.collect(name)))

    def collect(self, name: str) -> list[T]:
        return self._fetch(self.as_chunks(), name)

    def as_chunks(self, keys: list[int] | None = None) -> DataFrame:
        if self.stage is worker.read_values and keys is None:
            return self.frame
        return self._apply(partial(worker.write_values, self.stage, keys), _CHUNK_ROWS)

    def as_rows(self, cast_to: pa.Schema | None, schema: StructType) -> DataFrame:
        """Record batches as a DataFrame that computes them whenever it is used."""
        return self._apply(partial(worker.write_rows, self.stage, cast_to), schema)

    def _apply(self, function: Callable[[Iterator[Any]], Iterator[pa.RecordBatch]], schema: Any) -> DataFrame:
        def patmine(batches: Any, _call: uuid.UUID = uuid.uuid4()) -> Any:  # noqa: B008
            return function(batches)  # `_call` keeps Spark from serving one call from another's cache

        return self.frame.mapInArrow(patmine, schema)

    def _moved(self, keyed: DataFrame, count: int) -> "SparkPartitions[Any]":
        """An explicit count keeps adaptive execution from merging small but costly partitions."""
        numbered = keyed.selectExpr("*", "monotonically_increasing_id() as position")
        moved = numbered.repartition(count, "key").sortWithinPartitions("position").drop("position")
        return SparkPartitions(self.runner, moved, count)

    def _fetch(self, frame: DataFrame, name: str) -> list[Any]:
        values = chunks.from_chunks(self._fetch_chunks(frame, name).to_batches())
        return [value for value in values if not isinstance(value, worker.Checksum)]

    def _fetch_topics(self, frame: DataFrame, topics: list[str], name: str) -> dict[str, list[Any]]:
        rows = self._fetch_chunks(frame, name) if topics else chunks.SCHEMA.empty_table()
        return {
            topic: list(chunks.from_chunks(chunks.with_keys(rows, worker.key_of(topic), worker.ERROR)))
            for topic in topics
        }

    def _fetch_chunks(self, frame: DataFrame, name: str) -> pa.Table:
        with named_jobs(frame.sparkSession, name):
            if hasattr(type(frame), "toArrow"):  # from Spark 4, and several times faster
                return frame.toArrow()
            return pa.Table.from_pylist([row.asDict() for row in frame.collect()], chunks.SCHEMA)


def _address_by_partition(count: int, values: Iterator[T]) -> Iterator[tuple[int, T]]:
    context: Any = TaskContext.get()
    return ((context.partitionId() % count, value) for value in values)


class SparkRunner(Runner):
    spark: SparkSession
    task_seconds = 0.15

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self.spark = spark

    @cached_property
    def parallelism(self) -> int:
        return resources.parallelism(self.spark)

    @cached_property
    def task_memory(self) -> int:
        return resources.task_memory(self.spark)

    @cached_property
    def local(self) -> Runner:
        return LocalRunner()

    def scan(self, splits: Sequence[Split]) -> Partitions[pa.RecordBatch]:
        if sum(split.nbytes for split in splits) < current_tuning().driver_bytes // 4 or not splits:
            return self.local.scan(splits)
        if not self.executors_agree(partial(_are_reachable, [splits[0], splits[-1]])):
            log.warning(
                "The executors cannot open the input, so the driver reads it. Give them a shared copy."
            )
            return self.local.scan(splits)
        return super().scan(splits)

    def read(self, frame: DataFrame, count: int | None = None) -> SparkPartitions[pa.RecordBatch]:
        """By default in few partitions, since a Python task costs too much to run one for each of 200."""
        count = count or 2 * self.parallelism
        return SparkPartitions(self, frame.coalesce(count), count, worker.checksummed)

    def scatter(self, values: Sequence[T]) -> SparkPartitions[T]:
        def pick(batches: Iterator[pa.RecordBatch]) -> Iterator[T]:
            return (values[index] for batch in batches for index in batch.column(0).to_pylist())

        count = max(len(values), 1)
        return SparkPartitions(self, self.spark.range(0, len(values), 1, count), count, pick)

    def union(self, *parts: Partitions[T]) -> Partitions[T]:
        filled = [part for part in parts if not part.runner.is_local or any(True for _ in part.iterate())]
        sides = list(map(self.host, filled or parts))
        frame = reduce(lambda left, right: left.union(right), (side.as_chunks() for side in sides))
        return SparkPartitions(self, frame, sum(side.count for side in sides))

    def host(self, values: Partitions[T]) -> SparkPartitions[T]:
        """They become rows that Spark's driver holds, so they cannot be lost with an executor."""
        if isinstance(values, SparkPartitions):
            return values
        frame, count = None, 0
        compressed = values.map(each(serialise_compressed))
        for bunch in bunches(compressed.iterate(), len, _SENT_BYTES):
            tasks = min(len(bunch), self.parallelism)
            with temporary_settings(self.spark, _UPLOADED_APART if is_connect(self.spark) else {}):
                sent = self.spark.createDataFrame([(0, True, data) for data in bunch], _CHUNK_ROWS)
            sent = sent.coalesce(tasks)
            frame, count = frame.union(sent) if frame else sent, count + tasks
        return SparkPartitions(self, frame or self.spark.createDataFrame([], _CHUNK_ROWS), count)

    def executors_agree(self, test: Callable[[], bool]) -> bool:
        if resources.runs_here(self.spark):
            return True
        answers = self.scatter(range(min(self.parallelism, _MOST_PROBES))).map(each(lambda _: test()))
        return all(answers.collect("Looking for the files from the executors"))

    def cached(self, frame: DataFrame, batch_rows: int = 16) -> DataFrame:
        """On disk, which the system caches. In a small heap, Spark's blocks take twice the room it counts."""
        # Java's serialiser holds on to the last 100 batches of a block: by default, 400 MB for each task.
        small_batches = temporary_settings(self.spark, {_CACHED_BATCH_SETTING: str(batch_rows)})
        with small_batches, suppress(Exception):  # if it is refused
            frame.persist(StorageLevel.DISK_ONLY)
            self.callback(_unpersist, frame)
        return frame


def _unpersist(frame: DataFrame) -> None:
    with suppress(Exception):  # A JVM that has died must not hide the error that it caused.
        frame.unpersist(blocking=True)


def _are_reachable(splits: Sequence[Split]) -> bool:
    return all(split.is_reachable() for split in splits)
