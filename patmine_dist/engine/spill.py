"""Hold the values of a step in memory while they fit, and in an unnamed file when they do not."""

import threading
import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import IO, Any, NamedTuple

from patmine_dist.engine.serialising import deserialise, memory_of, serialise
from patmine_dist.kernels.spilling import scratch_file


class _Spilled(NamedTuple):
    offset: int
    length: int


class SpillStore:
    """Lists of values by key. Any thread may add and read, but only one adds to each list."""

    def __init__(self, memory: int) -> None:
        self._lists: dict[Hashable, list[Any]] = defaultdict(list)
        self._memory_left, self._lock = memory, threading.Lock()
        self._file: IO[bytes] | None = None

    def add(self, key: Hashable, value: Any) -> int:
        """Returns the value's size in memory."""
        size = memory_of(value)
        with self._lock:
            self._memory_left -= size
            if self._memory_left >= 0:
                self._lists[key].append(value)
                return size
            if self._file is None:
                self._spill_all()
        data = serialise(value)
        with self._lock:
            self._lists[key].append(self._write(data))
        return size

    def values(self, *keys: Hashable) -> Iterator[Any]:
        for key in keys:
            for value in self._lists.get(key, ()):
                yield deserialise(self._read(value)) if isinstance(value, _Spilled) else value

    def _spill_all(self) -> None:
        """The steps that follow need the memory more."""
        self._file = scratch_file()
        weakref.finalize(self, self._file.close)
        for values in self._lists.values():
            for place, value in enumerate(values):
                values[place] = self._write(serialise(value))

    def _write(self, data: memoryview) -> _Spilled:
        assert self._file
        return _Spilled(self._file.seek(0, 2), self._file.write(data))

    def _read(self, spilled: _Spilled) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(spilled.offset)
            return self._file.read(spilled.length)
