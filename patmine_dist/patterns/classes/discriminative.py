"""The patterns that best tell two classes apart."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import to_arrow, to_numpy
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.discriminating import best_separators
from patmine_dist.engine.listing import too_many_patterns
from patmine_dist.engine.tables import check_columns
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth import scores
from patmine_dist.patterns.classes.families import Family, family_of
from patmine_dist.patterns.classes.marks import (
    MARK,
    Classes,
    as_marks,
    classes_in,
    marked_by_position,
    with_marks,
    with_numbered_ids,
)
from patmine_dist.patterns.classes.pattern_set import PatternSet
from patmine_dist.patterns.graphs.objects import as_table
from patmine_dist.patterns.graphs.options import GraphOptions
from patmine_dist.patterns.growth import Flatten, Subject, querying, read_subject
from patmine_dist.patterns.options import RecordOptions, as_names, check_choice
from patmine_dist.patterns.results import deliver, sink_for
from patmine_dist.patterns.tables import column_names, select, source_of

MEASURES = {"chi2": scores.CHI2, "entropy": scores.ENTROPY, "gini": scores.GINI, "error": scores.ERROR}
DEFAULT_TOP_K = 10


def discriminative_patterns(
    data: Any, *, output: Any = None, overwrite: bool = False, **keywords: Any
) -> Any:
    """Find the `top_k` patterns (default 10) that best separate two classes, best first.

    The columns are the family's own, `freq`, `freq_<class>` for each class, and `score`. The data and
    the result are where they are for `frequent_itemsets`.

    Keywords:
        label_col: the column with each record's class.
        classes: or the classes themselves, in the order of the records' ids.
        measure: "chi2" (default), "entropy", "gini" or "error". The score is the gain over using no pattern.
        weight_col: each record's weight, which may be fractional.
        family: "itemsets", "sequences", "trees" or "graphs", if the columns and keywords do not tell.
        min_support, min_count, min_len, max_len: optional limits. No threshold is needed.
        The family's own keywords for columns and matching.

    >>> shop = {"items": [["tea", "jam"], ["tea"], ["jam"]], "returned": [True, True, False]}
    >>> discriminative_patterns(shop, label_col="returned", top_k=1).to_pylist()
    [{'items': ['tea'], 'freq': 2, 'freq_False': 0, 'freq_True': 2, 'score': 3.0}]
    """
    sink = sink_for(data, output, overwrite)
    return deliver(data, find_discriminative(data, **keywords).table, sink)


def find_discriminative(
    data: Any,
    *,
    label_col: str | None = None,
    classes: Sequence[Any] | None = None,
    measure: str = "chi2",
    family: str | None = None,
    **keywords: Any,
) -> PatternSet:
    check_choice("measure", measure, list(MEASURES))
    if (label_col is None) == (classes is None):
        raise InputError(f"Give either {option('label_col')} or {option('classes')}.")
    chosen = family_of(family, keywords, data)
    options = scoring_options(chosen, keywords)
    with source_of(data).runner() as runner:
        if classes is None:
            found_classes, subject = _marked_subject(chosen, data, options, str(label_col))
            return separators(read_subject(runner, subject), subject, options, found_classes, measure)
        if options.weight_col:
            raise InputError(
                f"{option('weight_col')} needs the classes in a column too: give {option('label_col')}."
            )
        found_classes, marks = as_marks(classes)
        subject = chosen.subject(data, replace(options, with_ids=True))
        database, ids = with_numbered_ids(read_subject(runner, subject))
        if not (options.id_col or options.key_columns) and subject.records.count(runner) == len(marks):
            marks = marks[to_numpy(ids, np.int64)]  # the ids are positions, and leave out null records
        if len(ids) != len(marks):
            raise InputError(
                f"There are {len(ids):,} {subject.layout.noun}, but {len(marks):,} {option('classes')}."
            )
        return separators(marked_by_position(database, marks), subject, options, found_classes, measure)


def scoring_options(family: Family, keywords: dict[str, Any]) -> RecordOptions:
    if keywords.get("kind", "all") != "all" or keywords.get("with_ids"):
        raise InputError(f"Discriminating patterns take neither {option('kind')} nor {option('with_ids')}.")
    return family.options(
        keywords | {"top_k": DEFAULT_TOP_K if keywords.get("top_k") is None else keywords["top_k"]}
    )


def separators(
    database: Database, subject: Subject, options: RecordOptions, classes: Classes, measure: str
) -> PatternSet:
    """The ids in the database must be the records' marks."""
    query = querying(subject, options)(database)
    query = query._replace(goal=query.goal._replace(with_holders=False, measure=MEASURES[measure]))
    alphabet, found, goal = best_separators(database, query)
    if len(found.facts) > options.max_patterns:
        raise too_many_patterns(options.max_patterns)

    def weight(marks: Any) -> Any:
        return marks / classes.scale if classes.scale else marks

    negative, positive = found.facts["negative"], found.facts["positive"]
    gains = scores.gains(goal.measure, positive, negative, *goal.classes)
    counts = [
        found.facts["freq"],
        weight(negative),
        weight(positive),
        gains * (weight(sum(goal.classes)) if measure == "chi2" else 1),
    ]
    names = [
        *dict(subject.fields),
        "freq",
        *(f"freq_{label}" for label in classes.labels.to_pylist()),
        "score",
    ]
    table = pa.Table.from_arrays([*subject.decode(found, alphabet), *map(to_arrow, counts)], names)
    return PatternSet.of(table, found, alphabet)


def _marked_subject(
    family: Family, data: Any, options: RecordOptions, label_col: str
) -> tuple[Classes, Subject]:
    """The marks take the place of weights on their way in, so all lines of a record must agree on them."""
    weight_col, changes = options.weight_col, dict[str, Any](weight_col=MARK)
    options = options.for_columns(lambda: column_names(data))
    if isinstance(options, GraphOptions):
        data = as_table(data, replace(options, id_col=None if options.key_columns else label_col))
    types = options.column_types | dict.fromkeys(as_names(weight_col), "number")
    table = select(data, [*options.columns, label_col], options.part_columns[0], types)
    classes = classes_in(table, label_col, weight_col)
    if (edges := getattr(options, "edges", None)) is not None:
        names = source_of(edges).spelled_as([*table.column_names, *getattr(options, "edge_columns", ())])
        check_columns([label_col], names)
        changes["edges"] = with_marks(select(edges, names, types=types), classes, label_col, weight_col)
    subject = family.subject(with_marks(table, classes, label_col, weight_col), replace(options, **changes))
    flatten = partial(_marks_as_ids, subject.flatten, classes.scale is None)
    return classes, subject._replace(flatten=flatten, layout=subject.layout._replace(id=pa.int64()))


def _marks_as_ids(flatten: Flatten, are_whole: bool, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    marks = pc.if_else(pc.is_null(batch["items"]), 0, batch["weight"])
    if marks.null_count:
        raise InputError("The lines of one record differ in their class or weight.")
    return flatten(batch) | {
        "id": marks,
        "weight": pc.abs(marks) if are_whole else to_arrow(np.ones(len(batch), np.int64)),
    }
