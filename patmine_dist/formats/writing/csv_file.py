"""A result as one CSV file, which this process writes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.engine.arrays import decoded
from patmine_dist.engine.folders import CountedFolder
from patmine_dist.engine.locations import local_path
from patmine_dist.engine.provenance import as_text, with_row_count
from patmine_dist.engine.runner import Partitions, Runner
from patmine_dist.engine.sinks import Sink
from patmine_dist.engine.staging import MARKER, check_target, note_of, staged
from patmine_dist.engine.tables import Source
from patmine_dist.errors import InputError
from patmine_dist.formats.writing.spreadsheet import write_csv

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class CsvFile(Sink):
    """It gives the number of rows."""

    location: str
    overwrite: bool = False

    def __post_init__(self) -> None:
        if not local_path(self.location):
            raise InputError(f"A .csv output must be a local path, not {self.location}.")

    def check(self, source: Source) -> None:
        source.check_output(self.location, self.location)
        check_target(self._path, self.overwrite)

    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> int:
        if not batches.runner.is_local:
            return self._through_folder(lambda folder: folder.write_batches(runner, batches, schema, name))
        with staged(self._path, self.overwrite) as draft:
            rows = (decoded(batch, schema) for batch in batches.stream(name))
            count = write_csv(pa.RecordBatchReader.from_batches(schema, rows), draft)
            note_of(draft).write_bytes(as_text(with_row_count(schema, lambda: count)))
            return count

    def write_frame(self, frame: DataFrame) -> int:
        return self._through_folder(lambda folder: folder.write_frame(frame))

    @property
    def _path(self) -> Path:
        return local_path(self.location) or Path()

    def _through_folder(self, write: Callable[[Sink], int]) -> int:
        with staged(self._path, self.overwrite) as draft:
            write(CountedFolder(str(folder := draft.with_name("parts"))))
            (folder / MARKER).rename(note_of(draft))
            parts = sorted(folder.glob("*.parquet"))
            batches = (batch for part in parts for batch in pq.ParquetFile(part).iter_batches())
            return write_csv(pa.RecordBatchReader.from_batches(pq.read_schema(parts[0]), batches), draft)
