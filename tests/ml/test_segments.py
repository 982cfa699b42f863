import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from patmine_dist import InputError, find_segments
from patmine_dist.ml.segments import on_spark, profiles
from patmine_dist.ml.segments.finding import TABLES
from patmine_dist.ml.segments.options import METHODS
from patmine_dist.ml.segments.validity import agreement, hopkins
from tests.results import rows_of

PAIRS = {"city": [0, 1], "coast": [2, 3], "hills": [4, 5]}


def stores(kinds, baskets=200):
    """Every item sells equally well everywhere. A kind of store differs only in what is bought together."""
    rng, rows = np.random.default_rng(0), []
    for store, kind in enumerate(kinds):
        bought = rng.random((baskets, 6)) < 0.4
        if kind in PAIRS:
            bought[:, PAIRS[kind][1]] = bought[:, PAIRS[kind][0]]
        rows += [{"store": store, "kind": kind, "items": np.flatnonzero(row).tolist()} for row in bought]
    return pa.Table.from_pylist(rows)


PLANTED = stores(["coast", "city", "hills"] * 5 + ["city", "city", "coast"], 400)


@pytest.mark.parametrize("method", METHODS)
def test_planted_segments_are_recovered_with_their_patterns(method):
    found = find_segments(PLANTED, group_by="store", label_col="kind", method=method, max_len=2)
    assert found.hopkins > 0.6
    assert found.members["segment"].to_pylist() == [2, 1, 3] * 5 + [1, 1, 2]
    assert [row["items"] for row in found.patterns.to_pylist() if row["rank"] == 1] == list(PAIRS.values())
    assert found.matches["label"].to_pylist() == list(PAIRS)
    assert found.quality == {"entropy": 0, "purity": 1, "precision": 1, "recall": 1, "f_measure": 1}


def test_hopkins_is_near_a_half_without_clusters():
    for dimensions in (2, 10, 100):
        assert hopkins(np.random.default_rng(0).random((500, dimensions))) == pytest.approx(0.5, abs=0.03)
    alike = find_segments(stores(["plain"] * 40), group_by="store", k=2)
    assert alike.hopkins == pytest.approx(0.5, abs=0.1)


def test_measures_match_a_worked_example():
    # The first segment has labels a, a, a, b. The second has a, b, b, b, c, c, c, c. The third has none.
    found = agreement(np.repeat([0, 1], [4, 8]), np.array([0, 0, 0, 1, 0, 1, 1, 1, 2, 2, 2, 2]), 3)
    np.testing.assert_allclose(found.by_segment["entropy"], [0.8113, 1.4056, np.nan], atol=1e-4)
    np.testing.assert_allclose(found.by_segment["purity"], [3 / 4, 4 / 8, np.nan])
    np.testing.assert_allclose(found.matches["precision"], [3 / 4, 1 / 4, 1 / 8, 3 / 8, 4 / 8])
    np.testing.assert_allclose(found.matches["recall"], [3 / 4, 1 / 4, 1 / 4, 3 / 4, 1])
    np.testing.assert_allclose(found.matches["f_measure"], [3 / 4, 1 / 4, 1 / 6, 1 / 2, 2 / 3])
    overall = {
        "entropy": 1.2075,
        "purity": 7 / 12,
        "precision": 13 / 24,
        "recall": 5 / 6,
        "f_measure": 23 / 36,
    }
    assert found.overall == pytest.approx(overall, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_row_order_and_chunks_change_nothing(method, monkeypatch):
    data = stores(["plain"] * 12, 10)
    expected = find_segments(data, group_by="store", method=method, seed=7)
    monkeypatch.setattr(profiles, "_CELLS_AT_ONCE", 200)
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    assert find_segments(shuffled, group_by="store", method=method, seed=7) == expected


def test_weights_nulls_and_small_members():
    data = {
        "store": ["a", "a", "a", None, None, "tiny", "empty"],
        "items": [["x", "y"], [], None, ["x", None], ["z"], ["x"], None],
        "times": [3, 1, 9, 1, 4, 1, 9],
    }
    found = find_segments(data, [["y", "x"], ["x"]], group_by="store", weight_col="times", k=2, min_baskets=2)
    assert found.members.to_pydict() == {"store": ["a", None], "segment": [1, 2], "baskets": [4, 5]}
    first = found.patterns.drop_columns(["segment", "rank", "score"]).to_pylist()[:2]
    assert [list(row.values()) for row in first] == [[["x", "y"], 3, 0.75, 0], [["x"], 3, 0.75, 0.2]]


def test_receipt_numbers_may_repeat_between_stores():
    lines = {"store": [1, 1, 2, 2], "receipt": [1, 1, 1, 2], "item": list("abcc")}
    found = find_segments(lines, group_by="store", basket_col="receipt", item_col="item", k=2)
    assert found.members["baskets"].to_pylist() == [1, 2]
    assert ["a", "c"] not in found.patterns["items"].to_pylist()


def test_dbscan_leaves_a_stray_store_in_no_segment():
    found = find_segments(
        stores(["hills", *["city"] * 8]), group_by="store", method="dbscan", label_col="kind"
    )
    assert found.members["segment"].to_pylist() == [None, *[1] * 8]
    assert found.segments["members"].to_pylist() == [8, 1]
    assert set(found.patterns["segment"].to_pylist()) == {1}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 5])
