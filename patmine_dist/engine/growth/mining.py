"""Answer one query for growing patterns from a database."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine import top_k
from patmine_dist.engine.arrays import list_sort_key, to_arrow
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.alphabet import Alphabet, build_alphabet
from patmine_dist.engine.growth.covers import GrowthWithIds
from patmine_dist.engine.growth.family import Growth, sizes_of
from patmine_dist.engine.growth.ground import Walking
from patmine_dist.engine.listing import Listing, too_many_patterns
from patmine_dist.engine.pipeline import Family, Search, Sizes, add_counters
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.scores import SUPPORT, grades
from patmine_dist.kernels.growth.walker import Found, Goal
from patmine_dist.kernels.structs import Int64s

_DESCENT = 0.4  # steep, since a threshold that is too low soon rises again


class Query(NamedTuple):
    grower: Grower
    goal: Goal
    min_counts: Int64s  # per group of the item counts


def mine_growth(database: Database, query: Query, limit: int) -> tuple[Alphabet, Listing[Found]]:
    if not query.goal.top_k:
        alphabet, search = _planned_search(database, query, limit)
        return alphabet, search.list_up_to(limit)
    alphabet, found, sizes = _most_frequent(database, query)
    if sizes.total() > limit:
        raise too_many_patterns(limit)
    return alphabet, Listing(found)


def count_growth(database: Database, query: Query) -> Sizes:
    if query.goal.top_k:
        return _most_frequent(database, query)[2]
    return _planned_search(database, query, None)[1].count()


def best_patterns(database: Database, query: Query) -> tuple[Alphabet, Partitions[Found]]:
    """Each group's top k among the patterns that reach its threshold."""
    alphabet, search = _planned_search(database, query, None)
    found, ranking = search.list_all(), partial(ranking_of, query.goal)
    best = top_k.best_of(found, query.goal.top_k, ranking, database.runner, len(query.min_counts))
    return alphabet, best.persist("Mining")


def merits(goal: Goal, found: Found) -> Int64s:
    """What ranks each pattern: its count, or the grade of its score."""
    if goal.measure == SUPPORT:
        return found.facts["freq"]
    return grades(goal.measure, found.facts["positive"], found.facts["negative"], *goal.classes)


def _planned_search(
    database: Database, query: Query, limit: int | None
) -> tuple[Alphabet, Search[Any, Found]]:
    tuning = current_tuning()
    database = database.gathered() if query.grower.needs_all_records else database
    alphabet = build_alphabet(
        database.item_counts, query.min_counts, rare_first=query.grower.rare_labels_first
    )
    walking = Walking(query.grower, alphabet, tuning.buffers, tuning.task_memory)
    most_cells = math.inf if database.is_shared else tuning.task_cells / 2
    growth = Growth(walking, query.goal, most_cells, limit)
    family: Family[Any, Found] = (
        GrowthWithIds(growth, database.layout.id) if query.goal.with_holders else growth
    )
    return alphabet, Search(database, family)


def _most_frequent(database: Database, query: Query) -> tuple[Alphabet, Partitions[Found], Sizes]:
    goal = query.goal

    def attempt(min_counts: Int64s) -> tuple[tuple[Alphabet, Partitions[Found], Sizes], Sizes]:
        # A pattern ranks below its parent, so long ones, which tie in masses, need only be tried if
        # theirs won.
        max_len = (
            goal.min_len + 12 if goal.kind == "all" and query.grower.parents_are_results else goal.max_len
        )
        while True:
            shorter = goal._replace(max_len=min(max_len, goal.max_len))
            alphabet, best = best_patterns(database, query._replace(goal=shorter, min_counts=min_counts))
            sizes = best.map(each(sizes_of)).reduce(add_counters, "Counting patterns")
            if max_len >= goal.max_len or all(size < max_len for _, size in sizes):
                return (alphabet, best, sizes), sizes
            max_len *= 3

    if goal.kind == "maximal":  # the threshold defines them
        return attempt(query.min_counts)[0]
    item_counts, k = database.item_counts, goal.top_k
    first = top_k.kth_item_counts(item_counts, item_counts.counts > 0, k, distinct=False)
    return top_k.descend(
        attempt, k, np.where(first > 0, first, item_counts.totals // 2), query.min_counts, _DESCENT
    )


def ranking_of(goal: Goal, found: Found) -> tuple[Int64s, list[pa.Array]]:
    """By merit, then the smaller, then the lower code."""
    keys = [to_arrow(-merits(goal, found)), to_arrow(found.facts["size"]), list_sort_key(*found.codes)]
    return found.facts["group"], keys
