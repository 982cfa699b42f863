"""Frequent episodes in a stream of events."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_arrow, to_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.growth.streams import pack_streams, windows_of
from patmine_dist.engine.itemsets.windows import windows_as_baskets
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.episodes.sweeps import DIAMOND, PARALLEL, SERIAL
from patmine_dist.kernels.episodes.winepi import Winepi
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.growth import Subject, count_patterns, list_patterns
from patmine_dist.patterns.options import RecordOptions, as_names, check_choice
from patmine_dist.patterns.records import gather_records, record_columns
from patmine_dist.patterns.results import streamed
from patmine_dist.patterns.times.clock import clock_of
from patmine_dist.patterns.times.durations import SECONDS, Length, parse_duration
from patmine_dist.patterns.times.ticks import Ticker, ticker_of

_SET_DEPTHS = {"serial": SERIAL, "parallel": PARALLEL, "diamond": DIAMOND}

ORDERS = ("serial", "parallel", "diamond")


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions(RecordOptions):
    time_col: str = "time"
    item_col: str = "item"
    window: Length | None = None
    tick: Length | None = None
    order: str = "serial"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("order", self.order, ORDERS)
        if self.kind != "all":
            raise InputError(f"All frequent episodes are mined, so leave out {option('kind')}.")
        if self.weight_col or self.with_ids or self.id_col:
            raise InputError("Episodes are counted in windows, which have no weights and no ids.")
        if len({self.time_col, self.item_col} - {*as_names(self.group_by)}) < 2:
            raise InputError(
                f"{option('time_col')}, {option('item_col')} and {option('group_by')} "
                "must name different columns."
            )
        if self.window is None:
            raise InputError(f"Give {option('window')}: a number of ticks, or a duration such as 12h.")
        if self.tick in SECONDS:
            object.__setattr__(self, "tick", f"1{self.tick}")
        for keyword, value in (("window", self.window), ("tick", self.tick)):
            if value is not None and not parse_duration(keyword, value).amount:
                raise InputError(f"{option(keyword)} must be above 0.")

    @property
    def part_columns(self) -> list[str]:
        return [str(self.item_col), str(self.time_col)]

    @property
    def part_types(self) -> dict[str, str]:
        return {str(self.time_col): "time"}


def frequent_episodes(data: Any, **keywords: Any) -> Any:
    """Find the events that many sliding windows of a stream hold, as `episode`, `freq` and `support`.

    Each row is an event. The data and the result are where they are for `frequent_itemsets`.

    Keywords:
        window: its width, as a number of ticks or a duration such as "12h".
        tick: the unit of time, such as "1h". Timestamps and fractions need one.
        order: "serial" (default), "parallel", or "diamond": one event, then a set, then one event.
        time_col, item_col: the columns (default "time" and "item").
        min_support, min_count, top_k: thresholds. Give at least one; all that are given hold.
        min_len, max_len: limits on the number of events.
        group_by, max_patterns: as for itemsets. Each group is a stream.

    >>> alarms = {"time": [1, 2, 7, 8], "item": ["heat", "stop", "heat", "stop"]}
    >>> frequent_episodes(alarms, window=3, min_count=2, min_len=2).to_pylist()
    [{'episode': ['heat', 'stop'], 'freq': 4, 'support': 0.4}]
    """
    options = EpisodeOptions(**keywords)
    return list_patterns(data, episode_subject(data, options), options)


def stream_episodes(data: Any, **keywords: Any) -> Any:
    """As `frequent_episodes`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return frequent_episodes(data, **streamed(keywords))


def count_episodes(data: Any, **keywords: Any) -> Any:
    """Count the frequent episodes of each `size` without listing them."""
    options = EpisodeOptions(**keywords)
    return count_patterns(data, episode_subject(data, options), options)


def episode_subject(data: Any, options: EpisodeOptions) -> Subject:
    table = record_columns(data, options)
    items, times = map(table.schema.field, options.part_columns)
    item, ticker = (
        scalar_type(items.name, items.type),
        ticker_of(clock_of(times.name, times.type), options.tick),
    )
    assert options.window is not None
    windows, order = windows_of(ticker.width(options.window)), _SET_DEPTHS[options.order]
    records, layout = gather_records(table, options, item, "events")
    subject = Subject(
        records,
        layout,
        partial(_timed_items, ticker),
        Winepi(order, windows),
        [("episode", pa.list_(item))],
        partial(_decode, order),
        pack=partial(pack_streams, windows),
    )
    # Top-k has no threshold by which to leave rare events out of the baskets.
    has_baskets = order == PARALLEL and not options.top_k
    return subject._replace(as_baskets=partial(windows_as_baskets, windows)) if has_baskets else subject


def _timed_items(ticker: Ticker, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    items, times = batch["items"].flatten()
    return {"items": items, "ticks": to_arrow(ticker.ticks(times))}


def _decode(order: int, found: Found, alphabet: Alphabet) -> list[pa.Array]:
    starts, labels = found.codes
    if order == DIAMOND:  # the second step is the last event
        seconds = starts[:-1] + 1
        labels = np.insert(
            np.delete(labels, seconds), starts[1:] - np.arange(1, len(starts)), labels[seconds]
        )
    return [to_lists(starts, alphabet.values(np.repeat(found.facts["group"], found.codes.lengths), labels))]
