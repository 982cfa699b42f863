"""What differs from the window before. Every rule of either window is counted in both."""

from typing import NamedTuple

import numpy as np

from patmine_dist.engine.batches import where
from patmine_dist.kernels.itemsets.baskets import Baskets, sum_rows
from patmine_dist.kernels.itemsets.lookup import counts_of, index_sets
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.evidence import Evidence
from patmine_dist.retail.analysis.margins import Margins
from patmine_dist.retail.analysis.mining import Questions
from patmine_dist.retail.analysis.statistics import binomial_p
from patmine_dist.retail.tables import CHANGES
from patmine_dist.rules.hypotheses import q_values

_SUPPORTING = 0.01  # the p-value at which a second test supports a change


class Changes(NamedTuple):
    questions: Questions
    now: Evidence
    before: Evidence
    kinds: Int64s  # positions in CHANGES
    q_values: Floats


def _spelled_out(rules: Questions, *leading: Int64s) -> Baskets:
    """Each rule as one row: the leading numbers, its consequent, and its antecedent."""
    sets, head = rules.antecedents.sets, np.column_stack([*leading, rules.consequents])
    items = np.insert(sets.items, np.repeat(sets.starts[:-1], head.shape[1]), head.ravel())
    return Baskets(
        sets.starts + head.shape[1] * np.arange(len(sets.starts)), items, np.ones_like(sets.weights)
    )


def only_in(previous: Questions, current: Questions) -> Questions:
    if not len(previous.consequents):
        return previous
    before, now = (
        _spelled_out(rules, rules.antecedents.levels, rules.antecedents.stores)
        for rules in (previous, current)
    )
    return where(previous, counts_of(index_sets(now), before) == 0)


def find_changes(
    rules: Questions,
    now: Evidence,
    before: Evidence,
    margins: tuple[Margins, Margins],
    searched: Floats,
    rate: float,
) -> Changes:
    """If nothing changed, a count over both windows splits like coin tosses: by the windows'
    expected counts if the affinity is the same, and by their baskets if the sales are."""
    is_comparable = (now.baskets > 0) & (before.baskets > 0)
    rules, searched = where(rules, is_comparable), searched[is_comparable]
    now, before = where(now, is_comparable), where(before, is_comparable)
    scopes, both, share = (
        rules.antecedents.scopes,
        now.freq + before.freq,
        now.baskets / (now.baskets + before.baskets),
    )
    items = _spelled_out(rules)
    keys, codes = np.unique(
        np.repeat(rules.antecedents.stores, items.lengths) << 32 | items.items, return_inverse=True
    )
    (sold, baskets), (sold_before, baskets_before) = (
        (own.items.of(keys), own.baskets[keys >> 32]) for own in margins
    )
    has_moved = binomial_p(sold, sold + sold_before, baskets / (baskets + baskets_before)) <= _SUPPORTING

    def any_item(flags: np.ndarray) -> np.ndarray:
        return sum_rows(items, flags[codes]) > 0

    affinity = q_values(
        binomial_p(now.freq, both, now.expected / np.maximum(now.expected + before.expected, 1e-300)),
        scopes,
        searched,
    )
    volume = q_values(binomial_p(now.freq, both, share), scopes, searched)
    # A pair that only sells more keeps its confidence, although its lift must fall.
    by_antecedent = now.antecedent_freq / np.maximum(now.antecedent_freq + before.antecedent_freq, 1)
    is_stronger = now.freq * before.expected > before.freq * now.expected
    confidence_agrees = (binomial_p(now.freq, both, by_antecedent) <= _SUPPORTING) & (
        is_stronger == (now.freq > both * by_antecedent)
    )
    has_shifted, is_up = (volume <= rate) & any_item(has_moved), now.freq > both * share
    tests = {
        "new": (any_item((sold_before == 0) & has_moved), volume),
        "no longer sold": (any_item((sold == 0) & has_moved), volume),
        "affinity changed": ((affinity <= rate) & confidence_agrees, affinity),
        "sold more": (has_shifted & is_up, volume),
        "sold less": (has_shifted, volume),
    }
    applies = [flags for flags, _ in tests.values()]
    kinds = np.select(applies, [CHANGES.index(name) for name in tests], -1)
    return where(
        Changes(rules, now, before, kinds, np.select(applies, [q for _, q in tests.values()])), kinds >= 0
    )
