"""The keywords of a call, checked before anything is read. This module imports nothing heavy."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import chain
from typing import Any

from patmine_dist.errors import InputError, option

KINDS = ("all", "closed", "maximal", "generators")
GROWING_KINDS = KINDS[:3]
ALGORITHMS = ("auto", "apriori", "fpgrowth", "eclat", "lcm", "sql")
MAX_PATTERNS = 10**9
MOST_TOP_K = 10**8

Names = str | Sequence[str] | None
Number = float | str | Decimal | Fraction


def as_list(value: Any) -> list[Any]:
    """One value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def as_names(names: Names) -> list[str]:
    return list(dict.fromkeys(map(str, as_list(names))))


def exact_number(keyword: str, value: Number) -> Fraction:
    """The number as it was typed: 0.07 is seven hundredths, not the float nearest to that.

    A float may also have been computed, as 5 / 6, so it stands for the least number that rounds to it.
    """
    try:
        if isinstance(value, Fraction):
            return value
        if isinstance(value, float) and 0 < value < math.inf:
            return (Fraction(value) + Fraction(math.nextafter(value, 0))) / 2
        typed = Decimal(str(value))
        if abs(typed.adjusted()) < 400:
            return Fraction(typed)
    except (InvalidOperation, ValueError, OverflowError):
        pass
    raise InputError(f"{option(keyword)} must be a number, not {value!r}.")


def check_whole(keyword: str, value: Any, most: int | None = None) -> None:
    try:
        fits = not isinstance(value, bool) and 1 <= operator.index(value) <= (most or math.inf)
    except TypeError:
        fits = False
    if not fits:
        expected = f"from 1 to {most:,}" if most else "of 1 or more"
        raise InputError(f"{option(keyword)} must be a whole number {expected}, not {value!r}.")


