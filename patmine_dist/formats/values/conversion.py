"""Read a column as numbers, days, times or lists, refusing what could mean two things."""

from __future__ import annotations

import ast
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import is_list
from patmine_dist.errors import InputError, option
from patmine_dist.formats.chunks import tidy, unmistakable
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.values.spelled_dates import moment_readings
from patmine_dist.formats.values.spelled_numbers import number_readings

if TYPE_CHECKING:
    from pyspark.sql import Column

TYPES = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "list": pa.list_(pa.string()),
    "sequence": pa.list_(pa.list_(pa.string())),
}
MISSING = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n")
_LISTS = ("list", "sequence")


def is_already(stored: pa.DataType, kind: str) -> bool:
    if kind == "time":
        return stored != pa.string() and not is_zoned(stored)
    return is_list(stored) if kind in _LISTS else stored == TYPES[kind]


def is_zoned(stored: pa.DataType) -> bool:
    return pa.types.is_timestamp(stored) and stored.tz is not None


def needs_no_parsing(stored: pa.DataType, kind: str) -> bool:
    if kind in ("date", "timestamp"):
        return pa.types.is_timestamp(stored) or pa.types.is_date(stored)
    if kind == "number" and (pa.types.is_floating(stored) or pa.types.is_decimal(stored)):
        return True
    return is_list(stored) if kind in _LISTS else pa.types.is_signed_integer(stored)


def cast_on_spark(column: Column, stored: pa.DataType, kind: str, time_zone: str) -> Column:
    """Convert a column that needs no parsing, without regard to the session's time zone."""
    from pyspark.sql import functions as sql

    if is_already(stored, kind):
        return column
    if is_zoned(stored):
        in_utc = _wall_clock_on_spark(sql.unix_micros(column))
        column = sql.convert_timezone(sql.lit("UTC"), sql.lit(time_zone), in_utc)
    return column.cast({"integer": "long", "number": "double", "timestamp": "timestamp_ntz"}.get(kind, kind))


def _wall_clock_on_spark(micros: Column) -> Column:
    from pyspark.sql import functions as sql

    return sql.expr("TIMESTAMP_NTZ '1970-01-01 00:00:00'") + sql.expr("INTERVAL '0.000001' SECOND") * micros


@dataclass
class Converter:
    """Converts the chunks of one column, and remembers which conventions its values have ruled out."""

    name: str
    kind: str
    options: ReadOptions
    _possible: set[str] | None = field(default=None, init=False)

    def __call__(self, column: pa.ChunkedArray, place: Callable[[int], str]) -> Any:
        if is_already(column.type, self.kind):
            return column
        if needs_no_parsing(column.type, self.kind):
            if is_zoned(column.type):
                column = pc.local_timestamp(
                    column.cast(pa.timestamp(column.type.unit, self.options.time_zone))
                )
            return column.cast(TYPES[self.kind], safe=False)
        if pa.types.is_nested(column.type) or (self.kind in _LISTS and column.type not in ("string", "null")):
            raise InputError(f"The column {self.name!r} holds {column.type}, which is no {self.kind}.")
        coded = column.cast(pa.string()).combine_chunks().dictionary_encode()
        texts = coded.dictionary.to_pylist()
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            texts = list(map(unmistakable, texts))

        def refuse(code: int, fault: str) -> InputError:
            row = pc.index(coded.indices, code).as_py()
            return InputError(f"{place(row)}: {texts[code][:60]!r} in the column {self.name!r} {fault}")

        values = []
        for code, readings in enumerate(self._narrowed(texts, refuse)):
            try:
                values.append(self._value(readings))
            except ValueError as error:
                raise refuse(code, str(error)) from error
        return pa.array(values, TYPES[self.kind]).take(coded.indices)

    @property
    def _keyword(self) -> str:
        return "decimal" if self.kind in ("integer", "number") else "date_order"

    def _narrowed(self, texts: list[str], refuse: Callable[[int, str], InputError]) -> list[dict[str, Any]]:
        """Read the texts under every convention, and keep the conventions that suit them all."""
        if (
            self._possible is None
            and self.kind not in _LISTS
            and (chosen := getattr(self.options, self._keyword))
        ):
            self._possible = {chosen}
        all_readings = []
        for code, text in enumerate(map(tidy, texts)):
            try:
                readings = self._readings(text)
            except ValueError as error:
                raise refuse(code, str(error)) from error
            if readings:
                self._possible = set(readings) & (self._possible or set(readings))
                if not self._possible:
                    raise refuse(
                        code, f"does not follow {option(self._keyword)} or the column's other values."
                    )
            all_readings.append(readings)
        return all_readings

    def _readings(self, text: str) -> dict[str, Any]:
        if self.kind in _LISTS:
            return {"": _listed(text, self.options.item_separator, self.kind == "sequence")}
        if text.lower() in MISSING:
            return {}
        if self._keyword == "decimal":
            readings: dict[str, Any] = number_readings(text)
            fault = "is not a number. Leave out units and other text."
        else:
            readings = moment_readings(text, self.options.time_zone)
            fault = "is not a date such as 2025-01-31. Save a spreadsheet's serial numbers as dates."
        if not readings:
            raise ValueError(fault)
        return readings

    def _value(self, readings: dict[str, Any]) -> Any:
        if not readings:
            return None
        possible = {convention: readings[convention] for convention in sorted(self._possible or ())}
        value, *others = possible.values()
        if any(other != value for other in others):
            meanings = " or ".join(
                f"{meaning} with {convention!r}" for convention, meaning in possible.items()
            )
            raise ValueError(f"is ambiguous. Give {option(self._keyword)}: it is {meanings}.")
        if isinstance(value, Decimal):
            return _integer(value) if self.kind == "integer" else _finite(value)
        return value.date() if self.kind == "date" else value


def _integer(value: Decimal) -> int:
    if value != value.to_integral_value() or not -(2**63) <= value < 2**63:
        raise ValueError("is not a whole number of at most 18 digits.")
    return int(value)


def _finite(value: Decimal) -> float:
    if math.isinf(value):
        raise ValueError("is too large a number.")
    return float(value)


def _listed(text: str, separator: str | None, is_nested: bool) -> list[Any]:
    """Read a list as JSON or pandas writes one, or as items between separators.

    In a sequence, an item that stands alone is an element.
    """
    if separator:
        return [[item] if is_nested else item for item in map(tidy, text.split(separator)) if item]
    # Python would join the texts of NumPy's ['a' 'b'] into one.
    parsers: list[Callable[[str], Any]] = [json.loads]
    if "' '" not in text and "'\n" not in text:
        parsers.append(ast.literal_eval)
    for parse in parsers if text.startswith("[") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(parts := parse(text), list):
                return list(map(_element if is_nested else _item, parts))
    example = '[["a", "b"], ["c"]]' if is_nested else '["a", "b"]'
    raise ValueError(f"is not a list such as {example}. Give {option('item_separator')} to split it.")


def _element(value: Any) -> list[str | None]:
    return list(map(_item, value if isinstance(value, list | tuple | set) else [value]))


def _item(value: Any) -> str | None:
    if not isinstance(value, str | int | float | None):
        raise TypeError(value)
    return None if value is None else str(value).encode().decode()
