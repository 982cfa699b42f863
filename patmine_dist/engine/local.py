"""Run the pipeline on this process's threads. Kernels and Arrow release the GIL."""

import atexit
import queue
import sys
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from patmine_dist.engine.machine import thread_count, thread_memory
from patmine_dist.engine.runner import VALUES, Partitions, Runner, Step, T, U, by_topic
from patmine_dist.engine.spill import SpillStore
from patmine_dist.engine.tuning import current_tuning, memory_override
from patmine_dist.progress import check_cancelled, current_watcher, stopped_by

_FINISHED = object()
_running: dict[threading.Event, list[threading.Thread]] = {}  # the threads that each event stops


def _end(stop: threading.Event) -> None:
    stop.set()
    for thread in _running.pop(stop, []):
        with suppress(RuntimeError):  # it has not started, or it is this one
            thread.join()


@atexit.register
def _end_all() -> None:
    """A reader may be left unfinished. Python does not wait for its threads, but must not end under them."""
    for stop in list(_running):
        _end(stop)


class LocalPartitions(Partitions[T]):
    def __init__(self, partitions: Sequence[Callable[[], Iterable[T]]], runner: Runner) -> None:
        self.partitions, self.runner, self.count = partitions, runner, len(partitions)

    def map(self, step: Step[T, U]) -> "LocalPartitions[U]":
        return self.map_each([step] * self.count)

    def map_each(self, steps: Sequence[Step[T, U]]) -> "LocalPartitions[U]":
        """A step for each partition."""

        def stepped(step: Step[T, U], partition: Callable[[], Iterable[T]]) -> Iterable[U]:
            return step(iter(partition()))

        pairs = zip(steps, self.partitions, strict=False)
        return LocalPartitions([partial(stepped, *pair) for pair in pairs], self.runner)

    def shuffle(self: "LocalPartitions[Any]", count: int, name: str) -> Partitions[Any]:
        store, _ = self._store(lambda pair: (pair[0], pair), name)
        sources = range(self.count)
        keys = ([(target, source) for source in sources] for target in range(count))
        return LocalPartitions([partial(store.values, *arriving) for arriving in keys], self.runner)

    def persist(self, name: str) -> Partitions[T]:
        store, sizes = self._store(by_topic, name)

        def stored(topic: str) -> Partitions[Any]:
            partitions = [partial(store.values, (topic, source)) for source in range(self.count)]
            return LocalPartitions(partitions, self.runner).measured(sizes[topic])

        return stored(VALUES).measured(sizes[VALUES], {topic: stored(topic) for topic in sizes if topic})

    def reduce(self, merge: Callable[[Iterator[T]], T], name: str) -> T:
        values = self.stream(name)
        try:
            return merge(values)
        finally:
            values.close()

    def collect(self, name: str) -> list[T]:
        numbered = self.map(lambda values: [list(values)])._run(name)
        return [value for _, values in sorted(numbered, key=lambda pair: pair[0]) for value in values]

    def after_broadcast(self, copied: Partitions[Any]) -> Partitions[Any]:
        if not copied.runner.is_local:
            return copied.runner.host(self).after_broadcast(copied)
        # Earlier steps run first, so that this process holds one broadcast at a time.
        settled = self if self.nbytes else self.persist("Sharing a table")
        return settled.map(partial(chain, copied.collect("Sharing a table")))

    def stream(self, name: str) -> Generator[T]:
        """The values as threads produce them. A slow reader holds the threads back."""
        return (value for _, value in self._run(name))

    def iterate(self) -> Iterator[T]:
        return (value for partition in self.partitions for value in partition())

    def _store(self, address: Callable[[T], tuple[Any, Any]], name: str) -> tuple[SpillStore, Counter[Any]]:
        """Store each value under its address and the partition that it came from."""
        store = SpillStore(self.runner.parallelism * current_tuning().task_memory // 4)

        def add(source: int, values: Iterator[T]) -> Iterator[Counter[Any]]:
            sizes: Counter[Any] = Counter()
            for key, value in map(address, values):
                sizes[key] += store.add((key, source), value)
                check_cancelled()
            yield sizes

        sizes: Counter[Any] = Counter()
        for more in self.map_each([partial(add, source) for source in range(self.count)]).stream(name):
            sizes.update(more)
        return store, sizes

    def _run(self, name: str) -> Generator[tuple[int, T]]:
        watcher, total = current_watcher(), self.count
        watcher.begin(name)
        ready: queue.Queue[tuple[int, Any]] = queue.Queue(2 * self.runner.parallelism)
        waiting, stop = iter(range(total)), threading.Event()

        def hand_over(index: int, value: Any) -> None:
            while not stop.is_set():
                with suppress(queue.Full):
                    return ready.put((index, value), timeout=0.05)

        def produce() -> None:
            for index in waiting:
                try:
                    with stopped_by(stop):
                        check_cancelled()
                        for value in self.partitions[index]():
                            hand_over(index, value)
                            check_cancelled()
                    hand_over(index, _FINISHED)
                except BaseException as error:
                    return hand_over(index, error)

        threads = _running[stop] = [
            threading.Thread(target=produce, daemon=True) for _ in range(min(self.runner.parallelism, total))
        ]
        try:
            for thread in threads:
                thread.start()
            done = 0
            while done < total:
                index, value = _next(ready)
                if isinstance(value, BaseException):
                    raise value
                if value is _FINISHED:
                    done += 1
                    watcher.advance(done, total)
                else:
                    yield index, value
        finally:
            stop.set()
            if sys.exc_info()[0] is not KeyboardInterrupt:  # A thread may need seconds to end its step.
                _end(stop)


def _next(ready: queue.Queue[T]) -> T:
    """The thread that waits may itself be a task of another run."""
    while True:
        check_cancelled()
        with suppress(queue.Empty):
            return ready.get(timeout=0.1)


class LocalRunner(Runner):
    task_seconds = 0.002

    def __init__(self, threads: int | None = None) -> None:
        super().__init__()
        self._threads = threads or thread_count()

    @property
    def parallelism(self) -> int:
        return self._threads

    @property
    def task_memory(self) -> int:
        return memory_override() or thread_memory(self._threads)

    @property
    def local(self) -> Runner:
        return self

    def scatter(self, values: Sequence[T]) -> LocalPartitions[T]:
        return LocalPartitions([[value].copy for value in values], self)

    def union(self, *parts: Any) -> Partitions[Any]:
        return LocalPartitions([partition for part in parts for partition in part.partitions], self)
