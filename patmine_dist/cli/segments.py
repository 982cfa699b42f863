"""`patmine segments`"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from patmine_dist.ml.segments.describing import Segmentation

_SHOWN_SEGMENTS, _SHOWN_PATTERNS = 20, 5


@dataclass(frozen=True, kw_only=True)
class MemberFlags(BasketFlags):
    group_by: Annotated[
        list[str] | None, option(metavar="COL", help="Names the store or customer. Repeatable.")
    ] = None
    label_col: Annotated[
        str | None, option(metavar="COL", help="Each member's known class, to measure the segments by.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class ProfileFlags(LimitFlags):
    top_k: Annotated[
        int | None, option(metavar="K", help="Compare the K most frequent itemsets. Default: 200.")
    ] = None
    max_patterns: Annotated[
        int | None, option(metavar="N", help="Fail past this many itemsets. Default: 10,000.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class ClusteringFlags:
    method: Annotated[
        str | None, option(metavar="NAME", help="kmeans (default), dbscan, single or complete.")
    ] = None
    k: Annotated[
        int | None, option("--k", "-k", metavar="N", help="Segments. Default: 2 to 8, by silhouette.")
    ] = None
    eps: Annotated[str | None, option(metavar="F", help="DBSCAN's radius. Default: from the data.")] = None
    min_samples: Annotated[
        int | None, option(metavar="N", help="DBSCAN's least neighbourhood. Default: 4.")
    ] = None
    min_baskets: Annotated[int | None, option(metavar="N", help="Leave out members with fewer.")] = None
    patterns_per_segment: Annotated[
        int | None, option(metavar="N", help="Distinguishing patterns to list. Default: 10.")
    ] = None
    seed: Annotated[int | None, option(metavar="N", help="For random draws. Default: 0.")] = None


@with_groups
def segments(
    reading: InputFlags,
    columns: MemberFlags,
    clustering: ClusteringFlags,
    limits: ProfileFlags,
    sets: ItemsetFlags,
    running: RunFlags,
    itemsets: Annotated[
        str | None, option(metavar="PATH", help="Compare these saved itemsets. Default: mine them.")
    ] = None,
    table: Annotated[
        str,
        option(metavar="NAME", help="The rows to give: members (default), segments, patterns or matches."),
    ] = "members",
) -> None:
    """Cluster the stores or customers in --group-by by the patterns in their baskets."""
    from patmine_dist.cli.job import DEFAULT_ROWS, Job
    from patmine_dist.cli.printing import printable, report
    from patmine_dist.formats.scan import Scan
    from patmine_dist.ml.segments.options import SegmentOptions
    from patmine_dist.patterns.options import check_choice
    from patmine_dist.patterns.results import deliver
    from patmine_dist.patterns.tables import in_memory

    keywords = given(columns, clustering, limits, sets)
    options = SegmentOptions(**keywords)
    within = {"members": options.group_columns, "segments": [], "patterns": ["rank"], "matches": ["label"]}
    check_choice("table", table, list(within))
    if table == "matches" and not options.label_col:
        raise InputError("--table matches needs --label-col.")
    from patmine_dist.ml.segments.finding import find_segments  # Slow, but names a missing extra early.

    job = Job(reading.source(columns), running, beside=Scan(itemsets) if itemsets else None)

    def mine(data: Any, given_itemsets: Any, sink: Any) -> Any:
        found = find_segments(data, given_itemsets, **keywords)
        report("\n".join(map(printable, _summary(found))))
        return deliver(data, in_memory(getattr(found, table)), sink)

    job.run(mine, DEFAULT_ROWS, None, ["segment", *within[table]])


def _summary(found: "Segmentation") -> Iterator[str]:
    from patmine_dist.ml.segments.validity import hopkins_in_words
    from patmine_dist.patterns.tables import in_memory

    yield hopkins_in_words(found.hopkins)
    if found.eps:
        yield f"DBSCAN's radius (--eps) is {found.eps:g}."
    rows = sorted(in_memory(found.segments).to_pylist(), key=lambda row: row["segment"] or 0)
    patterns = in_memory(found.patterns).sort_by("rank").to_pylist()
    for row in rows[:_SHOWN_SEGMENTS]:
        name = f"Segment {row['segment']}" if row["segment"] else "In no segment"
        yield f"{name}: {row['members']:,} members, {row['baskets']:,} baskets"
        for own in [own for own in patterns if own["segment"] == row["segment"]][:_SHOWN_PATTERNS]:
            shares = f"{own['support']:.1%} of baskets, {own['support_elsewhere']:.1%} elsewhere"
            yield f"  {'more' if own['score'] > 0 else 'less'} {' + '.join(map(str, own['items']))}: {shares}"
    if len(rows) > _SHOWN_SEGMENTS:
        yield f"--table segments lists all {len(rows):,}."
    if found.quality:
        yield "Against the labels: " + ", ".join(
            f"{name} {value:.3f}" for name, value in found.quality.items()
        )
