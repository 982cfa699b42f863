import math
import random
from contextlib import nullcontext

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_dist import InputError, TooManyPatternsError, association_rules, frequent_itemsets
from patmine_dist.formats.scan import Scan
from tests.oracles import rules as oracle
from tests.reference import reference_records
from tests.results import cut_up, letters, rows_of, rules_of

CHOICES = {
    "min_confidence": [0.2, 0.5, "0.75", 1],
    "min_lift": [1, 1.25],
    "max_consequent_len": [2, None],
    "drop_redundant": [True],
    "allow_antecedent": [[0, 1, 2, 3]],
    "allow_consequent": [[1], [2, 3, 4]],
    "require_antecedent": [[0]],
    "require_consequent": [[2], [1, 2]],
    "top_k": [1, 6],
    "rank_by": ["confidence"],
    "min_len": [3],
    "max_len": [3, 4],
    "require": [[3]],
    "exclude": [[4]],
}


def random_baskets(rng, count):
    shares = [rng.choice([0.3, 0.6, 0.9, 1]) for _ in range(rng.randint(2, 6))]
    return [[item for item, share in enumerate(shares) if rng.random() < share] for _ in range(count)]


def shuffled():
    return cut_up(task_cells=20_000, candidates=50, unchecked_patterns=10**4)


@settings(max_examples=70)
@given(seed=st.integers(0, 2**32))
def test_equals_brute_force_from_data_and_from_saved_itemsets(seed):
    rng = random.Random(seed)
    groups = {group: random_baskets(rng, rng.choice([2, 8, 25])) for group in rng.choice(["a", "ab"])}
    options = {name: rng.choice(values) for name, values in CHOICES.items() if rng.random() < 0.2}
    kind, min_count = rng.choice(["all", "all", "closed", "maximal", "generators"]), rng.choice([1, 2, 4])
    expected = {
        (group, *rule): counts
        for group, baskets in groups.items()
        for rule, counts in oracle.rules(baskets, min_count, kind=kind, **options).items()
    }
    rows = [(group, basket) for group, baskets in groups.items() for basket in baskets]
    table = pa.table(
        {"g": [g for g, _ in rows], "items": pa.array([b for _, b in rows], pa.list_(pa.int32()))}
    )
    mining = {"min_count": min_count, "kind": kind, "group_by": "g"}
    saved = frequent_itemsets(table, **mining, exclude=options.get("exclude"))
    with rng.choice([nullcontext, shuffled])():
        assert (
            rules_of(association_rules(table, **mining, **options, max_patterns=len(expected) or 1), "g")
            == expected
        )
        assert rules_of(association_rules(table, saved, group_by="g", **options), "g") == expected
        if kind != "maximal":
            assert rules_of(association_rules(saved, kind=kind, **options), "g") == expected
        if len(expected) > 1:
            with pytest.raises(TooManyPatternsError):
                association_rules(table, **mining, **options, max_patterns=len(expected) - 1)


def test_top_k_needs_no_threshold():
    baskets = random_baskets(random.Random(5), 60)
    assert rules_of(association_rules(baskets, top_k=9, min_confidence=0.7)) == oracle.rules(
        baskets, top_k=9, min_confidence=0.7
    )


def test_required_items_and_the_limit_reach_the_search():
    baskets = [range(40), range(40), [0, 99]]
    assert rules_of(association_rules(baskets, min_count=1, require_consequent=99)) == {
        ((0,), (99,)): (1, 3, 1, 3)
    }
    with pytest.raises(TooManyPatternsError, match="1,000 patterns"):
        association_rules([range(28)], min_count=1, max_patterns=1000)


def test_confidence_is_exact():
    assert (("a",), ("b",)) in rules_of(
        association_rules(letters("ab", *"aaaaz"), min_count=1, min_confidence=0.2)
    )
    heavy = pa.table({"items": letters("ab", "a"), "w": [10**12, 2 * 10**12]})
    for bound, count in (("0.33333333333333333333", 2), ("0.33333333333333333334", 1)):
        assert len(association_rules(heavy, min_count=1, weight_col="w", min_confidence=bound)) == count


