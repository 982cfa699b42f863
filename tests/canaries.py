"""Catch a kernel that writes past either end of an array, or counts on what a new one holds."""

import math
import sys
import weakref
from contextlib import contextmanager
from unittest import mock

import numba.np.arrayobj  # noqa: F401  Numba must meet NumPy's own functions first.
import numpy as np

CANARY = 0xA5
GUARD_BYTES = 512
POISONED_BYTES = 1 << 15
EMPTY, ZEROS, FULL = np.empty, np.zeros, np.full


def _guarded(shape, dtype, maker, overruns):
    count = math.prod(np.atleast_1d(shape).tolist())
    size = count * np.dtype(dtype).itemsize
    memory = ZEROS(size + 2 * GUARD_BYTES + 64, np.uint8)
    # Just past the start of a cache line, so that a frame which aligns itself keeps nothing to spare.
    first = GUARD_BYTES + (8 - memory.ctypes.data) % 64
    guards = memory[:first], memory[first + size :]
    guards[0][:] = guards[1][:] = CANARY

    def check():
        if any(guard.tobytes().count(CANARY) < len(guard) for guard in guards):
            overruns.append(maker)

    array = np.frombuffer(memory.data, dtype, count, first)
    return array.reshape(shape), weakref.finalize(array, check)


@contextmanager
def checked_arrays():
    """Inside, every array that the kernels' modules make lies between canaries."""
    overruns, checks = [], []

    def guarding(original):
        def make(shape, *arguments, **keywords):
            caller = sys._getframe(1)
            if keywords or not caller.f_globals.get("__name__", "").startswith("patmine_dist.kernels"):
                return original(shape, *arguments, **keywords)
            maker = f"{caller.f_code.co_filename}:{caller.f_lineno}"
            array, check = _guarded(shape, original(0, *arguments).dtype, maker, overruns)
            checks.append(check)
            if original is FULL:
                array[...] = arguments[0]
            elif original is EMPTY:
                array.reshape(-1).view(np.uint8)[:POISONED_BYTES] = CANARY
            return array

        return make

    with mock.patch.multiple(np, empty=guarding(EMPTY), zeros=guarding(ZEROS), full=guarding(FULL)):
        yield
    for check in checks:
        check()
    assert not overruns, f"A kernel wrote past an array that was made at {sorted(set(overruns))}"
