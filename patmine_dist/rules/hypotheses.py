"""How many rules a search has tested in effect, and Benjamini and Hochberg's q-values for that many."""

from collections.abc import Callable
from typing import Any

import numpy as np

from patmine_dist.kernels.structs import Int64s
from patmine_dist.rules.measures import Floats


def hypothesis_count(antecedents: Any, items: Any, longer_consequents: Any = 0) -> Floats:
    """Each frequent antecedent with each frequent consequent: another item, or a longer set.

    The thresholds keep the rules that chance favoured, so counting only those would find all significant.
    """
    return np.asarray(antecedents, float) * (items - 1 + longer_consequents)


def q_values(
    p_values: Floats, groups: Int64s, hypotheses: Any, ranks_of: Callable[[Int64s], Int64s] | None = None
) -> Floats:
    """Within each group. `hypotheses` is given for each row, and those that are not listed count as p = 1.

    If these are only some of the p-values, `ranks_of` places a group's rows, in ascending order, among all.
    """
    order, result = np.argsort(groups, kind="stable"), np.empty_like(p_values)
    for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        rows = group[np.argsort(p_values[group])]
        ranks = ranks_of(rows) if ranks_of and len(rows) else np.arange(1, len(rows) + 1)
        steps = p_values[rows] * (np.maximum(hypotheses[rows], len(rows)) / ranks)
        result[rows] = np.minimum(np.minimum.accumulate(steps[::-1])[::-1], 1)
    return result
