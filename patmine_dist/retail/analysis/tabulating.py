"""Turn numbered results back into the published tables."""

import hashlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import as_sort_key, places_in_runs, sort_rows, to_arrow
from patmine_dist.engine.batches import pick
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int64s
from patmine_dist.retail.analysis.changes import Changes
from patmine_dist.retail.analysis.findings import Findings
from patmine_dist.retail.analysis.margins import Margins
from patmine_dist.retail.analysis.mining import Questions, ScopedSets
from patmine_dist.retail.analysis.receipts import CHAIN, Period, ages_of
from patmine_dist.retail.analysis.recommending import Offers
from patmine_dist.retail.analysis.shop import Shop
from patmine_dist.retail.analysis.statistics import adjusted_lift
from patmine_dist.retail.config import CROSS_LEVEL
from patmine_dist.retail.tables import CHANGES, OPTIONAL_SCHEMAS, SCHEMAS
from patmine_dist.rules.measures import Counts

_HEX_PAIRS = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)


def table(name: str, columns: dict[str, Any]) -> pa.Table:
    """NaN is stored as null."""
    schema = (SCHEMAS | OPTIONAL_SCHEMAS)[name]
    return pa.table(
        [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema], schema=schema
    )


def _hashes(texts: list[str | None]) -> Any:
    return np.frombuffer(
        b"".join(
            hashlib.blake2b(
                repr(text).encode() if text is None else b"=" + text.encode(), digest_size=8
            ).digest()
            for text in texts
        ),
        "<u8",
    )


def _mix(words: Any) -> Any:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words


