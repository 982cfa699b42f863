"""Weigh rules in one period: what the baskets hold, beside what the null model expects."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from patmine_dist.engine.batches import pick
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.kernels.itemsets.baskets import Baskets, recode, starts_of, sum_rows, take
from patmine_dist.kernels.itemsets.trie import build_trie, new_walk
from patmine_dist.kernels.rules.expectation import Asked, StoreModel, Sums, add_store
from patmine_dist.kernels.rules.null_model import LARGEST_SIZE, Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.catalog import Catalog
from patmine_dist.retail.analysis.margins import Margins
from patmine_dist.retail.analysis.mining import Questions
from patmine_dist.retail.analysis.receipts import CHAIN, Receipts
from patmine_dist.retail.analysis.shop import Shop


class Evidence(NamedTuple):
    freq: Int64s
    antecedent_freq: Int64s
    expected: Floats
    revenue: Floats
    consequent_freq: Int64s
    baskets: Int64s


def _with_tokens(baskets: Baskets, tokens: list[Int64s], token_count: int) -> Baskets:
    """Lead each row with its scopes' stores, as items below all others, so that one trie serves all
    stores.
    """
    places = np.repeat(baskets.starts[:-1], len(tokens))
    items = np.insert(baskets.items + token_count, places, np.column_stack(tokens).ravel())
    return Baskets(baskets.starts + len(tokens) * np.arange(len(baskets.starts)), items, baskets.weights)


class _View:
    """The rules of one level whose consequents are modelled at one level. Those differ only across levels."""

    def __init__(
        self, catalog: Catalog, margins: Margins, questions: Questions, level: int, modelled: int
    ) -> None:
        self.catalog, self.margins, self.modelled = catalog, margins, modelled
        self.lineage = catalog.lineage[level : level + 1] if level < catalog.level_count else catalog.lineage
        self.shift = shift = len(margins.baskets)
        (_, stores, sets), item_count = questions.antecedents, shift + len(catalog.texts)
        trie = build_trie(_with_tokens(sets, [stores], shift), item_count)
        self.order = np.argsort(trie.set_nodes, kind="stable")
        starts = starts_of(np.bincount(trie.set_nodes, minlength=len(trie.edge_starts)))
        self.leaders = starts[trie.set_nodes]
        sets = take(sets, self.order)
        # A coarser item takes one place in the basket, like an item that is never sold.
        occupying = np.where(
            catalog.levels > modelled, np.arange(len(catalog.texts)), catalog.items_at(modelled)
        )
        occupants = recode(sets, np.where(occupying >= 0, occupying + shift, -1).astype(np.int32))
        self.asked = Asked(
            trie,
            starts,
            questions.consequents[self.order] + shift,
            sets._replace(items=sets.items + shift),
            occupants,
        )
        self.sums, self.walk = _no_sums(len(stores)), new_walk(trie)
        self.classes, self.held = np.zeros(item_count, np.int32), np.zeros(2 * item_count)

    def add(self, receipts: Receipts) -> None:
        own = receipts.at(self.lineage)
        sizes = np.minimum(
            sum_rows(own.baskets, self.catalog.levels[own.baskets.items] == self.modelled), LARGEST_SIZE
        )
        baskets = _with_tokens(own.baskets, [np.full_like(own.stores, CHAIN), own.stores], self.shift)
        sales, order = np.insert(own.sales, np.repeat(own.baskets.starts[:-1], 2), 0), np.argsort(own.stores)
        for rows in np.split(order, np.flatnonzero(np.diff(own.stores[order])) + 1) if len(order) else ():
            model = self.margins.models[self.modelled, int(own.stores[rows[0]])]
            self.classes[model.items + self.shift] = model.classes
            add_store(
                self.asked,
                baskets,
                sales,
                sizes,
                rows,
                StoreModel(model.chances, self.classes),
                self.walk,
                self.held,
                self.sums,
            )
            self.classes[model.items + self.shift] = 0

    def result(self) -> Sums:
        """In the order of the questions."""
        return pick(self.sums, np.argsort(self.order))._replace(
            antecedent_freq=self.sums.antecedent_freq[self.leaders]
        )


def _no_sums(count: int) -> Sums:
    return Sums(np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count), np.zeros(count))


def _add_sums(count: int, partial_sums: Iterator[Sums]) -> Sums:
    total = _no_sums(count)
    for sums in partial_sums:
        for into, addend in zip(total, sums, strict=True):
            np.add(into, addend, out=into)
    return total


def _scan(
    catalog: Catalog, margins: Margins, questions: Questions, blocks: Iterator[Receipts]
) -> Iterator[Sums]:
    keys = questions.antecedents.levels << 16 | catalog.levels[questions.consequents]
    rows = {key: np.flatnonzero(keys == key) for key in np.unique(keys).tolist()}
    views = {
        key: _View(catalog, margins, pick(questions, own), *divmod(key, 1 << 16)) for key, own in rows.items()
    }
    for receipts in blocks:
        own = receipts.during(margins.ages)
        for view in views.values():
            view.add(own)
    sums = _no_sums(len(keys))
    for key, view in views.items():
        for into, values in zip(sums, view.result(), strict=True):
            into[rows[key]] = values
    yield sums


def weigh(shop: Shop, margins: Margins, questions: Questions, name: str) -> Evidence:
    """One scan of the receipts for each chunk of rules."""
    count, most = len(questions.consequents) * bool(margins.baskets[CHAIN]), current_tuning().candidates
    sums = _no_sums(len(questions.consequents))
    for first in range(0, count, most):
        chunk = pick(questions, np.arange(first, min(first + most, count)))
        scans = shop.receipts.map(partial(_scan, shop.catalog, margins, chunk))
        for into, values in zip(
            sums, scans.reduce(partial(_add_sums, len(chunk.consequents)), name), strict=True
        ):
            into[first : first + most] = values
    stores = questions.antecedents.stores
    return Evidence(*sums, margins.count_of(stores, questions.consequents), margins.baskets[stores])
