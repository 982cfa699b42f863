"""What runs in Spark's Python workers around a stage's steps."""

import gc
import pickle
import sys
import zipimport
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import pyarrow as pa

from patmine_dist.engine import envelopes
from patmine_dist.errors import InputError

Stage = Callable[[Iterator[pa.RecordBatch]], Iterable[Any]]


@cache
def _settle() -> None:
    """Spark collects garbage after every task. Spare it the imported modules, which take it 0.1 s."""
    gc.collect()
    gc.freeze()


def _forget_archives() -> None:
    """Before every task, Spark 3.5 has each cached zip importer read its whole archive again."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


def _run(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    """The stage's values.

    A user's mistake becomes the last of them, so that Spark neither retries nor logs it.
    """
    _settle()
    try:
        yield from stage(batches)
    except InputError as error:
        yield error
    deque(batches, maxlen=0)  # Spark replaces a worker that leaves input unread
    _forget_archives()


def seal_values(
    stage: Stage, keys: list[int] | None, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """With `keys`, values are `(partition, ...)` pairs on their way into a shuffle."""
    for value in _run(stage, batches):
        if isinstance(value, InputError):
            yield envelopes.seal(value, envelopes.NOTE)
        else:
            yield envelopes.seal(value, keys[value[0]] if keys else 0)


def seal_and_measure(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    size = 0
    for sealed in seal_values(stage, None, batches):
        size += sealed.nbytes
        yield sealed
    yield envelopes.seal(size, envelopes.NOTE)


def plain_rows(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for value in _run(stage, batches):
        if isinstance(value, InputError):
            raise value
        yield value


def result_rows(
    stage: Stage, schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The stage's batches, with a last column for an error. Only the row of an error fills it."""
    for value in _run(stage, batches):
        if isinstance(value, InputError):
            columns = [
                *(pa.nulls(1, field.type) for field in list(schema)[:-1]),
                pa.array([pickle.dumps(value)]),
            ]
        else:
            columns = [*value.columns, pa.nulls(len(value), pa.binary())]
        yield pa.record_batch(columns, schema=schema)
