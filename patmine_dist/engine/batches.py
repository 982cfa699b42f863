"""Pick, join and route batches of rows.

A batch is an array of NumPy or Arrow, `Baskets`, `Lists`, None, or a named tuple or dict of batches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import group_rows, to_arrow
from patmine_dist.engine.runner import T
from patmine_dist.kernels.growth.records import Lists
from patmine_dist.kernels.itemsets import baskets
from patmine_dist.kernels.structs import Int64s

Batch = TypeVar("Batch", bound=Any)


def _combine(batches: Sequence[Any], on_ragged: Any, on_arrays: Any) -> Any:
    first = batches[0]
    if first is None:
        return None
    if isinstance(first, baskets.Baskets | Lists | pa.Array):
        return on_ragged(batches)
    if isinstance(first, dict):
        return {name: _combine([batch[name] for batch in batches], on_ragged, on_arrays) for name in first}
    if isinstance(first, tuple):
        return type(first)(*(_combine(parts, on_ragged, on_arrays) for parts in zip(*batches, strict=True)))
    return on_arrays(batches)


def row_count(batch: Any) -> int:
    if isinstance(batch, baskets.Baskets | Lists):
        return len(batch.starts) - 1
    return row_count(batch[0]) if isinstance(batch, tuple) else len(batch)


def pick(batch: Batch, rows: Int64s) -> Batch:
    def take(one: Any) -> Any:
        if isinstance(one[0], pa.Array):
            return one[0].take(to_arrow(rows))
        return one[0].take(rows) if isinstance(one[0], Lists) else baskets.take(one[0], rows)

    return _combine([batch], take, lambda one: one[0][rows])


def where(batch: Batch, is_kept: Any) -> Batch:
    return batch if is_kept.all() else pick(batch, np.flatnonzero(is_kept))


def join(batches: Sequence[Batch]) -> Batch:
    """There must be at least one."""

    def concatenate(parts: Any) -> Any:
        if isinstance(parts[0], pa.Array):
            return pa.concat_arrays(parts)
        return Lists.concatenate(parts) if isinstance(parts[0], Lists) else baskets.concatenate(parts)

    return _combine(batches, concatenate, np.concatenate)


def bunches(values: Iterable[T], size: Callable[[T], float], least: float) -> Iterator[list[T]]:
    """The values in lists, each but the last with a size of `least` or more."""
    waiting, total = [], 0.0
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
    starts, order = group_rows(partitions.astype(np.int32), 0)
    for target in np.flatnonzero(np.diff(starts)).tolist():
        yield target, pick(batch, order[starts[target] : starts[target + 1]])
