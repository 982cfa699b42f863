"""Drive a family's compiled walk from Python, which owns its memory and drains its output."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from patmine_dist.errors import InputError, option
from patmine_dist.kernels.buffers import Buffers
from patmine_dist.kernels.frames import DONE, NEEDS_ROOM, PAUSED, room_for
from patmine_dist.kernels.growth import state
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Lists, Records
from patmine_dist.kernels.growth.reporter import FACTS
from patmine_dist.kernels.growth.scores import SUPPORT
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.spilling import in_memory, on_disk
from patmine_dist.kernels.structs import Int64s, StructStack, int64s_at

KINDS = {"all": state.ALL, "closed": state.CLOSED, "maximal": state.MAXIMAL}
_BYTES_PER_CELL = 1024  # of occurrences; beyond this and twice the budget, they have exploded
_PAUSES = 256  # a walk pauses more often than the search for itemsets, to share its work


class Goal(NamedTuple):
    kind: str = "all"
    min_len: int = 1
    max_len: int = 2**31 - 1
    top_k: int = 0
    with_holders: bool = False
    measure: int = SUPPORT
    classes: tuple[int, int] = (0, 0)  # the total of the positive marks, and of the negative ones
    least_rank: int = 0  # of a result under top-k, if that is known already


class Units(NamedTuple):
    """Partitions of the search: the pattern with each code and, if it is deep, all that grow from it.

    They are distinct, and sorted by group and code. None lies below a deep one.
    """

    groups: Int64s
    codes: Lists
    is_deep: Any

    @staticmethod
    def roots(groups: Int64s) -> "Units":
        return Units(groups, Lists.empty(len(groups)), np.ones(len(groups), bool))


class Found(NamedTuple):
    facts: Any  # of the type FACTS
    codes: Lists
    holders: Lists  # the marks of the records that hold each, if they are wanted
    ids: Any = None  # the ids of those records, which the engine adds


class Group(NamedTuple):
    """The records of one group, ready to be walked."""

    number: int
    records: Records
    prepared: Any


class Walker:
    """Walks on one thread, one group after another."""

    def __init__(self, grower: Grower, goal: Goal, job: int, buffers: Buffers, memory: int) -> None:
        self.grower, self.goal, self.buffers, self.memory = grower, goal, buffers, memory
        self.resume, self.level_type = grower.kernel(goal.kind)
        self.group: Group | None = None
        self.longest = self.record_count = -1
        walk = self.walk = state.Walk()
        walk.job, walk.kind, walk.min_len, walk.max_len = job, KINDS[goal.kind], goal.min_len, goal.max_len
        walk.top_k, walk.with_holders, walk.measure = goal.top_k, goal.with_holders, goal.measure
        walk.positive, walk.negative = goal.classes
        walk.fact_limit, walk.word_limit = buffers.batch_rows, 2 * buffers.record_words
        walk.facts = np.empty(buffers.batch_rows, FACTS).view(np.int64)

    def walk_units(self, group: Group, units: Units, min_count: int) -> Iterator[None]:
        """Yield at each pause, when `found`, `sizes`, `code` and `give_away` may be used."""
        walk = self.walk
        if group is not self.group:
            self._load(group, min_count)
        root = self.levels[0]
        walk.unit_starts, walk.unit_steps = units.codes
        walk.unit_is_deep = units.is_deep.astype(np.int32)
        root.is_free, root.first_unit, root.end_unit = not units.codes.starts[1], 0, len(units.groups)
        root.next_child, root.end_child = 0, root.child_count
        status = PAUSED
        while status != DONE:
            walk.work_left = max(self.buffers.work // _PAUSES, 1)
            walk.fact_count = walk.steps_end = walk.holders_end = 0
            while (status := self.resume(self.own, walk, root)) == NEEDS_ROOM:
                self._enlarge(self.levels[walk.depth + 1], group.records)
            yield

    def found(self) -> Found:
        """What was written since the last pause."""
        walk = self.walk
        assert self.group
        facts = walk.facts.view(FACTS)[: walk.fact_count].copy()
        facts["group"] = self.group.number
        return Found(
            facts,
            Lists(starts_of(facts["steps"]), walk.out_steps[: walk.steps_end].copy()),
            Lists(
                starts_of(facts["holders"]), self.group.records.marks[walk.out_holders[: walk.holders_end]]
            ),
        )

    def sizes(self) -> dict[int, int]:
        """How many patterns of each size were counted since the last call."""
        tally, self.walk.largest = self.walk.tally[: self.walk.largest + 1], 0
        sizes = {size: int(tally[size]) for size in np.flatnonzero(tally).tolist()}
        tally[:] = 0
        return sizes

    @property
    def code(self) -> Int64s:
        """Of the frequent pattern on top of the stack."""
        return self.walk.code[: self.walk.depth]

    def give_away(self) -> Units | None:
        """Leave to another walker half of what is unvisited at the shallowest level that has anything.

        The units in hand must be a root, or siblings that were themselves given away.
        """
        assert self.group
        walk = self.walk
        for depth in range(walk.depth + 1):
            level = self.levels[depth]
            spare = (level.end_child - level.next_child + (depth < walk.depth)) // 2
            if not spare:
                continue
            steps = np.sort(int64s_at(level.steps_address, level.end_child)[-spare:])
            if not level.is_free:
                # Until it is inside a unit, it could give away its only one, and so could the next walker.
                if walk.unit_starts[1] > depth + 1 or depth == walk.depth:
                    continue
                steps = np.intersect1d(steps, walk.unit_steps[depth :: depth + 1], assume_unique=True)
            level.end_child -= spare
            if len(steps):
                prefixes = Lists(np.array([0, depth]), walk.code).take(np.zeros_like(steps))
                return Units(
                    np.full_like(steps, self.group.number),
                    prefixes.extended(steps),
                    np.ones(len(steps), bool),
                )
        return None

    def _load(self, group: Group, min_count: int) -> None:
        walk, records = self.walk, group.records
        longest, record_count = self.grower.longest(records), len(records.weights)
        if longest > self.longest:
            self.longest, self.levels, self.words = longest, StructStack(self.level_type, longest + 2), 0
            walk.code, walk.tally = np.zeros((2, longest + 2), np.int64)
            walk.out_steps = np.empty(walk.word_limit + longest, np.int64)
        if record_count > self.record_count:
            self.record_count, walk.holders = record_count, np.empty(record_count + 1, np.int32)
            walk.out_holders = np.empty(walk.word_limit + record_count, np.int32)
        self.group, self.own = group, self.grower.start(group.prepared)
        walk.depth, walk.min_count, walk.record_starts = -1, min_count, records.starts
        walk.best = np.zeros(self.goal.top_k + 1, np.int64)  # untouched pages are free
        if self.goal.least_rank:
            walk.best[:] = self.goal.least_rank
        walk.marks, walk.heaviest_mark = records.marks, int(np.abs(records.marks).max(initial=1))
        self.levels[0].positive, self.levels[0].negative = self.goal.classes

    def _enlarge(self, level: Any, records: Records) -> None:
        wanted = self.walk.room_wanted
        ample = max(2 * wanted, self.buffers.frame_words // 8)
        touched = 4 * (self.words + ample - level.room)  # half of the room, in bytes
        if touched > max(2 * self.memory, _BYTES_PER_CELL * len(records.labels)):
            raise InputError(
                f"The patterns occur in so many ways that tracking them needs over {touched >> 20:,} MB. "
                f"Set {option('max_len')}, raise the threshold, or make the labels more specific."
            )
        room, words = room_for(wanted, ample, self.buffers)
        self.words, level.room = self.words + room - level.room, room
        level.memory = (on_disk if touched > self.memory else in_memory)(words, np.int64)
