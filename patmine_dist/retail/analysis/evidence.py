"""Weigh rules in one period: what the baskets hold, beside what the null model expects."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from patmine_dist.engine.batches import join, pick
from patmine_dist.engine.database import MOST_GATHERED_BYTES
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.runner import each_many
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

_BYTES_PER_RULE = 64  # to a task and back
_CHUNKS_PER_THREAD, _RULES_PER_CHUNK = 4, 50_000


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
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return pick(self.sums, places)._replace(antecedent_freq=self.sums.antecedent_freq[self.leaders])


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


def _on_cluster(shop: Shop, margins: Margins, questions: Questions, name: str) -> Iterator[Sums]:
    """Each chunk of rules goes to all the receipts."""
    for rows in _chunks(questions, 1):
        scans = shop.receipts.map(partial(_scan, shop.catalog, margins, pick(questions, rows)))
        yield scans.reduce(partial(_add_sums, len(rows)), name)


def _on_driver(shop: Shop, margins: Margins, questions: Questions, name: str) -> list[Sums]:
    """The receipts come to the rules, and each thread takes some of those."""
    blocks, runner = shop.receipts.collect(name), LocalRunner()
    worth_it = min(_CHUNKS_PER_THREAD * runner.parallelism, len(questions.consequents) // _RULES_PER_CHUNK)
    chunks = runner.scatter(_chunks(questions, worth_it))
    return chunks.map(
        each_many(lambda rows: _scan(shop.catalog, margins, pick(questions, rows), iter(blocks)))
    ).collect(name)


def _chunks(questions: Questions, least: int) -> list[Int64s]:
    count = len(questions.consequents)
    return np.array_split(np.arange(count), max(least, -(-count // current_tuning().candidates)))


def weigh(shop: Shop, margins: Margins, questions: Questions, name: str) -> Evidence:
    """Of the rules and the receipts, the smaller travel."""
    count = len(questions.consequents)
    if count and margins.baskets[CHAIN]:
        are_few = shop.receipts.nbytes <= min(_BYTES_PER_RULE * count, MOST_GATHERED_BYTES)
        scan = _on_driver if are_few and not current_tuning().always_project else _on_cluster
        sums = join(list(scan(shop, margins, questions, name)))
    else:
        sums = _no_sums(count)
    stores = questions.antecedents.stores
    return Evidence(*sums, margins.count_of(stores, questions.consequents), margins.baskets[stores])