class Tabulator:
    def __init__(self, shop: Shop) -> None:
        self.shop, catalog = shop, shop.catalog
        self.level_names = pa.array([*shop.config.levels, CROSS_LEVEL])
        self.item_levels = self.level_names.take(catalog.levels)
        qualified = pc.binary_join_element_wise(self.item_levels, catalog.texts, "=")
        self.texts = pa.concat_arrays([catalog.texts, qualified])
        self.item_hashes, self.store_hashes = _hashes(qualified.to_pylist()), _hashes(shop.stores.to_pylist())

    def itemsets(self, found: ScopedSets, margins: Margins) -> pa.Table:
        found = pick(
            found,
            sort_rows([to_arrow(found.scopes), to_arrow(-found.sets.weights), *as_sort_key(found.sets)]),
        )
        counts = {"freq": found.sets.weights, "support": found.sets.weights / margins.baskets[found.stores]}
        return table(
            "itemsets", self._scope(found) | counts | {"items": self._lists(found.levels, found.sets)}
        )

    def findings(self, name: str, found: Findings, merit: Floats) -> pa.Table:
        """The highest merit ranks first."""
        questions, evidence, verdicts = pick(found, self._order(found.questions, -merit))
        counts = Counts(evidence.freq, evidence.antecedent_freq, evidence.consequent_freq, evidence.baskets)
        columns = self._rule(questions) | evidence._asdict() | verdicts._asdict()
        columns |= {measure: counts.measure(measure) for measure in ("support", "confidence", "lift")}
        columns["significant"] = verdicts.q_value <= self.shop.config.mining.false_discovery_rate
        columns["revenue"] = evidence.revenue.round(6) * (1 if self.shop.config.input.revenue else np.nan)
        return table(name, columns | {"rank": places_in_runs(questions.antecedents.scopes) + 1})

    def changes(self, changed: Changes) -> pa.Table:
        changed = pick(changed, self._order(changed.questions, changed.q_values))
        columns = self._rule(changed.questions) | {
            "change": pa.array(CHANGES).take(changed.kinds),
            "q_value": changed.q_values,
        }
        for when, evidence in (("", changed.now), ("previous_", changed.before)):
            columns |= {
                when + name: values
                for name, values in (evidence._asdict() | {"adjusted_lift": adjusted_lift(evidence)}).items()
            }
        return table("changes", columns)

    def recommendations(self, offers: Offers, found: Findings) -> pa.Table:
        rules = pick(found.questions, offers.rules)
        columns = {
            "store": self.shop.stores.take(offers.stores),
            "product": self.texts.take(offers.products),
            "item": self.texts.take(offers.items),
            "rank": places_in_runs(offers.stores << 32 | offers.products) + 1,
            "score": offers.scores,
            "adjusted_lift": found.verdicts.adjusted_lift[offers.rules],
            "source": pa.array(["store", "chain"]).take((rules.antecedents.stores == CHAIN).astype(np.int8)),
        }
        return table("recommendations", self._rule(rules) | columns)

    def backtest(self, results: Int64s) -> pa.Table:
        shown = np.flatnonzero(results[0][: None if self.shop.config.input.store else 1])
        columns = dict(zip(("trials", "covered", "hits", "popularity_hits"), results[:, shown], strict=True))
        days = np.full(len(shown), len(ages_of(self.shop.config)[Period.HELD_OUT]))
        return table("backtest", columns | {"store": self.shop.stores.take(shown), "days": days})

    def stores(self, now: Margins, before: Margins) -> pa.Table:
        columns = {"store": self.shop.stores, "baskets": now.baskets, "previous_baskets": before.baskets}
        return table("stores", columns).slice(0, None if self.shop.config.input.store else 1)

    def products(self) -> pa.Table:
        catalog, count = self.shop.catalog, len(self.shop.catalog.texts)
        above = np.array([catalog.items_at(level) for level in range(catalog.level_count)]).T
        is_coarser = np.arange(catalog.level_count) > catalog.levels[:, None]
        names = catalog.texts.take(pa.array(above[is_coarser], mask=above[is_coarser] < 0))
        categories = pa.ListArray.from_arrays(np.append(0, np.cumsum(is_coarser.sum(axis=1))), names)
        shared = {"name": pc.coalesce(catalog.names, catalog.texts), "categories": categories}
        tables = [table("products", shared | {"level": self.item_levels, "item": catalog.texts})]
        if self.shop.config.mining.across_levels:
            tables.append(
                table("products", shared | {"level": [CROSS_LEVEL] * count, "item": self.texts[count:]})
            )
        return pa.concat_tables(tables)

    def _order(self, rules: Questions, key: Floats) -> Int64s:
        """Rounded, so that the order in which partitions were added up cannot change a rank."""
        scoped = rules.antecedents
        return sort_rows(
            [
                to_arrow(scoped.scopes),
                to_arrow(np.maximum(key, -1e30).astype(np.float32)),
                *as_sort_key(scoped.sets),
                to_arrow(rules.consequents),
            ]
        )

    def _scope(self, scoped: ScopedSets) -> dict[str, Any]:
        return {"store": self.shop.stores.take(scoped.stores), "level": self.level_names.take(scoped.levels)}

    def _lists(self, levels: Int64s, sets: Baskets) -> pa.Array:
        items = sets.items + np.repeat(levels == self.shop.cross_level, sets.lengths) * len(
            self.shop.catalog.texts
        )
        return pa.ListArray.from_arrays(sets.starts, self.texts.take(items))

    def _rule(self, rules: Questions) -> dict[str, Any]:
        """A rule's id is a hash of its store, level and items, so it is the same in every run."""
        (levels, stores, sets), count = rules.antecedents, len(rules.consequents)
        left = np.diff(np.append(np.uint64(0), np.cumsum(self.item_hashes[sets.items]))[sets.starts])
        ids = _mix(_mix(_mix(left) + self.item_hashes[rules.consequents]) + self.store_hashes[stores])
        digits = _HEX_PAIRS[ids.astype(">u8").view(np.uint8)]
        return self._scope(rules.antecedents) | {
            "rule_id": pa.Array.from_buffers(pa.binary(16), count, [None, pa.py_buffer(digits)]).cast(
                pa.string()
            ),
            "antecedent": self._lists(levels, sets),
            "consequent": self._lists(levels, Baskets(np.arange(count + 1), rules.consequents, sets.weights)),
        }
