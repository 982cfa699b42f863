"""Rules come from saved itemsets only where those are known to suffice."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from patmine_dist import InputError, association_rules, frequent_itemsets, scan_table
from tests.oracles import rules as oracle
from tests.results import rows_of, rules_of

RNG = random.Random(3)
BASKETS = [[*{*RNG.sample(range(6), 3), *RNG.choice([[], [0, 1], [6, 7]])}] for _ in range(60)]
INSUFFICIENT = [
    ({"kind": "closed", "min_len": 2}, "min_len"),
    ({"kind": "closed", "require": [0]}, "require"),
    ({"kind": "maximal"}, "maximal"),
]


@pytest.fixture(params=["table", "folder", "one file", "DataFrame on Spark", "folder of Spark"])
def saved(request, tmp_path):
    """Mine, and keep the result in one of the ways that users do."""

    def mine(**options):
        if "Spark" in request.param:
            spark = request.getfixturevalue("spark")
            frame = spark.createDataFrame([(basket,) for basket in BASKETS], "items array<long>")
            found = frequent_itemsets(frame, min_count=4, **options)
            if request.param == "DataFrame on Spark":
                return found
            found.write.mode("overwrite").parquet(str(tmp_path / "sets"))
        elif request.param == "folder":
            frequent_itemsets(BASKETS, min_count=4, output=tmp_path / "sets", overwrite=True, **options)
        elif request.param == "one file":
            pq.write_table(frequent_itemsets(BASKETS, min_count=4, **options), tmp_path / "sets.parquet")
            return scan_table(tmp_path / "sets.parquet")
        else:
            return frequent_itemsets(BASKETS, min_count=4, **options)
        return scan_table(tmp_path / "sets")

    return mine


def test_a_result_says_how_it_was_mined(saved):
    assert rules_of(association_rules(saved(kind="closed"))) == oracle.rules(BASKETS, 4, kind="closed")
    for options, cause in INSUFFICIENT:
        with pytest.raises(InputError, match=rf"{cause}.*association_rules\(baskets, sets\)"):
            association_rules(saved(**options), kind="closed")


@pytest.mark.parametrize("options", [options for options, _ in INSUFFICIENT])
def test_the_advice_gives_the_right_rules(options):
    sets = frequent_itemsets(BASKETS, min_count=4, **options)
    assert rules_of(association_rules(BASKETS, sets)) == oracle.rules(BASKETS, 4, **options)


def test_closed_sets_must_be_marked_and_whole():
    closed = frequent_itemsets(BASKETS, min_count=4, kind="closed")
    with pytest.raises(InputError, match="do not say how they were mined"):
        association_rules(closed.replace_schema_metadata(), kind="closed")
    with pytest.raises(InputError, match=f"{len(closed) - 3} itemsets, but {len(closed)} were mined"):
        association_rules(closed.slice(3), kind="closed")


def test_all_sets_need_no_mark():
    sets = pa.table(frequent_itemsets(BASKETS, min_count=4).to_pydict())
    assert rules_of(association_rules(sets)) == oracle.rules(BASKETS, 4)


@pytest.mark.parametrize("max_len", [2, 3, None])
def test_q_values_are_those_of_the_baskets(max_len):
    def q_values(rules):
        return {(*row["antecedent"], *row["consequent"]): row["q_value"] for row in rows_of(rules)}

    expected = q_values(association_rules(BASKETS, min_count=4, max_len=max_len))
    assert min(expected.values()) < 0.01
    assert q_values(association_rules(frequent_itemsets(BASKETS, min_count=4, max_len=max_len))) == expected
