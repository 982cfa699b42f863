"""Rules with their evidence and verdicts: those that were mined, and substitutes."""

from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.arrays import add_up, factorize, places_in_runs, to_arrow, to_numpy
from patmine_dist.engine.batches import pick, where
from patmine_dist.engine.tally import Tally
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.evidence import Evidence
from patmine_dist.retail.analysis.margins import Margins
from patmine_dist.retail.analysis.mining import Questions, ScopedSets
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.statistics import Verdicts, judge
from patmine_dist.rules.hypotheses import hypothesis_count

_FAR_BELOW = 0.8
_LEAST_EXPECTED = 1.5  # by plain independence; below it, even a pair never seen tells nothing


class Findings(NamedTuple):
    questions: Questions
    evidence: Evidence
    verdicts: Verdicts


def _by_scope(scopes: Int64s, amounts: Any) -> Tally:
    keys, codes = np.unique(scopes, return_inverse=True)
    return Tally(keys, add_up(codes, amounts, len(keys)))


def searched(shop: Shop, itemsets: ScopedSets, questions: Questions) -> Floats:
    """For each rule, how many its scope's search could have found."""
    codes, distinct = factorize(to_arrow(questions.antecedents.scopes))
    asked, lengths, scopes = to_numpy(distinct, np.int64), itemsets.sets.lengths, itemsets.scopes
    is_cross = asked >> 32 == shop.cross_level  # where any of the store's sets and items can meet

    def count(amounts: Any) -> Int64s:
        in_store = _by_scope(itemsets.stores, amounts).of(asked & 0xFFFFFFFF)
        return np.where(is_cross, in_store, _by_scope(scopes, amounts).of(asked))

    return hypothesis_count(count(lengths < shop.config.mining.max_len), count(lengths == 1))[codes]


def judged_rules(shop: Shop, itemsets: ScopedSets, questions: Questions, evidence: Evidence) -> Findings:
    return Findings(
        questions,
        evidence,
        judge(
            evidence,
            questions.antecedents.scopes,
            searched(shop, itemsets, questions),
            shop.config.mining.lift_tolerance,
        ),
    )


def popular_pairs(shop: Shop, itemsets: ScopedSets, margins: Margins) -> tuple[Questions, Int64s]:
    """Each pair of a scope's most popular items that could be shown to be rare, the rarer item first.

    Also how many pairs each one's scope has.
    """
    singles = where(itemsets, itemsets.sets.lengths == 1)
    singles = pick(singles, np.lexsort((singles.sets.items, -singles.sets.weights, singles.scopes)))
    singles = where(singles, places_in_runs(singles.scopes) < shop.config.mining.popular_items)
    places, counts, nothing = places_in_runs(singles.scopes), singles.sets.weights, np.empty(0, np.int64)
    totals, pairs = margins.baskets[singles.stores], [(nothing, nothing)]
    for place in range(places.max(initial=0)):
        rarer = np.flatnonzero(places > place)
        other = rarer - places[rarer] + place
        is_telling = counts[rarer] * (counts[other] / totals[rarer]) >= _LEAST_EXPECTED
        pairs.append((rarer[is_telling], other[is_telling]))
    rarer, other = map(np.concatenate, zip(*pairs, strict=True))
    pair_counts = _by_scope(singles.scopes, places).of(singles.scopes[rarer])
    return Questions(pick(singles, rarer), singles.sets.items[other]), pair_counts


def substitutes(shop: Shop, pairs: Questions, pair_counts: Int64s, evidence: Evidence) -> Findings:
    verdicts = judge(evidence, pairs.antecedents.scopes, pair_counts, shop.config.mining.lift_tolerance)
    is_rare = (verdicts.q_value <= shop.config.mining.false_discovery_rate) & (
        verdicts.adjusted_lift_high < _FAR_BELOW
    )
    return where(Findings(pairs, evidence, verdicts), is_rare)
