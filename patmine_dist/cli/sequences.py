"""`patmine sequences`"""

from dataclasses import dataclass
from typing import Annotated

from patmine_dist.cli.options import (
    CountOnly,
    InputFlags,
    LimitFlags,
    RecordFlags,
    RunFlags,
    given,
    option,
    with_groups,
)


@dataclass(frozen=True, kw_only=True)
class SequenceFlags:
    sequence_col: Annotated[
        list[str] | None,
        option(
            metavar="COL",
            help="Array of arrays (default: sequence); or, with --item-col, names the sequence.",
        ),
    ] = None
    time_col: Annotated[
        str | None, option(metavar="COL", help="The number, date or timestamp of an event.")
    ] = None
    item_col: Annotated[str | None, option(metavar="COL", help="The item of an event.")] = None
    min_gap: Annotated[
        str | None, option(metavar="TIME", help="Least time between elements, such as 2 or 7d.")
    ] = None
    max_gap: Annotated[str | None, option(metavar="TIME", help="Greatest time between elements.")] = None
    max_span: Annotated[
        str | None, option(metavar="TIME", help="Greatest time from the first element to the last.")
    ] = None


@with_groups
def sequences(
    reading: InputFlags,
    events: SequenceFlags,
    limits: LimitFlags,
    records: RecordFlags,
    running: RunFlags,
    count_only: CountOnly = False,
) -> None:
    """Find what many sequences hold in the same order."""
    from patmine_dist.cli.growth import run_growth
    from patmine_dist.patterns.sequences import SequenceOptions

    keywords = given(events, limits, records)
    run_growth(
        "sequences",
        SequenceOptions,
        keywords,
        reading.source(),
        running,
        count_only=count_only,
        shown_by=["sequence"],
    )