def check_choice(keyword: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{option(keyword)} must be one of {', '.join(choices)}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class BasketColumns:
    """Where the baskets are in a table."""

    items_col: str = "items"
    basket_col: Names = None
    item_col: str | None = None
    group_by: Names = None
    weight_col: str | None = None
    id_col: Names = None

    def __post_init__(self) -> None:
        if self.item_col is not None:  # pandas labels columns by number when a file has no header
            object.__setattr__(self, "item_col", str(self.item_col))
        if bool(self.basket_columns) != (self.item_col is not None):
            raise InputError(f"Line items need both {option('basket_col')} and {option('item_col')}.")
        if self.item_col in (*self.basket_columns, *self.group_columns):
            raise InputError(
                f"The column {self.item_col!r} cannot be both the item and a basket's or group's key."
            )
        if self.item_col is not None and self.id_col is not None:
            raise InputError(f"Line items take no {option('id_col')}: their basket columns are the id.")

    @property
    def basket_columns(self) -> list[str]:
        return as_names(self.basket_col)

    @property
    def receipt_columns(self) -> list[str]:
        """A line with a null in one of these belongs to no known basket. A group's key may be null."""
        return [name for name in self.basket_columns if name not in self.group_columns] or self.basket_columns

    @property
    def id_columns(self) -> list[str]:
        return self.basket_columns or as_names(self.id_col)

    @property
    def group_columns(self) -> list[str]:
        return as_names(self.group_by)

    @property
    def columns(self) -> list[str]:
        """All input columns that the call reads."""
        named = [
            *self.basket_columns,
            self.item_col or self.items_col,
            *self.group_columns,
            self.weight_col,
            *self.id_columns,
        ]
        return [name for name in dict.fromkeys(named) if name is not None]

    @property
    def column_types(self) -> dict[str, str]:
        """What columns are used as, for the files that store only text."""
        return dict.fromkeys(as_names(self.weight_col), "integer") | (
            {} if self.item_col else {self.items_col: "list"}
        )


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Which patterns are wanted, in any family, and where they go."""

    min_support: Number | None = None
    min_count: int | None = None
    top_k: int | None = None
    min_len: int = 1
    max_len: int | None = None
    max_patterns: int = MAX_PATTERNS
    output: Any = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        self.check_threshold()
        if self.min_support is not None and not 0 < exact_number("min_support", self.min_support) <= 1:
            raise InputError(
                f"{option('min_support')} is a fraction above 0 and up to 1, not {self.min_support}. "
                f"Write 5% as 0.05, and give a number of records as {option('min_count')}."
            )
        for keyword, most in (("min_count", 2**62), ("top_k", MOST_TOP_K), ("max_len", None)):
            if getattr(self, keyword) is not None:
                check_whole(keyword, getattr(self, keyword), most)
        check_whole("min_len", self.min_len, 2**30)
        check_whole("max_patterns", self.max_patterns)
        if self.max_len is not None and self.max_len < self.min_len:
            raise InputError(
                f"{option('max_len')} is {self.max_len}, below {option('min_len')}, which is {self.min_len}."
            )

    @property
    def has_count_threshold(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    def check_threshold(self) -> None:
        if not self.has_count_threshold and self.top_k is None:
            raise InputError(
                f"Give a threshold: {option('min_support')}, {option('min_count')} or {option('top_k')}."
            )

    @property
    def min_counts(self) -> Callable[[Iterable[int]], list[int]]:
        """Gives, for each total, the lowest count that meets both thresholds."""
        share, least = exact_number("min_support", self.min_support or 0), self.min_count or 1
        return lambda totals: [
            max(-(-total * share.numerator // share.denominator), least) for total in totals
        ]


@dataclass(frozen=True, kw_only=True)
class ItemsetOptions(Limits, BasketColumns):
    kind: str = "all"
    algorithm: str = "auto"
    require: Any = None
    exclude: Any = None
    with_baskets: bool = False

    def __post_init__(self) -> None:
        Limits.__post_init__(self)
        BasketColumns.__post_init__(self)
        check_choice("kind", self.kind, KINDS)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        if self.algorithm == "apriori" and self.kind in ("closed", "maximal"):
            raise InputError(
                f"The algorithm apriori lists every frequent set, so it does not mine {self.kind} ones. "
                "Choose auto, lcm, eclat or fpgrowth."
            )
        if self.algorithm == "sql" and (self.kind != "all" or self.top_k or self.with_baskets):
            raise InputError(
                "The algorithm sql mines only kind all, without --top-k or --with-baskets. Choose auto."
            )


@dataclass(frozen=True, kw_only=True)
class RecordOptions(Limits):
    """What the growing families share. Each adds the columns that hold its records, and its own settings."""

    kind: str = "all"
    group_by: Names = None
    weight_col: str | None = None
    id_col: Names = None
    with_ids: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("kind", self.kind, GROWING_KINDS)
        if self.key_columns and self.id_col is not None:
            raise InputError(f"{option('id_col')} is not needed: {', '.join(self.key_columns)} is the id.")

    def for_columns(self, list_columns: Callable[[], Sequence[str]]) -> "RecordOptions":
        """The same options, with the defaults that depend on the input's columns."""
        return self

    @property
    def part_columns(self) -> list[str]:
        """The columns that hold a record, or one line of it."""
        raise NotImplementedError

    @property
    def key_columns(self) -> list[str]:
        """The columns that name a record, if it is spread over several rows."""
        return []

    @property
    def columns(self) -> list[str]:
        """All input columns that the call reads."""
        others = (as_names(names) for names in (self.group_by, self.weight_col, self.id_col))
        return list(dict.fromkeys(chain(self.key_columns, self.part_columns, *others)))

    @property
    def part_types(self) -> dict[str, str]:
        """What the part columns are used as, for the files that store only text."""
        return {}

    @property
    def column_types(self) -> dict[str, str]:
        return dict.fromkeys(as_names(self.weight_col), "integer") | self.part_types
