"""A member is a store or a customer. Its profile says how many of its baskets hold each pattern."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import (
    add_up,
    factorize,
    factorize_rows,
    find_rows,
    list_parts,
    sort_rows,
    to_arrow,
    to_lists,
    to_numpy,
    whole,
)
from patmine_dist.engine.batches import fold
from patmine_dist.engine.runner import Partitions, each_many
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.structs import Int32s, Int64s
from patmine_dist.patterns.itemsets.recount import recount_itemsets
from patmine_dist.rules.measures import Floats

MOST_CELLS = 2 * 10**8  # Members times patterns, in one process.
_CELLS_AT_ONCE = 1 << 20


class Profiles(NamedTuple):
    keys: pa.Table
    baskets: Int64s
    counts: Int64s  # By member and pattern.

    @property
    def points(self) -> Floats:
        """The root of a share has about the same sampling noise for rare and for popular patterns."""
        shares = self.counts / self.baskets[:, None]
        return np.sqrt(shares, out=shares)

    def take(self, rows: Int64s) -> "Profiles":
        return Profiles(self.keys.take(rows), self.baskets[rows], self.counts[rows])

    def with_at_least(self, baskets: int) -> "Profiles":
        return self.take(np.flatnonzero(self.baskets >= baskets))

    def by_key(self) -> "Profiles":
        return self.take(sort_rows(self.keys.columns))


def count_profiles(keys: pa.Schema, patterns: pa.Array, records: pa.Table) -> Profiles:
    """`records` has the columns `items`, perhaps `weight`, and `key0`, ... Members keep their order."""
    own_keys = [whole(records[f"key{place}"]).cast(field.type) for place, field in enumerate(keys)]
    members, distinct, count = factorize_rows(own_keys, len(records))
    _check_size(count, len(patterns))
    sets, baskets = _numbered(patterns, whole(records["items"]))
    weights = whole(records["items"]).is_valid().to_numpy(False).astype(np.int64)
    if "weight" in records.column_names:
        weights *= to_numpy(whole(records["weight"]), np.int64)
    table = pa.table({"items": baskets, "member": members, "weight": weights}).sort_by("member")

    counts, step = np.zeros((count, len(patterns)), np.int64), max(_CELLS_AT_ONCE // len(patterns), 1)
    starts = starts_of(np.bincount(members, minlength=count))
    for first in range(0, count, step):
        some = table[starts[first] : starts[min(first + step, count)]]
        counted = recount_itemsets(some, sets, group_by="member", weight_col="weight")
        rows = counted["member"].to_numpy()[:: len(patterns)]
        counts[rows] = counted["freq"].to_numpy().reshape(-1, len(patterns))
    return Profiles(pa.table(distinct, schema=keys), add_up(members, weights, count), counts)


def count_in_batches(keys: pa.Schema, patterns: pa.Array, records: Partitions[pa.RecordBatch]) -> Profiles:
    """The profiles of members whose baskets come in any order."""

    def added(parts: list[Profiles]) -> Profiles:
        _check_size(len((total := add_profiles(parts)).baskets), len(patterns))
        return total

    nobody = Profiles(keys.empty_table(), np.empty(0, np.int64), np.empty((0, len(patterns)), np.int64))
    parts = records.map(each_many(partial(_profiles_of_slices, keys, patterns)))
    return parts.reduce(
        lambda values: fold(values, added, lambda part: part.counts.size, nobody), "Counting profiles"
    ).by_key()


def _profiles_of_slices(keys: pa.Schema, patterns: pa.Array, batch: pa.RecordBatch) -> Iterator[Profiles]:
    rows = max(16 * _CELLS_AT_ONCE // len(patterns), 1)
    for first in range(0, len(batch), rows):
        yield count_profiles(keys, patterns, pa.Table.from_batches([batch.slice(first, rows)]))


def _check_size(members: int, patterns: int) -> None:
    if members * patterns > MOST_CELLS:
        raise InputError(
            f"{members:,} members with {patterns:,} patterns pass the limit of {MOST_CELLS:,} counts in "
            f"one process. Lower {option('top_k')}, or run on Spark."
        )


def _numbered(patterns: pa.Array, baskets: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Both as lists of numbers, without the items that no pattern has."""
    (pattern_starts, wanted), (starts, items) = list_parts(patterns), list_parts(baskets)
    codes, values = factorize(wanted)
    numbers = find_rows([items.cast(values.type)], len(items), [values])
    kept = np.flatnonzero(numbers >= 0)
    lists = pa.LargeListArray.from_arrays(np.searchsorted(kept, starts), numbers[kept])
    return to_lists(pattern_starts, to_arrow(codes)), lists


def add_profiles(parts: Iterable[Profiles]) -> Profiles:
    """One row for each member, in order of first appearance. There must be a part."""
    keys, baskets, counts = zip(*parts, strict=True)
    joined = pa.concat_tables(keys)
    members, distinct, count = factorize_rows(list(map(whole, joined.columns)), len(joined))
    return Profiles(
        pa.table(distinct, schema=joined.schema),
        add_up(members, np.concatenate(baskets), count),
        add_rows(members, np.concatenate(counts), count),
    )


def add_rows(codes: Int32s | Int64s, rows: Int64s, count: int) -> Int64s:
    sums = np.zeros((count, rows.shape[1]), np.int64)
    np.add.at(sums, codes, rows)
    return sums


def _whole_profiles(parts: Iterable[Profiles]) -> Iterator[Profiles]:
    """Of baskets sorted by member: only a part's last member can go on in the next part."""
    last: list[Profiles] = []
    for part in parts:
        merged = add_profiles([*last, part])
        rows = np.arange(len(merged.baskets))
        last = [merged.take(rows[-1:])]
        yield merged.take(rows[:-1])
    yield from last


def profiles_of_sorted(
    keys: pa.Schema, patterns: pa.Array, min_baskets: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[Profiles]:
    parts = (count_profiles(keys, patterns, pa.Table.from_batches([batch])) for batch in batches)
    return (part.with_at_least(min_baskets) for part in _whole_profiles(parts))


def as_points(schema: pa.Schema, part: Profiles) -> pa.RecordBatch:
    count, width = part.counts.shape
    points = to_lists(np.arange(count + 1) * width, to_arrow(part.points.ravel()))
    return pa.RecordBatch.from_arrays([*(key.combine_chunks() for key in part.keys), points], schema=schema)
