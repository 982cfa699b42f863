"""Find the rules for which a rule with a subset of the antecedent is at least as confident."""

from typing import Any

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.itemsets.trie import Trie, Walk, build_trie, new_walk, walk_basket
from patmine_dist.kernels.machine import product_at_least
from patmine_dist.kernels.structs import Int64s


@kernel
def _mark(
    trie: Trie, node_freq: Int64s, node_base: Int64s, keys: Baskets, freq: Int64s, walk: Walk, marks: Any
) -> None:
    for row in range(len(freq)):
        for position in range(walk_basket(trie, keys, row, walk)):
            node = walk.reached[position]
            if product_at_least(node_freq[node], keys.weights[row], freq[row], node_base[node]):
                marks[row] = True


def is_dominated(keys: Baskets, freq: Int64s, smaller: Baskets, smaller_freq: Int64s, item_count: int) -> Any:
    """A key is an antecedent, with its count as weight, led by one item that stands for the consequent."""
    trie, marks = build_trie(smaller, item_count), np.zeros(len(freq), bool)
    node_freq, node_base = np.zeros(len(trie.edge_starts), np.int64), np.ones(len(trie.edge_starts), np.int64)
    node_freq[trie.set_nodes], node_base[trie.set_nodes] = smaller_freq, smaller.weights
    _mark(trie, node_freq, node_base, keys, freq, new_walk(trie), marks)
    return marks
