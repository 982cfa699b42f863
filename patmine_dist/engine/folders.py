"""A result as a folder of Parquet files, written by the tasks and committed once.

Each attempt of a task writes a file under a name of its own. Spark passes on the answer of one
attempt for each task, and the driver moves only those files into the result. What a failed or
speculative attempt wrote is deleted with the workspace.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

from patmine_dist.engine.arrays import decoded, is_text
from patmine_dist.engine.batches import bunches
from patmine_dist.engine.locations import (
    literal_spark_path,
    local_path,
    object_store,
    remote_files,
    spark_path,
)
from patmine_dist.engine.provenance import as_text, with_provenance, with_row_count
from patmine_dist.engine.runner import Partitions, Runner, each, each_many
from patmine_dist.engine.sinks import Sink
from patmine_dist.engine.spark.session import temporary_settings
from patmine_dist.engine.staging import MARKER, check_target, part_name, staged
from patmine_dist.engine.tables import Source
from patmine_dist.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_ROW_GROUP_BYTES = 1 << 24
_MOVES_AT_ONCE = 16
_NOT_SHARED = "The executors do not share this machine's files. Give the output as a URL."


@dataclass(frozen=True)
class Folder(Sink):
    """The call gives a DataFrame or a `pyarrow.dataset.Dataset` over the folder."""

    location: str
    overwrite: bool = False

    def check(self, source: Source) -> None:
        if not self.location:
            raise InputError("The output is empty text. Give a folder or, to the command, a .csv file.")
        source.check_output(f"{self.location}/{part_name(0)}", self.location)
        if self._path:
            check_target(self._path, self.overwrite)
        elif self._is_taken(source.spark):
            raise InputError(
                f"The output {self.location} already exists. Choose a new folder: "
                "remote output is never replaced, because object stores cannot do that in one step."
            )

    def write_batches(
        self, runner: Runner, batches: Partitions[pa.RecordBatch], schema: pa.Schema, name: str
    ) -> Any:
        if not self._path and not self._is_direct(batches.runner):
            from patmine_dist.engine.spark.frames import lazy_frame

            assert runner.spark
            persisted = batches.persist(name)
            schema = with_row_count(schema, lambda: persisted.map(each(len)).reduce(sum, name))
            return self.write_frame(lazy_frame(runner.spark, persisted, schema))
        with self._draft() as (files, workspace, draft):
            parts = batches.map(partial(_write_part, files, workspace, schema)).collect(name)
            parts = parts or list(_write_part(files, workspace, schema, iter(()), if_empty=True))
            with ThreadPoolExecutor(_MOVES_AT_ONCE) as pool:
                targets = (f"{draft}/{part_name(number)}" for number in range(len(parts)))
                list(pool.map(files.move, (path for path, _ in parts), targets))
            rows = sum(rows for _, rows in parts)
            schema = with_row_count(schema, lambda: rows)
            with files.open_output_stream(f"{draft}/{MARKER}") as marker:
                marker.write(as_text(schema))
        return self.opened(runner, schema, rows)

    def write_frame(self, frame: DataFrame) -> Any:
        from patmine_dist.engine.spark.frames import FrameSource, schema_of
        from patmine_dist.engine.spark.runner import SparkRunner

        rows, schema = frame.count(), with_provenance(schema_of(frame), FrameSource(frame).provenance)
        if not self._path:
            _write_with_spark(frame, self.location)
        else:
            with self._draft() as (_, workspace, draft):
                _write_with_spark(frame, spark_path(f"{workspace}/spark"))
                parts = sorted(Path(workspace, "spark").glob("part-*"))
                if not parts or sum(pq.read_metadata(part).num_rows for part in parts) != rows:
                    raise InputError(_NOT_SHARED)
                for number, part in enumerate(parts):
                    part.rename(f"{draft}/{part_name(number)}")
                Path(draft, MARKER).write_bytes(as_text(schema))
        return self.opened(SparkRunner(frame.sparkSession), schema, rows)

    def opened(self, runner: Runner, schema: pa.Schema, rows: int) -> Any:
        """What the call gives back."""
        if runner.spark and not self._is_direct(runner):
            from patmine_dist.engine.spark.frames import marked
            from patmine_dist.engine.spark.runner import spark_schema

            url = literal_spark_path(self._path or self.location)
            if self.overwrite:  # Spark would serve its cache of the folder that was here before.
                with suppress(Exception):  # A server that refuses this also refuses to cache.
                    runner.spark.catalog.refreshByPath(spark_path(self._path or self.location))
            return marked(runner.spark.read.schema(spark_schema(schema)).parquet(url), schema)
        import pyarrow.dataset

        files, path = self._store or (None, self._path)
        dataset = pyarrow.dataset.dataset(path, schema, "parquet", files)
        if runner.spark:  # It may have no connector for this store.
            from patmine_dist.engine.spark.frames import lazy_frame

            parts = runner.scatter(list(dataset.get_fragments())).map(
                each_many(lambda part: part.to_batches())
            )
            return lazy_frame(runner.spark, parts, schema)
        return dataset

    def _is_direct(self, runner: Runner) -> bool:
        """Whether this is an object store that the runner's tasks open with PyArrow."""
        location = self.location
        return bool(self._store) and runner.executors_agree(lambda: object_store(location) is not None)

    @cached_property
    def _path(self) -> Path | None:
        return local_path(self.location)

    @cached_property
    def _store(self) -> tuple[pa.fs.FileSystem, str] | None:
        return None if self._path else object_store(self.location)

    def _is_taken(self, spark: SparkSession | None) -> bool:
        if self._store:
            files, path = self._store
            return bool(files.get_file_info(path).type != pa.fs.FileType.NotFound)
        if spark is None:
            raise InputError(f"Only Spark can write to {self.location}. Run the call on Spark.")
        return remote_files(spark, self.location) is not None

    @contextmanager
    def _draft(self) -> Iterator[tuple[pa.fs.FileSystem, str, str]]:
        """The file system, a workspace for attempts, and a folder that is the result if all goes well."""
        if self._path:
            with staged(self._path, self.overwrite) as draft:
                draft.mkdir()
                yield pa.fs.LocalFileSystem(), draft.parent.as_posix(), draft.as_posix()
            return
        assert self._store
        files, folder = self._store  # There is no rename here, so only the marker says that it is whole.
        workspace = f"{folder}/_temporary-{uuid.uuid4().hex}"
        files.create_dir(workspace)
        try:
            yield files, workspace, folder
        finally:
            files.delete_dir(workspace)
            if not files.get_file_info(pa.fs.FileSelector(folder, allow_not_found=True)):
                files.delete_dir(folder)


