"""Mine every period, level and store in one search, and draw rules from the result."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_arrow, to_numpy
from patmine_dist.engine.batches import where
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import pack_database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.mining import Query, mine_itemsets
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import each_many
from patmine_dist.engine.tally import positions
from patmine_dist.errors import InputError, TooManyPatternsError
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, sum_rows
from patmine_dist.kernels.itemsets.miner import Goal
from patmine_dist.kernels.structs import Int32s, Int64s
from patmine_dist.retail.analysis.catalog import Catalog
from patmine_dist.retail.analysis.receipts import CHAIN, Period, Receipts, ages_of
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.config import Config
from patmine_dist.rules.induction import induce
from patmine_dist.rules.itemset_sources import from_sets
from patmine_dist.rules.options import RuleOptions

_LAYOUT = Layout(pa.int32(), pa.schema([("scope", pa.int64())]))


class ScopedSets(NamedTuple):
    levels: Int64s
    stores: Int64s
    sets: Baskets  # of the catalog's items, with their counts as weights

    @property
    def scopes(self) -> Int64s:
        return self.levels << 32 | self.stores


class Questions(NamedTuple):
    """Rules to weigh."""

    antecedents: ScopedSets
    consequents: Int32s


class Mined(NamedTuple):
    itemsets: ScopedSets
    rules: Questions


def _records(config: Config, lineage: Int32s, receipts: Receipts) -> Iterator[pa.RecordBatch]:
    """Each receipt, once for every period, level and store that it counts in."""
    views = [lineage[level : level + 1] for level in range(len(lineage))]
    views += [lineage] * (config.mining.across_levels and len(lineage) > 1)
    for period in (Period.CURRENT, Period.PREVIOUS, Period.TRAINING):
        own = receipts.during(ages_of(config)[period])
        for level, view in enumerate(views[:1] if period == Period.TRAINING else views):
            baskets = own.at(view).baskets
            items = pa.LargeListArray.from_arrays(to_arrow(baskets.starts), to_arrow(baskets.items))
            for stores in [np.full_like(own.stores, CHAIN), *[own.stores] * bool(config.input.store)]:
                yield pa.RecordBatch.from_arrays(
                    [items, to_arrow(period << 48 | level << 32 | stores)], ["items", "key0"]
                )


def _is_proper(catalog: Catalog, sets: Baskets) -> np.ndarray:
    """Whether each set spans levels without pairing an item with its own ancestor."""
    levels, ancestries, items = catalog.levels, catalog.ancestries(), sets.items.astype(np.int64)
    ends, is_related = np.repeat(sets.starts[1:], sets.lengths), np.zeros(len(items), bool)
    for distance in range(1, sets.lengths.max(initial=0)):
        places = np.flatnonzero(np.arange(len(items)) + distance < ends)
        is_related[places] |= positions(ancestries, items[places] << 32 | items[places + distance]) >= 0
    return (sum_rows(sets, is_related) == 0) & (
        levels[items[sets.starts[:-1]]] != levels[items[sets.starts[1:] - 1]]
    )


def mine(shop: Shop) -> dict[Period, Mined]:
    mining = shop.config.mining
    options = RuleOptions(
        min_support=mining.min_support, min_count=mining.min_count, min_confidence=mining.min_confidence
    )
    records = shop.receipts.map(each_many(partial(_records, shop.config, shop.catalog.lineage)))
    database, nothing = pack_database(shop.runner, records, _LAYOUT), pa.nulls(0, _LAYOUT.item)
    query = Query(
        Goal(max_len=mining.max_len),
        np.array(options.min_counts(database.item_counts.totals.tolist())),
        nothing,
        nothing,
    )
    try:
        dictionary, found = mine_itemsets(database, query, mining.max_patterns)
        sets = concatenate(found.into(lambda batches: batches.collect("Mining")))
    except TooManyPatternsError:
        raise InputError(
            f"There are more than {mining.max_patterns:,} itemsets over all stores, levels and both "
            "windows. Raise "
            "mining.min_count or mining.min_support, lower mining.max_len, or raise mining.max_patterns."
        ) from None
    scoped, periods = _scoped(dictionary, sets)
    is_wanted = scoped.levels != shop.cross_level
    is_wanted[~is_wanted] = _is_proper(shop.catalog, where(scoped.sets, ~is_wanted))

    runner = LocalRunner()
    itemsets = from_sets(runner, dictionary, sets, dictionary.counts[dictionary.ranks], None)
    itemsets = itemsets._replace(
        sets=from_sets(
            runner, dictionary, where(sets, is_wanted), itemsets.item_counts, itemsets.subset_counts
        ).sets
    )
    batches = induce(itemsets, options, mining.max_len).collect("Deriving rules")
    antecedents, rule_periods = _scoped(dictionary, concatenate([batch.antecedents for batch in batches]))
    rules = Questions(
        antecedents, _scoped(dictionary, concatenate([batch.consequents for batch in batches]))[0].sets.items
    )
    return {
        period: Mined(where(scoped, is_wanted & (periods == period)), where(rules, rule_periods == period))
        for period in Period
    }


def _scoped(dictionary: Dictionary, named: Baskets) -> tuple[ScopedSets, Int64s]:
    keys = to_numpy(dictionary.keys[0], np.int64)[dictionary.group_of(named)]
    items = to_numpy(dictionary.values, np.int32)[dictionary.value_numbers][named.items]
    return ScopedSets(keys >> 32 & 0xFFFF, keys & 0xFFFFFFFF, named._replace(items=items)), keys >> 48
