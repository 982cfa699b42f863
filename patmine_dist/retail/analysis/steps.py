"""The steps of the analysis, in order."""

import datetime as dt
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from patmine_dist.engine.batches import join, pick, where
from patmine_dist.engine.runner import Runner
from patmine_dist.engine.spark.frames import from_frame
from patmine_dist.engine.spark.runner import SparkRunner, named_jobs
from patmine_dist.retail.analysis import audit, changes, findings, recommending
from patmine_dist.retail.analysis.bought_next import bought_next
from patmine_dist.retail.analysis.catalog import read_catalog
from patmine_dist.retail.analysis.evidence import weigh
from patmine_dist.retail.analysis.lines import receipts_of, window_lines
from patmine_dist.retail.analysis.margins import Margins, measure_margins
from patmine_dist.retail.analysis.mining import mine
from patmine_dist.retail.analysis.receipts import Period, pack_receipts
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.tabulating import Tabulator, table
from patmine_dist.retail.config import Config

_CACHED_BATCH_ROWS = 1000


def analyse(spark: SparkSession, config: Config, as_of: dt.date) -> dict[str, pa.Table]:
    """Every table of a run. The baskets are kept on the cluster, and the rules come to the driver."""
    receipts = receipts_of(window_lines(spark, config, as_of), config, as_of)
    with SparkRunner(spark) as runner:
        receipts = runner.cached(receipts, _CACHED_BATCH_ROWS)
        with named_jobs(spark, "Making baskets"):
            coverage = audit.check_coverage(receipts, config, as_of)
        shop = _open_shop(runner, receipts, config, coverage.stores)
        margins = measure_margins(shop)
        rows = [*coverage.rows, *_unmapped(shop, margins[Period.CURRENT])]
        audited = table(
            "audit", dict(zip(("kind", "subject", "count"), zip(*rows, strict=True), strict=True))
        )
        tables = _patterns(shop, margins) | {"audit": audited}
        return tables | _optional_tables(shop, tables)


def _optional_tables(shop: Shop, tables: dict[str, pa.Table]) -> dict[str, pa.Table]:
    """Those that the settings ask for. The steps that need the extra `learn` are imported only then.

    To add one, give each table a schema in `tables.OPTIONAL_SCHEMAS`, a `Section` in `report/selection.py`,
    and one of the `DESCRIBERS` in `page.js`.
    """
    found = bought_next(shop)
    if shop.config.segments:
        from patmine_dist.retail.analysis.store_segments import store_segments

        found |= store_segments(shop, shop.config.segments, tables["itemsets"])
    if shop.config.drivers:
        from patmine_dist.retail.analysis.drivers import drivers

        found["drivers"] = drivers(shop.config.drivers, tables["rules"])
    return found


def _open_shop(runner: Runner, receipts: DataFrame, config: Config, stores: list[str]) -> Shop:
    baskets, names = receipts.where("size(items) > 0"), pa.array([None, *stores])
    catalog = read_catalog(baskets, config)
    packed = (
        from_frame(baskets.select("store", "age", "items", "sales"))
        .read(runner)
        .map(partial(pack_receipts, catalog.texts[: catalog.level_starts[1]], names[1:]))
    )
    return Shop(runner, config, catalog, names, packed.persist("Packing receipts"), baskets)


def _unmapped(shop: Shop, margins: Margins) -> list[audit.Row]:
    """Products sold in the window that the product table lacks, or that lack a category."""
    catalog = shop.catalog
    is_unmapped = (catalog.lineage < 0).any(axis=0) | ~catalog.is_listed
    products = np.flatnonzero(is_unmapped)
    counts = zip(catalog.texts.take(products).to_pylist(), margins.items.of(products).tolist(), strict=True)
    return [
        ("unmapped product", product, count)
        for product, count in sorted(counts, key=lambda pair: -pair[1])
        if count
    ]


def _patterns(shop: Shop, margins: dict[Period, Margins]) -> dict[str, pa.Table]:
    mined, now, before = mine(shop), margins[Period.CURRENT], margins[Period.PREVIOUS]
    (itemsets, current), previous = mined[Period.CURRENT], mined[Period.PREVIOUS]
    either = join([current, changes.only_in(previous.rules, current)])
    pairs, pair_counts = findings.popular_pairs(shop, itemsets, now)

    evidence = weigh(shop, now, join([either, pairs]), "Weighing rules")
    rows, compared = np.arange(len(evidence.freq)), len(either.consequents)
    rules = findings.judged_rules(shop, itemsets, current, pick(evidence, rows[: len(current.consequents)]))
    substitutes = findings.substitutes(shop, pairs, pair_counts, pick(evidence, rows[compared:]))

    searched = np.maximum(*(findings.searched(shop, own, either) for own in (itemsets, previous.itemsets)))
    earlier, rate = (
        weigh(shop, before, either, "Recounting the previous window"),
        shop.config.mining.false_discovery_rate,
    )
    changed = changes.find_changes(
        either, pick(evidence, rows[:compared]), earlier, (now, before), searched, rate
    )

    trained, training = mined[Period.TRAINING], margins[Period.TRAINING]
    trained_pairs = where(trained.rules, trained.rules.antecedents.sets.lengths == 1)
    learnt = findings.judged_rules(
        shop, trained.itemsets, trained_pairs, weigh(shop, training, trained_pairs, "Training the backtest")
    )

    tabulator = Tabulator(shop)
    return {
        "itemsets": tabulator.itemsets(itemsets, now),
        "rules": tabulator.findings("rules", rules, rules.verdicts.adjusted_lift_low),
        "substitutes": tabulator.findings(
            "substitutes", substitutes, -substitutes.verdicts.adjusted_lift_high
        ),
        "changes": tabulator.changes(changed),
        "recommendations": tabulator.recommendations(recommending.choose_offers(shop, rules, now), rules),
        "backtest": tabulator.backtest(recommending.backtest(shop, learnt, training)),
        "products": tabulator.products(),
        "stores": tabulator.stores(now, before),
    }
