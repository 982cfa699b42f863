"""The entries worth mining, and the way from the user's values to small integers and back."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import find_rows, to_arrow, to_lists, to_numpy
from patmine_dist.engine.item_counts import ItemCounts
from patmine_dist.engine.tally import positions
from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.structs import Int32s, Int64s


class Dictionary(NamedTuple):
    """Entries are numbered twice, and each group is one range in both numberings.

    The *rank* runs from the most frequent entry to the rarest, and is what the search uses. The
    *id* follows the order of the values, so a result sorted by id is sorted for the user.
    """

    keys: list[pa.Array]  # per group, like the next three
    totals: Int64s
    min_counts: Int64s
    group_starts: Int64s
    groups: Int64s  # per rank or id
    counts: Int64s  # per rank
    ids: Int32s  # per rank
    values: pa.Array  # distinct and ascending
    value_numbers: Int32s  # per id

    @property
    def ranks(self) -> Int32s:
        """Per id."""
        ranks = np.empty_like(self.ids)
        ranks[self.ids] = np.arange(len(ranks))
        return ranks

    def find_ids(self, groups: Any, value_numbers: Any) -> Int32s:
        """The ids of these entries, or -1."""
        return positions(
            self.groups << 32 | self.value_numbers, groups.astype(np.int64) << 32 | value_numbers
        ).astype(np.int32)

    def ids_of(self, item_counts: ItemCounts) -> Int32s:
        groups = find_rows(item_counts.keys, len(item_counts.totals), self.keys)
        values = find_rows([item_counts.values], len(item_counts.values), [self.values])
        return self.find_ids(groups[item_counts.entry_groups], values[item_counts.entry_values])

    def ranks_of(self, item_counts: ItemCounts) -> Int32s:
        return np.append(self.ranks, np.int32(-1))[self.ids_of(item_counts)]

    def is_among(self, values: pa.Array) -> Any:
        """Per id, whether its value is one of these distinct values."""
        return (find_rows([self.values], len(self.values), [values]) >= 0)[self.value_numbers]

    def group_of(self, sets: Baskets) -> Int64s:
        return self.groups[sets.items[sets.starts[:-1]]]

    def key_columns(self, groups: Any) -> list[pa.Array]:
        return [column.take(to_arrow(groups)) for column in self.keys]

    def item_lists(self, sets: Baskets) -> pa.Array:
        numbers = self.value_numbers[sets.items] if self.keys else sets.items
        items = pc.take(self.values, to_arrow(numbers), boundscheck=False)
        return to_lists(sets.starts, items)


def build_dictionary(item_counts: ItemCounts, min_counts: Int64s, wanted: Any, leading: Any) -> Dictionary:
    """Keep the `wanted` entries that reach their group's count. The `leading` ones are ranked first."""
    kept = np.flatnonzero(wanted & (item_counts.counts >= min_counts[item_counts.entry_groups]))
    used = np.unique(item_counts.entry_values[kept])
    used = used[to_numpy(pc.sort_indices(item_counts.values.take(to_arrow(used))), np.int64)]
    numbers = np.zeros(len(item_counts.values), np.int32)
    numbers[used] = np.arange(len(used))
    kept = kept[np.lexsort((numbers[item_counts.entry_values[kept]], item_counts.entry_groups[kept]))]
    groups, counts = item_counts.entry_groups[kept], item_counts.counts[kept]
    ids = np.lexsort((-counts, ~leading[kept], groups)).astype(np.int32)
    return Dictionary(
        keys=item_counts.keys,
        totals=item_counts.totals,
        min_counts=min_counts,
        group_starts=starts_of(np.bincount(groups, minlength=len(item_counts.totals))),
        groups=groups,
        counts=counts[ids],
        ids=ids,
        values=item_counts.values.take(to_arrow(used)),
        value_numbers=numbers[item_counts.entry_values[kept]],
    )
