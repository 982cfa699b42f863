"""Bring baskets and rules together, also when the rules are too many for one index."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.keys import whole
from patmine_dist.engine.runner import Parts, Runner, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.patterns.tables import in_memory, is_spark, schema_of
from patmine_dist.rules.rule_index import Picks, RuleIndex, index_rules, merge_picks

Matched = tuple[pa.RecordBatch, Picks]


def indexes_needed(rules: Any) -> int:
    return math.ceil(rules.count() / current_tuning().indexed_rules) if is_spark(rules) else 1


def match(
    runner: Runner,
    baskets: Parts[pa.RecordBatch],
    layout: Layout,
    rules: Any,
    most: int,
    columns: list[str],
    *,
    lower_is_better: bool = False,
) -> Parts[Matched]:
    """Each batch of baskets with its picks. `rules` has the columns that `index_rules` takes.

    Few rules go to every task in one index. Many are cut up by the item that they recommend; the
    baskets then pass one part after another, carrying their best picks so far.
    """
    if not runner.shares_memory and (rounds := indexes_needed(rules)) > 1:
        return _match_in_rounds(runner, baskets, layout, rules, rounds, most, columns, lower_is_better)
    index = index_rules(in_memory(rules), layout, lower_is_better)
    return baskets.map(each(lambda batch: (batch, picks_for(index, batch, most, columns))))


def picks_for(index: RuleIndex, batch: pa.RecordBatch, most: int, columns: list[str]) -> Picks:
    names = [f"key{place}" for place in range(len(index.layout.keys))]
    items = whole(batch["items"])
    items = items.fill_null(pa.scalar([], items.type)) if items.null_count else items
    return index.recommend(
        pa.Table.from_arrays([items, *(batch[name] for name in names)], ["items", *names]), most, columns
    )


def _match_in_rounds(
    runner: Runner,
    baskets: Parts[pa.RecordBatch],
    layout: Layout,
    rules: Any,
    rounds: int,
    most: int,
    columns: list[str],
    lower_is_better: bool,
) -> Parts[Matched]:
    columns = list({*columns, "merit", "freq", "item"})

    def advance(values: Iterator[Any]) -> Iterator[tuple[pa.RecordBatch, Picks | None]]:
        own_rules: list[pa.Table] = []
        for value in values:
            if isinstance(value, tuple):
                index = index_rules(pa.concat_tables(own_rules), layout, lower_is_better)
                for batch, earlier in chain([value], values):
                    later = picks_for(index, batch, most, columns)
                    yield batch, merge_picks(earlier, later, most) if earlier else later
            else:
                own_rules.append(value)

    others = [name for name in rules.columns if name != "consequent"]
    singles = rules.selectExpr(*others, "explode(consequent) as item")
    matched: Parts[Any] = baskets.map(each(lambda batch: (batch, None)))
    for part in range(rounds):
        own = singles.where(f"pmod(xxhash64(item), {rounds}) = {part}").selectExpr(
            *others, "array(item) as consequent"
        )
        matched = matched.meet(runner.read(own).map(partial(_as_tables, schema_of(own)))).map(advance)
    return matched


def _as_tables(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    yield pa.concat_tables(
        [schema.empty_table(), *(pa.Table.from_batches([batch]).cast(schema) for batch in batches)]
    )
