"""Keep each group's best k results."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import places_in_runs, sort_rows, to_arrow
from patmine_dist.engine.batches import Batch, fold, join, pick, route, row_count
from patmine_dist.engine.item_counts import ItemCounts
from patmine_dist.engine.pipeline import Sizes
from patmine_dist.engine.runner import Partitions, Runner, T, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import TooManyPatternsError, option
from patmine_dist.kernels.structs import Int64s

# Each row's group, and columns that put the best first.
Ranking = Callable[[Batch], tuple[Int64s, list[pa.Array]]]

_FIRST_STEP, _LARGEST_STEP = 0.02, 0.4


def kth_item_counts(item_counts: ItemCounts, eligible: Any, k: int, *, distinct: bool) -> Int64s:
    """Each group's k-th highest count among the eligible entries, or 0 if it has fewer."""
    groups, counts = item_counts.entry_groups[eligible], item_counts.counts[eligible]
    order = np.lexsort((-counts, groups))
    groups, counts = groups[order], counts[order]
    if distinct:
        is_new = (np.diff(groups, prepend=-1) != 0) | (np.diff(counts, prepend=-1) != 0)
        groups, counts = groups[is_new], counts[is_new]
    kth, is_kth = np.zeros(len(item_counts.totals), np.int64), places_in_runs(groups) == k - 1
    kth[groups[is_kth]] = counts[is_kth]
    return kth


def descend(
    attempt: Callable[[Int64s], tuple[T, Sizes]],
    k: int,
    first: Int64s,
    lowest: Int64s,
    descent: float | None = None,
) -> T:
    """Lower each group's threshold until it has k results: by the factor `descent`, or else with care.

    In dense data, a few percent can multiply the results. So a careful step is at most twice the last one,
    and ends where the last growth would lead to 2k results.
    """
    counts, before = np.maximum(first, lowest), np.zeros(len(lowest))
    steps = np.full(len(counts), _FIRST_STEP / 2)  # as logarithms
    while True:
        result, sizes = attempt(counts)
        found = np.zeros(len(counts))
        for (group, _), count in sizes.items():
            found[group] += count
        is_short = (found < k) & (counts > lowest)
        if not is_short.any():
            return result
        needed, grown = np.log(2 * k / (found + 1)), np.log((found + 1) / (before + 1))
        steps = np.minimum(steps * np.clip(needed / np.maximum(grown, 1e-9), 0.25, 2), _LARGEST_STEP)
        lowered = np.minimum((counts * (descent or np.exp(-steps))).astype(np.int64), counts - 1)
        counts, before = np.where(is_short, np.maximum(lowered, lowest), counts), found


def widen(attempt: Callable[[int], tuple[T | None, int]], k: int, exhaustive: Callable[[], T] | None) -> T:
    """Find the top k rules among ever more of the top patterns.

    `attempt` takes how many each group may list. It gives the result if they settle it, and their number.
    If they grow too many to rank, the `exhaustive` search takes over, which needs a threshold.
    """
    count = k
    while (tried := attempt(count))[0] is None:
        if tried[1] > current_tuning().candidates and count > 16 * k:
            if exhaustive:
                return exhaustive()
            raise TooManyPatternsError(
                f"The {tried[1]:,} most frequent patterns give fewer than {k:,} rules that meet the options. "
                f"Loosen those, or set {option('min_count')} to get the best rules that reach it."
            )
        count *= 4
    return tried[0]


def _keep_best(k: int, ranking: Ranking[Batch], batches: Iterator[Batch]) -> Iterator[Batch]:
    def best(waiting: list[Batch]) -> Batch:
        batch = join(waiting)
        groups, columns = ranking(batch)
        order = sort_rows([to_arrow(groups), *columns])
        return pick(batch, order[places_in_runs(groups[order]) < k])

    for first in batches:
        yield fold(batches, best, row_count, first, least=1 << 16)


def best_of(
    found: Partitions[Batch], k: int, ranking: Ranking[Batch], runner: Runner, group_count: int
) -> Partitions[Batch]:
    count, keep_best = min(runner.parallelism, max(group_count, 1)), partial(_keep_best, k, ranking)
    routed = found.map(keep_best).map(each_many(lambda batch: route(batch, ranking(batch)[0] % count)))
    return routed.shuffle(count, "Mining").map(lambda pairs: keep_best(batch for _, batch in pairs))
