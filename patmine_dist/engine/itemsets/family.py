"""Itemsets as a family of the pipeline. Stores hold ranks. Patterns hold ids, weighted by their counts."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.planning import ItemsetPlan, plan_itemsets
from patmine_dist.engine.pipeline import Sizes
from patmine_dist.engine.runner import Partitions
from patmine_dist.kernels.buffers import Buffers
from patmine_dist.kernels.itemsets import hypercubes
from patmine_dist.kernels.itemsets.baskets import (
    Baskets,
    Occurrences,
    concatenate,
    deliver_occurrences,
    merge_rows,
    recode,
)
from patmine_dist.kernels.itemsets.miner import Goal, Miner, Units
from patmine_dist.kernels.itemsets.pairs import ROW_CELLS
from patmine_dist.kernels.spilling import Allocator, in_memory, on_disk
from patmine_dist.kernels.structs import Int64s
from patmine_dist.progress import check_cancelled

_CELLS_WORTH_MERGING = 1 << 22  # beyond the processor's caches, merging costs more than it saves


class Indexed:
    """A database with its occurrence lists. Making them where it is mined is cheaper than sending them."""

    def __init__(self, baskets: Baskets, item_count: int, empty: Allocator = in_memory) -> None:
        self.baskets, self._item_count = baskets, item_count
        self.empty = empty  # where the search keeps its conditional databases
        self._occurrences: Occurrences | None = None
        self._lock = threading.Lock()

    @property
    def occurrences(self) -> Occurrences:
        with self._lock:
            self._occurrences = self._occurrences or deliver_occurrences(
                self.baskets, self._item_count, self.empty
            )
            return self._occurrences

    def __reduce__(self) -> tuple[object, ...]:
        return Indexed, (self.baskets, self._item_count)


def _cells(baskets: Baskets) -> int:
    return len(baskets.items) + ROW_CELLS * len(baskets.weights)


def encode(dictionary: Dictionary, block: Block) -> Baskets:
    return recode(block.baskets, dictionary.ranks_of(block.item_counts))


@dataclass(frozen=True)
class Itemsets:
    dictionary: Dictionary
    goal: Goal
    required: int
    buffers: Buffers
    most_cells: float

    def encode(self, block: Block) -> Baskets:
        return encode(self.dictionary, block)

    def plan(self, stores: Partitions[Baskets], database: Database) -> ItemsetPlan:
        return plan_itemsets(stores, database, self.dictionary, self.goal, self.required)

    def join(self, stores: Iterable[Baskets]) -> Indexed:
        """Merge equal rows whenever the budget is reached. What still exceeds it goes to disk."""
        held, spilled = list[Baskets](), list[Baskets]()
        size = 0
        for store in stores:
            held.append(store)
            if (size := size + _cells(store)) > self.most_cells:
                held = [merge_rows(held)]
                if (size := _cells(held[0])) > self.most_cells / 2:
                    spilled, size = [*spilled, concatenate([held.pop()], on_disk)], 0
        if spilled:
            return Indexed(concatenate([*spilled, *held], on_disk), len(self.dictionary.ids), on_disk)
        held = [merge_rows(held) if size < _CELLS_WORTH_MERGING else concatenate(held)]
        return Indexed(held[0], len(self.dictionary.ids))

    def mine(self, joined: Indexed, task: Units) -> Iterator[tuple[int, Iterable[Baskets]]]:
        miner, goal = self._miner(joined), self.goal
        for records in self._records(miner, task):
            found = (
                0
                if goal.top_k
                else hypercubes.count_by_size(
                    hypercubes.shapes_of(records), goal.min_len, goal.max_len
                ).total()
            )
            yield found, miner.expand(records)

    def count(self, joined: Indexed, task: Units) -> Iterator[Sizes]:
        miner = self._miner(joined)
        for group, units in self._by_group(task):
            for sizes in miner.count(units, int(self.dictionary.min_counts[group])):
                check_cancelled()
                yield Counter({(group, size): count for size, count in sizes.items()})

    def _miner(self, joined: Indexed) -> Miner:
        return Miner(
            joined.baskets, joined.occurrences, self.dictionary.ids, self.goal, self.buffers, joined.empty
        )

    def _records(self, miner: Miner, task: Units) -> Iterator[Int64s]:
        """The records of many small groups come together.

        Not under top-k, where each has its own threshold.
        """
        waiting, size = [np.empty(0, np.int64)], 0
        for group, units in self._by_group(task):
            for records in miner.records(units, int(self.dictionary.min_counts[group])):
                check_cancelled()
                waiting.append(records.copy())
                size += len(records)
                if self.goal.top_k or size >= self.buffers.record_words:
                    yield np.concatenate(waiting)
                    waiting, size = waiting[:1], 0
        yield np.concatenate(waiting)

    def _by_group(self, task: Units) -> Iterator[tuple[int, Units]]:
        groups = self.dictionary.groups[task.items[task.starts[:-1]]]
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)]):
            yield int(groups[first]), Units(task.starts[first : end + 1], task.items, task.limits[first:end])
