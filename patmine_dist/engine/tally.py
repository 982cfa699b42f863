"""Counts of integer keys that add up across partitions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.arrays import add_up
from patmine_dist.engine.batches import fold, join
from patmine_dist.kernels.structs import Int64s


class Tally(NamedTuple):
    keys: Int64s  # distinct and ascending
    counts: Int64s

    def of(self, keys: Any) -> Int64s:
        """The count of each key, or 0."""
        return np.append(self.counts, 0)[positions(self.keys, keys)]

    def between(self, first: int, end: int) -> slice:
        return slice(*np.searchsorted(self.keys, [first, end]))


def positions(ascending: Int64s, keys: Any) -> Int64s:
    """Where each key is, or -1."""
    places = np.searchsorted(ascending, keys)
    return np.where(np.append(ascending, -(2**62))[places] == keys, places, -1)


def tally(keys: Any) -> Tally:
    return Tally(*np.unique(keys.astype(np.int64), return_counts=True))


def merge_tallies(tallies: Iterable[Tally]) -> Tally:
    def merged(waiting: list[Tally]) -> Tally:
        keys, counts = join(waiting)
        distinct, codes = np.unique(keys, return_inverse=True)
        return Tally(distinct, add_up(codes, counts, len(distinct)))

    return fold(tallies, merged, lambda each: len(each.keys), Tally(*np.empty((2, 0), np.int64)))
