"""A picture of the most frequent trees, graphs or shapes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from patmine_dist.engine.listing import Listing
from patmine_dist.engine.locations import is_url
from patmine_dist.engine.staging import check_replaceable, staged
from patmine_dist.errors import InputError, needing_extra
from patmine_dist.formats.writing.top_rows import TopRowsSink
from patmine_dist.patterns.options import check_whole
from patmine_dist.patterns.tables import column_names, select

MOST_PANELS = 100
_MOST_VERTICES, _MOST_LETTERS, _PANEL_INCHES = 200, 24, 3.2
_SUFFIXES = (".png", ".svg", ".pdf")
_PATTERN_COLUMNS = ("tree", "vertices", "edges", "x", "y")
_TEXT_AS_TEXT: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Picture:
    """A file to draw in. Making one checks all that can be checked before mining."""

    location: str
    overwrite: bool = False

    def __post_init__(self) -> None:
        if is_url(self.location) or Path(self.location).suffix.lower() not in _SUFFIXES:
            raise InputError(f"A picture must be a local .png, .svg or .pdf file, not {self.location!r}.")
        _check_libraries()
        check_replaceable(self.path, self.overwrite)

    @property
    def path(self) -> Path:
        return Path(self.location).resolve()

    @contextmanager
    def saver(self) -> Iterator[Any]:
        """Reserve the file. The function that this gives saves a figure."""
        from matplotlib import rc_context

        with staged(self.path, self.overwrite) as draft, rc_context(_TEXT_AS_TEXT):
            yield lambda figure: figure.savefig(draft, format=Path(self.location).suffix[1:].lower())


def plot_patterns(
    patterns: Any, path: str | PathLike[str] | None = None, *, show: int = 20, overwrite: bool = False
) -> Any:
    """Draw the `show` most frequent rows of a result for trees, graphs or shapes, as a matplotlib figure.

    With a `path` that ends in .png, .svg or .pdf, the figure is also saved.
    """
    check_whole("show", show, MOST_PANELS)
    _check_libraries()
    picture = None if path is None else Picture(str(path), overwrite)
    if isinstance(patterns, list):
        patterns = pa.Table.from_pylist(patterns)
    elif not column_names(patterns):
        patterns = pa.table(patterns)
    names = column_names(patterns)
    if "freq" not in names or not ("tree" in names or {"vertices", "edges"} <= set(names)):
        raise InputError(
            "A picture needs the columns freq and tree, or freq, vertices and edges. The table has: "
            f"{', '.join(names)}."
        )
    table, leaders = select(patterns, names), TopRowsSink(show, "freq", names[: names.index("freq")])
    with table.runner() as runner:
        figure = draw(
            leaders.write(runner, Listing(table.read(runner)), table.schema, "Choosing patterns").rows
        )
    if picture:
        with picture.saver() as save:
            save(figure)
    return figure


def draw(rows: Sequence[Row]) -> Any:
    """One panel for each row."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    across = max(math.ceil(math.sqrt(len(rows))), 1)
    down = max(math.ceil(len(rows) / across), 1)
    with rc_context(_TEXT_AS_TEXT):
        figure = Figure(figsize=(across * _PANEL_INCHES, down * _PANEL_INCHES), layout="constrained")
        for place, row in enumerate(rows):
            _draw_panel(figure.add_subplot(down, across, place + 1), row)
        if not rows:
            figure.text(0.5, 0.5, "No patterns", ha="center")
    return figure


def _check_libraries() -> None:
    with needing_extra("plot", "A picture"):
        import matplotlib  # noqa: F401
        import networkx  # noqa: F401


def _draw_panel(axes: Any, row: Row) -> None:
    import networkx

    # Here, so that a command without a picture does not load the kernels of trees.
    from patmine_dist.patterns.graphs.forms import to_networkx
    from patmine_dist.patterns.trees.text import tree_to_networkx

    is_graph = isinstance(row.get("vertices"), list)
    graph = to_networkx(row) if is_graph else tree_to_networkx(row["tree"])
    axes.set_title(_title(row), fontsize=10)
    axes.set_axis_off()
    if len(graph) > _MOST_VERTICES:
        axes.text(0.5, 0.5, f"Too large to draw:\n{len(graph):,} vertices", ha="center")
        return
    if not is_graph:
        places = _tree_layout(graph)
    elif isinstance(row.get("x"), list):
        places = dict(enumerate(zip(row["x"], row["y"], strict=True)))
    else:
        places = networkx.kamada_kawai_layout(graph)

    def write(x: float, y: float, label: Any, **style: Any) -> None:
        axes.text(x, y, _shown(label), ha="center", va="center", in_layout=False, **style)

    size = 10 if len(graph) <= 12 else 7
    for one, other, label in graph.edges(data="label"):
        xs, ys = zip(places[one], places[other], strict=True)
        axes.plot(xs, ys, color="0.45", linewidth=1.2)
        if label is not None:
            plain = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            write(sum(xs) / 2, sum(ys) / 2, label, fontsize=size - 2, color="0.3", bbox=plain)
    for vertex, label in graph.nodes(data="label"):
        box = {"boxstyle": "round", "facecolor": "#dbe9f6", "edgecolor": "#3b6ea5"}
        write(*places[vertex], " " if label is None else label, fontsize=size, bbox=box)
    axes.update_datalim(list(places.values()))
    axes.margins(0.2)
    axes.autoscale_view()
    if is_graph:
        axes.set_aspect("equal", adjustable="datalim")


def _tree_layout(tree: Any) -> dict[int, tuple[float, float]]:
    """Leaves side by side in their order, and each parent above the middle of its children."""
    import networkx

    depths = networkx.shortest_path_length(tree, 0)
    across: dict[int, float] = {leaf: x for x, leaf in enumerate(node for node in tree if not tree[node])}
    for node in reversed(range(len(tree))):
        if children := list(tree[node]):
            across[node] = (across[children[0]] + across[children[-1]]) / 2
    return {node: (across[node], -depths[node]) for node in tree}


def _title(row: Row) -> str:
    names = list(row)
    groups = [name for name in names[: names.index("freq")] if name not in (*_PATTERN_COLUMNS, "text")]
    share = f" ({100 * row['support']:.3g}%)" if row.get("support") else ""
    return "\n".join(
        [*(f"{_shown(name)}: {_shown(row[name])}" for name in groups), f"freq {row['freq']:,}{share}"]
    )


def _shown(label: Any) -> str:
    text = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(label))
    return text if len(text) <= _MOST_LETTERS else f"{text[: _MOST_LETTERS - 1]}…"
