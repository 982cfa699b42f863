"""What the engine promises on Spark, whatever is mined."""

import inspect
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import InputError, association_rules, frequent_itemsets, frequent_sequences, scan_table
from patmine_dist.engine import pipeline
from patmine_dist.engine.database import read_database
from patmine_dist.engine.pipeline import Search
from patmine_dist.engine.spark import resources
from patmine_dist.engine.spark.frames import from_frame
from patmine_dist.engine.spark.runner import SparkPartitions, SparkRunner
from patmine_dist.engine.tuning import tuned
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns
from tests.oracles import itemsets as oracle
from tests.results import counts_of, cut_up, rules_of, with_default_sizes

RNG = random.Random(5)
BASKETS = [RNG.sample(range(9), RNG.randint(1, 6)) for _ in range(200)]
LINES = pa.Table.from_pylist(
    [{"receipt": n, "item": item} for n, basket in enumerate(BASKETS) for item in basket]
)
COLUMNS = {"basket_col": "receipt", "item_col": "item"}
EXPECTED = oracle.itemsets(BASKETS, 12)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for part in range(3):
        pq.write_table(
            LINES[part * 250 : (part + 1) * 250 if part < 2 else None], tmp_path / f"in/{part}.parquet", 40
        )
    return tmp_path / "in"


@pytest.fixture
def serverless(spark, monkeypatch):
    """A session that refuses what serverless platforms refuse."""

    def refusing(call):
        def refuse(*arguments, **keywords):
            if inspect.currentframe().f_back.f_globals["__name__"].startswith("pyspark."):  # its own settings
                return call(*arguments, **keywords)
            raise RuntimeError("[NOT_SUPPORTED_WITH_SERVERLESS]")

        return refuse

    refused = {
        type(spark.range(1)): ("persist", "cache", "unpersist", "checkpoint", "localCheckpoint"),
        type(spark.conf): ("get", "set", "unset"),
    }
    for owner, names in refused.items():
        for name in names:
            monkeypatch.setattr(owner, name, refusing(getattr(owner, name)))
    return spark


@pytest.mark.parametrize("source", ["scan", "DataFrame"])
def test_a_server_that_refuses_caches_and_settings(serverless, folder, tmp_path, source):
    data = (
        scan_table(folder, serverless)
        if source == "scan"
        else serverless.read.parquet(str(folder)).repartition(2)
    )
    frequent_itemsets(data, min_count=12, output=tmp_path / "out", **COLUMNS)
    assert counts_of(pq.read_table(tmp_path / "out")) == EXPECTED
    with with_default_sizes():
        rules = association_rules(data, min_count=30, **COLUMNS).collect()
    assert len(rules) == len(rules_of(association_rules(BASKETS, min_count=30))) > 0


def test_a_large_result_on_a_server_that_refuses_caches(serverless, folder):
    found = frequent_itemsets(scan_table(folder, serverless), min_count=12, **COLUMNS)
    assert {tuple(row["items"]): row["freq"] for row in found.collect()} == EXPECTED


def test_a_parallelism_of_16(spark, folder, monkeypatch):
    monkeypatch.setattr(resources, "parallelism", lambda _: 16)
    counts, shuffle = [], SparkPartitions.shuffle
    monkeypatch.setattr(SparkPartitions, "shuffle", lambda self, *a: counts.append(a[0]) or shuffle(self, *a))
    with tuned(task_cost=1e-4):
        assert counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **COLUMNS)) == EXPECTED
    assert max(counts) >= 16


def test_a_small_database_goes_whole_to_the_tasks_of_a_heavy_search(spark, folder, monkeypatch):
    monkeypatch.setattr(SparkPartitions, "shuffle", None)
    tasks, scatter = [], SparkRunner.scatter
    monkeypatch.setattr(
        SparkRunner, "scatter", lambda self, values: tasks.append(len(values)) or scatter(self, values)
    )
    with with_default_sizes(), tuned(task_cost=1e-6):
        assert counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **COLUMNS)) == EXPECTED
        sequences = spark.createDataFrame(
            [(n, basket) for n, basket in enumerate(BASKETS)], "id long, sequence array<long>"
        )
        found = frequent_sequences(sequences, min_count=12, with_ids=True, id_col="id")
    assert counts_of(found, pattern="sequence") == counts_of(
        frequent_sequences(BASKETS, min_count=12), pattern="sequence"
    )
    assert len(tasks) == 2


def test_a_search_that_only_seemed_light_goes_to_the_cluster(spark, folder, monkeypatch):
    tasks, scatter = [], SparkRunner.scatter
    monkeypatch.setattr(
        SparkRunner, "scatter", lambda self, values: tasks.append(values) or scatter(self, values)
    )
    for most, is_on_cluster in ((1000, False), (10, True)):
        monkeypatch.setattr(pipeline, "_MOST_ON_DRIVER", most)
        with with_default_sizes():
            assert (
                counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **COLUMNS)) == EXPECTED
            )
        assert bool(tasks) == is_on_cluster


def test_files_that_the_executors_cannot_open_are_read_by_the_driver(spark, folder, monkeypatch, caplog):
    monkeypatch.setattr(SparkRunner, "executors_agree", lambda *_: False)
    assert counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **COLUMNS)) == EXPECTED
    assert "the driver reads it" in caplog.text


