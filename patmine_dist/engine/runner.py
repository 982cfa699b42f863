"""What the pipeline needs from a place to run. `local.py` and `spark/runner.py` each provide it."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from patmine_dist.engine.tuning import current_tuning, tuned
from patmine_dist.progress import without_repeated_warnings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

T = TypeVar("T")
U = TypeVar("U")

Step = Callable[[Iterator[T]], Iterable[U]]

VALUES = ""  # the topic of all that is not a note


class Split(Protocol):
    """A part of a file that one task reads. It is pickled, so it holds no session and no open file."""

    @property
    def nbytes(self) -> int:
        """About how large its needed columns are, without compression."""

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Its rows, always in the same order. It raises an `InputError` if the file has changed."""

    def is_reachable(self) -> bool:
        """Whether this process can open the very file that was listed."""


class Note(NamedTuple):
    """What a step learnt about its values, such as their counts. `persist` sets it aside under its topic."""

    topic: str
    value: Any


class Partitions(ABC, Generic[T]):
    """Values in partitions, computed lazily. Each value is a block that stands for many records.

    A `name` labels the work for people. An `InputError` raised in a step reaches the caller as itself.
    """

    runner: Runner  # where the values are
    count: int  # of partitions, at most
    nbytes = 0  # known once they are persisted, as the notes are
    notes: Mapping[str, Partitions[Any]] = {}

    @abstractmethod
    def map(self, step: Step[T, U]) -> Partitions[U]:
        """Pass each partition through `step`."""

    @abstractmethod
    def shuffle(self, count: int, name: str) -> Partitions[T]:
        """Move each value, a pair `(partition, ...)`, to that partition. They arrive in a fixed order."""

    @abstractmethod
    def persist(self, name: str) -> Partitions[T]:
        """Compute the values now, and hold them until the runner closes. A few come to this process."""

    @abstractmethod
    def reduce(self, merge: Callable[[Iterator[T]], T], name: str) -> T:
        """Merge all values into one. `merge` must accept any number of values, its own among them."""

    @abstractmethod
    def collect(self, name: str) -> list[T]: ...

    @abstractmethod
    def after_broadcast(self, copied: Partitions[Any]) -> Partitions[Any]:
        """The same partitions, each beginning with all the values of `copied`, in one order."""

    def stream(self, name: str) -> Iterator[T]:
        """Compute values that are in this process while they are read, in no fixed order."""
        raise NotImplementedError

    def iterate(self) -> Iterator[T]:
        """Compute values that are in this process one after another, on this thread."""
        raise NotImplementedError

    def union(self, *others: Partitions[T]) -> Partitions[T]:
        """It is on the cluster if any part is."""
        parts = self, *others
        return next((part.runner for part in parts if not part.runner.is_local), self.runner).union(*parts)

    def cache(self) -> Partitions[T]:
        """The same values, which a second use need not shuffle again."""
        return self

    def measured(self, nbytes: int, notes: Mapping[str, Partitions[Any]] | None = None) -> Partitions[T]:
        measured = copy.copy(self)
        measured.nbytes, measured.notes = nbytes, notes or {}
        return measured

    def notes_on(self, topic: str) -> Partitions[Any]:
        return self.notes.get(topic) or self.runner.local.scatter([])


class Runner(ExitStack, ABC):
    """Leaving it frees what was persisted."""

    spark: SparkSession | None = None
    task_seconds: float  # the least work that pays for a task

    @property
    @abstractmethod
    def parallelism(self) -> int: ...

    @property
    @abstractmethod
    def task_memory(self) -> int: ...

    @property
    @abstractmethod
    def local(self) -> Runner:
        """The threads of this process."""

    @abstractmethod
    def scatter(self, values: Sequence[T]) -> Partitions[T]:
        """One partition for each value. Partitions start in this order."""

    @abstractmethod
    def union(self, *parts: Partitions[T]) -> Partitions[T]: ...

    @property
    def is_local(self) -> bool:
        return self.local is self

    def host(self, values: Partitions[T]) -> Partitions[T]:
        """Values of this process, as partitions of this runner."""
        return values

    def for_work(self, seconds: float) -> Runner:
        """Where about this much work is done. A stage on the cluster costs more than a little of it."""
        is_light = seconds <= self.task_seconds * current_tuning().task_cost and current_tuning().driver_bytes
        return self.local if is_light else self

    def executors_agree(self, test: Callable[[], bool]) -> bool:
        """Whether a test that holds in this process, such as that a file is there, also holds in tasks."""
        return True

    def scan(self, splits: Sequence[Split]) -> Partitions[pa.RecordBatch]:
        """Each task reads neighbouring splits, so that a record cut by their border is seldom torn apart."""
        sizes = np.array([split.nbytes + 1 for split in splits], float)
        waves = -(-sizes.sum() // (self.parallelism * current_tuning().scan_bytes))
        tasks = (np.cumsum(sizes) - sizes / 2) * waves * self.parallelism // max(sizes.sum(), 1)
        borders = np.flatnonzero(np.diff(tasks, prepend=-1, append=-1)).tolist()
        return self.scatter([splits[first:end] for first, end in pairwise(borders)]).map(
            each_many(lambda neighbours: (batch for split in neighbours for batch in split.batches()))
        )

    def can_share(self, persisted: Partitions[Any]) -> bool:
        """Whether the values are in this process, and few enough for every task to have them all."""
        tuning = current_tuning()
        most = self.parallelism * tuning.task_memory // 4 if self.is_local else 3 * tuning.driver_bytes // 2
        return persisted.runner.is_local and persisted.nbytes <= most and not tuning.always_project

    def __enter__(self) -> Any:
        self.enter_context(tuned(task_memory=self.task_memory))
        self.enter_context(without_repeated_warnings())
        return self


def each(function: Callable[[T], U]) -> Step[T, U]:
    return lambda values: map(function, values)


def each_many(function: Callable[[T], Iterable[U]]) -> Step[T, U]:
    return lambda values: (result for value in values for result in function(value))


def by_topic(value: Any) -> tuple[str, Any]:
    return value if isinstance(value, Note) else (VALUES, value)
