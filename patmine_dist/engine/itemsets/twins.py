"""*Twins* are items that the same baskets hold.

A search takes time in the square of a basket's length, and most items of a very long basket are twins.
Closed and maximal sets hold all twins of an item or none, so the search needs only the first of them.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import factorize_pairs, group_rows, places_in_runs, to_numpy
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.runner import each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import (
    Baskets,
    deliver_occurrences,
    recode,
    starts_of,
    sum_rows,
    take,
)
from patmine_dist.kernels.structs import Int32s, Int64s


class Twins(NamedTuple):
    """Both are per entry of the item counts. Twins are in the order of their values."""

    firsts: Int64s  # the entry of its first twin, which may be itself
    places: Int64s  # how many twins come before it

    def restorer(self, database: Database, searched: Dictionary, whole: Dictionary) -> Any:
        """A function from sets of `searched` first twins to batches of the sets with all twins."""
        ids = whole.ids_of(database.item_counts)
        entries = np.flatnonzero(ids >= 0)
        owners = searched.ids_of(database.item_counts)[self.firsts[entries]]
        starts, order = group_rows(owners, len(searched.ids))
        families = Baskets(starts, ids[entries[order]], np.diff(starts))
        return partial(_with_twins, families, current_tuning().block_items)


def find_twins(database: Database, min_counts: Int64s, wanted: Any) -> Twins | None:
    """Among the `wanted` frequent entries. None unless a basket is long and they are many."""
    item_counts, blocks, many = database.item_counts, database.blocks, current_tuning().long_basket
    if np.count_nonzero(wanted & (item_counts.counts >= min_counts[item_counts.entry_groups])) <= many:
        return None
    if blocks.map(each(_longest)).reduce(partial(max, default=0), "Measuring baskets") <= many:
        return None
    dictionary = build_dictionary(item_counts, min_counts, wanted, np.zeros_like(wanted))
    classes = blocks.map(each(partial(_classes, dictionary))).reduce(
        partial(_refine, len(dictionary.ids)), "Comparing items"
    )
    ids = dictionary.ids_of(item_counts)
    entries = np.flatnonzero(ids >= 0)
    entries = entries[np.lexsort((ids[entries], classes[ids[entries]]))]
    places = places_in_runs(classes[ids[entries]])
    twins = Twins(np.arange(len(ids)), np.zeros(len(ids), np.int64))
    twins.firsts[entries], twins.places[entries] = entries[np.arange(len(entries)) - places], places
    return twins if np.count_nonzero(places) > many else None


def _longest(block: Block) -> int:
    return int(block.baskets.lengths.max(initial=0))


def _classes(dictionary: Dictionary, block: Block) -> Int32s:
    """Per item id, a number that those share which the block does not tell apart."""
    count = len(dictionary.ids)
    starts, rows = deliver_occurrences(recode(block.baskets, dictionary.ids_of(block.item_counts)), count)
    buffers = [None, pa.py_buffer(starts * rows.itemsize), pa.py_buffer(rows)]
    return to_numpy(
        pa.Array.from_buffers(pa.large_binary(), count, buffers).dictionary_encode().indices, np.int32
    )


def _refine(count: int, parts: Iterator[Int32s]) -> Int32s:
    return reduce(lambda left, right: factorize_pairs(left, right)[0], parts, np.zeros(count, np.int32))


def _with_twins(families: Baskets, batch_items: int, sets: Baskets) -> Iterator[Baskets]:
    lengths, unchanged = (
        sum_rows(sets, families.lengths[sets.items]),
        np.arange(len(families.items), dtype=np.int32),
    )
    for rows in np.split(
        np.arange(len(lengths)), np.flatnonzero(np.diff(np.cumsum(lengths) // batch_items)) + 1
    ):
        items = take(families, take(sets, rows).items.astype(np.int64)).items
        yield recode(
            Baskets(starts_of(lengths[rows]), items, sets.weights[rows]), unchanged
        )  # which sorts them
