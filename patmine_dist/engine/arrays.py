"""Arrow arrays of any scalar type: number their values, sort them, and move them in and out of NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from patmine_dist.kernels.itemsets.baskets import Baskets, starts_of
from patmine_dist.kernels.numbering import number_values, order_by_code
from patmine_dist.kernels.structs import Int32s, Int64s

_LEAST_FOR_A_TABLE, _SLOTS_PER_VALUE = 1 << 14, 32
_JOINED_BYTES = 1 << 28


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    """As `pa.array`, which would import pandas and add a quarter to a small job's time."""
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def view_of(numbers: pa.Array) -> NDArray[Any]:
    """The stored integers, read-only. Those under a null mean nothing."""
    kind = f"{'u' if pa.types.is_unsigned_integer(numbers.type) else 'i'}{numbers.type.bit_width // 8}"
    stored = memoryview(numbers.buffers()[1] if len(numbers) else b"").toreadonly()
    return np.frombuffer(stored, kind, len(numbers), numbers.offset * int(kind[1:]) * bool(len(numbers)))


def to_numpy(numbers: pa.Array, dtype: Any) -> NDArray[Any]:
    """A writable copy of integers without nulls. A read-only view would compile each kernel again."""
    return view_of(numbers).astype(dtype) if len(numbers) else np.empty(0, dtype)


