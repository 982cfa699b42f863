"""Recommend items for baskets."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import batch_of, is_list, places_in_runs, to_arrow
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.runner import each, each_many
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns, check_whole
from patmine_dist.patterns.results import sink_for, streamed
from patmine_dist.patterns.tables import column_names, free, plain_type, select, source_of
from patmine_dist.rules.association import association_rules
from patmine_dist.rules.matching import Matched, match
from patmine_dist.rules.options import LOWER_IS_BETTER

_BATCH_ROWS = 1 << 15
_RULE_TYPES = {"antecedent": "list", "consequent": "list", "freq": "integer"}


def recommend(
    data: Any,
    rules: Any = None,
    *,
    top_k: int = 5,
    rank_by: str = "confidence",
    output: Any = None,
    overwrite: bool = False,
    **keywords: Any,
) -> Any:
    """For each basket, the `top_k` items that it lacks, as its key, `item`, `rank`, `score` and `antecedent`.

    `rules` is a table with the columns `antecedent`, `consequent` and `rank_by`. Without it, rules are
    mined from `data` with the keywords of `association_rules`. An item's score is that of its best rule.
    Ties go to the rule with the higher `freq`, then to the smaller item, then to the shorter antecedent.

    The key is `group_by` and `basket_col` or `id_col`. By default it is every other scalar column,
    or else the items themselves; for a plain list it is the position, `basket`.

    >>> picks = recommend([["tea", "milk"], ["tea"]], min_count=1)
    >>> picks.to_pylist()
    [{'basket': 1, 'item': 'milk', 'rank': 1, 'score': 0.5, 'antecedent': ['tea']}]
    """
    check_whole("top_k", top_k, 2**31 - 1)
    own = {field.name for field in fields(BasketColumns)}
    if rules is not None and (unused := sorted(keywords.keys() - own)):
        raise InputError(
            f"{option(unused[0])} is for mining rules, and the rules are given. Filter them instead."
        )
    columns = BasketColumns(**{name: value for name, value in keywords.items() if name in own})
    if rules is None and not {"min_support", "min_count"} & keywords.keys():
        raise InputError(
            f"Give {option('rules')}, or {option('min_support')} or {option('min_count')} to mine them."
        )
    sink = sink_for(data, output, overwrite)
    if not column_names(data):
        data = select(data, [columns.items_col], columns.items_col, columns.column_types).with_row_numbers(
            "basket"
        )
    if not columns.id_columns:
        names = source_of(data).spelled_as(columns.columns)
        others = select(data, [name for name in names if name not in columns.columns]).schema
        columns = replace(
            columns, id_col=[field.name for field in others if not pa.types.is_nested(field.type)]
        )
    records, layout = basket_records(
        data, replace(columns, weight_col=None), with_ids=bool(columns.id_columns)
    )
    if rules is not None:
        layout = layout._replace(
            item=_shared_item_type(
                select(data, columns.columns, types=columns.column_types), columns, layout, rules
            )
        )
    schema = _schema(layout, columns)

    with ExitStack() as stack:
        if rules is None:
            rules = association_rules(
                select(data, columns.columns, types=columns.column_types),
                **keywords,
                measures=[rank_by] if rank_by != "freq" else [],
            )
            stack.callback(free, rules)
        runner = stack.enter_context(records.table.runner())
        baskets = records.read(runner).map(each_many(_sliced))
        arranged = arrange_rules(rules, layout.keys.names, rank_by)
        matched = match(
            runner,
            baskets,
            layout,
            arranged,
            top_k,
            ["item", "score", "antecedent"],
            lower_is_better=rank_by in LOWER_IS_BETTER,
        )
        rows = Listing(matched.map(each_many(partial(_decode, columns, schema))))
        return sink.write(runner, rows, schema, "Recommending")


def stream_recommendations(data: Any, rules: Any = None, **keywords: Any) -> Any:
    """As `recommend`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return recommend(data, rules, **streamed(keywords))


