"""Parquet, read by DuckDB or by Spark under one schema that is taken from a file's footer."""

from __future__ import annotations

import glob
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.errors import InputError
from patmine_dist.formats.listing import Listing, is_url, literal_spark_path, spark_path
from patmine_dist.formats.partitions import partition_types
from patmine_dist.formats.selection import Selection, connect_duckdb, spark_name

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame, SparkSession

_SIGNED = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
}
_DUCKDB_TYPES = {pa.int32(): "INTEGER", pa.int64(): "BIGINT", pa.date32(): "DATE", pa.string(): "VARCHAR"}


def column_names(listing: Listing, spark: SparkSession | None) -> list[str]:
    _, stored = _sample(listing, spark)
    return list(stored | _partitions(listing, stored))


def read(listing: Listing, selection: Selection) -> pa.Table:
    import duckdb

    sample, stored = _sample(listing)
    partitions = _partitions(listing, stored)
    types = stored | partitions
    needed = selection.needed_from(list(types))
    hive_types = ", ".join(f"{_text(key)}: {_DUCKDB_TYPES[kind]}" for key, kind in partitions.items())
    hive = f"hive_types = {{{hive_types}}}" if partitions else "hive_partitioning = false"
    # DuckDB takes its types from the first file.
    paths = ", ".join(_text(glob.escape(path)) for path in dict.fromkeys([sample, *listing.paths]))
    try:
        rows = connect_duckdb().sql(f"FROM read_parquet([{paths}], {hive}, filename = '_file')")
        table = selection.of_relation(rows).to_arrow_table()
        used = Selection(["_file"], selection.where).of_relation(rows).distinct().fetchall()
    except duckdb.Error as error:
        raise InputError(f"Cannot read {listing.root}: {str(error).splitlines()[0]}") from error
    for (path,) in used:
        _check_fits(path, sample, {name: stored[name] for name in needed if name not in partitions})
    schema = pa.schema({name: _plain(types[name]) for name in selection.columns})
    return table.cast(schema, safe=False)  # Unsafe only in dropping nanoseconds.


def read_on_spark(spark: SparkSession, listing: Listing, selection: Selection) -> DataFrame:
    from pyspark.sql import functions as sql
    from pyspark.sql.pandas.types import from_arrow_schema

    _, stored = _sample(listing, spark)
    partitions = _partitions(listing, stored)
    types = stored | partitions
    needed = selection.needed_from(list(types))
    schema = pa.schema({name: _plain(types[name], nanos_as_long=True) for name in [*needed, *partitions]})
    spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    reader = spark.read.schema(from_arrow_schema(schema, prefer_timestamp_ntz=True))
    if partitions:
        reader = reader.option("basePath", spark_path(listing.root))
    frame = reader.parquet(*listing.spark_paths)
    columns = [_from_nanos(sql.col(spark_name(name)), types[name]).alias(name) for name in needed]
    return selection.of_frame(frame.select(columns))


def _sample(listing: Listing, spark: SparkSession | None = None) -> tuple[str, dict[str, pa.DataType]]:
    """Take column types from the last readable file, which in dated partitions is the newest.

    A broken file is an error only if --where keeps its partition, and then the reader reports it.
    """
    faults = []
    for path in reversed(listing.paths):
        try:
            return path, _stored_types(_remote_footer(spark, path) if spark and is_url(path) else path)
        except (OSError, pa.ArrowInvalid) as error:
            faults.append(f"Cannot read {path} as Parquet: {error}")
    raise InputError(faults[0])


def _remote_footer(spark: SparkSession, path: str) -> pa.BufferReader:
    file = spark.read.format("binaryFile").load(literal_spark_path(path))
    tail = file.selectExpr(f"substring(content, -least(length(content), {2**24}))").head(1)[0][0]
    return pa.BufferReader(bytes(tail))


def _stored_types(source: str | pa.BufferReader) -> dict[str, pa.DataType]:
    with pq.ParquetFile(source) as file:
        types = {field.name: field.type for field in file.schema_arrow}
        # Spark writes instants as INT96, which Arrow shows as nanoseconds without a zone.
        instants = [column.path for column in file.schema if column.physical_type == "INT96"]
    return types | {name: pa.timestamp("us", "UTC") for name in instants if name in types}


def _partitions(listing: Listing, stored: dict[str, pa.DataType]) -> dict[str, pa.DataType]:
    """Some writers keep the partition column in the files too, and then its type is known."""
    known = {name: _plain(kind) for name, kind in stored.items() if _plain(kind) in _DUCKDB_TYPES}
    return {key: known.get(key, guess) for key, guess in partition_types(listing).items()}


def _check_fits(path: str, sample: str, expected: dict[str, pa.DataType]) -> None:
    """DuckDB casts other files to the first one's types, even where that rounds 1.5 or reads 007 as 7."""
    found = _stored_types(path)
    for name, kind in expected.items():
        schemas = [pa.schema({name: _plain(kind)}), pa.schema({name: _plain(found.get(name, pa.null()))})]
        try:
            fits = pa.unify_schemas(schemas, promote_options="permissive") == schemas[0]
        except pa.ArrowException:
            fits = False
        if not fits:
            raise InputError(f"Column {name!r} is {kind} in {sample}, but {found[name]} in {path}.")


def _plain(kind: pa.DataType, nanos_as_long: bool = False) -> pa.DataType:
    """Give the type that Spark has for a stored one."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type, nanos_as_long)
    if _is_list(kind):
        return pa.list_(_plain(kind.value_type, nanos_as_long))
    if pa.types.is_timestamp(kind):
        return pa.int64() if nanos_as_long and kind.unit == "ns" else pa.timestamp("us", kind.tz and "UTC")
    if kind in (pa.large_string(), pa.string_view()):
        return pa.string()
    if kind in (pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    return _SIGNED.get(kind, kind)


def _from_nanos(column: Column, kind: pa.DataType) -> Column:
    """Turn the nanosecond timestamps that Spark read as numbers into microsecond timestamps."""
    from pyspark.sql import functions as sql

    if _plain(kind) == _plain(kind, nanos_as_long=True):
        return column
    if _is_list(kind):
        return sql.transform(column, lambda item: _from_nanos(item, kind.value_type))
    micros = sql.call_function("div", column, sql.lit(1000))
    if kind.tz:
        return sql.timestamp_micros(micros)
    return sql.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'") + sql.expr("INTERVAL '0.000001' SECOND") * micros


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
