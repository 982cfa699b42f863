"""Pack records into blocks of small integers, and count their items on the way."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import (
    add_up,
    cast,
    factorize,
    factorize_chunks,
    factorize_pairs,
    factorize_rows,
    find_rows,
    group_rows,
    list_parts,
    to_arrow,
    to_mask,
    to_numpy,
)
from patmine_dist.engine.batches import bunches
from patmine_dist.engine.item_counts import ItemCounts, add_item_counts, check_weights, merge_item_counts
from patmine_dist.engine.runner import Note
from patmine_dist.kernels.growth.records import cells_of, narrow_signed
from patmine_dist.kernels.itemsets.baskets import Baskets, count_items, starts_of, sum_rows, take
from patmine_dist.kernels.structs import Int64s

ITEM_COUNTS = "item counts"  # the topic of their notes
_BLOCKS_PER_NOTE = 4  # as measured in entries, so that a task's counts stay within its memory


class Layout(NamedTuple):
    """The types of the columns of a batch of records.

    They are `items` (a list), `key0`, `key1`, ... for the group, and optionally `weight`, `id` and
    `links` (an integer for each item, which gives a sequence, tree or graph its structure).
    """

    item: pa.DataType
    keys: pa.Schema  # under the user's names
    id: pa.DataType | None = None
    noun: str = "baskets"  # what messages call the records

    def merge_counts(self, parts: Iterable[ItemCounts]) -> ItemCounts:
        return merge_item_counts(self.item, self.keys, parts)


class Block(NamedTuple):
    """Baskets whose items are the numbers of the entries in their own item counts."""

    item_counts: ItemCounts
    baskets: Baskets
    ids: pa.Array | None
    links: Any = None  # one narrow integer for each item

    def take(self, rows: Int64s) -> "Block":
        links = self.links if self.links is None else self.links[cells_of(self.baskets.starts, rows)[1]]
        return Block(
            self.item_counts, take(self.baskets, rows), self.ids and self.ids.take(to_arrow(rows)), links
        )


def pack(layout: Layout, block_items: int, batches: Iterator[pa.RecordBatch]) -> Iterator[Block | Note]:
    def size(batch: pa.RecordBatch) -> int:
        return len(batch) + len(batch["items"].flatten())

    def slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        rows = max(len(batch) * block_items // max(size(batch), 1), 1)
        return (batch.slice(start, rows) for start in range(0, len(batch), rows))

    waiting: list[ItemCounts] = []
    for bunch in bunches(chain.from_iterable(map(slices, batches)), size, 0.9 * block_items):
        yield (block := pack_rows(bunch, layout))
        waiting.append(block.item_counts)
        if sum(len(part.counts) for part in waiting) > _BLOCKS_PER_NOTE * block_items:
            waiting = [add_item_counts(waiting)]
            if 2 * len(waiting[0].counts) > _BLOCKS_PER_NOTE * block_items:
                yield Note(ITEM_COUNTS, waiting.pop())
    if waiting:
        yield Note(ITEM_COUNTS, add_item_counts(waiting) if len(waiting) > 1 else waiting[0])


def pack_rows(batches: Sequence[pa.RecordBatch], layout: Layout) -> Block:
    """There must be at least one batch."""
    dropped = Counter({f"null {layout.noun}": sum(batch["items"].null_count for batch in batches)})
    batches = [b.filter(pc.is_valid(b["items"])) if b["items"].null_count else b for b in batches]
    names, row_count = batches[0].schema.names, sum(map(len, batches))

    def column(name: str, wanted: pa.DataType) -> pa.Array:
        return pa.concat_arrays([cast(batch[name], wanted) for batch in batches])

    weights = (
        _weights([batch["weight"] for batch in batches])
        if "weight" in names
        else np.ones(row_count, np.int64)
    )
    all_starts, items = zip(*(list_parts(batch["items"]) for batch in batches), strict=True)
    starts = starts_of(np.concatenate(list(map(np.diff, all_starts))))
    codes, values = factorize_chunks(items, layout.item)
    links = None
    if "links" in names:
        links = narrow_signed(
            np.concatenate([to_numpy(batch["links"].flatten(), np.int64) for batch in batches])
        )
    if values.null_count:
        null = int(to_mask(values.is_null()).argmax())
        places = np.flatnonzero(codes == null)
        dropped["null items"] = len(places)
        starts, links = (
            starts - np.searchsorted(places, starts),
            links if links is None else np.delete(links, places),
        )
        codes, values = np.delete(codes, places), values.drop_null()
        codes -= codes > null

    key_columns = [column(f"key{place}", field.type) for place, field in enumerate(layout.keys)]
    groups, keys, group_count = factorize_rows(key_columns, row_count)
    entry_groups, entry_values = np.zeros(len(values), np.int64), np.arange(len(values))
    if keys:
        codes, entry_groups, entry_values = factorize_pairs(np.repeat(groups, np.diff(starts)), codes)
    totals = add_up(groups, weights, group_count) if keys else weights.sum(keepdims=True)
    uncounted = ItemCounts(keys, totals, values, entry_groups, entry_values, entry_values[:0], dropped)
    ids = column("id", layout.id) if layout.id else None
    return _counted(Block(uncounted, Baskets(starts, codes, weights), ids, links), weights > 0)


def holding(required: pa.Array, block: Block) -> Block:
    """The baskets that hold all the required values."""
    item_counts, baskets = block.item_counts, block.baskets
    is_kept = np.ones(len(baskets.weights), bool)
    for position in find_rows([required], len(required), [item_counts.values]):
        is_kept &= sum_rows(baskets, item_counts.entry_values[baskets.items] == position) > 0
    return _counted(block, is_kept)


def split_by_group(block: Block, targets: Int64s) -> Iterator[tuple[int, Block]]:
    """Give each group's records and counts to its target. An empty record adds only to its group's total."""
    counts, filled = block.item_counts, np.flatnonzero(block.baskets.lengths)
    row_groups = counts.entry_groups[block.baskets.items[block.baskets.starts[filled]]]
    starts, order = group_rows(targets[row_groups].astype(np.int32), int(targets.max(initial=0)) + 1)
    for target in np.unique(targets).tolist():
        part, groups = (
            block.take(filled[order[starts[target] : starts[target + 1]]]),
            np.flatnonzero(targets == target),
        )
        items, used = factorize(to_arrow(part.baskets.items))
        entries = to_numpy(used, np.int64)
        entry_values, used = factorize(to_arrow(counts.entry_values[entries]))
        part_counts = ItemCounts(
            [key.take(to_arrow(groups)) for key in counts.keys],
            counts.totals[groups],
            counts.values.take(used),
            np.searchsorted(groups, counts.entry_groups[entries]),
            entry_values.astype(np.int64),
            counts.counts[entries],
            Counter(),
        )
        yield target, part._replace(item_counts=part_counts, baskets=part.baskets._replace(items=items))


def _weights(chunks: Sequence[pa.Array]) -> Int64s:
    weights = np.concatenate([np.array([-1.0]) if c.null_count else to_numpy(c, np.float64) for c in chunks])
    check_weights(weights.min(initial=0), weights.sum())
    return weights.astype(np.int64)


def _counted(block: Block, is_kept: Any) -> Block:
    """Only these baskets, with their entries counted. The totals stay as they are."""
    block = block if is_kept.all() else block.take(np.flatnonzero(is_kept))
    counts = count_items(block.baskets, len(block.item_counts.entry_values))
    return block._replace(item_counts=block.item_counts._replace(counts=counts))
