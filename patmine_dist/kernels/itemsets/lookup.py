"""Look itemsets up by their items. A set's hash is a sum, so dropping an item costs one subtraction."""

from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import inlined, kernel, routine
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.machine import pointer, prefetch, shift_right, skip
from patmine_dist.kernels.positions import check_positions
from patmine_dist.kernels.sorting import clear_hash_table, equal, first_slot, mix
from patmine_dist.kernels.structs import Int32s, Int64s


class SetIndex(NamedTuple):
    """Distinct ascending itemsets, whose weights are their counts."""

    sets: Baskets
    table: Int32s
    mask: int

    def __reduce__(self) -> tuple[object, ...]:
        """Building the table again is cheaper than sending it."""
        return index_sets, (self.sets,)


@routine
def item_hash(item: int) -> int:
    hashed = mix(mix(0, item), 0)
    return hashed ^ shift_right(hashed, 32)


@routine
def set_hash(items: Int32s, size: int) -> int:
    hashed = 0
    for place in range(size):
        hashed += item_hash(items[place])
    return hashed


@inlined
def find_without(index: SetIndex, hashed: int, items: Int32s, size: int, dropped: int) -> int:
    """The row of the set `items` less the one at `dropped` (none, if that is `size`), or -1."""
    table, starts, stored = pointer(index.table), pointer(index.sets.starts), pointer(index.sets.items)
    slot, wanted_size = first_slot(hashed, index.mask), size - (dropped < size)
    while table[slot] >= 0:
        row = table[slot]
        other = skip(stored, starts[row])
        if (
            starts[row + 1] - starts[row] == wanted_size
            and equal(other, items, dropped)
            and equal(skip(other, dropped), skip(items, dropped + 1), wanted_size - dropped)
        ):
            return row
        slot = (slot + 1) & index.mask
    return -1


@kernel
def _fill(sets: Baskets, table: Int32s) -> int:
    mask = clear_hash_table(pointer(table), len(sets.weights))
    for row in range(len(sets.weights)):
        start = sets.starts[row]
        slot = first_slot(set_hash(skip(pointer(sets.items), start), sets.starts[row + 1] - start), mask)
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = row
    return mask


def index_sets(sets: Baskets) -> SetIndex:
    check_positions(len(sets.weights), "itemsets")
    table = np.empty(2 << len(sets.weights).bit_length(), np.int32)
    return SetIndex(sets, table, _fill(sets, table))


@kernel
def _count_sets(index: SetIndex, sets: Baskets, counts: Int64s) -> None:
    starts, table = pointer(sets.starts), pointer(index.table)
    for row in range(len(counts)):
        counts[row] = set_hash(skip(pointer(sets.items), starts[row]), starts[row + 1] - starts[row])
    for row in range(len(counts)):
        prefetch(skip(table, first_slot(counts[min(row + 16, len(counts) - 1)], index.mask)))
        prefetch(
            skip(
                pointer(index.sets.starts),
                table[first_slot(counts[min(row + 8, len(counts) - 1)], index.mask)],
            )
        )
        size = starts[row + 1] - starts[row]
        found = find_without(index, counts[row], skip(pointer(sets.items), starts[row]), size, size)
        counts[row] = index.sets.weights[found] if found >= 0 else 0


def counts_of(index: SetIndex, sets: Baskets) -> Int64s:
    """The count of each set, or 0 if the index lacks it."""
    counts = np.empty(len(sets.weights), np.int64)
    _count_sets(index, sets, counts)
    return counts


@kernel
def _count_subsets(index: SetIndex, sets: Baskets, counts: Int64s) -> None:
    for row in range(len(sets.weights)):
        start = sets.starts[row]
        items, size = skip(pointer(sets.items), start), sets.starts[row + 1] - start
        hashed = set_hash(items, size)
        for dropped in range(size):
            found = find_without(index, hashed - item_hash(items[dropped]), items, size, dropped)
            counts[start + dropped] = index.sets.weights[found] if found >= 0 else 0


def subset_counts(index: SetIndex, sets: Baskets) -> Int64s:
    """For each item of each set, the count of that set without it, or 0 if the index lacks it."""
    counts = np.empty(len(sets.items), np.int64)
    _count_subsets(index, sets, counts)
    return counts


@kernel
def _assign_owners(sets: Baskets, owner_count: int, of_sets: Int64s, of_subsets: Int64s) -> None:
    for row in range(len(sets.weights)):
        start, end = sets.starts[row], sets.starts[row + 1]
        hashed = set_hash(skip(pointer(sets.items), start), end - start)
        of_sets[row] = (hashed >> 8 & 0xFFFFFF) % owner_count  # bits that no table slot depends on
        for place in range(start, end):
            of_subsets[place] = ((hashed - item_hash(sets.items[place])) >> 8 & 0xFFFFFF) % owner_count


def owners(sets: Baskets, owner_count: int) -> tuple[Int64s, Int64s]:
    """Which partition each set belongs to, and which each set without one of its items does."""
    of_sets, of_subsets = np.empty(len(sets.weights), np.int64), np.empty(len(sets.items), np.int64)
    _assign_owners(sets, owner_count, of_sets, of_subsets)
    return of_sets, of_subsets
