"""Drop each rule for which one with the same consequent and a smaller antecedent is at least as confident."""

from collections.abc import Iterator

import numpy as np

from patmine_dist.engine.batches import join, pick, route
from patmine_dist.engine.runner import Partitions, each_many
from patmine_dist.kernels.itemsets.baskets import Baskets, take
from patmine_dist.kernels.itemsets.lookup import owners
from patmine_dist.kernels.itemsets.trie import build_trie
from patmine_dist.kernels.rules.dominance import is_dominated
from patmine_dist.rules.batch import Rules


def _irredundant(rules: Rules, item_count: int) -> Rules:
    """Shorter antecedents go first.

    What beats a redundant rule beats all that it would, so only survivors are indexed.
    """
    left, consequents = rules.antecedents, build_trie(rules.consequents, item_count)
    first_item = len(consequents.edge_starts)
    items = np.insert(left.items + first_item, left.starts[:-1], consequents.set_nodes)
    keys, kept = (
        Baskets(left.starts + np.arange(len(left.starts)), items, left.weights),
        np.empty(0, np.int64),
    )
    for length in np.unique(left.lengths):
        rows = np.flatnonzero(left.lengths == length)
        beaten = is_dominated(
            take(keys, rows), rules.freq[rows], take(keys, kept), rules.freq[kept], first_item + item_count
        )
        kept = np.append(kept, rows[~beaten])
    return pick(rules, kept)


def drop_redundant(rules: Partitions[Rules], item_count: int, partitions: int) -> Partitions[Rules]:
    def sift(pairs: Iterator[tuple[int, Rules]]) -> Iterator[Rules]:
        if arrived := [batch for _, batch in pairs]:
            yield _irredundant(join(arrived), item_count)

    routed = rules.map(each_many(lambda batch: route(batch, owners(batch.consequents, partitions)[0])))
    return routed.shuffle(partitions, "Dropping redundant rules").map(sift)
