"""Graphs as people and other libraries read them."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import list_parts, to_arrow, to_lists
from patmine_dist.errors import needing_extra
from patmine_dist.patterns.tables import column_names, in_memory


def to_networkx(patterns: Any) -> Any:
    """A list of NetworkX graphs for a table with `vertices` and `edges`, or one graph for one of its rows.

    Labels are in the attribute `label`. The other columns, such as `freq`, are attributes of the graph.
    A table with `tree` gives the graphs of `tree_to_networkx`.
    """
    with needing_extra("graphs", "This conversion"):
        import networkx
    if hasattr(patterns, "asDict"):
        patterns = patterns.asDict(recursive=True)
    if not isinstance(patterns, Mapping):
        if not isinstance(patterns, list):
            patterns = (in_memory(patterns) if column_names(patterns) else pa.table(patterns)).to_pylist()
        return list(map(to_networkx, patterns))
    if "vertices" not in patterns and "tree" in patterns:
        from patmine_dist.patterns.trees.text import tree_to_networkx

        tree = tree_to_networkx(patterns["tree"])
        tree.graph.update(patterns)
        return tree
    graph = networkx.Graph()
    graph.graph.update((name, value) for name, value in patterns.items() if name not in ("vertices", "edges"))
    graph.add_nodes_from((vertex, {"label": label}) for vertex, label in enumerate(patterns["vertices"]))
    graph.add_edges_from(
        (edge["source"], edge["target"], {"label": edge["label"]}) for edge in patterns["edges"]
    )
    return graph


def as_text(vertices: pa.Array, edges: pa.Array) -> pa.Array:
    """Patterns as paths, such as `(0:O)-[double]-(1:C)-[single]-(2:N), (1)-[single]-(3:C)`.

    A vertex has its label where it first appears. The edges must be in the order of a DFS code.
    """
    (vertex_starts, vertex_labels), (starts, flat) = list_parts(vertices), list_parts(edges)
    sources, targets = (np.asarray(flat.field(end)) for end in ("source", "target"))
    firsts, names = np.repeat(vertex_starts[:-1], np.diff(starts)), _spelled(vertex_labels, ":{}")
    opens = np.zeros(len(flat), bool)
    opens[starts[:-1]] = True

    def vertex(numbers: Any, is_new: Any) -> pa.Array:
        label = pc.if_else(is_new, names.take(to_arrow(firsts + numbers)), "")
        return pc.binary_join_element_wise("(", to_arrow(numbers).cast(pa.string()), label, ")", "")

    start = pc.binary_join_element_wise(pc.if_else(opens, "", ", "), vertex(sources, opens), "")
    start = pc.if_else(opens | (sources != np.roll(targets, 1)), start, "")
    edge = _spelled(flat.field("label"), "[{}]")
    steps = pc.binary_join_element_wise(start, edge, vertex(targets, targets > sources), "-")
    return pc.binary_join(to_lists(starts, steps), "")


def _spelled(labels: pa.Array, form: str) -> pa.Array:
    """A missing label is empty, and one that could be taken for part of the notation is quoted."""

    def spell(label: Any) -> str:
        text = f"0x{label.hex()}" if isinstance(label, bytes) else str(label)
        return form.format(text if re.fullmatch(r"[\w.+-]+", text) else json.dumps(text, ensure_ascii=False))

    coded = labels.dictionary_encode()
    return pa.array(map(spell, coded.dictionary.to_pylist()), pa.string()).take(coded.indices).fill_null("")
