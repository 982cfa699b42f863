"""Itemsets as a growing family, for the work that all families share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import list_parts, to_arrow, to_lists, with_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.sequences.single_sets import SingleSets
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.growth import Subject
from patmine_dist.patterns.options import BasketColumns, Names, RecordOptions


@dataclass(frozen=True, kw_only=True)
class BasketOptions(RecordOptions):
    items_col: str = "items"
    basket_col: Names = None
    item_col: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind != "all":
            raise InputError(f"Here itemsets take no {option('kind')}.")

    @property
    def baskets(self) -> BasketColumns:
        return BasketColumns(**{name: getattr(self, name) for name in BasketColumns.__dataclass_fields__})

    @property
    def key_columns(self) -> list[str]:
        return self.baskets.basket_columns

    @property
    def part_columns(self) -> list[str]:
        return [self.baskets.item_col or self.items_col]

    @property
    def part_types(self) -> dict[str, str]:
        return self.baskets.column_types


def itemset_subject(data: Any, options: BasketOptions) -> Subject:
    records, layout = basket_records(data, options.baskets, with_ids=options.with_ids)
    return Subject(records, layout, _flatten, SingleSets(), [("items", pa.list_(layout.item))], _decode)


def _flatten(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    starts, _ = list_parts(batch["items"])
    return with_lists(batch["items"], starts, links=to_arrow(np.zeros(starts[-1], np.int8)))


def _decode(found: Found, alphabet: Alphabet) -> list[pa.Array]:
    owners = found.codes.owners
    numbers = alphabet.value_numbers(found.facts["group"][owners], found.codes.values >> 1)
    return [
        to_lists(
            found.codes.starts,
            alphabet.dictionary.values.take(to_arrow(numbers[np.lexsort((numbers, owners))])),
        )
    ]
