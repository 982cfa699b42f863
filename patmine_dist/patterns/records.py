"""Turn a caller's table into one row for each structured record, such as a sequence, a tree or a graph."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from patmine_dist.engine.arrays import cast
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.tables import LazyTable
from patmine_dist.patterns.baskets import gather, layout_of
from patmine_dist.patterns.options import BasketColumns, RecordOptions
from patmine_dist.patterns.tables import plain_type, select

_RECORD = "patmine record"


def record_columns(data: Any, options: RecordOptions) -> LazyTable:
    """The columns that the call reads. A plain list is the first of those that hold a record."""
    return select(data, options.columns, options.part_columns[0], options.column_types)


def gather_records(
    table: LazyTable,
    options: RecordOptions,
    label: pa.DataType,
    noun: str,
    part_columns: Sequence[str] = (),
    *,
    takes_dictionary: bool = False,
) -> tuple[RecordTable, Layout]:
    """Records in the engine's layout, except that `items` is still what the caller gave.

    That is a struct of the `part_columns` (by default those of the options), or a list of such structs
    if the options have `key_columns`. If the family `takes_dictionary`, its first part may stay encoded.
    """
    names = part_columns or options.part_columns
    types = [plain_type(table.schema.field(name).type) for name in names]
    shared: dict[str, Any] = {"group_by": options.group_by, "weight_col": options.weight_col}
    if options.key_columns:
        columns = BasketColumns(basket_col=options.key_columns, item_col=_RECORD, **shared)
    else:
        columns = BasketColumns(items_col=_RECORD, id_col=options.id_col, **shared)
    layout = layout_of(table.schema, columns, label, options.with_ids)._replace(noun=noun)

    def as_struct(parts: list[pa.Array]) -> pa.Array:
        plain = [*parts[:takes_dictionary], *map(cast, parts[takes_dictionary:], types[takes_dictionary:])]
        return pa.StructArray.from_arrays(plain, [f"part{place}" for place in range(len(plain))])

    return gather(table, columns, layout, names, as_struct), layout
