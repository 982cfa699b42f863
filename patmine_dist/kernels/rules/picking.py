"""For each basket, the best rule for each item that it lacks, through a trie of antecedents."""

from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.itemsets.trie import Trie, Walk, build_trie, new_walk, walk_basket
from patmine_dist.kernels.lanes import LANES
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.sorting import sort_distinct
from patmine_dist.kernels.structs import Int32s, Int64s

_UNSEEN = 2**31 - 1
_HELD = -1


class Antecedents(NamedTuple):
    """Rules are numbered from the best on.

    Node `n` has the rules `rules[starts[n]:starts[n + 1]]`, ascending.
    """

    trie: Trie
    starts: Int64s
    rules: Int32s
    items: Int32s  # what each of `rules` recommends


def index_antecedents(antecedents: Baskets, items: Int32s, item_count: int) -> Antecedents:
    trie = build_trie(antecedents, item_count)
    rules = np.sort(np.unique(trie.set_nodes.astype(np.int64) << 32 | items, return_index=True)[1])
    rules = rules[np.argsort(trie.set_nodes[rules], kind="stable")]
    starts = starts_of(np.bincount(trie.set_nodes[rules], minlength=len(trie.edge_starts)))
    return Antecedents(trie, starts, rules.astype(np.int32), items[rules])


@kernel
def _pick(
    index: Antecedents,
    baskets: Baskets,
    first: int,
    most: int,
    walk: Walk,
    scratch: Int32s,
    lengths: Int64s,
    picked: Int32s,
) -> int:
    """Fill `picked` for the rows from `first` on. Returns the row that it had no room for."""
    starts, rules, items = pointer(index.starts), pointer(index.rules), pointer(index.items)
    best, seen, end = pointer(scratch), skip(pointer(scratch), index.trie.item_count), 0
    for row in range(first, len(lengths)):
        if end + index.trie.item_count > len(picked):
            return row
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            best[baskets.items[place]] = _HELD
        seen_count = 0
        for position in range(walk_basket(index.trie, baskets, row, walk)):
            place, node_end, wanted = starts[walk.reached[position]], starts[walk.reached[position] + 1], most
            while place < node_end and wanted:
                item = seen[seen_count] = items[place]
                seen_count, wanted = seen_count + (best[item] == _UNSEEN), wanted - (best[item] != _HELD)
                best[item] = min(best[item], rules[place])
                place += 1
        for position in range(seen_count):
            item = seen[position]
            seen[position], best[item] = best[item], _UNSEEN
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            best[baskets.items[place]] = _UNSEEN
        sort_distinct(seen, seen_count, skip(pointer(picked), end))
        lengths[row] = min(seen_count, most)
        end += lengths[row]
    return len(lengths)


def pick_rules(index: Antecedents, baskets: Baskets, most: int) -> Baskets:
    """For each basket, the numbers of its best rules, one for each item and the best first."""
    item_count, walk, lengths = index.trie.item_count, new_walk(index.trie), np.zeros_like(baskets.weights)
    scratch, pieces, row = np.full(2 * item_count + LANES + 1, _UNSEEN, np.int32), [np.empty(0, np.int32)], 0
    while row < len(lengths):
        picked, first = np.empty(item_count + (1 << 20), np.int32), row
        row = _pick(index, baskets, first, most, walk, scratch, lengths, picked)
        pieces.append(picked[: lengths[first:row].sum()])
    return Baskets(starts_of(lengths), np.concatenate(pieces), lengths)
