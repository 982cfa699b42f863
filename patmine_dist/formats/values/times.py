"""Read a column of event times as what its values are: integers, fractions, dates or timestamps."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.formats.values.conversion import MISSING, TYPES, is_zoned
from patmine_dist.formats.values.spelled_dates import moment_readings
from patmine_dist.formats.values.spelled_numbers import number_readings

Conversion = Callable[[pa.ChunkedArray, Callable[[int], str]], Any]

_SAMPLE = 25
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:?\d\d)?)?"
_FRACTION = r"-?\d{1,99}(\.\d+)?(e[+-]?\d\d?)?"


class TimeConverter:
    """Gives each chunk its narrowest type. The first with a value decides between numbers and dates."""

    def __init__(self, converter_to: Callable[[str], Conversion]) -> None:
        self._as = {kind: converter_to(kind) for kind in ("integer", "number", "timestamp")}
        self._holds_numbers: bool | None = None

    def __call__(self, column: pa.ChunkedArray, place: Callable[[int], str]) -> Any:
        if column.type not in (pa.string(), pa.null()):
            return self._as["timestamp"](column, place) if is_zoned(column.type) else column
        texts = column.cast(pa.string())
        texts = pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)
        if texts.null_count == len(texts):
            return pa.nulls(len(texts), TYPES["date"])  # Dates take limits with and without a unit.
        if self._holds_numbers is None:
            self._holds_numbers = _are_numbers(texts.drop_null())
        return self._numbers(texts, place) if self._holds_numbers else self._moments(texts, place)

    def _numbers(self, texts: pa.ChunkedArray, place: Callable[[int], str]) -> Any:
        if _all_match(texts, r"-?\d+"):
            with suppress(pa.ArrowInvalid):
                return texts.cast(pa.int64())
            return self._as["integer"](texts, place)  # Names the one that is too large.
        if _all_match(texts, _FRACTION) and self._shows_point(texts, place):
            numbers = texts.cast(pa.float64())
        else:
            numbers = self._as["number"](texts, place)
        with suppress(pa.ArrowInvalid):  # Some have a fraction.
            whole = numbers.cast(pa.int64())
            is_exact = (pc.max(pc.abs(numbers)).as_py() or 0) < 2**53
            return whole if is_exact else self._as["integer"](texts, place)
        return numbers

    def _shows_point(self, texts: pa.ChunkedArray, place: Callable[[int], str]) -> bool:
        """Let one value, such as 0.5, tell the converter that no point marks thousands."""
        telling = pc.match_substring_regex(texts, r"^-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d\d?|\d{4,}))$")
        if (row := pc.index(telling, True).as_py()) >= 0:
            self._as["number"](texts.slice(row, 1), lambda _: place(row))
        return bool(row >= 0)

    def _moments(self, texts: pa.ChunkedArray, place: Callable[[int], str]) -> Any:
        if _all_match(texts, _ISO):  # Arrow reads these far faster, if all or none have a zone.
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    texts = texts.cast(pa.timestamp("us", zone))
                    break
        moments = self._as["timestamp"](texts, place)
        days = moments.cast(TYPES["date"], safe=False)
        return days if days.cast(moments.type).equals(moments) else moments


def _are_numbers(texts: pa.ChunkedArray) -> bool:
    """20250131 is a date only among its like."""
    if _all_match(texts, r"\d{8}"):
        return not all(moment_readings(text, "UTC") for text in texts.unique().to_pylist())
    first = texts[:_SAMPLE].to_pylist()  # More than one, so that a stray value is the one that gets blamed.
    return 2 * sum(bool(number_readings(text.strip())) for text in first) >= len(first)


def _all_match(texts: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, f"^(?:{pattern})$")).as_py())
