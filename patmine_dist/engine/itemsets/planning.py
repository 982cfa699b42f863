"""The plan of an itemset search: its units, their tasks, and how baskets reach them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.batches import bunches
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.pair_scan import Pairs, scan_pairs
from patmine_dist.engine.itemsets.splitting import SECONDS_PER_CELL, Estimator, Unit, split_heavy
from patmine_dist.engine.plan import pack_tasks, task_count
from patmine_dist.engine.runner import Partitions
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets import projection
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, starts_of, take
from patmine_dist.kernels.itemsets.miner import Goal, Units

_ESTIMATED_UNITS = 512
_DENSE_PARTNERS = 6  # with fewer items in a third of its baskets, a prefix costs about its size
_SHARE_WORTH_TRIMMING = 0.4  # of the cells that would be sent
_PLANNING_CELLS = 1 << 15  # when nothing is projected, pairs serve only the estimates


class ItemsetPlan(NamedTuple):
    tasks: list[Units]
    routes: projection.Routes | None
    cells_at_once: int = 0
    seconds: float = 0

    def project(self, stores: Iterator[Baskets]) -> Iterator[tuple[int, Baskets]]:
        """Several blocks at a time, or many tasks would each get a crumb of every block."""
        assert self.routes
        for blocks in bunches(stores, lambda store: len(store.items), self.cells_at_once):
            yield from projection.project(concatenate(blocks), self.routes, len(self.tasks))


def _as_units(prefixes: Baskets) -> Units:
    """While planning, units are rows of prefixes whose weights are their limits."""
    return Units(prefixes.starts, prefixes.items, prefixes.weights.astype(np.int32))


def _rarest(prefixes: Baskets) -> Any:
    return prefixes.items[prefixes.starts[:-1]]


def _first_units(dictionary: Dictionary, required: int) -> Baskets:
    """One unit for each item. The `required` items lead each group's ranks, and are in every prefix."""
    firsts = dictionary.group_starts[dictionary.groups]
    ranks = np.flatnonzero(np.arange(len(firsts)) - firsts >= required - 1)
    table = np.column_stack([ranks, firsts[ranks, None] + np.arange(required)[::-1]])
    is_extra = ranks - firsts[ranks] >= required
    present = np.ones(table.shape, bool)
    present[:, 0] = is_extra
    return Baskets(
        starts_of(present.sum(axis=1)),
        table[present].astype(np.int32),
        np.where(is_extra, ranks, firsts[ranks]),
    )


def _from_list(units: list[Unit]) -> Baskets:
    items = np.array([rank for unit in units for rank in unit.prefix], np.int32)
    return Baskets(
        starts_of([len(unit.prefix) for unit in units]), items, np.array([u.limit for u in units], np.int64)
    )


