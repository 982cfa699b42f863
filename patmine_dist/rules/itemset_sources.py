"""The itemsets that rules are drawn from: freshly mined, or given with their baskets."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.apriori import recount
from patmine_dist.engine.itemsets.mining import Query, mine_itemsets, relevant
from patmine_dist.engine.itemsets.routing import partitions_for
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, merge_rows, take
from patmine_dist.kernels.itemsets.lookup import index_sets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.itemsets.recount import given_itemsets, name_sets
from patmine_dist.rules.subset_counts import Recounted, SharedIndex, Shuffled, SubsetCounts

_SECONDS_PER_ITEM = 3e-7  # to make a rule with the item on its right
_SETS_PER_TASK = 1 << 16


class Itemsets(NamedTuple):
    dictionary: Dictionary
    sets: Partitions[Baskets]
    persisted: Partitions[Baskets]  # the same sets, in this process if they are few
    item_counts: Int64s  # per item id; 0 if unknown
    subset_counts: SubsetCounts


def _by_id(dictionary: Dictionary) -> Int64s:
    return dictionary.counts[dictionary.ranks]


def gathered(
    runner: Runner,
    dictionary: Dictionary,
    kept: Partitions[Baskets],
    item_counts: Int64s,
    counts: SubsetCounts | None,
) -> Itemsets:
    """Without `counts`, the sets hold their own subsets."""
    if (partitions := partitions_for(runner, kept)) > 1:
        spread = runner.host(kept)
        return Itemsets(dictionary, spread, kept, item_counts, counts or Shuffled(spread, partitions))
    return from_sets(
        runner, dictionary, concatenate(kept.collect("Fetching the itemsets")), item_counts, counts
    )


def from_sets(
    runner: Runner, dictionary: Dictionary, sets: Baskets, item_counts: Int64s, counts: SubsetCounts | None
) -> Itemsets:
    """Tasks take turns over stripes of the sets, so that long and short ones spread evenly."""
    runner = runner.for_work(len(sets.items) * _SECONDS_PER_ITEM)
    count = runner.parallelism * min(max(len(sets.weights) // _SETS_PER_TASK // runner.parallelism, 1), 4)

    def scattered(onto: Runner) -> Partitions[Baskets]:
        return onto.scatter(range(count)).map(
            each(
                lambda task: take(sets, np.flatnonzero(np.arange(len(sets.weights)) // 1024 % count == task))
            )
        )

    return Itemsets(
        dictionary,
        scattered(runner),
        scattered(runner.local),
        item_counts,
        counts or SharedIndex(index_sets(sets)),
    )


def mined(database: Database, query: Query, limit: int) -> Itemsets:
    dictionary, found = mine_itemsets(relevant(database, query), query, limit)
    kept = found.persist("Mining")
    if query.goal.kind in ("all", "generators") and not len(query.required) and query.goal.min_len == 1:
        return gathered(database.runner, dictionary, kept, _by_id(dictionary), None)
    ids, item_counts = dictionary.ids_of(database.item_counts), np.zeros_like(dictionary.counts)
    # The dictionary counts only the baskets with the required items, and a rule needs all of them.
    item_counts[ids[ids >= 0]] = database.item_counts.counts[ids >= 0]
    return gathered(
        database.runner, dictionary, kept, item_counts, Recounted(partial(recount, database, dictionary))
    )


def given(database: Database, itemsets: Any, layout: Layout, min_counts: Int64s) -> Itemsets:
    """Any itemsets, counted afresh in the baskets."""
    dictionary, sets, _ = name_sets(
        database.item_counts, given_itemsets(itemsets, layout, database.item_counts)
    )
    sets = merge_rows([sets])
    sets, dictionary = (
        sets._replace(weights=recount(database, dictionary, sets)),
        dictionary._replace(min_counts=min_counts),
    )
    return from_sets(
        database.runner,
        dictionary,
        sets,
        _by_id(dictionary),
        Recounted(partial(recount, database, dictionary)),
    )
