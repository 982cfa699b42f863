"""What all steps of the analysis share."""

from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from patmine_dist.engine.runner import Partitions, Runner
from patmine_dist.retail.analysis.catalog import Catalog
from patmine_dist.retail.analysis.receipts import Receipts
from patmine_dist.retail.config import Config


class Shop(NamedTuple):
    """A *scope* is a level and a store.

    One level more than the catalog has stands for all of them together.
    """

    runner: Runner
    config: Config
    catalog: Catalog
    stores: pa.Array  # the names, with a null for the chain
    receipts: Partitions[Receipts]
    baskets: DataFrame  # the same receipts before they were packed, as `receipts_of` gives them

    @property
    def cross_level(self) -> int:
        return self.catalog.level_count
