"""Values as bytes, for Spark and for spill files. Equal values give equal bytes, as a retry needs."""

import io
import pickle
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Arrow's own pickles hold whole buffers, with the rest of a slice and any stray bytes."""
        if isinstance(value, pa.Array):
            return _read_array, (_write_batch(pa.RecordBatch.from_arrays([value], [""])),)
        if isinstance(value, pa.RecordBatch):
            return _read_batch, (_write_batch(value),)
        return NotImplemented


def serialise(value: Any) -> memoryview:
    stream = io.BytesIO()
    pickler = _Pickler(stream, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # no memo, whose references depend on which equal objects are the same object
    pickler.dump(value)
    return stream.getbuffer()


deserialise = pickle.loads


def serialise_compressed(value: Any) -> bytes:
    """For bytes that stay in memory for long. `deserialise` reads these too."""
    data = serialise(value)
    return pickle.dumps(_Compressed(pa.compress(data, "zstd", asbytes=True), len(data)))


class _Compressed(NamedTuple):
    data: bytes
    size: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _decompress, (self.data, self.size)


def _decompress(data: bytes, size: int) -> Any:
    return deserialise(pa.decompress(data, size, "zstd"))


def memory_of(value: Any) -> int:
    """About how many bytes a value holds."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, pa.Array | pa.RecordBatch | pa.Table):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sum(map(memory_of, value.values()))
    return sum(map(memory_of, value)) if isinstance(value, tuple | list) else 8


def _write_batch(batch: pa.RecordBatch) -> pickle.PickleBuffer:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, batch.schema) as writer:
        writer.write_batch(batch)
    return pickle.PickleBuffer(stream.getvalue())


def _read_batch(data: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(data).read_next_batch()


def _read_array(data: bytes) -> pa.Array:
    return _read_batch(data).column(0)
