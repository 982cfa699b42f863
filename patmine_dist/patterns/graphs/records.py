"""Any input of graphs as one row for each graph, and the way from a batch of those rows to `GraphParts`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from patmine_dist.engine.arrays import is_list
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.records import RecordTable
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.graph_tables import as_lines, from_lines, has_edge_labels
from patmine_dist.patterns.graphs.labels import TAGGED, LabelTypes
from patmine_dist.patterns.graphs.molecules import MOLECULE_LABELS, chemistry, from_smiles, molecule_columns
from patmine_dist.patterns.graphs.objects import as_table
from patmine_dist.patterns.graphs.options import GraphColumns
from patmine_dist.patterns.graphs.parts import GraphName, GraphParts, as_simple, from_columns
from patmine_dist.patterns.records import gather_records, record_columns
from patmine_dist.patterns.tables import plain_type

Unpack = Callable[[GraphName, pa.Array], GraphParts]


class GraphRecords(NamedTuple):
    records: RecordTable
    layout: Layout  # its items are tagged labels
    types: LabelTypes
    parts: Callable[[pa.RecordBatch], GraphParts]  # runs in tasks


def graph_records(data: Any, options: GraphColumns) -> GraphRecords:
    table, columns = record_columns(as_table(data, options), options), options.part_columns
    unpack: Unpack
    if options.edges is not None:
        table, columns, types = as_lines(table, options)
        unpack = from_lines
    elif options.smiles_col is not None:
        _check_smiles(options.smiles_col, table.schema)
        types, unpack = MOLECULE_LABELS, _from_smiles
    else:
        types, unpack = _label_types(table.schema, options), partial(_from_rows, options.edge_columns)
        table = table.cast(pa.schema((field.name, _typed(field.type)) for field in table.schema))
    has_ids = bool(options.key_columns or options.id_col)
    named = replace(options, with_ids=options.with_ids or has_ids or not table.spark)  # for messages
    records, layout = gather_records(table, named, TAGGED, "graphs", columns)
    noun = "The graph" if has_ids else "The graph in row"
    parts = partial(_simple_parts, unpack, noun, options.drop_self_loops, options.merge_repeated_edges)
    return GraphRecords(records, layout if options.with_ids else layout._replace(id=None), types, parts)


def _typed(stored: pa.DataType) -> pa.DataType:
    """Labels that are all missing have no type, and Arrow breaks a list of those when it is cast."""
    if pa.types.is_struct(stored):
        return pa.struct((field.name, _typed(field.type)) for field in stored)
    return pa.large_list(_typed(stored.value_type)) if is_list(stored) else plain_type(stored)


def _simple_parts(unpack: Unpack, noun: str, drops: bool, merges: bool, batch: pa.RecordBatch) -> GraphParts:
    def name(row: int) -> str:
        return f"{noun} {batch['id'][row].as_py()!r}" if "id" in batch.schema.names else "A graph"

    return as_simple(name, unpack(name, batch["items"]), drops, merges)


def _from_rows(edge_fields: Sequence[str], name: GraphName, graphs: pa.Array) -> GraphParts:
    vertices, *others = (
        pa.nulls(len(part), pa.list_(pa.null())) if part.null_count == len(part) else part
        for part in graphs.flatten()
    )
    return from_columns(name, edge_fields, vertices, *others)


def _from_smiles(name: GraphName, graphs: pa.Array) -> GraphParts:
    texts = graphs.field(0).to_pylist()
    molecules = [from_smiles(text, name(row)) if text else None for row, text in enumerate(texts)]
    return from_columns(name, ["source", "target", "label"], *molecule_columns(molecules).values())


def _check_smiles(column: str, schema: pa.Schema) -> None:
    chemistry()
    if (stored := scalar_type(column, schema.field(column).type)) not in (pa.string(), pa.large_string()):
        raise InputError(f"The column {column!r} must hold SMILES, not {stored}.")


def _label_types(schema: pa.Schema, options: GraphColumns) -> LabelTypes:
    def element(column: str) -> pa.DataType:
        stored = schema.field(column).type
        if is_list(stored) or pa.types.is_null(stored):
            return getattr(stored, "value_type", stored)
        raise InputError(
            f"The column {column!r} must hold an array for each graph, not {stored}. For one row per vertex, "
            f"give the table of edges as {option('edges')}."
        )

    vertex, edge, *_ = map(element, options.part_columns)
    if pa.types.is_struct(edge):
        label = options.edge_columns[2]
        has_edge_labels(edge.names, [], options, f"The edges in {options.edges_col!r}")
        edge = edge.field(label).type if label in edge.names else pa.null()
    elif is_list(edge):
        edge = edge.value_type
    elif not pa.types.is_null(edge):
        raise InputError(f"An edge must be a struct of source, target and label, or an array, not {edge}.")
    return LabelTypes.of(scalar_type(options.vertices_col, vertex), scalar_type(options.edges_col, edge))
