"""Number the segments, and say what sets each apart."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import add_up, factorize, sort_rows
from patmine_dist.kernels.structs import Int64s
from patmine_dist.ml.segments.assignment import Assignment
from patmine_dist.ml.segments.validity import agreement


class Segmentation(NamedTuple):
    """Segments are numbered from 1, the largest first. DBSCAN's noise has a null segment."""

    hopkins: float | None
    members: Any  # The group columns, `segment`, `baskets`.
    segments: Any  # `segment`, `members`, `baskets`; with labels, `entropy` and `purity`.
    patterns: Any  # `segment`, `rank`, `items`, `freq`, `support`, `support_elsewhere`, `score`.
    matches: Any = None  # With labels: `segment`, `label`, `members`, `precision`, `recall`, `f_measure`.
    quality: dict[str, float] | None = None  # With labels: the five measures, over all members.
    eps: float | None = None  # The radius that DBSCAN used.


def describe(
    found: Assignment, patterns: pa.Array, most: int, labels: pa.Array | None = None
) -> Segmentation:
    """`labels` has one value, or null, for each member."""
    clusters, firsts, codes, sizes = np.unique(found.clusters, True, True, True)
    order = np.lexsort((firsts, -sizes, clusters == 0))
    places, clusters = np.argsort(order)[codes], clusters[order]
    numbers = pa.array(np.arange(1, len(order) + 1, dtype=np.int32), mask=clusters == 0)
    baskets = add_up(places, found.baskets, len(order))
    result = Segmentation(
        found.hopkins,
        found.keys.append_column("segment", numbers.take(places)).append_column("baskets", [found.baskets]),
        pa.table({"segment": numbers, "members": sizes[order], "baskets": baskets}),
        _distinguishing(numbers, baskets, found.counts[clusters], patterns, most),
        eps=found.eps,
    )
    return result if labels is None else _compared(result, numbers, places, labels)


def _distinguishing(numbers: pa.Array, baskets: Int64s, counts: Int64s, patterns: pa.Array, most: int) -> Any:
    """The patterns whose share of the baskets is furthest from that in all other members, by Cohen's h."""
    others = (baskets.sum() - baskets)[:, None]
    inside, outside = counts / baskets[:, None], (counts.sum(axis=0) - counts) / np.maximum(others, 1)
    scores = (2 * np.arcsin(np.sqrt(inside)) - 2 * np.arcsin(np.sqrt(outside))).round(12)
    scores *= (others > 0) & numbers.is_valid().to_numpy(False)[:, None]
    best = np.lexsort((scores < 0, -np.abs(scores)))[:, :most]
    rows, ranks = np.nonzero(np.take_along_axis(scores, best, axis=1))
    cells = rows, best[rows, ranks]
    return pa.table(
        {
            "segment": numbers.take(rows),
            "rank": ranks.astype(np.int32) + 1,
            "items": patterns.take(cells[1]),
            "freq": counts[cells],
            "support": inside[cells],
            "support_elsewhere": outside[cells],
            "score": scores[cells],
        }
    )


def _compared(result: Segmentation, numbers: pa.Array, places: Int64s, labels: pa.Array) -> Segmentation:
    codes, values = factorize(labels.drop_null())
    order = sort_rows([values])
    measured = agreement(places[labels.is_valid().to_numpy(False)], np.argsort(order)[codes], len(numbers))
    segments, matches = result.segments, measured.matches
    for name, column in measured.by_segment.items():
        segments = segments.append_column(name, pa.array(column, mask=np.isnan(column)))
    named = {"segment": numbers.take(matches["segment"]), "label": values.take(order[matches["label"]])}
    return result._replace(segments=segments, matches=pa.table(matches | named), quality=measured.overall)
