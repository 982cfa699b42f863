"""Frequent subtrees."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import is_list, to_arrow, with_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.item_counts import check_weights
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.trees.grower import TreeGrower
from patmine_dist.kernels.trees.state import LOW, depths_of
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.growth import Subject, count_patterns, list_patterns
from patmine_dist.patterns.records import gather_records, record_columns
from patmine_dist.patterns.results import streamed
from patmine_dist.patterns.tables import column_names, plain_type
from patmine_dist.patterns.trees.options import TREE, TreeOptions
from patmine_dist.patterns.trees.text import from_arrays, from_text, to_text


def frequent_subtrees(data: Any, **keywords: Any) -> Any:
    """Find the labelled, rooted trees that many trees hold, as `tree`, `freq` and `support`.

    The data and the result are where they are for `frequent_itemsets`. `tree` is an S-expression.

    Keywords:
        min_support, min_count, top_k: thresholds. Give at least one; all that are given hold.
        min_len, max_len: limits on the number of nodes.
        kind: "all", "closed" or "maximal".
        order: "ordered", or "unordered" if the order of siblings does not matter.
        match: "induced" keeps parent and child, and "embedded" keeps ancestry.
        count: "trees", or "roots" for the nodes at which a pattern occurs.
        tree_col: the column of S-expressions (default "tree").
        labels_col, parents_col: or the arrays of labels and of parents' positions ("labels", "parents").
        group_by, weight_col, max_patterns: as for itemsets.
        with_ids, id_col: add a column `ids` with the trees that hold each pattern.

    >>> frequent_subtrees(["(a(b)(c))", "(a(d(b)))"], min_count=2, min_len=2, match="embedded").to_pylist()
    [{'tree': '(a(b))', 'freq': 2, 'support': 1.0}]
    """
    options = TreeOptions(**keywords)
    return list_patterns(data, subtree_subject(data, options), options)


def stream_subtrees(data: Any, **keywords: Any) -> Any:
    """As `frequent_subtrees`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return frequent_subtrees(data, **streamed(keywords))


def count_subtrees(data: Any, **keywords: Any) -> Any:
    """Count the frequent subtrees of each `size` without listing them."""
    options = TreeOptions(**keywords)
    return count_patterns(data, subtree_subject(data, options), options)


def subtree_subject(data: Any, options: TreeOptions) -> Subject:
    options = options.for_columns(lambda: column_names(data))
    table = record_columns(data, options)
    _check_types(table.schema, options)
    records, layout = gather_records(table, options, pa.string(), "trees")
    is_ordered, is_embedded = options.order == "ordered", options.match == "embedded"
    sorts_siblings = is_embedded and not is_ordered and options.kind != "all"
    grower = TreeGrower(is_ordered, is_embedded, options.count == "roots", sorts_siblings)
    flatten = partial(_flatten, grower.counts_roots)
    return Subject(records, layout, flatten, grower, [(TREE, pa.string())], decode_subtrees)


def _check_types(schema: pa.Schema, options: TreeOptions) -> None:
    names = options.part_columns
    types = [plain_type(schema.field(name).type) for name in names]
    if not options.has_arrays:
        if types[0] not in (pa.string(), pa.large_string()):
            raise InputError(
                f"The column {names[0]!r} must hold an S-expression such as (a(b)(c)) for each tree, not "
                f"{types[0]}. For arrays, give {option('labels_col')} and {option('parents_col')}."
            )
        return
    if not is_list(types[0]):
        raise InputError(
            f"The column {names[0]!r} must hold an array of labels for each tree, not {types[0]}."
        )
    scalar_type(names[0], types[0].value_type)
    position = plain_type(types[1].value_type) if is_list(types[1]) else pa.null()
    if not (pa.types.is_integer(position) or pa.types.is_floating(position) or position == pa.string()):
        raise InputError(
            f"The column {names[1]!r} must hold an array of whole numbers for each tree, not {types[1]}."
        )


def _flatten(counts_roots: bool, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    parts = batch["items"].flatten()
    trees = from_text(*parts) if len(parts) == 1 else from_arrays(*parts)
    columns = with_lists(parts[0], trees.starts, items=trees.labels, links=to_arrow(trees.depths))
    if counts_roots:
        columns["weight"] = sizes = to_arrow(np.diff(trees.starts))
        if "weight" in batch.schema.names:
            weights = batch["weight"].cast(pa.float64(), safe=False)
            totals = pc.multiply(weights, sizes)
            check_weights(0, pc.sum(pc.abs(totals)).as_py() or 0)
            columns["weight"] = totals.cast(pa.int64())
    return columns


def decode_subtrees(found: Found, alphabet: Alphabet) -> list[pa.Array]:
    starts, steps = found.codes
    numbers = alphabet.value_numbers(np.repeat(found.facts["group"], found.codes.lengths), steps & LOW)
    return [to_text(starts, depths_of(steps), numbers.astype(np.int64), alphabet.dictionary.values)]
