"""What mining would do and cost, found without mining."""

from typing import Any

import pyarrow as pa

from patmine_dist.engine.database import read_database
from patmine_dist.engine.itemsets.estimate import MOST_LEVELS, estimate_sizes
from patmine_dist.engine.itemsets.mining import planned_search, relevant
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.itemsets.mining import querying
from patmine_dist.patterns.options import ItemsetOptions


def explain_itemsets(data: Any, **keywords: Any) -> pa.Table:
    """The plan of a `frequent_itemsets` call, as a `pyarrow.Table` with the text columns `fact` and `value`.

    >>> facts = explain_itemsets([range(10)], min_count=1).to_pydict()
    >>> dict(zip(facts["fact"], facts["value"]))["frequent itemsets, estimated"]
    '1,023'
    """
    options = ItemsetOptions(**keywords)
    if options.algorithm in ("apriori", "sql") or (options.min_support is None and options.min_count is None):
        raise InputError("Only a depth-first search with --min-support or --min-count has a plan to explain.")
    records, layout = basket_records(data, options)
    query_of = querying(layout, options)
    with records.table.runner() as runner:
        database = read_database(runner, records, layout)
        query = query_of(database)
        database = relevant(database, query)
        dictionary, search = planned_search(database, query)
        sizes, tasks, loads = (
            estimate_sizes(database, dictionary, query.goal.max_len),
            search.plan.tasks,
            search.task_loads(),
        )
        estimate = sum(sizes[options.min_len - 1 :])
        facts = {
            "baskets": f"{dictionary.totals.sum():,}",
            "groups": f"{len(dictionary.totals):,}",
            "frequent items": f"{len(dictionary.counts):,} of {len(database.item_counts.counts):,}",
            "database": "whole in every task" if database.is_shared else "projected and shuffled",
            "tasks": f"{len(tasks):,}",
            "work units": f"{sum(len(task.limits) for task in tasks):,}",
            "memory per task": _megabytes(current_tuning().task_memory),
            "largest projection, packed": _megabytes(max(loads, default=0)),
            "shuffle, before compression": _megabytes(0 if database.is_shared else sum(loads)),
            "frequent itemsets, estimated": "over " * (len(sizes) == MOST_LEVELS)
            + format(estimate, ",.0f" if estimate < 1e12 else ".1e"),
        }
    return pa.table({"fact": list(facts), "value": list(facts.values())})


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.2f} MB"
