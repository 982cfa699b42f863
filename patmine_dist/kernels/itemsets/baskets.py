"""The transaction store: weighted baskets of item ranks, in three flat arrays."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.forms import rows
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.sorting import clear_hash_table, sort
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


def starts_of(lengths: Any) -> Int64s:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts


def take(baskets: Baskets, chosen: Any) -> Baskets:
    """The rows with the given numbers, in that order."""
    lengths = baskets.starts[chosen + 1] - baskets.starts[chosen]
    starts = starts_of(lengths)
    places = np.repeat(baskets.starts[chosen] - starts[:-1], lengths) + np.arange(starts[-1])
    return Baskets(starts, baskets.items[places], baskets.weights[chosen])


def sum_rows(baskets: Baskets, per_item: Any) -> Int64s:
    """Add up, for each row, one number for each of its items."""
    return np.diff(starts_of(per_item)[baskets.starts])


def _widen(lengths: Any, items: Any, weights: Any) -> Baskets:
    return Baskets(starts_of(lengths), items.astype(np.int32), weights.astype(np.int64))


def concatenate(blocks: Sequence[Baskets]) -> Baskets:
    if len(blocks) == 1:
        return blocks[0]
    lengths = np.concatenate([np.empty(0, np.int64), *(block.lengths for block in blocks)])
    items = np.concatenate([np.empty(0, np.int32), *(block.items for block in blocks)])
    weights = np.concatenate([np.empty(0, np.int64), *(block.weights for block in blocks)])
    return Baskets(starts_of(lengths), items, weights)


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
def _recode(source: Baskets, ranks: Int32s, target: Baskets, table: Int32s, merge: bool) -> int:
    codes, rank_of = pointer(source.items), pointer(ranks)
    starts, items, weights = pointer(target.starts), pointer(target.items), pointer(target.weights)
    mask, row_count = clear_hash_table(pointer(table), len(source.weights)), 0
    for row in range(len(source.weights)):
        start = end = starts[row_count]
        for place in range(source.starts[row], source.starts[row + 1]):
            items[end] = rank_of[codes[place]]
            end += items[end] >= 0
        sort(skip(items, start), end - start)
        sorted_end, end = end, min(start + 1, end)
        for place in range(start + 1, sorted_end):
            items[end] = items[place]
            end += items[end] != items[end - 1]
        if not merge:
            starts[row_count + 1], weights[row_count] = end, source.weights[row]
            row_count += 1
        elif end > start:
            row_count = rows.add_row(
                starts, items, weights, row_count, end, source.weights[row], pointer(table), mask
            )
    return row_count


def allocate(row_count: int, item_count: int) -> tuple[Baskets, Int32s]:
    """Room for rows to be written, and a hash table for merging them."""
    empty = Baskets(
        np.zeros(row_count + 1, np.int64), np.empty(item_count + 1, np.int32), np.empty(row_count, np.int64)
    )
    return empty, np.empty(4 * row_count + 2, np.int32)


def first_rows(baskets: Baskets, row_count: int) -> Baskets:
    starts = baskets.starts[: row_count + 1]
    return Baskets(starts.copy(), baskets.items[: starts[-1]].copy(), baskets.weights[:row_count].copy())


def recode(baskets: Baskets, ranks: Int32s, *, merge: bool = True) -> Baskets:
    """Replace each item by its rank, dropping those of rank -1, and make each row ascending and distinct.

    With `merge`, empty rows are dropped and equal rows become one.
    """
    target, table = allocate(len(baskets.weights), len(baskets.items))
    return first_rows(target, _recode(baskets, ranks, target, table, merge))


def merge_rows(blocks: Iterable[Baskets]) -> Baskets:
    """One block of ascending rows from many, with equal rows merged as they arrive."""

    def merged(waiting: list[Baskets]) -> Baskets:
        joined = concatenate(waiting)
        return recode(joined, np.arange(joined.items.max(initial=0) + 1, dtype=np.int32))

    waiting, size = [concatenate([])], 0
    for block in blocks:
        waiting.append(block)
        size += len(block.items)
        if size > max(len(waiting[0].items), 1 << 23):  # doubling keeps the total work linear
            waiting, size = [merged(waiting)], 0
    return merged(waiting)


@kernel
def _deliver(baskets: Baskets, item_count: int, starts: Int64s, lists: Int32s) -> None:
    cells = pointer(baskets.items)
    rows.deliver(
        pointer(baskets.starts), cells, len(baskets.weights), item_count, pointer(starts), pointer(lists)
    )


def deliver_occurrences(baskets: Baskets, item_count: int) -> Occurrences:
    starts, lists = np.empty(item_count + 2, np.int64), np.empty(len(baskets.items), np.int32)
    _deliver(baskets, item_count, starts, lists)
    return Occurrences(starts[:-1], lists)
