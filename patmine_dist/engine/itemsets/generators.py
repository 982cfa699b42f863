"""Decide which candidates are generators.

Every generator is a candidate, and so are its subsets. A candidate is therefore a generator
exactly if each subset one item smaller is a candidate with a higher count.
"""

from collections.abc import Iterator

import numpy as np

from patmine_dist.engine.batches import route
from patmine_dist.engine.itemsets.routing import meet_subsets, partitions_for
from patmine_dist.engine.runner import Partitions, Runner, each, each_many
from patmine_dist.kernels.itemsets.baskets import Baskets, merge_rows, sum_rows, take
from patmine_dist.kernels.itemsets.lookup import SetIndex, owners, subset_counts

# A ballot's weight is votes * (count * _VOTES + 1), so that adding ballots adds the votes and keeps
# the count. A generator of n items has 2^n subsets that are generators, so n is far below this.
_VOTES = 64


def _vote(index: SetIndex, candidates: Baskets) -> Iterator[Baskets]:
    higher = subset_counts(index, candidates) > np.repeat(candidates.weights, candidates.lengths)
    # The dictionary has no item that is in every basket, so a single item is a generator.
    votes = np.where(candidates.lengths == 1, 1, sum_rows(candidates, higher))
    ballots = candidates._replace(weights=votes * (candidates.weights * _VOTES + 1))
    yield take(ballots, np.flatnonzero((votes > 0) & (candidates.lengths < _VOTES)))


def _elect(ballots: Baskets) -> Baskets:
    elected = take(ballots, np.flatnonzero(ballots.weights % _VOTES == ballots.lengths))
    return elected._replace(weights=elected.weights // elected.lengths // _VOTES)


def keep_generators(runner: Runner, candidates: Partitions[Baskets]) -> Partitions[Baskets]:
    count = partitions_for(runner, candidates)
    ballots = meet_subsets(candidates, count, _vote)
    if count > 1:
        routed = ballots.map(each_many(lambda batch: route(batch, owners(batch, count)[0])))
        ballots = routed.shuffle(count, "Deciding generators").map(
            lambda pairs: [merge_rows([b for _, b in pairs])]
        )
    return ballots.map(each(_elect))
