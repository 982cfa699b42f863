"""What the pipeline needs from a place to run. `local.py` and `spark.py` each provide it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import pyarrow as pa

T = TypeVar("T")
U = TypeVar("U")

Step = Callable[[Iterator[T]], Iterable[U]]


class Parts(Protocol[T]):
    """Values in partitions, computed lazily. Each value is a block that stands for many records.

    A `name` labels the work for people. An `InputError` raised in a step reaches the caller as itself.
    """

    def map(self, step: Step[T, U]) -> "Parts[U]":
        """Pass each partition through `step`."""

    def shuffle(self, count: int, name: str) -> "Parts[T]":
        """Move each value, a pair `(partition, ...)`, to that partition."""

    def union(self, other: "Parts[T]") -> "Parts[T]": ...

    def meet(self, copied: "Parts[Any]") -> "Parts[Any]":
        """The same partitions, each beginning with all the values of `copied`, which never pass the
        driver.
        """

    def keep(self, name: str) -> "Kept[T]":
        """Compute the values now, and hold them until the runner closes."""

    def reduce(self, merge: Callable[[Iterator[T]], T], name: str) -> T:
        """Merge all values into one. `merge` must accept any number of values, its own among them."""

    def collect(self, name: str) -> list[T]: ...

    def table(self, schema: pa.Schema, name: str, *, lazy: bool = False) -> Any:
        """Record batches as a result: a materialised DataFrame, or a `pyarrow.RecordBatchReader`.

        Only a `lazy` reader may do its work while it is read.
        """


class Kept(Parts[T], Protocol[T]):
    size: int  # the bytes that `collect` would have to move


class Runner(Protocol):
    parallelism: int
    shares_memory: bool  # whether tasks see the caller's objects, or copies
    task_memory: int
    task_seconds: float  # the least work that pays for a task

    def read(self, records: Any) -> Parts[pa.RecordBatch]: ...

    def scatter(self, values: Sequence[T]) -> Parts[T]:
        """One partition for each value. Partitions start in this order."""

    def adopt(self, table: pa.Table, name: str) -> Any:
        """A small table of this process, as a result."""
        return self.scatter([table]).map(each_many(lambda own: own.to_batches())).table(table.schema, name)

    def close(self) -> None:
        """Free everything that was kept."""


def each(function: Callable[[T], U]) -> Step[T, U]:
    return lambda values: map(function, values)


def each_many(function: Callable[[T], Iterable[U]]) -> Step[T, U]:
    return lambda values: (result for value in values for result in function(value))
