from itertools import count

import pandas as pd
import pyarrow as pa
import pytest

from patmine_dist import InputError, TooManyPatternsError, maximal_motifs
from patmine_dist.engine.growth.sharing import WorkPool
from patmine_dist.engine.tuning import tuned
from patmine_dist.kernels.buffers import Buffers
from tests.oracles import motifs as oracle
from tests.results import counts_of, cut_up, rows_of


def mined(data, **options):
    return counts_of(maximal_motifs(data, **{"min_count": 2} | options), pattern="motif")


def test_the_span_redefines_maximal_and_the_length_only_filters():
    assert mined("abcd abcd") == {"abcd": 2}
    assert mined("abcd abcd", max_span=3) == {"abc": 2, "bcd": 2}
    assert mined("abcd abcd", max_len=3) == {}


def test_a_dot_is_no_letter_and_case_matters():
    assert mined(["a.b", "a.b", "aXb"]) == {"a.b": 3}
    assert mined("..aA..") == {}


def test_motifs_do_not_span_strings():
    assert mined(["xa", "by", None, "", "ab"]) == {"a": 2, "b": 2}


@pytest.mark.parametrize("data", ["", [], [None], pa.array([], pa.string()), pd.Series([], dtype=object)])
def test_no_letters(data):
    assert maximal_motifs(data, min_support=0.5).schema.names == ["motif", "freq"]


def test_a_long_run_of_one_letter():
    assert mined("a" * 500) == {"a" * length: 501 - length for length in range(1, 500)}


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([[1, 2]], {}, "must hold text"),
        ("abab", {"max_span": 0}, "--max-span"),
        ("abab", {"kind": "closed"}, "leave out --kind"),
        ({"sequence": ["ab"], "n": [-1]}, {"weight_col": "n"}, "negative weight"),
        ({"sequence": ["ab"], "n": [2**62]}, {"weight_col": "n"}, "more than the limit"),
    ],
)
def test_bad_input_is_named(data, options, cause):
    with pytest.raises(InputError, match=cause):
        mined(data, **options)


def test_the_pattern_limit():
    with pytest.raises(TooManyPatternsError):
        mined("aaaa", max_patterns=2)


def test_on_spark(spark):
    strings = ["abcabdabcaab", "cabdé€cab", "", "bdé€cbbabcad"] * 2
    data = spark.createDataFrame([*enumerate(strings), (9, None)], "n int, sequence string").repartition(3)
    with cut_up(unchecked_patterns=10**6):
        rows = rows_of(maximal_motifs(data, min_count=3, max_span=5, with_positions=True, id_col="n"))
    assert {
        row["motif"]: [
            (n, place) for n, own in zip(row["ids"], row["positions"], strict=True) for place in own
        ]
        for row in rows
    } == oracle.motifs(strings, 3, 5)


def test_work_is_not_passed_around_for_ever(monkeypatch):
    """A walker that pauses on its way to a unit must not hand that unit on, however idle the others are."""
    gifts = count()

    def always_give(pool, walker):
        if units := walker.give_away():
            assert next(gifts) < 1000
            pool._work.append(units)

    monkeypatch.setattr(WorkPool, "feed_from", always_give)
    monkeypatch.setenv("PATMINE_THREADS", "1")
    with tuned(buffers=Buffers(work=1)):
        found = mined("abcabbacbcaacb", max_span=5)
    assert found == {motif: len(own) for motif, own in oracle.motifs(["abcabbacbcaacb"], 2, 5).items()}


def test_half_a_surrogate_pair_is_named():
    with pytest.raises(InputError, match=r"holds '\\ud800'"):
        mined("ab\ud800ab")
