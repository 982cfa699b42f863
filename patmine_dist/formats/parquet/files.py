"""Plan the reading of Parquet files: which of them, in what types, and in what splits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow as pa

from patmine_dist.engine.tables import LazyTable, from_arrow, from_splits
from patmine_dist.errors import InputError
from patmine_dist.formats.files import File, FileSplit
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.parquet import spark_reader
from patmine_dist.formats.parquet.footers import Footer, read_footer
from patmine_dist.formats.parquet.row_groups import RowGroupReader
from patmine_dist.formats.settling import with_times_settled
from patmine_dist.formats.shaping import Shaping
from patmine_dist.formats.spark_store import LARGEST_FETCHED, fetched
from patmine_dist.formats.values.column_types import common_type, filled_in, plain

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_BYTES_PER_VALUE = 6
_FOLDER_TYPES = (pa.int32(), pa.int64(), pa.date32(), pa.string())


class ParquetFiles:
    def __init__(self, listing: Listing) -> None:
        self._found, self._footers = listing, dict[File, Footer]()

    def column_names(self) -> list[str]:
        return list(self._types)

    def select(self, shaping: Shaping, spark: SparkSession | None) -> LazyTable:
        needed = shaping.needed_from(self.column_names())
        listing, where = shaping.pruned(self._listing, needed)
        shaping = replace(shaping, where=where)
        reader, table = self._table(listing, shaping, shaping.needed_from(self.column_names()), spark)
        return with_times_settled(table, shaping.parsed_times(reader.schema), listing.root)

    def spark_frame(self, shaping: Shaping, spark: SparkSession) -> DataFrame | None:
        """Give the needed columns as Spark's reader has them, if those are the rows that ours gives."""
        needed = shaping.needed_from(self.column_names())
        listing, _ = shaping.pruned(self._listing, needed)
        if listing.columns is not None or not listing.files:
            return None
        for file in listing.files:
            file.check_unchanged()
        if listing.opener:
            schema = self._schema_on_spark(listing, needed)
        else:
            schema = self._schema(listing, needed)
            if not all(
                self._suits_spark(footer, schema, spark) for footer in self._footers_of(listing.files)
            ):
                return None
        return schema and spark_reader.partitioned_frame(listing, schema, spark)

    def _table(
        self, listing: Listing, shaping: Shaping, needed: list[str], spark: SparkSession | None
    ) -> tuple[RowGroupReader, LazyTable]:
        on_spark = self._schema_on_spark(listing, needed) if listing.opener and listing.files else None
        reader = RowGroupReader(on_spark or self._schema(listing, needed), listing.columns or {}, shaping)
        schema = shaping.schema(reader.schema)
        if not listing.files:
            return reader, from_arrow(schema.empty_table(), spark)
        if on_spark:
            return reader, spark_reader.rows(listing, reader, schema)
        if listing.opener:
            return reader, fetched(listing.files, reader.batches, schema, listing.opener)
        splits = [
            FileSplit(file, count * _BYTES_PER_VALUE, partial(reader.batches, numbers=run))
            for file, footer in zip(listing.files, self._footers_of(listing.files), strict=True)
            for run, count in reader.runs(file, footer)
        ]
        return reader, from_splits(schema, splits, spark)

    @cached_property
    def _sample(self) -> tuple[File, Footer | None, Mapping[str, pa.DataType]]:
        """The last readable file names the columns. In dated partitions it is the newest."""
        faults, opener = [], self._found.opener
        for file in reversed(self._found.files):
            is_too_large = opener and file.size > LARGEST_FETCHED
            if opener and is_too_large and (schema := spark_reader.merged_schema([file], opener)):
                return file, None, dict(zip(schema.names, schema.types, strict=True))
            try:
                (footer,) = self._footers_of([file])
                return file, footer, footer.types
            except InputError as error:
                faults.append(error)
        raise faults[0]

    @cached_property
    def _types(self) -> dict[str, pa.DataType]:
        if self._found.columns is not None:
            return {name: plain(column.type) for name, column in self._found.columns.items()}
        return {name: plain(kind) for name, kind in self._sample[2].items()} | {
            **self._listing.partition_types
        }

    @cached_property
    def _listing(self) -> Listing:
        """Some writers keep a partition column in the files too, and then its type is known."""
        listing = self._found
        for key in listing.partition_types if listing.columns is None else ():
            if (kind := plain(self._sample[2].get(key, pa.null()))) in _FOLDER_TYPES:
                with suppress(pa.ArrowInvalid):
                    values = (file.partition[key].cast(pa.string()).cast(kind) for file in listing.files)
                    files = [
                        replace(file, partition={**file.partition, key: value})
                        for file, value in zip(listing.files, values, strict=True)
                    ]
                    listing = replace(
                        listing, files=files, partition_types={**listing.partition_types, key: kind}
                    )
        return listing

    def _footers_of(self, files: Sequence[File]) -> list[Footer]:
        unread = [file for file in files if file not in self._footers]
        self._footers.update(zip(unread, self._found.with_each(unread, read_footer), strict=True))
        return [self._footers[file] for file in files]

    def _schema(self, listing: Listing, needed: Sequence[str]) -> pa.Schema:
        footers = dict(zip(listing.files, self._footers_of(listing.files), strict=True))
        return pa.schema((name, filled_in(self._common_type(name, footers))) for name in needed)

    def _common_type(self, name: str, footers: Mapping[File, Footer]) -> pa.DataType:
        if name in self._listing.partition_types or not footers:
            return self._types[name]
        column = (self._found.columns or {}).get(name)
        examples = {self._types[name]: f"the log of {self._found.root}"} if column else {}
        for file, footer in reversed(list(footers.items())):
            if (stored := footer.stored_name(name, column)) is not None:
                examples.setdefault(footer.types[stored], file.path)
            elif not column:
                raise self._lacking(name, file)
        common = pa.null()
        for kind, place in examples.items():
            try:
                common = common_type(common, plain(kind))
            except TypeError as error:
                other = next(
                    other for other in examples if not _fit(plain(other), plain(kind)) or other == kind
                )
                raise InputError(
                    f"Column {name!r} is {other} in {examples[other]}, but {kind} in {place}. No type holds "
                    "both without changing values."
                ) from error
        return common

    def _lacking(self, name: str, file: File) -> InputError:
        return InputError(f"Column {name!r} is in {self._sample[0].path}, but not in {file.path}.")

    def _schema_on_spark(self, listing: Listing, needed: Sequence[str]) -> pa.Schema | None:
        """Give the types of files that only Spark can open, if its reader gives their rows as ours would."""
        spark, footer = listing.opener, self._sample[1]
        assert spark
        schema = pa.schema((name, self._types[name]) for name in needed)
        stored = [name for name in needed if name not in listing.partition_types]
        if footer and not self._suits_spark(footer, schema, spark):
            return None
        merged = spark_reader.merged_schema(listing.files, spark)
        if not merged or any(
            name not in merged.names or plain(merged.field(name).type) != self._types[name] for name in stored
        ):
            return None
        if lacking := spark_reader.first_lacking(listing.files, pa.schema(map(schema.field, stored)), spark):
            raise self._lacking(*lacking)
        return schema

    def _suits_spark(self, footer: Footer, schema: pa.Schema, spark: SparkSession) -> bool:
        stored = [field for field in schema if field.name not in self._listing.partition_types]
        return spark_reader.reads_alike(footer, pa.schema(stored), spark)


def _fit(one: pa.DataType, other: pa.DataType) -> bool:
    try:
        return common_type(one, other) is not None
    except TypeError:
        return False
