"""Where a result goes: back to the caller, or into a folder that the tasks write."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.listing import BudgetSpentError, Listing
from patmine_dist.engine.machine import machine_memory
from patmine_dist.engine.provenance import with_row_count
from patmine_dist.engine.runner import Partitions, Runner, each
from patmine_dist.engine.tables import Source
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import TooManyPatternsError, option

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Sink(ABC):
    def check(self, source: Source) -> None:  # noqa: B027
        """Refuse, before any mining, a place that the result could not go to."""

    def write(
        self, runner: Runner, rows: Listing[pa.RecordBatch], schema: pa.Schema, name: str = "Mining"
    ) -> Any:
        """What the call gives back."""
        return rows.into(lambda batches: self.write_batches(runner, batches, schema, name))

    @abstractmethod
    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> Any:
        """The batches may end in a `BudgetSpentError`, after which this is called again."""

    @abstractmethod
    def write_frame(self, frame: DataFrame) -> Any:
        """The same for a result that Spark SQL has made, without Python workers."""


@dataclass(frozen=True)
class ToCaller(Sink):
    """A DataFrame on Spark. In process a `pyarrow.Table`, or a reader if it `streams`."""

    streams: bool = False

    def write(
        self, runner: Runner, rows: Listing[pa.RecordBatch], schema: pa.Schema, name: str = "Mining"
    ) -> Any:
        if runner.spark:
            return super().write(runner, rows, schema, name)
        most_bytes = machine_memory() // 2
        unchecked_bytes = min(current_tuning().task_memory // 2, most_bytes)

        def hold(
            batches: Partitions[pa.RecordBatch], count: int | None = None, *, is_final: bool = False
        ) -> Any:
            held, lock = Counter[str](), threading.Lock()

            def measured(batch: pa.RecordBatch) -> pa.RecordBatch:
                with lock:
                    held.update(rows=len(batch), bytes=batch.nbytes)
                    if held["bytes"] > unchecked_bytes and not is_final:
                        raise BudgetSpentError
                    expected_bytes = held["bytes"] * max((count or 0) / max(held["rows"], 1), 1)
                    if held["bytes"] > unchecked_bytes and expected_bytes > most_bytes:
                        raise _too_large(most_bytes)
                return batch

            kept = batches.map(each(measured)).collect(name)
            table = pa.Table.from_batches(kept, with_row_count(schema, lambda: held["rows"]))
            return table.to_reader() if self.streams else table

        def final(batches: Partitions[pa.RecordBatch], count: int | None) -> Any:
            if self.streams:  # A reader cannot take back rows, so only now may it mine while it is read.
                return pa.RecordBatchReader.from_batches(schema, batches.stream(name))
            return hold(batches, count, is_final=True)

        return rows.map(each(partial(decoded, schema=schema))).into(hold, final)

    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> Any:
        from patmine_dist.engine.spark.frames import result_frame

        assert runner.spark
        return result_frame(runner.spark, batches.persist(name), schema)

    def write_frame(self, frame: DataFrame) -> DataFrame:
        return frame


@dataclass(frozen=True)
class Both(Sink):
    """It gives what each of the two gives."""

    first: Sink
    second: Sink

    def check(self, source: Source) -> None:
        self.first.check(source)
        self.second.check(source)

    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> tuple[Any, ...]:
        rows = Listing(batches.persist(name))
        return tuple(
            sink.write(runner, rows, schema, "Writing the result") for sink in (self.first, self.second)
        )

    def write_frame(self, frame: DataFrame) -> tuple[Any, ...]:
        return self.first.write_frame(frame), self.second.write_frame(frame)


def _too_large(most_bytes: int) -> TooManyPatternsError:
    return TooManyPatternsError(
        f"The result would take more than {most_bytes / 2**30:.1f} GB, half of this machine's memory. "
        "Write it with output=FOLDER, or read it in batches from the call's stream_ twin, such as "
        f"stream_itemsets. Or raise the threshold, or set {option('max_len')} or {option('top_k')}."
    )
