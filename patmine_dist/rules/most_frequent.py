"""The k most frequent rules, from about as many of the most frequent itemsets.

Itemsets rank by count, then length, then items, and rules by count, then antecedent, then consequent. So no
rule of an unlisted itemset can come before a *frontier* that follows from the last listed one. More itemsets
are listed until each group has k rules before its frontier, or has no more itemsets.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from patmine_dist.engine.arrays import places_in_runs, sort_rows, to_arrow
from patmine_dist.engine.batches import join
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, keep_items, starts_of, take
from patmine_dist.kernels.structs import Int64s
from patmine_dist.rules.batch import Rules
from patmine_dist.rules.itemset_sources import Itemsets

Found = tuple[Dictionary, Partitions[Rules]]


def rules_if_settled(
    k: int, longest_consequent: int | None, count: int, itemsets: Itemsets, rules: Partitions[Rules]
) -> tuple[Found | None, int]:
    """An attempt for `top_k.widen`. Each group's best itemsets and rules are in one batch, the best first."""
    dictionary, rules = itemsets.dictionary, rules.persist("Deriving rules")
    last = concatenate(itemsets.persisted.map(each(partial(_in_place, dictionary, count))).collect("Mining"))
    frontiers, add = _frontiers(dictionary, last, longest_consequent), partial(_add, len(dictionary.totals))
    settled = rules.map(each(partial(_before, dictionary, frontiers))).reduce(add, "Counting rules")
    is_settled = (settled[dictionary.group_of(last)] >= k).all()
    return (dictionary, rules) if is_settled else None, count * len(last.weights)


def _in_place(dictionary: Dictionary, place: int, sets: Baskets) -> Baskets:
    return take(sets, np.flatnonzero(places_in_runs(dictionary.group_of(sets)) == place - 1))


def _frontiers(dictionary: Dictionary, last: Baskets, longest_consequent: int | None) -> Rules:
    """With one item on the right, the set's own best rule. Otherwise the least that a later rule could be."""
    if longest_consequent == 1:
        is_right = np.zeros(len(last.items), bool)
        is_right[last.starts[1:] - 1] = True
        return Rules(keep_items(last, ~is_right), keep_items(last, is_right), last.weights, {})
    lengths = np.maximum(last.lengths - (longest_consequent or 2**31), 1)
    least = np.repeat(dictionary.group_starts[dictionary.group_of(last)], lengths).astype(np.int32)
    no_items = keep_items(last, np.zeros(len(last.items), bool))
    return Rules(Baskets(starts_of(lengths), least, last.weights), no_items, last.weights, {})


def _before(dictionary: Dictionary, frontiers: Rules, rules: Rules) -> Int64s:
    """For each group, how many of its rules do not come after its frontier."""
    both = join([rules._replace(known={}), frontiers])
    groups = both.groups(dictionary)
    order = sort_rows([to_arrow(groups), *both.tie_breakers])  # stable, so a frontier follows its equal
    is_frontier, counts = order >= len(rules.freq), np.zeros(len(dictionary.totals), np.int64)
    counts[groups[order[is_frontier]]] = places_in_runs(groups[order])[is_frontier]
    return counts


def _add(group_count: int, counts: Iterator[Int64s]) -> Int64s:
    return sum(counts, np.zeros(group_count, np.int64))
