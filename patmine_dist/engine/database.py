"""A source after its one reading: packed blocks, wherever they are best kept."""

from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from patmine_dist.engine.blocks import Block, Census, Layout, merge_censuses, pack, report_dropped
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import Parts, Runner, T, each
from patmine_dist.engine.tuning import current_tuning


class Database(NamedTuple):
    runner: Runner
    blocks: Parts[Block]
    size: int  # packed bytes that are not in this process
    is_small: bool  # if so, the blocks are in this process, and go whole to every task
    census: Census


def read_database(runner: Runner, records: Any, layout: Layout, required: pa.Array | None = None) -> Database:
    return pack_database(runner, runner.read(records), layout, required)


def keep_nearby(runner: Runner, parts: Parts[T], name: str) -> tuple[Parts[T], int, bool]:
    """Keep the values: in this process if they are few. Also returns their bytes, and whether they are few."""
    tuning, kept = current_tuning(), parts.keep(name)
    is_small = kept.size <= tuning.whole_bytes and not tuning.always_project
    if is_small and not runner.shares_memory:
        return LocalRunner().scatter(kept.collect("Fetching the packed input")), kept.size, True
    return kept, kept.size, is_small


def pack_database(
    runner: Runner, batches: Parts[pa.RecordBatch], layout: Layout, required: pa.Array | None = None
) -> Database:
    packed = batches.map(partial(pack, layout, required, current_tuning().block_items))
    blocks, size, is_small = keep_nearby(runner, packed, "Packing the input")
    census = blocks.map(each(lambda block: block.census)).reduce(
        partial(merge_censuses, layout), "Counting items"
    )
    report_dropped(census.dropped)
    return Database(runner, blocks, size, is_small, census)
