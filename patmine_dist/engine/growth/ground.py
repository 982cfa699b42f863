"""The records that a task walks, by group, and the walks that planning takes over a single block."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.engine.arrays import list_sort_key, sort_rows, to_arrow
from patmine_dist.engine.batches import pick
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.kernels.buffers import Buffers
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.walker import Found, Goal, Group, Units, Walker
from patmine_dist.kernels.positions import check_positions
from patmine_dist.kernels.spilling import Allocator, in_memory
from patmine_dist.kernels.structs import Int64s
from patmine_dist.progress import check_cancelled


class Walking(NamedTuple):
    """All that a task needs to know to walk any records."""

    grower: Grower
    alphabet: Alphabet
    buffers: Buffers
    memory: int

    def walker(self, goal: Goal, job: int) -> Walker:
        return Walker(self.grower, goal, job, self.buffers, self.memory)

    def visit(self, records: Records, units: Units, goal: Goal, job: int) -> Iterator[Found]:
        """Report on the units, however rare they are in these records."""
        ground, walker = Ground(self, records), self.walker(goal, job)
        for first, own in by_group(units):
            if group := ground.group(int(own.groups[0])):
                for _ in walker.walk_units(group, own, 1):
                    check_cancelled()
                    found = walker.found()
                    found.facts["unit"] += first
                    yield found


class Ground:
    """Each group is prepared once, by the first thread that needs it."""

    def __init__(self, walking: Walking, records: Records, empty: Allocator = in_memory) -> None:
        is_sorted = not (np.diff(records.groups) < 0).any()
        self.records = records if is_sorted else records.take(np.argsort(records.groups, kind="stable"))
        self.walking, self.empty = walking, empty
        self._groups, self._lock = dict[int, Group](), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Ground, (self.walking, self.records)

    def group(self, number: int) -> Group | None:
        first, end = np.searchsorted(self.records.groups, [number, number + 1])
        label_count = self.walking.alphabet.label_count(number)
        if first == end or not label_count:
            return None
        with self._lock:
            if number not in self._groups:
                records = self.records.between(first, end)
                check_positions(len(records.labels) + len(records.weights), "labels and records")
                prepared = self.walking.grower.prepare(records, label_count, self.empty)
                if len(self._groups) > 64:  # the threads have moved on from most of them
                    self._groups.clear()
                self._groups[number] = Group(number, records, prepared)
            return self._groups[number]


def by_group(units: Units) -> Iterator[tuple[int, Units]]:
    """Each group's units, and the position of the first."""
    cuts = np.flatnonzero(np.diff(units.groups, prepend=-1, append=-1)).tolist()
    for first, end in pairwise(cuts):
        yield first, pick(units, np.arange(first, end))


def walking_order(units: Units) -> Int64s:
    return sort_rows([to_arrow(units.groups), list_sort_key(*units.codes)])
