"""Answer one itemset query from a database: choose the dictionary and the algorithm."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine import top_k
from patmine_dist.engine.arrays import as_sort_key, find_rows, to_arrow
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.itemsets.apriori import apriori
from patmine_dist.engine.itemsets.family import Itemsets
from patmine_dist.engine.itemsets.generators import keep_generators
from patmine_dist.engine.listing import Listing, too_many_patterns
from patmine_dist.engine.pipeline import Search, Sizes, add_counters
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import Baskets, sum_rows, take
from patmine_dist.kernels.itemsets.miner import Goal
from patmine_dist.kernels.structs import Int64s

_MOST_CANDIDATES = 10**9


class Query(NamedTuple):
    goal: Goal
    min_counts: Int64s  # per group of the item counts
    required: pa.Array
    excluded: pa.Array


def relevant(database: Database, query: Query) -> Database:
    """Baskets without the required items matter only to a generator's subsets."""
    return database if query.goal.kind == "generators" else database.holding(query.required)


def mine_itemsets(database: Database, query: Query, limit: int) -> tuple[Dictionary, Listing[Baskets]]:
    """The database must be the `relevant` one."""
    if _is_direct(query.goal):
        dictionary, search = planned_search(database, query)
        return dictionary, search.list_up_to(limit)
    dictionary, found = _mine_indirectly(database, query, limit)
    if limit < (query.goal.top_k * len(query.min_counts) or _MOST_CANDIDATES):
        found = found.persist("Mining")
        if count_found(dictionary, found).total() > limit:
            raise too_many_patterns(limit)
    return dictionary, Listing(found)


def count_by_size(database: Database, query: Query) -> Sizes:
    database = relevant(database, query)
    if _is_direct(query.goal):
        return planned_search(database, query)[1].count()
    return count_found(*_mine_indirectly(database, query, _MOST_CANDIDATES))


def _is_direct(goal: Goal) -> bool:
    """Whether what the depth-first search reports is the result."""
    return not goal.top_k and goal.kind != "generators" and goal.algorithm != "apriori"


def _is_among(database: Database, values: pa.Array) -> Any:
    item_counts = database.item_counts
    return (find_rows([item_counts.values], len(item_counts.values), [values]) >= 0)[item_counts.entry_values]


def _eligible(database: Database, query: Query) -> Any:
    item_counts, eligible = database.item_counts, ~_is_among(database, query.excluded)
    if query.goal.kind == "generators":
        eligible &= item_counts.counts < item_counts.totals[item_counts.entry_groups]
    return eligible


def _dictionary(database: Database, query: Query) -> Dictionary:
    return build_dictionary(
        database.item_counts,
        query.min_counts,
        _eligible(database, query),
        _is_among(database, query.required),
    )


def planned_search(database: Database, query: Query) -> tuple[Dictionary, Search[Baskets, Baskets]]:
    dictionary = _dictionary(database, query)
    most_cells = math.inf if database.is_shared else current_tuning().task_cells
    family = Itemsets(dictionary, query.goal, len(query.required), current_tuning().buffers, most_cells)
    return dictionary, Search(database, family)


def _mine_indirectly(database: Database, query: Query, limit: int) -> tuple[Dictionary, Partitions[Baskets]]:
    goal = query.goal
    if not goal.top_k:
        return _list_and_filter(database, query, limit)
    kth = top_k.kth_item_counts(
        database.item_counts, _eligible(database, query), goal.top_k, distinct=goal.kind == "closed"
    )
    found: Partitions[Baskets]
    if goal.kind == "generators" or goal.algorithm == "apriori":
        dictionary, found = _descend(database, query, kth)
    else:
        # Single items, or their closures, already fill the top k unless an option rules them out.
        is_free = goal.min_len == 1 and not len(query.required)
        if is_free and (goal.kind == "all" or (goal.kind == "closed" and goal.max_len == Goal().max_len)):
            query = query._replace(min_counts=np.maximum(query.min_counts, kth))
        dictionary, search = planned_search(database, query)
        found = search.list_all()
    return dictionary, top_k.best_of(
        found, goal.top_k, partial(_ranking, dictionary), database.runner, len(query.min_counts)
    )


def _ranking(dictionary: Dictionary, sets: Baskets) -> tuple[Int64s, list[pa.Array]]:
    """By count, then the shorter, then the smaller items."""
    return dictionary.group_of(sets), [to_arrow(-sets.weights), *as_sort_key(sets)]


def _descend(
    database: Database, query: Query, first_counts: Int64s
) -> tuple[Dictionary, Partitions[Baskets]]:
    def attempt(min_counts: Int64s) -> tuple[tuple[Dictionary, Partitions[Baskets]], Sizes]:
        lowered = query._replace(goal=query.goal._replace(top_k=0), min_counts=min_counts)
        dictionary, found = _list_and_filter(database, lowered, _MOST_CANDIDATES)
        kept = found.persist("Mining")
        return (dictionary, kept), count_found(dictionary, kept)

    first_counts = np.where(first_counts > 0, first_counts, database.item_counts.totals)
    return top_k.descend(attempt, query.goal.top_k, first_counts, query.min_counts)


def _list_and_filter(database: Database, query: Query, limit: int) -> tuple[Dictionary, Partitions[Baskets]]:
    """Apriori and the generators need the small sets too, so `min_len` and required items apply last."""
    runner, unfiltered = (
        database.runner,
        query._replace(goal=query.goal._replace(min_len=1), required=query.required[:0]),
    )
    if query.goal.algorithm == "apriori":
        dictionary = _dictionary(database, unfiltered)
        found = runner.local.scatter(list(apriori(database, dictionary, unfiltered.goal)))
    else:
        dictionary, search = planned_search(database, unfiltered)
        found = keep_generators(runner, search.list_up_to(max(limit, _MOST_CANDIDATES)).persist("Mining"))
    is_required = dictionary.is_among(query.required)
    min_len, required = query.goal.min_len, len(query.required)

    def select(sets: Baskets) -> Baskets:
        return take(
            sets,
            np.flatnonzero((sets.lengths >= min_len) & (sum_rows(sets, is_required[sets.items]) == required)),
        )

    return dictionary, found.map(each(select)) if min_len > 1 or required else found


def count_found(dictionary: Dictionary, found: Partitions[Baskets]) -> Sizes:
    def sizes(batches: Iterator[Baskets]) -> Iterator[Sizes]:
        for sets in batches:
            shapes, counts = np.unique(dictionary.group_of(sets) << 32 | sets.lengths, return_counts=True)
            yield Counter(
                {
                    divmod(shape, 1 << 32): count
                    for shape, count in zip(shapes.tolist(), counts.tolist(), strict=True)
                }
            )

    return found.map(sizes).reduce(add_counters, "Counting patterns")
