"""The keywords of `association_rules`, checked before anything is read."""

from dataclasses import dataclass
from typing import Any

from patmine_dist.errors import InputError, option
from patmine_dist.patterns.options import (
    ItemsetOptions,
    Names,
    Number,
    as_list,
    check_choice,
    check_whole,
    exact_number,
)

BASIC_MEASURES = ("support", "confidence", "lift")
FURTHER_MEASURES = (
    "leverage",
    "conviction",
    "jaccard",
    "cosine",
    "kulczynski",
    "certainty",
    "zhang",
    "odds_ratio",
    "chi_squared",
    "p_value",
    "q_value",
)
LOWER_IS_BETTER = ("p_value", "q_value")


def check_bound(keyword: str, value: Number | None, most: int | None) -> None:
    if value is not None and not 0 <= exact_number(keyword, value) <= (most or float("inf")):
        raise InputError(f"{option(keyword)} must be {'from 0 to 1' if most else '0 or more'}, not {value}.")


@dataclass(frozen=True, kw_only=True)
class RuleOptions(ItemsetOptions):
    min_confidence: Number | None = None
    min_lift: Number | None = None
    max_q_value: Number | None = None
    max_consequent_len: int | None = 1
    allow_antecedent: Any = None
    allow_consequent: Any = None
    require_antecedent: Any = None
    require_consequent: Any = None
    drop_redundant: bool = False
    rank_by: str = "freq"
    measures: Names = FURTHER_MEASURES
    baskets: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for keyword, most in (("min_confidence", 1), ("max_q_value", 1), ("min_lift", None)):
            check_bound(keyword, getattr(self, keyword), most)
        for keyword in ("max_consequent_len", "baskets"):
            if getattr(self, keyword) is not None:
                check_whole(keyword, getattr(self, keyword))
        check_choice("rank_by", self.rank_by, ("freq", *BASIC_MEASURES, *FURTHER_MEASURES))
        for measure in as_list(self.measures):
            check_choice("measures", measure, (*BASIC_MEASURES, *FURTHER_MEASURES))
        if self.with_baskets:
            raise InputError(f"Rules do not list their baskets, so they take no {option('with_baskets')}.")

    def check_threshold(self) -> None:
        """Saved itemsets need none, so `check_for_mining` asks once the input is known."""

    def check_for_mining(self) -> None:
        ItemsetOptions.check_threshold(self)
        if not self.has_count_threshold and self.rank_by not in ("freq", "support"):
            raise InputError(
                f"The best rules by {self.rank_by} would be those seen once. "
                f"Give {option('min_support')} or {option('min_count')} too."
            )
        if not self.has_count_threshold and (self.kind == "maximal" or self.max_q_value is not None):
            raise InputError(
                f"Maximal sets and q-values depend on {option('min_support')} or "
                f"{option('min_count')}. Give one."
            )
        if self.baskets is not None:
            raise InputError(f"{option('baskets')} is the total behind saved itemsets. Baskets are counted.")

    def names_saved_itemsets(self, columns: list[str]) -> bool:
        """Whether an input with these columns is a result of `frequent_itemsets`."""
        if self.item_col or self.weight_col or not {self.items_col, "freq"} <= set(columns):
            return False
        if "support" not in columns and self.baskets is None:
            raise InputError(
                "The input has a column 'freq' but no 'support'. If it holds itemsets, give their total as "
                f"{option('baskets')}. If it holds baskets, name 'freq' as {option('weight_col')} or drop it."
            )
        return True

    @property
    def required(self) -> list[Any]:
        return [*as_list(self.require), *as_list(self.require_antecedent), *as_list(self.require_consequent)]

    @property
    def filters_rules(self) -> bool:
        sides = self.allow_antecedent, self.allow_consequent, self.require_antecedent, self.require_consequent
        limits = self.min_confidence, self.min_lift, self.max_q_value, self.top_k
        return (
            any(value is not None for value in (*sides, *limits)) or self.drop_redundant or self.min_len > 2
        )

    @property
    def measure_columns(self) -> list[str]:
        wanted = {*as_list(self.measures), self.rank_by, "q_value" if self.max_q_value is not None else None}
        return [*BASIC_MEASURES, *(measure for measure in FURTHER_MEASURES if measure in wanted)]
