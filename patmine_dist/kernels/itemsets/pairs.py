"""Count pairs of items in one horizontal scan, in a table of bounded size (Apriori's second level).

The pair of `i` and a more frequent item `j` is counted at `offsets[i] + j`. Popular items get a row
of their own. The rows of the others overlap, so their counts are upper bounds (as in PCY).
"""

from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.structs import Int64s

ROW_CELLS = 2  # what a row's start and weight add to its size
NOT_COUNTED = -(2**62)


class PairCounts(NamedTuple):
    """Every field adds up across partitions."""

    table: Int64s
    rows: Int64s  # per item, the rows that hold it
    cells: Int64s  # per item, the size of its conditional database before trimming


def no_pairs(table_size: int, item_count: int) -> PairCounts:
    return PairCounts(
        np.zeros(table_size, np.int64), np.zeros(item_count, np.int64), np.zeros(item_count, np.int64)
    )


@kernel
def add_pairs(baskets: Baskets, offsets: Int64s, both_sides: bool, counts: PairCounts) -> None:
    table, rows, cells = pointer(counts.table), pointer(counts.rows), pointer(counts.cells)
    for row in range(len(baskets.weights)):
        items = skip(pointer(baskets.items), baskets.starts[row])
        length, weight = baskets.starts[row + 1] - baskets.starts[row], baskets.weights[row]
        for place in range(length):
            item = items[place]
            rows[item] += 1
            cells[item] += ROW_CELLS + (length if both_sides else place + 1)
            if offsets[item] != NOT_COUNTED:
                partners = skip(table, offsets[item])
                for earlier in range(place):
                    partners[items[earlier]] += weight
