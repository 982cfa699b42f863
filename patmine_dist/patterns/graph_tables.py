"""A table of vertices and a table of edges as one table of lines, which can be gathered by graph.

A line has: whether it is an edge; an edge's source, target and label; a vertex's id, label and extras.
"""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import batch_of, cast, list_parts, to_numpy
from patmine_dist.engine.runner import each
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.graphs.labels import LabelTypes
from patmine_dist.patterns.graphs.options import GraphColumns
from patmine_dist.patterns.graphs.parts import GraphName, GraphParts, from_ids
from patmine_dist.patterns.tables import select, source_of
from patmine_dist.progress import log

Types = dict[str, pa.DataType]

_IS_EDGE, _EDGE_LABEL = "patmine 0", "patmine 3"


def as_lines(vertices: LazyTable, options: GraphColumns) -> tuple[LazyTable, list[str], LabelTypes]:
    """The table, the columns that hold a line, and the types of the labels."""
    if bool(vertices.spark) != bool(source_of(options.edges).spark):
        raise InputError("The vertices and the edges must both be on Spark, or both be in this process.")
    shared, own = options.shared_columns, options.part_columns
    names = source_of(options.edges).spelled_as([*shared, *options.edge_columns])
    is_labelled = has_edge_labels(names, shared, options, "The edges")
    wanted = options.edge_columns[: 2 + is_labelled]
    edges = select(options.edges, [*shared, *wanted], types=options.column_types)
    of_vertex, of_edge = (
        {field.name: scalar_type(field.name, field.type) for field in table.schema}
        for table in (vertices, edges)
    )
    if all(map(pa.types.is_null, edges.schema.types)) or _is_empty(
        options.edges
    ):  # its types are only a guess
        of_edge |= {column: of_vertex[column] for column in shared} | dict.fromkeys(
            wanted[:2], of_vertex[own[0]]
        )
    for column in shared:
        _agree(of_vertex, column, of_edge, [column])
    _agree(of_vertex, own[0], of_edge, wanted[:2])

    parts, kept = [f"patmine {place}" for place in range(4 + len(own))], {name: name for name in shared}
    of_vertices, of_edges = (
        kept | dict(zip(parts[4:], own, strict=True)),
        kept | dict(zip(parts[1:], wanted, strict=False)),
    )
    types = {_IS_EDGE: pa.bool_(), _EDGE_LABEL: pa.string()} | {
        new: of_vertex[old] for new, old in of_vertices.items()
    }
    schema = pa.schema(types | {new: of_edge[old] for new, old in of_edges.items()})
    lines = _side(vertices, False, of_vertices, schema).union(_side(edges, True, of_edges, schema))
    return lines, parts, LabelTypes.of(of_vertex[own[1]], of_edge[wanted[2]] if is_labelled else pa.string())


def from_lines(name: GraphName, graphs: pa.Array) -> GraphParts:
    starts, lines = list_parts(graphs)
    is_edge, *columns = lines.flatten()
    edge_starts = starts_of(to_numpy(is_edge.cast(pa.int8()), np.bool_))[starts]
    edges = [column.filter(is_edge) for column in columns[:3]]
    vertices = [column.filter(pc.invert(is_edge)) for column in columns[3:]]
    return from_ids(name, graphs, starts - edge_starts, vertices, edge_starts, edges)


def has_edge_labels(names: Sequence[str], shared: Sequence[str], options: GraphColumns, edges: str) -> bool:
    """Only the default column of labels may be missing."""
    *ends, label = options.edge_columns
    for needed in [*shared, *ends, *[label] * bool(options.edge_label_col)]:
        if needed not in names:
            raise InputError(f"{edges} have no {needed!r}, only: {', '.join(map(str, names))}.")
    if label not in names and set(names) - {*shared, *ends}:
        log.warning("%s have no %r, so all are alike. See %s.", edges, label, option("edge_label_col"))
    return label in names


def _agree(of_vertex: Types, column: str, of_edge: Types, others: Sequence[str]) -> None:
    """Give one type to a column of the vertices and the columns of the edges that refer to it."""
    types = {of_vertex[column], *(of_edge[other] for other in others)}
    if len(types) == 1:
        return
    is_text = types == {pa.string(), pa.large_string()}
    if not is_text and not all(map(pa.types.is_integer, types)):
        other = next(other for other in others if of_edge[other] != of_vertex[column])
        raise InputError(
            f"The vertices have {of_vertex[column]} in {column!r}, but the edges have {of_edge[other]} in "
            f"{other!r}. Give both one type."
        )
    of_vertex[column] = pa.large_string() if is_text else pa.int64()
    of_edge |= dict.fromkeys(others, of_vertex[column])


def _is_empty(table: Any) -> bool:
    return isinstance(table, Sized) and not len(table)


def _side(table: LazyTable, is_edge: bool, old_names: dict[str, str], schema: pa.Schema) -> LazyTable:
    """One table's lines, with nulls in the columns of the other."""

    def as_lines(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = {field.name: pa.nulls(len(batch), field.type) for field in schema}
        columns |= {new: cast(batch[old], schema.field(new).type) for new, old in old_names.items()}
        return batch_of(columns | {_IS_EDGE: pa.repeat(is_edge, len(batch))})

    return table.map(each(as_lines), schema)
