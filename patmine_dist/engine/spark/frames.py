"""DataFrames as tables of the pipeline, and its results as DataFrames."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import ArrayType, DataType, StringType, StructField, StructType

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.provenance import COLUMN, KEY, Provenance, as_text, parse_provenance, with_row_count
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.spark.resources import runs_here
from patmine_dist.engine.spark.runner import SparkPartitions, SparkRunner, named_jobs, spark_schema
from patmine_dist.engine.spark.session import is_connect, quoted
from patmine_dist.engine.tables import ORIGIN, LazyTable, Source, check_columns
from patmine_dist.errors import InputError

_MOST_PLAIN_ROWS = 50_000  # Spark converts a local table row by row, on one thread.


@dataclass(frozen=True)
class FrameSource(Source):
    frame: DataFrame

    def __post_init__(self) -> None:
        if self.frame.isStreaming:
            raise InputError("A streaming DataFrame cannot be mined. Mine each batch, in `foreachBatch`.")
        object.__setattr__(self, "spark", self.frame.sparkSession)

    @property
    def column_names(self) -> list[str]:
        return self.frame.columns

    @property
    def provenance(self) -> Provenance | None:
        marks = (field.metadata.get(KEY, "") for field in self.frame.schema if field.name == COLUMN)
        return parse_provenance(next(marks, ""))

    def select(self, columns: Sequence[str], types: Mapping[str, str] | None = None) -> LazyTable:
        origin = vars(self.frame).get(ORIGIN)
        return (
            origin.select(columns)
            if origin and not vars(self.frame).get("is_cached")
            else from_frame(self.to_frame(columns))
        )

    def to_frame(self, columns: Sequence[str]) -> DataFrame:
        """Text is compared byte by byte, whatever its collation."""
        check_columns(columns, self.column_names)
        frame = self.frame.select(*map(quoted, columns))
        for field in frame.schema:
            if (plain := _without_collation(field.dataType)) != field.dataType:
                frame = frame.withColumn(field.name, frame[quoted(field.name)].cast(plain))
        return frame


def from_frame(frame: DataFrame, most_partitions: int | None = None) -> LazyTable:
    """The rows come through the JVM."""
    schema, names = schema_of(frame), frame.columns
    plain = frame.toDF(*plain_names(len(names)))

    def read(runner: Runner) -> Partitions[pa.RecordBatch]:
        assert isinstance(runner, SparkRunner)
        return runner.read(plain, most_partitions).map(each(partial(decoded, schema=schema)))

    return LazyTable(schema, read, frame.sparkSession)


def schema_of(frame: DataFrame) -> pa.Schema:
    zone: dict[str, Any] = (
        {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_type).parameters else {}
    )
    fields = []
    for field in frame.schema:
        try:
            fields.append((field.name, to_arrow_type(field.dataType, **zone)))
        except TypeError as error:
            raise InputError(
                f"The column {field.name!r} has the type {field.dataType.simpleString()}, which "
                "cannot be mined."
            ) from error
    return pa.schema(fields)


def marked(frame: DataFrame, schema: pa.Schema) -> DataFrame:
    """With the provenance of the schema."""
    return frame.withMetadata(COLUMN, {KEY: text.decode()}) if (text := as_text(schema)) else frame


def plain_names(count: int) -> list[str]:
    """Stand-ins for the user's column names, since `mapInArrow` cannot take one with a dot in it."""
    return [f"c{place}" for place in range(count)]


def lazy_frame(spark: SparkSession, batches: Partitions[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
    """The batches as a DataFrame that computes them whenever it is used, unless they are in this process."""
    plain = pa.schema(zip(plain_names(len(schema)), schema.types, strict=True))
    if batches.runner.is_local:
        batches = batches.persist("Listing the rows")
        rows = batches.map(each(len)).reduce(sum, "Listing the rows")
        if 0 < rows <= _MOST_PLAIN_ROWS and not spark.version.startswith("3."):  # Arrow tables need Spark 4
            table = pa.Table.from_batches(
                [decoded(batch, plain) for batch in batches.collect("Listing the rows")]
            )
            frame = spark.createDataFrame(table.combine_chunks(), spark_schema(plain))
            return marked(frame.coalesce(1).toDF(*schema.names), schema)
    return marked(
        SparkRunner(spark).host(batches).as_rows(plain, spark_schema(plain)).toDF(*schema.names), schema
    )


def result_frame(spark: SparkSession, batches: Partitions[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
    """Persisted batches as a DataFrame that outlives the call, its input and any executor."""
    schema = with_row_count(schema, lambda: batches.map(each(len)).reduce(sum, "Counting patterns"))
    if not isinstance(batches, SparkPartitions):
        return lazy_frame(spark, batches, schema)
    held = hold(batches.as_chunks())
    return freed_by(
        lazy_frame(spark, SparkPartitions(batches.runner, held, batches.count), schema), held.unpersist
    )


def hold(frame: DataFrame) -> DataFrame:
    """Store the rows on the executors, until `unpersist()` or until nothing refers to them.

    A cached plan is the last choice, because Spark drops it as soon as its input is overwritten.
    """
    spark = frame.sparkSession
    with named_jobs(spark, "Storing the result"):
        if not is_connect(spark):  # An RDD keeps its lineage, from which a lost block is computed again.
            rows = frame.rdd.persist(StorageLevel.DISK_ONLY)
            held = spark.createDataFrame(rows, frame.schema, verifySchema=False)
            held.count()
            return freed_by(held, rows.unpersist)
        return checkpoint(frame)


def checkpoint(frame: DataFrame) -> DataFrame:
    """Store the rows without Python workers: on two executors, or else as well as the server allows."""
    spark = frame.sparkSession
    with suppress(Exception):  # if it is refused
        if runs_here(spark):
            return frame.localCheckpoint()
        if not spark.version.startswith("3."):
            return frame.localCheckpoint(storageLevel=StorageLevel.DISK_ONLY_2)
    with suppress(Exception):
        frame.persist(StorageLevel.DISK_ONLY).count()
    return frame


def freed_by(frame: DataFrame, free: Callable[[bool], Any]) -> DataFrame:
    def unpersist(blocking: bool = False) -> None:
        free(blocking)

    vars(frame)["unpersist"] = unpersist
    return frame


def _without_collation(stored: DataType) -> DataType:
    if isinstance(stored, ArrayType):
        return ArrayType(_without_collation(stored.elementType), stored.containsNull)
    if isinstance(stored, StructType):
        return StructType(
            [StructField(f.name, _without_collation(f.dataType), f.nullable, f.metadata) for f in stored]
        )
    return StringType() if isinstance(stored, StringType) else stored
