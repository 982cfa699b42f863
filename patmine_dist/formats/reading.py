"""The command's readers and layouts, for Python callers."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.engine.tables import LazyTable
from patmine_dist.formats.chunks import Chunk
from patmine_dist.formats.names import require
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.readers import TABLE
from patmine_dist.formats.scan import Scan
from patmine_dist.formats.selection import Predicate
from patmine_dist.formats.shaping import ITEMS, Shaping
from patmine_dist.patterns.options import Names, as_list
from patmine_dist.patterns.tables import frame_of, source_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def scan_table(location: str | os.PathLike[str], spark: SparkSession | None = None, **options: Any) -> Scan:
    """Name a file, folder, glob, URL or catalog table as the data of any call, without reading it yet.

    With `spark` the call runs on that session, and otherwise in this process, out of core. The options
    are those of `read_table`. The files are listed now, and a call fails if one has changed since.
    """
    scan = Scan(os.fspath(location), spark=spark, **options)
    if scan.format != TABLE:
        scan.file_format()
    return scan


def read_table(
    location: str | os.PathLike[str],
    columns: Names = None,
    *,
    spark: SparkSession | None = None,
    **options: Any,
) -> Any:
    """Read a file, folder or glob as the command does: into a `pyarrow.Table`, or a DataFrame on `spark`.

    The options are the command's input flags, such as `format`, `where`, `layout` and `encoding`, and
    `types`, which maps a column to `integer`, `number`, `date`, `timestamp`, `time`, `list` or
    `sequence`.
    """
    scan = scan_table(location, spark, **options)
    table = scan.select(as_list(columns) or ([ITEMS] if scan.layout else scan.column_names))
    return table.to_frame() if spark else table.collect()


def to_baskets(data: Any, layout: str = "one-hot", *, keep: Names = None, ignore_col: Names = None) -> Any:
    """Turn a wide table into one with an `items` column, followed by the columns in `keep`.

    With `one-hot`, as mlxtend has it, a column's name is an item of the rows where it is true or 1.
    With `attributes`, every value is the item `column=value`. A Spark DataFrame stays on Spark, and a
    scan stays a scan.

    >>> to_baskets({"tea": [True, True], "jam": [1, 0]}).to_pydict()
    {'items': [['tea', 'jam'], ['tea']]}
    """
    shaping = Shaping([ITEMS, *as_list(keep)], Predicate(), ReadOptions(layout=layout, ignore_col=ignore_col))
    if isinstance(data, Scan):
        scan = replace(data, layout=layout, ignore_col=[*as_list(ignore_col), *as_list(keep)])
        for name in as_list(scan.ignore_col):
            require(name, scan.column_names)
        return scan
    if isinstance(data, LazyTable):
        return shaping.table(data, "the table")
    if (frame := frame_of(data)) is not None:
        from patmine_dist.formats.frame_shaping import shaped_frame

        return shaped_frame(frame, shaping, "the DataFrame")
    pandas = sys.modules.get("pandas")
    # mlxtend's frames may be sparse, or have numbers as names.
    if pandas and isinstance(data, pandas.DataFrame):
        data = pa.Table.from_arrays(
            [pa.array(column.to_numpy(), from_pandas=True) for _, column in data.items()],
            list(map(str, data.columns)),
        )
    source = source_of(data)
    table = source.select(shaping.needed_from(source.column_names)).collect()
    return shaping.shaper()(Chunk(table, lambda row: f"Row {row}")).cast(shaping.schema(table.schema))
