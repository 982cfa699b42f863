"""What the page and the workbook both say about a run: its period, names, and data warnings."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from patmine_dist.retail.config import CROSS_LEVEL, Config
from patmine_dist.retail.report.selection import Row

CHAIN = "Whole chain"
_EXAMPLES = 20


class Product(NamedTuple):
    name: str
    categories: list[tuple[str, str]]  # Levels and values.


class DataWarning(NamedTuple):
    headline: str
    consequence: str
    examples: str


@dataclass(frozen=True)
class RunSummary:
    tables: dict[str, pa.Table]
    config: Config
    as_of: date

    def period(self, windows_back: int = 0) -> str:
        days = self.config.window.days
        last = self.as_of - timedelta(days * windows_back)
        return " to ".join(f"{day.day} {day:%b %Y}" for day in sorted({last - timedelta(days - 1), last}))

    @property
    def levels(self) -> list[str]:
        return self.config.levels + [CROSS_LEVEL] * self.config.mining.across_levels

    @cached_property
    def stores(self) -> list[Row]:
        """The chain, then the stores, with store 9 before store 10."""
        rows = {row["store"]: row for row in self.tables["stores"].to_pylist()}
        chain = rows.pop(None, {"store": None, "baskets": 0, "previous_baskets": 0})
        return [chain, *(rows[store] for store in sorted(rows, key=_natural))]

    def product(self, level: str, item: str) -> Product:
        name, values = self._products.get((level, item), (item, []))
        coarser = zip(reversed(self.config.levels), reversed(values), strict=False)
        return Product(name, [(level, value) for level, value in coarser if value is not None][::-1])

    @property
    def lines_read(self) -> int:
        return sum(count for _, count in self._audit["lines read"])

    @property
    def fates(self) -> list[tuple[str, int]]:
        """What became of the lines."""
        return _largest_first(self._audit["lines"])

    @cached_property
    def warnings(self) -> list[DataWarning]:
        days = sorted(day for day, _ in self._audit["missing day"])
        stores = _largest_first(self._audit["silent store"])
        products = _largest_first(self._audit["unmapped product"])
        kinds = [
            (
                ("day has", "days have", "no sales"),
                "Counts for that period are low, which can look like a change in sales.",
                days,
            ),
            (
                ("store has", "stores have", "gone silent"),
                "Their data may be late, or they may have closed.",
                [f"{store} (no sales for {_counted(count, 'day', 'days')})" for store, count in stores],
            ),
            (
                ("product has", "products have", "no category"),
                "They count as products, but add nothing to the categories that they lack.",
                [f"{product} ({_counted(count, 'basket', 'baskets')})" for product, count in products],
            ),
        ]
        spanning = [
            DataWarning(
                f"{_counted(count, 'receipt has', 'receipts have')} lines on several days",
                "Each counts as one basket, which is wrong if the tills reuse their numbers.",
                "if they do, add the date to input.basket",
            )
            for _, count in self._audit["receipts over several days"]
        ]
        return spanning + [
            DataWarning(f"{_counted(len(subjects), one, many)} {fault}", consequence, _examples(subjects))
            for (one, many, fault), consequence, subjects in kinds
            if subjects
        ]

    @cached_property
    def _audit(self) -> dict[str, list[tuple[str, int]]]:
        by_kind = defaultdict(list)
        for row in self.tables["audit"].to_pylist():
            by_kind[row["kind"]].append((row["subject"], row["count"] or 0))
        return by_kind

    @cached_property
    def _products(self) -> dict[tuple[str, str], tuple[str, list[str | None]]]:
        """Products that share a name are told apart by their codes."""
        columns = self.tables["products"].select(["level", "item", "name", "categories"]).to_pydict()
        columns["name"] = [(name or "").strip() for name in columns["name"]]
        uses = Counter(zip(columns["level"], columns["name"], strict=True))
        return {
            (level, item): (
                f"{name} ({item})" if name and uses[level, name] > 1 else name or item,
                values or [],
            )
            for level, item, name, values in zip(*columns.values(), strict=True)
        }


def _natural(text: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold())


def _largest_first(counts: list[tuple[str, int]]) -> list[tuple[str, int]]:
    return sorted(counts, key=lambda entry: -entry[1])


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _examples(subjects: list[str]) -> str:
    rest = len(subjects) - _EXAMPLES
    return ", ".join(subjects[:_EXAMPLES]) + (f", and {rest:,} more in the audit table" if rest > 0 else "")
