"""Association rules."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine import top_k
from patmine_dist.engine.arrays import to_arrow
from patmine_dist.engine.batches import pick, where
from patmine_dist.engine.database import Database, read_database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.groups import mine_groups
from patmine_dist.engine.itemsets.mining import Query, sizes_of
from patmine_dist.engine.listing import Listing, OutputBudget, too_many_patterns
from patmine_dist.engine.pipeline import Sizes
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError, TooManyPatternsError
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.itemsets.mining import querying
from patmine_dist.patterns.options import MAX_PATTERNS
from patmine_dist.patterns.results import result_schema, sink_for, streamed
from patmine_dist.patterns.tables import column_names, source_of
from patmine_dist.rules import itemset_sources
from patmine_dist.rules.batch import Rules
from patmine_dist.rules.false_discovery import add_q_values
from patmine_dist.rules.hypotheses import hypothesis_count
from patmine_dist.rules.induction import are_searched, induce, roles_of
from patmine_dist.rules.itemset_sources import Itemsets
from patmine_dist.rules.measures import Floats
from patmine_dist.rules.most_frequent import rules_if_settled
from patmine_dist.rules.options import LOWER_IS_BETTER, RuleOptions
from patmine_dist.rules.redundancy import drop_redundant
from patmine_dist.rules.saved_itemsets import read_saved, saved_records, suited_to_saved

_COUNTS = ("freq", "antecedent_freq", "consequent_freq", "baskets")
_CELLS_PER_RULE = 32
_BATCH_ROWS = 1 << 16


def association_rules(data: Any, itemsets: Any = None, **keywords: Any) -> Any:
    """Find the rules "baskets with `antecedent` also hold `consequent`", with four counts and their measures.

    `data` is baskets or line items, as for `frequent_itemsets`, or a result of that call. With
    `itemsets`, rules are drawn from those sets only, and everything is counted in `data`.

    It takes the keywords of `frequent_itemsets`, which apply to both sides together, and these:
        min_confidence, min_lift, max_q_value: inclusive limits. There are none by default.
        max_consequent_len: 1 by default; None for any length.
        allow_antecedent, allow_consequent: the only items that may stand on that side.
        require_antecedent, require_consequent: items that must stand on that side.
        drop_redundant: leave out a rule if one with a smaller antecedent is at least as confident.
        top_k, rank_by: keep the best k by `freq` (the default) or by a measure.
        measures: those wanted after support, confidence and lift (default: all).
        baskets: the total behind saved itemsets that have no `support` column.

    >>> rules = association_rules([["tea", "milk"], ["tea"]], min_count=1, min_confidence=0.9)
    >>> rules.select(["antecedent", "consequent", "confidence"]).to_pylist()
    [{'antecedent': ['milk'], 'consequent': ['tea'], 'confidence': 1.0}]
    """
    options = RuleOptions(**keywords)
    if options.algorithm == "sql":
        raise InputError("Rules need Python workers, so they take no algorithm sql. Choose auto.")
    is_saved = itemsets is None and options.names_saved_itemsets(column_names(data))
    if not is_saved and itemsets is None:
        options.check_for_mining()
    if is_saved:
        options = suited_to_saved(data, options)
    records, layout = saved_records(data, options) if is_saved else basket_records(data, options)
    sides = [(side, pa.list_(layout.item)) for side in ("antecedent", "consequent")]
    numbers = [
        *((name, pa.int64()) for name in _COUNTS),
        *((name, pa.float64()) for name in options.measure_columns),
    ]
    schema = result_schema(layout, [*sides, *numbers])
    sink, options = sink_for(data, options.output, options.overwrite), replace(options, output=None)

    def rows_of(dictionary: Dictionary, rules: Partitions[Rules]) -> Listing[pa.RecordBatch]:
        return Listing(rules.map(each_many(partial(_decode, dictionary, options.measure_columns, schema))))

    # Rules need the small sets too, so `min_len` applies to them and not to the search.
    query_of = querying(layout, replace(options, min_len=1, top_k=None, require=options.required))

    def mine(database: Database) -> Listing[pa.RecordBatch]:
        return rows_of(*_mine_and_derive(database, query_of(database), options))

    with records.table.runner() as runner:
        database = read_database(runner, records, layout)
        if is_saved:
            rows = rows_of(*_derive(read_saved(database, options, source_of(data).provenance), options))
        elif itemsets is not None:
            given = itemset_sources.given(database, itemsets, layout, query_of(database).min_counts)
            rows = rows_of(*_derive(given, options))
        else:
            rows = mine_groups(database, mine, options.max_patterns)
        return sink.write(runner, rows, schema, "Listing rules")


def stream_rules(data: Any, itemsets: Any = None, **keywords: Any) -> Any:
    """As `association_rules`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return association_rules(data, itemsets, **streamed(keywords))


def _mine_and_derive(
    database: Database, query: Query, options: RuleOptions
) -> tuple[Dictionary, Partitions[Rules]]:
    # Unless a rule can be filtered out, each set of two or more items gives one.
    limit = (
        max(options.max_patterns, MAX_PATTERNS)
        if options.filters_rules
        else options.max_patterns + len(database.item_counts.counts)
    )

    def itemsets(query: Query) -> Itemsets:
        try:
            return itemset_sources.mined(database, query, limit)
        except TooManyPatternsError:
            raise too_many_patterns(limit if options.filters_rules else options.max_patterns) from None

    def exhaustive() -> tuple[Dictionary, Partitions[Rules]]:
        return _derive(itemsets(query), options)

    # With a threshold, q-values depend on all the rules that meet it.
    k, needs_all = options.top_k, options.has_count_threshold and "q_value" in options.measure_columns
    if not k or options.rank_by not in ("freq", "support") or needs_all:
        return exhaustive()

    def attempt(count: int) -> tuple[Any, int]:
        top = itemsets(query._replace(goal=query.goal._replace(top_k=count, min_len=max(options.min_len, 2))))
        return rules_if_settled(
            k, options.max_consequent_len, count, top, _derive(top, options, are_top=True)[1]
        )

    return top_k.widen(attempt, k, exhaustive if options.has_count_threshold else None)


