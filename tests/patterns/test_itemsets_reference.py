"""Answers on public data that independent miners confirmed."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc
import pytest

from patmine_dist import count_itemsets, frequent_itemsets
from patmine_dist.engine.tuning import tuned
from patmine_dist.formats.scan import Scan
from patmine_dist.patterns.tables import in_memory
from tests.reference import reference_records

RECORDS = reference_records("itemsets")


def check(result, record):
    table = in_memory(result).combine_chunks()
    lengths, freq = pc.list_value_length(table["items"]).to_numpy(), table["freq"].to_numpy()
    sums = np.add.reduceat(pc.list_flatten(table["items"]).to_numpy(), np.cumsum(lengths) - lengths)
    assert len(table) == record["patterns"]
    assert freq.sum() == record["freq_sum"]
    assert Counter(map(str, lengths.tolist())) == record["by_size"]
    assert (freq.astype(np.uint64) * sums.astype(np.uint64) ** 2).sum() == record["checksum"]


@pytest.mark.parametrize("record", RECORDS)
def test_every_algorithm_in_process(record):
    table = Scan(record["path"]).select(["items"]).collect()
    is_levelwise = record["keywords"]["kind"] in ("all", "generators") and record["patterns"] < 200_000
    for algorithm in ["auto", "lcm", "eclat", "fpgrowth"] + ["apriori"] * is_levelwise:
        check(frequent_itemsets(table, algorithm=algorithm, **record["keywords"]), record)
    sizes = count_itemsets(table, **record["keywords"]).to_pylist()
    assert {str(row["size"]): int(row["patterns"]) for row in sizes} == record["by_size"]


@pytest.mark.parametrize("record", RECORDS)
def test_on_spark(spark, record):
    """The records take turns over the algorithms, and over sending the database whole or projected."""
    turn = record["position"]
    with tuned(always_project=turn % 2 == 1):
        algorithm = ["auto", "auto", "lcm", "eclat", "fpgrowth"][turn % 5]
        result = frequent_itemsets(
            Scan(record["path"]).on(spark).select(["items"]), algorithm=algorithm, **record["keywords"]
        )
    check(result, record)
    result.unpersist()


@pytest.mark.parametrize("algorithm", ["apriori", "sql"])
@pytest.mark.parametrize("record", reference_records("itemsets", most_patterns=600, kind="all"))
def test_level_by_level_on_spark(spark, record, algorithm):
    with tuned(always_project=True):
        result = frequent_itemsets(
            Scan(record["path"]).on(spark).select(["items"]), algorithm=algorithm, **record["keywords"]
        )
    check(result, record)
    result.unpersist()
