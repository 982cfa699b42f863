"""Groups that are mined inside tasks give the rows of one search over all groups."""

import random

import pyarrow as pa
import pytest

from patmine_dist import (
    TooManyPatternsError,
    association_rules,
    count_itemsets,
    frequent_itemsets,
    frequent_sequences,
    sequential_rules,
)
from patmine_dist.engine.itemsets import mining
from patmine_dist.engine.tuning import tuned
from tests.results import frozen, rows_of

RNG = random.Random(3)
STORES = [None if n % 41 == 0 else "large" if n % 3 else f"s{n % 7}" for n in range(300)]
ROWS = [
    {"id": n, "store": store, "weight": n % 3, "items": RNG.sample(range(8), RNG.randint(0, 5))}
    for n, store in enumerate(STORES)
]
CALLS = [
    (frequent_itemsets, {"min_support": 0.1, "weight_col": "weight"}),
    (frequent_itemsets, {"top_k": 4, "require": [1], "with_baskets": True, "id_col": "id"}),
    (count_itemsets, {"min_count": 2, "kind": "closed"}),
    (association_rules, {"min_count": 2, "max_len": 3}),
    (frequent_sequences, {"min_count": 3, "sequence_col": "items", "with_ids": True, "id_col": "id"}),
    (sequential_rules, {"min_count": 3, "sequence_col": "items"}),
]


def in_tasks():
    return tuned(dictionary_bytes=0, task_cells=150, block_items=100)


def as_set(result):
    rows = rows_of(result)
    assert rows
    return sorted(map(frozen, rows), key=repr)


@pytest.mark.parametrize(("call", "options"), CALLS)
def test_the_same_rows(call, options):
    table = pa.Table.from_pylist(ROWS)
    expected = as_set(call(table, group_by="store", **options))
    with in_tasks():
        assert as_set(call(table, group_by="store", **options)) == expected


def test_the_driver_of_spark_sees_only_the_dictionary_of_the_large_group(spark, monkeypatch):
    expected = as_set(frequent_itemsets(pa.Table.from_pylist(ROWS), group_by="store", min_count=4))
    groups, build = [], mining.build_dictionary
    monkeypatch.setattr(
        mining, "build_dictionary", lambda *a: groups.append(a[0].keys[0].to_pylist()) or build(*a)
    )
    frame = spark.createDataFrame(ROWS, "id long, store string, weight long, items array<long>")
    with tuned(dictionary_bytes=0, task_cells=400):
        assert as_set(frequent_itemsets(frame, group_by="store", min_count=4)) == expected
    assert groups == [["large"]]


def test_the_limit_holds_for_all_groups_together():
    table = pa.Table.from_pylist(ROWS)
    count = len(frequent_itemsets(table, group_by="store", min_count=2))
    with in_tasks():
        assert len(frequent_itemsets(table, group_by="store", min_count=2, max_patterns=count)) == count
        with pytest.raises(TooManyPatternsError):
            frequent_itemsets(table, group_by="store", min_count=2, max_patterns=count - 1)
