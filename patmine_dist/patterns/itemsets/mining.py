"""Frequent itemsets."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import find_rows, to_arrow
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import Database, read_database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.groups import mine_groups
from patmine_dist.engine.itemsets.covers import with_covers
from patmine_dist.engine.itemsets.mining import Query, count_by_size, mine_itemsets, relevant
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.provenance import Provenance, with_provenance
from patmine_dist.engine.runner import each
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.itemsets.miner import Goal
from patmine_dist.patterns.baskets import basket_records, item_values
from patmine_dist.patterns.options import MAX_PATTERNS, ItemsetOptions, as_list
from patmine_dist.patterns.results import COUNTS, SIZES, result_schema, sink_for, size_rows, streamed
from patmine_dist.patterns.tables import source_of


def frequent_itemsets(data: Any, **keywords: Any) -> Any:
    """Find the sets of items that occur together often, as the columns `items`, `freq` and `support`.

    A Spark DataFrame, or a scan on a session, is mined on its cluster and gives a DataFrame, which
    `unpersist()` frees. Any other scan, a PyArrow, pandas or Polars table, or a list of baskets, is
    mined in this process and gives a `pyarrow.Table`. Rows come in no particular order.

    Keywords:
        min_support, min_count, top_k: thresholds. Give at least one; all that are given hold.
        min_len, max_len: limits on the number of items.
        kind: "all", "closed", "maximal" or "generators".
        algorithm: "auto", "apriori", "fpgrowth", "eclat", "lcm" or "sql". The rows are the same.
        items_col: the list column, when each row is a basket (default "items").
        basket_col, item_col: the columns, when each row is a line item.
        group_by: columns whose groups are mined apart, each with its own total.
        weight_col: how many baskets each basket stands for.
        require, exclude: items that every result holds, and items to leave out of the data.
        with_baskets, id_col: add a column `baskets` with the ids of the baskets that hold each set.
        max_patterns: the call fails rather than list more results (default 10^9).
        output, overwrite: write a Parquet folder, and give a DataFrame or a PyArrow dataset over it.

    >>> frequent_itemsets([["tea", "milk"], ["tea"]], min_count=2).to_pylist()
    [{'items': ['tea'], 'freq': 2, 'support': 1.0}]
    """
    options = ItemsetOptions(**keywords)
    sink, (records, layout) = (
        sink_for(data, options.output, options.overwrite),
        basket_records(data, options, with_ids=options.with_baskets),
    )
    schema, query_of = (
        with_provenance(itemset_schema(layout), _provenance(options)),
        querying(layout, options),
    )
    if options.algorithm == "sql":
        return sink.write_frame(_in_sql(data, layout, options).itemsets(schema))

    def mine(database: Database) -> Listing[pa.RecordBatch]:
        return list_itemsets(database, query_of(database), limit, schema)

    limit = options.max_patterns
    with records.table.runner() as runner:
        return sink.write(runner, mine_groups(read_database(runner, records, layout), mine, limit), schema)


def stream_itemsets(data: Any, **keywords: Any) -> Any:
    """As `frequent_itemsets`, but in process it gives a `pyarrow.RecordBatchReader`, for results larger
    than memory.
    """
    return frequent_itemsets(data, **streamed(keywords))


def _provenance(options: ItemsetOptions) -> Provenance:
    """What decides whether rules can be drawn from the result."""
    lengths = {"min_len": int(options.min_len), "max_len": options.max_len and int(options.max_len)}
    rows = {"rows": None} if options.kind == "closed" else {}
    return {"kind": options.kind, **lengths, "require": bool(as_list(options.require)), **rows}


def itemset_schema(layout: Layout) -> pa.Schema:
    ids = [("baskets", pa.list_(layout.id))] if layout.id else []
    return result_schema(layout, [("items", pa.list_(layout.item)), *COUNTS, *ids])


def list_itemsets(database: Database, query: Query, limit: int, schema: pa.Schema) -> Listing[pa.RecordBatch]:
    database = relevant(database, query)
    dictionary, found = mine_itemsets(database, query, limit)
    decode = partial(_decode, dictionary, schema)
    if not database.layout.id:
        return found.map(each(decode))
    return Listing(with_covers(database, dictionary, found.persist("Mining")).map(partial(starmap, decode)))


def count_itemsets(data: Any, **keywords: Any) -> Any:
    """Count the itemsets of each `size` without listing them.

    `patterns` is exact decimal text, however large. The keywords are those of `frequent_itemsets`,
    but `max_patterns` does not limit the count.

    >>> count_itemsets([range(200)], min_count=1, min_len=100, max_len=100)["patterns"][0].as_py()[:12]
    '905485146561'
    """
    options = ItemsetOptions(**keywords)
    sink, (records, layout) = sink_for(data, options.output, options.overwrite), basket_records(data, options)
    schema, query_of = result_schema(layout, SIZES), querying(layout, options)
    if options.algorithm == "sql":
        return sink.write_frame(_in_sql(data, layout, options).sizes(schema.names))

    def count(database: Database) -> Listing[pa.RecordBatch]:
        return size_rows(database, count_by_size(database, query_of(database)), schema)

    with records.table.runner() as runner:
        rows = mine_groups(read_database(runner, records, layout), count, MAX_PATTERNS)
        return sink.write(runner, rows, schema, "Listing the counts")


def constraints(layout: Layout, options: ItemsetOptions) -> tuple[pa.Array, pa.Array]:
    required = item_values("require", options.require, layout.item)
    excluded = item_values("exclude", options.exclude, layout.item)
    if (find_rows([required], len(required), [excluded]) >= 0).any():
        raise InputError(f"An item is in both {option('require')} and {option('exclude')}.")
    return required, excluded


def querying(layout: Layout, options: ItemsetOptions) -> Callable[[Database], Query]:
    """Check the options now. Their query depends on the totals of the database."""
    required, excluded = constraints(layout, options)
    max_len, min_counts = min(options.max_len or Goal().max_len, Goal().max_len), options.min_counts
    goal = Goal(options.kind, options.algorithm, int(options.min_len), int(max_len), int(options.top_k or 0))

    def query_of(database: Database) -> Query:
        counts = np.array(min_counts(database.item_counts.totals.tolist()), np.int64)
        return Query(goal, counts, required, excluded)

    return query_of


def _decode(dictionary: Dictionary, schema: pa.Schema, sets: Baskets, *ids: pa.Array) -> pa.RecordBatch:
    groups = dictionary.group_of(sets)
    counts = to_arrow(sets.weights), to_arrow(sets.weights / dictionary.totals[groups])
    columns = [*dictionary.key_columns(groups), dictionary.item_lists(sets), *counts, *ids]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _in_sql(data: Any, layout: Layout, options: ItemsetOptions) -> Any:
    if not (source := source_of(data)).spark:
        raise InputError("The algorithm sql runs on Spark only. Pass a Spark DataFrame, or choose auto.")
    from patmine_dist.patterns.itemsets.in_sql import SqlMiner

    return SqlMiner(source.to_frame(options.columns), options, *constraints(layout, options))
