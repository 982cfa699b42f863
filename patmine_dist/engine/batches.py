"""Pick, join and route batches of rows.

A batch is an array, `Baskets`, or a named tuple or dict of batches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from patmine_dist.engine.runner import T
from patmine_dist.kernels.itemsets import baskets
from patmine_dist.kernels.structs import Int64s

Batch = TypeVar("Batch", bound=Any)


def _combine(batches: Sequence[Any], on_baskets: Any, on_arrays: Any) -> Any:
    first = batches[0]
    if isinstance(first, baskets.Baskets):
        return on_baskets(batches)
    if isinstance(first, dict):
        return {name: _combine([batch[name] for batch in batches], on_baskets, on_arrays) for name in first}
    if isinstance(first, tuple):
        return type(first)(*(_combine(parts, on_baskets, on_arrays) for parts in zip(*batches, strict=True)))
    return on_arrays(batches)


def row_count(batch: Any) -> int:
    if isinstance(batch, baskets.Baskets):
        return len(batch.weights)
    return row_count(batch[0]) if isinstance(batch, tuple) else len(batch)


def pick(batch: Batch, rows: Int64s) -> Batch:
    return _combine([batch], lambda one: baskets.take(one[0], rows), lambda one: one[0][rows])


def where(batch: Batch, is_kept: Any) -> Batch:
    return batch if is_kept.all() else pick(batch, np.flatnonzero(is_kept))


def join(batches: Sequence[Batch]) -> Batch:
    """There must be at least one."""
    return _combine(batches, baskets.concatenate, np.concatenate)


def bunches(values: Iterable[T], size: Callable[[T], int], least: float) -> Iterator[list[T]]:
    """The values in lists, each but the last with a size of `least` or more."""
    waiting, total = [], 0
    for value in values:
        waiting.append(value)
        total += size(value)
        if total >= least:
            yield waiting
            waiting, total = [], 0
    if waiting:
        yield waiting


def fold(
    values: Iterable[T],
    merge: Callable[[list[T]], T],
    size: Callable[[T], int],
    empty: T,
    least: int = 1 << 20,
) -> T:
    """Merge values as they arrive, each time that their size has doubled, so that the work stays linear."""
    waiting, added = [empty], 0
    for value in values:
        waiting.append(value)
        added += size(value)
        if added > max(size(waiting[0]), least):
            waiting, added = [merge(waiting)], 0
    return merge(waiting)


def route(batch: Batch, partitions: Int64s) -> Iterator[tuple[int, Batch]]:
    """Send each row to its partition."""
    counts, order = np.bincount(partitions), np.argsort(baskets.narrow(partitions), kind="stable")
    starts = baskets.starts_of(counts)
    for target in np.flatnonzero(counts).tolist():
        yield target, pick(batch, order[starts[target] : starts[target + 1]])
