"""`patmine discriminate`"""

import sys
from dataclasses import dataclass
from typing import Annotated, Any

from patmine_dist.cli.graphs import GraphFlags
from patmine_dist.cli.options import BasketFlags, InputFlags, LimitFlags, RunFlags, given, option, with_groups
from patmine_dist.cli.sequences import SequenceFlags
from patmine_dist.cli.trees import TreeFlags
from patmine_dist.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ClassFlags:
    label_col: Annotated[
        str | None, option(metavar="COL", help="The class of each record: one of two values.")
    ] = None
    classes: Annotated[
        str | None, option(metavar="FILE", help="Or a file with one class per line, in the records' order.")
    ] = None
    measure: Annotated[str | None, option(metavar="NAME", help="chi2 (default), entropy, gini or error.")] = (
        None
    )
    family: Annotated[
        str | None,
        option(metavar="NAME", help="itemsets, sequences, trees or graphs. Default: by the columns."),
    ] = None
    top_k: Annotated[int | None, option(metavar="K", help="Keep the K best. Default: 10.")] = None
    weight_col: Annotated[
        str | None, option(metavar="COL", help="Each record's weight; may be fractional.")
    ] = None


@with_groups
def discriminate(
    reading: InputFlags,
    limits: LimitFlags,
    baskets: BasketFlags,
    events: SequenceFlags,
    trees: TreeFlags,
    graphs: GraphFlags,
    classes: ClassFlags,
    running: RunFlags,
) -> None:
    """Find the patterns that best tell two classes apart."""
    from patmine_dist.cli.graphs import graph_inputs
    from patmine_dist.cli.job import Job
    from patmine_dist.formats.readers.lines import LINE_COLUMN
    from patmine_dist.patterns.classes.discriminative import discriminative_patterns
    from patmine_dist.patterns.classes.families import family_of
    from patmine_dist.patterns.graphs.options import GraphOptions

    keywords = given(limits, baskets, events, trees, graphs)
    scoring: dict[str, Any] = {
        name: getattr(classes, name) for name in ("label_col", "measure") if getattr(classes, name)
    }
    if bool(classes.label_col) == bool(classes.classes):
        raise InputError("Give either --label-col or --classes.")
    if classes.classes:
        scoring["classes"] = _read_classes(classes.classes)
    source, edges = graph_inputs(reading, GraphOptions(**given(graphs), top_k=1))
    job = Job(source, running, beside=edges)

    def mine(data: Any, edges: Any, sink: Any) -> Any:
        family = family_of(classes.family, keywords, data).name
        if classes.classes and data.has_line_numbers and len(data.files()) == 1:
            keywords.setdefault("id_col", LINE_COLUMN)
        tables = {"edges": edges} if edges else {}
        return discriminative_patterns(data, family=family, **scoring, **keywords | tables, output=sink)

    job.run(mine, sys.maxsize, ranked_by="score", then_by=lambda names: names[: names.index("freq")])


def _read_classes(path: str) -> list[str]:
    from patmine_dist.formats.reading import read_table

    lines = read_table(path, "items", format="baskets", delimiter="tab")["items"].to_pylist()
    return ["\t".join(fields) for fields in lines]
