"""Where the counts of a rule's sides come from: an index, a shuffle, or a recount."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

from patmine_dist.engine.batches import fold, route
from patmine_dist.engine.runner import Partitions, each, each_many
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, merge_rows
from patmine_dist.kernels.itemsets.lookup import SetIndex, counts_of, index_sets, owners
from patmine_dist.kernels.structs import Int64s
from patmine_dist.rules.batch import Rules

RECOUNT = (
    f"Count them in their baskets, with {option('itemsets')}: `patmine rules BASKETS --itemsets SETS`, or "
    "association_rules(baskets, sets)."
)


class SubsetCounts(Protocol):
    def attach(self, rules: Partitions[Rules], side: str) -> Partitions[Rules]:
        """Fill in the weights of the `antecedents` or `consequents` in each batch that has none yet."""


def with_counts(rules: Rules, side: str, counts: Int64s) -> Rules:
    if (counts < rules.freq).any():
        raise InputError(
            "Rules need the count of every subset, and these itemsets lack some, or give one a lower count "
            f"than its superset. {RECOUNT}"
        )
    changes: dict[str, Any] = {side: getattr(rules, side)._replace(weights=counts)}
    return rules._replace(**changes)


def _needs_counts(rules: Rules, side: str) -> bool:
    return not getattr(rules, side).weights.all()


def _look_up(index: SetIndex, side: str, rules: Rules) -> Rules:
    return (
        with_counts(rules, side, counts_of(index, getattr(rules, side)))
        if _needs_counts(rules, side)
        else rules
    )


def check_distinct(sets: Baskets) -> Baskets:
    if len(merge_rows([sets]).weights) < len(sets.weights):
        raise InputError(
            "An itemset is listed twice. If the itemsets are of several groups, name those in "
            f"{option('group_by')}."
        )
    return sets


class SharedIndex(NamedTuple):
    """All itemsets, in every task."""

    lookup: SetIndex

    def attach(self, rules: Partitions[Rules], side: str) -> Partitions[Rules]:
        return rules.map(each(partial(_look_up, self.lookup, side)))


class Shuffled(NamedTuple):
    """Each rule visits the partition that owns its side."""

    sets: Partitions[Baskets]
    partitions: int

    def attach(self, rules: Partitions[Rules], side: str) -> Partitions[Rules]:
        count = self.partitions
        owned: Partitions[Any] = self.sets.map(each_many(lambda sets: route(sets, owners(sets, count)[0])))
        visiting = rules.map(each_many(lambda batch: route(batch, owners(getattr(batch, side), count)[0])))

        def answer(pairs: Iterator[tuple[int, Any]]) -> Iterator[Rules]:
            arrived = [value for _, value in pairs]
            index = index_sets(
                check_distinct(concatenate([value for value in arrived if isinstance(value, Baskets)]))
            )
            return (_look_up(index, side, value) for value in arrived if isinstance(value, Rules))

        return owned.union(visiting).shuffle(count, "Looking up subsets").map(answer)


class Recounted(NamedTuple):
    """The driver gathers the distinct sides, and has them counted."""

    recount: Callable[[Baskets], Int64s]

    def attach(self, rules: Partitions[Rules], side: str) -> Partitions[Rules]:
        def distinct(batches: Iterator[Baskets]) -> Baskets:
            return fold(batches, merge_rows, lambda sides: len(sides.items), concatenate([]))

        kept = rules.persist("Deriving rules")
        asked = kept.map(
            lambda batches: (getattr(batch, side) for batch in batches if _needs_counts(batch, side))
        )
        sides = asked.reduce(distinct, "Gathering subsets")
        return SharedIndex(index_sets(sides._replace(weights=self.recount(sides)))).attach(kept, side)
