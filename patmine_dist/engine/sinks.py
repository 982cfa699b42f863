"""Where a result goes: back to the caller, or into a folder that the tasks write."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.listing import Listing
from patmine_dist.engine.runner import Partitions, Runner
from patmine_dist.engine.tables import Source

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Sink(ABC):
    def check(self, source: Source) -> None:  # noqa: B027
        """Refuse, before any mining, a place that the result could not go to."""

    def write(
        self, runner: Runner, rows: Listing[pa.RecordBatch], schema: pa.Schema, name: str = "Mining"
    ) -> Any:
        """What the call gives back."""
        return rows.into(
            lambda batches, is_final: self.write_batches(runner, batches, schema, name, is_final)
        )

    @abstractmethod
    def write_batches(
        self,
        runner: Runner,
        batches: Partitions[pa.RecordBatch],
        schema: pa.Schema,
        name: str,
        is_final: bool,
    ) -> Any:
        """Unless they are final, the batches may end in an error, after which this is called again."""

    @abstractmethod
    def write_frame(self, frame: DataFrame) -> Any:
        """The same for a result that Spark SQL has made, without Python workers."""


class ToCaller(Sink):
    """A `pyarrow.RecordBatchReader`, or on Spark a DataFrame."""

    def write_batches(
        self,
        runner: Runner,
        batches: Partitions[pa.RecordBatch],
        schema: pa.Schema,
        name: str,
        is_final: bool,
    ) -> Any:
        if runner.spark:
            from patmine_dist.engine.spark.frames import result_frame

            return result_frame(runner.spark, batches.persist(name), schema)
        # A reader cannot take back rows, so it mines while it is read only if they are final.
        rows = batches.stream(name) if is_final else batches.persist(name).iterate()
        return pa.RecordBatchReader.from_batches(schema, (decoded(batch, schema) for batch in rows))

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
        self,
        runner: Runner,
        batches: Partitions[pa.RecordBatch],
        schema: pa.Schema,
        name: str,
        is_final: bool,
    ) -> tuple[Any, ...]:
        rows = Listing(batches.persist(name))
        return tuple(
            sink.write(runner, rows, schema, "Writing the result") for sink in (self.first, self.second)
        )

    def write_frame(self, frame: DataFrame) -> tuple[Any, ...]:
        return self.first.write_frame(frame), self.second.write_frame(frame)
