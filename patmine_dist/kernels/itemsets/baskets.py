"""The transaction store: weighted baskets of item ranks, in three flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.forms import rows
from patmine_dist.kernels.lanes import LANES
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.positions import check_positions
from patmine_dist.kernels.sorting import sort_distinct
from patmine_dist.kernels.spilling import Allocator, in_memory
from patmine_dist.kernels.structs import Int32s, Int64s


class Baskets(NamedTuple):
    """Row `r` holds `items[starts[r]:starts[r + 1]]` and stands for `weights[r]` baskets.

    For example, {0, 2} twice and {1} once are `starts=[0, 2, 3], items=[0, 2, 1], weights=[2, 1]`.
    """

    starts: Int64s
    items: Int32s
    weights: Int64s

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.starts)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as the narrowest integers that fit."""
        return _widen, (narrow(self.lengths), narrow(self.items), narrow(self.weights))


class Occurrences(NamedTuple):
    """Item `i` is in the rows `rows[starts[i]:starts[i + 1]]`."""

    starts: Int64s
    rows: Int32s


def narrow(numbers: Any) -> Any:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def longest_row(baskets: Baskets) -> int:
    pieces = (baskets.starts[first : first + 2**20 + 1] for first in range(0, len(baskets.weights), 2**20))
    return max((int(np.diff(piece).max()) for piece in pieces), default=0)


def starts_of(lengths: Any) -> Int64s:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts


@kernel
def _copy_rows(source: Baskets, chosen: Int64s, target: Baskets) -> None:
    for row in range(len(chosen)):
        own = skip(pointer(source.items), source.starts[chosen[row]])
        copy = skip(pointer(target.items), target.starts[row])
        for place in range(target.starts[row + 1] - target.starts[row]):
            copy[place] = own[place]


def take(baskets: Baskets, chosen: Int64s) -> Baskets:
    """The rows with the given numbers, in that order."""
    starts = starts_of(baskets.starts[chosen + 1] - baskets.starts[chosen])
    taken = Baskets(starts, np.empty(starts[-1], np.int32), baskets.weights[chosen])
    _copy_rows(baskets, np.array(chosen, np.int64), taken)
    return taken


def keep_items(baskets: Baskets, is_kept: Any) -> Baskets:
    """The same rows, with only the marked items."""
    return Baskets(starts_of(is_kept)[baskets.starts], baskets.items[is_kept], baskets.weights)


def sum_rows(baskets: Baskets, per_item: Any) -> Int64s:
    """Add up, for each row, one number for each of its items."""
    return np.diff(starts_of(per_item)[baskets.starts])


def _widen(lengths: Any, items: Any, weights: Any) -> Baskets:
    return Baskets(starts_of(lengths), items.astype(np.int32), weights.astype(np.int64))


def concatenate(blocks: Sequence[Baskets], empty: Allocator = in_memory) -> Baskets:
    rows, cells = starts_of([len(b.weights) for b in blocks]), starts_of([len(b.items) for b in blocks])
    joined = Baskets(empty(rows[-1] + 1, np.int64), empty(cells[-1], np.int32), empty(rows[-1], np.int64))
    joined.starts[0] = 0
    for block, row, cell in zip(blocks, rows.tolist(), cells.tolist(), strict=False):
        np.add(block.starts[1:], cell, out=joined.starts[row + 1 : row + len(block.starts)])
        joined.items[cell : cell + len(block.items)] = block.items
        joined.weights[row : row + len(block.weights)] = block.weights
    return joined


@kernel
def _count_items(baskets: Baskets, counts: Int64s, last_row: Int64s) -> None:
    items, totals, last = pointer(baskets.items), pointer(counts), pointer(last_row)
    for row in range(len(baskets.weights)):
        weight = baskets.weights[row]
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            item = items[place]
            totals[item] += weight * (last[item] != row)
            last[item] = row


