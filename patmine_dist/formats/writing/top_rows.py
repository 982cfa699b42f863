"""The first rows of a result in a stable order, found in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.sinks import Sink
from patmine_dist.engine.spark.session import quoted
from patmine_dist.formats.selection import connect_duckdb, duckdb_name

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Order = Sequence[str] | Callable[[list[str]], Sequence[str]]  # columns, or a choice among the result's


@dataclass(frozen=True)
class TopRows:
    columns: list[str]
    rows: list[dict[str, Any]]
    total: int


@dataclass(frozen=True)
class TopRowsSink(Sink):
    """Orders by `ranked_by`, highest first, and then by the other columns, lowest first."""

    limit: int
    ranked_by: str | None
    then_by: Order

    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> TopRows:
        counted = batches.map(
            each(lambda batch: (pa.Table.from_batches([decoded(batch, schema)]), len(batch)))
        )
        best, total = counted.reduce(partial(self._best, schema), name)
        return TopRows(schema.names, best.to_pylist(), total)

    def write_frame(self, frame: DataFrame) -> TopRows:

        order = [frame[quoted(self.ranked_by)].desc()] if self.ranked_by else []
        order += [frame[quoted(column)] for column in self._ties(frame.columns)]
        total = frame.count()  # Spark reserves memory for the whole limit, however few rows there are.
        rows = frame.orderBy(*order).limit(min(self.limit, total)).collect()
        return TopRows(frame.columns, [row.asDict(recursive=True) for row in rows], total)

    def _ties(self, columns: list[str]) -> Sequence[str]:
        return self.then_by(columns) if callable(self.then_by) else self.then_by

    def _best(self, schema: pa.Schema, parts: Iterator[tuple[pa.Table, int]]) -> tuple[pa.Table, int]:
        ranked_by, connection = self.ranked_by, connect_duckdb()
        order = [f"{duckdb_name(ranked_by)} DESC"] if ranked_by else []
        order += [f"{duckdb_name(column)} NULLS FIRST" for column in self._ties(schema.names)]
        best, total = schema.empty_table(), 0
        for rows, count in parts:
            total += count
            if ranked_by and len(best) == self.limit:
                rows = rows.filter(pc.greater_equal(rows[ranked_by], best[ranked_by][-1]))
            if len(rows):
                rivals = connection.from_arrow(pa.concat_tables([best, rows]))
                best = rivals.order(", ".join(order)).limit(self.limit).to_arrow_table().cast(schema)
        return best, total
