"""The only pass over the source: pack its rows into blocks of small integers, and count their items.

An *entry* is an item within a group. Entries of different groups never meet in a basket, so
the later steps mine all groups at once without knowing of them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.batches import fold
from patmine_dist.engine.keys import (
    add_up,
    factorize,
    factorize_pairs,
    factorize_rows,
    find_rows,
    to_arrow,
    to_numpy,
    whole,
)
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import Baskets, count_items, starts_of, sum_rows, take
from patmine_dist.kernels.structs import Int64s
from patmine_dist.progress import log

MOST_WEIGHT = 2**46  # the reporter ranks a count and a size in one word


class Layout(NamedTuple):
    """The types of the source's columns.

    They are `items` (a list), `key0`, `key1`, ... for the group, and optionally `weight`, `id`,
    and `null_items` (those that were dropped already).
    """

    item: pa.DataType
    keys: pa.Schema  # under the user's names
    id: pa.DataType | None = None


class Census(NamedTuple):
    """The groups and entries of some baskets, with their counts."""

    keys: list[pa.Array]
    totals: Int64s
    values: pa.Array
    entry_groups: Int64s
    entry_values: Int64s
    counts: Int64s
    dropped: Counter[str]


class Block(NamedTuple):
    """Baskets whose items are the numbers of their census's entries."""

    census: Census
    baskets: Baskets
    ids: pa.Array | None


def check_weights(lightest: float, total: float) -> None:
    if lightest < 0:
        raise InputError(
            f"{option('weight_col')} must give each basket one whole number of 0 or more. "
            "A basket has a null or negative weight, or lines with different weights."
        )
    if total > MOST_WEIGHT:
        raise InputError(
            f"The weights in {option('weight_col')} add up to more than the limit of {MOST_WEIGHT:,}."
        )


def report_dropped(dropped: Counter[str]) -> None:
    for what, count in (+dropped).items():
        log.warning("Dropped %s %s.", f"{count:,}", what if count > 1 else what[:-1])


def _weights(column: pa.Array) -> Int64s:
    weights = np.array([-1.0]) if column.null_count else to_numpy(column, np.float64)
    check_weights(weights.min(initial=0), weights.sum())
    return weights.astype(np.int64)


def pack_rows(rows: pa.Table, layout: Layout, required: pa.Array | None = None) -> Block:
    dropped = Counter({"null baskets": rows["items"].null_count})
    if dropped["null baskets"]:
        rows = rows.filter(pc.is_valid(rows["items"]))
    if "null_items" in rows.column_names:
        dropped["null items"] = pc.sum(rows["null_items"]).as_py() or 0
    weights = (
        _weights(whole(rows["weight"])) if "weight" in rows.column_names else np.ones(len(rows), np.int64)
    )
    lists = whole(rows["items"])
    starts, items = (
        starts_of(to_numpy(pc.list_value_length(lists), np.int64)),
        lists.flatten().cast(layout.item),
    )
    if items.null_count:
        dropped["null items"] += items.null_count
        starts, items = (
            starts_of(to_numpy(pc.is_valid(items).cast(pa.int8()), np.int8))[starts],
            items.drop_null(),
        )

    key_columns = [whole(rows[f"key{place}"]).cast(field.type) for place, field in enumerate(layout.keys)]
    groups, keys, group_count = factorize_rows(key_columns, len(rows))
    codes, values = factorize(items)
    entry_groups, entry_values = np.zeros(len(values), np.int64), np.arange(len(values))
    if keys:
        codes, entry_groups, entry_values = factorize_pairs(np.repeat(groups, np.diff(starts)), codes)
    baskets, ids = Baskets(starts, codes, weights), whole(rows["id"]).cast(layout.id) if layout.id else None

    counted = weights > 0
    if required is not None:
        for position in find_rows([required], len(required), [values]):
            counted &= sum_rows(baskets, entry_values[codes] == position) > 0
    if not counted.all():
        baskets = take(baskets, np.flatnonzero(counted))
        ids = ids and ids.take(to_arrow(np.flatnonzero(counted)))
    counts, totals = count_items(baskets, len(entry_values)), add_up(groups, weights, group_count)
    return Block(Census(keys, totals, values, entry_groups, entry_values, counts, dropped), baskets, ids)


def pack(
    layout: Layout, required: pa.Array | None, block_items: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Block]:
    """Baskets that lack a `required` item add to the totals, and go no further."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        batch_size = len(batch) + len(batch.column("items").flatten())
        step = max(len(batch) * block_items // max(batch_size, 1), 1)
        for start in range(0, len(batch), step):
            waiting.append(batch.slice(start, step))
            size += -(-batch_size * len(waiting[-1]) // len(batch))
            if size >= block_items * 0.9:
                yield pack_rows(pa.Table.from_batches(waiting), layout, required)
                waiting, size = [], 0
    if waiting:
        yield pack_rows(pa.Table.from_batches(waiting), layout, required)


def _merge(censuses: list[Census]) -> Census:
    key_columns = [
        pa.concat_arrays(parts) for parts in zip(*(census.keys for census in censuses), strict=True)
    ]
    totals = np.concatenate([census.totals for census in censuses])
    check_weights(0, totals.sum(dtype=float))
    groups, keys, group_count = factorize_rows(key_columns, len(totals))
    value_codes, values = factorize(pa.concat_arrays([census.values for census in censuses]))
    first_groups = starts_of([len(census.totals) for census in censuses])
    first_values = starts_of([len(census.values) for census in censuses])
    entries, entry_groups, entry_values = factorize_pairs(
        np.concatenate([groups[first_groups[n] + census.entry_groups] for n, census in enumerate(censuses)]),
        np.concatenate(
            [value_codes[first_values[n] + census.entry_values] for n, census in enumerate(censuses)]
        ),
    )
    counts = add_up(entries, np.concatenate([census.counts for census in censuses]), len(entry_groups))
    dropped = sum((census.dropped for census in censuses), Counter[str]())
    return Census(
        keys, add_up(groups, totals, group_count), values, entry_groups, entry_values, counts, dropped
    )


def merge_censuses(layout: Layout, censuses: Iterable[Census]) -> Census:
    nothing = np.empty(0, np.int64)
    keys = [pa.nulls(0, field.type) for field in layout.keys]
    totals = np.zeros(0 if keys else 1, np.int64)
    empty = Census(keys, totals, pa.nulls(0, layout.item), nothing, nothing, nothing, Counter())
    return fold(censuses, _merge, lambda census: len(census.counts), empty)
