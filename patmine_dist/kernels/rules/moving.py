"""Derive rules from rules, by moving one item from the antecedent to the consequent."""

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.structs import Int64s


@kernel
def _move(
    left: Baskets, right: Baskets, rows: Int64s, cells: Int64s, new_left: Baskets, new_right: Baskets
) -> None:
    for new in range(len(rows)):
        row, moved = rows[new], left.items[cells[new]]
        old, copy = (
            skip(pointer(left.items), left.starts[row]),
            skip(pointer(new_left.items), new_left.starts[new]),
        )
        for place in range(new_left.starts[new + 1] - new_left.starts[new]):
            copy[place] = old[place + (old[place] >= moved)]
        old, copy = (
            skip(pointer(right.items), right.starts[row]),
            skip(pointer(new_right.items), new_right.starts[new]),
        )
        smaller = 0
        for place in range(right.starts[row + 1] - right.starts[row]):
            copy[place + (old[place] > moved)] = old[place]
            smaller += old[place] < moved
        copy[smaller] = moved


def move_items(
    antecedents: Baskets, consequents: Baskets, rows: Int64s, cells: Int64s
) -> tuple[Baskets, Baskets]:
    """For each row and cell of its antecedent, both sides after that item has moved. They stay ascending."""

    def resized(side: Baskets, change: int) -> Baskets:
        starts = starts_of(side.lengths[rows] + change)
        return Baskets(starts, np.empty(starts[-1], np.int32), np.zeros(len(rows), np.int64))

    sides = resized(antecedents, -1), resized(consequents, 1)
    _move(antecedents, consequents, rows, cells, *sides)
    return sides
