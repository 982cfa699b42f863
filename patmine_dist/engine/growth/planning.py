"""Cut a growing family's search into tasks, by scans that count the children of heavy patterns."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.arrays import add_up
from patmine_dist.engine.batches import fold, join, pick, row_count, where
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.growth.ground import Walking, by_group, walking_order
from patmine_dist.engine.growth.sharing import WorkPool
from patmine_dist.engine.plan import pack_tasks
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.growth.records import NO_RECORDS, Lists, Records
from patmine_dist.kernels.growth.reporter import FACTS
from patmine_dist.kernels.growth.state import HOLD, SURVEY
from patmine_dist.kernels.growth.walk import CHILD
from patmine_dist.kernels.growth.walker import Found, Goal, Units
from patmine_dist.kernels.structs import Int64s

NOTHING = Found(np.empty(0, FACTS), Lists.empty(0), Lists.empty(0))
_TASKS_PER_CORE, _UNITS_PER_TASK = 4, 8
_ROUNDS_ON_DRIVER, _ROUNDS_ON_CLUSTER = 10, 3  # of splitting for time; splitting for memory goes on
_SECONDS_PER_CELL = 3e-8
_MOST_MARKS = 1 << 25  # tasks times records, while projecting
_MOST_UNITS = 200_000  # a projection that is still too large then goes to disk


class Task(NamedTuple):
    units: Units
    settled: Found = NOTHING  # results that planning found
    pool: WorkPool | None = None  # the units, if other threads work on them too


@dataclass(frozen=True)
class SharedPlan:
    """Threads see the whole database and balance themselves, so there is nothing to plan."""

    roots: Units
    threads: int
    seconds: float = 0

    @property
    def tasks(self) -> list[Task]:
        return [Task(self.roots, pool=WorkPool(own for _, own in by_group(self.roots)))] * self.threads

    def project(self, stores: Iterator[Records]) -> Iterable[tuple[int, Records]]:
        return ((task, store) for store in stores for task in range(self.threads))


@dataclass(frozen=True)
class SplitPlan:
    walking: Walking
    units: Units
    task_of: Int64s  # per unit
    tasks: list[Task]
    takes_all: Any  # per task: whether its units hold so many records that looking for them would not pay
    seconds: float = math.inf

    def project(self, stores: Iterator[Records]) -> Iterator[tuple[int, Records]]:
        """A task gets the records that hold any of its units."""
        yield 0, NO_RECORDS  # it reports the settled patterns
        is_picky, most_rows = ~self.takes_all[self.task_of], max(_MOST_MARKS // len(self.tasks), 1)
        units, task_of = where(self.units, is_picky), self.task_of[is_picky]
        for store in stores:
            yield from ((task, store) for task in np.flatnonzero(self.takes_all).tolist())
            for first in range(0, len(store.groups), most_rows) if is_picky.any() else ():
                part = store.between(first, min(first + most_rows, len(store.groups)))
                for task, is_needed in enumerate(self._needs(part, units, task_of)):
                    if is_needed.any():
                        yield task, part.take(np.flatnonzero(is_needed))

    def _needs(self, records: Records, units: Units, task_of: Int64s) -> Any:
        """For each task and record, whether the record holds one of the task's units."""
        rows, is_root = np.arange(len(records.groups)), units.codes.lengths == 0
        needs = np.zeros((len(self.tasks) + 1, len(rows)), bool)  # the last is for no task
        whole_groups = np.full(len(self.walking.alphabet.dictionary.totals), -1)
        whole_groups[units.groups[is_root]] = task_of[is_root]
        needs[whole_groups[records.groups], rows] = True
        units, task_of = where(units, ~is_root), task_of[~is_root]
        units = units._replace(is_deep=np.zeros_like(units.is_deep))
        for found in self.walking.visit(records._replace(marks=rows), units, Goal(with_holders=True), HOLD):
            needs[np.repeat(task_of[found.facts["unit"]], found.holders.lengths), found.holders.values] = True
        return needs[:-1]


class _Frontier(NamedTuple):
    units: Units
    supports: Int64s
    cells: Any  # of the records that hold each


class _Survey(NamedTuple):
    """Facts that add up across blocks, of some units (at step -1) and of their children."""

    steps: Int64s
    facts: Any


