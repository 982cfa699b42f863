"""Derive rules from itemsets, one consequent length at a time (Agrawal and Srikant's ap-genrules).

Moving an item to the consequent never raises confidence, so only confident rules are grown further.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.batches import where
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.kernels.itemsets.baskets import Baskets, keep_items, sum_rows
from patmine_dist.kernels.rules.moving import move_items
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import item_values
from patmine_dist.patterns.options import exact_number
from patmine_dist.rules.batch import Rules
from patmine_dist.rules.itemset_sources import Itemsets
from patmine_dist.rules.measures import ratio_at_least
from patmine_dist.rules.options import RuleOptions
from patmine_dist.rules.subset_counts import with_counts

_CELLS_PER_BATCH = 1 << 19


class Roles(NamedTuple):
    """Per item id, where an item may and must stand."""

    fits_left: Any
    fits_right: Any
    is_required: Any
    required_count: int
    is_excluded: Any


def roles_of(dictionary: Dictionary, options: RuleOptions) -> Roles:
    def values(keyword: str) -> pa.Array:
        return item_values(keyword, getattr(options, keyword), dictionary.values.type)

    def fits(side: str, other: str) -> Any:
        allowed = getattr(options, f"allow_{side}") is None or dictionary.is_among(values(f"allow_{side}"))
        allowed |= dictionary.is_among(values(f"require_{side}"))
        return (
            allowed
            & ~dictionary.is_among(values(f"require_{other}"))
            & ~dictionary.is_among(values("exclude"))
        )

    required = item_values("require", options.required, dictionary.values.type)
    return Roles(
        fits("antecedent", "consequent"),
        fits("consequent", "antecedent"),
        dictionary.is_among(required),
        len(required),
        dictionary.is_among(values("exclude")),
    )


def are_searched(dictionary: Dictionary, roles: Roles, options: RuleOptions, sets: Baskets) -> Any:
    """Which sets a search of the baskets with these options would have given. Saved ones may be more."""
    is_searched = sets.weights >= dictionary.min_counts[dictionary.group_of(sets)]
    is_searched &= sets.lengths <= (options.max_len or 2**62)
    if roles.required_count or roles.is_excluded.any():
        is_searched &= sum_rows(sets, roles.is_required[sets.items]) == roles.required_count
        is_searched &= sum_rows(sets, roles.is_excluded[sets.items]) == 0
    return is_searched


def _seeds(
    dictionary: Dictionary, roles: Roles, options: RuleOptions, longest: int, sets: Baskets
) -> Iterator[Rules]:
    """Each usable set, with the items that cannot stand on the left already on the right."""
    is_usable = are_searched(dictionary, roles, options, sets) & (sets.lengths >= max(options.min_len, 2))
    if (is_forced := ~roles.fits_left[sets.items]).any():
        is_usable &= sum_rows(sets, is_forced & ~roles.fits_right[sets.items]) == 0
        is_usable &= sum_rows(sets, is_forced) <= np.minimum(longest, sets.lengths - 1)
    uncounted = sets._replace(weights=np.zeros_like(sets.weights))
    rules = Rules(keep_items(uncounted, ~is_forced), keep_items(uncounted, is_forced), sets.weights, {})
    yield where(rules, is_usable & (rules.consequents.lengths == 0))
    if is_forced.any():
        yield where(rules, is_usable & (rules.consequents.lengths > 0))


def _grow(roles: Roles, length: int, rules: Rules) -> Iterator[Rules]:
    """Pass the rules on, and add those with `length` items on the right. Items move in ascending order."""
    left, right = rules.antecedents, rules.consequents
    if len(right.items):
        yield rules
    last_moved = np.full(len(rules.freq), -1)
    np.maximum.at(
        last_moved,
        np.repeat(np.arange(len(rules.freq)), right.lengths),
        np.where(roles.fits_left[right.items], right.items, -1),
    )
    last_moved[(right.lengths != length - 1) | (left.lengths == 1)] = 2**31
    rows = np.repeat(np.arange(len(rules.freq)), left.lengths)
    cells = np.flatnonzero(roles.fits_right[left.items] & (left.items > last_moved[rows]))
    step = max(_CELLS_PER_BATCH // int(left.lengths.max(initial=1)), 1)
    for first in range(0, len(cells), step):
        moved = cells[first : first + step]
        yield Rules(*move_items(left, right, rows[moved], moved), rules.freq[rows[moved]], {})


def _confident(bound: Fraction, rules: Rules) -> Rules:
    return where(rules, ratio_at_least([rules.freq], [rules.antecedents.weights], bound)) if bound else rules


def _count_single(item_counts: Int64s, rules: Rules) -> Rules:
    return with_counts(rules, "consequents", item_counts[rules.consequents.items])


def _lifted(dictionary: Dictionary, bound: Fraction, rules: Rules) -> Iterator[Rules]:
    if bound:
        above = [rules.freq, dictionary.totals[rules.groups(dictionary)]]
        rules = where(
            rules, ratio_at_least(above, [rules.antecedents.weights, rules.consequents.weights], bound)
        )
    if len(rules.freq):
        yield rules


def induce(itemsets: Itemsets, options: RuleOptions, longest_set: int) -> Partitions[Rules]:
    dictionary, roles = itemsets.dictionary, roles_of(itemsets.dictionary, options)
    longest = max(min(options.max_consequent_len or longest_set, longest_set - 1), 1)
    confident = each(partial(_confident, exact_number("min_confidence", options.min_confidence or 0)))
    rules = itemsets.sets.map(each_many(partial(_seeds, dictionary, roles, options, longest)))
    for length in range(1, longest + 1):
        rules = itemsets.subset_counts.attach(
            rules.map(each_many(partial(_grow, roles, length))), "antecedents"
        ).map(confident)
    if longest == 1:
        rules = rules.map(each(partial(_count_single, itemsets.item_counts)))
    else:
        rules = itemsets.subset_counts.attach(rules, "consequents")
    return rules.map(each_many(partial(_lifted, dictionary, exact_number("min_lift", options.min_lift or 0))))
