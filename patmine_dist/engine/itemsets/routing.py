"""Bring itemsets together with their subsets, wherever those were found."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from patmine_dist.engine.batches import bunches, route, row_count
from patmine_dist.engine.runner import Partitions, Runner, T, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, take
from patmine_dist.kernels.itemsets.lookup import SetIndex, index_sets, owners

_COPIES = 16  # about how much larger than its sets a shuffle of subsets is, once unpacked


def partitions_for(runner: Runner, sets: Partitions[Baskets]) -> int:
    """One means that the sets are few enough to go whole to every task."""
    tuning = current_tuning()
    if runner.can_share(sets):
        return 1
    return max(runner.parallelism, 2, math.ceil(_COPIES * sets.nbytes / (4 * tuning.task_cells)))


def meet_subsets(
    sets: Partitions[Baskets], count: int, visit: Callable[[SetIndex, Baskets], Iterable[T]]
) -> Partitions[T]:
    """Call `visit(index, batch)` so that each set meets each of its subsets one item smaller in exactly
    one index.
    """
    if count == 1:
        index = index_sets(concatenate(sets.collect("Indexing itemsets")))
        return sets.map(each_many(lambda batch: visit(index, batch)))

    def send(batch: Baskets) -> Iterator[tuple[int, tuple[bool, Baskets]]]:
        of_sets, of_subsets = owners(batch, count)
        rows, targets = np.divmod(
            np.unique(np.repeat(np.arange(len(of_sets)), batch.lengths) * count + of_subsets), count
        )
        yield from ((target, (True, part)) for target, part in route(batch, of_sets))
        yield from ((target, (False, part)) for target, part in route(take(batch, rows), targets))

    def receive(pairs: Iterator[tuple[int, tuple[bool, Baskets]]]) -> Iterator[T]:
        arrived = [value for _, value in pairs]
        index = index_sets(concatenate([part for is_owned, part in arrived if is_owned]))
        yield from visit(index, concatenate([part for is_owned, part in arrived if not is_owned]))

    return (
        sets.map(lambda batches: map(concatenate, bunches(batches, row_count, 1 << 14)))
        .map(each_many(send))
        .shuffle(count, "Looking up subsets")
        .map(receive)
    )
