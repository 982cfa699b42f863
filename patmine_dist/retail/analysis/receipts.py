"""Receipts as packed blocks, and the periods that cut across them."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import find_rows, to_numpy, whole
from patmine_dist.engine.batches import bunches, where
from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.rules.null_model import Floats
from patmine_dist.kernels.structs import Int32s, Int64s
from patmine_dist.retail.config import Config

CHAIN = 0  # stores are numbered from 1
_BLOCK_ROWS = 1 << 16


class Period(IntEnum):
    CURRENT = 0
    PREVIOUS = 1
    TRAINING = 2  # the current window without the days that the backtest holds out
    HELD_OUT = 3


def ages_of(config: Config) -> dict[Period, range]:
    days = config.window.days
    held_out = min(config.recommendations.backtest_days, days // 2)
    return {
        Period.CURRENT: range(days),
        Period.PREVIOUS: range(days, 2 * days),
        Period.TRAINING: range(held_out, days if held_out else 0),
        Period.HELD_OUT: range(held_out),
    }


class Receipts(NamedTuple):
    baskets: Baskets
    sales: Floats  # for each item of each basket
    stores: Int64s
    ages: Int64s

    @property
    def rows(self) -> Int64s:
        """For each item of each basket, its row."""
        return np.repeat(np.arange(len(self.stores)), self.baskets.lengths)

    def during(self, ages: range) -> "Receipts":
        is_kept = (self.ages >= ages.start) & (self.ages < ages.stop)
        sales = self.sales[np.repeat(is_kept, self.baskets.lengths)]
        return Receipts(where(self.baskets, is_kept), sales, self.stores[is_kept], self.ages[is_kept])

    def at(self, lineage: Int32s) -> "Receipts":
        """The products' items at some levels, each once per basket and ascending. No basket is lost."""
        items = lineage[:, self.baskets.items]
        is_known = items >= 0
        cells, codes = np.unique((self.rows << 32 | items)[is_known], return_inverse=True)
        starts = np.searchsorted(cells, np.arange(len(self.stores) + 1) << 32)
        sales = np.bincount(codes, np.broadcast_to(self.sales, items.shape)[is_known], len(cells)).astype(
            float
        )
        return self._replace(
            baskets=Baskets(starts, cells.astype(np.int32), self.baskets.weights), sales=sales
        )


def pack_receipts(
    products: pa.Array, stores: pa.Array, batches: Iterator[pa.RecordBatch]
) -> Iterator[Receipts]:
    return (
        _pack(products, stores, pa.Table.from_batches(bunch)) for bunch in bunches(batches, len, _BLOCK_ROWS)
    )


def _pack(products: pa.Array, stores: pa.Array, table: pa.Table) -> Receipts:
    def numbers(values: Any, among: pa.Array) -> Int32s:
        return find_rows([whole(values).cast(among.type)], len(values), [among])

    lengths = to_numpy(whole(pc.list_value_length(table["items"])), np.int64)
    baskets = Baskets(
        starts_of(lengths), numbers(pc.list_flatten(table["items"]), products), np.ones_like(lengths)
    )
    sales, ages = pc.list_flatten(table["sales"]).to_numpy(), to_numpy(whole(table["age"]), np.int64)
    return Receipts(baskets, sales, numbers(table["store"], stores).astype(np.int64) + 1, ages)
