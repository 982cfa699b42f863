"""Number, hash and group the values of a column."""

from typing import Any

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.machine import pointer
from patmine_dist.kernels.sorting import mix
from patmine_dist.kernels.structs import Int32s, Int64s


@kernel
def number_values(values: Any, lowest: int, table: Int32s, codes: Int32s, first_rows: Int32s) -> int:
    """Number integers in order of first appearance. `table` has a zero for each of their range.

    Returns how many are distinct.
    """
    source, slots, target, count = pointer(values), pointer(table), pointer(codes), 0
    for row in range(len(values)):
        slot = source[row] - lowest
        if not slots[slot]:
            first_rows[count] = row
            count += 1
            slots[slot] = count
        target[row] = slots[slot] - 1
    return count


@kernel
def hash_slices(starts: Int64s, data: Any, hashes: Int64s) -> None:
    """Hash each `data[starts[n]:starts[n + 1]]`."""
    cells = pointer(data)
    for row in range(len(hashes)):
        state = 0
        for place in range(starts[row], starts[row + 1]):
            state = mix(state, cells[place])
        hashes[row] = state


@kernel
def order_by_code(codes: Int32s, next_place: Int64s, order: Int64s) -> None:
    """The second pass of a counting sort. `next_place` begins as the start of each code's rows."""
    places, target = pointer(next_place), pointer(order)
    for row in range(len(codes)):
        target[places[codes[row]]] = row
        places[codes[row]] += 1
