"""Every algorithm and option against brute force, whole and cut up."""

import random
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_dist import TooManyPatternsError, count_itemsets, frequent_itemsets, recount_itemsets
from patmine_dist.engine.tuning import tuned
from tests.oracles import itemsets as oracle
from tests.results import WAYS, counts_of, cut_up, rows_of

COMBINATIONS = [
    (algorithm, kind)
    for algorithm in ("auto", "lcm", "eclat", "fpgrowth", "apriori")
    for kind in ("all", "closed", "maximal", "generators")
    if algorithm != "apriori" or kind in ("all", "generators")
]
TUNINGS = [
    WAYS["plain"],
    cut_up,
    lambda: cut_up(always_project=False),
    lambda: cut_up(pair_cells=4000, task_cells=10**6),
]


def random_baskets(rng):
    """Sparse or dense, short or long enough for bitsets of several words."""
    shares = [
        rng.choice([0.1, 0.5, 0.9, 0.97, 1]) * rng.choice([1, 1, 0.5]) for _ in range(rng.randint(1, 10))
    ]
    if rng.random() < 0.25:
        shares = [rng.random() * 0.06 for _ in range(70)]
    count = rng.choice([1, 4, 8, 30, 200])
    return [[item for item, share in enumerate(shares) if rng.random() < share] for _ in range(count)]


def random_options(rng):
    options = {}
    if rng.random() < 0.3:
        options["min_len"] = rng.randint(1, 4)
    if rng.random() < 0.3:
        options["max_len"] = options.get("min_len", 1) + rng.randint(0, 3)
    if rng.random() < 0.3:
        options["top_k"] = rng.choice([1, 2, 7, 40])
    if rng.random() < 0.25:
        options["require"] = rng.sample(range(4), rng.randint(1, 2))
    if rng.random() < 0.2:
        options["exclude"] = [4, 6]
    return options


@pytest.mark.parametrize(("algorithm", "kind"), COMBINATIONS)
@settings(max_examples=24)
@given(seed=st.integers(0, 2**32))
def test_equals_brute_force(algorithm, kind, seed):
    rng = random.Random(seed)
    baskets, options = random_baskets(rng), random_options(rng)
    heaviest = rng.choice([1, 1, 3, 1000, 2**33])
    if "top_k" in options and (kind == "generators" or algorithm == "apriori"):
        heaviest = min(heaviest, 3)  # Their threshold would descend in a hundred steps.
    weights = [rng.randint(heaviest == 1, heaviest) for _ in baskets]
    groups = [
        rng.choice(rng.choice(["a", "ab", [None, "a", "c"]])) if seed % 3 == 0 else "a" for _ in baskets
    ]
    min_count = max(int(sum(weights) * rng.choice([0, 0.02, 0.1, 0.4])), 1)
    expected = {}
    for group in set(groups):
        own = [row for row, other in enumerate(groups) if other == group]
        found = oracle.itemsets(
            [baskets[r] for r in own], min_count, kind=kind, weights=[weights[r] for r in own], **options
        )
        expected |= {(group, items): count for items, count in found.items()}

    table = pa.table(
        {"items": pa.array(baskets, pa.list_(pa.int16())), "w": weights, "g": pa.array(groups, pa.string())}
    )
    options |= {
        "min_count": min_count,
        "kind": kind,
        "algorithm": algorithm,
        "weight_col": "w",
        "group_by": "g",
    }
    with rng.choice(TUNINGS)():
        assert (
            counts_of(frequent_itemsets(table, max_patterns=len(expected) or 1, **options), "g") == expected
        )
        sizes = {
            (row["g"], row["size"]): int(row["patterns"]) for row in rows_of(count_itemsets(table, **options))
        }
        assert sizes == Counter((group, len(items)) for group, items in expected)
        if len(expected) > 1:
            with pytest.raises(TooManyPatternsError, match="--max-patterns"):
                frequent_itemsets(table, max_patterns=len(expected) - 1, **options)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("seed", range(4))
