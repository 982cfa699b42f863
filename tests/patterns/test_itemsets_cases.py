"""Small inputs that other miners get wrong, and calls that must be refused."""

import datetime as dt
import logging
from decimal import Decimal
from math import comb

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from patmine_dist import InputError, TooManyPatternsError, count_itemsets, frequent_itemsets, stream_itemsets
from patmine_dist.engine.tuning import tuned
from tests.results import counts_of, letters, rows_of

TWINS = [list(range(300))] * 2


@pytest.fixture(params=["in process", "spark"])
def table(request):
    """Makes a table of baskets, with the item type named as Spark SQL does."""
    if request.param == "in process":
        return lambda baskets, item="string": baskets
    spark = request.getfixturevalue("spark")
    return lambda baskets, item="string": spark.createDataFrame(
        [(b,) for b in baskets], f"items array<{item}>"
    )


def test_a_fraction_is_the_decimal_that_was_typed(table):
    result = frequent_itemsets(table(letters(*["ab"] * 7, *["c"] * 18)), min_support=0.28)
    assert counts_of(result) == {("a",): 7, ("b",): 7, ("a", "b"): 7, ("c",): 18}


def test_a_computed_fraction_keeps_what_lies_on_it():
    assert len(frequent_itemsets(letters(*["ab"] * 5, "a"), min_support=5 / 6)) == 3


def test_a_single_path_beside_an_infrequent_item():
    result = frequent_itemsets(
        letters("abc", "ab", "bc", "a"), min_count=2, kind="maximal", algorithm="fpgrowth"
    )
    assert counts_of(result) == {("a", "b"): 2, ("b", "c"): 2}


def test_lines_without_a_receipt_make_no_basket(caplog):
    lines = pd.DataFrame([(1, None, "x"), (1, None, "y"), (1, 5, "x")])
    assert counts_of(frequent_itemsets(lines, basket_col=[0, 1], item_col=2, min_count=1)) == {("x",): 1}
    assert "Dropped 2 lines without a key." in caplog.messages


def test_both_thresholds_hold():
    baskets = letters("ab", "ab", "a", "c")
    assert counts_of(frequent_itemsets(baskets, min_support=0.25, min_count=3)) == {("a",): 3}
    assert counts_of(frequent_itemsets(baskets, min_support="0.75", min_count=1)) == {("a",): 3}


def test_repeats_count_once_and_null_items_are_reported(table, caplog):
    with caplog.at_level(logging.WARNING):
        assert counts_of(frequent_itemsets(table([["a", "a", None], ["a", None]]), min_count=1)) == {
            ("a",): 2
        }
    assert "Dropped 2 null items." in caplog.messages


@pytest.mark.parametrize(("filler", "support"), [(None, 1.0), ("", 0.5)])
def test_null_baskets_are_left_out_and_empty_ones_count(table, filler, support):
    rows = rows_of(frequent_itemsets(table(letters("ab", "a", filler, filler)), min_count=2))
    assert rows == [{"items": ["a"], "freq": 2, "support": support}]


def test_an_item_in_every_basket_is_frequent_but_no_generator(table):
    baskets = table(letters("ab", "a"))
    assert counts_of(frequent_itemsets(baskets, min_count=2)) == {("a",): 2}
    assert counts_of(frequent_itemsets(baskets, min_count=1, kind="generators")) == {("b",): 1}


def test_one_long_basket_among_short_ones(table):
    result = frequent_itemsets(table([[item] for item in range(300)] + TWINS[:1], "int"), min_count=2)
    assert counts_of(result) == {(item,): 2 for item in range(300)}


def test_two_equal_long_baskets(table):
    twins = table(TWINS, "int")
    with pytest.raises(TooManyPatternsError, match=r"--max-patterns.*--max-len"):
        frequent_itemsets(twins, min_count=2)
    assert counts_of(frequent_itemsets(twins, min_count=2, kind="closed")) == {tuple(range(300)): 2}
    assert len(counts_of(frequent_itemsets(twins, min_count=2, max_len=2))) == 45_150
    sizes = {row["size"]: int(row["patterns"]) for row in rows_of(count_itemsets(twins, min_count=2))}
    assert sizes == {size: comb(300, size) for size in range(1, 301)}


def test_top_k_among_countless_ties():
    assert list(counts_of(frequent_itemsets(TWINS, top_k=2, min_len=150))) == [
        tuple(range(150)),
        (*range(149), 150),
    ]


def test_apriori_refuses_a_level_that_it_cannot_hold():
    with pytest.raises(TooManyPatternsError, match="candidates of 3 items"):
        frequent_itemsets([range(900)] * 2, min_count=2, algorithm="apriori")


def test_no_hidden_length_limit(table):
    assert len(counts_of(frequent_itemsets(table([list(range(11))], "int"), min_count=1))) == 2047


def test_maximal_sets_of_count_one(table):
    result = frequent_itemsets(table(letters("ab", "ac", "c")), min_count=1, kind="maximal")
    assert counts_of(result) == {("a", "b"): 1, ("a", "c"): 1}


