"""Keep each group's best k itemsets: by count, then the shorter, then the smaller items."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from patmine_dist.engine.blocks import Census
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.routing import route
from patmine_dist.engine.keys import sort_rows, to_arrow
from patmine_dist.engine.runner import Parts, each_many
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, take
from patmine_dist.kernels.structs import Int64s


def _places_in_group(groups: Int64s) -> Int64s:
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def kth_item_counts(census: Census, eligible: Int64s, k: int, *, distinct: bool) -> Int64s:
    """Each group's k-th highest count among the eligible entries, or 0 if it has fewer."""
    groups, counts = census.entry_groups[eligible], census.counts[eligible]
    order = np.lexsort((-counts, groups))
    groups, counts = groups[order], counts[order]
    if distinct:
        is_new = (np.diff(groups, prepend=-1) != 0) | (np.diff(counts, prepend=-1) != 0)
        groups, counts = groups[is_new], counts[is_new]
    kth, is_kth = np.zeros(len(census.totals), np.int64), _places_in_group(groups) == k - 1
    kth[groups[is_kth]] = counts[is_kth]
    return kth


def _best(dictionary: Dictionary, k: int, sets: Baskets) -> Baskets:
    groups = dictionary.group_of(sets)
    buffers = [
        None,
        pa.py_buffer(sets.starts * 4),
        pa.py_buffer(sets.items.astype(">i4")),
    ]  # bytes that sort as the items do
    columns = [
        *map(to_arrow, (groups, -sets.weights, sets.lengths)),
        pa.Array.from_buffers(pa.large_binary(), len(groups), buffers),
    ]
    order = sort_rows(columns)
    return take(sets, order[_places_in_group(groups[order]) < k])


def _keep_best(dictionary: Dictionary, k: int, batches: Iterator[Baskets]) -> Iterator[Baskets]:
    waiting, size = [concatenate([])], 0
    for sets in batches:
        waiting.append(sets)
        size += len(sets.items)
        if size > max(len(waiting[0].items), 1 << 20):
            waiting, size = [_best(dictionary, k, concatenate(waiting))], 0
    yield _best(dictionary, k, concatenate(waiting))


def best_of(found: Parts[Baskets], dictionary: Dictionary, k: int, parallelism: int) -> Parts[Baskets]:
    count, keep_best = min(parallelism, max(len(dictionary.totals), 1)), partial(_keep_best, dictionary, k)
    routed = found.map(keep_best).map(each_many(lambda sets: route(sets, dictionary.group_of(sets) % count)))
    return routed.shuffle(count, "Mining").map(lambda pairs: keep_best(sets for _, sets in pairs))
