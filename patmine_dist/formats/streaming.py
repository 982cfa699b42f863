"""Read text files and workbooks one after another, as a stream of Arrow tables with one schema."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request
from patmine_dist.formats.lines import LINE_COLUMN
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.names import is_unnamed
from patmine_dist.formats.opening import opened
from patmine_dist.formats.partitions import partition_table, partition_types
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.shaping import Shaping
from patmine_dist.formats.spreadsheet import unguarded
from patmine_dist.formats.staging import note_of
from patmine_dist.progress import check_cancelled

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# By format, the module of this package whose `chunks(path, stream, request)` reads it.
READERS = {
    "csv": "delimited",
    "tsv": "delimited",
    "jsonl": "json_lines",
    "xlsx": "workbook",
    "baskets": "basket_lines",
    "dat": "dat",
}


@dataclass(frozen=True)
class StreamedFiles:
    listing: Listing
    format: str
    spark: SparkSession | None

    def column_names(self, options: ReadOptions) -> list[str]:
        """Give the header of the first file. JSON Lines has none, so all its keys are gathered."""
        names: dict[str, None] = {}
        has_header = self.format != "jsonl"

        def note(found: Sequence[str]) -> list[str]:
            names.update(dict.fromkeys(name for name in found if not is_unnamed(name)))
            return list(found[:1]) if has_header else []

        count = 1 if has_header else None
        for path in self.listing.paths[:count]:
            with closing(self._chunks(path, Request(options, [], [], note))) as chunks:
                for chunk in islice(chunks, count):
                    note(chunk.table.column_names)
        if not names:
            raise self._no_records()
        return list(names | dict.fromkeys(partition_types(self.listing)))

    def tables(self, shaping: Shaping) -> Iterator[pa.Table]:
        if (
            self.format in ("dat", "baskets")
            and LINE_COLUMN in shaping.columns
            and len(self.listing.paths) > 1
        ):
            raise InputError(
                f"Line numbers name baskets only within one .{self.format} file. Join the files."
            )
        schema = None
        for path, table in self._shaped(replace(shaping, is_untyped=True)):
            schema = schema or pa.schema((field.name, _filled_in(field.type)) for field in table.schema)
            try:
                yield table.cast(schema) if table.schema != schema else table
            except pa.ArrowException as error:
                raise InputError(f"{path} has lists where earlier rows have none, or the reverse.") from error
        if schema is None:
            raise self._no_records()

    def _shaped(self, shaping: Shaping) -> Iterator[tuple[str, pa.Table]]:
        types = partition_types(self.listing)
        others = [name for name, _ in shaping.where.uses()]
        # If no file is left, one is read all the same, for its columns.
        paths = set(shaping.pruned(self.listing, types, others).paths or self.listing.paths[:1])
        partitions = partition_table(self.listing, types)
        request = shaping.request(list(types))
        for place, path in enumerate(self.listing.paths):
            shape = shaping.shaper()
            for chunk in self._chunks(path, request) if path in paths else ():
                check_cancelled()
                table = chunk.table
                for key in types:
                    if key not in table.column_names:
                        table = table.append_column(key, pa.repeat(partitions[key][place], len(table)))
                yield path, shape(replace(chunk, table=table))

    def _chunks(self, path: str, request: Request) -> Generator[Chunk]:
        reader = import_module(f"{__package__}.{READERS[self.format]}")
        is_own_output = self.format == "csv" and note_of(Path(path)).is_file()
        with opened(path, self.listing.sizes[path], self.spark) as stream:
            for chunk in reader.chunks(path, stream, request):
                yield replace(chunk, table=unguarded(chunk.table)) if is_own_output else chunk

    def _no_records(self) -> InputError:
        return InputError(f"The input {self.listing.root} has no named columns.")


def _filled_in(kind: pa.DataType) -> pa.DataType:
    """JSON shows no type for a column of nulls or empty lists."""
    if pa.types.is_list(kind):
        return pa.list_(_filled_in(kind.value_type))
    return pa.string() if pa.types.is_null(kind) else kind
