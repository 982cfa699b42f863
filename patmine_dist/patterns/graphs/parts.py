"""A batch of graphs in flat arrays: taken from rows, checked, and laid out as the engine's cells."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import factorize_rows, find_rows, list_parts, to_arrow, to_numpy, with_lists
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth.records import cells_of
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.graphs.labels import LabelTypes

GraphName = Callable[[int], str]  # names the graph in a row, for a message


class GraphParts(NamedTuple):
    """Graph `g` has the vertices `vertex_starts[g]:vertex_starts[g + 1]`, and likewise its edges.

    The ends of an edge are positions among the vertices of its own graph.
    """

    rows: pa.Array  # any column that is null where there is no graph
    vertex_starts: Int64s
    vertex_labels: pa.Array
    edge_starts: Int64s
    sources: Int64s
    targets: Int64s
    edge_labels: pa.Array
    extras: Sequence[pa.Array] = ()  # further values of each vertex
    vertex_ids: pa.Array | None = None  # what the caller calls each vertex, if not by its position

    @property
    def edge_graphs(self) -> Int64s:
        return owners_of(self.edge_starts)

    def keep_edges(self, is_kept: Any) -> "GraphParts":
        kept = np.flatnonzero(is_kept)
        return self._replace(
            edge_starts=starts_of(is_kept)[self.edge_starts],
            sources=self.sources[kept],
            targets=self.targets[kept],
            edge_labels=self.edge_labels.take(to_arrow(kept)),
        )


def owners_of(starts: Int64s) -> Int64s:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def from_columns(
    name: GraphName, edge_fields: Sequence[str], vertices: pa.Array, edges: pa.Array, *extras: pa.Array
) -> GraphParts:
    """An edge is a struct with the `edge_fields`, or a list of their values. The label may be missing."""
    (vertex_starts, labels), (edge_starts, flat) = list_parts(vertices), list_parts(edges)
    graphs = owners_of(edge_starts)
    if pa.types.is_struct(flat.type):
        fields = dict(zip(flat.type.names, flat.flatten(), strict=True))
        *ends, edge_labels = (fields.get(field, pa.nulls(len(flat))) for field in edge_fields)
    elif len(flat):
        starts, values = list_parts(flat)
        lengths = np.diff(starts)
        if (edge := _first((lengths < 2) | (lengths > 3))) is not None:
            raise InputError(
                f"{name(graphs[edge])} has the edge {flat[edge]}. Write [source, target] or "
                "[source, target, label]."
            )
        *ends, edge_labels = (values.take(pa.array(starts[:-1] + n, mask=lengths <= n)) for n in range(3))
    else:
        *ends, edge_labels = [pa.nulls(0)] * 3
    counts = np.diff(vertex_starts)
    sources, targets = (_as_positions(name, end, graphs, counts) for end in ends)
    for extra in extras:
        if (graph := _first(np.diff(list_parts(extra)[0]) != counts)) is not None:
            raise InputError(f"{name(graph)} has {counts[graph]} vertices, but not as many coordinates.")
    values = [extra.flatten() for extra in extras]
    return GraphParts(vertices, vertex_starts, labels, edge_starts, sources, targets, edge_labels, values)


def from_ids(
    name: GraphName,
    rows: pa.Array,
    vertex_starts: Int64s,
    vertex_columns: Sequence[pa.Array],
    edge_starts: Int64s,
    edge_columns: Sequence[pa.Array],
) -> GraphParts:
    """Vertices have an id, a label and any extras. Edges have the ids of both ends, and a label."""
    (ids, labels, *extras), (*ends, edge_labels) = vertex_columns, edge_columns
    owners, graphs = owners_of(vertex_starts), owners_of(edge_starts)
    vertices = [to_arrow(owners), ids]
    numbers = factorize_rows(vertices, len(ids))[0]
    if ids.null_count:
        raise InputError(f"{name(owners[pc.index(pc.is_null(ids), True).as_py()])} has a vertex with no id.")
    if (vertex := _first(numbers != np.arange(len(ids)))) is not None:
        raise InputError(f"{name(owners[vertex])} lists the vertex {ids[vertex]} twice.")
    both = pa.concat_arrays(ends)
    found = find_rows([to_arrow(np.tile(graphs, 2)), both], len(both), vertices)
    if (end := _first(found < 0)) is not None:
        raise InputError(
            f"{name(graphs[end % len(graphs)])} has an edge to {both[end]}, which is not among its vertices."
        )
    sources, targets = found.reshape(2, -1) - vertex_starts[graphs]
    return GraphParts(rows, vertex_starts, labels, edge_starts, sources, targets, edge_labels, extras, ids)


def as_simple(name: GraphName, parts: GraphParts, drops_loops: bool, merges: bool) -> GraphParts:
    """Graphs without self-loops and repeated edges, or an error that names the first."""

    def refuse(edge: int, fault: str, advice: str) -> InputError:
        graph, ids = parts.edge_graphs[edge], parts.vertex_ids
        ends = [parts.sources[edge], parts.targets[edge]]
        shown = ends if ids is None else [ids[parts.vertex_starts[graph] + end] for end in ends]
        return InputError(f"{name(graph)} has {fault.format(*shown)}. {advice}")

    if (edge := _first(parts.sources == parts.targets)) is not None:
        if not drops_loops:
            raise refuse(edge, "a self-loop at vertex {}", f"{option('drop_self_loops')} leaves them out.")
        parts = parts.keep_edges(parts.sources != parts.targets)
    lower, upper = np.minimum(parts.sources, parts.targets), np.maximum(parts.sources, parts.targets)
    pairs = (parts.vertex_starts[parts.edge_graphs] + lower) << 32 | upper
    if np.diff(np.sort(pairs)).all():
        return parts
    _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    originals, labels = firsts[numbers], factorize_rows([parts.edge_labels], len(pairs))[0]
    if (edge := _first(labels != labels[originals])) is not None:
        advice = "Keep one edge, with a label that stands for them all."
        raise refuse(edge, "repeated edges with different labels between the vertices {} and {}", advice)
    is_original = originals == np.arange(len(pairs))
    if not merges:
        advice = f"Edges have no direction. {option('merge_repeated_edges')} counts each once."
        raise refuse(int(is_original.argmin()), "a repeated edge between the vertices {} and {}", advice)
    return parts.keep_edges(is_original)


def as_cells(parts: GraphParts, types: LabelTypes) -> dict[str, pa.Array]:
    """A graph's `n` vertices, with the link -1, and then its edges, with the link `source * n + target`."""
    vertex_count, sizes = parts.vertex_starts[-1], np.diff(parts.vertex_starts)
    labels = pa.concat_arrays(
        [types.vertex.tagged(parts.vertex_labels), types.edge.tagged(parts.edge_labels)]
    )
    links = np.append(np.full(vertex_count, -1), parts.sources * sizes[parts.edge_graphs] + parts.targets)
    runs = np.append(parts.vertex_starts[:-1], vertex_count + parts.edge_starts)
    starts, order = cells_of(runs, np.arange(2 * len(sizes)).reshape(2, -1).T.ravel())
    return with_lists(
        parts.rows, starts[::2], items=labels.take(to_arrow(order)), links=to_arrow(links[order])
    )


