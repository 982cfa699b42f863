import random
from collections import defaultdict

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_dist import InputError, association_rules, recommend
from patmine_dist.engine.tuning import tuned
from tests.oracles import rules as oracle
from tests.results import letters, rows_of


def by_basket(result, *keys):
    picks = defaultdict(list)
    for row in sorted(rows_of(result), key=lambda row: row["rank"]):
        own = picks[tuple(row[key] for key in keys)]
        own.append((row["item"], row["score"], tuple(row["antecedent"])))
        assert row["rank"] == len(own)
    return picks


def shop(rng):
    return [
        (rng.choice("ab"), receipt, rng.sample(range(8), rng.randint(1, 5)))
        for receipt in range(rng.choice([5, 40]))
    ]


def expected_picks(rows, top_k, **options):
    rules = {store: oracle.rules([b for s, _, b in rows if s == store], **options) for store in "ab"}
    picks = {
        (store, receipt): oracle.recommendations(basket, rules[store], top_k)
        for store, receipt, basket in rows
    }
    return {key: own for key, own in picks.items() if own}


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), top_k=st.sampled_from([1, 3, 99]), longest=st.sampled_from([1, 2]))
def test_equals_a_scan_of_every_rule(seed, top_k, longest):
    rows, options = (
        shop(random.Random(seed)),
        {"min_count": 2, "min_confidence": 0.3, "max_consequent_len": longest},
    )
    lines = pa.Table.from_pylist(
        [{"store": s, "receipt": r, "product": i} for s, r, basket in rows for i in basket]
    )
    result = recommend(
        lines, basket_col=["store", "receipt"], item_col="product", group_by="store", top_k=top_k, **options
    )
    assert result.column_names == ["store", "receipt", "item", "rank", "score", "antecedent"]
    assert by_basket(result, "store", "receipt") == expected_picks(rows, top_k, **options)


@pytest.mark.parametrize("indexed_rules", [10**6, 20])
def test_on_spark_also_when_the_rules_outgrow_one_index(spark, indexed_rules):
    rows = shop(random.Random(5))
    frame = spark.createDataFrame(
        [*rows, ("a", -1, None)], "store string, `receipt.id` int, items array<int>"
    )
    rules = association_rules(frame, min_count=3, group_by="store", measures=())
    assert 20 < rules.count() < 60
    with tuned(indexed_rules=indexed_rules):
        result = recommend(frame, rules, group_by="store", top_k=2)
    rules.unpersist()
    assert by_basket(result, "store", "receipt.id") == expected_picks(rows, 2, min_count=3)


RULES = pa.table(
    {"antecedent": letters("a", "b"), "consequent": letters("c", "c"), "confidence": [0.5, 0.75]}
)


def test_an_item_is_recommended_once_with_its_best_rule():
    assert rows_of(recommend(letters("ab", None, "abc", "z"), RULES)) == [
        {"basket": 0, "item": "c", "rank": 1, "score": 0.75, "antecedent": ["b"]}
    ]


def test_baskets_without_a_key_are_named_by_their_items():
    assert recommend(pa.table({"items": letters("a")}), RULES)["items"].to_pylist() == [["a"]]


def test_baskets_take_the_rules_item_type():
    rules = pa.table({"antecedent": [[1]], "consequent": [[300]], "confidence": [1.0]})
    narrow = pa.table({"items": pa.array([[1]], pa.list_(pa.int8())), "tags": [["a"]]})
    assert (recommend(narrow, rules)["item"].to_pylist(), len(recommend([[]], rules))) == ([300], 0)


def test_no_rules_give_no_rows():
    assert len(recommend(letters("a", "b"), min_support=0.9)) == 0


@pytest.mark.parametrize(
    ("data", "rules", "options", "message"),
    [
        ([[1]], RULES, {}, "holds string, but the data has int64"),
        (letters("a"), RULES, {"rank_by": "lift"}, "no column 'lift'"),
        (letters("a"), RULES, {"min_count": 3}, "the rules are given"),
        (
            letters("a"),
            RULES.add_column(0, "store", [[1, 2]]).append_column("baskets", [[9, 9]]),
            {},
            "per 'store'",
        ),
    ],
)
def test_a_wrong_call_names_its_cause(data, rules, options, message):
    with pytest.raises(InputError, match=message):
        recommend(data, rules, **options)
