"""Records for a learner: one in each row, read once, and then mined or matched many times."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import sort_rows, to_arrow
from patmine_dist.engine.batches import join, pick
from patmine_dist.engine.growth.mining import mine_growth, ranking_of
from patmine_dist.engine.growth.planning import NOTHING
from patmine_dist.engine.local import LocalRunner
from patmine_dist.errors import InputError
from patmine_dist.patterns.classes.discriminative import separators
from patmine_dist.patterns.classes.families import Family
from patmine_dist.patterns.classes.marks import as_marks, marked_by_position
from patmine_dist.patterns.classes.pattern_set import PatternSet
from patmine_dist.patterns.growth import querying, read_subject
from patmine_dist.patterns.options import RecordOptions
from patmine_dist.patterns.tables import source_of

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

MOST_FEATURES = 10**6


def frequent_set(family: Family, data: Any, options: RecordOptions) -> PatternSet:
    """The frequent patterns of data in this process or on Spark, the most frequent first."""
    subject = family.subject(data, options)
    with subject.records.table.runner() as runner:
        database = read_subject(runner, subject)
        query = querying(subject, options)(database)
        alphabet, listing = mine_growth(database, query, min(options.max_patterns, MOST_FEATURES))
        found = join([NOTHING, *listing.persist("Mining").collect("Fetching the patterns")])
    found = pick(found, sort_rows(ranking_of(query.goal, found)[1]))
    columns = [*subject.decode(found, alphabet), to_arrow(found.facts["freq"])]
    return PatternSet.of(pa.Table.from_arrays(columns, [*dict(subject.fields), "freq"]), found, alphabet)


def check_one_row_each(options: RecordOptions) -> None:
    if options.key_columns:
        raise InputError(
            "A learner needs one row for each record. Gather the lines of each into arrays first."
        )


class Examples:
    def __init__(self, family: Family, data: Any, options: RecordOptions) -> None:
        check_one_row_each(options)
        if source_of(data).spark:
            raise InputError(
                "This class works in one process. For a Spark DataFrame, use ml.PatternVectorizer."
            )
        self.options = replace(options, weight_col=None, id_col=None, with_ids=True)
        self.subject = family.subject(data, self.options)
        with LocalRunner() as runner:
            self.count, self.database = self.subject.records.count(runner), read_subject(runner, self.subject)

    def holding(self, patterns: PatternSet) -> "csr_matrix":
        return patterns.holders(self.database, self.subject.grower, self.count)

    def separators(self, labels: Any, weights: Any, measure: str) -> PatternSet:
        if len(labels) != self.count:
            raise InputError(f"There are {self.count:,} records, but {len(labels):,} classes.")
        classes, marks = as_marks(np.asarray(labels), weights)
        marked = marked_by_position(self.database, marks)
        return separators(marked, self.subject, self.options, classes, measure)
