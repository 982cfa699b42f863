"""Arrays that live in a file, so that the system can page them out and need not end the process."""

import os
import tempfile
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Allocator = Callable[[int, Any], NDArray[Any]]

_LEAST_BYTES = 1 << 20


def scratch_file() -> IO[bytes]:
    """A file without a name, which goes when it is closed, or with the process."""
    return tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None)


def in_memory(count: int, dtype: Any) -> NDArray[Any]:
    return np.empty(count, dtype)


def on_disk(count: int, dtype: Any) -> NDArray[Any]:
    """As `np.empty`. The file goes with the array."""
    size = count * np.dtype(dtype).itemsize
    if size < _LEAST_BYTES:
        return np.empty(count, dtype)
    with scratch_file() as file:
        if hasattr(os, "posix_fallocate"):  # a full disk is then an error here, and no crash later
            os.posix_fallocate(file.fileno(), 0, size)
        return np.asarray(np.memmap(file, dtype, "w+", shape=count))
