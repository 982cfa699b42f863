"""A source after its one reading: packed blocks, wherever they are best kept."""

from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from patmine_dist.engine.blocks import Block, Census, Layout, merge_censuses, pack, report_dropped
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import Parts, Runner, each
from patmine_dist.engine.tuning import current_tuning


class Database(NamedTuple):
    runner: Runner
    blocks: Parts[Block]
    size: int  # packed bytes that are not in this process
    is_small: bool  # if so, the blocks are in this process, and go whole to every task
    census: Census


def read_database(runner: Runner, records: Any, layout: Layout, required: pa.Array | None = None) -> Database:
    tuning = current_tuning()
    kept = (
        runner.read(records)
        .map(partial(pack, layout, required, tuning.block_items))
        .keep("Packing the input")
    )
    is_small = kept.size <= tuning.whole_bytes and not tuning.always_project
    blocks: Parts[Block] = kept
    if is_small and not runner.shares_memory:
        blocks = LocalRunner().scatter(kept.collect("Fetching the packed input"))
    census = blocks.map(each(lambda block: block.census)).reduce(
        partial(merge_censuses, layout), "Counting items"
    )
    report_dropped(census.dropped)
    return Database(runner, blocks, kept.size, is_small, census)
