"""From baskets to segments."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import cast, decoded, factorize_rows, find_rows, whole
from patmine_dist.engine.batches import fold
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.runner import each
from patmine_dist.engine.sinks import ToCaller
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError, option
from patmine_dist.ml.segments.assignment import assign
from patmine_dist.ml.segments.describing import Segmentation, describe
from patmine_dist.ml.segments.options import SegmentOptions
from patmine_dist.ml.segments.profiles import count_in_batches
from patmine_dist.patterns.baskets import basket_records, scalar_type
from patmine_dist.patterns.itemsets.mining import frequent_itemsets
from patmine_dist.patterns.itemsets.recount import recount_itemsets
from patmine_dist.patterns.options import BasketColumns
from patmine_dist.patterns.results import deliver, result_schema
from patmine_dist.patterns.tables import free, in_memory, select

TABLES = ("members", "segments", "patterns", "matches")


def find_segments(data: Any, itemsets: Any = None, **keywords: Any) -> Segmentation:
    """Cluster the stores or customers in `group_by` by the share of their baskets that holds each pattern.

    The patterns are `itemsets`, or are mined from all baskets with the keywords of `frequent_itemsets`
    (default: the 200 most frequent). Read the result's `hopkins` first: near 0.5, there are no clusters.
    Its tables are Spark DataFrames if `data` is one.

    Keywords:
        method: "kmeans" (default), "dbscan", "single" or "complete".
        k: the number of segments. Default: from 2 to 8, by the silhouette.
        eps, min_samples: DBSCAN's radius (default: from the data) and least neighbourhood (default 4).
        min_baskets: leave out members with fewer baskets.
        label_col: each member's known class, to measure the segments against.
        patterns_per_segment: how many distinguishing patterns to list (default 10).
        seed: for all that is drawn at random (default 0).
    """
    options = SegmentOptions(**keywords)
    if itemsets is not None and (unused := sorted(keywords.keys() & options.mining_keywords.keys())):
        raise InputError(f"{option(unused[0])} is for mining itemsets, and the itemsets are given.")
    records, layout = basket_records(data, BasketColumns(**options.basket_keywords))
    result_schema(layout, [("segment", pa.int32()), ("baskets", pa.int64())])
    known = _known_labels(data, layout, options.label_col) if options.label_col else None
    fields = {"items": pa.list_(layout.item)} | {
        f"key{place}": key.type for place, key in enumerate(layout.keys)
    }
    schema = pa.schema(fields | ({"weight": pa.int64()} if options.weight_col else {}))
    with records.table.runner() as runner:
        batches = records.read(runner).map(each(lambda batch: decoded(batch.select(schema.names), schema)))
        baskets = LazyTable(schema, lambda _: batches, runner.spark)
        patterns = _patterns(baskets, itemsets, layout, options)
        if runner.spark:
            from patmine_dist.ml.segments.on_spark import assign_on_spark

            found = assign_on_spark(runner, baskets.to_frame(), layout.keys, patterns, options)
        else:
            found = assign(count_in_batches(layout.keys, patterns, batches), options)
    result = describe(
        found, patterns, options.patterns_per_segment, _labels_of(found.keys, *known) if known else None
    )
    tables = {name: table for name in TABLES if (table := getattr(result, name)) is not None}
    return result._replace(**{name: deliver(data, table, ToCaller()) for name, table in tables.items()})


def _patterns(records: LazyTable, itemsets: Any, layout: Layout, options: SegmentOptions) -> pa.Array:
    """Distinct itemsets, the shorter and then the smaller first."""
    weight = "weight" if options.weight_col else None
    if itemsets is None:
        found = frequent_itemsets(records, weight_col=weight, **options.mining_keywords)
    else:
        found = recount_itemsets(records, itemsets, weight_col=weight)
    try:
        distinct = set(map(tuple, in_memory(found)["items"].to_pylist()))
    finally:
        free(found)
    if not distinct:
        raise InputError("There is no pattern to compare: the baskets are empty, or the threshold too high.")
    return pa.array(sorted(distinct, key=lambda items: (len(items), items)), pa.list_(layout.item))


def _known_labels(data: Any, layout: Layout, label_col: str) -> tuple[list[pa.Array], pa.Array]:
    """The keys of the members that have a label, and those labels."""
    names = [*layout.keys.names, label_col]
    table = select(data, names)
    types = [scalar_type(name, table.schema.field(name).type) for name in names]

    def distinct_rows(parts: Iterable[list[pa.Array]]) -> list[pa.Array]:
        def merged(waiting: list[list[pa.Array]]) -> list[pa.Array]:
            columns = [pa.concat_arrays(column) for column in zip(*waiting, strict=True)]
            return factorize_rows(columns, len(columns[0]))[1]

        return fold(parts, merged, lambda columns: len(columns[0]), [pa.nulls(0, kind) for kind in types])

    with table.runner() as runner:
        columns = table.read(runner).map(each(lambda batch: list(map(cast, map(batch.column, names), types))))
        *keys, labels = columns.reduce(distinct_rows, "Reading the labels")
    keys, labels = [key.filter(labels.is_valid()) for key in keys], labels.drop_null()
    members, distinct, count = factorize_rows(keys, len(labels))
    if count < len(labels):
        member = ", ".join(repr(key[np.bincount(members).argmax()].as_py()) for key in distinct)
        raise InputError(
            f"The column {label_col!r} must hold one label for each member, but {member} has more."
        )
    return keys, labels


def _labels_of(members: pa.Table, keys: list[pa.Array], labels: pa.Array) -> pa.Array:
    rows = find_rows(list(map(whole, members.columns)), len(members), keys)
    if (rows < 0).all():
        raise InputError(f"No member has a label in {option('label_col')}.")
    return labels.take(pa.array(rows, mask=rows < 0))
