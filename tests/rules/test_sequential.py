import random
from contextlib import nullcontext
from fractions import Fraction

import pytest

from patmine_dist import InputError, TooManyPatternsError, sequential_rules
from tests.oracles import sequences as oracle
from tests.patterns.test_sequences_properties import event_rows, random_sequences
from tests.results import cut_up, frozen, rows_of

EVENTS = {"sequence_col": "who", "time_col": "when", "item_col": "what"}
COUNTS = ("freq", "antecedent_freq", "consequent_freq", "sequences")


def by_definition(data, weights, min_count, limits, min_confidence=0, min_lift=0, min_len=1, top_k=None):
    counts, total, rules = oracle.sequences(data, 1, weights=weights, **limits), sum(weights), {}
    for pattern, freq in counts.items():
        if len(pattern) > 1 and freq >= min_count and oracle.size(pattern) >= min_len:
            left, right = counts[pattern[:-1]], counts[pattern[-1:]]
            confidence = Fraction(freq, left)
            if confidence >= min_confidence and confidence * total / right >= min_lift:
                rules[pattern[:-1], pattern[-1]] = freq, left, right, total

    def rank(rule):
        steps = [(item, place == 0) for element in (*rule[0], rule[1]) for place, item in enumerate(element)]
        return -rules[rule][0], len(steps), steps

    return {rule: rules[rule] for rule in sorted(rules, key=rank)[:top_k]}


def check(seed, as_input=lambda table: table):
    rng = random.Random(seed)
    data = random_sequences(rng)
    weights, shops = ([rng.randint(1, 2) for _ in data] for _ in range(2))
    limits = {name: rng.randint(2, 5) for name in ("max_gap", "max_span") if rng.random() < 0.4}
    limits |= {"min_gap": 2} if rng.random() < 0.3 else {}
    bounds = {"min_confidence": Fraction(rng.randint(1, 3), 3), "min_lift": 1, "min_len": 3, "top_k": 4}
    bounds = {name: bound for name, bound in bounds.items() if rng.random() < 0.35}
    events, min_count = as_input(event_rows(rng, data, weight=weights, shop=shops)), rng.randint(1, 2)
    rows = rows_of(
        sequential_rules(
            events, min_count=min_count, group_by="shop", weight_col="weight", **EVENTS, **limits, **bounds
        )
    )
    for shop in (1, 2):
        own = [place for place in range(len(data)) if shops[place] == shop]
        expected = by_definition(
            [data[n] for n in own], [weights[n] for n in own], min_count, limits, **bounds
        )
        found = [
            ((frozen(row["antecedent"]), frozen(row["consequent"])), tuple(row[name] for name in COUNTS))
            for row in rows
            if row["shop"] == shop
        ]
        assert sorted(found) == sorted(expected.items()), seed
    return rows


@pytest.mark.parametrize(("way", "seeds"), [(nullcontext, range(60)), (cut_up, range(60, 70))])
def test_rules_are_those_of_the_definition(way, seeds):
    with way():
        assert sum(len(check(seed)) for seed in seeds) > 100


def test_on_spark(spark):
    assert check(1, lambda table: spark.createDataFrame(table.to_pylist()))


def test_measures_and_an_inclusive_confidence():
    data = [["a", "b"]] * 7 + [["a"]] * 93 + [["b"]] * 25
    (rule,) = sequential_rules(data, top_k=5, min_confidence=0.07).to_pylist()
    assert (rule["support"], rule["confidence"], rule["lift"]) == pytest.approx(
        (0.056, 0.07, 0.07 * 125 / 32)
    )
    assert not sequential_rules(data, min_count=1, min_confidence="0.070000000000000001")
    assert not sequential_rules([], min_count=1)


def test_refusals():
    with pytest.raises(InputError, match="--kind"):
        sequential_rules([], min_count=1, kind="closed")
    with pytest.raises(TooManyPatternsError, match="--max-patterns"):
        sequential_rules([list("abcdef")], min_count=1, max_patterns=10)
