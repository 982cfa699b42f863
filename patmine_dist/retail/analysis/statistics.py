"""Tests and intervals. Among an antecedent's baskets, those with the consequent are a sum of
independent chances. It is treated as binomial, which has the wider tails (Hoeffding, 1956)."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc

from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.evidence import Evidence
from patmine_dist.rules.hypotheses import q_values

_Z = 1.959963984540054  # for 95%


class Verdicts(NamedTuple):
    adjusted_lift: Floats
    adjusted_lift_low: Floats
    adjusted_lift_high: Floats
    p_value: Floats
    q_value: Floats


def binomial_p(hits: Int64s, trials: Int64s, chance: Floats) -> Floats:
    """Twice the tail on the side where the hits lie."""
    chance = np.clip(np.nan_to_num(chance, nan=0.5), 1e-12, 1 - 1e-12)
    is_high = hits > trials * chance
    extreme, chance = np.where(is_high, hits, trials - hits), np.where(is_high, chance, 1 - chance)
    return np.where(
        extreme > 0, np.minimum(2 * betainc(np.maximum(extreme, 1), trials - extreme + 1, chance), 1), 1
    )


def share_interval(hits: Any, trials: Any) -> tuple[Floats, Floats]:
    """Wilson's score interval, with continuity correction."""

    def end(shifted: Floats, side: int) -> Floats:
        spread = _Z * np.sqrt(shifted * (trials - shifted) / np.maximum(trials, 1) + _Z**2 / 4)
        return np.clip((shifted + _Z**2 / 2 + side * spread) / (trials + _Z**2), 0, 1)

    return end(np.maximum(hits - 0.5, 0), -1), end(np.minimum(hits + 0.5, trials), 1)


def adjusted_lift(evidence: Evidence) -> Floats:
    """NaN where the rule could not have occurred."""
    is_possible = evidence.expected > 0
    return np.where(is_possible, evidence.freq / np.where(is_possible, evidence.expected, 1), np.nan)


def judge(evidence: Evidence, scopes: Int64s, searched: Any, tolerance: float) -> Verdicts:
    """With many baskets any flaw of the model is significant, so the test is for a lift beyond the
    tolerance.
    """
    chance = np.maximum(evidence.expected / np.maximum(evidence.antecedent_freq, 1), 1e-12)
    low, high = share_interval(evidence.freq, evidence.antecedent_freq)
    confidence = evidence.freq / np.maximum(evidence.antecedent_freq, 1)
    nearest = np.clip(confidence, chance / (1 + tolerance), chance * (1 + tolerance))
    p_values = binomial_p(evidence.freq, evidence.antecedent_freq, nearest)
    return Verdicts(
        adjusted_lift(evidence), low / chance, high / chance, p_values, q_values(p_values, scopes, searched)
    )
