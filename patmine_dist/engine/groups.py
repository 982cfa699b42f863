"""Mine each group inside one task, where the groups together have too many items for one dictionary.

A task then builds the dictionary of its own groups, and neither the driver nor another task sees it.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import add_up, find_rows
from patmine_dist.engine.blocks import ITEM_COUNTS, Block, Layout, split_by_group
from patmine_dist.engine.database import Database
from patmine_dist.engine.item_counts import ItemCounts, report_dropped
from patmine_dist.engine.listing import BudgetSpentError, Listing, OutputBudget, too_many_patterns
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.plan import pack_tasks
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.engine.tuning import Tuning, current_tuning, tuned
from patmine_dist.progress import Unwatched, watched_by

Mine = Callable[[Database], Listing[pa.RecordBatch]]

_TASKS_PER_CORE = 2


def mine_groups(database: Database, mine: Mine, limit: int) -> Listing[pa.RecordBatch]:
    """The rows that `mine` gives for the database, or an error if they are more than `limit`.

    `mine` may run in a task, so it must hold no runner.
    """
    tuning, runner, layout = current_tuning(), database.runner, database.layout
    if not layout.keys or database.blocks.notes_on(ITEM_COUNTS).nbytes <= tuning.dictionary_bytes:
        return mine(database)
    sizes = database.blocks.map(each(partial(_group_sizes, layout))).reduce(
        layout.merge_counts, "Measuring groups"
    )
    cells, count = sizes.totals + 1.0, _TASKS_PER_CORE * runner.parallelism
    small = np.flatnonzero(cells <= max(tuning.task_cells, cells.sum() / count))
    if not len(small):
        return mine(database)
    report_dropped(sizes.dropped)
    tasks = pack_tasks(cells[small], cells[small], count, tuning.task_cells / 2)
    count, keys = len(tasks), sizes.keys
    task_of = np.full(len(cells), count)  # The large groups are mined together, by all tasks.
    for task, members in enumerate(tasks):
        task_of[small[members]] = task

    def send(to_tasks: bool, block: Block) -> Iterator[tuple[int, Block]]:
        targets = task_of[find_rows(block.item_counts.keys, len(block.item_counts.totals), keys)]
        parts = split_by_group(block, targets if to_tasks else targets // count * count)
        return ((task, part) for task, part in parts if (task < count) == to_tasks)

    sent = runner.host(database.blocks).map(each_many(partial(send, True)))
    arrived = sent.shuffle(count, "Sending groups").cache()
    rows = arrived.map(partial(_mine_in_task, layout, tuning, mine))
    if len(small) < len(cells):
        large = database.blocks.map(each_many(partial(send, False))).map(each(lambda pair: pair[1]))
        found = mine(Database(database.runner, layout, large.persist("Selecting groups"))).persist("Mining")
        rows = rows.union(found)
    return _within(limit, rows)


def _group_sizes(layout: Layout, block: Block) -> ItemCounts:
    """The groups, with their numbers of items as totals."""
    counts = block.item_counts
    cells = add_up(
        counts.entry_groups,
        np.bincount(block.baskets.items, minlength=len(counts.counts)),
        len(counts.totals),
    )
    return ItemCounts.of_groups(counts.keys, cells, layout.item, counts.dropped)


def _mine_in_task(
    layout: Layout, tuning: Tuning, mine: Mine, pairs: Iterator[tuple[int, Block]]
) -> Iterator[pa.RecordBatch]:
    runner = LocalRunner(threads=1)
    with tuned(**tuning._asdict()), watched_by(Unwatched()):
        blocks = runner.scatter([pairs]).map(each_many(each(lambda pair: pair[1]))).persist("")
        rows = mine(Database(runner, layout, blocks)).persist("")
    yield from rows.iterate()


def _within(limit: int, rows: Partitions[pa.RecordBatch]) -> Listing[pa.RecordBatch]:
    budget = OutputBudget.divided(rows.runner, limit, rows.count)

    def spend(batch: pa.RecordBatch) -> pa.RecordBatch:
        if not budget.spend(len(batch)):
            raise BudgetSpentError
        return batch

    def after_counting() -> tuple[Partitions[pa.RecordBatch], int]:
        if (count := rows.map(each(len)).reduce(sum, "Checking the size of the result")) > limit:
            raise too_many_patterns(limit)
        return rows, count

    return Listing(rows.map(each(spend)), after_counting)
