"""How many records hold each item, in each group.

An *entry* is an item within a group. Entries of different groups never meet in a record, so
the later steps mine all groups at once without knowing of them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import add_up, factorize, factorize_pairs, factorize_rows
from patmine_dist.engine.batches import fold
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import narrow, starts_of
from patmine_dist.kernels.structs import Int64s
from patmine_dist.progress import log

MOST_WEIGHT = 2**46  # the reporter ranks a count and a size in one word


class ItemCounts(NamedTuple):
    keys: list[pa.Array]  # per group, like the totals
    totals: Int64s
    values: pa.Array  # the distinct items
    entry_groups: Int64s  # per entry, like the next two
    entry_values: Int64s
    counts: Int64s
    dropped: Counter[str]

    @staticmethod
    def of_groups(
        keys: list[pa.Array], totals: Int64s, item: pa.DataType, dropped: Counter[str]
    ) -> "ItemCounts":
        nothing = np.empty(0, np.int64)
        return ItemCounts(keys, totals, pa.nulls(0, item), nothing, nothing, nothing, dropped)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as the narrowest integers that fit. With many rare items, these rival their block."""
        return _widen, tuple(narrow(field) if isinstance(field, np.ndarray) else field for field in self)


def _widen(*fields: Any) -> ItemCounts:
    return ItemCounts._make(
        field.astype(np.int64) if isinstance(field, np.ndarray) else field for field in fields
    )


def check_weights(lightest: float, total: float) -> None:
    if lightest < 0:
        raise InputError(
            f"{option('weight_col')} must give each record one whole number of 0 or more. "
            "One has a null or negative weight, or lines with different weights."
        )
    if total > MOST_WEIGHT:
        raise InputError(
            f"The weights in {option('weight_col')} add up to more than the limit of {MOST_WEIGHT:,}."
        )


def report_dropped(dropped: Counter[str]) -> None:
    for what, count in (+dropped).items():
        log.warning("Dropped %s %s.", f"{count:,}", what if count > 1 else re.sub(r"s\b", "", what, count=1))


def add_item_counts(parts: Sequence[ItemCounts]) -> ItemCounts:
    """Groups and entries keep the order of their first appearance."""
    key_columns = [pa.concat_arrays(column) for column in zip(*(part.keys for part in parts), strict=True)]
    totals = np.concatenate([part.totals for part in parts])
    check_weights(0, totals.sum(dtype=float))
    groups, keys, group_count = factorize_rows(key_columns, len(totals))
    value_codes, values = factorize(pa.concat_arrays([part.values for part in parts]))
    first_groups = starts_of([len(part.totals) for part in parts])
    first_values = starts_of([len(part.values) for part in parts])
    entries, entry_groups, entry_values = factorize_pairs(
        np.concatenate([groups[first_groups[n] + part.entry_groups] for n, part in enumerate(parts)]),
        np.concatenate([value_codes[first_values[n] + part.entry_values] for n, part in enumerate(parts)]),
    )
    counts = add_up(entries, np.concatenate([part.counts for part in parts]), len(entry_groups))
    dropped = sum((part.dropped for part in parts), Counter[str]())
    return ItemCounts(
        keys, add_up(groups, totals, group_count), values, entry_groups, entry_values, counts, dropped
    )


def merge_item_counts(item: pa.DataType, keys: pa.Schema, parts: Iterable[ItemCounts]) -> ItemCounts:
    no_keys = [pa.nulls(0, field.type) for field in keys]
    empty = ItemCounts.of_groups(no_keys, np.zeros(0 if keys else 1, np.int64), item, Counter())
    return fold(parts, add_item_counts, lambda part: len(part.counts) + len(part.totals), empty)
