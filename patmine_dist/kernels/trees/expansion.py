"""Rightmost expansion, as in FREQT and TreeMiner, kept to canonical forms for unordered trees as in Unot."""

from patmine_dist.errors import InputError, option
from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.frames import has_room, take_int32s, take_int64s
from patmine_dist.kernels.growth.state import ALL, ENTERED, Walk
from patmine_dist.kernels.machine import skip
from patmine_dist.kernels.trees import buckets
from patmine_dist.kernels.trees.pruning import least_support_to_outdo, share_a_label
from patmine_dist.kernels.trees.runs import runs_below_leaf, runs_beside, runs_to_the_right
from patmine_dist.kernels.trees.state import (
    DEEP_TREE,
    LOW,
    OWNER,
    Subtree,
    Trees,
    climb,
    depth_of,
    owner_of,
    shared_length,
)

DEEP_PATTERN = 12  # levels; each may keep a copy of a deep tree for each level above it
_TOO_DEEP = (
    f"A frequent pattern has over {DEEP_PATTERN} levels, and occurs in a tree of over {DEEP_TREE:,} levels. "
    f"Set {option('max_len')} to {DEEP_PATTERN} or less, raise the threshold, or cut the tree into parts."
)


@routine
def _expand_empty(own: Trees, walk: Walk, tree: Subtree) -> bool:
    """An occurrence of a single node is that node. Unless roots count, one outdoes those embedded in it."""
    tree.is_open, first_bucket = take_int32s(tree, 2), tree.used
    buckets.begin_count(own)
    for node in range(own.node_count):
        buckets.count_labels(own, skip(own.cells, node), 1, owner_of(own, node))
    fits = buckets.open_buckets(own, walk, tree, 0, 0)
    if fits:
        keeps_nested, covered = own.counts_roots or not own.is_embedded, own.lengths
        for place in range(own.met_count):
            covered[own.met[place]] = 0
        for node in range(own.node_count):
            label = own.cells[node] >> 32
            if own.cursors[label] and (keeps_nested or node >= covered[label]):
                tree.memory[own.cursors[label]], covered[label] = node, own.ends[node]
                own.cursors[label] += 1
        buckets.close_buckets(own, tree, first_bucket)
    buckets.end_count(own)
    return fits


@routine
def _least_canonical_step(walk: Walk, tree: Subtree) -> int:
    """A subtree that has repeated its previous sibling so far may not go on with a lower step than it."""
    least, node, end = 0, tree, tree.depth + 1
    while node.above:
        if node.before and shared_length(walk.code, node, end) == end - node.depth:
            least = max(least, walk.code[node.before - 1 + end - node.depth])
        node = skip(node, node.above - node.depth)
    return least


@routine
def _expand_path(own: Trees, walk: Walk, tree: Subtree) -> bool:
    """Extend the nodes of the rightmost path, from the leaf up, as far as the parent had frequent steps."""
    depth, shallowest = tree.node_depth + 1, tree.node_depth + 1
    occurrences, count, node = tree.occurrences, tree.occurrence_count, tree
    tree.is_open, uppers, runs = (
        take_int32s(tree, depth + 1),
        take_int64s(tree, count),
        take_int64s(tree, count),
    )
    tree.is_open[depth] = 1
    for above in range(depth - 1, 0, -1):
        tree.is_open[above] = skip(tree, -1).is_open[above]
        shallowest = above if tree.is_open[above] else shallowest
    least_step = 0 if own.is_ordered else _least_canonical_step(walk, tree)
    drops_lower_labels = walk.kind == ALL and not own.is_embedded

    while True:
        is_below_leaf = depth > tree.node_depth
        if tree.is_open[depth] and depth <= depth_of(least_step):
            used, children, least = tree.used, tree.child_count, least_step
            if is_below_leaf:
                run_count = runs_below_leaf(own, walk, tree, runs)
            elif own.is_ordered:
                run_count = runs_to_the_right(own, walk, tree, node, occurrences, count, runs)
            else:
                least = max(least, walk.code[node.depth - 1])
                least_label = (walk.code[node.depth - 1] & LOW) * drops_lower_labels
                run_count = runs_beside(own, walk, tree, node, occurrences, count, runs, least_label)
            if run_count < 0:
                return False
            highest = buckets.sort_into_buckets(own, walk, tree, runs, run_count, depth, least)
            if highest < 0:
                return False
            walk.work_left -= (tree.used - used) >> 3
            if children == tree.child_count:
                tree.used = used
        else:
            run_count = highest = 0
        if not is_below_leaf:
            occurrences, count = uppers, climb(node.cells, occurrences, count, uppers)
            node = skip(node, node.above - node.depth)
        if walk.kind != ALL and highest >= least_support_to_outdo(walk, tree):
            tree.is_result = 0
            if run_count == count and share_a_label(own, tree.memory, runs, run_count):
                return True  # a shallower step would leave this one out for good
        if depth == shallowest:
            return True
        depth -= 1


@routine
def expand(own: Trees, walk: Walk, tree: Subtree) -> bool:
    tree.last_bucket = tree.child_count = 0
    if not has_room(walk, tree, 2 * tree.occurrence_count + tree.node_depth):
        return False
    fits = _expand_path(own, walk, tree) if tree.depth else _expand_empty(own, walk, tree)
    return fits and buckets.list_children(walk, tree)


@routine
def find_holders(own: Trees, walk: Walk, tree: Subtree) -> int:
    count, last = 0, -1
    for number in range(tree.occurrence_count):
        occurrence = tree.occurrences[number]
        owner = tree.cells[(occurrence >> 32) + OWNER] if tree.node_depth else owner_of(own, occurrence)
        record = walk.holders[count] = owner >> 32
        count, last = count + (record != last), record
    return count


@routine
def has_deep_holder(own: Trees, walk: Walk, tree: Subtree) -> bool:
    highest = 0
    for place in range(find_holders(own, walk, tree) if own.is_deep else 0):
        highest = max(highest, own.heights[walk.holders[place]])
    return highest > DEEP_TREE


@routine
def enter(own: Trees, walk: Walk, parent: Subtree, index: int, tree: Subtree) -> int:
    bucket = skip(parent.memory, parent.buckets[index])
    tree.occurrences, tree.occurrence_count = skip(bucket, buckets.OCCURRENCES), bucket[buckets.LENGTH]
    tree.node_depth = depth_of(bucket[buckets.STEP])
    tree.cells = parent.memory if parent.depth else own.cells
    node, tree.before = parent, 0
    while node.depth and node.node_depth >= tree.node_depth:
        tree.before, node = node.depth, skip(node, node.above - node.depth)
    tree.above = node.depth
    if tree.node_depth == DEEP_PATTERN and has_deep_holder(own, walk, tree):
        raise InputError(_TOO_DEEP)
    return ENTERED
