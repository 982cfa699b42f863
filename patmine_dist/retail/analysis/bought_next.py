"""What customers buy in the days after a product, in every store and at every level."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from patmine_dist.engine.arrays import places_in_runs, sort_rows, to_arrow, whole
from patmine_dist.engine.tables import from_arrow
from patmine_dist.errors import InputError, TooManyPatternsError
from patmine_dist.patterns.tables import in_memory
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.tabulating import table
from patmine_dist.rules.sequential import sequential_rules


def bought_next(shop: Shop) -> dict[str, pa.Table]:
    if not shop.config.input.customer:
        return {}
    settings, limit = shop.config.bought_next, shop.config.mining.max_patterns
    try:
        rules = sequential_rules(
            _purchases(shop),
            sequence_col="customer",
            time_col="day",
            item_col="item",
            group_by=["level", "store"],
            max_len=2,
            max_gap=settings.within_days,
            max_patterns=limit,
            **settings.model_dump(exclude={"within_days"}),
        )
    except TooManyPatternsError:
        raise InputError(
            f"Customers bought more than {limit:,} pairs one after the other, over all stores and levels. "
            "Raise bought_next.min_count or bought_next.min_support, or raise mining.max_patterns."
        ) from None
    try:
        return {"bought_next": _tabulated(shop, in_memory(rules))}
    finally:
        rules.unpersist()


def _purchases(shop: Shop) -> DataFrame:
    """Each item that a known customer bought in this window, for the chain and for its store."""
    catalog = shop.catalog
    levels, products = np.nonzero(catalog.lineage >= 0)
    lineage = {
        "product": catalog.texts.take(products),
        "level": levels,
        "item": catalog.lineage[levels, products],
    }
    stores = "array(null, store)" if shop.config.input.store else "array(string(null))"
    return (
        shop.baskets.where(f"customer is not null and age < {shop.config.window.days}")
        .selectExpr("customer", "store", "-age as day", "explode(items) as product")
        .join(sql.broadcast(from_arrow(pa.table(lineage), shop.runner.spark).to_frame()), "product")
        .withColumn("store", sql.explode(sql.expr(stores)))
    )


def _tabulated(shop: Shop, rules: pa.Table) -> pa.Table:
    first, then = whole(rules["antecedent"]).flatten().flatten(), whole(rules["consequent"]).flatten()
    stores = pc.index_in(rules["store"].cast(pa.string()), shop.stores.cast(pa.string())).to_numpy()
    scopes = rules["level"].to_numpy() << 32 | stores
    # About the low end of a 95% interval, so that a few customers do not reach the top.
    cautious_lift = rules["lift"].to_numpy() * np.exp(-1.96 / np.sqrt(rules["freq"].to_numpy()))
    order = sort_rows([to_arrow(scopes), to_arrow(-cautious_lift), first, then])
    rules, texts = rules.take(order), shop.catalog.texts
    columns = dict(zip(rules.column_names, map(whole, rules.columns), strict=True))
    return table(
        "bought_next",
        columns
        | {
            "level": pa.array(shop.config.levels).take(columns["level"]),
            "product": texts.take(first.take(order)),
            "item": texts.take(then.take(order)),
            "customers": columns["sequences"],
            "rank": places_in_runs(scopes[order]) + 1,
        },
    )
