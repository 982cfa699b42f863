"""Any growing family, as a family of the pipeline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from patmine_dist.engine.batches import bunches, join
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.ground import Ground, Walking, by_group
from patmine_dist.engine.growth.planning import SharedPlan, SplitPlan, Task, plan_growth
from patmine_dist.engine.growth.sharing import WorkPool
from patmine_dist.engine.listing import too_many_patterns
from patmine_dist.engine.pipeline import Sizes
from patmine_dist.engine.runner import Partitions
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import COUNT, LIST
from patmine_dist.kernels.growth.walker import Found, Goal, Walker
from patmine_dist.kernels.spilling import on_disk
from patmine_dist.progress import check_cancelled

_CHECKED_RECORDS = 4


@dataclass(frozen=True)
class Growth:
    walking: Walking
    goal: Goal
    most_cells: float  # more than this go to disk
    limit: int | None  # on the number of results

    def encode(self, block: Block) -> Records:
        return self.walking.grower.trim(self.walking.alphabet.encode(block))

    def plan(self, stores: Partitions[Records], database: Database) -> SharedPlan | SplitPlan:
        if self.walking.grower.needs_all_records:  # so no survey may see a block by itself
            stores = database.runner.local.scatter(
                [Records.concatenate(stores.collect("Joining the records"))]
            )
        return plan_growth(stores, database, self.walking, self.goal)

    def join(self, stores: Iterable[Records]) -> Ground:
        held, is_spilled = list[Records](), False
        for bunch in bunches(stores, lambda store: len(store.labels), self.most_cells):
            is_spilled |= sum(len(store.labels) for store in bunch) >= self.most_cells
            held += [Records.concatenate(bunch, on_disk)] if is_spilled else bunch
        empty = on_disk if is_spilled else np.empty
        records = Records.concatenate(held, empty)
        if self.goal.with_holders:
            records = records.take(np.argsort(records.marks))
        return Ground(self.walking, records, empty)

    def mine(self, joined: Ground, task: Task) -> Iterator[tuple[int, Iterable[Found]]]:
        """Patterns come in large batches, since each has a price in Python."""
        buffers = self.walking.buffers

        def share_of_batch(found: Found) -> float:
            words = len(found.codes.values) + len(found.holders.values)
            return max(len(found.facts) / buffers.batch_rows, words / buffers.record_words)

        walked = (walker.found() for walker in self._pauses(joined, task, LIST) if walker.walk.fact_count)
        for own in ([task.settled], walked):
            for found in map(join, bunches(own, share_of_batch, 0.5)):
                yield 0 if self.goal.top_k else len(found.facts), [found] if len(found.facts) else []

    def count(self, joined: Ground, task: Task) -> Iterator[Sizes]:
        yield sizes_of(task.settled)
        for walker in self._pauses(joined, task, COUNT):
            assert walker.group
            yield Counter({(walker.group.number, size): count for size, count in walker.sizes().items()})

    def _pauses(self, ground: Ground, task: Task, job: int) -> Iterator[Walker]:
        walker, min_counts = self.walking.walker(self.goal, job), self.walking.alphabet.dictionary.min_counts
        pool = task.pool or WorkPool(own for _, own in by_group(task.units))
        with closing(pool.work()) as work:
            for units in work:
                if group := ground.group(int(units.groups[0])):
                    if group is not walker.group:
                        self._check_records(group.records, int(min_counts[group.number]))
                    for _ in walker.walk_units(group, units, int(min_counts[group.number])):
                        self._check(walker)
                        pool.feed_from(walker)
                        yield walker

    def _check_records(self, records: Records, min_count: int) -> None:
        """A record that reaches the threshold by itself makes all its parts frequent."""
        goal = self.goal
        if not self.limit or goal.kind != "all" or goal.top_k or goal.min_len > 1:
            return
        rows = np.flatnonzero((records.weights >= min_count) & (records.lengths <= goal.max_len))
        for row in rows[np.argsort(-records.lengths[rows])[:_CHECKED_RECORDS]].tolist():
            if self.walking.grower.parts_of(records.between(row, row + 1)) > self.limit:
                raise too_many_patterns(self.limit)

    def _check(self, walker: Walker) -> None:
        check_cancelled()
        goal, grower = self.goal, self.walking.grower
        lists_all = goal.kind == "all" and not goal.top_k
        if lists_all and self.limit and grower.implied_patterns(walker.code, goal.min_len) > self.limit:
            raise too_many_patterns(self.limit)


def sizes_of(found: Found) -> Sizes:
    return Counter(zip(found.facts["group"].tolist(), found.facts["size"].tolist(), strict=True))