def as_columns(parts: GraphParts) -> dict[str, pa.Array]:
    """The columns `vertices` and `edges`."""
    ends = [to_arrow(end.astype(np.int32)) for end in (parts.sources, parts.targets)]
    edges = pa.StructArray.from_arrays([*ends, parts.edge_labels], ["source", "target", "label"])
    lists = {"vertices": (parts.vertex_starts, parts.vertex_labels), "edges": (parts.edge_starts, edges)}
    return {
        column: pa.ListArray.from_arrays(to_arrow(starts.astype(np.int32)), values)
        for column, (starts, values) in lists.items()
    }


def _as_positions(name: GraphName, ends: pa.Array, graphs: Int64s, counts: Int64s) -> Int64s:
    try:
        positions = to_numpy(ends.cast(pa.int64()).fill_null(-1), np.int64)
    except pa.ArrowException as error:
        raise InputError(f"The ends of an edge must be positions among the vertices: {error}") from error
    if (edge := _first((positions < 0) | (positions >= counts[graphs]))) is not None:
        raise InputError(
            f"{name(graphs[edge])} has an edge to vertex {ends[edge]}, but its {counts[graphs[edge]]} "
            "vertices are numbered from 0."
        )
    return positions


def _first(is_faulty: Any) -> int | None:
    return int(is_faulty.argmax()) if is_faulty.any() else None
