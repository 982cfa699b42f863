"""Give a column the type that all its values need, where the values and not the format decide it."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

import pyarrow as pa

from patmine_dist.engine.runner import each
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError
from patmine_dist.formats.values.column_types import common_type, conformed_batch, filled_in, plain

Shown = tuple[str, pa.DataType]  # A column, and the type of some of its values.


def types_shown(batches: Iterable[pa.RecordBatch]) -> Iterator[Shown]:
    shown = (
        (name, column.type)
        for batch in batches
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
        if column.null_count < len(column)
    )
    return iter(dict.fromkeys(shown))


def widened(schema: pa.Schema, shown: Iterable[Shown], times: Collection[str]) -> pa.Schema:
    """A column that shows no value keeps the type that it has in `schema`."""
    types: dict[str, pa.DataType] = {}
    for name, kind in shown:
        try:
            types[name] = common_type(types.get(name, pa.null()), plain(kind), is_text=True)
        except TypeError as error:
            one, other = ("plain numbers", "dates") if name in times else ("lists", "none")
            raise InputError(
                f"The column {name!r} holds {one} in some rows and {other} in others."
            ) from error
    return pa.schema((field.name, filled_in(types.get(field.name) or plain(field.type))) for field in schema)


def schema_by_values(table: LazyTable, times: Collection[str], location: str) -> pa.Schema:
    """Read the table once. The types of its batches may differ."""
    with table.runner() as runner:
        shown = table.read(runner).map(types_shown).collect(f"Finding the types of {location}")
    return widened(table.schema, shown, times)


def with_schema(table: LazyTable, schema: pa.Schema, location: str) -> LazyTable:
    return table.map(each(partial(conformed_batch, schema=schema, place=location)), schema)


def with_times_settled(table: LazyTable, times: Collection[str], location: str) -> LazyTable:
    """`times` are the columns that are parsed from text."""
    return with_schema(table, schema_by_values(table, times, location), location) if times else table
