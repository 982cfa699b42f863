"""Text files and workbooks, each of which one task parses."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.staging import note_of
from patmine_dist.engine.tables import LazyTable, from_arrow, from_splits
from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request, ignore
from patmine_dist.formats.files import File, FileSplit
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.names import is_unnamed
from patmine_dist.formats.opening import extensions_of, opened
from patmine_dist.formats.partitions import constant
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.readers import READERS
from patmine_dist.formats.readers.lines import LINE_COLUMN
from patmine_dist.formats.settling import schema_by_values, types_shown, widened, with_schema
from patmine_dist.formats.shaping import Shaping
from patmine_dist.formats.spark_store import fetched
from patmine_dist.formats.values.column_types import conformed_batch
from patmine_dist.formats.writing.spreadsheet import unguarded
from patmine_dist.progress import check_cancelled

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

KEPT_BYTES = 2**26  # A smaller input is parsed once, and its table is kept.
_COMPRESSION_RATIO = 4
_NAMES = pa.schema({"name": pa.string()})


class TextFiles:
    def __init__(self, listing: Listing, format: str) -> None:
        self._listing, self._format = listing, format

    def column_names(self, options: ReadOptions, spark: SparkSession | None) -> list[str]:
        """Give the header of the first file. JSON Lines has none, so all its keys are gathered."""
        listing, names_in = self._listing, partial(_column_names, self._format, options)
        if self._format == "jsonl":
            keys = _read(listing, lambda file: [pa.record_batch([names_in(file)], _NAMES)], _NAMES, spark)
            names = keys.collect()["name"].to_pylist()
        else:
            (names,) = listing.with_each(listing.files[:1], names_in)
        if not names:
            raise self._no_records()
        return list(dict.fromkeys([*names, *listing.partition_types]))

    def select(self, shaping: Shaping, spark: SparkSession | None) -> LazyTable:
        format, root = READERS[self._format], self._listing.root
        if format.has_line_numbers and LINE_COLUMN in shaping.columns and len(self._listing.files) > 1:
            raise InputError(
                f"Line numbers name records only within one .{self._format} file. Join the files."
            )
        shaping = replace(shaping, is_untyped=True)
        listing, _ = shaping.pruned(self._listing, [name for name, _ in shaping.where.uses()])
        # If no file is left, one is read all the same, for its columns.
        listing = listing if listing.files else listing.only(self._listing.files[:1])
        parser = _Parser(self._format, shaping, list(listing.partition_types))
        quiet_parser = replace(parser, is_quiet=True)
        times = [name for name, kind in shaping.kinds(shaping.columns).items() if kind == "time"]
        if _is_small(listing):
            table = _read(listing, parser.batches, pa.schema([]), spark)
            with table.runner() as runner:
                batches = table.read(runner).collect("Parsing the input")
            first = batches[0].schema if batches else self._first_schema(listing, quiet_parser)
            schema = widened(first, types_shown(batches), times)
            batches = [decoded(conformed_batch(batch, schema, root), schema) for batch in batches]
            return from_arrow(pa.Table.from_batches(batches, schema), spark)
        schema = widened(self._first_schema(listing, quiet_parser), [], times)
        if times or not format.has_fixed_types:
            schema = schema_by_values(_read(listing, quiet_parser.batches, schema, spark), times, root)
        return with_schema(_read(listing, parser.batches, schema, spark), schema, root)

    def _first_schema(self, listing: Listing, parser: _Parser) -> pa.Schema:
        for file in listing.files:
            if schema := listing.with_each([file], parser.first_schema)[0]:
                return schema
        raise self._no_records()

    def _no_records(self) -> InputError:
        return InputError(f"The input {self._listing.root} has no named columns.")


@dataclass(frozen=True)
class _Parser:
    format: str
    shaping: Shaping
    partition_keys: list[str]
    is_quiet: bool = False  # A later reading will give the warnings.

    def batches(self, file: File) -> Iterator[pa.RecordBatch]:
        return (batch for table in self._tables(file) for batch in table.to_batches() if len(batch))

    def first_schema(self, file: File) -> pa.Schema | None:
        with closing(self._tables(file)) as tables:
            return next((table.schema for table in tables), None)

    def _tables(self, file: File) -> Generator[pa.Table]:
        request, shape = self.shaping.request(self.partition_keys), self.shaping.shaper()
        with closing(
            _chunks(self.format, file, replace(request, warn=ignore) if self.is_quiet else request)
        ) as chunks:
            for chunk in chunks:
                check_cancelled()
                table = chunk.table
                for key in self.partition_keys:
                    if key not in table.column_names:
                        table = table.append_column(key, constant(file.partition[key], len(table)))
                yield shape(replace(chunk, table=table))


def _chunks(format: str, file: File, request: Request) -> Generator[Chunk]:
    reader = import_module(f"{__package__}.readers.{READERS[format].module}")
    is_our_output = format == "csv" and note_of(Path(file.path)).is_file()
    with opened(file) as stream:
        for chunk in reader.chunks(file.path, stream, request):
            yield replace(chunk, table=unguarded(chunk.table)) if is_our_output else chunk


def _column_names(format: str, options: ReadOptions, file: File) -> list[str]:
    names: dict[str, None] = {}
    has_header = format != "jsonl"

    def note(found: Sequence[str]) -> list[str]:
        names.update(dict.fromkeys(name for name in found if not is_unnamed(name)))
        return list(found[:1]) if has_header else []

    with closing(_chunks(format, file, Request(options, [], [], note, ignore))) as chunks:
        for chunk in islice(chunks, 1 if has_header else None):
            note(chunk.table.column_names)
    return list(names)


def _read(
    listing: Listing,
    read: Callable[[File], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
    spark: SparkSession | None,
) -> LazyTable:
    if listing.opener:
        return fetched(listing.files, read, schema, listing.opener)
    splits = [FileSplit(file, _unpacked_size(file), read) for file in listing.files]
    return from_splits(schema, splits, None if _is_small(listing) else spark)


def _is_small(listing: Listing) -> bool:
    return sum(map(_unpacked_size, listing.files)) <= KEPT_BYTES


def _unpacked_size(file: File) -> int:
    extension, compression = extensions_of(file.path)
    return file.size * (_COMPRESSION_RATIO if compression or extension in (".xlsx", ".xlsm") else 1)
