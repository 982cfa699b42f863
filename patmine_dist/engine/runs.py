"""Cut a batch of lines into *runs*: neighbouring lines with one key."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import concatenate, factorize, factorize_rows, group_rows, to_arrow, view_of
from patmine_dist.engine.batches import bunches
from patmine_dist.engine.hashing import hash_rows
from patmine_dist.kernels.growth.records import cells_of
from patmine_dist.kernels.structs import Int64s


class RecordKey(NamedTuple):
    """The first `width` columns of a line name its record. With a null in a `required` one, it has none."""

    width: int
    required: Sequence[int]


class Runs(NamedTuple):
    """Run `n` is `lines[starts[n]:starts[n + 1]]`.

    For example, lines with the keys 7, 7, 9, 7 are three runs, with `starts=[0, 2, 3, 4]`.
    """

    lines: pa.RecordBatch
    starts: Int64s
    hashes: Int64s  # of each run's key

    def between(self, first: int, end: int) -> "Runs":
        starts = self.starts[first : end + 1]
        return Runs(self.lines[starts[0] : starts[-1]], starts - starts[0], self.hashes[first:end])

    def take(self, chosen: Int64s) -> "Runs":
        starts, rows = cells_of(self.starts, chosen)
        return Runs(self.lines.take(to_arrow(rows)), starts, self.hashes[chosen])

    def where(self, is_kept: Any) -> "Runs":
        return self if is_kept.all() else self.take(np.flatnonzero(is_kept))

    def as_records(self, key: RecordKey) -> pa.RecordBatch:
        """A row for each run: its key, and a list for each other column."""
        starts, columns = to_arrow(self.starts), self.lines.columns
        keys = [column.take(starts[:-1]) for column in columns[: key.width]]
        lists = [pa.LargeListArray.from_arrays(starts, column) for column in columns[key.width :]]
        return pa.RecordBatch.from_arrays([*keys, *lists], self.lines.schema.names)


def with_key(key: RecordKey, lines: pa.RecordBatch) -> pa.RecordBatch:
    """The lines that belong to a record."""
    columns = [lines.column(place) for place in key.required]
    if not any(column.null_count or getattr(column, "dictionary", column).null_count for column in columns):
        return lines
    return lines.filter(reduce(pc.and_, map(pc.is_valid, columns)))


def join_lines(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.RecordBatch.from_arrays(list(map(concatenate, columns)), batches[0].schema.names)


def cut_into_runs(key: RecordKey, batches: Iterable[pa.RecordBatch], least_lines: int) -> Iterator[Runs]:
    """Small batches are joined first, since each has a price in Python."""
    for bunch in bunches(filter(len, batches), len, least_lines):
        lines = bunch[0] if len(bunch) == 1 else join_lines(bunch)
        is_first = np.zeros(len(lines) + 1, bool)
        is_first[[0, -1]] = True
        for numbers in map(_as_numbers, lines.columns[: key.width]):
            is_first[1:-1] |= numbers[1:] != numbers[:-1]
        yield _hashed(key, lines, np.flatnonzero(is_first))


def regroup(key: RecordKey, batches: Sequence[pa.RecordBatch]) -> Runs:
    """One run for each key, in whatever order the lines come."""
    lines = join_lines(batches)
    codes, _, count = factorize_rows(lines.columns[: key.width], len(lines))
    starts, order = group_rows(codes, count)
    return _hashed(key, lines.take(to_arrow(order)), starts)


def _as_numbers(column: pa.Array) -> Any:
    """Numbers that are equal only where the values are."""
    stored = column.indices if pa.types.is_dictionary(column.type) else column
    return (
        view_of(stored)
        if pa.types.is_integer(stored.type) and not stored.null_count
        else factorize(column)[0]
    )


def _hashed(key: RecordKey, lines: pa.RecordBatch, starts: Int64s) -> Runs:
    firsts = to_arrow(starts[:-1])
    return Runs(
        lines, starts, hash_rows([column.take(firsts) for column in lines.columns[: key.width]], len(firsts))
    )
