"""Turn a caller's table, of baskets or of line items, into the one layout that the engine reads."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import batch_of, cast, factorize, is_list, list_parts, to_arrow
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.runner import each
from patmine_dist.engine.runs import RecordKey
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.options import BasketColumns, as_list, as_names
from patmine_dist.patterns.tables import plain_type, select

_ROW = "patmine row"


def basket_records(
    data: Any, columns: BasketColumns, *, with_ids: bool = False
) -> tuple[RecordTable, Layout]:
    table = select(data, columns.columns, columns.items_col, columns.column_types)
    layout = layout_of(table.schema, columns, _item_type(table.schema, columns), with_ids)
    return gather(
        table, columns, layout, [columns.item_col or columns.items_col], lambda parts: parts[0]
    ), layout


def gather(
    table: LazyTable,
    columns: BasketColumns,
    layout: Layout,
    part_columns: Sequence[str],
    combine: Callable[[list[pa.Array]], pa.Array],
) -> RecordTable:
    """A record for each basket. `combine` makes its items, or one of them, of the part columns."""
    ids, are_lines = columns.id_columns, columns.item_col is not None
    if layout.id and not ids:
        if table.spark:
            raise InputError(
                f"Rows on Spark have no order, so naming {layout.noun} needs {option('id_col')}."
            )
        table, ids = table.with_row_numbers(_ROW), [_ROW]
    keys = list(dict.fromkeys([*ids, *columns.group_columns]))
    names = [*keys, *part_columns, *as_names(columns.weight_col)]
    schema = pa.schema((f"c{place}", table.schema.field(name).type) for place, name in enumerate(names))
    types, groups = list(map(plain_type, schema.types)), columns.group_columns
    parts = slice(len(keys), len(keys) + len(part_columns))

    def arranged(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays(
            list(map(_plain_or_encoded, map(batch.column, names), types)), schema.names
        )

    def convert(batch: pa.RecordBatch) -> pa.RecordBatch:
        def key(name: str) -> pa.Array:
            return cast(batch.column(keys.index(name)), types[keys.index(name)])

        lists = batch.columns[parts]
        if are_lines:
            starts, values = list_parts(lists[0])[0], combine([column.flatten() for column in lists])
            records = {"items": pa.LargeListArray.from_arrays(to_arrow(starts), values)}
        else:
            records = {"items": combine(lists)}
        if len(names) > parts.stop:
            records["weight"] = (
                _shared_weights(batch.columns[-1]) if are_lines else cast(batch.columns[-1], types[-1])
            )
        if layout.id:
            records["id"] = (
                pa.StructArray.from_arrays(list(map(key, ids)), ids) if len(ids) > 1 else key(ids[0])
            )
        return batch_of(records | {f"key{place}": key(name) for place, name in enumerate(groups)})

    record_key = RecordKey(len(keys), list(map(keys.index, columns.receipt_columns))) if are_lines else None
    return RecordTable(table.map(each(arranged), schema), record_key, convert)


def _plain_or_encoded(values: pa.Array, wanted: pa.DataType) -> pa.Array:
    is_encoded = pa.types.is_dictionary(values.type) and values.type.value_type == wanted
    return values if is_encoded or is_list(values.type) else cast(values, wanted)


def _shared_weights(lists: pa.Array) -> pa.Array:
    """The weight that the lines of each record agree on. If any do not, all are null."""
    starts, weights = list_parts(lists)
    codes, firsts = factorize(weights)[0], starts[:-1]
    first = weights.take(to_arrow(firsts)).cast(plain_type(weights.type))
    return (
        first
        if (codes == np.repeat(codes[firsts], np.diff(starts))).all()
        else pa.nulls(len(first), first.type)
    )


def item_values(keyword: str, values: Any, item_type: pa.DataType) -> pa.Array:
    """The distinct values that an option names, as items. Text is parsed, as the command passes it."""
    items = [pa.nulls(0, item_type)]
    for value in as_list(values):
        try:
            items.append(pa.array([value]).cast(item_type))
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(
                f"{option(keyword)} names {value!r}, but the items are of type {item_type}."
            ) from error
    return factorize(pa.concat_arrays(items).drop_null())[1]


def scalar_type(name: str, data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_nested(data_type) or isinstance(data_type, pa.BaseExtensionType):
        raise InputError(
            f"The column {name!r} must hold single values such as numbers or text, not {data_type}."
        )
    return plain_type(data_type)


def _item_type(schema: pa.Schema, columns: BasketColumns) -> pa.DataType:
    name = columns.item_col or columns.items_col
    item = schema.field(name).type
    if columns.item_col is None:
        if not is_list(item):
            raise InputError(
                f"The column {name!r} must hold one list of items for each basket, not {item}. "
                f"For one row per line item, give {option('basket_col')} and {option('item_col')}."
            )
        item = item.value_type
    return scalar_type(name, item)


def layout_of(schema: pa.Schema, columns: BasketColumns, item: pa.DataType, with_ids: bool) -> Layout:
    def fields(names: list[str]) -> list[pa.Field]:
        return [pa.field(name, scalar_type(name, schema.field(name).type)) for name in names]

    if columns.weight_col and not pa.types.is_integer(
        weight := plain_type(schema.field(columns.weight_col).type)
    ):
        raise InputError(
            f"The column {columns.weight_col!r} must hold whole numbers to be a weight, not {weight}."
        )
    ids = fields(columns.id_columns)
    id_type = pa.struct(ids) if len(ids) > 1 else ids[0].type if ids else pa.int64()
    return Layout(item, pa.schema(fields(columns.group_columns)), id_type if with_ids else None)
