"""One type for a column, whichever way each file stores it. All of them are types that Spark has."""

import re
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import is_list, list_parts, to_lists
from patmine_dist.errors import InputError

_MOST_DIGITS = 38
_TEXTS = (pa.string(), pa.binary())
_PLAIN = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}


def with_leaves(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """Change the type of the single values, however deep they lie in lists and structs."""
    if pa.types.is_dictionary(kind):
        return with_leaves(kind.value_type, change)
    if is_list(kind):
        return pa.list_(with_leaves(kind.value_type, change))
    if pa.types.is_struct(kind):
        return pa.struct((field.name, with_leaves(field.type, change)) for field in kind)
    return change(kind)


def plain(stored: pa.DataType) -> pa.DataType:
    """Give the type that a stored one is read as."""
    return with_leaves(stored, _plain_leaf)


def _plain_leaf(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return pa.string() if kind.extension_name == "arrow.uuid" else plain(kind.storage_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_decimal(kind):
        return pa.decimal128(kind.precision, kind.scale) if kind.precision <= _MOST_DIGITS else pa.string()
    if pa.types.is_time(kind):
        return pa.string()
    return pa.binary() if pa.types.is_fixed_size_binary(kind) else _PLAIN.get(kind, kind)


def filled_in(kind: pa.DataType) -> pa.DataType:
    """Nulls and empty lists show no type."""
    return with_leaves(kind, lambda leaf: pa.string() if pa.types.is_null(leaf) else leaf)


def common_type(one: pa.DataType, other: pa.DataType, *, is_text: bool = False) -> pa.DataType:
    """Give the plain type that holds the values of two, or raise a `TypeError`.

    `is_text` says that both were parsed from text, so that an integer may as well be its digits.
    """
    common = partial(common_type, is_text=is_text)
    if one == other or pa.types.is_null(one) or pa.types.is_null(other):
        return other if pa.types.is_null(one) else one
    if is_list(one) and is_list(other):
        return pa.list_(common(one.value_type, other.value_type))
    if pa.types.is_struct(one) and pa.types.is_struct(other) and sorted(one.names) == sorted(other.names):
        return pa.struct((field.name, common(field.type, other.field(field.name).type)) for field in one)
    pair = {one, other}
    for narrow, wide in [(pa.date32(), pa.timestamp("us")), _TEXTS, *[(pa.int64(), pa.string())] * is_text]:
        if pair == {narrow, wide}:
            return wide
    if all(map(pa.types.is_integer, pair)):
        return max(pair, key=lambda kind: kind.bit_width)
    if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in pair):
        return pa.float64()
    if all(pa.types.is_integer(kind) or pa.types.is_decimal(kind) for kind in pair):
        decimals = [kind if pa.types.is_decimal(kind) else pa.decimal128(19, 0) for kind in pair]
        scale = max(kind.scale for kind in decimals)
        if (digits := scale + max(kind.precision - kind.scale for kind in decimals)) <= _MOST_DIGITS:
            return pa.decimal128(digits, scale)
    raise TypeError(f"{one} and {other}")


def conformed_batch(batch: pa.RecordBatch, schema: pa.Schema, place: str) -> pa.RecordBatch:
    """Give the columns the schema's names and types, but leave dictionaries as they are."""
    columns = []
    for column, field in zip(batch.columns, schema, strict=True):
        try:
            columns.append(conformed(column, field.type))
        except pa.ArrowException as error:
            raise InputError(
                f"{place}: the column {field.name!r} cannot be read as {field.type} without changing a "
                f"value. {error}"
            ) from error
    return pa.RecordBatch.from_arrays(columns, schema.names)


def conformed(values: pa.Array, kind: pa.DataType) -> pa.Array:
    stored = values.type
    if stored == kind or (pa.types.is_dictionary(stored) and stored == pa.dictionary(pa.int32(), kind)):
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if isinstance(stored, pa.BaseExtensionType):
        return conformed(values.storage, kind)
    if pa.types.is_dictionary(stored):
        distinct = conformed(values.dictionary, kind)
        if kind not in _TEXTS or distinct.type != kind:
            return distinct.take(values.indices)
        return pa.DictionaryArray.from_arrays(values.indices.cast(pa.int32()), distinct, safe=False)
    if is_list(stored):
        return with_values(values, partial(conformed, kind=kind.value_type))
    if pa.types.is_struct(stored):
        fields = [conformed(pc.struct_field(values, [field.name]), field.type) for field in kind]
        return pa.StructArray.from_arrays(fields, kind.names, mask=values.is_null())
    if kind in _TEXTS and (spell := _speller(stored, kind)):
        coded = (
            values.cast(pa.decimal256(76, stored.scale)) if spell is _digits else values
        ).dictionary_encode()
        texts = pa.array([spell(value) for value in coded.dictionary], kind)
        return pa.DictionaryArray.from_arrays(coded.indices, texts, safe=False)
    if pa.types.is_timestamp(stored) and stored.unit == "ns":
        return values.cast(kind, safe=False)  # Spark has no nanoseconds.
    return values.cast(kind)


def with_values(lists: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Change the values of any kind of list."""
    if pa.types.is_list(lists.type) and not lists.offset:
        values = change(lists.values)
        return pa.Array.from_buffers(
            pa.list_(values.type), len(lists), lists.buffers()[:2], children=[values]
        )
    starts, values = list_parts(lists)
    changed = to_lists(starts, change(values))
    if not lists.null_count:
        return changed
    return pa.ListArray.from_arrays(changed.offsets, changed.values, mask=lists.is_null())


def _speller(stored: pa.DataType, kind: pa.DataType) -> Callable[[Any], str] | None:
    """Give the function that writes a value for which Spark has no type as text, in one way only."""
    if stored == pa.binary(16) and kind == pa.string():
        return lambda value: str(uuid.UUID(bytes=value.as_py()))
    if pa.types.is_time(stored):
        return lambda value: _without_zeros(value.cast(pa.string()).as_py())
    return _digits if pa.types.is_decimal(stored) else None


def _digits(value: Any) -> str:
    return _without_zeros(format(value.as_py(), "f"))


def _without_zeros(text: str) -> str:
    return re.sub(r"\.0*$|(\.\d*[1-9])0+$", r"\1", text)
