"""The keywords of `find_segments`, checked before anything is read."""

from dataclasses import dataclass, fields
from typing import Any

from patmine_dist.errors import InputError, option
from patmine_dist.patterns.options import (
    BasketColumns,
    ItemsetOptions,
    Number,
    check_choice,
    check_whole,
    exact_number,
)

METHODS = ("kmeans", "dbscan", "single", "complete")
DEFAULT_PATTERNS = 200
MOST_PATTERNS = 10_000
MOST_PAIRWISE = 10_000  # Members, for the methods whose memory grows with its square.


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """How profiles become segments."""

    method: str = "kmeans"
    k: int | None = None
    eps: Number | None = None
    min_samples: int | None = None
    seed: int = 0
    min_baskets: int = 1
    patterns_per_segment: int = 10

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        for keyword in ("k", "min_samples", "min_baskets", "patterns_per_segment"):
            if getattr(self, keyword) is not None:
                check_whole(keyword, getattr(self, keyword), 2**31 - 1)
        if self.seed != 0:
            check_whole("seed", self.seed, 2**32 - 1)
        if self.eps is not None and exact_number("eps", self.eps) <= 0:
            raise InputError(f"{option('eps')} must be above 0, not {self.eps}.")
        for keyword in ["k"] if self.method == "dbscan" else ["eps", "min_samples"]:
            if getattr(self, keyword) is not None:
                raise InputError(f"The method {self.method} takes no {option(keyword)}.")

    def check_members(self, count: int) -> None:
        if not count:
            raise InputError(f"No member has as many baskets as {option('min_baskets')}: {self.min_baskets}.")
        if self.method != "kmeans" and count > MOST_PAIRWISE:
            raise InputError(
                f"The method {self.method} compares all pairs, so it takes up to {MOST_PAIRWISE:,} members, "
                f"not {count:,}. Choose kmeans, or raise {option('min_baskets')}."
            )


@dataclass(frozen=True, kw_only=True)
class SegmentOptions(Clustering, ItemsetOptions):
    label_col: str | None = None
    max_patterns: int = MOST_PATTERNS

    def __post_init__(self) -> None:
        ItemsetOptions.__post_init__(self)
        Clustering.__post_init__(self)
        if not self.group_columns:
            raise InputError(f"Name the column of the stores or customers in {option('group_by')}.")
        if self.output is not None:
            raise InputError(f"Segments are several tables, so they take no {option('output')}.")
        if self.with_baskets:
            raise InputError(f"Segments do not list their baskets, so they take no {option('with_baskets')}.")

    def check_threshold(self) -> None:
        """There is a default."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*super().columns, *filter(None, [self.label_col])]))

    @property
    def basket_keywords(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(BasketColumns)}

    @property
    def mining_keywords(self) -> dict[str, Any]:
        names = {field.name for field in fields(ItemsetOptions)} - self.basket_keywords.keys()
        keywords = {name: getattr(self, name) for name in names}
        if self.min_support is None and self.min_count is None and self.top_k is None:
            keywords["top_k"] = DEFAULT_PATTERNS
        return keywords