@pytest.mark.parametrize("baskets", [letters("a", "b"), [], [[]], [None]])
def test_an_empty_result_has_the_full_schema(table, baskets):
    result = frequent_itemsets(table(baskets), min_support=0.9)
    assert result.schema.names == ["items", "freq", "support"]
    assert rows_of(result) == []


@pytest.mark.parametrize(
    ("item", "low", "high"),
    [
        ("string", "007", "7"),
        ("binary", b"\x00", b"\xff"),
        ("date", dt.date(1, 1, 2), dt.date(2024, 2, 29)),
        ("timestamp_ntz", dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 0, 0, 0, 1)),
        ("decimal(20,2)", Decimal("-1.10"), Decimal("123456789012345678.91")),
        ("bigint", 2**63 - 2, 2**63 - 1),
        ("double", -0.5, float("inf")),
        ("boolean", False, True),
    ],
)
def test_items_keep_their_type_and_come_sorted(table, item, low, high):
    rows = rows_of(frequent_itemsets(table([[high, low], [high]], item), min_count=1))
    assert sorted((row["freq"], row["items"]) for row in rows) == [(1, [low]), (1, [low, high]), (2, [high])]


def test_both_zeros_are_one_item_and_so_are_all_nans():
    rows = rows_of(frequent_itemsets([[0.0, float("nan")], [-0.0, -float("nan")]], min_count=2, min_len=2))
    assert [(str(row["items"]), row["freq"]) for row in rows] == [("[0.0, nan]", 2)]


@pytest.mark.parametrize(
    "data",
    [
        [{"a", "b"}, frozenset("a")],
        iter([("a", "b"), ("a",)]),
        {"items": letters("ab", "a")},
        pd.DataFrame({"items": letters("ab", "a"), "other": [object(), 1]}, index=[7, 7]),
        pd.Series([frozenset("ab"), float("nan"), frozenset("a")]),
        pa.table({"items": pa.array(letters("z", "ab", "a"), pa.large_list(pa.string_view()))}).slice(1),
        pa.table({"items": pa.array(letters("ab", "a"), pa.list_(pa.dictionary(pa.int8(), pa.string())))}),
    ],
)
def test_any_table_in_memory(data):
    assert counts_of(frequent_itemsets(data, min_count=1)) == {("a",): 2, ("b",): 1, ("a", "b"): 1}


def test_polars():
    polars = pytest.importorskip("polars")
    lines = polars.DataFrame(
        {"basket": [1, 1, 2], "item": polars.Series(["b", "a", "a"], dtype=polars.Categorical)}
    )
    assert counts_of(frequent_itemsets(lines, basket_col="basket", item_col="item", min_count=2)) == {
        ("a",): 2
    }


def test_a_large_result_streams():
    with tuned(unchecked_patterns=1000):
        reader = stream_itemsets([range(29)], min_count=1)
    assert 0 < len(reader.read_next_batch()) < 10**6
    reader.close()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give a threshold"),
        ({"min_support": 5}, "--min-support"),
        ({"min_support": 0}, "--min-support"),
        ({"min_support": float("nan")}, "must be a number"),
        ({"min_count": 0.5}, "--min-count"),
        ({"min_count": 1, "min_len": 3, "max_len": 2}, "--max-len"),
        ({"min_count": 1, "kind": "open"}, "closed, maximal"),
        ({"min_count": 1, "kind": "closed", "algorithm": "apriori"}, "does not mine closed"),
        ({"min_count": 1, "algorithm": "sql"}, "Spark only"),
        ({"min_count": 1, "items_col": "goods"}, "no column 'goods'. Its columns are: items, name"),
        ({"min_count": 1, "items_col": "name"}, "one list of items"),
        ({"min_count": 1, "item_col": "name"}, "--basket-col"),
        ({"min_count": 1, "basket_col": "name", "item_col": "items"}, "single values"),
        ({"min_count": 1, "weight_col": "name"}, "whole numbers"),
        ({"min_count": 1, "weight_col": "debt"}, "negative weight"),
        (
            {"min_count": 1, "basket_col": "name", "item_col": "debt", "weight_col": "freq"},
            "different weights",
        ),
        ({"min_count": 1, "group_by": "freq"}, "its own column 'freq'"),
        ({"min_count": 1, "require": "tea"}, "items are of type int64"),
        ({"min_count": 1, "require": 1, "exclude": ["1"]}, "in both"),
    ],
)
def test_a_wrong_call_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(
            pa.table({"items": [[1], [2]], "name": ["a", "a"], "debt": [-1, 1], "freq": [1, 2]}), **options
        )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a.parquet", "not str"),
        ([[1, "a"]], "one type"),
        (["ab"], "one list"),
        (np.eye(2, dtype=bool), "to_baskets"),
    ],
)
def test_wrong_data_names_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(data, min_count=1)
