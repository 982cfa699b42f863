"""Sequences under GSP's limits on gaps and span.

Each event knows the range of cells that may follow it, so the search never looks at a time. A
prefix keeps every cell where it can end, with the last cell that its span allows. No item is
dropped on the way down: under a greatest gap, one that is rare after a prefix may return later.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel, routine
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import Walk
from patmine_dist.kernels.growth.walk import compile_walk
from patmine_dist.kernels.machine import skip
from patmine_dist.kernels.sequences import events
from patmine_dist.kernels.sequences.events import OPENS_ELEMENT, Extensions, Prefix, ordered_bits
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int32s, Int64s, struct

# The first cell past the event's element, past its least gap, past its greatest gap, and past its span.
_ELEMENT, _NEAR, _FAR, _SPAN = range(4)
_NEVER = 2**63 - 1


@struct
class _Events(Extensions):
    labels: Int32s
    reaches: Int32s  # four for each cell
    starts: Int64s
    record_count: int


class _Prepared(NamedTuple):
    records: Records
    reaches: Int32s
    label_count: int


@kernel
def _find_reaches(starts: Int64s, times: Int64s, limits: Int64s, reaches: Int32s, column: int) -> None:
    for record in range(len(starts) - 1):
        past = starts[record]
        for cell in range(starts[record], starts[record + 1]):
            while past < starts[record + 1] and times[past] <= max(limits[cell], times[cell]):
                past += 1
            reaches[4 * cell + column] = past


@routine
def _following(own: _Events, prefix: Prefix, occurrence: int) -> tuple[int, int, int, int, int]:
    """An occurrence's record, then the cells that may join its element, and those that may open the next.

    A cell that two occurrences reach goes to the later, whose span ends no sooner.
    """
    if prefix.depth == 0:
        record = occurrence // 3
        return record, 0, 0, own.starts[record], own.starts[record + 1]
    mine = skip(prefix.occurrences, occurrence)
    reaches = skip(own.reaches, 4 * mine[0])
    end = min(reaches[_FAR], mine[2])
    if occurrence + 3 < prefix.occurrence_words:
        end = min(end, own.reaches[4 * mine[3] + _NEAR])
    return mine[1] + 0, mine[0] + 1, reaches[_ELEMENT] + 0, reaches[_NEAR] + 0, end + 0


@routine
def _deliver(own: _Events, prefix: Prefix, step: int, cell: int, record: int, span_end: int) -> None:
    cursor = own.cursors[step]
    prefix.buckets[cursor], prefix.buckets[cursor + 1], prefix.buckets[cursor + 2] = cell, record, span_end
    own.cursors[step] = cursor + 3 * (cursor != 0)


@routine
def _longest_rest(prefix: Prefix) -> int:
    longest = 0
    for occurrence in range(0, prefix.occurrence_words, 3):
        longest = max(longest, prefix.occurrences[occurrence + 2] - prefix.occurrences[occurrence] - 1)
    return longest


@routine
def _expand(own: _Events, walk: Walk, prefix: Prefix) -> bool:
    if prefix.depth == 0:
        prefix.occurrence_words = 3 * own.record_count
    elif prefix.size < walk.min_len - 1 and prefix.size + _longest_rest(prefix) < walk.min_len:
        return True
    labels, met_count, last_record = own.labels, 0, -1
    for occurrence in range(0, prefix.occurrence_words, 3):
        record, joining, joining_end, opening, opening_end = _following(own, prefix, occurrence)
        own.stamp += record != last_record
        weight, last_record = own.weights[record], record
        for cell in range(joining, joining_end):
            met_count = events.count_once(own, 2 * labels[cell], weight, met_count)
        for cell in range(opening, opening_end):
            met_count = events.count_once(own, 2 * labels[cell] + OPENS_ELEMENT, weight, met_count)
    walk.work_left -= prefix.occurrence_words
    if not events.list_children(own, walk, prefix, met_count, 0):
        return False
    for occurrence in range(0, prefix.occurrence_words if prefix.child_count else 0, 3):
        record, joining, joining_end, opening, opening_end = _following(own, prefix, occurrence)
        span_end = prefix.occurrences[occurrence + 2] + 0 if prefix.depth else 0
        for cell in range(joining, joining_end):
            _deliver(own, prefix, 2 * labels[cell], cell, record, span_end)
        for cell in range(opening, opening_end):
            own_end = span_end if prefix.depth else own.reaches[4 * cell + _SPAN]
            _deliver(own, prefix, 2 * labels[cell] + OPENS_ELEMENT, cell, record, own_end)
    events.close_buckets(own, prefix)
    return True


_resume = compile_walk(_expand, events.enter_bucket, events.find_holders)


@dataclass(frozen=True)
class TimedSpan(Grower):
    """Links are whole times, or the `ordered_bits` of fractional ones. The limits are inclusive."""

    is_whole: bool
    min_gap: float = 0
    max_gap: float | None = None
    max_span: float | None = None

    def kernel(self, kind: str) -> tuple[Callable[[Any, Walk, Any], int], type]:
        return _resume, Prefix

    def trim(self, records: Records) -> Records:
        return events.in_order(records)

    def prepare(self, records: Records, label_count: int, empty: Allocator) -> _Prepared:
        reaches = empty(4 * len(records.labels), np.int32)
        for column, length in enumerate([0, self.min_gap, self.max_gap, self.max_span]):
            limits = self._last_times(records.links, length, is_inclusive=column in (_FAR, _SPAN))
            _find_reaches(records.starts, records.links, limits, reaches, column)
        return _Prepared(records, reaches, label_count)

    def start(self, prepared: _Prepared) -> _Events:
        records = prepared.records
        own = events.with_scratch(_Events(), records.weights, prepared.label_count, 3)
        own.labels, own.reaches, own.starts, own.record_count = (
            records.labels,
            prepared.reaches,
            records.starts,
            len(records.weights),
        )
        return own

    def implied_patterns(self, code: Int64s, min_len: int) -> int:
        """Under a greatest gap, only items may go whose element keeps another."""
        return events.distinct_parts(
            code if self.max_gap is None else code[code & OPENS_ELEMENT == 0], min_len
        )

    def _last_times(self, links: Int64s, length: Any, *, is_inclusive: bool) -> Int64s:
        """For each time, the last one that is less than `length` later, or at most that much."""
        if length is None:
            return np.full_like(links, _NEVER)
        if not length:
            return links
        if self.is_whole:
            return np.minimum(links, _NEVER - length) + (length - (not is_inclusive))
        times = ordered_bits(links).view(np.float64)
        rounding = (np.abs(times) + length) * 2.0**-51  # so that 0.3 is 0.2 after 0.1
        return ordered_bits((times + length + (rounding if is_inclusive else -rounding)).view(np.int64))
