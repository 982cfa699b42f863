import random

from patmine_dist import frequent_subgraphs, to_networkx
from patmine_dist.engine.tuning import tuned
from tests.oracles.graphs import Oracle, form, random_graphs
from tests.results import cut_up

GRAPHS = [graph for seed in range(3) for graph in random_graphs(random.Random(seed), 5)]


def test_one_row_per_graph(spark):
    rows = [
        (number, [label for _, label in graph.nodes(data="label")], list(graph.edges(data="label")))
        for number, graph in enumerate(GRAPHS)
    ]
    schema = "id int, vertices array<string>, edges array<struct<source: int, target: int, label: int>>"
    data, oracle = spark.createDataFrame([*rows, (99, None, None)], schema), Oracle(GRAPHS)
    with tuned(driver_bytes=0):
        found = frequent_subgraphs(data, min_count=2, kind="closed", with_ids=True, id_col="id")
    expected = {pattern: oracle.holders()[pattern] for pattern in oracle.subgraphs(2, "closed")}
    assert {form(graph): graph.graph["ids"] for graph in to_networkx(found)} == expected
    found.unpersist()


def test_two_tables_are_projected(spark):
    vertices = [(n, *vertex) for n, graph in enumerate(GRAPHS) for vertex in graph.nodes(data="label")]
    edges = [(n, *edge) for n, graph in enumerate(GRAPHS) for edge in graph.edges(data="label")]
    with cut_up(task_cells=4000, unchecked_patterns=10**6):
        found = frequent_subgraphs(
            spark.createDataFrame(vertices, "graph int, vertex int, label string"),
            edges=spark.createDataFrame(edges, "graph long, source long, target int, label int"),
            min_count=2,
            induced=True,
        )
    expected = Oracle(GRAPHS).subgraphs(2, induced=True)
    assert {form(graph): graph.graph["freq"] for graph in to_networkx(found)} == expected
    found.unpersist()
