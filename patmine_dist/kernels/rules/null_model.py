"""Fit baskets without affinities: the most random ones with given sizes and given item totals.

A basket of k items is then drawn with a chance proportional to the product of their weights
(conditional Bernoulli sampling). Items with equal totals get equal weights, and form a class.
"""

import math

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.compiling import kernel, routine
from patmine_dist.kernels.structs import Int64s

Floats = NDArray[np.float64]

LARGEST_SIZE = 2000  # larger baskets are modelled as this size
_RUN_IN = 20  # sizes past the largest, over which the backward recursion forgets its rough start
_ROUNDS = 60


@routine
def _fill_ratios(weights: Floats, members: Int64s, ratios: Floats, spare: Floats) -> None:
    """`ratios[k]` becomes e(k) / e(k - 1), for the elementary symmetric polynomials e of all weights."""
    for size in range(len(ratios)):
        ratios[size] = 0.0
    ratios[0], added = math.inf, 0
    for own in range(len(weights)):
        weight = weights[own]
        for _ in range(members[own]):
            added += 1
            top = min(added, len(ratios) - 1)
            for size in range(top):
                spare[size] = (ratios[size + 1] + weight) / (1 + weight / ratios[size])
            for size in range(top):
                ratios[size + 1] = spare[size]


@routine
def _fill_chances(weight: float, ratios: Floats, chances: Floats, own: int) -> None:
    """The chance of one item in a basket of each size. Each direction is used where it damps errors."""
    top, size = len(ratios) - 2, 1
    while size <= top and weight <= ratios[size]:
        chances[size, own] = weight / ratios[size] * (1 - chances[size - 1, own])
        size += 1
    if size <= top:
        chances[top, own] = weight / (weight + math.sqrt(ratios[top] * ratios[top + 1]))
    for larger in range(top, size, -1):
        chances[larger - 1, own] = 1 - chances[larger, own] * ratios[larger] / weight


@kernel
def _fit(
    totals: Floats,
    members: Int64s,
    baskets: Int64s,
    weights: Floats,
    ratios: Floats,
    spare: Floats,
    chances: Floats,
) -> None:
    for _ in range(_ROUNDS):
        _fill_ratios(weights, members, ratios, spare)
        settled = True
        for own in range(len(totals)):
            _fill_chances(weights[own], ratios, chances, own)
            fitted = variance = 1e-12
            for size in range(len(baskets)):
                fitted += baskets[size] * chances[size, own]
                variance += baskets[size] * chances[size, own] * max(1 - chances[size, own], 0)
            gap = totals[own] - fitted
            if abs(gap) > 1e-3 + 2e-3 * math.sqrt(variance):
                settled = False
            weights[own] *= math.exp(min(max(0.75 * gap / (variance + 1e-4), -2), 2))  # Newton's step, damped
        if settled:
            return


def fit_chances(totals: Int64s, members: Int64s, baskets_by_size: Int64s) -> Floats:
    """The chance that a basket of each size (rows) holds a given item of each class (columns)."""
    top = min(len(baskets_by_size) - 1 + _RUN_IN, int(members.sum()))
    targets: Floats = totals.astype(float) * (
        baskets_by_size @ np.arange(len(baskets_by_size)) / (totals @ members)
    )
    weights, chances = (
        targets / (baskets_by_size[1:].sum() - targets + 1e-4),
        np.zeros((top + 1, len(totals))),
    )
    _fit(targets, members, baskets_by_size, weights, np.empty(top + 2), np.empty(top + 2), chances)
    return np.clip(chances, 0, 1)
