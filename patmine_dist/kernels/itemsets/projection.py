"""Parallel FP-growth's projection: send each basket once to each task that needs it, trimmed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.compiling import kernel, routine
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
    frequent_pairs: NDArray[np.uint8]  # one bit for each cell of the pair table
    both_sides: bool


@routine
def _holds_prefix(units: Units, unit: int, items: Int32s, place: int, marks: Int32s) -> bool:
    """Whether the row holds the whole prefix, whose rarest item is at `place`. If so, mark its items."""
    for marking in range(2):
        at = place
        for position in range(units.starts[unit], units.starts[unit + 1]):
            while at >= 0 and items[at] > units.items[position]:
                at -= 1
            if at < 0 or items[at] != units.items[position]:
                return False
            marks[at] |= marking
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


@kernel
def _trim(
    baskets: Baskets, visits: Int32s, routes: Routes, task: int, target: Baskets, table: Int32s, flags: Int32s
) -> int:
    starts, cells, weights, marks = (
        pointer(target.starts),
        pointer(target.items),
        pointer(target.weights),
        pointer(flags),
    )
    first_unit, tasks, offsets = (
        pointer(routes.first_unit),
        pointer(routes.tasks),
        pointer(routes.pair_offsets),
    )
    frequent, units = pointer(routes.frequent_pairs), routes.units
    mask, row_count = clear_hash_table(pointer(table), len(visits)), 0
    for visit in range(len(visits)):
        row = visits[visit]
        items, length = (
            skip(pointer(baskets.items), baskets.starts[row]),
            baskets.starts[row + 1] - baskets.starts[row],
        )
        for place in range(length):
            item = items[place]
            for unit in range(first_unit[item], first_unit[item + 1]):
                if tasks[unit] != task or not _holds_prefix(units, unit, items, place, marks):
                    continue
                limit = item if routes.both_sides else units.limits[unit]
                for other in range(place):
                    pair = offsets[item] + items[other]
                    marks[other] |= (frequent[pair >> 3] >> (pair & 7)) & (items[other] < limit)
                for other in range(place + 1, length if routes.both_sides else 0):
                    pair = offsets[items[other]] + item
                    marks[other] |= (frequent[pair >> 3] >> (pair & 7)) & 1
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
    flags = np.zeros(baskets.lengths.max(initial=0), np.int32)
    for task in np.flatnonzero(np.diff(starts)).tolist():
        if row_count := _trim(
            baskets, visits[starts[task] : starts[task + 1]], routes, task, target, table, flags
        ):
            yield task, first_rows(target, row_count)
