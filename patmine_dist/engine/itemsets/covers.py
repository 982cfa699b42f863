"""The *cover* of an itemset: the ids of the baskets that hold it.

The itemsets go to the baskets, and the ids that each block adds to them meet in a shuffle.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import sort_ids, to_arrow, to_lists
from patmine_dist.engine.batches import bunches
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, narrow, recode, starts_of, take
from patmine_dist.kernels.itemsets.trie import build_trie, list_holders

_BYTES_PER_ID = 128  # at the peak of the task that sorts them


def with_covers(
    database: Database, dictionary: Dictionary, found: Partitions[Baskets]
) -> Partitions[tuple[Baskets, pa.Array]]:
    """Batches of the persisted itemsets, each with its lists of ascending ids."""
    blocks, most_ids = database.blocks, current_tuning().task_memory // _BYTES_PER_ID
    # A count is the number of ids, unless baskets have weights.
    baskets = blocks.map(each(lambda block: len(block.baskets.weights))).reduce(sum, "Counting baskets")
    ids = found.map(each(lambda sets: int(np.minimum(sets.weights, baskets).sum()))).reduce(
        sum, "Counting ids"
    )
    count = max(math.ceil(ids / most_ids), blocks.runner.parallelism)
    batch_ids = min(max(ids // (4 * count), 1), most_ids)

    def cut(batches: Iterator[Baskets]) -> Iterator[Baskets]:
        for sets in map(concatenate, bunches(batches, lambda sets: len(sets.weights), 1 << 16)):
            numbers = np.cumsum(np.minimum(sets.weights, baskets)) // batch_ids
            for rows in np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers)) + 1):
                yield take(sets, rows)

    pieces = blocks.after_broadcast(found.map(cut).persist("Listing baskets")).map(
        partial(_find, dictionary, count)
    )
    return pieces.shuffle(count, "Listing baskets").map(_join)


def _find(dictionary: Dictionary, count: int, values: Iterator[Baskets | Block]) -> Iterator[tuple[Any, ...]]:
    batches = []
    for value in values:
        if isinstance(value, Baskets):
            batches.append((value, build_trie(value, len(dictionary.ids))))
            continue
        assert value.ids is not None
        baskets = recode(value.baskets, dictionary.ids_of(value.item_counts))
        for number, (sets, trie) in enumerate(batches):
            cover = list_holders(trie, baskets)
            if len(held := np.flatnonzero(cover.weights)):
                ids = value.ids.take(to_arrow(cover.items))
                yield number % count, number, narrow(held), take(sets, held), narrow(cover.weights[held]), ids


def _join(pieces: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Baskets, pa.Array]]:
    by_batch: dict[int, list[Any]] = {}
    for _, number, *piece in pieces:
        by_batch.setdefault(number, []).append(piece)
    while by_batch:
        rows, sets, lengths, ids = zip(*by_batch.popitem()[1], strict=True)
        _, firsts, set_numbers = np.unique(np.concatenate(rows), return_index=True, return_inverse=True)
        owners, all_ids = (
            np.repeat(set_numbers, np.concatenate(lengths).astype(np.int64)),
            pa.concat_arrays(ids),
        )
        covers = to_lists(starts_of(np.bincount(owners)), all_ids.take(to_arrow(sort_ids(all_ids, owners))))
        yield take(concatenate(sets), firsts), covers
