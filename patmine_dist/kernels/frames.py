"""The memory of one level of a depth-first search. Python gives it, and the kernel deals it out.

A frame has the fields `memory`, `room` and `used`, and its search has `room_wanted`.
"""

from typing import Any

from patmine_dist.kernels import positions
from patmine_dist.kernels.buffers import Buffers
from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.machine import as_int32s, skip
from patmine_dist.kernels.structs import Int32s, Int64s

DONE, PAUSED, NEEDS_ROOM = range(3)  # why a search returns to Python
_ROUNDING = 8  # words for odd numbers of half words, and for entries that are one past the end
_SPARE_WORDS = 56  # lie behind a frame's room, unless it is tight


def room_for(wanted: int, ample: int, buffers: Buffers) -> tuple[int, int]:
    """The room that a frame gets, and the words of its memory. Untouched pages are free."""
    positions.check_positions(wanted, "words for the occurrences of one pattern")
    room = min(ample, positions.MOST_POSITIONS)
    return (wanted, wanted) if buffers.is_tight else (room, room + _SPARE_WORDS)


@routine
def has_room(search: Any, frame: Any, words: int) -> bool:
    """Whether the frame can take `words` more. If not, Python enlarges it and the step is redone."""
    search.room_wanted = frame.used + words + _ROUNDING
    return search.room_wanted <= frame.room


@routine
def take_int64s(frame: Any, count: int) -> Int64s:
    frame.used += count
    return skip(frame.memory, frame.used - count)


@routine
def take_int32s(frame: Any, count: int) -> Int32s:
    return as_int32s(take_int64s(frame, (count + 1) >> 1))