def count_items(baskets: Baskets, item_count: int) -> Int64s:
    """The weight of the baskets that hold each item. Rows may be unsorted and repeat an item."""
    counts = np.zeros(item_count, np.int64)
    _count_items(baskets, counts, np.full(item_count, -1, np.int64))
    return counts


@kernel
def _recode(source: Baskets, ranks: Int32s, target: Baskets, last_rows: Int64s, scratch: Int32s) -> None:
    codes, rank_of, unsorted = pointer(source.items), pointer(ranks), pointer(scratch)
    last_row, end = skip(pointer(last_rows), 1), 0  # rank -1 has the first place
    for row in range(len(source.weights)):
        last_row[-1], length = row, 0
        for place in range(source.starts[row], source.starts[row + 1]):
            rank = unsorted[length] = rank_of[codes[place]]
            length += last_row[rank] != row
            last_row[rank] = row
        sort_distinct(unsorted, length, skip(pointer(target.items), end))
        end += length
        target.starts[row + 1] = end


@kernel
def _merge_into(target: Baskets, table: Int32s, row_count: int, source: Baskets) -> int:
    starts, items, weights = pointer(target.starts), pointer(target.items), pointer(target.weights)
    for row in range(len(source.weights)):
        first, length = source.starts[row], source.starts[row + 1] - source.starts[row]
        own, copy = skip(pointer(source.items), first), skip(items, starts[row_count])
        for place in range(length):
            copy[place] = own[place]
        if length:
            end, weight = starts[row_count] + length, source.weights[row]
            row_count = rows.add_row(
                starts, items, weights, row_count, end, weight, pointer(table), len(table) - 1
            )
    return row_count


def allocate(row_count: int, item_count: int) -> tuple[Baskets, Int32s]:
    """Room for rows to be written, and a hash table for merging them."""
    check_positions(row_count, "baskets")
    empty = Baskets(
        np.zeros(row_count + 1, np.int64), np.empty(item_count + 1, np.int32), np.empty(row_count, np.int64)
    )
    return empty, np.empty(2 << row_count.bit_length(), np.int32)


def first_rows(baskets: Baskets, row_count: int) -> Baskets:
    starts = baskets.starts[: row_count + 1]
    return Baskets(starts, baskets.items[: starts[-1]], baskets.weights[:row_count])


def recode(baskets: Baskets, ranks: Int32s) -> Baskets:
    """Replace each item by its rank, dropping those of rank -1, and make each row ascending and distinct."""
    starts, items = np.zeros_like(baskets.starts), np.empty_like(baskets.items)
    last_rows = np.full(ranks.max(initial=0) + 2, -1, np.int64)
    scratch = np.empty(baskets.lengths.max(initial=0) + LANES, np.int32)
    _recode(baskets, ranks, Baskets(starts, items, baskets.weights), last_rows, scratch)
    return Baskets(starts, items[: starts[-1]], baskets.weights)


def merge_rows(blocks: list[Baskets]) -> Baskets:
    """One block without empty rows, in which equal rows have become one. It empties the list."""
    target, table = allocate(sum(len(b.weights) for b in blocks), sum(len(b.items) for b in blocks))
    table[:], row_count = -1, 0
    while blocks:
        row_count = _merge_into(target, table, row_count, blocks.pop())
    return first_rows(target, row_count)


@kernel
def _deliver(baskets: Baskets, item_count: int, starts: Int64s, lists: Int32s) -> None:
    cells = pointer(baskets.items)
    rows.deliver(
        pointer(baskets.starts), cells, len(baskets.weights), item_count, pointer(starts), pointer(lists)
    )


def deliver_occurrences(baskets: Baskets, item_count: int, empty: Allocator = in_memory) -> Occurrences:
    check_positions(len(baskets.weights), "baskets")
    starts, lists = np.empty(item_count + 2, np.int64), empty(len(baskets.items), np.int32)
    _deliver(baskets, item_count, starts, lists)
    return Occurrences(starts[:-1], lists)
