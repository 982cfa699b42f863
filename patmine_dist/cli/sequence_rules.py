"""`patmine sequence-rules`"""

from dataclasses import dataclass
from typing import Annotated, Any

from patmine_dist.cli.options import InputFlags, LimitFlags, RunFlags, given, option, with_groups
from patmine_dist.cli.sequences import SequenceFlags


@dataclass(frozen=True, kw_only=True)
class SequentialRuleFlags:
    min_confidence: Annotated[str | None, option(metavar="F", help="Least confidence. Default: none.")] = None
    min_lift: Annotated[str | None, option(metavar="F", help="Least lift. Default: none.")] = None
    group_by: Annotated[
        list[str] | None, option(metavar="COL", help="Mine each group apart. Repeatable.")
    ] = None
    weight_col: Annotated[str | None, option(metavar="COL", help="How many times each sequence counts.")] = (
        None
    )


@with_groups
def sequence_rules(
    reading: InputFlags,
    events: SequenceFlags,
    limits: LimitFlags,
    which: SequentialRuleFlags,
    running: RunFlags,
) -> None:
    """Find what tends to come next, such as Y within 30 days of X."""
    from patmine_dist.cli.job import Job, rows_to_show
    from patmine_dist.patterns.options import as_names
    from patmine_dist.rules.sequential_options import SequentialRuleOptions

    keywords = given(events, limits, which)
    SequentialRuleOptions(**keywords)  # A wrong option is reported before anything is read.

    def mine(data: Any, _beside: Any, sink: Any) -> Any:
        from patmine_dist.rules.sequential import stream_sequential_rules

        return stream_sequential_rules(data, **keywords, output=sink)

    sides = [*as_names(which.group_by), "antecedent", "consequent"]
    Job(reading.source(), running).run(mine, rows_to_show(limits.top_k), "freq", sides)
