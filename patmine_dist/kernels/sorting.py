"""Sorting and hashing for short runs of integers, in place."""

from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.machine import bit_length, shift_right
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
