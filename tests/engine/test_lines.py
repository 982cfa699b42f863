"""Lines become records whatever their order, and are shuffled only where they do not lie together."""

import random
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import InputError, frequent_itemsets, frequent_sequences, frequent_subgraphs, scan_table
from patmine_dist.engine import lines, runs
from patmine_dist.engine.hashing import hash_rows
from patmine_dist.engine.tuning import tuned
from tests.oracles import itemsets as oracle
from tests.oracles import sequences as sequence_oracle
from tests.results import counts_of, rows_of

LINE_ITEMS = {"basket_col": ["store", "receipt"], "item_col": "item"}


@pytest.fixture
def shuffles(monkeypatch):
    """For each shuffle of lines, how many records it was for, or None if it was for all."""
    seen, shuffled = [], lines._Gathering.shuffled

    def noting(self, source, torn, *arguments):
        seen.append(torn if torn is None else len(torn))
        return shuffled(self, source, torn, *arguments)

    monkeypatch.setattr(lines._Gathering, "shuffled", noting)
    return seen


def shop(rng, count=150):
    baskets = [rng.choices("abcdefg", k=rng.randint(1, 6)) for _ in range(count)]
    rows = [
        {"store": "xyz"[number % 3], "receipt": number // 3, "item": item}
        for number, basket in enumerate(baskets)
        for item in basket
    ]
    return baskets, rows


def as_files(rows, folder, rng):
    """Files and row groups that begin anywhere."""
    cuts = [0, *sorted(rng.sample(range(1, len(rows)), 4)), len(rows)]
    for first, end in pairwise(cuts):
        table = pa.Table.from_pylist(rows[first:end])
        pq.write_table(table, folder / f"{first:05}.parquet", row_group_size=rng.randint(5, 60))
    return folder


def arranged(rows, order, rng):
    if order == "scattered":
        return rng.sample(rows, len(rows))
    if order == "one late line":
        late = next(
            n
            for n in range(40, len(rows))
            if rows[n]["receipt"] == rows[n + 1]["receipt"] and rows[n]["store"] == rows[n + 1]["store"]
        )
        return [*rows[:late], *rows[late + 1 :], rows[late]]
    return rows


ORDERS = {"together": [], "one late line": [1], "scattered": [None]}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(6))
def test_only_lines_that_lie_apart_are_shuffled(tmp_path, shuffles, order, seed):
    rng = random.Random(seed)
    baskets, rows = shop(rng)
    scan = scan_table(as_files(arranged(rows, order, rng), tmp_path, rng))
    with tuned(block_items=40, scan_bytes=rng.choice([500, 10**6])):
        assert counts_of(frequent_itemsets(scan, min_count=4, **LINE_ITEMS)) == oracle.itemsets(baskets, 4)
    assert shuffles == ORDERS[order] or (order == "one late line" and shuffles == [None])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("source", ["scan", "DataFrame"])
def test_the_same_on_spark(spark, tmp_path, shuffles, order, source):
    rng = random.Random(1)
    baskets, rows = shop(rng, 600)
    rows = arranged(rows, order, rng)
    if source == "scan":
        data = scan_table(as_files(rows, tmp_path, rng), spark)
    else:  # Spark deals several files to partitions by size, which may tear a receipt.
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "lines.parquet", 50)
        data = spark.read.parquet(str(tmp_path))
    found = frequent_itemsets(data, min_count=9, **LINE_ITEMS)
    assert counts_of(found) == oracle.itemsets(baskets, 9)
    assert shuffles == ORDERS[order]


@pytest.mark.parametrize("bits", [0, 3, 9])
@pytest.mark.parametrize("order", ORDERS)
def test_keys_with_equal_hashes_stay_apart(monkeypatch, bits, order):
    monkeypatch.setattr(runs, "hash_rows", lambda *arguments: hash_rows(*arguments) % 2**bits)
    baskets, rows = shop(rng := random.Random(bits), 60)
    with tuned(block_items=40):
        found = frequent_itemsets(pa.Table.from_pylist(arranged(rows, order, rng)), min_count=3, **LINE_ITEMS)
    assert counts_of(found) == oracle.itemsets(baskets, 3)


def test_a_hash_does_not_depend_on_how_a_value_is_stored():
    texts = pa.array(["tea", None, "", "tea"])
    stored = [
        texts,
        texts.dictionary_encode(),
        texts.cast(pa.large_string()),
        pa.array(["x", *texts.to_pylist()])[1:],
    ]
    assert len({tuple(hash_rows([column], 4)) for column in stored}) == 1
    assert len(set(hash_rows([texts], 4))) == 3
    assert len(set(hash_rows([pa.array([0.0, -0.0, np.nan, -np.nan])], 4))) == 2


def test_one_sequence_that_fills_many_batches(shuffles):
    events = {
        "who": [1] * 200 + [2] * 3,
        "at": [*range(200), 0, 1, 2],
        "what": ["a"] * 199 + ["b", "a", "c", "b"],
    }
    table = pa.Table.from_batches(pa.table(events).to_batches(7))
    with tuned(block_items=40):
        found = frequent_sequences(table, sequence_col="who", time_col="at", item_col="what", min_count=2)
    expected = sequence_oracle.sequences([{0: ["a"], 1: ["b"]}] * 2, 2)
    assert (counts_of(found, pattern="sequence"), shuffles) == (expected, [])


def test_a_part_of_a_graph_is_not_taken_for_a_mistake():
    vertices = {"graph": np.arange(40) // 2, "vertex": np.arange(40) % 2, "label": ["a", "b"] * 20}
    edges = {"graph": np.arange(20), "source": [0] * 20, "target": [1] * 20}
    assert [row["freq"] for row in rows_of(frequent_subgraphs(vertices, edges=edges, min_count=2))] == [20]
    with pytest.raises(InputError, match="graph 19 has an edge to 2"):
        frequent_subgraphs(vertices, edges=edges | {"target": [1] * 19 + [2]}, min_count=2)
