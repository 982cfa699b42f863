"""Frequent subgraphs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import to_arrow, to_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.kernels.graphs.codes import spell_out
from patmine_dist.kernels.graphs.gspan import GSpan
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.patterns.graphs.forms import as_text
from patmine_dist.patterns.graphs.labels import LabelType, LabelTypes
from patmine_dist.patterns.graphs.options import GraphOptions
from patmine_dist.patterns.graphs.parts import GraphParts, as_cells
from patmine_dist.patterns.graphs.records import graph_records
from patmine_dist.patterns.growth import Subject, count_patterns, list_patterns
from patmine_dist.patterns.results import streamed


def frequent_subgraphs(data: Any, **keywords: Any) -> Any:
    """Find the connected subgraphs that many graphs hold, as `vertices`, `edges`, `freq` and `support`.

    The data is a table with the columns `vertices` (labels) and `edges` (source, target and label), or a
    list of NetworkX graphs, RDKit molecules or SMILES. The result is where it is for `frequent_itemsets`.

    Keywords:
        min_support, min_count, top_k: thresholds. Give at least one; all that are given hold.
        min_len, max_len: limits on the number of edges.
        kind: "all", "closed" or "maximal".
        induced: count a graph only if it has no other edge between the matched vertices.
        vertices_col, edges_col, smiles_col: the columns, when each row is a graph.
        edges: a table with one row per edge. The data then has one row per vertex.
        graph_col, vertex_col, source_col, target_col: the columns of those two tables.
        vertex_label_col, edge_label_col: the columns or NetworkX attributes with labels (default "label").
        drop_self_loops, merge_repeated_edges: accept graphs that have these.
        group_by, weight_col, max_patterns: as for itemsets.
        with_ids, id_col: add a column `ids` with the graphs that hold each pattern.
        with_text: add a column `text` that spells each pattern.

    >>> graphs = [
    ...     {"vertices": ["a", "b", "c"], "edges": [{"source": 0, "target": 1}, {"source": 1, "target": 2}]},
    ...     {"vertices": ["b", "a"], "edges": [{"source": 0, "target": 1}]},
    ... ]
    >>> frequent_subgraphs(graphs, min_count=2, with_text=True)["text"].to_pylist()
    ['(0:a)--(1:b)']
    """
    options = GraphOptions(**keywords)
    return list_patterns(data, subgraph_subject(data, options), options)


def stream_subgraphs(data: Any, **keywords: Any) -> Any:
    """As `frequent_subgraphs`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return frequent_subgraphs(data, **streamed(keywords))


def count_subgraphs(data: Any, **keywords: Any) -> Any:
    """Count the frequent subgraphs of each `size` without listing them."""
    options = GraphOptions(**keywords)
    return count_patterns(data, subgraph_subject(data, options), options)


def subgraph_subject(data: Any, options: GraphOptions) -> Subject:
    records, layout, types, parts = graph_records(data, options)
    fields = types.fields + [("text", pa.string())] * bool(options.with_text)
    flatten, decode = partial(_flatten, parts, types), partial(_decode, types, options.with_text)
    return Subject(records, layout, flatten, GSpan(bool(options.induced)), fields, decode)


def _flatten(
    parts: Callable[[pa.RecordBatch], GraphParts], types: LabelTypes, batch: pa.RecordBatch
) -> dict[str, pa.Array]:
    return as_cells(parts(batch), types)


def _decode(types: LabelTypes, with_text: bool, found: Found, alphabet: Alphabet) -> list[pa.Array]:
    dictionary, room = alphabet.dictionary, len(found.codes.values)
    starts = np.zeros((2, len(found.facts) + 1), np.int64)
    vertices, edges = np.empty(room, np.int32), np.empty((3, room), np.int32)
    spell_out(found.codes, dictionary.group_starts[found.facts["group"]], starts, vertices, edges)
    tagged = dictionary.values.take(to_arrow(dictionary.value_numbers[alphabet.names]))

    def labels(kind: LabelType, numbers: Any) -> pa.Array:
        return pc.take(kind.restored(tagged), to_arrow(numbers), boundscheck=False)

    sources, targets, edge_labels = edges[:, : starts[1, -1]]
    parts = [to_arrow(sources), to_arrow(targets), labels(types.edge, edge_labels)]
    columns = [
        to_lists(starts[0], labels(types.vertex, vertices[: starts[0, -1]])),
        to_lists(starts[1], pa.StructArray.from_arrays(parts, ["source", "target", "label"])),
    ]
    return [*columns, as_text(*columns)] if with_text else columns
