"""The labels that a growing family's kernel sees, and the way back to the user's values."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import find_rows, to_arrow, to_numpy
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.item_counts import ItemCounts
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.structs import Int64s


class Alphabet(NamedTuple):
    """Each group numbers its frequent entries from 0. Those numbers are its labels."""

    dictionary: Dictionary
    names: Int64s  # of each label, group after group

    def label_count(self, group: int) -> int:
        return int(self.dictionary.group_starts[group + 1] - self.dictionary.group_starts[group])

    def value_numbers(self, groups: Any, labels: Any) -> Any:
        """Where each label, given with its group, is in `dictionary.values`."""
        dictionary = self.dictionary
        places = dictionary.group_starts[groups] + labels if dictionary.keys else labels
        return dictionary.value_numbers[self.names[places]]

    def values(self, groups: Any, labels: Any) -> pa.Array:
        return pc.take(
            self.dictionary.values, to_arrow(self.value_numbers(groups, labels)), boundscheck=False
        )

    def encode(self, block: Block) -> Records:
        """The block's records that have any cells. Its ids, if it has any, must have become marks."""
        dictionary, item_counts, baskets = self.dictionary, block.item_counts, block.baskets
        assert block.links is not None
        labels = np.full(len(self.names) + 1, -1, np.int32)
        labels[self.names] = np.arange(len(self.names)) - dictionary.group_starts[dictionary.groups]
        filled = np.flatnonzero(baskets.lengths)
        entry_groups = find_rows(item_counts.keys, len(item_counts.totals), dictionary.keys)[
            item_counts.entry_groups
        ]
        return Records(
            np.append(baskets.starts[filled], len(baskets.items)),
            labels[dictionary.ids_of(item_counts)][baskets.items],
            block.links.astype(np.int64),
            baskets.weights[filled],
            entry_groups[baskets.items[baskets.starts[filled]]].astype(np.int64),
            np.zeros_like(filled) if block.ids is None else to_numpy(block.ids, np.int64)[filled],
        )


def alphabet_of(values: pa.Array) -> Alphabet:
    """For one group, whose labels are the positions of these values."""
    numbers, zeros, one = (
        np.arange(len(values), dtype=np.int32),
        np.zeros(len(values), np.int64),
        np.ones(1, np.int64),
    )
    dictionary = Dictionary([], one, one, np.array([0, len(values)]), zeros, zeros, numbers, values, numbers)
    return Alphabet(dictionary, numbers.astype(np.int64))


def build_alphabet(item_counts: ItemCounts, min_counts: Int64s, *, rare_first: bool) -> Alphabet:
    everything = np.ones(len(item_counts.counts), bool)
    dictionary = build_dictionary(item_counts, min_counts, everything, everything)
    counts = dictionary.counts[dictionary.ranks]
    return Alphabet(dictionary, np.lexsort((counts * rare_first, dictionary.groups)))
