"""What the miners of all growing families share: read the records, run the pipeline, and form the result."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import batch_of, columns_of, to_arrow
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import Database, read_database
from patmine_dist.engine.groups import mine_groups
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.growth.mining import Query, count_growth, mine_growth
from patmine_dist.engine.itemsets import mining as itemset_mining
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.runner import Runner, each
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.walker import Found, Goal
from patmine_dist.kernels.itemsets import miner
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.itemsets import mining as itemsets
from patmine_dist.patterns.options import MAX_PATTERNS, RecordOptions
from patmine_dist.patterns.results import COUNTS, SIZES, result_schema, sink_for, size_rows

Flatten = Callable[[pa.RecordBatch], dict[str, pa.Array]]
Decode = Callable[[Found, Alphabet], list[pa.Array]]


class Subject(NamedTuple):
    """A caller's data, and what its family does with it. The two functions run in tasks."""

    records: RecordTable  # as `gather_records` gives
    layout: Layout
    flatten: Flatten  # gives the lists `items` (labels) and `links`, and any other column that changes
    grower: Grower
    fields: list[tuple[str, pa.DataType]]  # the columns that show a pattern
    decode: Decode  # gives those columns
    has_support: bool = True
    pack: Callable[[Runner, RecordTable, Layout], Database] = read_database  # of the flattened records
    # The same patterns as the itemsets of other baskets, where those can be had at the given thresholds.
    as_baskets: Callable[[Database, Int64s], Database | None] = lambda _database, _min_counts: None


def list_patterns(data: Any, subject: Subject, options: RecordOptions) -> Any:
    """What the sink gives: by default a DataFrame, or a `pyarrow.RecordBatchReader`."""
    layout, sink = subject.layout, sink_for(data, options.output, options.overwrite)
    listed = [("ids", pa.list_(layout.id))] if layout.id else []
    schema = result_schema(layout, [*subject.fields, *COUNTS[: 1 + subject.has_support], *listed])
    decode, as_baskets, limit = subject.decode, subject.as_baskets, options.max_patterns
    query_of = querying(subject, options)

    def mine(database: Database) -> Listing[pa.RecordBatch]:
        query = query_of(database)
        if baskets := as_baskets(database, query.min_counts):
            return itemsets.list_itemsets(baskets, _itemset_query(layout, query), limit, schema)
        alphabet, found = mine_growth(database, query, limit)
        return found.map(each(partial(_result_rows, decode, alphabet, schema)))

    with subject.records.table.runner() as runner:
        return sink.write(runner, mine_groups(read_subject(runner, subject), mine, limit), schema)


def count_patterns(data: Any, subject: Subject, options: RecordOptions) -> Any:
    layout, sink = subject.layout._replace(id=None), sink_for(data, options.output, options.overwrite)
    schema, as_baskets, query_of = (
        result_schema(layout, SIZES),
        subject.as_baskets,
        querying(subject, options),
    )

    def count(database: Database) -> Listing[pa.RecordBatch]:
        query = query_of(database)
        if baskets := as_baskets(database, query.min_counts):
            return size_rows(
                database, itemset_mining.count_by_size(baskets, _itemset_query(layout, query)), schema
            )
        return size_rows(database, count_growth(database, query), schema)

    with subject.records.table.runner() as runner:
        rows = mine_groups(read_subject(runner, subject._replace(layout=layout)), count, MAX_PATTERNS)
        return sink.write(runner, rows, schema, "Listing the counts")


def read_subject(runner: Runner, subject: Subject) -> Database:
    flatten = subject.flatten
    flattened = subject.records.map(lambda batch: batch_of(columns_of(batch) | flatten(batch)))
    return subject.pack(runner, flattened, subject.layout)


def querying(subject: Subject, options: RecordOptions) -> Callable[[Database], Query]:
    """The query for a database. The function holds no data, so a task can call it."""
    max_len, grower = min(options.max_len or Goal().max_len, Goal().max_len), subject.grower
    goal = Goal(options.kind, int(options.min_len), int(max_len), int(options.top_k or 0))
    min_counts = options.min_counts

    def query_of(database: Database) -> Query:
        counts = np.array(min_counts(database.item_counts.totals.tolist()), np.int64)
        return Query(grower, goal._replace(with_holders=database.layout.id is not None), counts)

    return query_of


def _itemset_query(layout: Layout, query: Query) -> itemset_mining.Query:
    goal, no_items = query.goal, pa.nulls(0, layout.item)
    same_goal = miner.Goal(goal.kind, "auto", goal.min_len, goal.max_len, goal.top_k)
    return itemset_mining.Query(same_goal, query.min_counts, no_items, no_items)


def _result_rows(decode: Decode, alphabet: Alphabet, schema: pa.Schema, found: Found) -> pa.RecordBatch:
    dictionary, groups, counts = alphabet.dictionary, found.facts["group"], found.facts["freq"]
    columns = [*dictionary.key_columns(groups), *decode(found, alphabet), to_arrow(counts)]
    if "support" in schema.names[len(columns) :]:
        columns.append(to_arrow(counts / dictionary.totals[groups]))
    if found.ids is not None:
        columns.append(found.ids)
    return pa.RecordBatch.from_arrays(columns, schema=schema)
