"""What runs in Spark's Python workers around a stage's steps."""

import gc
import logging
import socket
import sys
import zipimport
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from logging.handlers import BufferingHandler
from typing import Any, NamedTuple

import pyarrow as pa

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.hashing import hash_rows
from patmine_dist.engine.runner import VALUES, by_topic
from patmine_dist.engine.spark.chunks import from_chunks, to_chunks
from patmine_dist.errors import InputError
from patmine_dist.progress import log

Stage = Callable[[Iterator[pa.RecordBatch]], Iterable[Any]]

ERROR, SUMMARY, CHECKSUM = -1, -2, -3  # the keys of the chunks that are neither values nor notes
_MOST_WARNINGS = 20
_FEW_OBJECTS = 20_000


class Checksum(NamedTuple):
    """Of the DataFrame rows that a task has read, itself or through a shuffle, whatever their order."""

    total: int


class Summary(NamedTuple):
    """The last word of a task whose values are persisted."""

    nbytes: Counter[str]  # by topic
    checksum: Checksum
    warnings: list[str]


_checksums: list[int] = []  # A worker runs one task at a time.


def key_of(topic: str) -> int:
    return zlib.crc32(topic.encode()) >> 1


def checksummed(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        add_to_checksum(int(hash_rows(batch.columns, len(batch)).sum()) + len(batch))
        yield batch


def add_to_checksum(number: int) -> None:
    _checksums.append(number)


def read_values(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    for value in from_chunks(batches):
        if isinstance(value, Checksum):
            add_to_checksum(value.total)
        else:
            yield value


def write_values(stage: Stage, keys: list[int] | None, batches: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    """With `keys`, values are `(partition, ...)` pairs on their way into a shuffle."""
    for value in _run(stage, batches):
        if isinstance(value, InputError):  # No partition may take what came before it for the whole.
            yield from (chunks for key in keys or [ERROR] for chunks in to_chunks(value, key))
        else:
            yield from to_chunks(value, keys[value[0]] if keys else key_of(VALUES))
    for key in (keys or [key_of(VALUES)]) if _checksums else ():
        yield from to_chunks(_checksum(), key)


def write_by_topic(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    sizes, warnings = Counter[str](), BufferingHandler(sys.maxsize)
    warnings.addFilter(
        lambda record: record.levelno >= logging.WARNING and len(warnings.buffer) < _MOST_WARNINGS
    )
    log.addHandler(warnings)
    try:
        for topic, value in map(by_topic, _run(stage, batches)):
            for chunks in to_chunks(value, ERROR if isinstance(value, InputError) else key_of(topic)):
                sizes[topic] += chunks.nbytes
                yield chunks
    finally:
        log.removeHandler(warnings)
    add_to_checksum(sum(map(key_of, sizes)))  # Rows in another order must not make a step change its ways.
    yield from to_chunks(_checksum(), CHECKSUM)
    yield from to_chunks(Summary(sizes, _checksum(), [r.getMessage() for r in warnings.buffer]), SUMMARY)


def write_rows(stage: Stage, schema: pa.Schema | None, batches: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    for value in _run(stage, batches):
        if isinstance(value, InputError):
            raise value
        yield value if schema is None else decoded(value, schema)


def _checksum() -> Checksum:
    return Checksum(sum(_checksums) % 2**64)


def _run(stage: Stage, batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    """The stage's values.

    A user's mistake becomes the last of them, so that Spark neither retries nor logs it.
    """
    _hurry_connection()
    _checksums.clear()
    try:
        yield from stage(batches)
    except InputError as error:
        yield error
    deque(batches, maxlen=0)  # Spark replaces a worker that leaves input unread
    _freeze_libraries()
    _forget_archives()


@cache
def _connections() -> list[socket.socket]:
    """The worker's connection to its JVM."""
    return [value for value in gc.get_objects() if type(value) is socket.socket]


def _hurry_connection() -> None:
    """Each side would hold back a small message for 40 ms, waiting for the other to acknowledge the last."""
    for connection, name in product(_connections(), ("TCP_NODELAY", "TCP_QUICKACK")):
        with suppress(OSError, AttributeError):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 1)


def _freeze_libraries() -> None:
    """Spark collects garbage after every task. Spare it modules and kernels, which take it up to 0.1 s."""
    if len(gc.get_objects()) > _FEW_OBJECTS:
        gc.collect()
        gc.freeze()


def _forget_archives() -> None:
    """Before every task, Spark 3.5 has each cached zip importer read its whole archive again."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]
