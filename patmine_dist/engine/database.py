"""A source after it has been read: packed blocks, and the place where they are searched."""

import copy
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.blocks import ITEM_COUNTS, Block, Layout, holding, pack
from patmine_dist.engine.item_counts import ItemCounts, add_item_counts, report_dropped
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError

MOST_GATHERED_BYTES = 96 << 20  # Spark Connect's messages end at 128 MB
_PACKING = "Packing the input"


class Database:
    def __init__(
        self, runner: Runner, layout: Layout, blocks: Partitions[Block], item_counts: ItemCounts | None = None
    ) -> None:
        """The blocks are persisted. If this process has too many to share with the cluster, it mines them."""
        stays_here = blocks.runner.is_local and not runner.can_share(blocks)
        self.runner, self.layout, self.blocks = runner.local if stays_here else runner, layout, blocks
        self.is_shared = self.runner.can_share(blocks)  # if so, every task gets all blocks, unprojected
        self.may_be_light = self.is_shared
        if item_counts:
            self.item_counts = item_counts

    @cached_property
    def item_counts(self) -> ItemCounts:
        notes = self.blocks.notes.get(ITEM_COUNTS)
        merged = notes.reduce(self.layout.merge_counts, "Counting items") if notes else self._count_again()
        report_dropped(merged.dropped)
        return merged

    def runner_for(self, seconds: float) -> Runner:
        """Where a search of about this much work runs."""
        return self.runner.for_work(seconds) if self.may_be_light else self.runner

    def for_heavy_work(self) -> "Database":
        heavy = copy.copy(self)
        heavy.may_be_light = False
        return heavy

    def with_blocks(self, blocks: Partitions[Block], item_counts: ItemCounts | None = None) -> "Database":
        return Database(self.runner, self.layout, blocks, item_counts or self.item_counts)

    def gathered(self) -> "Database":
        """The same in this process and whole in every task, for a search that cannot work on parts of it."""
        if not self.blocks.runner.is_local and self.blocks.nbytes > MOST_GATHERED_BYTES:
            raise InputError(
                f"On Spark, these {self.layout.noun} may take {MOST_GATHERED_BYTES >> 20} MB when packed, "
                f"and they take {self.blocks.nbytes >> 20} MB. Narrow the input, or mine it without Spark."
            )
        gathered = self.with_blocks(
            self.runner.local.scatter(self.blocks.collect("Fetching the packed input"))
        )
        gathered.runner, gathered.is_shared, gathered.may_be_light = self.runner, True, True
        return gathered

    def holding(self, required: pa.Array) -> "Database":
        """Only the baskets with all the required values. The others still add to the totals."""
        if not len(required):
            return self
        selected = self.with_blocks(
            self.blocks.map(each(partial(holding, required))).persist("Selecting baskets")
        )
        # A second merge may number groups and entries differently, so only the counts are taken from it.
        uncounted = self.item_counts._replace(counts=np.zeros_like(self.item_counts.counts))
        counts = add_item_counts([uncounted, selected._count_again()]).counts
        return self.with_blocks(selected.blocks, uncounted._replace(counts=counts))

    def _count_again(self) -> ItemCounts:
        counts = self.blocks.map(each(lambda block: block.item_counts))
        return counts.reduce(self.layout.merge_counts, "Counting items")


def read_database(runner: Runner, records: RecordTable, layout: Layout) -> Database:
    packing = partial(pack, layout, current_tuning().block_items)
    return Database(runner, layout, records.persist(runner, packing, _PACKING))


def pack_database(runner: Runner, batches: Partitions[pa.RecordBatch], layout: Layout) -> Database:
    packed: Partitions[Any] = batches.map(partial(pack, layout, current_tuning().block_items))
    return Database(runner, layout, packed.persist(_PACKING))
