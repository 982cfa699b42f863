"""`patmine recommend`"""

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
def recommend(
    reading: InputFlags,
    baskets: BasketFlags,
    limits: LimitFlags,
    which: RuleFlags,
    sets: ItemsetFlags,
    running: RunFlags,
    rules: Annotated[
        str | None, option(metavar="PATH", help="Saved rules. Default: mine them from INPUT.")
    ] = None,
) -> None:
    """For each basket, list the --top-k items (default 5) that it lacks, by --rank-by (default
    confidence).
    """
    from patmine_dist.cli.job import DEFAULT_ROWS, Job
    from patmine_dist.formats.scan import Scan
    from patmine_dist.patterns.options import BasketColumns

    keywords, columns = given(baskets, limits, which, sets), BasketColumns(**given(baskets))
    job = Job(reading.source(baskets), running, beside=Scan(rules) if rules else None)

    def mine(data: Any, given_rules: Any, sink: Any) -> Any:
        from patmine_dist.rules.recommendation import stream_recommendations

        if reading.layout:  # The other columns make the items, so they are no key.
            data = data.select(columns.columns, columns.column_types)
        return stream_recommendations(data, given_rules, **keywords, output=sink)

    job.run(mine, DEFAULT_ROWS, ranked_by=None, then_by=lambda names: [*names[: names.index("item")], "rank"])