def plan_growth(
    stores: Partitions[Records], database: Database, walking: Walking, goal: Goal
) -> SharedPlan | SplitPlan:
    runner, dictionary, tuning = database.runner, walking.alphabet.dictionary, current_tuning()
    roots = Units.roots(np.flatnonzero(np.diff(dictionary.group_starts)))
    is_here = database.is_shared and database.runner_for(_rough_seconds(dictionary)).is_local
    if is_here and not tuning.always_project:
        return SharedPlan(roots, runner.local.parallelism)

    # Otherwise a split pattern still needs all its records in one task, to be judged or to name them.
    can_settle = goal.kind == "all" and not goal.with_holders and not walking.grower.needs_all_records
    task_count, rounds = (
        _TASKS_PER_CORE * runner.parallelism,
        _ROUNDS_ON_DRIVER if database.is_shared else _ROUNDS_ON_CLUSTER,
    )
    cells = _cells_by_group(stores, len(dictionary.totals))
    # A task's units share records, so it never needs more than the whole database.
    fits = database.is_shared or cells.sum() <= tuning.task_cells // 2
    most_cells = np.inf if fits else tuning.task_cells // 4  # with room for wrong estimates
    frontier, settled = (
        _Frontier(roots, dictionary.totals[roots.groups], cells[roots.groups] + 1.0),
        [NOTHING],
    )
    while True:
        units = frontier.units
        # More support leaves more room to grow. Nothing better is known without mining.
        costs = frontier.cells * np.where(
            units.is_deep, frontier.supports / dictionary.min_counts[units.groups], 1
        )
        is_slow = (costs > costs.sum() / (task_count * _UNITS_PER_TASK)) & (rounds > 0)
        is_large = (frontier.cells > most_cells) & (can_settle | (units.codes.lengths == 0))
        is_split = units.is_deep & (is_slow | is_large)
        if not is_split.any() or len(costs) > _MOST_UNITS:
            break
        parents, children, results = _split(stores, walking, goal, where(frontier, is_split))
        frontier = join([where(frontier, ~is_split), children, *([] if can_settle else [parents])])
        frontier, rounds = pick(frontier, walking_order(frontier.units)), rounds - 1
        settled += [results] * can_settle

    members = pack_tasks(costs, frontier.cells, task_count, most_cells)
    task_of = np.zeros(len(costs), np.int64)
    for task, own in enumerate(members):
        task_of[own] = task
    tasks = [Task(pick(units, own)) for own in members] or [Task(units)]
    tasks[0] = tasks[0]._replace(settled=join(settled))
    takes_all = fits & (np.bincount(task_of, frontier.cells, len(tasks)) >= cells.sum())
    return SplitPlan(walking, units, task_of, tasks, takes_all)


def _rough_seconds(dictionary: Dictionary) -> float:
    """Nothing better is known without mining. The work grows fast as the threshold falls."""
    rarity = (dictionary.totals / dictionary.min_counts)[dictionary.groups]
    return float((dictionary.counts * rarity**2).sum() * _SECONDS_PER_CELL)


def _cells_by_group(stores: Partitions[Records], group_count: int) -> Int64s:
    return stores.map(each(lambda store: add_up(store.groups, store.lengths, group_count))).reduce(
        lambda parts: sum(parts, np.zeros(group_count, np.int64)), "Measuring the records"
    )


def _split(
    stores: Partitions[Records], walking: Walking, goal: Goal, heavy: _Frontier
) -> tuple[_Frontier, _Frontier, Found]:
    """The heavy units by themselves, their frequent children, and those of them that are results."""
    surveying = Goal(max_len=goal.max_len, measure=goal.measure, classes=goal.classes)
    surveys = stores.map(each_many(partial(_survey, walking, heavy.units, surveying)))
    survey = surveys.reduce(_merge_surveys, "Counting extensions")
    min_counts = walking.alphabet.dictionary.min_counts[survey.facts["group"]]
    survey = where(survey, survey.facts["freq"] >= min_counts)
    own, below = survey.facts[survey.steps < 0], where(survey, survey.steps >= 0)

    supports, cells = heavy.supports.copy(), heavy.cells.copy()
    supports[own["unit"]], cells[own["unit"]] = own["freq"], own["cells"]
    parents = pick(
        _Frontier(heavy.units._replace(is_deep=~heavy.units.is_deep), supports, cells), own["unit"]
    )
    above, counts = below.facts["unit"], below.facts["freq"]
    grown = pick(heavy.units, above)
    children = _Frontier(
        grown._replace(codes=grown.codes.extended(below.steps)),
        counts,
        cells[above] * np.minimum(counts / supports[above], 1),
    )
    results = Found(own, parents.units.codes, Lists.empty(len(own)))
    return parents, children, where(results, (own["size"] >= goal.min_len) & (own["size"] <= goal.max_len))


def _survey(walking: Walking, units: Units, goal: Goal, store: Records) -> Iterator[_Survey]:
    for found in walking.visit(store, units, goal, SURVEY):
        steps = np.full(len(found.facts), -1)
        steps[found.facts["size"] == CHILD] = found.codes.values
        yield _Survey(steps, found.facts)


def _merge_surveys(surveys: Iterable[_Survey]) -> _Survey:
    def merged(waiting: list[_Survey]) -> _Survey:
        survey = join(waiting)
        steps, facts = pick(survey, np.lexsort((survey.steps, survey.facts["unit"])))
        firsts = np.flatnonzero(np.diff(facts["unit"], prepend=-1) | np.diff(steps, prepend=-2))
        totals = facts[firsts]
        for name in ("freq", "cells", "positive", "negative"):
            totals[name] = np.add.reduceat(facts[name], firsts)
        return _Survey(steps[firsts], totals)

    return fold(surveys, merged, row_count, _Survey(np.empty(0, np.int64), NOTHING.facts), least=1 << 17)
