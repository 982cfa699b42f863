"""`patmine shapes`"""

from dataclasses import dataclass
from typing import Annotated

from patmine_dist.cli.graphs import GraphFlags, graph_inputs
from patmine_dist.cli.options import (
    CountOnly,
    InputFlags,
    LimitFlags,
    Plot,
    RecordFlags,
    RunFlags,
    given,
    option,
    with_groups,
)


@dataclass(frozen=True, kw_only=True)
class DrawingFlags(GraphFlags):
    smiles_col: Annotated[str | None, option(help="They have no coordinates.", hidden=True)] = None
    x_col: Annotated[str | None, option(metavar="COL", help="Of each vertex. Default: x.")] = None
    y_col: Annotated[str | None, option(metavar="COL", help="Of each vertex. Default: y.")] = None
    tolerance: Annotated[
        float | None, option(metavar="F", help="The step of angles and ratios of lengths. Default: 0.02.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class ShapeFlags(RecordFlags):
    kind: Annotated[str | None, option(help="Shapes are always maximal.", hidden=True)] = None


@with_groups
def shapes(
    reading: InputFlags,
    columns: DrawingFlags,
    limits: LimitFlags,
    records: ShapeFlags,
    running: RunFlags,
    count_only: CountOnly = False,
    plot: Plot = None,
) -> None:
    """Find the maximal figures that many drawn graphs hold, however moved, turned or scaled."""
    from patmine_dist.cli.growth import run_growth
    from patmine_dist.patterns.shapes.options import ShapeOptions

    keywords = given(columns, limits, records)
    source, edges = graph_inputs(reading, ShapeOptions(**keywords))
    run_growth(
        "shapes",
        ShapeOptions,
        keywords,
        source,
        running,
        count_only=count_only,
        shown_by=["vertices", "edges", "x", "y"],
        edges=edges,
        plot=plot,
    )
