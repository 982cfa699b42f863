"""How values cross Spark: serialised, and cut into rows small enough for any Arrow batch of 10,000.

Spark 3.5 sizes batches by rows alone, so whole blocks as rows would overflow them.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_arrow, to_mask, view_of
from patmine_dist.engine.serialising import deserialise, serialise

SCHEMA = pa.schema([("key", pa.int32()), ("is_last", pa.bool_()), ("data", pa.binary())])
_CHUNK_BYTES = 1 << 14
_BATCH_BYTES = 1 << 24  # so that no offset comes near 2 GiB, however large the value


def to_chunks(value: Any, key: int) -> Iterator[pa.RecordBatch]:
    data = serialise(value)
    for first in range(0, len(data), _BATCH_BYTES):
        part = data[first : first + _BATCH_BYTES]
        cuts = np.append(np.arange(0, len(part), _CHUNK_BYTES), len(part)).astype(np.int32)
        is_last = to_arrow((first + cuts[1:].astype(np.int64) == len(data)).view(np.int8)).cast(pa.bool_())
        chunks = pa.Array.from_buffers(pa.binary(), len(is_last), [None, *map(pa.py_buffer, (cuts, part))])
        keys = to_arrow(np.full(len(is_last), key, np.int32))
        yield pa.RecordBatch.from_arrays([keys, is_last, chunks], schema=SCHEMA)


def from_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    """The chunks of each value must follow one another. An error among the values is raised."""
    waiting: list[memoryview] = []
    for batch in filter(len, batches):
        chunks = batch["data"].cast(pa.large_binary())
        _, offsets, data = chunks.buffers()
        starts, first = np.frombuffer(offsets, np.int64)[chunks.offset :], 0
        for end in (np.flatnonzero(to_mask(batch["is_last"])) + 1).tolist():
            last = memoryview(data)[starts[first] : starts[end]]
            value = deserialise(b"".join([*waiting, last]) if waiting else last)
            if isinstance(value, Exception):
                raise value
            yield value
            waiting, first = [], end
        if first < len(batch):
            waiting.append(memoryview(data)[starts[first] : starts[len(batch)]])


def with_keys(chunks: pa.Table, *keys: int) -> Iterator[pa.RecordBatch]:
    """The chunks that have one of these keys, without a copy."""
    for batch in chunks.to_batches():
        is_wanted = np.isin(view_of(batch["key"]), keys).view(np.int8)
        for first, end in np.flatnonzero(np.diff(is_wanted, prepend=0, append=0)).reshape(-1, 2).tolist():
            yield batch[first:end]


def keys_for_partitions(count: int) -> list[int]:
    """For each partition, a key that `repartition(count, key)` sends there (Spark's Murmur3, seed 42)."""

    def rotate(words: Any, bits: int) -> Any:
        return words << np.uint32(bits) | words >> np.uint32(32 - bits)

    keys = np.arange(64 * count, dtype=np.uint32)
    hashed = rotate(keys * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593) ^ np.uint32(42)
    hashed = (rotate(hashed, 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        hashed = (hashed ^ hashed >> np.uint32(shift)) * np.uint32(factor)
    return list(map(int, np.unique(hashed.view(np.int32) % count, return_index=True)[1]))
