"""A prefix trie of itemsets, which finds all those inside a basket in one walk (Apriori's counting)."""

from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import inlined, kernel
from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.positions import check_positions
from patmine_dist.kernels.sorting import clear_hash_table, first_slot, mix
from patmine_dist.kernels.structs import Int32s, Int64s


class Trie(NamedTuple):
    """Node 0 is the empty set. Node `n` has the edges `edge_starts[n]:edge_starts[n + 1]`, by ascending
    item, and edge `e` leads to node `targets[e]`."""

    edge_starts: Int64s
    items: Int32s
    targets: Int32s
    set_nodes: Int32s  # where each given set ends; equal sets share a node
    item_count: int


class Walk(NamedTuple):
    """Scratch space for one thread."""

    places: Int32s  # per item, one past its place in the basket; zero between walks
    reached: Int32s  # the nodes inside the basket
    resume_at: Int32s  # for each of those, the first place that can extend it


@kernel
def _insert(sets: Baskets, edges: Int64s, table: Int32s, set_nodes: Int32s) -> int:
    """Number the nodes. `edges[n - 1]` becomes node n's parent and item, in one word."""
    mask, edge_count = clear_hash_table(pointer(table), len(sets.items)), 0
    for row in range(len(sets.weights)):
        node = 0
        for place in range(sets.starts[row], sets.starts[row + 1]):
            edge = node << 32 | sets.items[place]
            slot = first_slot(mix(mix(0, edge), 0), mask)
            while table[slot] >= 0 and edges[table[slot]] != edge:
                slot = (slot + 1) & mask
            if table[slot] < 0:
                table[slot], edges[edge_count] = edge_count, edge
                edge_count += 1
            node = table[slot] + 1
        set_nodes[row] = node
    return edge_count


def build_trie(sets: Baskets, item_count: int) -> Trie:
    """Each set must be ascending."""
    check_positions(len(sets.items), "items of itemsets")
    edges, set_nodes = np.empty(len(sets.items), np.int64), np.empty(len(sets.weights), np.int32)
    edges = edges[: _insert(sets, edges, np.empty(2 << len(sets.items).bit_length(), np.int32), set_nodes)]
    order = np.argsort(edges)
    edge_starts = starts_of(np.bincount(edges >> 32, minlength=len(edges) + 1))
    return Trie(
        edge_starts, edges[order].astype(np.int32), (order + 1).astype(np.int32), set_nodes, item_count
    )


def new_walk(trie: Trie) -> Walk:
    nodes = len(trie.edge_starts)
    return Walk(np.zeros(trie.item_count, np.int32), np.empty(nodes, np.int32), np.empty(nodes, np.int32))


@inlined
def walk_basket(trie: Trie, baskets: Baskets, row: int, walk: Walk) -> int:
    """List in `walk.reached` the nodes whose sets are inside the basket, and return their number."""
    edge_starts, edge_items, targets = pointer(trie.edge_starts), pointer(trie.items), pointer(trie.targets)
    places, reached, resume_at = pointer(walk.places), pointer(walk.reached), pointer(walk.resume_at)
    basket, length = (
        skip(pointer(baskets.items), baskets.starts[row]),
        baskets.starts[row + 1] - baskets.starts[row],
    )
    for place in range(length):
        places[basket[place]] = place + 1
    reached[0], resume_at[0], visited, count = 0, 0, 0, 1
    while visited < count:
        first, end, rest = (
            edge_starts[reached[visited]],
            edge_starts[reached[visited] + 1],
            resume_at[visited],
        )
        visited += 1
        if end - first <= 8 * (length - rest):
            for edge in range(first, end):
                reached[count], resume_at[count] = targets[edge], places[edge_items[edge]]
                count += places[edge_items[edge]] > 0
            continue
        for place in range(rest, length):
            edge, span = first, end - first
            while span > 1:
                edge += (span >> 1) * (edge_items[edge + (span >> 1)] <= basket[place])
                span -= span >> 1
            reached[count], resume_at[count] = targets[edge], place + 1
            count += edge_items[edge] == basket[place]
    for place in range(length):
        places[basket[place]] = 0
    return count


@kernel
def _count(trie: Trie, baskets: Baskets, walk: Walk, heaviest: bool, counts: Int64s) -> None:
    for row in range(len(baskets.weights)):
        weight = baskets.weights[row]
        for position in range(walk_basket(trie, baskets, row, walk)):
            node = walk.reached[position]
            counts[node] = max(counts[node], weight) if heaviest else counts[node] + weight


def count_sets(trie: Trie, baskets: Baskets, *, heaviest: bool = False) -> Int64s:
    """For each of the trie's sets, the weight of the baskets that hold it, or of the heaviest of them."""
    counts = np.zeros(len(trie.edge_starts), np.int64)
    _count(trie, baskets, new_walk(trie), heaviest, counts)
    return counts[trie.set_nodes]


@kernel
def _list_holders(trie: Trie, baskets: Baskets, walk: Walk, next_place: Int64s, holders: Int32s) -> None:
    for row in range(len(baskets.weights)):
        for position in range(walk_basket(trie, baskets, row, walk)):
            node = walk.reached[position]
            if next_place[node] >= 0:
                holders[next_place[node]] = row
                next_place[node] += 1


def list_holders(trie: Trie, baskets: Baskets) -> Baskets:
    """For each of the trie's sets, which must be distinct, the rows that hold it."""
    lengths = count_sets(trie, baskets._replace(weights=np.ones_like(baskets.weights)))
    starts, next_place = starts_of(lengths), np.full(len(trie.edge_starts), -1, np.int64)
    next_place[trie.set_nodes], holders = starts[:-1], np.empty(starts[-1], np.int32)
    _list_holders(trie, baskets, new_walk(trie), next_place, holders)
    return Baskets(starts, holders, lengths)
