"""Rules as flat arrays."""

from typing import Any, NamedTuple

import pyarrow as pa

from patmine_dist.engine.arrays import as_sort_key, to_arrow
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.kernels.itemsets.baskets import Baskets
from patmine_dist.kernels.structs import Int64s
from patmine_dist.rules.measures import Counts, Floats


class Rules(NamedTuple):
    """Each side holds ascending item ids, and its count as weight."""

    antecedents: Baskets
    consequents: Baskets
    freq: Int64s
    known: dict[str, Any]  # measures that are costly, or that depend on other rules

    @property
    def tie_breakers(self) -> list[pa.Array]:
        """Columns that order by count, then the shorter and smaller antecedent and consequent."""
        return [to_arrow(-self.freq), *as_sort_key(self.antecedents), *as_sort_key(self.consequents)]

    def groups(self, dictionary: Dictionary) -> Int64s:
        return dictionary.group_of(self.antecedents)

    def counts(self, dictionary: Dictionary) -> Counts:
        totals = dictionary.totals[self.groups(dictionary)]
        return Counts(self.freq, self.antecedents.weights, self.consequents.weights, totals)

    def measure(self, name: str, counts: Counts) -> Floats:
        return self.known[name] if name in self.known else counts.measure(name)
