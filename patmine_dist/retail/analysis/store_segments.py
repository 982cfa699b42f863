"""Segments of stores, at each level, by the chain's most frequent itemsets."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import find_rows, list_parts, to_arrow, to_lists, whole
from patmine_dist.errors import InputError
from patmine_dist.kernels.structs import Int32s
from patmine_dist.ml.segments.assignment import assign
from patmine_dist.ml.segments.describing import Segmentation, describe
from patmine_dist.ml.segments.profiles import Profiles, add_profiles, count_profiles
from patmine_dist.progress import log
from patmine_dist.retail.analysis.receipts import Period, Receipts, ages_of
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.tabulating import table
from patmine_dist.retail.config import Segments
from patmine_dist.retail.tables import OPTIONAL_SCHEMAS

_KEYS = pa.schema([("store", pa.int64())])


def store_segments(shop: Shop, settings: Segments, itemsets: pa.Table) -> dict[str, pa.Table]:
    parts = {name: [OPTIONAL_SCHEMAS[name].empty_table()] for name in ("segments", "segment_patterns")}
    for level, name in enumerate(shop.config.levels):
        if not (found := _segments_at(shop, settings, itemsets, level)):
            continue
        stores = shop.stores.take(whole(found.members["store"]))
        for kind, rows, own in (
            ("segments", found.members, {"store": stores, "hopkins": [found.hopkins] * len(stores)}),
            ("segment_patterns", found.patterns, {"store": [None] * len(found.patterns)}),
        ):
            parts[kind].append(table(kind, rows.to_pydict() | own | {"level": [name] * len(rows)}))
    return {name: pa.concat_tables(tables) for name, tables in parts.items()}


def _segments_at(shop: Shop, settings: Segments, itemsets: pa.Table, level: int) -> Segmentation | None:
    """None, with a warning, if the level cannot be divided as asked. The rest of the run is still of use."""
    catalog, name = shop.catalog, shop.config.levels[level]
    is_long = pc.list_value_length(pc.field("items")) >= settings.min_len
    frequent = itemsets.filter(pc.field("store").is_null() & (pc.field("level") == name) & is_long)
    if not len(patterns := whole(frequent["items"][: settings.top_k])):
        log.warning("There are no store segments by %s, which has no frequent itemset.", name)
        return None
    (starts, texts), (first, stop) = list_parts(patterns), catalog.level_starts[level : level + 2]
    numbered = to_lists(starts, to_arrow(find_rows([texts], len(texts), [catalog.texts[first:stop]]) + first))
    count = partial(_profiles, numbered, catalog.lineage[[level]], ages_of(shop.config)[Period.CURRENT])
    profiles = add_profiles(shop.receipts.map(count).collect("Counting store profiles"))
    try:
        return describe(assign(profiles, settings.clustering), patterns, settings.patterns_per_segment)
    except InputError as error:
        log.warning("There are no store segments by %s. %s", name, error)
        return None


def _profiles(patterns: pa.Array, lineage: Int32s, ages: range, blocks: Iterator[Receipts]) -> list[Profiles]:
    total: list[Profiles] = []
    for block in blocks:
        baskets, _, stores, _ = block.during(ages).at(lineage)
        items = to_lists(baskets.starts, to_arrow(baskets.items.astype(np.int64)))
        counted = count_profiles(_KEYS, patterns, pa.table({"items": items, "key0": stores}))
        total = [add_profiles([*total, counted])]
    return total
