"""Maximal geometric patterns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import list_parts, to_arrow, to_lists, with_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.kernels.growth.records import Lists, cells_of
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.shapes.corners import Grid
from patmine_dist.kernels.shapes.grower import ShapeGrower
from patmine_dist.kernels.shapes.spelling import Spelled
from patmine_dist.patterns.graphs.labels import LabelType, LabelTypes
from patmine_dist.patterns.graphs.parts import GraphParts, as_cells
from patmine_dist.patterns.graphs.records import graph_records
from patmine_dist.patterns.growth import Subject, count_patterns, list_patterns
from patmine_dist.patterns.results import streamed
from patmine_dist.patterns.shapes.options import ShapeOptions
from patmine_dist.patterns.shapes.points import checked_points, with_coordinates


def maximal_shapes(data: Any, **keywords: Any) -> Any:
    """Find the connected figures that many drawn graphs hold, wherever they lie and however large.

    A figure is maximal if no edge can be added to all of its occurrences. The result has `vertices`,
    `edges`, `x`, `y`, `freq` and `support`. The data is as for `frequent_subgraphs`, with coordinates:
    arrays `x` and `y`, the attribute `pos` of NetworkX vertices, or the 2-D conformer of a molecule.

    Keywords:
        tolerance: the step to which angles (in radians) and ratios of lengths are rounded (default 0.02).
        x_col, y_col: the columns or NetworkX attributes with the coordinates.
        The others of `frequent_subgraphs`, except kind, induced, smiles_col and with_text.

    >>> ends = [[[0, 1], [1, 2]]] * 2
    >>> bends = {"vertices": [["a", "b", "c"]] * 2, "edges": ends}
    >>> bends |= {"x": [[0, 1, 1], [5, 5, 2]], "y": [[0, 0, 1], [0, 3, 3]]}
    >>> maximal_shapes(bends, min_count=2).select(["vertices", "x", "y", "freq"]).to_pylist()
    [{'vertices': ['a', 'b', 'c'], 'x': [0.0, 1.0, 1.0], 'y': [0.0, 0.0, 1.0], 'freq': 2}]
    """
    options = ShapeOptions(**keywords)
    return list_patterns(data, shape_subject(data, options), options)


def stream_shapes(data: Any, **keywords: Any) -> Any:
    """As `maximal_shapes`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return maximal_shapes(data, **streamed(keywords))


def count_shapes(data: Any, **keywords: Any) -> Any:
    """Count the maximal shapes of each `size` without listing them."""
    options = ShapeOptions(**keywords)
    return count_patterns(data, shape_subject(data, options), options)


def shape_subject(data: Any, options: ShapeOptions) -> Subject:
    records, layout, types, parts = graph_records(with_coordinates(data, options), options)
    grid, fields = Grid.of(options.tolerance), [(axis, pa.list_(pa.float64())) for axis in "xy"]
    noun = "The graph" if options.key_columns or options.id_col else "The graph in row"
    flatten = partial(_flatten, parts, types, grid, noun)
    return Subject(
        records, layout, flatten, ShapeGrower(grid), types.fields + fields, partial(_decode, types)
    )


def _flatten(
    unpack: Callable[[pa.RecordBatch], GraphParts],
    types: LabelTypes,
    grid: Grid,
    noun: str,
    batch: pa.RecordBatch,
) -> dict[str, pa.Array]:
    """A graph's own cells, and then two for the coordinates of each vertex."""

    def name(row: int) -> str:
        return f"{noun} {batch['id'][row].as_py()!r}" if "id" in batch.schema.names else "A graph"

    parts = unpack(batch)
    points, cells = checked_points(name, parts, grid), as_cells(parts, types)
    (starts, labels), (_, links) = list_parts(cells["items"]), list_parts(cells["links"])
    runs = np.append(starts[:-1], len(links) + 2 * parts.vertex_starts)
    starts, order = cells_of(runs, np.arange(2 * len(batch)).reshape(2, -1).T.ravel())
    named = np.append(np.arange(len(links)), np.flatnonzero(np.asarray(links) < 0).repeat(2))
    links = np.append(links, points.view(np.int64))
    return with_lists(
        parts.rows, starts[::2], items=labels.take(to_arrow(named[order])), links=to_arrow(links[order])
    )


def _decode(types: LabelTypes, found: Found, alphabet: Alphabet) -> list[pa.Array]:
    def labels(kind: LabelType, numbers: Lists) -> pa.Array:
        return kind.restored(alphabet.values(found.facts["group"][numbers.owners], numbers.values))

    vertices, x, y, edges, *ends = Spelled.of(found.codes)
    parts = [*(to_arrow(end.astype(np.int32)) for end in ends), labels(types.edge, edges)]
    return [
        to_lists(vertices.starts, labels(types.vertex, vertices)),
        to_lists(edges.starts, pa.StructArray.from_arrays(parts, ["source", "target", "label"])),
        *(to_lists(vertices.starts, to_arrow(axis)) for axis in (x, y)),
    ]