class CountedFolder(Folder):
    """It gives only the number of rows."""

    def opened(self, runner: Runner, schema: pa.Schema, rows: int) -> int:
        return rows


def _write_part(
    files: pa.fs.FileSystem,
    workspace: str,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
    if_empty: bool = False,
) -> Iterator[tuple[str, int]]:
    """Yield the file and its number of rows, if there are any."""
    row_groups = bunches(filter(len, batches), lambda batch: batch.nbytes, _ROW_GROUP_BYTES)
    if (first := next(row_groups, [])) or if_empty:
        if files.get_file_info(workspace).type != pa.fs.FileType.Directory:
            raise InputError(_NOT_SHARED)
        path, rows = f"{workspace}/{uuid.uuid4().hex}", 0
        with pq.ParquetWriter(path, schema, files, **_writer_options(schema)) as writer:
            for bunch in chain([first] if first else [], row_groups):
                writer.write_table(pa.Table.from_batches([decoded(batch, schema) for batch in bunch]))
                rows += sum(map(len, bunch))
        yield path, rows


def _writer_options(schema: pa.Schema) -> dict[str, Any]:
    """Writing is most of a job with many results. Numbers are written faster without a dictionary."""

    def holds_text(stored: pa.DataType) -> bool:
        return is_text(stored) or any(holds_text(stored.field(n).type) for n in range(stored.num_fields))

    return {"use_dictionary": any(map(holds_text, schema.types)), "write_batch_size": 1 << 16}


def _write_with_spark(frame: DataFrame, url: str) -> None:
    # The default, INT96, reads back without a time zone everywhere but in Spark.
    with temporary_settings(
        frame.sparkSession, {"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"}
    ):
        frame.write.parquet(url)
