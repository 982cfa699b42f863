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
    from patmine_dist.formats.source import Source
    from patmine_dist.patterns.options import BasketColumns

    keywords, columns, source = (
        given(baskets, limits, which, sets),
        BasketColumns(**given(baskets)),
        reading.source(baskets),
    )

    def wanted(spark: Any) -> list[str]:
        """Without a named key, every other column is part of it."""
        if columns.id_columns or reading.layout:
            return columns.columns
        return [
            *(name for name in source.column_names(spark) if name not in columns.columns),
            *columns.columns,
        ]

    types = {
        "antecedent": "list",
        "consequent": "list",
        "freq": "integer",
        which.rank_by or "confidence": "number",
    }
    job = Job(source, wanted, running, beside=Source(rules, types=types) if rules else None)

    def mine(data: Any) -> Any:
        from patmine_dist.rules.recommendation import stream_recommendations

        return stream_recommendations(data, job.read_beside(data), **keywords)

    job.run(mine, DEFAULT_ROWS, ranked_by=None, then_by=lambda names: [*names[: names.index("item")], "rank"])
