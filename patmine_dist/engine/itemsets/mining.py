"""Answer one itemset query from a database: choose the dictionary and the algorithm."""

import math
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine import top_k
from patmine_dist.engine.arrays import as_sort_key, find_rows, to_arrow
from patmine_dist.engine.batches import where
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.itemsets.apriori import apriori
from patmine_dist.engine.itemsets.family import Itemsets
from patmine_dist.engine.itemsets.generators import keep_generators
from patmine_dist.engine.itemsets.twins import Twins, find_twins
from patmine_dist.engine.listing import Listing, too_many_patterns
from patmine_dist.engine.pipeline import Search, Sizes, add_counters
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import Baskets, sum_rows
from patmine_dist.kernels.itemsets.miner import Goal
from patmine_dist.kernels.structs import Int64s

_MOST_CANDIDATES = 10**9


class Query(NamedTuple):
    goal: Goal
    min_counts: Int64s  # per group of the item counts
    required: pa.Array
    excluded: pa.Array
    twins: Twins | None = None  # if the search may leave some of them out


def relevant(database: Database, query: Query) -> Database:
    """Baskets without the required items matter only to a generator's subsets."""
    return database if query.goal.kind == "generators" else database.holding(query.required)


def mine_itemsets(database: Database, query: Query, limit: int) -> tuple[Dictionary, Listing[Baskets]]:
    """The database must be the `relevant` one."""
    if _is_direct(query := _with_twins(database, query)):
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
    if _is_direct(query := _with_twins(database, query)):
        return planned_search(database, query)[1].count()
    return count_found(*_mine_indirectly(database, query, _MOST_CANDIDATES))


def _is_direct(query: Query) -> bool:
    """Whether what the depth-first search reports is the result."""
    goal = query.goal
    return not (goal.top_k or query.twins) and goal.kind != "generators" and goal.algorithm != "apriori"


def _with_twins(database: Database, query: Query) -> Query:
    goal = query.goal
    if goal.kind == "generators" or goal.algorithm == "apriori" or (goal.kind == "all" and not goal.top_k):
        return query
    optional = _eligible(database, query) & ~_is_among(database, query.required)
    return query._replace(twins=find_twins(database, query.min_counts, optional))


def _is_among(database: Database, values: pa.Array) -> Any:
    item_counts = database.item_counts
    return (find_rows([item_counts.values], len(item_counts.values), [values]) >= 0)[item_counts.entry_values]


def _eligible(database: Database, query: Query) -> Any:
    item_counts, eligible = database.item_counts, ~_is_among(database, query.excluded)
    if query.goal.kind == "generators":
        eligible &= item_counts.counts < item_counts.totals[item_counts.entry_groups]
    if query.twins:
        # One of the top k has at most k more items than it must. With a later twin, k others would beat it.
        goal = query.goal
        needed = 2 * goal.top_k + goal.min_len + len(query.required) if goal.kind == "all" else 1
        eligible &= query.twins.places < needed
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
    if query.twins and goal.kind == "maximal":  # the threshold defines them
        dictionary, found = _list_and_filter(database, query, limit)
    elif goal.kind == "generators" or goal.algorithm == "apriori" or (query.twins and goal.kind == "closed"):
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
        dictionary, found = _list_and_filter(
            database, query._replace(min_counts=min_counts), _MOST_CANDIDATES
        )
        kept = found.persist("Mining")
        return (dictionary, kept), count_found(dictionary, kept)

    first_counts = np.where(first_counts > 0, first_counts, database.item_counts.totals)
    return top_k.descend(attempt, query.goal.top_k, first_counts, query.min_counts)


def _list_and_filter(database: Database, query: Query, limit: int) -> tuple[Dictionary, Partitions[Baskets]]:
    """All that reach the threshold. The small sets are needed too, so lengths and `require` apply last."""
    goal, runner, limit = query.goal, database.runner, max(limit, _MOST_CANDIDATES)
    any_length = query._replace(goal=goal._replace(min_len=1, top_k=0))
    unfiltered = any_length._replace(required=query.required[:0], twins=None)
    if goal.algorithm == "apriori":
        dictionary = _dictionary(database, unfiltered)
        found = runner.local.scatter(list(apriori(database, dictionary, unfiltered.goal)))
    elif query.twins:
        dictionary, (searched, search) = (
            _dictionary(database, unfiltered),
            planned_search(database, any_length),
        )
        restore = query.twins.restorer(database, searched, dictionary)
        found = search.list_up_to(limit).persist("Mining").map(each_many(restore))
    else:
        dictionary, search = planned_search(database, unfiltered)
        found = keep_generators(runner, search.list_up_to(limit).persist("Mining"))
    is_required, required = dictionary.is_among(query.required), len(query.required)

    def select(sets: Baskets) -> Baskets:
        fits = (sets.lengths >= goal.min_len) & (sets.lengths <= goal.max_len)
        return where(sets, fits & (sum_rows(sets, is_required[sets.items]) == required))

    return dictionary, found.map(each(select))


def sizes_of(dictionary: Dictionary, sets: Baskets) -> Sizes:
    shapes, counts = np.unique(dictionary.group_of(sets) << 32 | sets.lengths, return_counts=True)
    return Counter(
        {divmod(shape, 1 << 32): n for shape, n in zip(shapes.tolist(), counts.tolist(), strict=True)}
    )


def count_found(dictionary: Dictionary, found: Partitions[Baskets]) -> Sizes:
    return found.map(each(partial(sizes_of, dictionary))).reduce(add_counters, "Counting patterns")
