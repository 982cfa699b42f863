"""What a Parquet file says about itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.table_logs import TableColumn
from patmine_dist.formats.values.column_types import with_leaves


@dataclass(frozen=True)
class Footer:
    """The little that a plan needs. The driver holds one for each file."""

    types: dict[str, pa.DataType]
    leaves: dict[str, list[int]]  # The numbers of the Parquet columns in which a column is stored.
    field_ids: dict[int, str]
    writer: str
    rows: list[int]  # by row group
    listed_values: dict[int, list[int]]  # by leaf within a list, and then by row group

    def stored_name(self, name: str, column: TableColumn | None) -> str | None:
        """Give the name that a column has in this file, if it is there."""
        if column and column.field_id is not None and self.field_ids:
            return self.field_ids.get(column.field_id)
        return next(
            (name for name in (column.stored_names if column else [name]) if name in self.types), None
        )


_by_columns = WeakValueDictionary[str, Footer]()  # Files with the same columns share their description.


@contextmanager
def reading(file: File) -> Iterator[pa.NativeFile]:
    try:
        with file.open_in_arrow() as stream:
            yield stream
    except (OSError, pa.ArrowException) as error:
        file.check_unchanged()
        raise InputError(f"Cannot read {file.path} as Parquet: {error}") from error


def read_footer(file: File) -> Footer:
    return read_metadata(file)[0]


def read_metadata(file: File) -> tuple[Footer, pq.FileMetaData]:
    with reading(file) as stream:
        parquet = pq.ParquetFile(stream)
        schema = parquet.schema_arrow
    types, leaves = dict(zip(schema.names, schema.types, strict=True)), dict[str, list[int]]()
    if len(types) < len(schema):
        name = next(name for name in types if schema.names.count(name) > 1)
        raise InputError(f"{file.path} has more than one column called {name!r}.")
    for number, path in enumerate(parquet.reader.column_paths):
        leaves.setdefault(path[0], []).append(number)
    for name, numbers in leaves.items():
        if len(numbers) == 1 and (meant := _meant_type(parquet.schema.column(numbers[0]))):
            types[name] = with_leaves(types[name], lambda _: meant)
    ids = {field.name: (field.metadata or {}).get(b"PARQUET:field_id") for field in schema}
    columns = types, leaves, {int(id_): name for name, id_ in ids.items() if id_}
    if alike := _by_columns.get(key := repr(columns)):
        columns = alike.types, alike.leaves, alike.field_ids
    metadata = parquet.metadata
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    listed = {
        leaf: [group.column(leaf).num_values for group in groups]
        for leaf in range(metadata.num_columns)
        if parquet.schema.column(leaf).max_repetition_level
    }
    footer = Footer(*columns, metadata.created_by or "", [group.num_rows for group in groups], listed)
    _by_columns.setdefault(key, footer)
    return footer, metadata


def _meant_type(leaf: pq.ColumnSchema) -> pa.DataType | None:
    """Arrow shows Spark's instants as nanoseconds without a zone, and before version 21 a UUID as bytes."""
    if leaf.physical_type == "INT96":
        return pa.timestamp("us", "UTC")
    return pa.uuid() if leaf.logical_type.type == "UUID" else None
