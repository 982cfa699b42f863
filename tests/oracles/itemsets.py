"""Itemsets straight from their definitions."""

from collections import Counter
from itertools import combinations


def count_all(baskets, weights=None):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        items = sorted(set(basket or ()) - {None})
        for size in range(len(items) + 1 if basket is not None else 0):
            for subset in combinations(items, size):
                counts[subset] += weight
    return counts


def itemsets(
    baskets,
    min_count=1,
    *,
    kind="all",
    min_len=1,
    max_len=None,
    top_k=None,
    require=(),
    exclude=(),
    weights=None,
):
    """A dict from ascending tuples to counts."""
    counts = count_all([basket and set(basket) - set(exclude) for basket in baskets], weights)
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    ruled_out = set()
    for items, count in frequent.items():
        for smaller in combinations(items, len(items) - 1) if items else ():
            if kind == "maximal" or (kind == "closed" and frequent[smaller] == count):
                ruled_out.add(smaller)
            if kind == "generators" and frequent[smaller] == count:
                ruled_out.add(items)
    wanted = [
        (items, count)
        for items, count in frequent.items()
        if items not in ruled_out
        and min_len <= len(items) <= (max_len or len(items))
        and set(require) <= set(items)
    ]
    return dict(sorted(wanted, key=lambda pair: (-pair[1], len(pair[0]), pair[0]))[:top_k])
