"""Each store's basket sizes and item totals, and the null model that keeps them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import each
from patmine_dist.engine.tally import Tally, merge_tallies, tally
from patmine_dist.kernels.rules.null_model import LARGEST_SIZE, fit_chances
from patmine_dist.kernels.structs import Int32s, Int64s
from patmine_dist.retail.analysis.receipts import CHAIN, Period, Receipts, ages_of
from patmine_dist.retail.analysis.shop import Shop

_SIZE_BITS = 12
_IS_SIZE = 1 << 60  # one tally carries both kinds of key, and the period above that


class Model(NamedTuple):
    """Of one level in one store."""

    items: Int32s
    classes: Int32s
    chances: NDArray[np.float32]


class Margins(NamedTuple):
    """Of one period."""

    ages: range
    items: Tally  # by `store << 32 | item`, the chain included
    baskets: Int64s  # per store
    models: dict[tuple[int, int], Model]  # by level and store

    def count_of(self, stores: Int64s, items: Int32s) -> Int64s:
        return self.items.of(stores << 32 | items)


def _count(ages: dict[Period, range], lineage: Int32s, receipts: Receipts) -> Tally:
    keys = []
    for period, own_ages in ages.items():
        own, tag = receipts.during(own_ages), period << 61
        for level in range(1 if period == Period.TRAINING else len(lineage)):
            baskets = own.at(lineage[level : level + 1]).baskets
            keys += [
                tag | np.repeat(own.stores, baskets.lengths) << 32 | baskets.items,
                tag | baskets.items.astype(np.int64),
            ]
            keys.append(
                tag
                | _IS_SIZE
                | own.stores << 32
                | level << _SIZE_BITS
                | np.minimum(baskets.lengths, LARGEST_SIZE)
            )
    return tally(np.concatenate(keys))


def _fit(
    items: Tally, sizes: Tally, level_starts: Int64s, scope: tuple[int, int]
) -> tuple[tuple[int, int], Model]:
    level, store = scope
    sold = items.between(store << 32 | level_starts[level], store << 32 | level_starts[level + 1])
    own = sizes.between(store << 32 | level << _SIZE_BITS, store << 32 | (level + 1) << _SIZE_BITS)
    totals, classes, members = np.unique(items.counts[sold], return_inverse=True, return_counts=True)
    by_size = np.bincount(sizes.keys[own] % (1 << _SIZE_BITS), sizes.counts[own]).astype(np.int64)
    chances = fit_chances(totals, members, by_size) if len(totals) else np.zeros((2, 0))
    with_unsold = np.pad(chances, ((0, 0), (1, 0))).astype(np.float32)
    return scope, Model(items.keys[sold].astype(np.int32), classes.astype(np.int32) + 1, with_unsold)


def measure_margins(shop: Shop) -> dict[Period, Margins]:
    ages = ages_of(shop.config)
    del ages[Period.HELD_OUT]
    counted = shop.receipts.map(each(partial(_count, ages, shop.catalog.lineage))).reduce(
        merge_tallies, "Measuring baskets"
    )

    def part(first: int) -> Tally:
        own = counted.between(first, first + _IS_SIZE)
        return Tally(counted.keys[own] - first, counted.counts[own])

    margins = {}
    for period in ages:
        items, sizes = part(period << 61), part(period << 61 | _IS_SIZE)
        stores, levels = sizes.keys >> 32, (sizes.keys & 0xFFFFFFFF) >> _SIZE_BITS
        baskets = np.bincount(stores, sizes.counts * (levels == 0), len(shop.stores)).astype(np.int64)
        baskets[CHAIN] = baskets.sum()
        scopes = LocalRunner().scatter(sorted(set(zip(levels.tolist(), stores.tolist(), strict=True))))
        models = scopes.map(each(partial(_fit, items, sizes, shop.catalog.level_starts))).collect(
            "Fitting the null model"
        )
        margins[period] = Margins(ages[period], items, baskets, dict(models))
    return margins
