"""Tables that have not been read yet. Every input reaches the pipeline as the batches of a `LazyTable`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import decoded, to_arrow
from patmine_dist.engine.local import LocalPartitions, LocalRunner
from patmine_dist.engine.provenance import Provenance
from patmine_dist.engine.runner import Partitions, Runner, Split, Step, each
from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

ORIGIN = "patmine_origin"  # the attribute of a DataFrame that holds the table that it shows
_BATCH_ROWS = 1 << 20


class Source(ABC):
    """What a call takes as its data: files, a DataFrame, or a table in memory."""

    spark: SparkSession | None  # the session that calls on it run on

    @property
    @abstractmethod
    def column_names(self) -> list[str]: ...

    @abstractmethod
    def select(self, columns: Sequence[str], types: Mapping[str, str] | None = None) -> LazyTable:
        """These columns. `types` says what some are used as, for the formats that store only text."""

    @property
    def provenance(self) -> Provenance | None:
        """How the rows were mined, if they are a result that says so."""
        return None

    def spelled_as(self, wanted: Sequence[str]) -> list[str]:
        """The column names, with a `wanted` name in place of each that `select` takes it for."""
        return self.column_names

    def to_frame(self, columns: Sequence[str]) -> DataFrame:
        """These columns on the source's session, without Python workers where Spark can read them itself."""
        return self.select(columns).to_frame()

    def check_output(self, file: str, output: str) -> None:  # noqa: B027
        """Refuse an `output` that holds files of this source, or whose `file` would become one."""

    def runner(self) -> Runner:
        if self.spark is None:
            return LocalRunner()
        from patmine_dist.engine.spark.runner import SparkRunner

        return SparkRunner(self.spark)


@dataclass(frozen=True)
class LazyTable(Source):
    """Batches with the names of `schema`.

    A batch may store a column in another way than the schema says. Above all, text may be
    dictionary-encoded, also inside a list. `arrays.decoded` gives the schema's own types.
    """

    schema: pa.Schema
    read: Callable[[Runner], Partitions[pa.RecordBatch]]
    spark: SparkSession | None = None

    @property
    def column_names(self) -> list[str]:
        return list(self.schema.names)

    def select(self, columns: Sequence[str], types: Mapping[str, str] | None = None) -> LazyTable:
        names = list(columns)
        check_columns(names, self.column_names)
        return self.map(each(lambda batch: batch.select(names)), pa.schema(map(self.schema.field, names)))

    def map(self, step: Step[pa.RecordBatch, pa.RecordBatch], schema: pa.Schema) -> LazyTable:
        return LazyTable(schema, lambda runner: self.read(runner).map(step), self.spark)

    def cast(self, schema: pa.Schema) -> LazyTable:
        """Batches with the names and the very types of this schema."""
        return self.map(each(partial(decoded, schema=schema)), schema)

    def with_row_numbers(self, name: str) -> LazyTable:
        """Add each row's position. Only the rows of this process have an order."""

        def number(first: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                yield batch.append_column(name, to_arrow(np.arange(first, first + len(batch))))
                first += len(batch)

        def read(runner: Runner) -> Partitions[pa.RecordBatch]:
            rows = self.read(runner)
            assert isinstance(rows, LocalPartitions)
            counts = rows.map(lambda batches: [sum(map(len, batches))]).collect("Numbering the rows")
            return rows.map_each([partial(number, first) for first in accumulate(counts, initial=0)])

        return LazyTable(self.schema.append(pa.field(name, pa.int64())), read)

    def union(self, other: LazyTable) -> LazyTable:
        """The rows of both. They must have one schema and one session."""
        return replace(self, read=lambda runner: self.read(runner).union(other.read(runner)))

    def collect(self) -> pa.Table:
        """All rows, in this process and in the schema's own types."""
        with self.runner() as runner:
            batches = self.read(runner).collect("Fetching a table")
        return pa.Table.from_batches([decoded(batch, self.schema) for batch in batches], self.schema)

    def to_frame(self, columns: Sequence[str] | None = None) -> DataFrame:
        """A DataFrame that reads the table whenever it is used."""
        from patmine_dist.engine.spark.frames import lazy_frame

        assert self.spark
        table = self if columns is None else self.select(columns)
        with table.runner() as runner:
            batches = table.read(runner)
            frame = lazy_frame(self.spark, batches, table.schema)
        if not batches.runner.is_local:  # A call on this very frame can then spare its rows the JVM.
            vars(frame)[ORIGIN] = table
        return frame


def from_splits(schema: pa.Schema, splits: Sequence[Split], spark: SparkSession | None) -> LazyTable:
    """Tasks read the splits themselves, each some neighbours in their order."""
    return LazyTable(schema, lambda runner: runner.scan(splits), spark)


def from_arrow(table: pa.Table, spark: SparkSession | None = None) -> LazyTable:
    """A table that this process holds."""

    def batches(parts: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
        for part in parts:
            yield from part.to_batches(_BATCH_ROWS)

    def read(runner: Runner) -> Partitions[pa.RecordBatch]:
        local = runner.local
        rows = max(-(-len(table) // local.parallelism), 1)
        return local.scatter([table.slice(first, rows) for first in range(0, len(table), rows)]).map(batches)

    return LazyTable(table.schema, read, spark)


def check_columns(wanted: Sequence[str], found: Sequence[str]) -> None:
    for name in wanted:
        if name not in found:
            raise InputError(
                f"The input has no column {name!r}. Its columns are: {', '.join(map(str, found))}."
            )
        if found.count(name) > 1:
            raise InputError(f"The input has more than one column called {name!r}.")
