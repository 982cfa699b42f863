"""Bring baskets and rules together, also when the rules are too many for one index."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import columns_of, list_parts, to_arrow, to_lists, whole
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.hashing import hash_rows
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.tables import LazyTable
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.rules.rule_index import Picks, RuleIndex, index_rules, merge_picks

Matched = tuple[pa.RecordBatch, Picks]


def indexes_needed(rules: LazyTable) -> int:
    with rules.runner() as runner:
        count = rules.read(runner).map(each(len)).reduce(sum, "Counting rules")
    return math.ceil(count / current_tuning().indexed_rules)


def match(
    runner: Runner,
    baskets: Partitions[pa.RecordBatch],
    layout: Layout,
    rules: LazyTable,
    most: int,
    columns: list[str],
    *,
    lower_is_better: bool = False,
) -> Partitions[Matched]:
    """Each batch of baskets with its picks. `rules` has the columns that `index_rules` takes.

    Few rules go to every task in one index. Many are cut up by the item that they recommend; the
    baskets then pass one part after another, carrying their best picks so far.
    """
    if rules.spark in (None, runner.spark) and (rounds := indexes_needed(rules)) > 1:
        return _match_in_rounds(runner, baskets, layout, rules, rounds, most, columns, lower_is_better)
    index = index_rules(rules.collect(), layout, lower_is_better)
    return baskets.map(each(lambda batch: (batch, picks_for(index, batch, most, columns))))


def picks_for(index: RuleIndex, batch: pa.RecordBatch, most: int, columns: list[str]) -> Picks:
    names = [f"key{place}" for place in range(len(index.layout.keys))]
    items = whole(batch["items"])
    items = items.fill_null(pa.scalar([], items.type)) if items.null_count else items
    return index.recommend(
        pa.RecordBatch.from_arrays([items, *(batch[name] for name in names)], ["items", *names]),
        most,
        columns,
    )


def _match_in_rounds(
    runner: Runner,
    baskets: Partitions[pa.RecordBatch],
    layout: Layout,
    rules: LazyTable,
    rounds: int,
    most: int,
    columns: list[str],
    lower_is_better: bool,
) -> Partitions[Matched]:
    columns = list({*columns, "merit", "freq", "item"})

    def advance(values: Iterator[Any]) -> Iterator[tuple[pa.RecordBatch, Picks | None]]:
        broadcast: list[pa.Table] = []
        for value in values:
            if isinstance(value, tuple):
                index = index_rules(pa.concat_tables(broadcast), layout, lower_is_better)
                for batch, earlier in chain([value], values):
                    later = picks_for(index, batch, most, columns)
                    yield batch, merge_picks(earlier, later, most) if earlier else later
            else:
                broadcast.append(value)

    matched: Partitions[Any] = baskets.map(each(lambda batch: (batch, None)))
    for part in range(rounds):
        chosen = rules.cast(rules.schema).read(runner).map(partial(_recommending, rules.schema, part, rounds))
        matched = matched.after_broadcast(chosen).map(advance)
    return matched


def _recommending(
    schema: pa.Schema, part: int, rounds: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.Table]:
    """A rule for each item of a consequent that belongs to this part."""
    tables = [schema.empty_table()]
    for batch in batches:
        starts, items = list_parts(batch["consequent"])
        chosen = np.flatnonzero(hash_rows([items], len(items)) % rounds == part)
        singles = to_lists(np.arange(len(chosen) + 1), items.take(to_arrow(chosen)))
        rules = batch.take(to_arrow(np.searchsorted(starts, chosen, side="right") - 1))
        tables.append(pa.table(columns_of(rules) | {"consequent": singles}).cast(schema))
    yield pa.concat_tables(tables)
