"""What callers pass as data: a scan, a Spark DataFrame, a table in memory, or a list of records."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.engine.provenance import Provenance, provenance_in
from patmine_dist.engine.tables import LazyTable, Source, check_columns, from_arrow
from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class InMemory(Source):
    """A plain list is the column `main`."""

    data: Any
    main: str = ""
    spark = None

    @property
    def column_names(self) -> list[Any]:
        data = self.data
        if isinstance(data, Mapping):
            return list(data)
        if hasattr(data, "to_batches") or isinstance(data, pa.RecordBatch):
            return list(data.schema.names)
        return list(getattr(data, "columns", []))

    @property
    def provenance(self) -> Provenance | None:
        return provenance_in(getattr(getattr(self.data, "schema", None), "metadata", None))

    def select(self, columns: Sequence[str], types: Mapping[str, str] | None = None) -> LazyTable:
        try:
            table = _as_table(self.data, list(columns), self.main)
        except UnicodeEncodeError as error:
            raise InputError(
                f"A text holds {error.object[error.start]!r}, which is not a character."
            ) from error
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
            raise InputError(
                f"The values of one column must all have one type: {'; '.join(map(str, error.args))}"
            ) from error
        check_columns(columns, table.column_names)
        table = table.select(columns)
        for place, field in enumerate(table.schema):
            if field.type == pa.null() and (types or {}).get(field.name) in ("list", "sequence"):
                table = table.set_column(place, field.name, pa.nulls(len(table), pa.list_(pa.null())))
        return from_arrow(table)


def frame_of(data: Any) -> DataFrame | None:
    bases = type(data).__mro__
    return (
        data
        if any(b.__name__ == "DataFrame" and b.__module__.startswith("pyspark.sql") for b in bases)
        else None
    )


def source_of(data: Any, main: str = "") -> Source:
    if isinstance(data, Source):
        return data
    if (frame := frame_of(data)) is None:
        return InMemory(data, main)
    from patmine_dist.engine.spark.frames import FrameSource

    return FrameSource(frame)


def select(
    data: Any, columns: Sequence[str], main: str = "", types: Mapping[str, str] | None = None
) -> LazyTable:
    """These columns of any data. A plain list is the column `main`."""
    return source_of(data, main).select(list(dict.fromkeys(columns)), types)


def column_names(data: Any) -> list[Any]:
    """The columns of any table. A plain list has none."""
    return source_of(data).column_names


def in_memory(table: Any) -> pa.Table:
    return table if isinstance(table, pa.Table) else select(table, column_names(table)).collect()


def free(result: Any) -> None:
    """Let go of what the executors hold of a result."""
    if hasattr(result, "unpersist"):
        result.unpersist()


def plain_type(data_type: pa.DataType) -> pa.DataType:
    """The type of a column's values, whichever way they are stored."""
    if pa.types.is_dictionary(data_type):
        return plain_type(data_type.value_type)
    plainer = {
        "string_view": pa.string(),
        "binary_view": pa.binary(),
        "halffloat": pa.float32(),
        "null": pa.string(),
    }
    return plainer.get(str(data_type), data_type)


def as_type(name: str, values: pa.Array, wanted: pa.DataType) -> pa.Array:
    """A second table's column in the type that the data has for it, if that loses nothing: `007` is not 7."""
    with suppress(pa.ArrowException):
        plain = values.cast(plain_type(values.type))
        if plain.type == wanted or plain.cast(wanted).cast(plain.type).equals(plain):
            return plain.cast(wanted)
    raise InputError(f"The column {name!r} holds {plain_type(values.type)}, but the data has {wanted} there.")


def _as_table(data: Any, columns: list[str], main: str) -> pa.Table:
    if isinstance(data, pa.Table):
        return data
    if hasattr(data, "to_table") and hasattr(data, "to_batches"):  # a dataset, as `output` gives
        check_columns(columns, data.schema.names)
        return data.to_table(columns)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        data, names = data.rename(columns=str), list(map(str, columns))
        check_columns(names, list(data.columns))
        return pa.table({name: _as_array(data[name], name == main) for name in names})
    if type(data).__module__.startswith("polars") and hasattr(data, "to_arrow"):
        data = data.to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return pa.table({main: data})
    if pandas and isinstance(data, pandas.Series):
        return pa.table({main: _as_array(data, True)})
    if getattr(data, "ndim", 0) == 2 and getattr(data, "dtype", None) == bool:  # noqa: E721
        raise InputError(
            "The data is a matrix of true and false. Name its columns, and pass it to `to_baskets`."
        )
    if isinstance(data, Mapping) or hasattr(data, "__arrow_c_stream__"):
        return pa.table(data)
    if isinstance(data, Iterable) and not isinstance(data, str | bytes):
        return pa.table({main: _as_array(list(data), True)})
    raise InputError(
        "The data must be a Spark DataFrame, a PyArrow, pandas or Polars table, or a list of "
        f"records, not {type(data).__name__}."
    )


def _as_array(values: Any, holds_lists: bool) -> pa.Array:
    """A list or a pandas column. Arrow takes sets and tuples as lists, but not frozen sets or ranges."""
    if holds_lists and getattr(values, "dtype", object) == object:  # noqa: E721
        values = list(map(_as_lists, values))
    return pa.array(
        values, from_pandas=not isinstance(values, list) or any(isinstance(value, float) for value in values)
    )


def _as_lists(record: Any) -> Any:
    if isinstance(record, list | tuple) and record and isinstance(record[0], frozenset | range):  # a sequence
        return list(map(_as_lists, record))
    return list(record) if isinstance(record, frozenset | range) else record
