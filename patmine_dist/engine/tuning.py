"""Sizes that steer how work is cut up, derived from one memory budget. Results never depend on them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from patmine_dist.errors import InputError
from patmine_dist.kernels.buffers import Buffers

MEMORY_VARIABLE = "PATMINE_TASK_MEMORY"
DEFAULT_MEMORY = 1 << 30
LEAST_MEMORY = 16 << 20
LEAST_DERIVED_MEMORY = 64 << 20


class Tuning(NamedTuple):
    task_memory: int  # bytes for one task's data, on top of Python and its libraries
    block_items: int  # items in one packed block
    driver_bytes: (
        int  # packed data up to this size comes to the driver, and it reads a quarter as much itself
    )
    dictionary_bytes: int  # with more item counts than this, each group is mined inside one task
    task_cells: int  # items in one task's conditional databases
    pair_cells: int  # the most cells in the table of pair counts
    candidates: int  # candidates in one Apriori scan
    indexed_rules: int  # rules in one index of antecedents
    always_project: bool = False  # also in process, where threads can share the whole database
    task_cost: float = 1.0  # scales the work that is worth a task of its own, or a split
    scan_bytes: int = 1 << 29  # input for one task
    unchecked_patterns: int = 1 << 25  # results that may be listed before counting them all first
    long_basket: int = 1 << 10  # items beyond which it pays to look for twins
    buffers: Buffers = Buffers()


def _within(memory: int) -> Tuning:
    """Each divisor is the bytes that one element costs at the step's peak, copies included."""
    return Tuning(
        task_memory=memory,
        block_items=min(memory // 128, 1 << 20),
        driver_bytes=min(memory // 8, 64 << 20),
        dictionary_bytes=min(memory // 32, 16 << 20),
        task_cells=min(memory // 24, 1 << 27),
        pair_cells=min(memory // 64, 1 << 24),
        candidates=min(memory // 256, 1 << 22),
        indexed_rules=min(memory // 512, 1 << 21),
    )


def parse_bytes(setting: str, text: str, unit: str = "m") -> int:
    """A size as Spark writes them, such as `512m` or `2g`."""
    found = re.fullmatch(r"(\d+) *(?:([kmgt])i?b?)?", text.strip().lower())
    if not found:
        raise InputError(f"{setting} must be a size such as 512m or 2g, not {text!r}.")
    return int(found[1]) << 10 * (1 + "kmgt".index(found[2] or unit))


def memory_override(setting: str = MEMORY_VARIABLE, text: str | None = None) -> int | None:
    if not (text := text or os.environ.get(setting)):
        return None
    if (memory := parse_bytes(setting, text)) < LEAST_MEMORY:
        raise InputError(f"{setting} must be at least {LEAST_MEMORY >> 20}m, not {text}.")
    return memory


_changes: ContextVar[dict[str, Any] | None] = ContextVar("tuning", default=None)


def current_tuning() -> Tuning:
    changes = _changes.get() or {}
    return _within(changes.get("task_memory", DEFAULT_MEMORY))._replace(**changes)


@contextmanager
def tuned(**changes: Any) -> Iterator[None]:
    token = _changes.set((_changes.get() or {}) | changes)
    try:
        yield
    finally:
        _changes.reset(token)
