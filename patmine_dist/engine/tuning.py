"""Sizes that steer how work is cut up. Results never depend on them; tests make them tiny."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from patmine_dist.kernels.itemsets.miner import Buffers


@dataclass(frozen=True)
class Tuning:
    block_items: int = 1 << 20  # items in one packed block
    whole_bytes: int = 16 << 20  # a packed database up to this size goes whole to every task
    always_project: bool = False  # also in process, where threads can share the whole database
    task_cells: int = 1 << 25  # items in one task's conditional databases
    pair_cells: int = 1 << 24  # the most cells in the table of pair counts
    task_cost: float = 1.0  # scales the work that is worth a task of its own, or a split
    unchecked_patterns: int = 1 << 25  # results that may be listed before counting them all first
    candidates: int = 1 << 21  # candidates in one Apriori scan
    indexed_rules: int = 1 << 21  # rules in one index of antecedents
    buffers: Buffers = field(default_factory=Buffers)


_current: ContextVar[Tuning | None] = ContextVar("tuning", default=None)


def current_tuning() -> Tuning:
    return _current.get() or Tuning()


@contextmanager
def tuned(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(current_tuning(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
