"""Structured records, and lists of integers, in flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.spilling import Allocator, in_memory
from patmine_dist.kernels.structs import Int32s, Int64s


def cells_of(starts: Int64s, rows: Any) -> tuple[Int64s, Int64s]:
    """The starts that these rows would have alone, and where their cells are now."""
    lengths = starts[rows + 1] - starts[rows]
    own = starts_of(lengths)
    return own, np.repeat(starts[rows] - own[:-1], lengths) + np.arange(own[-1])


def _end_to_end(parts: Sequence[Any], empty: Allocator) -> Any:
    return np.concatenate(parts, out=empty(sum(map(len, parts)), parts[0].dtype))


class Lists(NamedTuple):
    """List `n` is `values[starts[n]:starts[n + 1]]`."""

    starts: Int64s
    values: Int64s

    @staticmethod
    def empty(count: int) -> "Lists":
        return Lists(np.zeros(count + 1, np.int64), np.empty(0, np.int64))

    @staticmethod
    def concatenate(parts: Sequence["Lists"]) -> "Lists":
        lengths = np.concatenate([part.lengths for part in parts])
        return Lists(starts_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.starts)

    @property
    def owners(self) -> Int64s:
        """The list of each value."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def take(self, rows: Any) -> "Lists":
        starts, cells = cells_of(self.starts, rows)
        return Lists(starts, self.values[cells])

    def extended(self, last_values: Int64s) -> "Lists":
        """Each list with one more value."""
        starts = self.starts + np.arange(len(self.starts))
        return Lists(starts, np.insert(self.values, self.starts[1:], last_values))


class Records(NamedTuple):
    """Record `r` has the cells `starts[r]:starts[r + 1]`, and stands for `weights[r]` records.

    A cell is a label and a link, which places it in the record: an event's time, a node's depth,
    an edge's two ends. A label that is too rare to matter is -1.
    """

    starts: Int64s
    labels: Int32s
    links: Int64s
    weights: Int64s
    groups: Int64s
    marks: Int64s  # the record's position among the ids, or its weight signed by its class

    @staticmethod
    def concatenate(parts: Sequence["Records"], empty: Allocator = in_memory) -> "Records":
        if len(parts) == 1 and empty is in_memory:
            return parts[0]
        lengths = np.concatenate([np.empty(0, np.int64), *(part.lengths for part in parts)])
        columns = zip(*(part[1:] for part in [NO_RECORDS, *parts]), strict=True)
        return Records(starts_of(lengths), *(_end_to_end(column, empty) for column in columns))

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.starts)

    def take(self, rows: Any) -> "Records":
        starts, cells = cells_of(self.starts, rows)
        per_record = (column[rows] for column in (self.weights, self.groups, self.marks))
        return Records(starts, self.labels[cells], self.links[cells], *per_record)

    def between(self, first: int, end: int) -> "Records":
        cells = slice(self.starts[first], self.starts[end])
        per_record = (column[first:end] for column in (self.weights, self.groups, self.marks))
        return Records(
            self.starts[first : end + 1] - cells.start, self.labels[cells], self.links[cells], *per_record
        )

    def keep_cells(self, is_kept: Any) -> "Records":
        starts = starts_of(is_kept)[self.starts]
        return self._replace(starts=starts, labels=self.labels[is_kept], links=self.links[is_kept])

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as the narrowest integers that fit."""
        return _widen, tuple(map(narrow_signed, (self.lengths, *self[1:])))


def narrow_signed(numbers: Any) -> Any:
    return numbers.astype(np.min_scalar_type(min(int(numbers.min(initial=-1)), ~int(numbers.max(initial=0)))))


def _widen(lengths: Any, labels: Any, *others: Any) -> Records:
    return Records(starts_of(lengths), labels.astype(np.int32), *(other.astype(np.int64) for other in others))


NO_RECORDS = _widen(*np.empty((6, 0), np.int64))