def test_algorithms_agree_beyond_the_reach_of_brute_force(kind, seed):
    """Wide and deep enough for masks beyond the table, more than 63 items, and packed weighted bitsets."""
    rng = random.Random(seed)
    shares = [rng.uniform(0.75, 0.99) for _ in range(15)] + [
        rng.uniform(0.1, 0.35) for _ in range(70 * (seed % 2))
    ]
    baskets = [[item for item, share in enumerate(shares) if rng.random() < share] for _ in range(900)]
    table = pa.table({"items": baskets, "w": [rng.choice([1, 1, 1, 70 * (seed // 2) + 1]) for _ in baskets]})
    options = {"min_support": 0.22, "kind": kind, "weight_col": "w"}
    expected = counts_of(frequent_itemsets(table, algorithm="fpgrowth", **options))
    assert expected == counts_of(recount_itemsets(table, list(map(list, expected)), weight_col="w"))
    for algorithm in ("auto", "lcm", "eclat"):
        assert counts_of(frequent_itemsets(table, algorithm=algorithm, **options)) == expected


@pytest.mark.parametrize("kind", ["all", "closed", "maximal", "generators"])
def test_many_sparse_baskets_equal_brute_force(kind):
    """Enough rows for bits that are set while counting, and for a projection that gives up merging."""
    rng = random.Random(kind)
    baskets = [[int(90 * rng.random() ** 2) for _ in range(rng.randint(1, 6))] for _ in range(24_000)]
    weights = [rng.choice([1, 1, 1, 2]) for _ in baskets]
    table, expected = (
        pa.table({"items": baskets, "w": weights}),
        oracle.itemsets(baskets, 3, kind=kind, weights=weights),
    )
    for projects in (False, True):
        with tuned(always_project=projects):
            assert counts_of(frequent_itemsets(table, min_count=3, kind=kind, weight_col="w")) == expected


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), kind=st.sampled_from(["all", "closed", "generators"]))
def test_line_items_in_any_order_and_their_baskets(seed, kind):
    rng = random.Random(seed)
    baskets = random_baskets(rng)[:40]
    lines = [
        (row % 2, row // 2, item)
        for row, basket in enumerate(baskets)
        for item in basket + basket[:1] or [None]
    ]
    rng.shuffle(lines)
    store, receipt, item = zip(*lines, strict=True)
    table = pa.table({"store": store, "receipt": receipt, "item": pa.array(item, pa.int64())})
    with rng.choice(TUNINGS)():
        result = frequent_itemsets(
            table, basket_col=["store", "receipt"], item_col="item", min_count=2, kind=kind, with_baskets=True
        )
    assert counts_of(result) == oracle.itemsets(baskets, 2, kind=kind)
    for row in rows_of(result):
        holders = sorted(
            (n % 2, n // 2) for n, basket in enumerate(baskets) if set(row["items"]) <= set(basket)
        )
        assert [(basket["store"], basket["receipt"]) for basket in row["baskets"]] == holders
        assert row["support"] == row["freq"] / len(baskets)


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_recount_equals_brute_force(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng)
    groups = [rng.choice("ab") for _ in baskets]
    table = pa.table({"items": pa.array(baskets, pa.list_(pa.int64())), "g": groups})
    sets = {tuple(sorted(rng.sample(range(12), rng.randint(1, 4)))) for _ in range(40)}
    counts = {
        g: oracle.count_all([b for b, own in zip(baskets, groups, strict=True) if own == g]) for g in "abc"
    }
    asked = [(rng.choice("abc"), items) for items in sets]
    with rng.choice(TUNINGS)():
        everywhere = recount_itemsets(table, [items[::-1] for items in sets], group_by="g")
        own = recount_itemsets(
            table, pa.table({"g": [g for g, _ in asked], "items": [s for _, s in asked]}), group_by="g"
        )
    assert counts_of(everywhere, "g") == {(g, items): counts[g][items] for g in set(groups) for items in sets}
    assert counts_of(own, "g") == {(g, items): counts[g][items] for g, items in asked}


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize("seed", range(25))
def test_twins_that_the_search_leaves_out_change_nothing(kind, seed):
    rng = random.Random(seed)
    family_of, options = [rng.choice([0, 0, 1, 2, 3]) for _ in range(11)], random_options(rng)
    families = [rng.sample(range(4), rng.randint(1, 4)) for _ in range(rng.choice([2, 9]))]
    baskets = [[item for item in range(11) if family_of[item] in held] for held in families]
    options |= {"top_k": rng.randint(1, 3)} if kind == "all" else {}
    with rng.choice(TUNINGS)(), tuned(long_basket=0):
        found = counts_of(frequent_itemsets(baskets, min_count=1, kind=kind, **options))
    assert found == oracle.itemsets(baskets, 1, kind=kind, **options)