def count_pairs(
    stores: Partitions[Baskets], database: Database, dictionary: Dictionary, both_sides: bool
) -> Pairs:
    """Count or bound every pair, in a table that grows with the database up to a limit."""
    cells = min(max(database.blocks.nbytes // 32, 1 << 20), current_tuning().pair_cells)
    return scan_pairs(stores, dictionary, cells // 2, max(cells // 2, 1), both_sides)


def plan_itemsets(
    stores: Partitions[Baskets], database: Database, dictionary: Dictionary, goal: Goal, required: int
) -> ItemsetPlan:
    tuning, runner, units = current_tuning(), database.runner, _first_units(dictionary, required)
    if not len(units.weights):
        return ItemsetPlan([], None)
    if database.is_shared and task_count(runner, math.inf, shares_database=True) == 1:
        return ItemsetPlan([_as_units(units)], None, seconds=math.inf)
    both_sides, min_counts = goal.kind in ("closed", "maximal"), dictionary.min_counts[dictionary.groups]
    if database.is_shared:
        pairs = scan_pairs(stores, dictionary, min(_PLANNING_CELLS, tuning.pair_cells), 0, both_sides)
    else:
        pairs = count_pairs(stores, database, dictionary, both_sides)
    cells = pairs.counts.cells.astype(float)
    most_size = (
        math.inf if database.is_shared or pairs.counts.rows.sum() <= tuning.task_cells else tuning.task_cells
    )

    # A rising threshold makes the search cheap, whatever the first threshold suggests.
    estimator = Estimator(pairs, dictionary.counts, min_counts, 2 if goal.top_k else goal.max_len, both_sides)
    merit = cells[_rarest(units)] * pairs.is_exact[_rarest(units)]
    is_estimated = merit > most_size
    for row in np.argsort(-merit)[: min(np.count_nonzero(merit), _ESTIMATED_UNITS)].tolist():
        rank = units.items[units.starts[row]]
        is_estimated[row] |= (
            np.count_nonzero(3 * pairs.partners(rank) >= dictionary.counts[rank])
            >= _DENSE_PARTNERS * tuning.task_cost
        )
    estimated = []
    for row in np.flatnonzero(is_estimated).tolist():
        prefix = tuple(units.items[units.starts[row] : units.starts[row + 1]].tolist())
        estimated.append(estimator.unit(prefix, int(units.weights[row]), float(dictionary.counts[prefix[0]])))

    scan_seconds, search_seconds = cells.sum() * SECONDS_PER_CELL, sum(unit.seconds for unit in estimated)
    count = task_count(
        runner,
        scan_seconds + search_seconds,
        database.is_shared,
        int(pairs.counts.rows.sum()) * database.is_shared,
    )
    most_seconds = max((scan_seconds + search_seconds) / count / 3, runner.task_seconds) * tuning.task_cost
    spare_seconds = (scan_seconds / 4 + 0.001 * count) / tuning.task_cost
    estimated = split_heavy(estimator, estimated, most_seconds, most_size, spare_seconds)

    plain = take(units, np.flatnonzero(~is_estimated))
    units = concatenate([plain, _from_list(estimated)])
    sizes = np.append(cells[_rarest(plain)], [unit.size for unit in estimated]) + 1
    searching = np.append(np.zeros(len(plain.weights)), [unit.seconds for unit in estimated])
    # An estimate can be far too high, and must not leave all the other work to one task.
    costs = (cells[_rarest(units)] + 1) * SECONDS_PER_CELL + searching / max(
        searching.sum() / scan_seconds / 8, 1
    )
    order = np.argsort(_rarest(units), kind="stable")
    units, members = take(units, order), pack_tasks(costs[order], sizes[order], count, most_size)
    routes = (
        None
        if database.is_shared
        else _routes(units, members, pairs, min_counts, both_sides, most_size < math.inf)
    )
    return ItemsetPlan(
        [_as_units(take(units, own)) for own in members],
        routes,
        min(tuning.task_cells // 4, len(members) << 12),
        scan_seconds + search_seconds,
    )


def _routes(
    units: Baskets, members: list[Any], pairs: Pairs, min_counts: Any, both_sides: bool, must_trim: bool
) -> projection.Routes:
    tasks = np.empty(len(units.weights), np.int32)
    for task, own in enumerate(members):
        tasks[own] = task
    first_unit = starts_of(np.bincount(_rarest(units), minlength=len(min_counts)))
    is_frequent, table = pairs.frequent_cells(min_counts), pairs.counts.table
    cells = pairs.counts.cells.sum(dtype=float)
    trimmed = cells * table.sum(where=is_frequent, dtype=float) / max(table.sum(dtype=float), 1)
    untrimmed = min(cells, len(members) * pairs.counts.rows.sum(dtype=float))  # a task gets a basket once
    trims = must_trim or trimmed < _SHARE_WORTH_TRIMMING * untrimmed
    frequent = np.packbits(is_frequent if trims else is_frequent[:0], bitorder="little")
    return projection.Routes(_as_units(units), tasks, first_unit, pairs.offsets, frequent, both_sides)
