"""Estimate the number of frequent itemsets without mining them, by following a sample down the search tree.

This is Knuth's estimator with many probes at once: one scan counts the children of the sampled sets,
and each child stands for as many sets as its parent did. It is exact while a level fits the sample.
"""

import numpy as np

from patmine_dist.engine.arrays import places_in_runs
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.apriori import count_candidates
from patmine_dist.engine.itemsets.family import encode
from patmine_dist.engine.runner import each
from patmine_dist.kernels.itemsets.baskets import Baskets

_CANDIDATES_PER_SCAN = 200_000
MOST_LEVELS = 40


def estimate_sizes(database: Database, dictionary: Dictionary, max_len: int) -> list[float]:
    """The estimated number of frequent itemsets of 1, 2, ... items, for at most `MOST_LEVELS` sizes."""
    stores, rng = database.blocks.map(each(lambda block: encode(dictionary, block))), np.random.default_rng(0)
    sets, parents = np.arange(len(dictionary.counts), dtype=np.int32)[:, None], dictionary.groups
    weights, sizes = np.ones(len(sets)), list[float]()
    while len(sets) and len(sizes) < min(max_len, MOST_LEVELS):
        sizes.append(float(weights.sum()))
        siblings = places_in_runs(parents)  # a set grows by the last item of each sibling before it
        merit = weights * siblings.astype(float) ** 2
        chances = np.minimum(merit * _CANDIDATES_PER_SCAN / max(merit @ siblings, 1), 1)
        if siblings.sum() <= _CANDIDATES_PER_SCAN:
            chances = np.minimum(siblings, 1.0)
        chosen = np.flatnonzero(rng.random(len(sets)) < chances)
        parents = np.repeat(chosen, siblings[chosen])
        added = sets[parents - siblings[parents] + places_in_runs(parents), 0]
        sets, weights = np.column_stack([added, sets[parents]]), weights[parents] / chances[parents]
        candidates = Baskets(np.arange(len(sets) + 1) * sets.shape[1], sets.ravel(), parents)
        counts = count_candidates(stores, candidates, len(dictionary.counts), "Sampling the search tree")
        is_frequent = counts >= dictionary.min_counts[dictionary.groups[added]]
        sets, weights, parents = sets[is_frequent], weights[is_frequent], parents[is_frequent]
    return sizes
