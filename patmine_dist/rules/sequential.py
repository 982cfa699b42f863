"""Sequential rules: a sequence without its last element, and then that element."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine import top_k
from patmine_dist.engine.arrays import list_sort_key, to_arrow
from patmine_dist.engine.batches import where
from patmine_dist.engine.database import Database
from patmine_dist.engine.groups import mine_groups
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.growth.mining import Query, mine_growth
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.errors import TooManyPatternsError, option
from patmine_dist.kernels.growth.records import Lists
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.growth import Decode, querying, read_subject
from patmine_dist.patterns.options import exact_number
from patmine_dist.patterns.results import result_schema, sink_for, streamed
from patmine_dist.patterns.sequences import sequence_subject
from patmine_dist.rules.batch import Rules
from patmine_dist.rules.itemset_sources import gathered
from patmine_dist.rules.measures import Counts, ratio_at_least
from patmine_dist.rules.options import BASIC_MEASURES
from patmine_dist.rules.sequence_keys import codes_of, groups_of, keys_of, split_at_last_element
from patmine_dist.rules.sequential_options import SequentialRuleOptions

_NUMBERS = [
    *((name, pa.int64()) for name in ("freq", "antecedent_freq", "consequent_freq", "sequences")),
    *((name, pa.float64()) for name in BASIC_MEASURES),
]


def sequential_rules(data: Any, **keywords: Any) -> Any:
    """Find rules such as "tea, and then jam within 30 days", with their counts, confidence and lift.

    Each frequent sequence of several elements gives one rule: its last element is the `consequent`,
    and the elements before it are the `antecedent`. Limits on time apply to the whole sequence.

    Keywords:
        Those of `frequent_sequences`, except kind, with_ids and id_col.
        min_confidence, min_lift: inclusive bounds.
        top_k: keep the most frequent of the rules that meet all else.

    >>> visits = [[["tea"], ["jam"]], [["tea"], ["jam"]], [["tea"]], [["ham"], ["tea"]]]
    >>> sequential_rules(visits, min_count=2).select(["antecedent", "consequent", "confidence"]).to_pylist()
    [{'antecedent': [['tea']], 'consequent': ['jam'], 'confidence': 0.5}]
    """
    options = SequentialRuleOptions(**keywords)
    subject = sequence_subject(data, options)
    ((_, sequence),) = subject.fields
    sides = [("antecedent", sequence), ("consequent", sequence.value_type)]
    schema = result_schema(subject.layout, [*sides, *_NUMBERS])
    sink, options = sink_for(data, options.output, options.overwrite), replace(options, output=None)
    query_of = querying(subject, replace(options, min_len=1, top_k=None, min_count=options.min_count or 1))
    decode = subject.decode

    def mine(database: Database) -> Listing[pa.RecordBatch]:
        query = query_of(database)
        alphabet, rules = (
            _most_frequent(database, query, options)
            if options.top_k
            else _derive(database, query, options)[:2]
        )
        return Listing(rules.map(each(partial(_result_rows, decode, alphabet, schema))))

    with subject.records.table.runner() as runner:
        rows = mine_groups(read_subject(runner, subject), mine, options.max_patterns)
        return sink.write(runner, rows, schema, "Listing rules")


def stream_sequential_rules(data: Any, **keywords: Any) -> Any:
    """As `sequential_rules`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return sequential_rules(data, **streamed(keywords))


