"""Convert the values of a dictionary in place of its rows."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import is_list, whole
from patmine_dist.formats.values.column_types import with_values
from patmine_dist.formats.values.times import Conversion


def value_type(stored: pa.DataType) -> pa.DataType:
    return stored.value_type if pa.types.is_dictionary(stored) else stored


def distinct_values(column: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """Give the values that occur, in order of appearance, and each row's place among them.

    A dictionary may hold more, such as the values of the rows that --where has dropped.
    """
    rows = whole(column)
    if not pa.types.is_dictionary(rows.type):
        coded = rows.dictionary_encode()
        return coded.dictionary, coded.indices
    used = rows.indices.dictionary_encode()
    return rows.dictionary.take(used.dictionary), used.indices


def by_distinct_values(convert: Conversion, column: pa.ChunkedArray, place: Callable[[int], str]) -> Any:
    if not pa.types.is_dictionary(column.type):
        return convert(column, place)
    values, indices = distinct_values(column)
    converted = convert(pa.chunked_array([values]), lambda code: place(pc.index(indices, code).as_py()))
    return _with_coded_text(whole(converted)).take(indices)


def _with_coded_text(values: pa.Array) -> pa.Array:
    if is_list(values.type):
        return with_values(values, _with_coded_text)
    return values.dictionary_encode() if values.type == pa.string() else values
