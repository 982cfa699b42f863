"""`patmine episodes`"""

from dataclasses import dataclass
from typing import Annotated

from patmine_dist.cli.options import CountOnly, InputFlags, LimitFlags, RunFlags, given, option, with_groups


@dataclass(frozen=True, kw_only=True)
class EpisodeFlags:
    window: Annotated[
        str | None, option(metavar="TIME", help="The window's width: a number of ticks, or such as 12h.")
    ] = None
    tick: Annotated[
        str | None, option(metavar="TIME", help="The unit of time, such as 1h. Timestamps need one.")
    ] = None
    order: Annotated[str | None, option(metavar="NAME", help="serial (default), parallel or diamond.")] = None
    time_col: Annotated[
        str | None, option(metavar="COL", help="The number, date or timestamp of an event. Default: time.")
    ] = None
    item_col: Annotated[str | None, option(metavar="COL", help="The type of an event. Default: item.")] = None
    group_by: Annotated[
        list[str] | None, option(metavar="COL", help="Mine each group as its own stream. Repeatable.")
    ] = None


@with_groups
def episodes(
    reading: InputFlags,
    events: EpisodeFlags,
    limits: LimitFlags,
    running: RunFlags,
    count_only: CountOnly = False,
) -> None:
    """Find events that are often close together in one long stream."""
    from patmine_dist.cli.growth import run_growth
    from patmine_dist.patterns.episodes import EpisodeOptions

    source, keywords = reading.source(), given(events, limits)
    run_growth(
        "episodes", EpisodeOptions, keywords, source, running, count_only=count_only, shown_by=["episode"]
    )
