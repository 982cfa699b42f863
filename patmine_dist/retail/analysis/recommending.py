"""What to offer with each product in each store, and how that would have done on held-out days."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from patmine_dist.engine.arrays import places_in_runs
from patmine_dist.engine.batches import join, pick, where
from patmine_dist.engine.runner import each
from patmine_dist.engine.tally import positions
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.findings import Findings
from patmine_dist.retail.analysis.margins import Margins
from patmine_dist.retail.analysis.receipts import CHAIN, Period, Receipts, ages_of
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.statistics import share_interval


class Offers(NamedTuple):
    """Ordered by store, product and rank."""

    stores: Int64s
    products: Int64s
    items: Int64s
    scores: Floats
    rules: Int64s  # rows of the findings


def _matches(ascending: Int64s, keys: Int64s) -> tuple[Int64s, Int64s]:
    """All pairs of a key's position and a position with that value."""
    firsts = np.searchsorted(ascending, keys)
    owners = np.repeat(np.arange(len(keys)), np.searchsorted(ascending, keys, side="right") - firsts)
    return owners, firsts[owners] + places_in_runs(owners)


def choose_offers(shop: Shop, findings: Findings, margins: Margins) -> Offers:
    """A store's own pair rules first, then the chain's among the products that it sells, each by cautious
    confidence.
    """
    (levels, stores, sets), items = findings.questions
    rules = np.flatnonzero((levels == 0) & (sets.lengths == 1) & (findings.verdicts.adjusted_lift_low > 1))
    scores = share_interval(findings.evidence.freq[rules], findings.evidence.antecedent_freq[rules])[0]
    own = Offers(
        stores[rules],
        sets.items[sets.starts[rules]].astype(np.int64),
        items[rules].astype(np.int64),
        scores,
        rules,
    )
    own = pick(own, np.lexsort((own.items, -own.scores, own.products, own.stores)))

    chain, sold = where(own, own.stores == CHAIN), margins.items.keys[margins.items.keys >> 32 != CHAIN]
    sold = sold if shop.config.input.store else sold[:0]
    owners, rows = _matches(chain.products, sold & 0xFFFFFFFF)
    lent = pick(chain, rows)._replace(stores=sold[owners] >> 32)
    offers = join([own, where(lent, margins.items.of(lent.stores << 32 | lent.items) > 0)])

    cues = offers.stores << 32 | offers.products
    by_item = np.lexsort((offers.items, cues))  # stable, so a store's own rule comes before the chain's
    firsts = np.sort(
        by_item[(np.diff(cues[by_item], prepend=-1) != 0) | (np.diff(offers.items[by_item], prepend=-1) != 0)]
    )
    order = firsts[np.argsort(cues[firsts], kind="stable")]
    return pick(offers, order[places_in_runs(cues[order]) < shop.config.recommendations.top_k])


def _best_sellers(shop: Shop, offers: Offers, margins: Margins) -> Int64s:
    """In place of each offer, the store's best seller of that rank, the product itself left out."""
    keys, counts = where(margins.items, margins.items.keys & 0xFFFFFFFF < shop.catalog.level_starts[1])
    order = np.lexsort((keys, -counts, keys >> 32))
    cues = offers.stores << 32 | offers.products
    places = np.searchsorted(keys >> 32, offers.stores) + places_in_runs(cues)
    return keys[order][places + (np.argsort(order)[positions(keys, cues)] <= places)] & 0xFFFFFFFF


def _try_offers(
    ages: range, store_count: int, offers: Offers, best_sellers: Int64s, receipts: Receipts
) -> Int64s:
    """Per store: the trials, those with offers, and the hits of the offers and of the best sellers."""
    own = receipts.during(ages)
    is_trial = np.repeat(own.baskets.lengths > 1, own.baskets.lengths)
    rows, products = own.rows[is_trial], own.baskets.items[is_trial]
    bought, results = np.sort(rows << 32 | products), np.zeros((4, store_count), np.int64)
    for stores in (np.full_like(rows, CHAIN), own.stores[rows]):
        trials, chosen = _matches(offers.stores << 32 | offers.products, stores << 32 | products)
        hits = [
            trials[positions(bought, rows[trials] << 32 | items[chosen]) >= 0]
            for items in (offers.items, best_sellers)
        ]
        for counts, counted in zip(results, [np.arange(len(rows)), trials, *hits], strict=True):
            counts += np.bincount(stores[np.unique(counted)], minlength=store_count)
    return results


def backtest(shop: Shop, training: Findings, margins: Margins) -> Int64s:
    offers, count = choose_offers(shop, training, margins), len(shop.stores)
    attempt = partial(
        _try_offers,
        ages_of(shop.config)[Period.HELD_OUT],
        count,
        offers,
        _best_sellers(shop, offers, margins),
    )

    def add(results: Iterator[Int64s]) -> Int64s:
        return sum(results, np.zeros((4, count), np.int64))

    return shop.receipts.map(each(attempt)).reduce(add, "Backtesting recommendations")
