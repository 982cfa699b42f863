"""Spark's own Parquet reader, for files that only Spark can open and for clusters without Python workers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_numpy
from patmine_dist.engine.locations import literal_spark_path, spark_path
from patmine_dist.engine.spark.session import quoted
from patmine_dist.engine.tables import LazyTable
from patmine_dist.formats.files import File
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.parquet.footers import Footer
from patmine_dist.formats.parquet.row_groups import RowGroupReader
from patmine_dist.formats.spark_store import VERSION, file_finder
from patmine_dist.formats.values.column_types import plain, with_leaves

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, DataFrameReader, SparkSession

# Spark takes each escaped byte of a partition value for a character, and an empty value for an error.
_MISREAD_FOLDER = re.compile(r"%[89A-Fa-f][0-9A-Fa-f]|%[^/]*=|=/|/[^/=]+/")


def reads_alike(footer: Footer, schema: pa.Schema, spark: SparkSession) -> bool:
    """Tell whether Spark reads these columns of the file with the values that the schema means."""

    def on_spark(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(kind):
            return plain(kind) if kind.unit != "ns" else kind
        is_text = kind in (pa.large_string(), pa.string_view(), pa.large_binary(), pa.binary_view())
        if is_text or pa.types.is_unsigned_integer(kind):
            return plain(kind)
        return pa.int64() if pa.types.is_duration(kind) else kind

    # DuckDB pads short runs of values, which the vectorised reader of Spark 3.5 takes for damage.
    if spark.version.startswith("3.") and footer.writer.startswith("DuckDB"):
        return False
    return all(with_leaves(footer.types[field.name], on_spark) == field.type for field in schema)


def merged_schema(files: Sequence[File], spark: SparkSession) -> pa.Schema | None:
    """Give the types that Spark finds in the files, unless it refuses them."""
    from patmine_dist.engine.spark.frames import schema_of

    try:
        return schema_of(_load(spark.read.option("mergeSchema", True), files))
    except Exception:  # Its class depends on the kind and version of Spark. Our reader will name any damage.
        return None


def first_lacking(files: Sequence[File], schema: pa.Schema, spark: SparkSession) -> tuple[str, File] | None:
    """Find a column and a file without it. Left alone, Spark would give nulls."""
    from pyspark.sql import functions as sql

    if len(files) == 1 or not schema:
        return None
    find, frame = file_finder(files), _versioned(files, schema, spark)
    for version, *counts in frame.groupBy("version").agg(*map(sql.count, frame.columns[1:])).collect():
        if not all(counts):
            names = _load(spark.read, [find(version)]).columns
            if lacking := [name for name in schema.names if name not in names]:
                return lacking[0], find(version)
    return None


def rows(listing: Listing, reader: RowGroupReader, schema: pa.Schema) -> LazyTable:
    """Bring the stored columns through the JVM, and shape them with the partition values of our listing."""
    from patmine_dist.engine.spark.frames import from_frame

    assert listing.opener
    stored = pa.schema(field for field in reader.schema if field.name not in listing.partition_types)
    find = file_finder(listing.files)

    def runs(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[File, pa.RecordBatch]]:
        for batch in filter(len, batches):
            versions = to_numpy(batch[0], np.int64)
            starts = [0, *(np.flatnonzero(versions[1:] != versions[:-1]) + 1).tolist(), len(batch)]
            for start, end in pairwise(starts):
                file, columns = find(int(versions[start])), batch[start:end].columns[1:]
                yield file, reader.completed(file, dict(zip(stored.names, columns, strict=True)), end - start)

    def step(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for file, pairs in groupby(runs(batches), lambda pair: pair[0]):
            yield from reader.shaping.batches(file.path, (batch for _, batch in pairs))

    return from_frame(_versioned(listing.files, stored, listing.opener)).map(step, schema)


def partitioned_frame(listing: Listing, schema: pa.Schema, spark: SparkSession) -> DataFrame | None:
    """Let Spark read the partition values too, unless it would misread them or cannot open the files."""
    keys = [key for key in listing.partition_types if key in schema.names]
    if keys and any(_MISREAD_FOLDER.search(file.path[len(listing.root) :]) for file in listing.files):
        return None
    if not merged_schema(listing.files[:1], spark) and "://" in listing.root:
        return None
    if not keys:
        return _load(_reader(schema, spark), listing.files)
    others = [(key, kind) for key, kind in listing.partition_types.items() if key not in keys]
    reader = _reader(pa.schema([*schema, *others]), spark).option("basePath", spark_path(listing.root))
    return reader.parquet(*(literal_spark_path(file.path) for file in listing.files))


def _versioned(files: Sequence[File], schema: pa.Schema, spark: SparkSession) -> DataFrame:
    columns = (f"{quoted(name)} AS c{place}" for place, name in enumerate(schema.names))
    return _load(_reader(schema, spark), files).selectExpr(f"{VERSION} AS version", *columns)


def _reader(schema: pa.Schema, spark: SparkSession) -> DataFrameReader:
    from pyspark.sql.pandas.types import from_arrow_schema

    return spark.read.schema(from_arrow_schema(schema, prefer_timestamp_ntz=True))


def _load(reader: DataFrameReader, files: Sequence[File]) -> DataFrame:
    """The option keeps Spark from looking for partitions."""
    return reader.option("recursiveFileLookup", True).parquet(
        *(literal_spark_path(file.path) for file in files)
    )
