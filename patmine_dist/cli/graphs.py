"""`patmine graphs`"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from patmine_dist.formats.scan import Scan
    from patmine_dist.patterns.graphs.options import GraphColumns


def _column(help: str) -> Any:
    return option(metavar="COL", help=help)


@dataclass(frozen=True, kw_only=True)
class GraphFlags:
    vertices_col: Annotated[str | None, _column("Array of vertex labels. Default: vertices.")] = None
    edges_col: Annotated[str | None, _column("Array of edges. Default: edges.")] = None
    smiles_col: Annotated[str | None, _column("Molecules as SMILES, in place of those two.")] = None
    edges: Annotated[
        str | None, option(metavar="TABLE", help="One row per edge. INPUT then has one row per vertex.")
    ] = None
    graph_col: Annotated[list[str] | None, _column("Names the graph in both tables. Default: graph.")] = None
    vertex_col: Annotated[str | None, _column("Names a vertex within its graph. Default: vertex.")] = None
    source_col: Annotated[str | None, _column("One end of an edge. Default: source.")] = None
    target_col: Annotated[str | None, _column("The other end. Default: target.")] = None
    vertex_label_col: Annotated[str | None, _column("In the table of vertices. Default: label.")] = None
    edge_label_col: Annotated[str | None, _column("Of an edge. Default: label, if there is one.")] = None
    drop_self_loops: Annotated[
        bool, option("--drop-self-loops", help="Leave out edges from a vertex to itself.")
    ] = False
    merge_repeated_edges: Annotated[
        bool, option("--merge-repeated-edges", help="Count once an edge that is listed twice.")
    ] = False


def graph_inputs(reading: InputFlags, options: "GraphColumns") -> tuple["Scan", "Scan | None"]:
    """INPUT, and the table of edges if there is one."""
    source = reading.source()
    return source, None if options.edges is None else replace(source, location=options.edges)


@with_groups
def graphs(
    reading: InputFlags,
    columns: GraphFlags,
    limits: LimitFlags,
    records: RecordFlags,
    running: RunFlags,
    induced: Annotated[
        bool, option("--induced", help="Allow no other edge between the vertices of a match.")
    ] = False,
    with_text: Annotated[bool, option("--with-text", help="Add a column that spells each pattern.")] = False,
    count_only: CountOnly = False,
    plot: Plot = None,
) -> None:
    """Find the connected subgraphs that many graphs hold."""
    from patmine_dist.cli.growth import run_growth
    from patmine_dist.formats.readers.gspan import ID_COLUMN
    from patmine_dist.patterns.graphs.options import GraphOptions

    keywords = given(columns, limits, records, induced=induced, with_text=with_text)
    source, edges = graph_inputs(reading, GraphOptions(**keywords))
    if records.with_ids and source.is_local and source.file_format() == "gspan":
        keywords.setdefault("id_col", ID_COLUMN)
    run_growth(
        "subgraphs",
        GraphOptions,
        keywords,
        source,
        running,
        count_only=count_only,
        plot=plot,
        shown_by=["vertices", "edges"],
        edges=edges,
    )
