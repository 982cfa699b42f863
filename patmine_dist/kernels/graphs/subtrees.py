"""A lower bound on the subgraphs of one graph, which shows a hopeless job before it starts."""

from collections import Counter, defaultdict

from patmine_dist.kernels.structs import Int32s, Int64s

_MOST_CELLS = 10_000


def distinct_subtrees(labels: Int32s, links: Int64s) -> int:
    """Count those of a breadth-first tree that hold its root. For the cells see `adjacency.py`."""
    size, neighbours = int((links < 0).sum()), defaultdict[int, list[tuple[int, int]]](list)
    for label, link in zip(
        labels[size:][:_MOST_CELLS].tolist(), links[size:][:_MOST_CELLS].tolist(), strict=True
    ):
        source, target = divmod(link, size)
        if min(label, labels[source], labels[target]) >= 0:
            neighbours[source].append((target, label))
            neighbours[target].append((source, label))
    order, parents = list(neighbours)[:1], dict[int, tuple[int, int]]()
    for vertex in order:
        for target, label in neighbours[vertex]:
            if target != order[0] and target not in parents:
                parents[target] = vertex, label
                order.append(target)
    counts, alike = dict.fromkeys(order, 1), Counter[tuple[int, ...]]()
    for vertex in reversed(order[1:]):
        branch = (*parents[vertex], int(labels[vertex]))
        alike[branch] += 1  # Branches that begin alike can change places.
        counts[branch[0]] = counts[branch[0]] * (counts[vertex] + 1) // alike[branch]
    # A subtree was counted once at most for each vertex that can be its root.
    return (counts[order[0]] - 1) // len(order) if order else 0
