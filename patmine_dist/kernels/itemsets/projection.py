"""Parallel FP-growth's projection: send each basket once to each task that needs it, trimmed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.compiling import inlined, kernel
from patmine_dist.kernels.itemsets.baskets import Baskets, Occurrences, allocate, first_rows
from patmine_dist.kernels.itemsets.forms.rows import add_row
from patmine_dist.kernels.itemsets.miner import Units
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.sorting import clear_hash_table
from patmine_dist.kernels.structs import Int32s, Int64s


class Routes(NamedTuple):
    """All units, ordered by rarest item and then by task, and what each needs of a basket."""

    units: Units
    tasks: Int32s
    first_unit: Int64s  # per item
    pair_offsets: Int64s
    frequent_pairs: NDArray[np.uint8]  # a bit for each cell of the pair table; none if trimming would not pay
    both_sides: bool


@inlined
def _serves(routes: Routes, unit: int, task: int, items: Int32s, place: int, marks: Int32s) -> bool:
    """Whether the unit is the task's, and the row holds its prefix, which ends at `place`. If so, mark the prefix."""
    if routes.tasks[unit] != task:
        return False
    first, end = routes.units.starts[unit] + 1, routes.units.starts[unit + 1]
    for marking in range(2 if first < end else 0):
        at = place
        for position in range(first, end):
            while at >= 0 and items[at] > routes.units.items[position]:
                at -= 1
            if at < 0 or items[at] != routes.units.items[position]:
                return False
            marks[at] |= marking
    marks[place] = 1
    return True


@kernel
def _list_visits(
    baskets: Baskets, routes: Routes, next_visit: Int64s, last_row: Int64s, visits: Int32s
) -> None:
    """Advance `next_visit[task]` for each row with one of the task's rarest items, noting the row if there is room."""
    items, first_unit, tasks = pointer(baskets.items), pointer(routes.first_unit), pointer(routes.tasks)
    for row in range(len(baskets.weights)):
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            for unit in range(first_unit[items[place]], first_unit[items[place] + 1]):
                task = tasks[unit]
                if last_row[task] != row:
                    if len(visits):
                        visits[next_visit[task]] = row
                    last_row[task] = row
                    next_visit[task] += 1


@inlined
def _mark_partners(
    routes: Routes, item: int, limit: int, items: Int32s, pending: Int32s, count: int, marks: Int32s
) -> int:
    """Mark the pending places whose items pair frequently with `item`. Returns how many stay pending."""
    offsets, frequent, left = pointer(routes.pair_offsets), pointer(routes.frequent_pairs), 0
    for position in range(count):
        place = pending[position]
        other = items[place]
        pair = offsets[max(item, other)] + min(item, other)
        is_partner = (frequent[pair >> 3] >> (pair & 7)) & (other < limit) if other != item else 0
        marks[place] |= is_partner
        pending[left] = place
        left += 1 - marks[place]
    return left


@inlined
def _mark_by_pairs(
    routes: Routes, task: int, items: Int32s, length: int, marks: Int32s, pending: Int32s
) -> None:
    first_unit, count, seen = pointer(routes.first_unit), 0, 0
    for place in range(length):
        for unit in range(first_unit[items[place]], first_unit[items[place] + 1]):
            if _serves(routes, unit, task, items, place, marks):
                while seen < (length if routes.both_sides else place):
                    pending[count] = seen
                    count, seen = count + 1 - marks[seen], seen + 1
                limit = len(routes.first_unit) if routes.both_sides else routes.units.limits[unit]
                count = _mark_partners(routes, items[place], limit, items, pending, count, marks)


@inlined
def _mark_up_to_last_prefix(routes: Routes, task: int, items: Int32s, length: int, marks: Int32s) -> None:
    first_unit = pointer(routes.first_unit)
    for place in range(length - 1, -1, -1):
        for unit in range(first_unit[items[place]], first_unit[items[place] + 1]):
            if _serves(routes, unit, task, items, place, marks):
                for other in range(length if routes.both_sides else place):
                    marks[other] = 1
                return


@kernel
def _trim(
    baskets: Baskets,
    visits: Int32s,
    routes: Routes,
    task: int,
    target: Baskets,
    table: Int32s,
    scratch: Int32s,
) -> int:
    starts, cells, weights = pointer(target.starts), pointer(target.items), pointer(target.weights)
    marks, pending = pointer(scratch), skip(pointer(scratch), len(scratch) // 2)
    mask, row_count = clear_hash_table(pointer(table), len(visits)), 0
    for visit in range(len(visits)):
        row = visits[visit]
        items, length = (
            skip(pointer(baskets.items), baskets.starts[row]),
            baskets.starts[row + 1] - baskets.starts[row],
        )
        if len(routes.frequent_pairs):
            _mark_by_pairs(routes, task, items, length, marks, pending)
        else:
            _mark_up_to_last_prefix(routes, task, items, length, marks)
        end = starts[row_count]
        for place in range(length):
            cells[end] = items[place]
            end, marks[place] = end + marks[place], 0
        if end > starts[row_count]:
            row_count = add_row(
                starts, cells, weights, row_count, end, baskets.weights[row], pointer(table), mask
            )
    return row_count


def _rows_by_task(baskets: Baskets, routes: Routes, task_count: int) -> Occurrences:
    if task_count <= 4:  # nearly every row visits every task
        rows = np.arange(len(baskets.weights), dtype=np.int32)
        return Occurrences(np.arange(task_count + 1) * len(rows), np.tile(rows, task_count))
    starts = np.zeros(task_count + 1, np.int64)
    _list_visits(baskets, routes, starts[1:], np.full(task_count, -1, np.int64), np.empty(0, np.int32))
    np.cumsum(starts, out=starts)
    visits = np.empty(starts[-1], np.int32)
    _list_visits(baskets, routes, starts.copy(), np.full(task_count, -1, np.int64), visits)
    return Occurrences(starts, visits)


def project(baskets: Baskets, routes: Routes, task_count: int) -> Iterator[tuple[int, Baskets]]:
    """Yield each task's share of the baskets: the items that pair frequently with its prefixes."""
    starts, visits = _rows_by_task(baskets, routes, task_count)
    target, table = allocate(len(baskets.weights), len(baskets.items))
    scratch = np.zeros(2 * baskets.lengths.max(initial=0), np.int32)
    for task in np.flatnonzero(np.diff(starts)).tolist():
        if row_count := _trim(
            baskets, visits[starts[task] : starts[task + 1]], routes, task, target, table, scratch
        ):
            yield task, Baskets(*(array.copy() for array in first_rows(target, row_count)))
