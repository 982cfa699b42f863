import numpy as np
import pyarrow as pa
import pytest

from patmine_dist import InputError, count_itemsets, explain_itemsets, frequent_itemsets
from patmine_dist.engine.itemsets import family
from patmine_dist.engine.tuning import tuned
from tests.results import counts_of, rows_of


def wide_baskets(count, width, seed=0):
    items = np.random.default_rng(seed).integers(width, size=10 * count)
    return pa.table({"items": pa.ListArray.from_arrays(np.arange(count + 1) * 10, items)})


def facts(table, **options):
    return {row["fact"]: row["value"] for row in rows_of(explain_itemsets(table, **options))}


@pytest.mark.parametrize(("kind", "spills"), [("all", False), ("maximal", True)])
def test_a_projection_over_the_budget_is_split_or_spilled(monkeypatch, kind, spills):
    table, on_disk, sizes = wide_baskets(150_000, 30), family.on_disk, []
    monkeypatch.setattr(family, "on_disk", lambda count, dtype: sizes.append(count) or on_disk(count, dtype))
    expected = counts_of(frequent_itemsets(table, min_support=0.05, kind=kind))
    with tuned(always_project=True, task_cells=150_000, block_items=100_000):
        assert counts_of(frequent_itemsets(table, min_support=0.05, kind=kind)) == expected
    assert (max(sizes, default=0) > 2**18) == spills


def test_the_budget_follows_the_override(monkeypatch):
    monkeypatch.setenv("PATMINE_TASK_MEMORY", "2g")
    assert facts([[1]], min_count=1)["memory per task"] == "2,048.00 MB"
    monkeypatch.setenv("PATMINE_TASK_MEMORY", "plenty")
    with pytest.raises(InputError, match="PATMINE_TASK_MEMORY must be a size"):
        frequent_itemsets([[1]], min_count=1)


def test_the_budget_follows_the_session(spark):
    frame = spark.range(1).selectExpr("array(id) as items")
    assert facts(frame, min_count=1)["memory per task"] == "512.00 MB"
    spark.conf.set("spark.patmine.taskMemory", "64m")
    try:
        assert facts(frame, min_count=1)["memory per task"] == "64.00 MB"
    finally:
        spark.conf.unset("spark.patmine.taskMemory")


def test_explain_estimates_a_result_too_large_to_follow_whole():
    table = wide_baskets(1000, 34)
    exact = sum(int(row["patterns"]) for row in rows_of(count_itemsets(table, min_count=2)))
    with tuned(always_project=True):
        explained = facts(table, min_count=2)
    assert int(explained["frequent itemsets, estimated"].replace(",", "")) == pytest.approx(exact, rel=0.3)
    assert explained["shuffle, before compression"] != "0.00 MB"
