"""The patterns that best separate two classes, without a threshold on support."""

from bisect import bisect_left

import numpy as np

from patmine_dist.engine.arrays import sort_rows, to_numpy
from patmine_dist.engine.batches import join, pick
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.growth.mining import Query, best_patterns, merits, ranking_of
from patmine_dist.engine.growth.planning import NOTHING
from patmine_dist.engine.runner import each
from patmine_dist.errors import InputError
from patmine_dist.kernels.growth.scores import grades
from patmine_dist.kernels.growth.walker import Found, Goal
from patmine_dist.kernels.ranking import SIZE_BITS

_DESCENT = 6


def best_separators(database: Database, query: Query) -> tuple[Alphabet, Found, Goal]:
    """The top k, best first, and the goal with the class totals. The records' ids must be signed weights.

    Frequent patterns are tried first. The k-th score among them then bounds the rest of the search,
    and tells how rare a better pattern can be.
    """
    sums = np.array([(0, 0, 0), *database.blocks.map(each(_weigh)).collect("Weighing the classes")])
    goal, heaviest = (
        query.goal._replace(classes=(int(sums[:, 0].sum()), int(sums[:, 1].sum()))),
        int(sums[:, 2].max()),
    )
    if not all(goal.classes):
        raise InputError("One of the two classes has no records, or no weight.")
    total, lowest = int(database.item_counts.totals[0]), int(query.min_counts[0])
    min_count = max(total // _DESCENT, lowest)
    while True:
        alphabet, best = best_patterns(database, query._replace(goal=goal, min_counts=np.array([min_count])))
        found, needed = join([NOTHING, *best.collect("Fetching the best patterns")]), lowest
        found = pick(found, sort_rows(ranking_of(goal, found)[1]))
        if len(found.facts) == goal.top_k:
            bar = int(merits(goal, found)[-1])
            goal = goal._replace(least_rank=bar << SIZE_BITS)
            needed = max(lowest, _least_support(goal, bar, heaviest, total))
        if needed >= min_count:
            return alphabet, found, goal
        min_count = max(needed, min_count // _DESCENT)


def _weigh(block: Block) -> tuple[int, int, int]:
    marks = to_numpy(block.ids, np.int64)
    return marks[marks > 0].sum(), -marks[marks < 0].sum(), np.abs(marks).max(initial=0)


def _least_support(goal: Goal, bar: int, heaviest: int, total: int) -> int:
    """With fewer holders, even the heaviest records of one class fall short of this grade."""

    def best_grade(support: int) -> int:
        xs, ys = np.diag([min(support * heaviest, weight) for weight in goal.classes])
        return int(grades(goal.measure, xs, ys, *goal.classes).max())

    return bisect_left(range(total), bar, key=best_grade)
