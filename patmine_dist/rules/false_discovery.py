"""Benjamini and Hochberg's q-values, within each group, without gathering the p-values in one place.

A rule's q-value is the least `p * searched / rank` from its own rank on. A histogram cuts the
p-values into ranges, and tells each range its first rank. Each is ranked by itself, and then
hears the least value of the ranges after it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from patmine_dist.engine.arrays import places_in_runs
from patmine_dist.engine.batches import join, route
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.engine.tally import Tally, merge_tallies, tally
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.itemsets.lookup import owners
from patmine_dist.kernels.structs import Int64s
from patmine_dist.rules.batch import Rules
from patmine_dist.rules.hypotheses import q_values
from patmine_dist.rules.measures import Floats

_BUCKET_BITS = 18  # a float's exponent and its first seven binary places


def _buckets(groups: Int64s, p_values: Floats) -> Int64s:
    return groups << _BUCKET_BITS | np.where(p_values > 0, (p_values.view(np.int64) >> 45) + 1, 0)


def _rank_range(dictionary: Dictionary, histogram: Tally, searched: Floats, rules: Rules) -> Rules:
    """Give the rules their q-values as far as this range can tell."""
    groups, p_values, ranks = rules.groups(dictionary), rules.known["p_value"], starts_of(histogram.counts)
    firsts = ranks[np.searchsorted(histogram.keys, np.arange(len(searched) + 1) << _BUCKET_BITS)]

    def ranks_of(rows: Int64s) -> Int64s:
        buckets = _buckets(groups[rows], p_values[rows])
        earlier = ranks[np.searchsorted(histogram.keys, buckets)] - firsts[groups[rows[0]]]
        return earlier + places_in_runs(buckets) + 1

    hypotheses = np.maximum(np.diff(firsts), searched)[groups]
    return rules._replace(known=rules.known | {"q_value": q_values(p_values, groups, hypotheses, ranks_of)})


def add_q_values(
    rules: Partitions[Rules], dictionary: Dictionary, searched: Floats, partitions: int
) -> Partitions[Rules]:
    """Of the rules `searched` in a group, those that were not found count as p = 1."""

    def test(batch: Rules) -> Rules:
        return batch._replace(known={"p_value": batch.counts(dictionary).measure("p_value")})

    def buckets_of(batch: Rules) -> Int64s:
        return _buckets(batch.groups(dictionary), batch.known["p_value"])

    tested = rules.map(each(test)).persist("Testing rules")
    histograms = tested.map(each(lambda batch: tally(buckets_of(batch))))
    histogram = histograms.reduce(merge_tallies, "Ranking p-values")
    # A p-value that underflows is common, and its q-value is zero in whichever range it lands.
    loads = starts_of(histogram.counts * (histogram.keys % (1 << _BUCKET_BITS) > 0))
    cuts = np.searchsorted(loads, np.arange(1, partitions) * loads[-1] // partitions)
    range_starts = np.append(histogram.keys, 2**62)[cuts]

    def send(batch: Rules) -> Iterator[tuple[int, Rules]]:
        ranges = np.searchsorted(range_starts, buckets_of(batch), side="right")
        return route(
            batch, np.where(batch.known["p_value"] > 0, ranges, owners(batch.antecedents, partitions)[0])
        )

    def rank(pairs: Iterator[tuple[int, Rules]]) -> Iterator[tuple[int, Rules]]:
        if arrived := list(pairs):
            yield (
                arrived[0][0],
                _rank_range(dictionary, histogram, searched, join([batch for _, batch in arrived])),
            )

    def least_by_group(pair: tuple[int, Rules]) -> tuple[int, Floats]:
        least, counted = np.ones(len(dictionary.totals)), pair[1].known["p_value"] > 0
        np.minimum.at(least, pair[1].groups(dictionary)[counted], pair[1].known["q_value"][counted])
        return pair[0], least

    ranked = (
        tested.map(each_many(send))
        .shuffle(partitions, "Ranking p-values")
        .map(rank)
        .persist("Ranking p-values")
    )
    least = np.ones((partitions + 1, len(dictionary.totals)))
    for position, values in ranked.map(each(least_by_group)).collect("Ranking p-values"):
        least[position] = values
    return ranked.map(each(partial(_cap, dictionary, np.minimum.accumulate(least[::-1])[::-1])))


def _cap(dictionary: Dictionary, least_from: Floats, pair: tuple[int, Rules]) -> Rules:
    position, rules = pair
    capped = np.minimum(rules.known["q_value"], least_from[position + 1, rules.groups(dictionary)])
    return rules._replace(known=rules.known | {"q_value": capped})