@pytest.mark.parametrize(("filler", "lift"), [(None, 1), ("", 2)])
def test_lift_follows_the_total(filler, lift):
    assert association_rules(letters("ab", "a", filler, filler), min_count=1)["lift"].to_pylist() == [
        lift,
        lift,
    ]


def test_no_itemsets_give_no_rules_and_the_full_schema():
    full = association_rules(letters("ab"), min_count=1).schema
    assert full.names[:9] == [
        "antecedent",
        "consequent",
        "freq",
        "antecedent_freq",
        "consequent_freq",
        "baskets",
        "support",
        "confidence",
        "lift",
    ]
    for empty in (
        association_rules(letters("a", "b"), min_support=0.9),
        association_rules(frequent_itemsets(letters("a", "b"), min_support=0.9)),
    ):
        assert (len(empty), empty.schema) == (0, full)


@pytest.mark.parametrize(
    ("options", "count"),
    [({}, 9), ({"max_consequent_len": None}, 12), ({"max_consequent_len": None, "allow_consequent": "c"}, 3)],
)
def test_consequents(options, count):
    assert len(association_rules(letters("abc", "abc"), min_count=2, **options)) == count


def test_a_rule_no_more_confident_than_a_smaller_one_is_redundant():
    rules = rules_of(association_rules(letters("abc", "ac", "b"), min_count=1, drop_redundant=True))
    assert (("a",), ("c",)) in rules
    assert (("a", "b"), ("c",)) not in rules


def test_the_odds_ratio_is_infinite_and_never_negative():
    assert association_rules(letters("ab", "a", "c"), min_count=1)["odds_ratio"].to_pylist() == [math.inf] * 2


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("baskets", {}, "Give a threshold"),
        ("baskets", {"min_count": 1, "min_confidence": 80}, "--min-confidence"),
        ("baskets", {"top_k": 3, "rank_by": "lift"}, "--min-support"),
        ("baskets", {"min_count": 1, "measures": ["beauty"]}, "kulczynski"),
        ("maximal", {}, "--itemsets"),
        ("maximal", {"kind": "maximal"}, "--itemsets"),
        ("no support", {}, "--baskets"),
        ("no support", {"baskets": 1}, "above its total"),
        ("twice", {}, "listed twice"),
    ],
)
def test_a_wrong_call_names_its_cause(data, options, message):
    baskets = letters("abc", "ab", "c")
    saved = frequent_itemsets(baskets, min_count=1)
    inputs = {
        "baskets": baskets,
        "maximal": frequent_itemsets(baskets, min_count=1, kind="maximal"),
        "no support": saved.drop_columns("support"),
        "twice": pa.concat_tables([saved, saved]),
    }
    with pytest.raises(InputError, match=message):
        association_rules(inputs[data], **options)


@pytest.mark.parametrize(
    "options",
    [{"max_consequent_len": 2, "drop_redundant": True}, {"kind": "maximal", "top_k": 9, "measures": ()}],
)
def test_through_shuffles_on_spark(spark, options):
    rng = random.Random(11)
    rows = [(group, basket) for group in (1, None) for basket in random_baskets(rng, 40)]
    frame = spark.createDataFrame(rows, "g int, items array<int>")
    local = pa.table({"g": [g for g, _ in rows], "items": [b for _, b in rows]})
    options = options | {"min_count": 4, "group_by": "g"}
    with cut_up(task_cells=20_000, candidates=5000, unchecked_patterns=10**4, block_items=200, task_cost=1):
        result = association_rules(frame, **options)
    expected = rows_of(association_rules(local, **options))
    assert expected
    assert sorted(map(str, rows_of(result))) == sorted(map(str, expected))


@pytest.mark.parametrize("record", reference_records("rules"))
def test_reference_answers(spark, record):
    source = Scan(record["path"])
    for data in (source.select(["items"]).collect(), source.on(spark).select(["items"])):
        rules = rules_of(association_rules(data, **record["keywords"], measures=()))
        assert (len(rules), sum(counts[0] for counts in rules.values())) == (
            record["patterns"],
            record["freq_sum"],
        )
