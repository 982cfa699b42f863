"""The columns that the results of every family share."""

import os
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import to_arrow
from patmine_dist.engine.blocks import Layout
from patmine_dist.engine.database import Database
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.pipeline import Sizes
from patmine_dist.engine.runner import each_many
from patmine_dist.engine.sinks import Sink, ToCaller
from patmine_dist.errors import InputError, option
from patmine_dist.patterns.tables import source_of

COUNTS = [("freq", pa.int64()), ("support", pa.float64())]
SIZES = [("size", pa.int32()), ("patterns", pa.string())]


def result_schema(layout: Layout, fields: Sequence[tuple[str, pa.DataType]]) -> pa.Schema:
    """The group columns lead."""
    for name in layout.keys.names:
        if name.lower() in dict(fields):
            raise InputError(
                f"The result has its own column {name.lower()!r}, so rename the one in {option('group_by')}."
            )
    return pa.schema([*layout.keys, *fields])


def sink_for(data: Any, output: Any, overwrite: bool) -> Sink:
    """Where the caller wants the result. The commands pass sinks of their own."""
    if output is None or isinstance(output, Sink):
        sink = output or ToCaller()
    else:
        from patmine_dist.engine.folders import Folder

        sink = Folder(os.fspath(output), overwrite)
    sink.check(source_of(data))
    return sink


def streamed(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of a call that is to give a reader, unless it writes its result."""
    return keywords | {"output": keywords.get("output") or ToCaller(streams=True)}


def deliver(data: Any, table: pa.Table, sink: Sink) -> Any:
    """A small table of this process, as the result of a call on `data`."""
    with source_of(data).runner() as runner:
        rows = runner.local.scatter([table.combine_chunks()]).map(each_many(pa.Table.to_batches))
        return sink.write(runner, Listing(rows), table.schema, "Listing the result")


def size_rows(database: Database, sizes: Sizes, schema: pa.Schema) -> Listing[pa.RecordBatch]:
    shapes = sorted(shape for shape, count in sizes.items() if count)
    groups, lengths = np.array(shapes, np.int64).reshape(-1, 2).T
    # `str` of an integer stops at 4,300 digits.
    texts = pa.array([str(Decimal(sizes[shape])) for shape in shapes], pa.string())
    columns = [
        *(key.take(to_arrow(groups)) for key in database.item_counts.keys),
        to_arrow(lengths.astype(np.int32)),
        texts,
    ]
    return Listing(database.runner.local.scatter([pa.RecordBatch.from_arrays(columns, schema=schema)]))