def test_a_spent_budget_does_not_project_again(spark, folder, tmp_path, monkeypatch):
    projections, init = tmp_path / "projections", Search.__init__

    class Noting:
        def __init__(self, plan):
            self.tasks, self.seconds, self.plan = plan.tasks, plan.seconds, plan

        def project(self, stores):
            with projections.open("a") as file:
                file.write("x")
            return self.plan.project(stores)

    def noting(search, *arguments):
        init(search, *arguments)
        search.plan = Noting(search.plan)

    monkeypatch.setattr(Search, "__init__", noting)
    made = []
    for budget in (10**6, 5):
        projections.write_text("")
        with tuned(unchecked_patterns=budget):
            assert (
                counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **COLUMNS)) == EXPECTED
            )
        made.append(projections.read_text())
    assert made[0] == made[1] != ""


def changing_frame(spark, file):
    """It reads its rows from a JSON file whenever it is computed."""

    def read(batches):
        for _ in batches:
            yield pa.RecordBatch.from_pylist(json.loads(file.read_text()))

    return spark.range(0, 1, 1, 1).mapInArrow(read, "receipt long, item long")


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_partition_that_is_read_again_must_have_the_same_rows(spark, tmp_path, is_shuffled):
    file, rows = tmp_path / "rows.json", LINES[:20].to_pylist()
    file.write_text(json.dumps(rows))
    with SparkRunner(spark) as runner:
        batches = from_frame(changing_frame(spark, file)).read(runner)
        if is_shuffled:
            batches = batches.map(lambda batches: ((1, batch) for batch in batches)).shuffle(2, "")
        persisted = batches.persist("")
    file.write_text(json.dumps(rows[::-1]))  # The runner has dropped its cache, as a lost executor would.
    assert len(persisted.map(iter).collect("")) == 1
    file.write_text(json.dumps([*rows[:-1], {"receipt": 0, "item": 99}]))
    with pytest.raises(InputError, match="other rows than at first"):
        persisted.map(iter).collect("")


def test_receipts_that_are_read_again_in_another_order_count_once(spark, tmp_path):
    file, rows = tmp_path / "rows.json", LINES.to_pylist()
    file.write_text(json.dumps(rows))
    with SparkRunner(spark) as runner:
        blocks = read_database(
            runner, *basket_records(changing_frame(spark, file), BasketColumns(**COLUMNS))
        ).blocks
    file.write_text(
        json.dumps(sorted(rows, key=lambda row: row["receipt"] * 7 % 200 - 100 * (row["receipt"] == 50)))
    )
    lengths = [length for block in blocks.collect("") for length in block.baskets.lengths]
    assert sorted(lengths) == sorted(map(len, BASKETS))
    file.write_text(json.dumps(sorted(rows, key=lambda row: row["item"])))
    with pytest.raises(InputError, match="other rows than at first"):
        blocks.collect("")


def test_a_mistake_before_a_shuffle_reaches_every_partition(spark):
    def half_way(_):
        yield from [(0, "sent"), (1, "sent")]
        raise InputError("The file has changed.")

    with SparkRunner(spark) as runner:
        moved = runner.scatter([0]).map(half_way).shuffle(2, "")
        for partition in range(2):  # A retry may read only one of them.
            alone = SparkPartitions(runner, moved.frame.where(f"spark_partition_id() = {partition}"), 2)
            with pytest.raises(InputError, match="has changed"):
                alone.map(iter).collect("")


def test_an_overwritten_folder_is_not_read_again_from_a_cache(spark, folder, tmp_path):
    keywords = {"output": tmp_path / "out [1]", "overwrite": True, **COLUMNS}
    earlier = frequent_itemsets(scan_table(folder, spark), min_count=60, **keywords).cache()
    assert 0 < earlier.count() < len(EXPECTED)
    assert counts_of(frequent_itemsets(scan_table(folder, spark), min_count=12, **keywords)) == EXPECTED
    earlier.unpersist()


def test_a_file_that_changes_during_a_call_fails_it(spark, folder):
    table = scan_table(folder, spark).select(["item"])
    with table.runner() as runner:
        persisted = table.read(runner).persist("")
    pq.write_table(LINES[:3], folder / "1.parquet")
    with pytest.raises(InputError, match=r"1\.parquet"):
        persisted.map(iter).collect("")


@pytest.mark.parametrize("algorithm", ["auto", "sql"])
def test_text_is_compared_exactly_whatever_its_collation(spark, algorithm):
    if spark.version.startswith("3."):
        pytest.skip("collations came with Spark 4")
    lines = spark.sql(
        "select collate(r, 'UTF8_LCASE') as receipt, collate(i, 'UTF8_LCASE') as item "
        "from values ('a', 'Tea'), ('a', 'tea'), ('A', 'tea') as lines(r, i)"
    )
    found = frequent_itemsets(lines, min_count=1, algorithm=algorithm, **COLUMNS)
    assert counts_of(found) == {("Tea",): 1, ("tea",): 2, ("Tea", "tea"): 1}


def test_covers_and_ids_through_shuffles(spark, folder):
    with cut_up(task_cells=3000, block_items=300, unchecked_patterns=10**6, task_cost=1e-3):
        found = frequent_itemsets(
            scan_table(folder, spark), min_count=25, with_baskets=True, **COLUMNS
        ).collect()
    assert len(found) == len(oracle.itemsets(BASKETS, 25))
    for row in found:
        assert row["baskets"] == [n for n, basket in enumerate(BASKETS) if set(row["items"]) <= set(basket)]
