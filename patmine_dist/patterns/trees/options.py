"""The keywords of a call for trees. This module imports nothing heavy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from patmine_dist.errors import InputError, option
from patmine_dist.patterns.options import RecordOptions, check_choice

TREE, LABELS, PARENTS = "tree", "labels", "parents"
PLACE = "place"  # names a tree by its file and its number there


@dataclass(frozen=True, kw_only=True)
class TreeOptions(RecordOptions):
    tree_col: str | None = None
    labels_col: str | None = None
    parents_col: str | None = None
    order: str = "ordered"
    match: str = "induced"
    count: str = "trees"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("order", self.order, ("ordered", "unordered"))
        check_choice("match", self.match, ("induced", "embedded"))
        check_choice("count", self.count, ("trees", "roots"))
        if self.tree_col and self.has_arrays:
            raise InputError(
                f"Give either {option('tree_col')}, or {option('labels_col')} and {option('parents_col')}."
            )
        if (self.match, self.count) == ("embedded", "roots") and self.kind != "all":
            raise InputError(
                f"{self.kind.capitalize()} embedded trees cannot be mined with {option('count')} roots, "
                "because a larger tree may then be frequent where a smaller one is not. Count trees, or "
                "mine induced ones."
            )

    @property
    def has_arrays(self) -> bool:
        return bool(self.labels_col or self.parents_col)

    @property
    def part_columns(self) -> list[str]:
        if self.has_arrays:
            return [self.labels_col or LABELS, self.parents_col or PARENTS]
        return [self.tree_col or TREE]

    @property
    def part_types(self) -> dict[str, str]:
        return dict.fromkeys(self.part_columns, "list") if self.has_arrays else {}

    def for_columns(self, list_columns: Callable[[], Sequence[str]]) -> "TreeOptions":
        """If no column is named, arrays are read where there are some."""
        takes_arrays = not (self.tree_col or self.has_arrays) and {LABELS, PARENTS} <= set(list_columns())
        return replace(self, labels_col=LABELS) if takes_arrays else self
