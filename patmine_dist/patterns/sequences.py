"""Frequent sequences."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import is_list, list_parts, to_arrow, to_lists, with_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.sequences.events import OPENS_ELEMENT, ordered_bits
from patmine_dist.kernels.sequences.prefixspan import PrefixSpan
from patmine_dist.kernels.sequences.timed import TimedSpan
from patmine_dist.patterns.baskets import scalar_type
from patmine_dist.patterns.growth import Flatten, Subject, count_patterns, list_patterns
from patmine_dist.patterns.options import Names, RecordOptions, as_names
from patmine_dist.patterns.records import gather_records, record_columns
from patmine_dist.patterns.results import streamed
from patmine_dist.patterns.times.clock import Clock, clock_of
from patmine_dist.patterns.times.durations import Length, parse_duration


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(RecordOptions):
    sequence_col: Names = None
    time_col: str | None = None
    item_col: str | None = None
    min_gap: Length | None = None
    max_gap: Length | None = None
    max_span: Length | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        has_events = self.time_col is not None or self.item_col is not None
        if has_events and None in (self.sequence_col, self.time_col, self.item_col):
            raise InputError(
                f"Event rows need {option('sequence_col')}, {option('time_col')} and {option('item_col')}."
            )
        if not has_events and len(as_names(self.sequence_col)) > 1:
            raise InputError(
                f"Without {option('item_col')}, {option('sequence_col')} names one column of arrays."
            )
        limits = {keyword: parse_duration(keyword, value) for keyword, value in self.time_limits.items()}
        if limits and self.kind != "all":
            raise InputError(
                f"{self.kind.capitalize()} sequences cannot be mined under "
                f"{option(next(iter(limits)))}, because a "
                "longer sequence may then be frequent where a shorter one is not. Leave out one of the two."
            )
        least, most = limits.get("min_gap"), limits.get("max_gap")
        if least and most and least.is_seconds == most.is_seconds and least.amount > most.amount:
            raise InputError(
                f"{option('min_gap')} is {self.min_gap}, above {option('max_gap')}, which is {self.max_gap}."
            )

    @property
    def time_limits(self) -> dict[str, Length]:
        limits = {"min_gap": self.min_gap, "max_gap": self.max_gap, "max_span": self.max_span}
        return {keyword: value for keyword, value in limits.items() if value is not None}

    @property
    def key_columns(self) -> list[str]:
        return [] if self.item_col is None else as_names(self.sequence_col)

    @property
    def part_columns(self) -> list[str]:
        if self.item_col is None:
            return as_names(self.sequence_col) or ["sequence"]
        return [str(self.item_col), str(self.time_col)]

    @property
    def part_types(self) -> dict[str, str]:
        return {self.part_columns[-1]: "sequence" if self.item_col is None else "time"}


def frequent_sequences(data: Any, **keywords: Any) -> Any:
    """Find the sequences of itemsets that many sequences hold, as `sequence`, `freq` and `support`.

    The data and the result are where they are for `frequent_itemsets`.

    Keywords:
        min_support, min_count, top_k: thresholds. Give at least one; all that are given hold.
        min_len, max_len: limits on the number of items.
        kind: "all", "closed" or "maximal".
        sequence_col: the column of arrays of arrays, when each row is a sequence (default "sequence").
        sequence_col, time_col, item_col: the columns, when each row is an event.
        min_gap, max_gap, max_span: inclusive limits on time, as numbers or durations such as "7d".
        group_by, weight_col, max_patterns: as for itemsets.
        with_ids, id_col: add a column `ids` with the sequences that hold each pattern.

    >>> visits = [[["tea"], ["milk", "jam"]], [["tea", "jam"], ["milk"]]]
    >>> frequent_sequences(visits, min_count=2, min_len=2).to_pylist()
    [{'sequence': [['tea'], ['milk']], 'freq': 2, 'support': 1.0}]
    """
    options = SequenceOptions(**keywords)
    return list_patterns(data, sequence_subject(data, options), options)


def stream_sequences(data: Any, **keywords: Any) -> Any:
    """As `frequent_sequences`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return frequent_sequences(data, **streamed(keywords))


def count_sequences(data: Any, **keywords: Any) -> Any:
    """Count the frequent sequences of each `size` without listing them."""
    options = SequenceOptions(**keywords)
    return count_patterns(data, sequence_subject(data, options), options)


def sequence_subject(data: Any, options: SequenceOptions) -> Subject:
    table = record_columns(data, options)
    schema, name = table.schema, options.part_columns[0]
    flatten: Flatten
    if options.key_columns:
        clock = clock_of(str(options.time_col), schema.field(str(options.time_col)).type)
        item, flatten = scalar_type(name, schema.field(name).type), partial(_from_events, clock)
    else:
        clock = Clock("Without a time column, time is an element's position. That")
        item, flatten = _item_type(name, schema.field(name).type), _from_arrays
    records, layout = gather_records(table, options, item, "sequences", takes_dictionary=True)
    fields = [("sequence", pa.list_(pa.list_(item)))]
    return Subject(records, layout, flatten, _grower(clock, options), fields, decode_sequences)


def _item_type(name: str, stored: pa.DataType) -> pa.DataType:
    if not is_list(stored):
        raise InputError(
            f"The column {name!r} must hold an array of arrays for each sequence, not {stored}. For one "
            f"row per event, give {option('sequence_col')}, {option('time_col')} and {option('item_col')}."
        )
    element = stored.value_type
    return scalar_type(name, element.value_type if is_list(element) else element)


def _grower(clock: Clock, options: SequenceOptions) -> Grower:
    limits: dict[str, Any] = {
        keyword: clock.length(keyword, value) for keyword, value in options.time_limits.items()
    }
    for keyword, length in limits.items():
        rounded = math.ceil(length) if keyword == "min_gap" else math.floor(length)
        limits[keyword] = min(rounded, 2**63 - 1) if clock.is_whole else float(min(length, 10**308))
    if clock.is_whole and limits.get("min_gap", 2) <= 1:  # distinct whole times are that far apart anyway
        del limits["min_gap"]
    return TimedSpan(clock.is_whole, **limits) if limits else PrefixSpan()


def _from_arrays(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """A flat array stands for elements of one item each."""
    sequences = batch["items"].field(0)
    starts, elements = list_parts(sequences)
    items, times = elements, np.arange(len(elements)) - np.repeat(starts[:-1], np.diff(starts))
    if is_list(elements.type):
        item_starts, items = list_parts(elements)
        starts, times = item_starts[starts], np.repeat(times, np.diff(item_starts))
    return with_lists(sequences, starts, items=items, links=to_arrow(times))


def _from_events(clock: Clock, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    starts, events = list_parts(batch["items"])
    items, times = events.flatten()
    if times.null_count:
        raise InputError(
            f"{clock.name} has a null, so an event has no place in its sequence. Leave out such rows, "
            "for example with --where."
        )
    numbers = clock.numbers(times)
    links = numbers if clock.is_whole else ordered_bits(numbers.view(np.int64))
    return with_lists(batch["items"], starts, items=items, links=to_arrow(links))


def decode_sequences(found: Found, alphabet: Alphabet) -> list[pa.Array]:
    starts, steps = found.codes
    items = alphabet.values(np.repeat(found.facts["group"], found.codes.lengths), steps >> 1)
    opens = (steps & OPENS_ELEMENT).astype(bool)
    elements = to_lists(np.append(np.flatnonzero(opens), len(steps)), items)
    return [to_lists(starts_of(opens)[starts], elements)]
