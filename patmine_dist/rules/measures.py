"""Every measure of a rule, derived from its four integer counts."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.rules.fisher import fisher_p
from patmine_dist.kernels.structs import Int64s

Floats = NDArray[np.float64]


class Counts:
    """The baskets with both sides, with the antecedent, with the consequent, and in all, as floats."""

    def __init__(self, freq: Int64s, antecedent: Int64s, consequent: Int64s, baskets: Int64s) -> None:
        self.integers = freq, antecedent, consequent, baskets
        self.both, self.left, self.right, self.total = (counts.astype(float) for counts in self.integers)

    @cached_property
    def excess(self) -> Floats:
        """`both * total - left * right`, subtracted exactly, so that independence gives zero."""
        fits = self.total.max(initial=0) < 3e9
        both, left, right, total = (counts if fits else counts.astype(object) for counts in self.integers)
        return (both * total - left * right).astype(float)

    def measure(self, name: str) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return _FORMULAS[name](self)


def _or_zero(numerator: Floats, denominator: Floats) -> Floats:
    return np.where(denominator == 0, 0, numerator / denominator)


_FORMULAS: dict[str, Callable[[Counts], Floats]] = {
    "freq": lambda c: c.both,
    "support": lambda c: c.both / c.total,
    "confidence": lambda c: c.both / c.left,
    "lift": lambda c: c.both * c.total / (c.left * c.right),
    "leverage": lambda c: c.excess / (c.total * c.total),
    "conviction": lambda c: np.where(
        c.both == c.left, np.inf, (c.total - c.right) * c.left / (c.total * (c.left - c.both))
    ),
    "jaccard": lambda c: c.both / (c.left + c.right - c.both),
    "cosine": lambda c: c.both / np.sqrt(c.left * c.right),
    "kulczynski": lambda c: c.both * (c.left + c.right) / (2 * c.left * c.right),
    "certainty": lambda c: _or_zero(c.excess, c.left * (c.total - c.right)),
    "zhang": lambda c: _or_zero(
        c.excess, np.maximum(c.both * (c.total - c.left), c.left * (c.right - c.both))
    ),
    "odds_ratio": lambda c: (
        c.both * (c.total - c.left - c.right + c.both) / ((c.left - c.both) * (c.right - c.both))
    ),
    "chi_squared": lambda c: _or_zero(
        c.total * c.excess**2, c.left * c.right * (c.total - c.left) * (c.total - c.right)
    ),
    "p_value": lambda c: fisher_p(*c.integers),
}


def ratio_at_least(above: list[Int64s], below: list[Int64s], bound: Fraction) -> Any:
    """Whether the product of `above` over that of `below` reaches the bound.

    Close calls are decided in integers.
    """
    ratios = np.prod(above, axis=0, dtype=float) / np.prod(below, axis=0, dtype=float)
    rounded = float(min(bound, Fraction(2**128)))
    reaches, close = ratios >= rounded, np.flatnonzero(np.abs(ratios - rounded) <= 1e-14 * rounded)
    top, bottom = (
        np.prod([counts[close].astype(object) for counts in side], axis=0) for side in (above, below)
    )
    reaches[close] = top * bound.denominator >= bottom * bound.numerator
    return reaches
