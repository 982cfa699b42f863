"""Number the products and their categories, so that the rest of the analysis handles only integers."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from patmine_dist.engine.arrays import find_rows, whole
from patmine_dist.errors import InputError
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.structs import Int32s, Int64s
from patmine_dist.patterns.tables import in_memory
from patmine_dist.retail.analysis.lines import as_text, source_of
from patmine_dist.retail.config import Config, Products


class Catalog(NamedTuple):
    """Items are numbered level by level, from the products up, and by their text within a level."""

    level_starts: Int64s
    texts: pa.Array
    names: pa.Array
    lineage: Int32s  # by level and product: the product's item there, or -1
    is_listed: Any  # per product, whether the product table has it, if there is one

    @property
    def level_count(self) -> int:
        return len(self.lineage)

    @property
    def levels(self) -> Int64s:
        """Per item."""
        return np.repeat(np.arange(self.level_count), np.diff(self.level_starts))

    def items_at(self, level: int) -> Int32s:
        """Per item, itself or its category at this level, else -1.

        Where products disagree, the last one wins.
        """
        items = np.full(len(self.texts) + 1, -1, np.int32)
        for finer in self.lineage[: level + 1]:
            items[finer] = self.lineage[level]
        return items[:-1]

    def ancestries(self) -> Int64s:
        """Every pair `item << 32 | ancestor`, ascending."""
        pairs = [
            finer.astype(np.int64) << 32 | coarser
            for place, finer in enumerate(self.lineage)
            for coarser in self.lineage[place + 1 :]
        ]
        return np.unique(np.concatenate([np.empty(0, np.int64), *pairs]))


def _product_table(spark: SparkSession, products: Products) -> pa.Table:
    """The columns `0` (the key), `1` (the name), and one for each level, without repeated rows."""
    names = [products.key, products.name or products.key, *products.hierarchy]
    table = source_of(products).on(spark).to_frame(list(dict.fromkeys(names)))
    table = in_memory(
        table.select(*(as_text(table, name).alias(str(place)) for place, name in enumerate(names)))
        .where("`0` is not null")
        .distinct()
    )
    repeats = pc.value_counts(table["0"])
    if len(keys := repeats.field("values").filter(pc.greater(repeats.field("counts"), 1))):
        key = pc.min(keys)
        rows = table.filter(pc.equal(table["0"], key))
        column, values = next(
            (name, rows[place].unique()) for place, name in enumerate(names) if len(rows[place].unique()) > 1
        )
        raise InputError(
            f"The product table has conflicting rows for {len(keys):,} of its keys. For example, "
            f"{products.key} "
            f"{key.as_py()!r} has {' and '.join(map(repr, sorted(values.to_pylist(), key=str)))} as "
            f"its {column}."
        )
    return table


def read_catalog(receipts: DataFrame, config: Config) -> Catalog:
    sold: Any = whole(in_memory(receipts.selectExpr("explode(items)").distinct())[0]).sort()
    columns, names, rows = [sold], sold, np.zeros(len(sold), np.int32)
    if config.products:
        table = _product_table(receipts.sparkSession, config.products)
        rows = find_rows([sold], len(sold), [whole(table[0])])
        names, *categories = map(whole, table.take(pa.array(rows, mask=rows < 0)).columns[1:])
        columns += categories
    values = [column.drop_null().unique().sort() for column in columns]
    starts = starts_of([len(distinct) for distinct in values])
    numbers = [
        find_rows([column], len(sold), [distinct]) for column, distinct in zip(columns, values, strict=True)
    ]
    lineage = np.array(
        [np.where(own >= 0, own + first, -1) for own, first in zip(numbers, starts, strict=False)], np.int32
    )
    return Catalog(
        starts, pa.concat_arrays(values), pa.concat_arrays([names, *values[1:]]), lineage, rows >= 0
    )
