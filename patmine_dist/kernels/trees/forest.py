"""The index of a group's trees: all nodes with frequent labels, numbered in preorder."""

from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.compiling import kernel
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.positions import check_positions
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int32s, Int64s


class Forest(NamedTuple):
    cells: Int64s
    ends: Int32s  # the first node after its descendants
    parents: Int32s  # or -1. Where ancestry is all that matters, the nearest ancestor that is left
    chains: Int32s  # equal for a node and a descendant that leaves no more room for later nodes than it does
    record_of: Int32s
    starts: Int64s  # by record
    weights: Int64s
    heights: Int32s


@kernel
def _index(records: Records, forest: Forest, is_embedded: bool, is_ordered: bool, path: Int32s) -> None:
    """`path` holds, for each depth, the nearest node that is kept at that depth or above."""
    cells, ends, parents, chains = forest.cells, forest.ends, forest.parents, forest.chains
    node = 0
    for record in range(len(records.weights)):
        path[0], height = -1, 0
        for cell in range(records.starts[record], records.starts[record + 1]):
            label, depth = records.labels[cell], records.links[cell]
            path[depth + 1], height = path[depth], max(height, depth + 1)
            if label >= 0:
                cells[node], ends[node], forest.record_of[node] = label << 32 | node, node + 1, record
                parents[node], chains[node], path[depth + 1] = path[depth], depth, node
                node += 1
        forest.heights[record] = height
    for node in range(len(cells) - 1, -1, -1):
        parent = parents[node]
        if parent >= 0:
            ends[parent] = max(ends[parent], ends[node])
            if not is_embedded and chains[parent] + 1 != chains[node]:
                parents[node] = -1
    for node in range(len(cells)):
        parent = parents[node]
        is_last = parent >= 0 and ends[parent] == ends[node]
        chains[node] = chains[parent] if is_last and (is_ordered or parent + 1 == node) else node


def index_trees(records: Records, is_embedded: bool, is_ordered: bool, empty: Allocator) -> Forest:
    """The links of the records are depths."""
    starts = starts_of(records.labels >= 0)[records.starts]
    count = int(starts[-1])
    check_positions(count, "nodes")
    ends, parents, chains, record_of = (empty(count, np.int32) for _ in range(4))
    heights = np.empty(len(records.weights), np.int32)
    forest = Forest(
        empty(count, np.int64), ends, parents, chains, record_of, starts, records.weights, heights
    )
    _index(records, forest, is_embedded, is_ordered, np.empty(records.lengths.max() + 1, np.int32))
    return forest


@kernel
def _fill_keys(forest: Forest, is_embedded: bool, cursors: Int64s, keys: Int64s) -> None:
    for top in range(len(keys)):
        node = top
        while node < (top + 1 if is_embedded else forest.ends[top]):
            if is_embedded or forest.parents[node] == (top if node > top else -1):
                label = forest.cells[node] >> 32
                keys[cursors[label]] = node if is_embedded else top << 32 | node
                cursors[label] += 1
            node = forest.ends[node] if node > top else node + 1


def keys_by_label(
    forest: Forest, label_count: int, is_embedded: bool, empty: Allocator
) -> tuple[Int64s, Int64s]:
    """Each label's nodes as ascending keys, in which those that may match a child of one node are adjacent.

    A key is the node. For induced patterns its high half is the parent, or the node if it has none.
    """
    keys, starts = (
        empty(len(forest.cells), np.int64),
        starts_of(np.bincount(forest.cells >> 32, minlength=label_count)),
    )
    _fill_keys(forest, is_embedded, starts.copy(), keys)
    return keys, starts