def _derive(
    itemsets: Itemsets, options: RuleOptions, *, are_top: bool = False
) -> tuple[Dictionary, Partitions[Rules]]:
    """If the itemsets `are_top`, they are only the most frequent, and any item could be in a rule."""
    runner, dictionary, sizes = itemsets.sets.runner, itemsets.dictionary, Counter[int]()
    shapes, is_in_a_set = _measure(itemsets, options)
    for (_, size), count in shapes.items():
        sizes[size] += count
    most = sum(count * _splits(size, options.max_consequent_len) for size, count in sizes.items())
    rules = induce(itemsets, options, max(sizes, default=0))
    is_sifted = options.top_k or options.drop_redundant or options.max_q_value is not None
    limit = max(options.max_patterns, MAX_PATTERNS) if is_sifted else options.max_patterns
    if most > limit:
        most = _count_rules(rules, limit)

    partitions = max(
        runner.parallelism, min(math.ceil(most * _CELLS_PER_RULE / current_tuning().task_cells), 10**4)
    )
    if "q_value" in options.measure_columns:
        rules = add_q_values(
            rules, dictionary, _hypotheses(dictionary, shapes, is_in_a_set | are_top, options), partitions
        )
    if options.max_q_value is not None:
        rules = rules.map(each(partial(_significant, float(options.max_q_value))))
    if options.drop_redundant:
        rules = drop_redundant(rules, len(dictionary.ids), partitions)
    if options.top_k:
        rules = top_k.best_of(
            rules,
            options.top_k,
            partial(_ranking, dictionary, options.rank_by),
            runner,
            len(dictionary.totals),
        )
    if is_sifted and most > options.max_patterns:
        rules = rules.persist("Deriving rules")
        _count_rules(rules, options.max_patterns)
    return dictionary, rules


def _measure(itemsets: Itemsets, options: RuleOptions) -> tuple[Sizes, Any]:
    """The number of searched sets by group and size, and for each item id whether one of them holds it."""
    dictionary, roles = itemsets.dictionary, roles_of(itemsets.dictionary, options)

    def merge(parts: Iterable[tuple[Sizes, Any]]) -> tuple[Sizes, Any]:
        total, is_held = Sizes(), np.zeros(len(dictionary.ids), bool)
        for shapes, held in parts:
            total.update(shapes)
            is_held[held] = True
        return total, is_held

    def measure(sets: Baskets) -> tuple[Sizes, Any]:
        sets = where(sets, are_searched(dictionary, roles, options, sets))
        return sizes_of(dictionary, sets), sets.items

    return itemsets.persisted.map(each(measure)).reduce(merge, "Counting patterns")


def _hypotheses(dictionary: Dictionary, shapes: Sizes, is_frequent: Any, options: RuleOptions) -> Floats:
    """Per group."""
    items = np.bincount(dictionary.groups, is_frequent, len(dictionary.totals))
    antecedents, consequents = items.copy(), np.zeros_like(items)
    for (group, size), count in shapes.items():
        antecedents[group] += count * (1 < size < (options.max_len or math.inf))
        consequents[group] += count * (1 < size <= (options.max_consequent_len or math.inf))
    return hypothesis_count(antecedents, items, consequents)


def _splits(size: int, longest: int | None) -> int:
    """How many rules a set of this size can give."""
    return sum(math.comb(size, length) for length in range(1, min(longest or size, size - 1, 64) + 1))


def _count_rules(rules: Partitions[Rules], limit: int) -> int:
    budget = OutputBudget(limit)

    def count(batch: Rules) -> int:
        if not budget.spend(len(batch.freq)):
            raise too_many_patterns(limit)
        return len(batch.freq)

    if (total := rules.map(each(count)).reduce(sum, "Checking the size of the result")) > limit:
        raise too_many_patterns(limit)
    return total


def _significant(bound: float, rules: Rules) -> Rules:
    return where(rules, rules.known["q_value"] <= bound)


def _ranking(dictionary: Dictionary, measure: str, rules: Rules) -> tuple[Int64s, list[pa.Array]]:
    scores = rules.measure(measure, rules.counts(dictionary)) * (1 if measure in LOWER_IS_BETTER else -1)
    return rules.groups(dictionary), [to_arrow(scores), *rules.tie_breakers]


def _decode(
    dictionary: Dictionary, measures: list[str], schema: pa.Schema, rules: Rules
) -> Iterator[pa.RecordBatch]:
    for first in range(0, len(rules.freq), _BATCH_ROWS):
        batch = (
            rules
            if len(rules.freq) <= _BATCH_ROWS
            else pick(rules, np.arange(first, min(first + _BATCH_ROWS, len(rules.freq))))
        )
        counts, sides = (
            batch.counts(dictionary),
            map(dictionary.item_lists, (batch.antecedents, batch.consequents)),
        )
        numbers = [*counts.integers, *(batch.measure(name, counts) for name in measures)]
        columns = [*dictionary.key_columns(batch.groups(dictionary)), *sides, *map(to_arrow, numbers)]
        yield pa.RecordBatch.from_arrays(columns, schema=schema)
