import random
from collections import Counter

import pyarrow as pa
import pytest

from patmine_dist import (
    InputError,
    TooManyPatternsError,
    frequent_subtrees,
    read_table,
    to_networkx,
    tree_to_networkx,
)
from patmine_dist.engine.tuning import tuned
from tests.oracles import trees as oracle
from tests.reference import reference_records
from tests.results import counts_of

MATCHINGS = [
    {"order": order, "match": match}
    for order in ("ordered", "unordered")
    for match in ("induced", "embedded")
]
every_matching = pytest.mark.parametrize("matching", MATCHINGS, ids=lambda own: "-".join(own.values()))


def mined(data, **options):
    return counts_of(frequent_subtrees(data, **options), pattern="tree")


@pytest.mark.parametrize("record", reference_records("trees"))
def test_reference(record):
    found = frequent_subtrees(read_table(record["path"]), **record["keywords"])
    trees = found["tree"].to_pylist()
    assert (len(set(trees)), sum(found["freq"].to_pylist())) == (record["patterns"], record["freq_sum"])
    assert Counter(str(tree.count("(")) for tree in trees) == record["by_size"]


@every_matching
def test_a_star_of_equal_leaves(matching):
    star = "(r" + "(a)" * 1000 + ")"
    expected = {"(a)": 2} | {"(r" + "(a)" * leaves + ")": 2 for leaves in range(1001)}
    assert mined([star, star], min_count=2, **matching) == expected
    assert mined([star, star], min_count=2, kind="closed", **matching) == {star: 2}


@every_matching
def test_a_star_of_different_leaves_is_refused_or_closed(matching):
    star = "(r" + "".join(f"({leaf})" for leaf in range(100, 200)) + ")"
    with pytest.raises(TooManyPatternsError):
        mined([star], min_count=1, **matching)
    assert mined([star], min_count=1, kind="closed", **matching) == {star: 1}


@every_matching
def test_a_very_deep_tree(matching):
    deep = "(a" * 100_000 + ")" * 100_000
    assert mined([deep], min_count=1, max_len=3, **matching) == {"(a)": 1, "(a(a))": 1, "(a(a(a)))": 1}
    assert mined([deep, "(a(a))"], min_count=2, **matching) == {"(a)": 2, "(a(a))": 2}
    for kind in ("all", "closed"):
        with pytest.raises(InputError, match=r"over 2,000 levels.*--max-len"):
            mined([deep], min_count=1, kind=kind, **matching)
    with pytest.raises(InputError, match="--max-len"):
        mined(["(a" * 100_000 + "(b))" * 100_000], min_count=1, **matching)


@every_matching
def test_equal_trees_have_one_closed_pattern(matching):
    labels = iter(random.Random(1).sample(range(1000), 1000))

    def grown(height):
        return str(next(labels)), tuple(grown(height - 1) for _ in range(3 * bool(height)))

    tree = grown(4)
    shuffled = oracle.canonical(tree) if matching["order"] == "unordered" else tree
    data = [oracle.text(tree), oracle.text(shuffled), "(x)"]
    assert mined(data, min_count=2, kind="closed", **matching) == {oracle.text(shuffled): 2}


def test_roots_are_counted_among_all_nodes():
    found = frequent_subtrees(["(b(b(b(a))))"], min_support=0.75, count="roots", match="embedded")
    assert sorted(found.to_pylist(), key=str) == [
        {"tree": "(b(a))", "freq": 3, "support": 0.75},
        {"tree": "(b)", "freq": 3, "support": 0.75},
    ]


def test_awkward_labels_are_read_back():
    labels = [
        "",
        " ",
        "a b",
        "(",
        ")",
        ")(",
        '"',
        '")',
        'a"',
        "\\",
        "\\n",
        "\n",
        "\r\t\0",
        ";",
        "#",
        "é\xa0",
        "007",
    ]
    table = pa.table({"labels": [labels], "parents": [list(range(-1, len(labels) - 1))]})
    (text,) = mined(table, min_count=1, kind="maximal")
    graph = tree_to_networkx(text)
    assert [label for _, label in graph.nodes(data="label")] == labels
    assert list(graph.edges) == [(node, node + 1) for node in range(len(labels) - 1)]
    assert mined([text], min_count=1, kind="maximal") == {text: 1}


def test_a_result_becomes_graphs():
    (graph,) = to_networkx(frequent_subtrees(["(a(b)(c))"], min_count=1, kind="closed"))
    assert (list(graph.edges), graph.nodes[2]["label"], graph.graph["freq"]) == ([(0, 1), (0, 2)], "c", 1)


def test_null_trees_are_left_out_and_empty_ones_count():
    arrays = {"labels": [[7], None, []], "parents": [[None], None, []]}
    for data in (["(7)", None, " "], arrays):
        assert frequent_subtrees(data, min_count=1).to_pylist() == [
            {"tree": "(7)", "freq": 1, "support": 0.5}
        ]
    for data in ([], [None], ["(a)"]):
        assert frequent_subtrees(data, min_count=2).to_pydict() == {"tree": [], "freq": [], "support": []}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["(a)", "(a(b)"], {}, r"'\(a\(b\)' is not an S-expression.*never closed"),
        (["(a) (b)"], {}, "character 5, a second tree"),
        ([[1, 2]], {}, "must hold an S-expression"),
        ({"labels": [["a", "b"]], "parents": [[-1]]}, {}, "one parent for each label"),
        ({"labels": [["a", "b"]], "parents": [[-1, -1]]}, {}, "not one tree"),
        ({"labels": [["a", "b", "c"]], "parents": [[-1, 2, 1]]}, {}, "not one tree"),
        ({"labels": [["a", "b"]], "parents": [[-1, 2]]}, {}, "not one tree"),
        ({"labels": [["a", "b"]], "parents": [["", "a"]]}, {}, "position in the labels"),
        ({"labels": [["a", None]], "parents": [[-1, 0]]}, {}, "null label"),
        ({"labels": ["a"], "parents": [-1]}, {}, "array of labels"),
        ({"tree": ["(a)"], "n": [-1]}, {"weight_col": "n", "count": "roots"}, "negative weight"),
        (["(a)"], {"order": "any"}, "ordered, unordered"),
        (["(a)"], {"match": "embedded", "count": "roots", "kind": "closed"}, "cannot be mined"),
    ],
)
def test_faults_are_named(data, options, message):
    with pytest.raises(InputError, match=message):
        frequent_subtrees(data, min_count=1, **options)


def test_spark_gives_the_same_trees(spark):
    rows = [(["a", "b", "a", "c"], [-1, 0, 0, 2], 2), (["a", "c", "b"], [-1, 0, 0], 1), (None, None, 1)] * 3
    frame = spark.createDataFrame(rows, "labels array<string>, parents array<int>, n int")
    options = {"min_count": 6, "order": "unordered", "match": "embedded", "count": "roots", "weight_col": "n"}
    with tuned(driver_bytes=0):
        found = mined(frame, **options)
    assert found == mined({"tree": ["(a(b)(a(c)))", "(a(c)(b))"], "n": [6, 3]}, **options)
    assert found["(a(b)(c))"] == 9
