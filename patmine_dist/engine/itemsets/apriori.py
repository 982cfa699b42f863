"""Apriori: join and prune candidates level by level, and count each chunk of them in one scan.

No task ever holds more than one block of baskets and one chunk of candidates.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from patmine_dist.engine.batches import bunches, row_count
from patmine_dist.engine.database import Database
from patmine_dist.engine.dictionary import Dictionary
from patmine_dist.engine.itemsets.family import encode
from patmine_dist.engine.itemsets.pair_scan import Pairs
from patmine_dist.engine.itemsets.planning import count_pairs
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import TooManyPatternsError, option
from patmine_dist.kernels.itemsets.baskets import Baskets, concatenate, recode, starts_of, take
from patmine_dist.kernels.itemsets.lookup import index_sets, subset_counts
from patmine_dist.kernels.itemsets.miner import Goal
from patmine_dist.kernels.itemsets.trie import build_trie, count_sets
from patmine_dist.kernels.structs import Int32s, Int64s

MOST_JOINED = 10**8  # candidates in one level, before pruning


def count_candidates(stores: Partitions[Baskets], candidates: Baskets, item_count: int, name: str) -> Int64s:
    """One scan: the count of each candidate, an ascending set of ranks."""
    size = len(candidates.weights)

    def count(blocks: Iterator[Baskets]) -> Iterator[Int64s]:
        trie = build_trie(candidates, item_count)
        yield add(count_sets(trie, block) for block in blocks)

    def add(partial_counts: Iterator[Int64s]) -> Int64s:
        return sum(partial_counts, np.zeros(size, np.int64))

    return stores.map(count).reduce(add, name)


def recount(database: Database, dictionary: Dictionary, named: Baskets) -> Int64s:
    """The count of each given set of ids, with one scan for each chunk of them."""
    stores, most = database.blocks.map(each(partial(encode, dictionary))), current_tuning().candidates
    counts = np.zeros_like(named.weights)
    for first in range(0, len(counts), most):
        candidates = recode(take(named, np.arange(first, min(first + most, len(counts)))), dictionary.ranks)
        counts[first : first + most] = count_candidates(
            stores, candidates, len(dictionary.ids), "Recounting itemsets"
        )
    return counts


def _as_sets(table: Int32s, weights: Int64s) -> Baskets:
    return Baskets(np.arange(len(table) + 1) * table.shape[1], table.astype(np.int32).ravel(), weights)


def _pair_candidates(pairs: Pairs, dictionary: Dictionary, most: int) -> Iterator[Baskets]:
    """The pairs that the pair table cannot rule out, weighted by their rarer item's count."""
    min_counts = dictionary.min_counts[dictionary.groups]

    def ending_with(rank: int) -> Baskets:
        partners = np.flatnonzero(pairs.partners(rank) >= min_counts[rank]) + pairs.firsts[rank]
        table = np.column_stack([partners, np.full(len(partners), rank)])
        return _as_sets(table, np.minimum(dictionary.counts[partners], dictionary.counts[rank]))

    return map(concatenate, bunches(map(ending_with, range(len(min_counts))), row_count, most))


def _join_and_prune(level: Baskets, size: int, most: int) -> Iterator[Baskets]:
    """The sets one item larger whose subsets are all in `level`, weighted by their rarest subset's count."""
    table = level.items.reshape(-1, size)
    table = table[np.lexsort(table.T)]
    # Sets are joined on their rarest items, since far fewer sets share those.
    runs = np.cumsum(np.append(False, (table[1:, 1:] != table[:-1, 1:]).any(axis=1)))
    partners = np.searchsorted(runs, runs, side="right") - np.arange(len(table)) - 1
    joined, index = starts_of(partners), index_sets(level)
    if joined[-1] > MOST_JOINED:
        raise TooManyPatternsError(
            f"Apriori would need {joined[-1]:,} candidates of {size + 1} items, and its limit is "
            f"{MOST_JOINED:,} "
            f"for a level, whatever {option('max_patterns')} allows. Raise the threshold, set --max-len, "
            "or choose --algorithm auto."
        )
    for first in range(0, int(joined[-1]), most):
        numbers = np.arange(first, min(first + most, joined[-1]))
        left = np.searchsorted(joined, numbers, side="right") - 1
        candidates = _as_sets(
            np.column_stack([table[left, 0], table[left + 1 + numbers - joined[left]]]), numbers
        )
        rarest = subset_counts(index, candidates).reshape(-1, size + 1).min(axis=1)
        yield take(candidates._replace(weights=rarest), np.flatnonzero(rarest))


def apriori(database: Database, dictionary: Dictionary, goal: Goal) -> Iterator[Baskets]:
    """Yield each level's frequent sets, or its generators, by id."""
    item_count, most = len(dictionary.counts), current_tuning().candidates
    stores = database.blocks.map(each(partial(encode, dictionary))).persist("Encoding")
    level, size = _as_sets(np.arange(item_count, dtype=np.int32)[:, None], dictionary.counts), 1
    while len(level.weights):
        yield recode(level, dictionary.ids)
        if size == goal.max_len:
            return
        if size == 1:
            chunks = _pair_candidates(count_pairs(stores, database, dictionary, False), dictionary, most)
        else:
            chunks = _join_and_prune(level, size, most)
        size, frequent = size + 1, []
        for candidates in (chunk for chunk in chunks if len(chunk.weights)):
            counts = count_candidates(stores, candidates, item_count, f"Counting candidates of {size} items")
            wanted = counts >= dictionary.min_counts[dictionary.group_of(candidates)]
            if goal.kind == "generators":
                wanted &= counts < candidates.weights
            frequent.append(take(candidates._replace(weights=counts), np.flatnonzero(wanted)))
        level = concatenate(frequent)
