"""Hashes of Arrow values that are the same in every process, however the values are stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import canonical, factorize, is_text, list_parts, to_mask, view_of
from patmine_dist.kernels.numbering import hash_slices
from patmine_dist.kernels.structs import Int64s

_ODD = np.uint64(0x9E3779B97F4A7C15)
_NULL = 0x5851F42D4C957F2D


def hash_rows(columns: Sequence[pa.Array], row_count: int) -> Int64s:
    """Each step can be undone, so the values of a single column of numbers never collide."""
    state = np.zeros(row_count, np.uint64)
    for column in columns:
        state += _words(column).view(np.uint64)
        state *= _ODD
        state ^= state >> np.uint64(32)
        state *= _ODD
    return state.view(np.int64)


def _words(values: pa.Array) -> Int64s:
    stored = values.type
    if pa.types.is_dictionary(stored):
        codes, distinct = factorize(values)
        return _words(distinct)[codes]
    if values.null_count == len(values):
        return np.full(len(values), _NULL)
    words = _valid_words(values)
    return np.where(to_mask(values.is_valid()), words, _NULL) if values.null_count else words


def _valid_words(values: pa.Array) -> Int64s:
    stored, count = values.type, len(values)
    if pa.types.is_struct(stored):
        return hash_rows(values.flatten(), count)
    if pa.types.is_list(stored) or pa.types.is_large_list(stored):
        starts, elements = list_parts(values)
        return _of_slices(starts, _words(elements), np.int64)
    if is_text(stored):
        _, offsets, data = values.buffers()
        width = np.int32 if stored in (pa.string(), pa.binary()) else np.int64
        starts = np.frombuffer(offsets, width, values.offset + count + 1)[values.offset :].astype(np.int64)
        return _of_slices(starts, data or b"", np.uint8)
    if pa.types.is_boolean(stored):
        return to_mask(values).astype(np.int64)
    if pa.types.is_primitive(stored) and stored.bit_width <= 64:
        return view_of(canonical(values)).astype(np.int64, copy=False)
    if pa.types.is_decimal(stored) or pa.types.is_fixed_size_binary(stored):
        starts = (values.offset + np.arange(count + 1)) * stored.byte_width
        return _of_slices(starts, values.buffers()[1], np.uint8)
    return np.zeros(count, np.int64)  # Such a column is only passed along, and is never a key.


def _of_slices(starts: Int64s, data: Any, dtype: Any) -> Int64s:
    hashes = np.empty(len(starts) - 1, np.int64)
    hash_slices(starts, np.frombuffer(memoryview(data).toreadonly(), dtype), hashes)
    return hashes
