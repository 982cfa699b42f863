"""The search for sequences without limits on time, over suffixes or bitmaps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import ENTERED, NO_ROOM, SKIPPED, Walk
from patmine_dist.kernels.growth.walk import compile_walk
from patmine_dist.kernels.machine import popcount
from patmine_dist.kernels.sequences import bide, bitmaps, events, suffixes
from patmine_dist.kernels.sequences.cells import END, Cells, Sequences, to_cells
from patmine_dist.kernels.sequences.events import Prefix, find_holders
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int64s


@routine
def _enter(own: Sequences, walk: Walk, parent: Prefix, index: int, prefix: Prefix) -> int:
    if own.word_count:
        return bitmaps.enter(own, walk, parent, index, prefix)
    return events.enter_bucket(own, walk, parent, index, prefix)


@routine
def _longest_rest(own: Sequences, prefix: Prefix) -> int:
    """The most items that can follow the prefix in any record."""
    longest = rest = 0
    for occurrence in range(0, prefix.occurrence_words, 2):
        place, record = prefix.occurrences[occurrence] + 1, prefix.occurrences[occurrence + 1]
        if not own.word_count:
            rest = 0
            while prefix.cells[place + rest] != END:
                rest += 1
        else:  # the record's items, less one for each element up to the first match
            passed = 64 * (place - 1 - own.word_starts[record]) + popcount(~prefix.afters[occurrence >> 1])
            rest = own.beginnings[2 * record + 2] - own.beginnings[2 * record] - 1 - passed + own.has_sets
        longest = max(longest, rest)
    return longest


@routine
def _expand(own: Sequences, walk: Walk, prefix: Prefix) -> bool:
    if 0 < prefix.size < walk.min_len - 1 and prefix.size + _longest_rest(own, prefix) < walk.min_len:
        return True
    return bitmaps.expand(own, walk, prefix) if own.word_count else suffixes.expand(own, walk, prefix)


@routine
def _enter_unless_absorbed(own: Sequences, walk: Walk, parent: Prefix, index: int, prefix: Prefix) -> int:
    if _enter(own, walk, parent, index, prefix) == NO_ROOM:
        return NO_ROOM
    return SKIPPED if bide.is_absorbed_for_good(own, walk, prefix) else ENTERED


@routine
def _expand_and_judge(own: Sequences, walk: Walk, prefix: Prefix) -> bool:
    if not _expand(own, walk, prefix):
        return False
    prefix.is_result = prefix.depth > 0 and not bide.has_extension(own, walk, prefix)
    bide.drop_absorbed_children(own, walk, prefix)
    return True


_ALL = compile_walk(_expand, _enter, find_holders)
_CLOSED_OR_MAXIMAL = compile_walk(_expand_and_judge, _enter_unless_absorbed, find_holders)


@dataclass(frozen=True)
class PrefixSpan(Grower):
    """Links are times, of which only the order matters."""

    def kernel(self, kind: str) -> tuple[Callable[[Any, Walk, Any], int], type]:
        return _ALL if kind == "all" else _CLOSED_OR_MAXIMAL, Prefix

    def trim(self, records: Records) -> Records:
        records = events.in_order(records)
        return records._replace(links=(records.links != np.roll(records.links, 1)).astype(np.int64))

    def prepare(self, records: Records, label_count: int, empty: Allocator) -> Cells:
        return bitmaps.with_bitmaps(to_cells(records, label_count, empty), empty)

    def start(self, prepared: Cells) -> Sequences:
        return prepared.fill(Sequences())

    def implied_patterns(self, code: Int64s, min_len: int) -> int:
        return events.distinct_parts(code, min_len)
