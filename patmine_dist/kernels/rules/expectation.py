"""Count rules in one store's baskets, and add up what the null model expects of them.

A basket with the antecedent has fewer places left for the consequent. Its chance is that in a
basket of the size at which the items outside the antecedent are expected to fill just those places.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine_dist.kernels.compiling import inlined, kernel
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.itemsets.trie import Trie, Walk, walk_basket
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int32s, Int64s


class Asked(NamedTuple):
    """Rules, ordered by the trie node of their antecedent."""

    trie: Trie
    starts: Int64s  # per node
    consequents: Int32s  # per rule
    antecedents: Baskets  # per rule
    occupants: Baskets  # per rule, the items of the consequent's level that its antecedent implies


class StoreModel(NamedTuple):
    chances: NDArray[np.float32]  # by size and class; class 0 is never sold
    classes: Int32s  # per item


class Sums(NamedTuple):
    """Per rule."""

    freq: Int64s
    antecedent_freq: Int64s
    expected: Floats
    revenue: Floats


@inlined
def _equivalent_size(model: StoreModel, occupants: Baskets, rule: int, size: int) -> tuple[int, float]:
    """The whole size just above the equivalent one, and how far below that it lies."""
    first, end, top = occupants.starts[rule], occupants.starts[rule + 1], len(model.chances) - 1
    free = min(max(size - (end - first), 0), top)
    whole, short = free, 0.0
    while free:
        filled = float(whole)
        for place in range(first, end):
            filled -= model.chances[whole, model.classes[occupants.items[place]]]
        if filled >= free or whole == top:
            return whole, max(filled - free, 0) / (max(filled - free, 0) + short + 1e-30)
        whole, short = whole + 1, free - filled
    return 1, 1.0


@kernel
def add_store(
    asked: Asked,
    baskets: Baskets,
    sales: Floats,
    sizes: Int64s,
    rows: Int64s,
    model: StoreModel,
    walk: Walk,
    held: Floats,
    sums: Sums,
) -> None:
    """`sales` has a value for each item of `baskets`. `held` is scratch: two zeros for each item."""
    consequents, classes, basket_of = pointer(asked.consequents), pointer(model.classes), pointer(held)
    freq, expected, revenue = pointer(sums.freq), pointer(sums.expected), pointer(sums.revenue)
    for position in range(len(rows)):
        row = rows[position]
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            basket_of[2 * baskets.items[place]], basket_of[2 * baskets.items[place] + 1] = 1.0, sales[place]
        for reached in range(walk_basket(asked.trie, baskets, row, walk)):
            first, end = asked.starts[walk.reached[reached]], asked.starts[walk.reached[reached] + 1]
            if first == end:
                continue
            sums.antecedent_freq[first] += 1
            own_sales = 0.0
            for place in range(asked.antecedents.starts[first], asked.antecedents.starts[first + 1]):
                own_sales += basket_of[2 * asked.antecedents.items[place] + 1]
            size, below = _equivalent_size(model, asked.occupants, first, sizes[row])
            upper = skip(pointer(model.chances), size * model.chances.shape[1])
            lower = skip(upper, -model.chances.shape[1])
            for rule in range(first, end):
                item = consequents[rule]
                expected[rule] += upper[classes[item]] * (1 - below) + lower[classes[item]] * below
                freq[rule] += basket_of[2 * item] > 0
                revenue[rule] += basket_of[2 * item] * (own_sales + basket_of[2 * item + 1])
        for place in range(baskets.starts[row], baskets.starts[row + 1]):
            basket_of[2 * baskets.items[place]] = 0.0
