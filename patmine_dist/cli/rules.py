"""`patmine rules`"""

from dataclasses import dataclass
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

Items = list[str] | None


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    min_confidence: Annotated[str | None, option(metavar="F", help="Least confidence. Default: none.")] = None
    min_lift: Annotated[str | None, option(metavar="F", help="Least lift. Default: none.")] = None
    max_q_value: Annotated[str | None, option(metavar="F", help="The false discovery rate to allow.")] = None
    max_consequent_len: Annotated[
        int | None, option(metavar="N", help="Most items on the right. Default: 1.")
    ] = None
    allow_antecedent: Annotated[
        Items, option(metavar="ITEM", help="Only these stand on the left. Repeatable.")
    ] = None
    allow_consequent: Annotated[
        Items, option(metavar="ITEM", help="Only these stand on the right. Repeatable.")
    ] = None
    require_antecedent: Annotated[
        Items, option(metavar="ITEM", help="Must stand on the left. Repeatable.")
    ] = None
    require_consequent: Annotated[
        Items, option(metavar="ITEM", help="Must stand on the right. Repeatable.")
    ] = None
    drop_redundant: Annotated[
        bool, option("--drop-redundant", help="Leave out a rule if a smaller one is as confident.")
    ] = False
    rank_by: Annotated[str | None, option(metavar="MEASURE", help="What --top-k ranks by, such as lift.")] = (
        None
    )


@with_groups
def rules(
    reading: InputFlags,
    columns: BasketFlags,
    limits: LimitFlags,
    which: RuleFlags,
    sets: ItemsetFlags,
    running: RunFlags,
    measures: Annotated[
        Items, option(metavar="NAME", help="Keep only these further measures. Repeatable.")
    ] = None,
    itemsets: Annotated[
        str | None, option(metavar="PATH", help="Draw rules from these itemsets, counted in INPUT.")
    ] = None,
    baskets: Annotated[
        int | None, option(metavar="N", help="The total behind saved itemsets with no support column.")
    ] = None,
) -> None:
    """Find association rules, in baskets or in saved itemsets."""
    from patmine_dist.cli.job import Job, rows_to_show
    from patmine_dist.formats.scan import Scan
    from patmine_dist.rules.options import LOWER_IS_BETTER, RuleOptions

    keywords = given(columns, limits, which, sets, measures=measures, baskets=baskets)
    if running.out is None:
        keywords.setdefault("measures", [])  # a screen has no room for them all
    options = RuleOptions(**keywords)
    job = Job(reading.source(columns), running, beside=Scan(itemsets) if itemsets else None)

    def mine(data: Any, given_itemsets: Any, sink: Any) -> Any:
        from patmine_dist.rules.association import stream_rules

        return stream_rules(data, given_itemsets, **keywords, output=sink)

    is_ascending, sides = (
        options.rank_by in LOWER_IS_BETTER,
        [*options.group_columns, "antecedent", "consequent"],
    )
    job.run(
        mine,
        rows_to_show(limits.top_k),
        None if is_ascending else options.rank_by,
        [options.rank_by] * is_ascending + sides,
    )