def test_equal_members_are_not_divided(method, count):
    found = find_segments({"store": range(count), "items": [[1]] * count}, group_by="store", method=method)
    assert (found.hopkins, len(found.segments), len(found.patterns)) == (None, 1, 0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"group_by": None}, "--group-by"),
        ({"k": 3}, "only 2 different profiles"),
        ({"method": "dbscan", "k": 2}, "takes no --k"),
        ({"eps": 0.1}, "takes no --eps"),
        ({"label_col": "kind"}, "one label for each member, but 1 has more"),
        ({"min_count": 9}, "no pattern"),
        ({"min_baskets": 9}, "No member has as many"),
        ({"method": "single"}, "takes up to 2 members, not 3"),
    ],
)
def test_bad_input_is_named(keywords, message, monkeypatch):
    monkeypatch.setattr("patmine_dist.ml.segments.options.MOST_PAIRWISE", 2)
    data = {"store": [1, 1, 2, 3], "kind": list("abaa"), "items": [[1], [1], [1], [2]]}
    with pytest.raises(InputError, match=message):
        find_segments(data, **{"group_by": "store"} | keywords)


def test_a_call_in_process_imports_no_spark_and_a_missing_extra_is_named():
    script = """
import sys, patmine_dist
sys.modules["sklearn"] = None
try:
    patmine_dist.find_segments
except patmine_dist.InputError as error:
    print(error)
del sys.modules["sklearn"]
patmine_dist.find_segments({"store": [1, 2], "items": [[1], [2]]}, group_by="store")
assert "pyspark" not in sys.modules
"""
    assert "extra learn" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_spark_agrees_on_the_driver_and_with_mllib(spark, monkeypatch):
    from patmine_dist.engine.spark.session import is_connect, temporary_settings

    keywords = {"group_by": "store", "label_col": "kind", "max_len": 2, "k": 3}
    expected, frame = find_segments(PLANTED, **keywords), spark.createDataFrame(PLANTED.to_pylist())
    has_mllib = not (is_connect(spark) and spark.version.startswith("3."))
    for cells in [on_spark.DRIVER_CELLS, *[0] * has_mllib]:
        monkeypatch.setattr(on_spark, "DRIVER_CELLS", cells)
        with temporary_settings(spark, {"spark.sql.execution.arrow.maxRecordsPerBatch": "700"}):
            found = find_segments(frame, **keywords)
        assert (found.hopkins, found.quality) == (expected.hopkins, expected.quality)
        for name in TABLES:
            assert rows_of(getattr(found, name)) == getattr(expected, name).to_pylist()
