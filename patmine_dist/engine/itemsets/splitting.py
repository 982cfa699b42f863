"""Estimate what each prefix will cost, and split the heavy ones.

A unit is a prefix and its extensions by the items below a limit. It splits on its rarest
extension `j` into the part with `j` and the part without, each limited to the items below `j`.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.itemsets.pair_scan import Pairs
from patmine_dist.kernels.itemsets.pairs import ROW_CELLS

SECONDS_PER_CELL = 1e-8
_SECONDS_PER_PATTERN = 1e-8
_SPLITS_PER_TASK = 16
_EXPONENTS = np.array([0, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])[:, None]


class Unit(NamedTuple):
    prefix: tuple[int, ...]  # descending
    limit: int
    support: float  # estimated
    size: float  # cells in its conditional database, estimated
    seconds: float  # of search, estimated
    split_at: int  # -1 if a split would gain nothing


class Estimator(NamedTuple):
    pairs: Pairs
    counts: Any  # per rank
    min_counts: Any  # per rank
    max_len: int
    both_sides: bool

    def unit(self, prefix: tuple[int, ...], limit: int, support: float) -> Unit:
        first, min_count = self.pairs.firsts[prefix[0]], self.min_counts[prefix[0]]
        known = [rank for rank in prefix if rank >= limit and self.pairs.is_exact[rank]]
        together = np.array([self.pairs.partners(rank)[: limit - first] for rank in known])
        bounds = together.min(axis=0) * (np.arange(first, limit) != np.array(prefix)[:, None]).all(axis=0)
        tail = np.flatnonzero(bounds >= min_count)
        shares = (together / self.counts[known, None]).max(axis=0)[tail]

        size = float(self.pairs.counts.cells[prefix[0]])
        if not self.both_sides:
            rows = min(support, self.pairs.counts.rows[prefix[0]], 2.0 ** min(len(tail), 60))
            size = min(size, rows * (ROW_CELLS + len(prefix) + shares.sum()))
        # Splitting on a perfect extension would do the same search twice.
        split_at = (
            first + int(tail[-1]) if len(tail) and shares[-1] < 1 and len(prefix) < self.max_len else -1
        )
        patterns = _patterns(shares[shares < 1], support / min_count, self.max_len - len(prefix))
        return Unit(prefix, limit, support, size, patterns * _SECONDS_PER_PATTERN, split_at)

    def split(self, unit: Unit) -> tuple[Unit, Unit]:
        item, first = unit.split_at, self.pairs.firsts[unit.prefix[0]]
        known = [rank for rank in unit.prefix if rank > item and self.pairs.is_exact[rank]]
        share = max(self.pairs.partners(rank)[item - first] / self.counts[rank] for rank in known)
        longer = tuple(sorted((*unit.prefix, item), reverse=True))
        return self.unit(longer, item, unit.support * share), self.unit(unit.prefix, item, unit.support)


def _patterns(shares: Any, slack: float, most_items: int) -> float:
    """Chernoff's bound on how many sets of independent items keep a share of `1 / slack` or more."""
    likeliest = np.sort(shares)[-64:]
    logs = np.log1p(likeliest**_EXPONENTS).sum(axis=1) + _EXPONENTS[:, 0] * np.log(slack)
    return float(np.exp(min(logs.min(), max(most_items, 0) * np.log(len(shares) + 1))))


def split_heavy(
    estimator: Estimator, units: list[Unit], most_seconds: float, most_size: float, spare_seconds: float
) -> list[Unit]:
    """Split while a unit is too large, or too slow and `spare_seconds` can pay for one more projection.

    What is still too large after some splits for each task's worth of cells is left to spill.
    """

    def entry(unit: Unit) -> tuple[bool, float, Unit]:
        return unit.size <= most_size, -unit.seconds, unit

    heap, settled = sorted(map(entry, units)), []
    spare_splits = _SPLITS_PER_TASK * sum(unit.size for unit in units) / most_size
    while heap:
        unit = heapq.heappop(heap)[2]
        price = estimator.pairs.counts.cells[unit.prefix[0]] * SECONDS_PER_CELL + 1e-4
        too_large = unit.size > most_size and spare_splits > 0 and not estimator.both_sides
        if unit.split_at >= 0 and (too_large or (unit.seconds > most_seconds and price <= spare_seconds)):
            spare_seconds, spare_splits = spare_seconds - price, spare_splits - too_large
            for half in estimator.split(unit):
                heapq.heappush(heap, entry(half))
        else:
            settled.append(unit)
    return settled
