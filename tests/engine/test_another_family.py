"""The pipeline serves any family that can plan, project and mine. Here: PrefixSpan over single items."""

from collections import Counter
from itertools import combinations, pairwise
from typing import NamedTuple

import pytest

from patmine_dist.engine.database import read_database
from patmine_dist.engine.local import LocalRunner
from patmine_dist.engine.pipeline import Search
from patmine_dist.engine.tuning import tuned
from patmine_dist.patterns.baskets import basket_records
from patmine_dist.patterns.options import BasketColumns


def after(item, sequences):
    return [sequence[sequence.index(item) + 1 :] for sequence in sequences if item in sequence]


class FirstItems(NamedTuple):
    tasks: list

    def project(self, stores):
        for store in stores:
            for task, item in enumerate(self.tasks):
                yield task, [[item, *rest] for rest in after(item, store)]


class PrefixSpan:
    def encode(self, block):
        items = block.census.values.take(block.baskets.items).to_pylist()
        return [items[start:end] for start, end in pairwise(block.baskets.starts)]

    def plan(self, stores, database):
        return FirstItems(database.census.values.to_pylist())

    def join(self, stores):
        return [sequence for store in stores for sequence in store]

    def mine(self, sequences, item, prefix=()):
        if len(rests := after(item, sequences)) >= 2:
            yield 1, [((*prefix, item), len(rests))]
            for following in {following for rest in rests for following in rest}:
                yield from self.mine(rests, following, (*prefix, item))


@pytest.mark.parametrize("always_project", [False, True])
def test_prefixspan(always_project):
    sequences = [list(text) for text in ("abcab", "bacb", "cab", "aab", "c")]
    counts = Counter(
        found for own in sequences for size in range(1, 6) for found in set(combinations(own, size))
    )
    with tuned(always_project=always_project, block_items=8):
        search = Search(
            read_database(LocalRunner(), *basket_records(sequences, BasketColumns())), PrefixSpan()
        )
        found = search.mine(100, lambda parts, _: parts.collect("Mining"))
    assert sorted(found) == sorted(pair for pair in counts.items() if pair[1] >= 2)
