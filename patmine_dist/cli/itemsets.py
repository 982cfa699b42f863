"""`patmine itemsets`"""

import sys
from dataclasses import replace
from typing import Annotated, Any

from patmine_dist.cli.options import (
    BasketFlags,
    InputFlags,
    ItemsetFlags,
    LimitFlags,
    RunFlags,
    given,
    option,
    with_groups,
)
from patmine_dist.errors import InputError


@with_groups
def itemsets(
    reading: InputFlags,
    baskets: BasketFlags,
    limits: LimitFlags,
    sets: ItemsetFlags,
    running: RunFlags,
    count_only: Annotated[bool, option("--count-only", help="Count the itemsets of each size.")] = False,
    explain: Annotated[
        bool, option("--explain", help="Show the plan and its sizes, without mining.")
    ] = False,
    with_baskets: Annotated[bool, option("--with-baskets", help="List the baskets of each itemset.")] = False,
) -> None:
    """Find the sets of items that many baskets share."""
    from patmine_dist.cli.job import Job, rows_to_show
    from patmine_dist.patterns.options import ItemsetOptions

    if count_only and with_baskets:
        raise InputError("--count-only lists no itemsets, so it cannot be used with --with-baskets.")
    source = reading.source(baskets)
    keywords = given(baskets, limits, sets, with_baskets=with_baskets)
    if with_baskets and source.has_line_numbers:
        keywords.setdefault("id_col", "line")
    if count_only:
        keywords.pop("max_patterns", None)
    if explain:
        running = replace(running, out=None)
    ItemsetOptions(**keywords)  # A wrong option is reported before anything is read.
    job = Job(source, running, needs_spark=sets.algorithm == "sql")

    def mine(data: Any, _beside: Any, sink: Any) -> Any:
        from patmine_dist.patterns.itemsets.mining import count_itemsets, stream_itemsets

        if explain:
            from patmine_dist.patterns.itemsets.explain import explain_itemsets
            from patmine_dist.patterns.results import deliver

            return deliver(data, explain_itemsets(data, **keywords), sink)
        return (count_itemsets if count_only else stream_itemsets)(data, **keywords, output=sink)

    groups = baskets.group_by or []
    if explain:
        job.run(mine, sys.maxsize, ranked_by=None, then_by=["fact"])
    elif count_only:
        job.run(mine, sys.maxsize, ranked_by=None, then_by=[*groups, "size"])
    else:
        job.run(mine, rows_to_show(limits.top_k), ranked_by="freq", then_by=[*groups, "items"])
