"""`patmine trees`"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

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
from patmine_dist.errors import InputError
from patmine_dist.patterns.trees.options import PLACE, TreeOptions

if TYPE_CHECKING:
    from patmine_dist.formats.scan import Scan

_DOCUMENTS = ("xml", "json")
_TREE_FILES = ("zaki", "sexp", *_DOCUMENTS)


@dataclass(frozen=True, kw_only=True)
class TreeFlags:
    order: Annotated[str | None, option(metavar="NAME", help="ordered (default) or unordered siblings.")] = (
        None
    )
    match: Annotated[
        str | None, option(metavar="NAME", help="induced (default) keeps parents; embedded keeps ancestors.")
    ] = None
    count: Annotated[
        str | None,
        option(metavar="NAME", help="trees (default), or roots: the nodes where a pattern occurs."),
    ] = None
    tree_col: Annotated[str | None, option(metavar="COL", help="S-expressions. Default: tree.")] = None
    labels_col: Annotated[str | None, option(metavar="COL", help="Array of labels. Default: labels.")] = None
    parents_col: Annotated[
        str | None, option(metavar="COL", help="Array of the parents' positions. Default: parents.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class DocumentFlags:
    tree_at: Annotated[
        str | None, option(metavar="NAME", help="Each XML element or JSON key of this name is a tree.")
    ] = None
    with_values: Annotated[
        bool, option("--with-values", help="Make nodes of XML attributes and text, and of JSON values.")
    ] = False


@with_groups
def trees(
    reading: InputFlags,
    documents: DocumentFlags,
    matching: TreeFlags,
    limits: LimitFlags,
    records: RecordFlags,
    running: RunFlags,
    count_only: CountOnly = False,
    plot: Plot = None,
) -> None:
    """Find the subtrees that many trees hold."""
    from patmine_dist.cli.growth import run_growth

    keywords = given(matching, limits, records)
    options = TreeOptions(**keywords)
    source = _source(reading, documents, options)
    if options.with_ids and _needs_places(source):
        keywords.setdefault("id_col", PLACE)
    run_growth(
        "subtrees",
        TreeOptions,
        keywords,
        source,
        running,
        count_only=count_only,
        plot=plot,
        shown_by=["tree"],
    )


def _source(reading: InputFlags, documents: DocumentFlags, options: TreeOptions) -> "Scan":
    """JSON holds documents, unless a flag says that it is a table."""
    source = replace(reading.source(), **given(documents))
    if source.evident_format == "jsonl" and not (source.format or options.tree_col or options.has_arrays):
        source = replace(source, format="json")
    if given(documents) and source.evident_format not in (*_DOCUMENTS, None):
        raise InputError("--tree-at and --with-values are for XML and JSON documents.")
    return source


def _needs_places(source: "Scan") -> bool:
    """Line numbers name trees only within one file of lines."""
    has_many_files = source.is_local and len(source.files()) > 1
    return source.evident_format in (_TREE_FILES if has_many_files else _DOCUMENTS)
