"""Parallel episodes are the itemsets of a stream's windows, where those are small enough to write out."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.item_counts import MOST_WEIGHT
from patmine_dist.engine.runner import each, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.episodes.timeline import Windows
from patmine_dist.kernels.episodes.window_baskets import measure, to_baskets
from patmine_dist.kernels.itemsets.baskets import Baskets, count_items, starts_of
from patmine_dist.kernels.structs import Int64s

_CELLS_PER_EVENT = 16


def windows_as_baskets(windows: Windows, stream: Database, min_counts: Int64s) -> Database | None:
    """The frequent items of the windows, unless they are too many for the events or too heavy."""
    tuning, everything = current_tuning(), np.ones(len(stream.item_counts.counts), bool)
    dictionary = build_dictionary(stream.item_counts, min_counts, everything, everything)
    if dictionary.counts.sum(dtype=float) > MOST_WEIGHT:
        return None
    sizes = stream.blocks.map(each(partial(_events_and_cells, windows, dictionary)))
    events, cells = sizes.reduce(lambda parts: sum(parts, np.zeros(2, np.int64)), "Measuring the windows")
    if cells > max(_CELLS_PER_EVENT * events, tuning.task_cells):
        return None
    blocks = stream.blocks
    if stream.is_shared and 2 * cells > tuning.driver_bytes:  # it has outgrown the driver
        blocks = stream.runner.scatter(blocks.collect("Spreading the stream"))
    written = blocks.map(each_many(partial(_write_out, windows, dictionary, tuning.block_items)))
    return stream.with_blocks(written.persist("Writing out the windows"))


def _frequent_events(dictionary: Dictionary, block: Block) -> tuple[Baskets, Int64s, int]:
    starts, items, weights = block.baskets
    is_kept = (dictionary.ids_of(block.item_counts) >= 0)[items]
    chunks = Baskets(starts_of(is_kept)[starts], items[is_kept], weights)
    return chunks, block.links[is_kept].astype(np.int64), len(block.item_counts.counts)


def _events_and_cells(windows: Windows, dictionary: Dictionary, block: Block) -> Int64s:
    return np.array([len(block.links), measure(windows, *_frequent_events(dictionary, block))[1]])


def _write_out(windows: Windows, dictionary: Dictionary, most_cells: int, block: Block) -> Iterator[Block]:
    for baskets in to_baskets(windows, *_frequent_events(dictionary, block), most_cells):
        yield Block(
            block.item_counts._replace(counts=count_items(baskets, len(block.item_counts.counts))),
            baskets,
            None,
        )