def _derive(
    database: Database, query: Query, options: SequentialRuleOptions
) -> tuple[Alphabet, Partitions[Rules], Partitions[Baskets]]:
    """The rules and their sequences. Whatever the limits on time, both sides rank above the whole."""
    try:
        alphabet, listing = mine_growth(database, query, options.max_patterns)
        keys = listing.map(
            each(lambda found: keys_of(found.facts["group"], found.codes, found.facts["freq"]))
        )
        kept = keys.persist("Mining")
    except TooManyPatternsError:
        raise TooManyPatternsError(
            f"The rules would be drawn from more than {options.max_patterns:,} sequences, the limit set by "
            f"{option('max_patterns')}. Raise the threshold, or set {option('max_len')}."
        ) from None
    dictionary = alphabet.dictionary
    sequences = gathered(database.runner, dictionary, kept, dictionary.counts, None)
    rules = sequences.sets.map(each(partial(split_at_last_element, options.min_len)))
    for side in ("antecedents", "consequents"):
        rules = sequences.subset_counts.attach(rules, side)
    return alphabet, rules.map(each(partial(_strong, options, dictionary.totals))), kept


def _most_frequent(
    database: Database, query: Query, options: SequentialRuleOptions
) -> tuple[Alphabet, Partitions[Rules]]:
    """Rules rank as their sequences do, so the best of them come from the best sequences."""
    k, group_count = options.top_k or 0, len(query.min_counts)

    def by_group(batches: Partitions[Baskets]) -> Int64s:
        counts = batches.map(each(lambda keys: np.bincount(groups_of(keys), minlength=group_count)))
        return counts.reduce(lambda parts: sum(parts, np.zeros(group_count, np.int64)), "Counting rules")

    def best_among(count: int) -> tuple[Alphabet, Partitions[Rules], Partitions[Baskets]]:
        alphabet, rules, sequences = _derive(
            database, query._replace(goal=query.goal._replace(top_k=count)), options
        )
        return (
            alphabet,
            top_k.best_of(rules, k, _ranking, database.runner, group_count).persist("Deriving rules"),
            sequences,
        )

    def attempt(count: int) -> tuple[Any, int]:
        alphabet, best, sequences = best_among(count := 8 * count)  # Single items give no rule.
        listed, found = by_group(sequences), by_group(best.map(each(lambda rules: rules.antecedents)))
        return (alphabet, best) if ((found >= k) | (listed < count)).all() else None, int(listed.sum())

    return top_k.widen(attempt, k, (lambda: best_among(0)[:2]) if options.has_count_threshold else None)


def _ranking(rules: Rules) -> tuple[Int64s, list[pa.Array]]:
    sides = Lists.concatenate([codes_of(rules.antecedents), codes_of(rules.consequents)])
    alternating = sides.take(np.arange(2 * len(rules.freq)).reshape(2, -1).T.ravel())
    starts = alternating.starts[::2].copy()
    keys = [to_arrow(-rules.freq), to_arrow(np.diff(starts)), list_sort_key(starts, alternating.values)]
    return groups_of(rules.antecedents), keys


def _counts(totals: Int64s, rules: Rules) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    return (
        rules.freq,
        rules.antecedents.weights,
        rules.consequents.weights,
        totals[groups_of(rules.antecedents)],
    )


def _strong(options: SequentialRuleOptions, totals: Int64s, rules: Rules) -> Rules:
    both, left, right, total = _counts(totals, rules)
    is_confident = ratio_at_least([both], [left], exact_number("min_confidence", options.min_confidence or 0))
    is_lifted = ratio_at_least([both, total], [left, right], exact_number("min_lift", options.min_lift or 0))
    return where(rules, is_confident & is_lifted)


def _result_rows(decode: Decode, alphabet: Alphabet, schema: pa.Schema, rules: Rules) -> pa.RecordBatch:
    groups, counts = groups_of(rules.antecedents), Counts(*_counts(alphabet.dictionary.totals, rules))
    (antecedents,), (consequents,) = (
        decode(Found({"group": groups}, codes_of(side), Lists.empty(len(groups))), alphabet)
        for side in (rules.antecedents, rules.consequents)
    )
    numbers = map(to_arrow, [*counts.integers, *map(counts.measure, BASIC_MEASURES)])
    columns = [*alphabet.dictionary.key_columns(groups), antecedents, consequents.flatten(), *numbers]
    return pa.RecordBatch.from_arrays(columns, schema=schema)