def to_mask(flags: pa.Array) -> NDArray[np.bool_]:
    return to_numpy(flags.cast(pa.int8()), np.bool_)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def batch_of(columns: Mapping[str, pa.Array]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def columns_of(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    return dict(zip(batch.schema.names, batch.columns, strict=True))


def as_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(list(map(whole, table.columns)), schema=table.schema)


def decoded(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with the names and the very types of the schema."""
    return pa.RecordBatch.from_arrays(list(map(cast, batch.columns, schema.types)), schema=schema)


def cast(values: pa.Array, wanted: pa.DataType) -> pa.Array:
    return values if values.type == wanted else values.cast(wanted)


def is_list(stored: pa.DataType) -> bool:
    return isinstance(
        stored, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def is_text(stored: pa.DataType) -> bool:
    return stored in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def canonical(values: pa.Array) -> pa.Array:
    """As in SQL, all NaNs are one value, and so are both zeros."""
    if not pa.types.is_floating(values.type):
        return values
    return pc.if_else(
        pc.is_nan(values), pa.scalar(np.nan, values.type), pc.add(values, pa.scalar(0, values.type))
    )


def factorize(values: pa.Array) -> tuple[Int32s, pa.Array]:
    """Each value's number, in order of first appearance, and the distinct values. Null is a value."""
    if pa.types.is_dictionary(values.type):
        codes, used = _with_repeats(values)
        merged, distinct = factorize(used)
        return codes if len(distinct) == len(used) else merged.take(codes), distinct
    if (
        values.type in (pa.int32(), pa.int64())
        and len(values) >= _LEAST_FOR_A_TABLE
        and not values.null_count
    ):
        numbers = view_of(values)
        lowest, highest = int(numbers.min()), int(numbers.max())
        if highest - lowest < _SLOTS_PER_VALUE * len(numbers):  # several times faster than hashing
            codes, first_rows = np.empty(len(numbers), np.int32), np.empty(len(numbers), np.int32)
            count = number_values(
                numbers, lowest, np.zeros(highest - lowest + 1, np.int32), codes, first_rows
            )
            return codes, to_arrow(numbers[first_rows[:count]])
    encoded = pc.dictionary_encode(canonical(values), null_encoding="encode")
    return to_numpy(encoded.indices, np.int32), encoded.dictionary


def _with_repeats(values: pa.Array) -> tuple[Int32s, pa.Array]:
    """As `factorize`, except that a dictionary which repeats a value is taken at its word."""
    if not pa.types.is_dictionary(values.type):
        return factorize(values)
    dictionary, indices = values.dictionary, values.indices
    if indices.null_count:  # A null in the dictionary keeps the indices on the fast way.
        dictionary = pa.concat_arrays([dictionary, pa.nulls(1, dictionary.type)])
        indices = indices.cast(pa.int32()).fill_null(to_arrow(np.array([len(dictionary) - 1], np.int32))[0])
    codes, used = factorize(indices)
    return codes, dictionary.take(used)


def factorize_chunks(chunks: Sequence[pa.Array], wanted: pa.DataType) -> tuple[Int32s, pa.Array]:
    """As `factorize`, for chunks that each store the `wanted` type in their own way."""
    chunks = [chunk if pa.types.is_dictionary(chunk.type) else cast(chunk, wanted) for chunk in chunks]
    if (
        all(chunk.type == wanted for chunk in chunks)
        and sum(chunk.nbytes for chunk in chunks) < _JOINED_BYTES
    ):
        return factorize(pa.concat_arrays(chunks) if len(chunks) > 1 else chunks[0])
    parts = list(map(_with_repeats, chunks))
    merged, distinct = factorize(pa.concat_arrays([cast(values, wanted) for _, values in parts]))
    codes, row, first = np.empty(sum(map(len, chunks)), np.int32), 0, 0
    for numbers, values in parts:
        merged[first:].take(numbers, out=codes[row : row + len(numbers)], mode="clip")
        row, first = row + len(numbers), first + len(values)
    return codes, distinct


def concatenate(chunks: Sequence[pa.Array]) -> pa.Array:
    """One array. Text comes as a dictionary of only the values that occur, so it cannot pass 2 GiB."""
    stored = chunks[0].type
    stored = stored.value_type if pa.types.is_dictionary(stored) else stored
    if not is_text(stored):
        return pa.concat_arrays([cast(chunk, stored) for chunk in chunks])
    codes, values = factorize_chunks(chunks, stored)
    return pa.DictionaryArray.from_arrays(to_arrow(codes), values, safe=False)


def group_rows(codes: Int32s, count: int) -> tuple[Int64s, Int64s]:
    """Where each code's rows start, and the rows in the order of their codes."""
    starts, order = starts_of(np.bincount(codes, minlength=count)), np.empty(len(codes), np.int64)
    order_by_code(codes, starts.copy(), order)
    return starts, order


def factorize_pairs(left: NDArray[Any], right: NDArray[Any]) -> tuple[Int32s, Int64s, Int64s]:
    """Each pair's number, and the two sides of the distinct pairs."""
    width = int(right.max(initial=0)) + 1
    codes, distinct = factorize(to_arrow(left.astype(np.int64) * width + right))
    lefts, rights = np.divmod(to_numpy(distinct, np.int64), width)
    return codes, lefts, rights


def factorize_rows(columns: list[pa.Array], row_count: int) -> tuple[Int32s, list[pa.Array], int]:
    """Each row's number, the columns of the distinct rows, and how many there are.

    No columns make one row.
    """
    if not columns:
        return np.zeros(row_count, np.int32), [], 1
    codes, first = factorize(columns[0])
    distinct = [first]
    for column in columns[1:]:
        more, values = factorize(column)
        codes, left, right = factorize_pairs(codes, more)
        distinct = [*(earlier.take(to_arrow(left)) for earlier in distinct), values.take(to_arrow(right))]
    return codes, distinct, len(distinct[0])


def find_rows(columns: list[pa.Array], row_count: int, among: list[pa.Array]) -> Int32s:
    """Where each row is among some distinct rows, or -1."""
    if not columns:
        return np.zeros(row_count, np.int32)
    known = len(among[0])
    joined = [pa.concat_arrays([old, new]) for old, new in zip(among, columns, strict=True)]
    codes = factorize_rows(joined, known + row_count)[0][known:]
    return np.where(codes < known, codes, np.int32(-1))


def sort_rows(columns: list[pa.Array]) -> Int64s:
    """The row numbers in ascending order."""
    names = [str(place) for place in range(len(columns))]
    order = pc.sort_indices(pa.Table.from_arrays(columns, names), [(name, "ascending") for name in names])
    return to_numpy(order, np.int64)


def sort_ids(ids: pa.Array, *leading: NDArray[Any]) -> Int64s:
    """The order by the `leading` numbers, and then by the ids."""
    return sort_rows([*map(to_arrow, leading), *(ids.flatten() if pa.types.is_struct(ids.type) else [ids])])


def list_sort_key(starts: Int64s, values: NDArray[Any]) -> pa.Array:
    """A column that orders lists of integers of 0 or more as words are ordered, since Arrow cannot sort
    lists.
    """
    buffers = [
        None,
        pa.py_buffer(starts * values.itemsize),
        pa.py_buffer(values.astype(f">i{values.itemsize}")),
    ]
    return pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)


def as_sort_key(sets: Baskets) -> list[pa.Array]:
    """Columns that order rows by length and then by their items."""
    return [to_arrow(sets.lengths), list_sort_key(sets.starts, sets.items)]


def to_lists(starts: Int64s, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(starts.astype(np.int64, copy=False)).cast(pa.int32()), values)


def list_parts(lists: pa.Array) -> tuple[Int64s, pa.Array]:
    """The starts and the values of any kind of list column. A null list has no values."""
    lengths = pc.list_value_length(lists)
    return starts_of(
        to_numpy(lengths.fill_null(0) if lengths.null_count else lengths, np.int64)
    ), lists.flatten()


def with_lists(like: pa.Array, starts: Int64s, **columns: pa.Array) -> dict[str, pa.Array]:
    """Each column of values as lists, which are null where `like` is."""
    mask = pc.is_null(like) if like.null_count else None
    return {
        name: pa.LargeListArray.from_arrays(to_arrow(starts), values, mask=mask)
        for name, values in columns.items()
    }


def places_in_runs(ascending: NDArray[Any]) -> Int64s:
    """How many equal values come before each."""
    places = np.arange(len(ascending))
    return places - np.maximum.accumulate(np.where(np.diff(ascending, prepend=-1) != 0, places, 0))


def add_up(codes: NDArray[Any], amounts: Int64s, count: int) -> Int64s:
    totals = np.zeros(count, np.int64)
    np.add.at(totals, codes, amounts)
    return totals
