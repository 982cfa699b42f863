"""The cores and the memory that this process may use."""

import os
from contextlib import suppress
from pathlib import Path

from patmine_dist.engine.tuning import DEFAULT_MEMORY, LEAST_DERIVED_MEMORY
from patmine_dist.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine_memory() -> int:
    """Of the machine, or of the container if that has less."""
    limits = []
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # It says "max" if there is no limit.
            limits.append(int(Path(file).read_text()))
    return min(limits, default=8 << 30)


def thread_count() -> int:
    cap = os.environ.get("PATMINE_THREADS") or str(core_count())
    if not cap.strip().isdecimal() or int(cap) < 1:
        raise InputError(f"PATMINE_THREADS must be a whole number of 1 or more, not {cap!r}.")
    return min(int(cap), core_count())


def thread_memory(threads: int) -> int:
    """Together the threads take at most half of the machine."""
    return max(min(machine_memory() // 2 // threads, DEFAULT_MEMORY), LEAST_DERIVED_MEMORY)
