"""Sorting and hashing for short runs of integers, in place."""

from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.lanes import LANES, lanes_at_least
from patmine_dist.kernels.machine import bit_length, popcount, shift_right, skip
from patmine_dist.kernels.structs import Int32s

_GOLDEN_RATIO = -0x61C8864680B583EB  # 2^64 / phi, as a signed word


@routine
def sort(values: Int32s, count: int) -> None:
    """Shell sort, which is insertion sort for the short runs that are the rule here."""
    gap = 1
    while gap * 12 < count:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            value, place = values[end], end
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3


@routine
def sort_distinct(values: Int32s, count: int, target: Int32s) -> None:
    """Write distinct values in ascending order. `values` needs room for `LANES` more.

    A short run is sorted without a branch to mispredict: a value's place is the number of smaller ones.
    """
    if count > 192:
        for place in range(count):
            target[place] = values[place]
        sort(target, count)
        return
    for place in range(count, count + LANES):
        values[place] = -1
    for place in range(count):
        not_smaller = 0
        for first in range(0, count, LANES):
            not_smaller += popcount(lanes_at_least(skip(values, first), values[place]))
        target[count - not_smaller] = values[place]


@routine
def equal(left: Int32s, right: Int32s, count: int) -> bool:
    difference = 0
    for place in range(count):
        difference |= left[place] ^ right[place]
    return difference == 0


@routine
def mix(state: int, value: int) -> int:
    """Fold one more value into a hash."""
    return (state + shift_right(state, 29) + value + 1) * _GOLDEN_RATIO


@routine
def clear_hash_table(slots: Int32s, entries: int) -> int:
    """Empty a table of at most `4 * entries + 2` slots, and return the mask of its size."""
    size = 2 << bit_length(entries)
    for slot in range(size):
        slots[slot] = -1
    return size - 1


@routine
def first_slot(hashed: int, mask: int) -> int:
    return shift_right(hashed, 32) & mask
