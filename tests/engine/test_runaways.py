"""A job that is too large is refused, and one that only looks large is answered."""

import subprocess
import sys
from itertools import combinations, islice

import pytest

import patmine_dist
from patmine_dist import (
    InputError,
    TooManyPatternsError,
    association_rules,
    frequent_itemsets,
    frequent_sequences,
    sequential_rules,
    stream_itemsets,
)
from patmine_dist.engine import sinks
from patmine_dist.engine.tuning import tuned
from patmine_dist.kernels import positions
from tests.results import counts_of, rules_of

UNFINISHED = """
from patmine_dist import stream_itemsets
with stream_itemsets([list(range(27))], min_count=1) as reader:
    reader.read_next_batch()
    raise KeyError("halfway")
"""


def test_an_unfinished_reader_lets_python_end():
    run = subprocess.run([sys.executable, "-c", UNFINISHED], capture_output=True, text=True, timeout=200)
    assert (run.returncode, run.stderr.splitlines()[-1]) == (1, "KeyError: 'halfway'")


def test_a_result_beyond_memory_is_refused_and_can_be_streamed(monkeypatch):
    monkeypatch.setattr(sinks, "machine_memory", lambda: 1 << 22)
    with pytest.raises(TooManyPatternsError, match=r"output=FOLDER.*stream_itemsets"):
        frequent_itemsets([list(range(17))], min_count=1)
    assert sum(map(len, stream_itemsets([list(range(17))], min_count=1))) == 2**17 - 1


def test_top_rules_among_masses_of_ties():
    found = rules_of(association_rules([list(range(40))], top_k=5))
    assert sorted(found) == [((0,), (item,)) for item in range(1, 6)]
    rules = sequential_rules([[[item] for item in range(40)]], top_k=5).to_pylist()
    assert sorted((rule["antecedent"], rule["consequent"]) for rule in rules) == [
        ([[0]], [n]) for n in range(1, 6)
    ]


def test_top_rules_that_no_frequent_set_gives():
    baskets = [list(range(12))] * 3 + [[20, 21]]
    with tuned(candidates=100):
        with pytest.raises(TooManyPatternsError, match=r"fewer than 1 rules.*--min-count"):
            association_rules(baskets, top_k=1, min_lift=2)
        found = association_rules(baskets, top_k=1, min_lift=2, min_count=1, measures=[])
    assert list(rules_of(found)) == [((20,), (21,))]


def test_two_very_long_baskets():
    long = list(range(100_000))
    baskets = [long, long, [5, 6, -1]]
    expected = {(5, 6): 3} | dict.fromkeys(islice(combinations(long, 2), 9), 2)
    assert counts_of(frequent_itemsets(baskets, top_k=10, min_len=2)) == expected
    assert counts_of(frequent_itemsets(baskets, min_count=2, kind="closed")) == {(5, 6): 3, tuple(long): 2}


@pytest.mark.parametrize("width", [1, 3000])
def test_one_very_long_closed_sequence(width):
    long = [
        sorted(item * 7 % 3001 for item in range(first, first + width)) for first in range(0, 3000, width)
    ]
    assert frequent_sequences([long], min_count=1, kind="closed")["sequence"].to_pylist() == [long]


GRAPH = {"vertices": ["a"] * 9, "edges": [{"source": n, "target": n + 1} for n in range(8)]}


@pytest.mark.parametrize("limit", [5, 24])
@pytest.mark.parametrize(
    ("call", "data"),
    [
        ("frequent_itemsets", [[n % 7, 7 + n % 5, 12 + n % 3, 15 + n % 2] for n in range(20)]),
        ("frequent_sequences", [[[item] for item in "abcabcabc"]]),
        ("frequent_subtrees", ["(a(a(a)(a))(a(a)(a)))"]),
        ("frequent_subgraphs", [GRAPH]),
        ("maximal_motifs", "abcabdabeabcabdabf"),
    ],
)
def test_positions_that_would_overflow_are_refused(monkeypatch, call, data, limit):
    """The lower limit stops the input, and the higher one the occurrences."""
    monkeypatch.setattr(positions, "MOST_POSITIONS", limit)
    with pytest.raises(
        InputError, match=f"would hold .* {'occurrences.*' * (limit > 5)}the limit is {limit}"
    ):
        getattr(patmine_dist, call)(data, min_count=1)


def test_one_branching_graph_shows_a_hopeless_job():
    def comb(teeth):
        ends = [(n, n + 1) for n in range(teeth - 1)] + [(n, n + teeth) for n in range(teeth)]
        edges = [{"source": source, "target": target} for source, target in ends]
        return [{"vertices": ["C"] * teeth + ["O"] * teeth, "edges": edges}]

    with pytest.raises(TooManyPatternsError, match="1,000,000,000 patterns"):
        patmine_dist.frequent_subgraphs(comb(60), min_count=1)
    count = len(patmine_dist.frequent_subgraphs(comb(7), min_count=1))
    assert len(patmine_dist.frequent_subgraphs(comb(7), min_count=1, max_patterns=count)) == count
