"""How values cross Spark: pickled, and cut into rows small enough for any Arrow batch of 10,000.

Spark 3.5 sizes batches by rows alone, so whole blocks as rows would overflow them.
"""

import pickle
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

SCHEMA = pa.schema(
    [
        ("key", pa.int32()),
        ("value", pa.int64()),
        ("piece", pa.int32()),
        ("pieces", pa.int32()),
        ("data", pa.binary()),
    ]
)
NOTE = -1  # the key of a value meant for the driver
_PIECE_BYTES = 1 << 14


def seal(value: Any, key: int) -> pa.RecordBatch:
    data = pickle.dumps(value, protocol=pickle.HIGHEST_PROTOCOL)
    cuts = np.append(np.arange(0, len(data), _PIECE_BYTES), len(data)).astype(np.int32)
    pieces = len(cuts) - 1
    columns = [
        np.full(pieces, key, np.int32),
        np.full(pieces, uuid.uuid4().int & (2**62 - 1), np.int64),
        np.arange(pieces, dtype=np.int32),
        np.full(pieces, pieces, np.int32),
        pa.Array.from_buffers(pa.binary(), pieces, [None, pa.py_buffer(cuts), pa.py_buffer(data)]),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def rows_of(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for start in range(0, len(batch), 256):
            yield from zip(*(column.to_pylist() for column in batch.slice(start, 256).columns), strict=True)


def unseal(rows: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    """Put the values together again, whatever order their pieces come in. A sealed error is raised."""
    waiting: dict[int, dict[int, bytes]] = {}
    for _key, name, piece, pieces, data in rows:
        waiting.setdefault(name, {})[piece] = data
        if len(waiting[name]) == pieces:
            value = pickle.loads(b"".join(data for _, data in sorted(waiting.pop(name).items())))
            if isinstance(value, Exception):
                raise value
            yield value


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
