"""The sizes of a kernel's buffers. This module imports nothing heavy."""

from typing import NamedTuple


class Buffers(NamedTuple):
    """How much the search does between pauses. Results never depend on it."""

    record_words: int = 1 << 18
    frame_words: int = 1 << 12
    work: int = 1 << 26
    batch_rows: int = 1 << 16
    is_tight: bool = False  # whether a frame gets no more than it asks for, so that an overrun shows
