"""Count given itemsets, with Apriori's scan."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import Database, read_database
from patmine_dist.engine.dictionary import build_dictionary
from patmine_dist.engine.itemsets.apriori import count_candidates
from patmine_dist.engine.itemsets.family import encode
from patmine_dist.engine.keys import factorize, find_rows, to_arrow, to_numpy, whole
from patmine_dist.engine.runner import each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError
from patmine_dist.kernels.itemsets.baskets import Baskets, recode, starts_of, sum_rows, take
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.baskets import basket_records, is_list
from patmine_dist.patterns.options import BasketColumns
from patmine_dist.patterns.results import COUNTS, result_schema
from patmine_dist.patterns.tables import column_names, in_memory, materialised, runner_for, select


def recount_itemsets(data: Any, itemsets: Any, **keywords: Any) -> Any:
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
    own_keys = layout.keys.names if set(layout.keys.names) <= set(column_names(itemsets)) else []
    given = in_memory(select(itemsets, ["items", *own_keys], "items"))
    sets, values = _encode(whole(given["items"]), layout)
    with runner_for(data) as runner:
        database = read_database(runner, records, layout)
        census = database.census
        if own_keys:
            keys = [whole(given[field.name]).cast(field.type) for field in layout.keys]
            groups = find_rows(keys, len(given), census.keys).astype(np.int64)
        else:
            groups, rows = np.divmod(np.arange(len(census.totals) * len(given)), max(len(given), 1))
            keys, sets = [key.take(to_arrow(groups)) for key in census.keys], take(sets, rows)
        counts, totals = count_in_groups(database, sets, values, groups), np.append(census.totals, 0)[groups]
        items = pa.ListArray.from_arrays(
            to_arrow(sets.starts.astype(np.int32)), values.take(to_arrow(sets.items))
        )
        batch = pa.RecordBatch.from_arrays(
            [*keys, items, to_arrow(counts), to_arrow(counts / np.maximum(totals, 1))], schema=schema
        )
        return materialised(runner.scatter([batch]).table(schema, "Listing the counts"))


def _encode(lists: pa.Array, layout: Layout) -> tuple[Baskets, pa.Array]:
    """The itemsets as ascending numbers, and the values that those stand for."""
    if not is_list(lists.type) or lists.null_count or lists.flatten().null_count:
        raise InputError("Each itemset to count must be a list of items, without nulls.")
    lengths = to_numpy(pc.list_value_length(lists), np.int64)
    if (lengths == 0).any():
        raise InputError("An itemset to count is empty.")
    try:
        codes, values = factorize(lists.flatten().cast(layout.item))
    except pa.ArrowException as error:
        raise InputError(
            f"The itemsets hold {lists.type.value_type}, but the data's items are {layout.item}."
        ) from error
    order = pc.sort_indices(values)
    numbers = np.argsort(to_numpy(order, np.int64)).astype(np.int32)
    return recode(Baskets(starts_of(lengths), codes, lengths), numbers), values.take(order)


def count_in_groups(database: Database, sets: Baskets, values: pa.Array, groups: Int64s) -> Int64s:
    """The count of each set of `values` in its group of the census, which may be -1."""
    census = database.census
    wanted = (find_rows([census.values], len(census.values), [values]) >= 0)[census.entry_values]
    dictionary = build_dictionary(census, np.ones_like(census.totals), wanted, np.zeros_like(wanted))
    numbers = find_rows([values], len(values), [dictionary.values])[sets.items]
    names = dictionary.find_names(np.repeat(groups, sets.lengths), numbers)
    present = np.flatnonzero(sum_rows(sets, names < 0) == 0)
    stores = database.blocks.map(each(partial(encode, dictionary)))
    counts, most = np.zeros(len(groups), np.int64), current_tuning().candidates
    for first in range(0, len(present), most):
        chunk = present[first : first + most]
        candidates = recode(take(sets._replace(items=names), chunk), dictionary.ranks)
        counts[chunk] = count_candidates(
            stores, candidates, len(dictionary.names), "Counting the given itemsets"
        )
    return counts
