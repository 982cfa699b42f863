"""An index of rules by antecedent, which answers batches of baskets."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import (
    as_sort_key,
    batch_of,
    places_in_runs,
    sort_rows,
    to_arrow,
    to_numpy,
    whole,
)
from patmine_dist.engine.blocks import Layout, pack_rows
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.errors import InputError
from patmine_dist.kernels.itemsets.baskets import recode, starts_of, take
from patmine_dist.kernels.rules.picking import Antecedents, index_antecedents, pick_rules
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.tables import as_type


class Picks(NamedTuple):
    """What a batch of baskets is recommended.

    Basket `b` has the rows `starts[b]:starts[b + 1]`, best first.
    """

    starts: Int64s
    rows: dict[
        str, pa.Array
    ]  # `merit`, `freq` and `item` order them; or only those columns that were asked for

    @property
    def baskets(self) -> Int64s:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class RuleIndex(NamedTuple):
    layout: Layout
    dictionary: Dictionary
    antecedents: Antecedents
    rules: dict[str, pa.Array]  # best first

    def recommend(self, baskets: pa.RecordBatch, most: int, columns: list[str]) -> Picks:
        """`baskets` has the engine's columns, and no null for a basket."""
        block = pack_rows([baskets], self.layout)
        named = recode(block.baskets, self.dictionary.ids_of(block.item_counts))
        starts, numbers, _ = pick_rules(self.antecedents, named, most)
        return Picks(starts, {name: self.rules[name].take(to_arrow(numbers)) for name in columns})


def index_rules(rules: pa.Table, layout: Layout, lower_is_better: bool) -> RuleIndex:
    """`rules` has the columns `antecedent`, `consequent`, `score`, `freq`, and the groups' `key0`,
    `key1`, ...
    """
    left, right = whole(rules["antecedent"]), whole(rules["consequent"])
    if left.null_count or right.null_count or left.flatten().null_count or right.flatten().null_count:
        raise InputError("A rule has a null for a side or for an item.")
    sources, items = pc.list_parent_indices(right), as_type("consequent", right.flatten(), layout.item)
    keys = {
        f"key{n}": as_type(field.name, whole(rules[f"key{n}"]), field.type).take(sources)
        for n, field in enumerate(layout.keys)
    }
    starts = to_arrow(starts_of(to_numpy(pc.list_value_length(left), np.int64)))
    left = pa.LargeListArray.from_arrays(starts, as_type("antecedent", left.flatten(), layout.item)).take(
        sources
    )
    singles = pa.LargeListArray.from_arrays(to_arrow(np.arange(len(items) + 1)), items)

    layout, count = layout._replace(id=None), len(items)
    block = pack_rows([batch_of({"items": side, **keys}) for side in (left, singles)], layout)
    everything = np.ones(len(block.item_counts.counts), bool)
    dictionary = build_dictionary(
        block.item_counts, np.ones_like(block.item_counts.totals), everything, ~everything
    )
    named = recode(block.baskets, dictionary.ids_of(block.item_counts))
    antecedents, names = take(named, np.arange(count)), named.items[named.starts[count] :]

    scores = whole(rules["score"]).cast(pa.float64(), safe=False).take(sources)
    merits = scores.to_numpy(False) * (1 if lower_is_better else -1)
    columns = {
        "merit": to_arrow(merits),
        "freq": pc.negate(whole(rules["freq"]).cast(pa.int64()).take(sources)),
        "item": items,
    }
    order = sort_rows([columns["merit"], columns["freq"], to_arrow(names), *as_sort_key(antecedents)])
    antecedents = take(antecedents, order)
    columns = {name: column.take(to_arrow(order)) for name, column in (columns | {"score": scores}).items()}
    index = index_antecedents(antecedents, names[order], len(dictionary.ids))
    return RuleIndex(layout, dictionary, index, columns | {"antecedent": dictionary.item_lists(antecedents)})


def merge_picks(earlier: Picks, later: Picks, most: int) -> Picks:
    """The best of two indexes that recommend different items."""
    baskets = np.append(earlier.baskets, later.baskets)
    rows = {name: pa.concat_arrays([column, later.rows[name]]) for name, column in earlier.rows.items()}
    order = sort_rows([to_arrow(baskets), rows["merit"], rows["freq"], rows["item"]])
    order = order[places_in_runs(baskets[order]) < most]
    starts = starts_of(np.bincount(baskets[order], minlength=len(earlier.starts) - 1))
    return Picks(starts, {name: column.take(to_arrow(order)) for name, column in rows.items()})
