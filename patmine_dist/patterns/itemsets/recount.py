"""Count given itemsets, with Apriori's scan."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import factorize, find_rows, is_list, to_arrow, to_numpy, whole
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import read_database
from patmine_dist.engine.dictionary import Dictionary, build_dictionary
from patmine_dist.engine.item_counts import ItemCounts
from patmine_dist.engine.itemsets.apriori import recount
from patmine_dist.engine.listing import Listing
from patmine_dist.errors import InputError
from patmine_dist.kernels.itemsets.baskets import Baskets, recode, starts_of, sum_rows, take
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns
from patmine_dist.patterns.results import COUNTS, result_schema, sink_for
from patmine_dist.patterns.tables import as_type, column_names, select


class Given(NamedTuple):
    sets: Baskets  # of positions in `values`
    values: pa.Array
    groups: Int64s  # among the item counts, or -1
    keys: list[pa.Array]


def recount_itemsets(
    data: Any, itemsets: Any, *, output: Any = None, overwrite: bool = False, **keywords: Any
) -> Any:
    """Count the given itemsets in `data`, frequent or not, as the columns `items`, `freq` and `support`.

    `itemsets` is a list of itemsets, or a table with the column `items`, such as an earlier result.
    The keywords are those of `frequent_itemsets` that name columns. With `group_by`, each itemset is
    counted in every group, or only in its own if `itemsets` has the group columns too.

    >>> recount_itemsets([["tea", "milk"], ["tea"]], [["tea", "milk"], ["jam"]])["freq"].to_pylist()
    [1, 0]
    """
    columns = BasketColumns(**keywords)
    records, layout = basket_records(data, columns)
    schema = result_schema(layout, [("items", pa.list_(layout.item)), *COUNTS])
    sink = sink_for(data, output, overwrite)
    with records.table.runner() as runner:
        database = read_database(runner, records, layout)
        given = given_itemsets(itemsets, layout, database.item_counts)
        dictionary, named, present = name_sets(database.item_counts, given)
        counts, totals = (
            np.zeros(len(given.groups), np.int64),
            np.append(database.item_counts.totals, 0)[given.groups],
        )
        counts[present] = recount(database, dictionary, named)
        items = pa.ListArray.from_arrays(
            to_arrow(given.sets.starts.astype(np.int32)), given.values.take(to_arrow(given.sets.items))
        )
        arrays = [*given.keys, items, to_arrow(counts), to_arrow(counts / np.maximum(totals, 1))]
        batch = pa.RecordBatch.from_arrays(arrays, schema=schema)
        return sink.write(runner, Listing(runner.local.scatter([batch])), schema, "Listing the counts")


def given_itemsets(itemsets: Any, layout: Layout, item_counts: ItemCounts) -> Given:
    own_keys = layout.keys.names if set(layout.keys.names) <= set(column_names(itemsets)) else []
    table = select(itemsets, ["items", *own_keys], "items", {"items": "list"}).collect()
    sets, values = _encode(whole(table["items"]), layout)
    if own_keys:
        keys = [as_type(field.name, whole(table[field.name]), field.type) for field in layout.keys]
        return Given(sets, values, find_rows(keys, len(table), item_counts.keys).astype(np.int64), keys)
    groups, rows = np.divmod(np.arange(len(item_counts.totals) * len(table)), max(len(table), 1))
    return Given(take(sets, rows), values, groups, [key.take(to_arrow(groups)) for key in item_counts.keys])


def _encode(lists: pa.Array, layout: Layout) -> tuple[Baskets, pa.Array]:
    """The itemsets as ascending numbers, and the values that those stand for."""
    if not is_list(lists.type) or lists.null_count or lists.flatten().null_count:
        raise InputError("Each itemset to count must be a list of items, without nulls.")
    lengths = to_numpy(pc.list_value_length(lists), np.int64)
    if (lengths == 0).any():
        raise InputError("An itemset to count is empty.")
    codes, values = factorize(as_type("items", lists.flatten(), layout.item))
    order = pc.sort_indices(values)
    numbers = np.argsort(to_numpy(order, np.int64)).astype(np.int32)
    return recode(Baskets(starts_of(lengths), codes, lengths), numbers), values.take(order)


def name_sets(item_counts: ItemCounts, given: Given) -> tuple[Dictionary, Baskets, Int64s]:
    """A dictionary of the given items, and the sets whose items all occur in their group, with their rows."""
    wanted = (find_rows([item_counts.values], len(item_counts.values), [given.values]) >= 0)[
        item_counts.entry_values
    ]
    dictionary = build_dictionary(
        item_counts, np.ones_like(item_counts.totals), wanted, np.zeros_like(wanted)
    )
    numbers = find_rows([given.values], len(given.values), [dictionary.values])[given.sets.items]
    named = given.sets._replace(
        items=dictionary.find_ids(np.repeat(given.groups, given.sets.lengths), numbers)
    )
    present = np.flatnonzero(sum_rows(named, named.items < 0) == 0)
    return dictionary, take(named, present), present
