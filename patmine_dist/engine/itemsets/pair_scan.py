"""The scan that counts pairs. It tells what each prefix will cost, and which items matter to it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.runner import Partitions
from patmine_dist.kernels.itemsets.baskets import Baskets, narrow, starts_of
from patmine_dist.kernels.itemsets.pairs import NOT_COUNTED, PairCounts, add_pairs, no_pairs
from patmine_dist.kernels.structs import Int64s


class Pairs(NamedTuple):
    counts: PairCounts
    offsets: Int64s
    is_exact: Any  # per rank
    firsts: Int64s  # per rank, the first rank of its group

    def partners(self, rank: int) -> Int64s:
        """The counts, or upper bounds, of this rank with each earlier one of its group."""
        return self.counts.table[self.offsets[rank] + self.firsts[rank] : self.offsets[rank] + rank]

    def frequent_cells(self, min_counts: Int64s) -> Any:
        """Which cells of the table may be frequent, given each rank's threshold."""
        exact = np.flatnonzero(self.is_exact)
        thresholds = np.full(len(self.counts.table), min_counts[~self.is_exact].min(initial=2**62))
        own_rows = np.repeat(min_counts[exact], exact - self.firsts[exact])
        thresholds[: len(own_rows)] = own_rows
        return self.counts.table >= thresholds


def scan_pairs(
    stores: Partitions[Baskets], dictionary: Dictionary, exact_cells: int, shared_cells: int, both_sides: bool
) -> Pairs:
    """The most popular items get `exact_cells`. The others share `shared_cells`, or are not counted."""
    ranks, firsts = np.arange(len(dictionary.counts)), dictionary.group_starts[dictionary.groups]
    widths = ranks - firsts
    by_merit = np.argsort(-dictionary.counts / (widths + 1), kind="stable")
    is_exact = np.zeros(len(ranks), bool)
    is_exact[by_merit[np.cumsum(widths[by_merit]) <= exact_cells]] = True
    starts = starts_of(widths * is_exact)
    size, offsets = int(starts[-1]), np.where(is_exact, starts[:-1] - firsts, NOT_COUNTED)
    if shared_cells and not is_exact.all():
        offsets = np.where(is_exact, offsets, size + ranks * 0x9E3779B1 % shared_cells - firsts)
        size += shared_cells + int(widths.max())
    empty = partial(no_pairs, size, len(ranks))

    def count(blocks: Iterator[Baskets]) -> Iterator[PairCounts]:
        counts = empty()
        for block in blocks:
            add_pairs(block, offsets, both_sides, counts)
        yield counts

    def merge(partial_counts: Iterator[PairCounts]) -> PairCounts:
        total = empty()
        for counts in partial_counts:
            for into, addend in zip(total, counts, strict=True):
                np.add(into, addend, out=into, dtype=np.int64, casting="unsafe")
        return PairCounts(*map(narrow, total))

    counts = stores.map(count).reduce(merge, "Counting pairs")
    return Pairs(PairCounts(*(array.astype(np.int64) for array in counts)), offsets, is_exact, firsts)
