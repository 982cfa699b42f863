"""A time column as plain numbers, whichever way it is stored."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import to_numpy
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.tables import plain_type
from patmine_dist.patterns.times.durations import SECONDS, Length, parse_duration


class Clock(NamedTuple):
    name: str  # for messages
    is_whole: bool = True  # whether times become integers, or floats
    seconds: Fraction | None = None  # in one step of those numbers, if they are dates or timestamps

    def numbers(self, times: pa.Array) -> Any:
        """Times without nulls, as `int64` or `float64`."""
        kind = plain_type(times.type)
        if self.is_whole:
            try:
                is_date = pa.types.is_date(kind)
                whole = times.cast(pa.date32()).cast(pa.int32()) if is_date else times.cast(pa.int64())
                return to_numpy(whole, np.int64)
            except pa.ArrowInvalid as error:
                raise InputError(f"{self.name} holds a time beyond 2^63.") from error
        # By way of text, a narrow 0.1 stays the 0.1 that was written.
        wide = (times if kind == pa.float64() else times.cast(pa.string())).cast(pa.float64())
        if not pc.all(pc.is_finite(wide), min_count=0).as_py():
            raise InputError(f"{self.name} holds a time that is infinite or not a number.")
        return to_numpy(wide.view(pa.int64()), np.int64).view(np.float64) + 0.0

    def length(self, keyword: str, value: Length) -> Fraction:
        """A duration in the unit of `numbers`. With dates, a bare number counts days."""
        amount, is_seconds = parse_duration(keyword, value)
        if is_seconds and not self.seconds:
            raise InputError(f"{self.name} holds plain numbers, so give {option(keyword)} without a unit.")
        if not is_seconds and amount and self.seconds not in (None, SECONDS["d"]):
            raise InputError(
                f"{self.name} holds timestamps, so give {option(keyword)} a unit, as in {value}d or {value}h."
            )
        return amount / self.seconds if is_seconds and self.seconds else amount


def clock_of(column: str, stored: pa.DataType) -> Clock:
    name, kind = f"The column {column!r}", plain_type(stored)
    if stored == pa.null() or pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale <= 0):
        return Clock(name)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return Clock(name, is_whole=False)
    if pa.types.is_date(kind):
        return Clock(name, seconds=SECONDS["d"])
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return Clock(name, seconds=SECONDS[kind.unit])
    raise InputError(
        f"{name} must hold numbers, dates or timestamps to be the time, not {kind}. Convert it first."
    )
