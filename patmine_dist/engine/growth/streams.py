"""Cut streams of events, whose rows come in any order, into the chunks that `kernels/episodes` mines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import factorize_rows, find_rows, to_arrow, to_lists, to_numpy, whole
from patmine_dist.engine.batches import bunches, fold, route
from patmine_dist.engine.blocks import Block, Layout
from patmine_dist.engine.database import Database, pack_database
from patmine_dist.engine.item_counts import ItemCounts, report_dropped
from patmine_dist.engine.records import RecordTable
from patmine_dist.engine.runner import Runner, each, each_many
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.episodes.timeline import MOST_WINDOWS, Windows, count_windows
from patmine_dist.kernels.structs import Int64s

_WIDTHS_PER_CHUNK = 8  # so one event in eight is in two chunks
_SORTED_BYTES_PER_EVENT = 256


def windows_of(width: int) -> Windows:
    return Windows(width, min(_WIDTHS_PER_CHUNK * width, MOST_WINDOWS))


class _Events(NamedTuple):
    keys: list[pa.Array]
    items: pa.Array
    ticks: Int64s
    null_items: int


class _Streams(NamedTuple):
    """One row for each group."""

    keys: list[pa.Array]
    firsts: Int64s
    lasts: Int64s
    events: int
    null_items: int


def pack_streams(windows: Windows, runner: Runner, records: RecordTable, layout: Layout) -> Database:
    """The rows have the columns `items`, `ticks` and the keys. The item counts are of windows."""
    tuning = current_tuning()
    read = records.read(runner).map(partial(_read_events, layout, tuning.block_items))
    events = read.persist("Reading the events")
    streams = events.map(each(_streams_of)).reduce(partial(_merge_streams, layout), "Measuring the stream")
    report_dropped(Counter({"null items": streams.null_items}))
    totals = _window_totals(windows, streams)

    count = max(
        -(-streams.events // tuning.block_items) if events.runner.is_local else runner.parallelism,
        streams.events * _SORTED_BYTES_PER_EVENT // tuning.task_memory + 1,
    )
    routed = events.map(each_many(partial(_route, windows, streams, count))).shuffle(count, "Cutting")
    database = pack_database(runner, routed.map(partial(_chunks, streams)), layout)
    item_counts = database.blocks.map(each(partial(_in_windows, windows))).reduce(
        layout.merge_counts, "Counting windows"
    )
    groups = find_rows(item_counts.keys, len(item_counts.totals), streams.keys)
    return database.with_blocks(
        database.blocks.measured(database.blocks.nbytes), item_counts._replace(totals=totals[groups])
    )


def _read_events(layout: Layout, size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[_Events]:
    slices = (batch.slice(start, size) for batch in batches for start in range(0, len(batch), size))
    for bunch in bunches(slices, len, size):
        rows = pa.Table.from_batches(bunch)
        null_items = rows["items"].null_count
        rows = rows.filter(rows["items"].is_valid()) if null_items else rows
        keys = [whole(rows[f"key{place}"]).cast(field.type) for place, field in enumerate(layout.keys)]
        items = whole(rows["items"]).cast(layout.item)
        yield _Events(keys, items, to_numpy(whole(rows["ticks"]), np.int64), null_items)


def _by_group(streams: _Streams) -> _Streams:
    groups, keys, count = factorize_rows(streams.keys, len(streams.firsts))
    firsts, lasts = np.full(count, 2**63 - 1), np.full(count, -(2**63))
    np.minimum.at(firsts, groups, streams.firsts)
    np.maximum.at(lasts, groups, streams.lasts)
    return streams._replace(keys=keys, firsts=firsts, lasts=lasts)


def _streams_of(events: _Events) -> _Streams:
    return _by_group(_Streams(events.keys, events.ticks, events.ticks, len(events.ticks), events.null_items))


def _merge_streams(layout: Layout, parts: Iterable[_Streams]) -> _Streams:
    def merged(waiting: list[_Streams]) -> _Streams:
        keys, firsts, lasts, events, null_items = zip(*waiting, strict=True)
        columns = [pa.concat_arrays(column) for column in zip(*keys, strict=True)]
        return _by_group(
            _Streams(columns, np.concatenate(firsts), np.concatenate(lasts), sum(events), sum(null_items))
        )

    nothing = np.empty(0, np.int64)
    empty = _Streams([pa.nulls(0, field.type) for field in layout.keys], nothing, nothing, 0, 0)
    return fold(parts, merged, lambda streams: len(streams.firsts), empty)


def _window_totals(windows: Windows, streams: _Streams) -> Int64s:
    ends = zip(streams.firsts.tolist(), streams.lasts.tolist(), strict=True)
    totals = [last - first + windows.width if first <= last else 0 for first, last in ends]
    if max(totals, default=0) > MOST_WINDOWS:
        raise InputError(
            f"The stream has {max(totals):,} windows, above the limit of 2^61. "
            f"Choose a longer {option('tick')}."
        )
    return np.array(totals, np.int64)


def _route(windows: Windows, streams: _Streams, count: int, events: _Events) -> Iterator[tuple[int, Any]]:
    """An event goes to the chunks of the first and the last window that see it, which are often one."""
    groups = find_rows(events.keys, len(events.ticks), streams.keys)
    last_windows = events.ticks - streams.firsts[groups] + (windows.width - 1)
    chunks, links = np.divmod(last_windows, windows.chunk)
    shared = np.flatnonzero(links < windows.width - 1)
    rows = np.append(np.arange(len(groups)), shared)
    groups, chunks = groups[rows], np.append(chunks, chunks[shared] - 1)
    links = np.append(links, links[shared] + windows.chunk)
    # The prime keeps a stream with a regular beat from filling one partition.
    partitions = (chunks % 1_000_003 * 7919 + groups) % 1_000_003 % count
    for partition, own in route(np.arange(len(rows)), partitions):
        yield partition, (groups[own], chunks[own], links[own], events.items.take(to_arrow(rows[own])))


def _chunks(streams: _Streams, pairs: Iterator[tuple[int, Any]]) -> Iterator[pa.RecordBatch]:
    if not (pieces := [piece for _, piece in pairs]):
        return
    *numbers, items = zip(*pieces, strict=True)
    groups, chunks, links = map(np.concatenate, numbers)
    order = np.lexsort((links, chunks, groups))
    groups, chunks = groups[order], chunks[order]
    starts = np.flatnonzero(np.diff(groups, prepend=-1, append=-1) | np.diff(chunks, prepend=-1, append=-1))
    columns = {
        "items": to_lists(starts, pa.concat_arrays(items).take(to_arrow(order))),
        "links": to_lists(starts, to_arrow(links[order])),
        **{f"key{place}": key.take(to_arrow(groups[starts[:-1]])) for place, key in enumerate(streams.keys)},
    }
    yield pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _in_windows(windows: Windows, block: Block) -> ItemCounts:
    counts = count_windows(
        windows, block.baskets, block.links.astype(np.int64), len(block.item_counts.counts)
    )
    return block.item_counts._replace(counts=counts)
