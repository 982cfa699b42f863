"""Adjusted lift, substitutes, changes and recommendations, on shops whose truth is known."""

import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from patmine_dist.kernels.rules.null_model import fit_chances
from tests.results import cut_up
from tests.retail.shops import analysed, independent_baskets, lines_of

WEEKS = {"window": {"days": 14}, "mining": {"min_count": 10}}


def swap_randomised(baskets, rng):
    """The same basket sizes and item totals, with all else destroyed (Curveball trades)."""
    baskets = [set(basket) for basket in baskets]
    for _ in range(25 * len(baskets)):
        left, right = rng.sample(baskets, 2)
        pool, own_count, shared = sorted(left ^ right), len(left - right), left & right
        rng.shuffle(pool)
        for basket, share in ((left, pool[:own_count]), (right, pool[own_count:])):
            basket &= shared
            basket.update(share)
    return baskets


def plant(rng, baskets, pair=(20, 21), rivals=(2, 3)):
    for basket in baskets:
        if pair[0] in basket and pair[1] not in basket and len(basket) > 1 and rng.random() < 0.5:
            basket[basket[0] == pair[0]] = pair[1]
        if set(rivals) <= set(basket):
            basket.remove(rivals[rng.integers(2)])
    return baskets


def text(rule):
    return {*rule.antecedent, *rule.consequent}


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    """Each store tells one story, over two windows."""
    rng = np.random.default_rng(4)

    def baskets(mean_size, count=6000):
        return independent_baskets(rng, count, mean_size, 80)

    def popular(baskets):
        return [basket + [30] * (30 not in basket and rng.random() < len(basket) / 12) for basket in baskets]

    stories = {
        "small": (baskets(2.5, 20_000), baskets(2.5, 20_000)),
        "large": (baskets(10), baskets(10)),
        "swapped": (swap_randomised(plant(rng, baskets(4)), random.Random(1)), []),
        "planted": (plant(rng, baskets(5)), plant(rng, baskets(5))),
        "changed": (
            [
                [item + 100 * (item == 7) for item in basket]
                for basket in popular(plant(rng, baskets(5), rivals=(98, 99)))
            ],
            baskets(5),
        ),
    }
    lines = [
        lines_of(own, store, 14 * age, 14)
        for store, both in stories.items()
        for age, own in enumerate(both)
        if own
    ]
    products = pa.table({"item": list(map(str, range(80))), "type": rng.integers(14, size=80)})
    return analysed(spark, tmp_path_factory.mktemp("shop"), pa.concat_tables(lines), products, **WEEKS)


@pytest.mark.parametrize("store", ["small", "large", "swapped"])
def test_no_affinities_give_none(tables, store):
    rules, types = (
        tables["rules"].query(f"store == '{store}' and level == '{level}'") for level in ("item", "type")
    )
    assert types.significant.mean() <= 0.01
    pairs = rules[rules.antecedent.map(len) == 1]
    assert pairs.lift.median() > 1.3
    assert 0.95 <= pairs.adjusted_lift.median() <= 1.05
    if store == "swapped":  # the null model itself, and not only near it
        assert pairs.query("expected > 100").adjusted_lift.mean() == pytest.approx(1, abs=0.015)
    assert rules.significant.mean() <= 0.01
    assert pairs.significant.mean() <= 0.01
    assert len(tables["substitutes"].query("store == @store")) <= 0.01 * len(pairs) / 2
    assert len(tables["changes"].query("store == @store")) <= 0.01 * len(rules)


def test_planted_pairs_and_substitutes_rank_first(tables):
    first, rival = (
        tables[name].query("store == 'planted' and level == 'item' and rank == 1").iloc[0]
        for name in ("rules", "substitutes")
    )
    assert (text(first), first.significant) == ({"20", "21"}, True)
    assert (text(rival), rival.freq) == ({"2", "3"}, 0)
    assert len(tables["changes"].query("store == 'planted'")) <= 0.01 * len(
        tables["rules"].query("store == 'planted'")
    )


def test_each_change_gets_its_name(tables):
    changes = tables["changes"].query("store == 'changed' and level == 'item'")
    kinds = {(*rule.antecedent, *rule.consequent): rule.change for rule in changes.itertuples()}
    assert [kinds[rule] for rule in [("20", "21"), ("30", "0"), ("107", "0"), ("7", "0")]] == [
        "affinity changed",
        "sold more",
        "new",
        "no longer sold",
    ]
    assert set(changes.query("change == 'new'").rule_id) <= set(tables["rules"].rule_id)


def test_recommendations_fall_back_to_the_chain(tables):
    offers = tables["recommendations"].query("product == '20' and item == '21'").set_index("store")
    assert (offers.source["planted"], offers.source["small"]) == ("store", "chain")
    assert not (tables["recommendations"].query("store == 'small'")["item"] == "107").any()
    chain = tables["backtest"].iloc[0]
    assert 0 < chain.hits < chain.covered < chain.trials == tables["backtest"].trials[1:].sum()


def test_lift_within_stores_and_the_backtest_whatever_the_partitioning(spark, tmp_path):
    local = [["a", "b", "x"]] * 4 + [["a", "x"], ["b", "x"]] * 16 + [["x"]] * 64
    lines = pa.concat_tables(
        [
            lines_of(local, "1", days=2),
            lines_of([["y"]] * 600 + [["p", "q"], ["p", "q"], ["r", "s"], ["r", "s"]] * 75, "2", days=2),
        ]
    )
    settings = {
        "window": {"days": 2},
        "mining": {"min_count": 4, "max_len": 2},
        "recommendations": {"backtest_days": 1},
    }
    with cut_up(task_cells=10**6, candidates=10**4, unchecked_patterns=10**4, block_items=2000, task_cost=1):
        tables = analysed(spark, tmp_path, lines, **settings)
    rule = next(rule for rule in tables["rules"].itertuples() if text(rule) == {"a", "b"})
    assert (rule.baskets, rule.lift, rule.adjusted_lift) == (1000, 10, pytest.approx(1, abs=0.01))
    assert tables["backtest"].query("store == '2'").iloc[0].tolist() == ["2", 1, 300, 300, 300, 0]


def test_the_fitted_chances_are_those_of_the_model():
    weights = np.array([9, 2, 2, 0.7, 0.1, 0.1])
    exact = np.zeros((7, 6))
    for size in range(1, 7):
        for basket in combinations(range(6), size):
            exact[size, list(basket)] += weights[list(basket)].prod()
        exact[size] *= size / exact[size].sum()
    by_size, classes = np.array([5, 40, 30, 20, 0, 10]) * 10**6, [0, 1, 3, 4]
    fitted = fit_chances(
        np.rint(by_size @ exact[:6]).astype(np.int64)[classes], np.array([1, 2, 1, 2]), by_size
    )
    np.testing.assert_allclose(fitted, exact[:, classes], atol=1e-5)
