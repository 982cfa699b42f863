"""A table whose rows are records, such as baskets or graphs, or the lines of records."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from patmine_dist.engine.lines import persist_records
from patmine_dist.engine.runner import Partitions, Runner, Step, each
from patmine_dist.engine.runs import RecordKey
from patmine_dist.engine.tables import LazyTable

Convert = Callable[[pa.RecordBatch], pa.RecordBatch]


@dataclass(frozen=True)
class RecordTable:
    """With a `key`, rows are lines. `convert` then gets a row for each record, with lists of its lines."""

    table: LazyTable
    key: RecordKey | None
    convert: Convert  # gives the columns of a `blocks.Layout`

    def map(self, more: Convert) -> "RecordTable":
        convert = self.convert
        return replace(self, convert=lambda batch: more(convert(batch)))

    def persist(self, runner: Runner, step: Step[pa.RecordBatch, Any], name: str) -> Partitions[Any]:
        """What `step` makes of the batches of records."""
        rows, convert = self.table.read(runner), self.convert

        def converting(batches: Iterator[pa.RecordBatch]) -> Iterable[Any]:
            return step(map(convert, batches))

        return (
            persist_records(rows, self.key, converting, name)
            if self.key
            else rows.map(converting).persist(name)
        )

    def read(self, runner: Runner) -> Partitions[pa.RecordBatch]:
        if self.key:
            return self.persist(runner, iter, "Gathering lines")
        return self.table.read(runner).map(each(self.convert))

    def count(self, runner: Runner) -> int:
        """With the null ones."""
        return self.read(runner).map(each(len)).reduce(sum, "Counting records")
