"""The one driver for every pattern family: count, plan, project, mine.

A family searches a tree in which each pattern has one parent, so subtrees are independent units.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Generic, Protocol, TypeVar

from patmine_dist.engine.blocks import Block
from patmine_dist.engine.database import Database
from patmine_dist.engine.listing import BudgetSpentError, Listing, OutputBudget, too_many_patterns
from patmine_dist.engine.runner import Partitions, T, each, each_many
from patmine_dist.engine.serialising import memory_of, serialise
from patmine_dist.engine.tuning import current_tuning

Store = TypeVar("Store")
Found = TypeVar("Found")
Listed = TypeVar("Listed", covariant=True)
Sizes = Counter[tuple[int, int]]  # patterns by group and size
_BYTES_PER_PATTERN = 64  # A pattern costs the output budget one more for each so many of its bytes.
_MOST_ON_DRIVER = 1 << 23  # A search that seemed light and spends more goes to the cluster after all.


class Plan(Protocol[Store]):
    @property
    def tasks(self) -> Sequence[Any]: ...

    @property
    def seconds(self) -> float:
        """Of all the tasks, estimated."""

    def project(self, stores: Iterator[Store]) -> Iterable[tuple[int, Store]]:
        """The part of the stores that each task needs, with the task's position."""


class Family(Protocol[Store, Listed]):
    """A `Store` holds encoded records, and a `Listed` a batch of patterns. Both are flat arrays."""

    def encode(self, block: Block) -> Store: ...

    def plan(self, stores: Partitions[Store], database: Database) -> Plan[Store]:
        """Count what prefixes will cost, split the heavy ones, and pack them into tasks."""

    def join(self, stores: Iterable[Store]) -> Any:
        """Make stores into one database that is ready for mining."""

    def mine(self, joined: Any, task: Any) -> Iterator[tuple[int, Iterable[Listed]]]:
        """Yield, at each pause, how many patterns were found and a way to list them."""

    def count(self, joined: Any, task: Any) -> Iterator[Sizes]: ...


def add_counters(counts: Iterator[Counter[T]]) -> Counter[T]:
    total: Counter[T] = Counter()
    for count in counts:
        total.update(count)
    return total


class Search(Generic[Store, Found]):
    """A family's planned search of a database."""

    def __init__(self, database: Database, family: Family[Store, Found]) -> None:
        self.database, self.family, self.whole = database, family, None
        self.stores: Partitions[Store] = database.blocks.map(each(family.encode))
        if database.is_shared:
            self.stores = self.stores.persist("Encoding")
            self.whole = family.join(self.stores.iterate())
        self.plan = family.plan(self.stores, database)
        self.runner = database.runner_for(self.plan.seconds) if self.plan.tasks else database.runner.local
        self._projected: Partitions[tuple[int, Store]] | None = None

    def count(self) -> Sizes:
        family = self.family
        counts = self._run(
            lambda joined, task: [add_counters(family.count(joined, task))], range(len(self.plan.tasks))
        )
        return counts.reduce(add_counters, "Counting patterns")

    def task_loads(self) -> list[int]:
        """The packed bytes that each task would receive, measured in one scan."""
        if self.whole is not None or not self.plan.tasks:
            return [len(serialise(self.whole))] * len(self.plan.tasks)
        measured = self.stores.map(self.plan.project).map(
            each(lambda pair: Counter({pair[0]: len(serialise(pair[1]))}))
        )
        return list(measured.reduce(add_counters, "Measuring projections").values())

    def list_all(self) -> Partitions[Found]:
        """For a search whose size is bounded in another way, as by top-k."""
        return self._list(OutputBudget(None))

    def list_up_to(self, limit: int) -> Listing[Found]:
        """The patterns, or an error if there are more than `limit`."""
        task_count, most = len(self.plan.tasks), current_tuning().unchecked_patterns
        is_on_driver = self.runner is not self.database.runner
        if is_on_driver:
            most = min(most, _MOST_ON_DRIVER)
        elif not self.runner.is_local:
            most *= -(-task_count // 4)
        if self.whole is None and task_count:
            self._projected = self._project().cache()

        def after_counting() -> tuple[Partitions[Found], int]:
            search = Search(self.database.for_heavy_work(), self.family) if is_on_driver else self
            count = search._count_up_to(limit)
            return search.list_all(), count

        return Listing(
            self._list(OutputBudget.divided(self.runner, min(limit, most), task_count)), after_counting
        )

    def _list(self, budget: OutputBudget) -> Partitions[Found]:
        return self._run(partial(_list, self.family, budget), range(len(self.plan.tasks)))

    def _count_up_to(self, limit: int) -> int:
        """Count until the limit is passed. Tasks that finish leave the rest of their share to the others."""
        left, tasks = limit, list(range(len(self.plan.tasks)))
        while tasks:
            tallies = self._run(
                partial(_tally, self.family, OutputBudget.divided(self.runner, left, len(tasks))),
                tasks,
                numbered=True,
            )
            counts = tallies.collect("Checking the size of the result")
            if sum(count for _, (count, _) in counts) > left:
                raise too_many_patterns(limit)
            left -= sum(count for _, (count, finished) in counts if finished)
            tasks = [task for task, (_, finished) in counts if not finished]
        return limit - left

    def _project(self) -> Partitions[tuple[int, Store]]:
        return self._projected or self.stores.map(self.plan.project).shuffle(
            len(self.plan.tasks), "Projecting"
        )

    def _run(
        self, work: Callable[[Any, Any], Iterable[Any]], chosen: Sequence[int], *, numbered: bool = False
    ) -> Partitions[Any]:
        """Do `work(database, task)` for the chosen tasks."""
        family, whole, tasks, wanted = self.family, self.whole, self.plan.tasks, set(chosen)

        def results(joined: Any, task: int) -> Iterable[Any]:
            return ((task, result) if numbered else result for result in work(joined, tasks[task]))

        if whole is not None or not chosen:
            return self.runner.scatter(chosen).map(each_many(partial(results, whole)))

        def on_projection(pairs: Iterator[tuple[int, Store]]) -> Iterator[Any]:
            if (first := next(pairs, None)) and first[0] in wanted:
                yield from results(family.join(chain([first[1]], (store for _, store in pairs))), first[0])

        return self._project().map(on_projection)


def _list(family: Family[Store, Found], budget: OutputBudget, joined: Any, task: Any) -> Iterator[Found]:
    for count, found in family.mine(joined, task):
        if not budget.spend(count):
            raise BudgetSpentError
        for batch in found:
            if not budget.spend(memory_of(batch) // _BYTES_PER_PATTERN):
                raise BudgetSpentError
            yield batch


def _tally(
    family: Family[Store, Found], budget: OutputBudget, joined: Any, task: Any
) -> Iterator[tuple[int, bool]]:
    total = 0
    for sizes in family.count(joined, task):
        total += sizes.total()
        if not budget.spend(sizes.total()):
            yield total, False
            return
    yield total, True
