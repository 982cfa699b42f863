"""Measures beside SciPy's and mlxtend's."""

import csv
import random
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder
from scipy import stats

from patmine_dist import association_rules, frequent_itemsets
from patmine_dist.kernels.rules.fisher import fisher_p
from tests.results import counts_of, cut_up


@pytest.fixture(params=["synthetic", "groceries"])
def baskets(request):
    if request.param == "groceries":
        with (request.getfixturevalue("data_dir") / "retail/groceries_baskets.csv").open() as lines:
            return [[item for item in row if item] for row in csv.reader(lines)]
    rng = random.Random(3)
    return [[item for item in "abcdefg" if rng.random() < size] for size in rng.choices([0.1, 0.3], k=900)]


def test_equal_to_mlxtend(baskets):
    encoder = TransactionEncoder().fit(baskets)
    itemsets = frequent_patterns.apriori(
        pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_), 0.0105, use_colnames=True
    )
    theirs = frequent_patterns.association_rules(itemsets, len(baskets), min_threshold=0).rename(
        columns={"zhangs_metric": "zhang"}
    )
    ours = association_rules(baskets, min_support=0.0105, max_consequent_len=None).to_pandas()
    sides = zip(ours.antecedent, ours.consequent, strict=True)
    rows = {(frozenset(left), frozenset(right)): row for row, (left, right) in enumerate(sides)}
    assert len(ours) == len(theirs) > 50
    ours = ours.iloc[[rows[rule] for rule in zip(theirs.antecedents, theirs.consequents, strict=True)]]
    for name in (
        "support",
        "confidence",
        "lift",
        "leverage",
        "conviction",
        "jaccard",
        "kulczynski",
        "certainty",
        "zhang",
    ):
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-9, atol=1e-12)


def test_equal_to_scipy(baskets):
    for rule in association_rules(baskets, min_support=0.02).to_pylist():
        both, left, right = rule["freq"], rule["antecedent_freq"], rule["consequent_freq"]
        table = [[both, left - both], [right - both, rule["baskets"] - left - right + both]]
        expected = [
            *stats.fisher_exact(table, "greater"),
            stats.chi2_contingency(table, correction=False)[0],
            both / (left * right) ** 0.5,
        ]
        assert [rule[name] for name in ("odds_ratio", "p_value", "chi_squared", "cosine")] == pytest.approx(
            expected, rel=1e-8, abs=0
        )


def test_fisher_on_every_small_table_and_on_huge_ones():
    tables = [
        (k, a, b, n)
        for n in range(1, 13)
        for a in range(1, n + 1)
        for b in range(1, n + 1)
        for k in range(max(a + b - n, 1), min(a, b) + 1)
    ]
    tables += [(10_000 + excess, 10**6, 10**6, 10**8) for excess in (-900, -50, 0, 50, 900)]
    both, left, right, total = np.array(tables).T.copy()
    np.testing.assert_allclose(
        fisher_p(both, left, right, total), stats.hypergeom.sf(both - 1, total, left, right), rtol=1e-5
    )


@pytest.mark.parametrize("tuning", [nullcontext, lambda: cut_up(task_cells=9000)])
def test_q_values_within_each_group(tuning):
    rng = random.Random(8)
    baskets = [[item for item in range(7) if rng.random() < 0.4] + [8, 9] * (row % 2) for row in range(6000)]
    table = pa.table({"items": baskets, "g": [row % 15 == 0 for row in range(6000)]})
    with tuning():
        rules = association_rules(table, min_support=0.04, group_by="g").to_pandas()
        significant = association_rules(table, min_support=0.04, group_by="g", max_q_value=0.05, measures=())
    assert (rules.p_value == 0).any()
    for key, group in rules.groupby("g"):
        sets = counts_of(frequent_itemsets(table.filter(pc.field("g") == key), min_support=0.04))
        padded = np.append(group.p_value, np.ones(len(sets) * (9 - 1) - len(group)))
        np.testing.assert_allclose(
            group.q_value, stats.false_discovery_control(padded)[: len(group)], rtol=1e-12
        )
    assert len(significant) == (rules.q_value <= 0.05).sum()


def test_rules_that_chance_carried_over_the_threshold_are_no_discoveries():
    baskets = [np.flatnonzero(row) for row in np.random.default_rng(0).random((5000, 300)) < 0.02]
    rules = association_rules(baskets, min_count=7, max_len=2).to_pandas()
    assert (rules.p_value < 0.05).sum() > 200
    assert (rules.q_value < 0.05).sum() <= 2
