import datetime as dt
import os
import random
from collections import Counter

import pytest
from pyspark_test import assert_pyspark_df_equal

from patmine_dist import InputError, TooManyPatternsError, count_itemsets, frequent_itemsets, recount_itemsets
from patmine_dist.engine.spark.chunks import keys_for_partitions
from patmine_dist.engine.tuning import tuned
from tests.oracles import itemsets as oracle
from tests.results import counts_of, cut_up, rows_of

RNG = random.Random(7)
BASKETS = [[item for item in range(9) if RNG.random() < 0.2 + item / 12] for _ in range(90)]
DAYS = [dt.date(2024, 1, 1), dt.date(2024, 1, 2), None]


def shuffled():
    return cut_up(task_cells=1500, candidates=200, unchecked_patterns=1000, block_items=150, pair_cells=40)


@pytest.fixture(scope="module")
def baskets(spark):
    rows = [(row, DAYS[row % 3], row % 4, basket) for row, basket in enumerate(BASKETS)]
    return spark.createDataFrame(rows, "id int, `the.day` date, weight int, items array<int>").repartition(3)


def by_day(**options):
    expected = {}
    for place, day in enumerate(DAYS):
        weights = [row % 4 for row in range(place, 90, 3)]
        expected |= {
            (day, k): v for k, v in oracle.itemsets(BASKETS[place::3], weights=weights, **options).items()
        }
    return expected


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("auto", {}),
        ("lcm", {"kind": "closed", "require": [7]}),
        ("fpgrowth", {"kind": "maximal"}),
        ("eclat", {"kind": "generators", "min_len": 2}),
        ("auto", {"top_k": 12, "exclude": [8]}),
        ("apriori", {"max_len": 3}),
        ("sql", {"max_len": 4, "require": [7], "exclude": [8]}),
    ],
)
def test_weighted_groups_through_shuffles(baskets, algorithm, options):
    with shuffled():
        result = frequent_itemsets(
            baskets, min_count=6, group_by="the.day", weight_col="weight", algorithm=algorithm, **options
        )
    assert counts_of(result, "the.day") == by_day(min_count=6, **options)


@pytest.mark.parametrize("algorithm", ["auto", "sql"])
def test_line_items_and_counting(baskets, algorithm):
    lines = baskets.selectExpr(
        "id % 2 as store", "id div 2 as receipt", "explode_outer(concat(items, items)) as item"
    )
    options = {
        "basket_col": ["store", "receipt"],
        "item_col": "item",
        "min_support": 0.4,
        "algorithm": algorithm,
    }
    expected = oracle.itemsets(BASKETS, 36)
    rows = [(list(items), count, count / 90) for items, count in expected.items()]
    wanted = baskets.sparkSession.createDataFrame(rows, "items array<int>, freq long, support double")
    result = frequent_itemsets(lines, **options)
    assert_pyspark_df_equal(result, wanted, check_column_names=True, order_by=["items"], check_dtype=False)
    assert result.dtypes == wanted.dtypes
    result.unpersist()
    sizes = {row["size"]: int(row["patterns"]) for row in rows_of(count_itemsets(lines, **options))}
    assert sizes == Counter(map(len, expected))


def test_closed_sets_with_their_baskets_are_bicliques(baskets):
    rows = rows_of(frequent_itemsets(baskets, min_count=25, kind="closed", with_baskets=True, id_col="id"))
    assert len(rows) == len(oracle.itemsets(BASKETS, 25, kind="closed"))
    for row in rows:
        assert row["baskets"] == [n for n, basket in enumerate(BASKETS) if set(row["items"]) <= set(basket)]


def test_recount_an_earlier_result(baskets):
    result = frequent_itemsets(baskets, min_count=9, group_by="the.day", weight_col="weight")
    with shuffled():
        again = recount_itemsets(baskets, result, group_by="the.day", weight_col="weight")
    assert counts_of(again, "the.day") == counts_of(result, "the.day") == by_day(min_count=9)


def test_the_limit_is_exact_across_tasks(baskets):
    expected = oracle.itemsets(BASKETS, 30)
    assert counts_of(frequent_itemsets(baskets, min_count=30, max_patterns=len(expected))) == expected
    with pytest.raises(TooManyPatternsError):
        frequent_itemsets(baskets, min_count=30, max_patterns=len(expected) - 1)


def test_sql_refuses_an_explosion_at_once(spark):
    with pytest.raises(TooManyPatternsError):
        frequent_itemsets(
            spark.range(2).selectExpr("sequence(1, 300) as items"), min_count=2, algorithm="sql"
        )


def test_a_mistake_found_on_an_executor_arrives_as_itself(baskets):
    with pytest.raises(InputError, match="negative weight"):
        frequent_itemsets(baskets.selectExpr("items", "id - 1 as weight"), min_count=1, weight_col="weight")


def test_a_result_outlives_its_input(spark, baskets, tmp_path):
    baskets.select("items").write.parquet(str(tmp_path / "in"))
    with shuffled():
        result = frequent_itemsets(spark.read.parquet(str(tmp_path / "in")), min_count=30)
    baskets.select("items").limit(1).write.mode("overwrite").parquet(str(tmp_path / "in"))
    assert counts_of(result) == oracle.itemsets(BASKETS, 30)


def test_nothing_stays_cached_or_changed(classic_spark, baskets):
    def state():
        context = classic_spark.sparkContext
        cached = set(context._jsc.getPersistentRDDs().keys())
        return cached, classic_spark.sql("set").collect(), context.getLocalProperty("spark.job.description")

    before = state()
    with shuffled():
        result = frequent_itemsets(baskets, min_count=30, kind="generators")
    assert len(state()[0] - before[0]) == 1
    result.unpersist(blocking=True)
    with pytest.raises(TooManyPatternsError):
        frequent_itemsets(baskets, min_count=1, max_patterns=3)
    after = state()
    assert after[0] <= before[0]
    assert after[1:] == before[1:]


def test_many_calls_leak_nothing(classic_spark, baskets):
    """Five by default, since each takes half a second."""
    cached = set(classic_spark.sparkContext._jsc.getPersistentRDDs().keys())
    for call in range(int(os.environ.get("PATMINE_TEST_CALLS", "5"))):
        result = frequent_itemsets(baskets, min_count=20 + call % 50)
        assert counts_of(result) == oracle.itemsets(BASKETS, 20 + call % 50)
    assert set(classic_spark.sparkContext._jsc.getPersistentRDDs().keys()) <= cached


def test_jobs_do_not_grow_with_the_groups(classic_spark):
    def jobs(groups):
        data = classic_spark.range(20_000).selectExpr(
            f"if(id % 2 = 0, -1, id % {groups}) as g", "array(id % 3, 7) as items"
        )
        classic_spark.sparkContext.setJobGroup(f"groups{groups}", "")
        found = counts_of(frequent_itemsets(data, min_support=1, group_by="g"), "g")
        classic_spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)
        assert found[-1, (7,)] == 10_000
        return len(classic_spark.sparkContext.statusTracker().getJobIdsForGroup(f"groups{groups}"))

    with tuned(driver_bytes=0):
        assert jobs(5000) == jobs(2)


def test_each_key_reaches_its_own_partition(spark):
    keys = keys_for_partitions(13)
    placed = spark.createDataFrame([(key,) for key in keys], "key int").repartition(13, "key")
    assert dict(placed.selectExpr("spark_partition_id()", "key").collect()) == dict(enumerate(keys))
