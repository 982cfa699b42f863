"""The keywords of a call for graphs. This module imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from patmine_dist.errors import InputError, option
from patmine_dist.patterns.options import Names, RecordOptions, as_names

LABEL = "label"


@dataclass(frozen=True, kw_only=True)
class GraphColumns(RecordOptions):
    """Where the graphs are: in one row each, in SMILES, or in a table of vertices and one of `edges`."""

    vertices_col: str = "vertices"
    edges_col: str = "edges"
    smiles_col: str | None = None
    edges: Any = None
    graph_col: Names = None
    vertex_col: str = "vertex"
    source_col: str = "source"
    target_col: str = "target"
    vertex_label_col: str | None = None
    edge_label_col: str | None = None
    drop_self_loops: bool = False
    merge_repeated_edges: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.edges is None and self.graph_col is not None:
            raise InputError(f"{option('graph_col')} needs a table of edges. Give it as {option('edges')}.")
        if self.edges is not None and self.smiles_col is not None:
            raise InputError(f"Give either {option('edges')} or {option('smiles_col')}, not both.")

    @property
    def vertex_extras(self) -> list[str]:
        """The columns with further values of each vertex, such as coordinates."""
        return []

    @property
    def key_columns(self) -> list[str]:
        return [] if self.edges is None else as_names(self.graph_col) or ["graph"]

    @property
    def part_columns(self) -> list[str]:
        if self.smiles_col is not None:
            return [self.smiles_col]
        if self.edges is None:
            return [self.vertices_col, self.edges_col, *self.vertex_extras]
        return [self.vertex_col, self.vertex_label_col or LABEL, *self.vertex_extras]

    @property
    def part_types(self) -> dict[str, str]:
        if self.smiles_col is not None or self.edges is not None:
            return {}
        return dict.fromkeys(self.part_columns, "list") | {self.edges_col: "sequence"}

    @property
    def shared_columns(self) -> list[str]:
        """The columns that say something of a whole graph."""
        others = [*as_names(self.group_by), *as_names(self.weight_col), *as_names(self.id_col)]
        return list(dict.fromkeys([*self.key_columns, *others]))

    @property
    def edge_columns(self) -> list[str]:
        """The source, target and label, in a table of edges or in the structs of `edges_col`."""
        return [self.source_col, self.target_col, self.edge_label_col or LABEL]


@dataclass(frozen=True, kw_only=True)
class GraphOptions(GraphColumns):
    induced: bool = False
    with_text: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.induced and self.kind != "all":
            raise InputError(
                f"{self.kind.capitalize()} subgraphs cannot be mined with {option('induced')}, because a "
                "pattern with one more edge may then be more frequent. Leave out one of the two."
            )
