"""`patmine rank`"""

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
from patmine_dist.cli.rules import RuleFlags


@with_groups
def rank(
    reading: InputFlags,
    columns: BasketFlags,
    limits: LimitFlags,
    which: RuleFlags,
    sets: ItemsetFlags,
    running: RunFlags,
    edge_weight: Annotated[
        str | None, option(metavar="MEASURE", help="What a rule's edges weigh. Default: confidence.")
    ] = None,
    damping: Annotated[str | None, option(metavar="F", help="Of PageRank. Default: 0.85.")] = None,
    by_component: Annotated[
        bool, option("--by-component", help="Give hubs and authorities to every part of the graph.")
    ] = False,
    sort_by: Annotated[
        str, option(metavar="SCORE", help="Print the best by hub (default), authority or pagerank.")
    ] = "hub",
) -> None:
    """Find the products that drive baskets and those that follow, in baskets or in saved rules."""
    from patmine_dist.cli.job import DEFAULT_ROWS, Job
    from patmine_dist.patterns.options import check_choice
    from patmine_dist.rules.options import RuleOptions
    from patmine_dist.rules.product_rank import SCORES, rank_products

    check_choice("sort_by", sort_by, SCORES)
    keywords = given(columns, limits, which, sets)
    options = RuleOptions(**keywords)
    keywords |= given(edge_weight=edge_weight, damping=damping, by_component=by_component)

    def mine(data: Any, _beside: Any, sink: Any) -> Any:
        return rank_products(data, **keywords, output=sink)

    Job(reading.source(columns), running).run(mine, DEFAULT_ROWS, sort_by, [*options.group_columns, "item"])
