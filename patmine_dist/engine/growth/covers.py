"""The *cover* of a growing pattern: the ids of the records that hold it.

Ids travel with their records. A task numbers them in ascending order, and its kernel lists those numbers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import sort_ids, to_arrow, to_lists
from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.growth.family import Growth
from patmine_dist.engine.growth.planning import Task
from patmine_dist.engine.pipeline import Plan, Sizes
from patmine_dist.engine.runner import Partitions, each
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.itemsets.baskets import starts_of


class Identified(NamedTuple):
    """A record's mark is its position among the ids."""

    records: Any  # `Records`, or once they are joined, a `Ground`
    ids: pa.Array


@dataclass(frozen=True)
class _PlanWithIds:
    plan: Plan[Records]

    @property
    def seconds(self) -> float:
        return self.plan.seconds

    @property
    def tasks(self) -> Any:
        return self.plan.tasks

    def project(self, stores: Iterator[Identified]) -> Iterator[tuple[int, Identified]]:
        for records, ids in stores:
            for task, part in self.plan.project(iter([records])):
                yield (
                    task,
                    Identified(
                        part._replace(marks=np.arange(len(part.marks))), ids.take(to_arrow(part.marks))
                    ),
                )


@dataclass(frozen=True)
class GrowthWithIds:
    growth: Growth
    id_type: pa.DataType

    def encode(self, block: Block) -> Identified:
        positions = to_arrow(np.arange(len(block.baskets.weights)))
        return Identified(self.growth.encode(block._replace(ids=positions)), block.ids)

    def plan(self, stores: Partitions[Identified], database: Database) -> _PlanWithIds:
        return _PlanWithIds(self.growth.plan(stores.map(each(lambda store: store.records)), database))

    def join(self, stores: Iterable[Identified]) -> Identified:
        stores = list(stores)
        ids = pa.concat_arrays([pa.nulls(0, self.id_type), *(store.ids for store in stores)])
        order, firsts = sort_ids(ids), starts_of([len(store.ids) for store in stores])
        ranks = np.argsort(order)
        ranked = (
            r._replace(marks=ranks[first + r.marks]) for (r, _), first in zip(stores, firsts, strict=False)
        )
        return Identified(self.growth.join(ranked), ids.take(to_arrow(order)))

    def mine(self, joined: Identified, task: Task) -> Iterator[tuple[int, Iterable[Found]]]:
        def with_ids(found: Found) -> Found:
            return found._replace(
                ids=to_lists(found.holders.starts, joined.ids.take(to_arrow(found.holders.values)))
            )

        return ((count, map(with_ids, batches)) for count, batches in self.growth.mine(joined.records, task))

    def count(self, joined: Identified, task: Task) -> Iterator[Sizes]:
        return self.growth.count(joined.records, task)