def _shared_item_type(table: LazyTable, columns: BasketColumns, layout: Layout, rules: Any) -> pa.DataType:
    """The rules' type, if the baskets are too empty to have one or hold narrower integers."""
    stored = table.schema.field(columns.item_col or columns.items_col).type
    own = stored if columns.item_col else stored.value_type
    theirs = select(rules, ["consequent"], types={"consequent": "list"}).schema[0].type
    theirs = plain_type(theirs.value_type) if is_list(theirs) else layout.item
    is_narrower = (
        pa.types.is_integer(own) and pa.types.is_signed_integer(theirs) and own.bit_width < theirs.bit_width
    )
    return theirs if own == pa.null() or is_narrower else layout.item


def arrange_rules(rules: Any, groups: list[str], score: str) -> LazyTable:
    """The rules' columns under the names that the index takes."""
    names = column_names(rules)
    leading = names[: names.index("antecedent")] if "baskets" in names and "antecedent" in names else []
    if ungrouped := [name for name in leading if name not in groups]:
        raise InputError(f"The rules are per {ungrouped[0]!r}. Name that column in {option('group_by')}.")
    sources = {"antecedent": "antecedent", "consequent": "consequent", "score": score}
    sources |= {f"key{place}": name for place, name in enumerate(groups)} | (
        {"freq": "freq"} if "freq" in names else {}
    )
    table = select(rules, list(sources.values()), types={score: "number"} | _RULE_TYPES)
    types = {field.name: field.type for field in table.schema}
    if not (is_list(types["antecedent"]) and is_list(types["consequent"])):
        raise InputError("The rules' columns 'antecedent' and 'consequent' must hold lists of items.")
    if not (pa.types.is_floating(types[score]) or pa.types.is_integer(types[score])):
        raise InputError(f"The rules' column {score!r} must hold numbers to be a score, not {types[score]}.")

    def arranged(batch: pa.RecordBatch) -> pa.RecordBatch:
        unknown = {"freq": to_arrow(np.zeros(len(batch), np.int64))}
        return batch_of(unknown | {name: batch[source] for name, source in sources.items()})

    schema = pa.schema({"freq": pa.int64()} | {name: types[source] for name, source in sources.items()})
    return table.map(each(arranged), schema).cast(schema)


def _schema(layout: Layout, columns: BasketColumns) -> pa.Schema:
    keys = {field.name: field.type for field in layout.keys}
    if len(columns.id_columns) > 1:
        keys |= {field.name: field.type for field in layout.id or ()}
    else:
        keys |= (
            {columns.id_columns[0]: layout.id} if layout.id else {columns.items_col: pa.list_(layout.item)}
        )
    own = {
        "item": layout.item,
        "rank": pa.int32(),
        "score": pa.float64(),
        "antecedent": pa.list_(layout.item),
    }
    if taken := [name for name in keys if name.lower() in own]:
        raise InputError(
            f"The result has its own column {taken[0].lower()!r}. Rename that column, or name another "
            f"key in {option('id_col')}."
        )
    return pa.schema([*keys.items(), *own.items()])


def _sliced(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    return (batch.slice(first, _BATCH_ROWS) for first in range(0, len(batch), _BATCH_ROWS))


def _decode(columns: BasketColumns, schema: pa.Schema, matched: Matched) -> Iterator[pa.RecordBatch]:
    batch, picks = matched
    keys = {name: batch[f"key{place}"] for place, name in enumerate(columns.group_columns)}
    if columns.id_columns:
        keys |= dict(
            zip(
                columns.id_columns,
                batch["id"].flatten() if len(columns.id_columns) > 1 else [batch["id"]],
                strict=True,
            )
        )
    else:
        keys[columns.items_col] = batch["items"]
    values = {name: key.take(to_arrow(picks.baskets)) for name, key in keys.items()} | picks.rows
    values["rank"] = to_arrow(places_in_runs(picks.baskets) + 1)
    yield pa.RecordBatch.from_arrays([values[field.name].cast(field.type) for field in schema], schema=schema)
