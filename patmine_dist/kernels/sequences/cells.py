"""Sequences without times, as one array of cells.

A cell is `4 * label`, plus 2 if the label does not return later in the sequence, plus 1 if it ends an
element. END stands before and after each sequence. So `[[0, 1], [0]]` is `END, 0, 7, 3, END`.
"""

from typing import Any, NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.sequences.events import Extensions, with_scratch
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int32s, Int64s, struct

ENDS_ELEMENT, IS_LAST, END = 1, 2, -1


@struct
class Sequences(Extensions):
    cells: Int32s
    beginnings: Int32s  # the occurrences of the empty pattern: each record's leading END, and its number
    record_count: int
    has_sets: int  # whether any element has several items
    label_count: int
    bits: Int64s  # see `bitmaps.py`: all words of one label, then of the next
    word_starts: Int64s  # per record
    word_count: int  # zero without bitmaps
    heads: Int64s  # where each element of the pattern begins in its code
    matches: Int32s  # two places for each holder and element, and two more


class Cells(NamedTuple):
    cells: Int32s
    beginnings: Int32s
    weights: Int64s
    label_count: int
    has_sets: bool
    bits: Int64s = np.zeros(0, np.int64)
    word_starts: Int64s = np.zeros(1, np.int64)

    def fill(self, own: Any) -> Any:
        """Make a `Sequences` struct ready for one thread."""
        own.cells, own.beginnings, own.has_sets = self.cells, self.beginnings, self.has_sets
        own.record_count, own.label_count = len(self.weights), self.label_count
        own.bits, own.word_starts, own.word_count = self.bits, self.word_starts, self.word_starts[-1]
        own.heads, own.matches = np.empty(len(self.cells), np.int64), np.empty(2 * len(self.cells), np.int32)
        return with_scratch(own, self.weights, self.label_count, 2)


@kernel
def _fill(records: Records, cells: Int32s, beginnings: Int32s, last_record: Int64s) -> bool:
    has_sets = False
    for record in range(len(records.weights) + 1):
        first = records.starts[record]
        cells[first + record], beginnings[2 * record], beginnings[2 * record + 1] = (
            END,
            first + record,
            record,
        )
    for record in range(len(records.weights)):
        ends = True
        for place in range(records.starts[record + 1] - 1, records.starts[record] - 1, -1):
            label = records.labels[place]
            cells[place + record + 1] = 4 * label + IS_LAST * (last_record[label] != record) + ends
            has_sets |= not ends
            last_record[label], ends = record, records.links[place] != 0
    return has_sets


def to_cells(records: Records, label_count: int, empty: Allocator) -> Cells:
    """A link must tell whether its event opens an element."""
    count = len(records.weights) + 1
    cells, beginnings = empty(len(records.labels) + count, np.int32), empty(2 * count, np.int32)
    has_sets = _fill(records, cells, beginnings, np.full(label_count, -1))
    return Cells(cells, beginnings, records.weights, label_count, has_sets)
