"""Files that only Spark can open, because it holds the file system's drivers and credentials."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.engine.locations import literal_spark_path, remote_files
from patmine_dist.engine.tables import LazyTable
from patmine_dist.errors import InputError
from patmine_dist.formats.files import File, changed
from patmine_dist.formats.stores import Store

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LARGEST_FETCHED = 2**28  # An executor's heap holds a few copies of a file that it hands to Python.
# The same in the listing and beside every row, so it tells a task both the file and that it is unchanged.
VERSION = "xxhash64(_metadata.file_path, _metadata.file_size, _metadata.file_modification_time)"
_SERVER = re.compile(r"[^:]+:(//[^/]*)?")


class SparkStore(Store):
    def __init__(self, url: str, spark: SparkSession) -> None:
        self.pattern, self._spark = url.rstrip("/"), spark

    def files(self, folder: str | None = None) -> list[File] | None:
        """Spark lists the folder of a streaming sink by its log."""
        frame = remote_files(self._spark, literal_spark_path(folder) if folder else self.pattern)
        if frame is None:
            return None
        files = [File(*row) for row in frame.selectExpr("path", "length", VERSION).collect()]
        if files and not folder and (server := _SERVER.match(files[0].path)):  # Spark fills in a default.
            self.pattern = _SERVER.sub(lambda _: server[0], self.pattern, count=1)
        if strays := [file.path for file in files if not file.path.startswith(folder or self.root)]:
            raise InputError(
                f"Spark finds {strays[0]} at {folder or self.root}. Give the folder that holds it."
            )
        return files

    def subfolders(self, parents: Collection[str], names: Sequence[str]) -> set[str]:
        """Spark sees a hidden folder only if a glob names it. One glob rules out a whole level."""
        root, levels = self.root, dict[str, list[str]]()
        for parent in parents:
            depth = parent[len(root) :].count("/")
            if "/" in parent.rstrip("/"):
                levels.setdefault(literal_spark_path(parent[: len(root)]) + "/*" * depth, []).append(parent)
        return {
            f"{parent}/{name}"
            for level, members in levels.items()
            if self._has_files(f"{level}/{{{','.join(names)}}}", members[0])
            for parent in members
            for name in names
            if self._has_files(literal_spark_path(f"{parent}/{name}"), parent)
        }

    def _has_files(self, pattern: str, parent: str) -> bool:
        try:
            return remote_files(self._spark, f"{pattern}/*") is not None
        except Exception:  # Credentials often reach no further than the input.
            if len(parent) >= len(self.root):
                raise
            return False


def file_finder(files: Sequence[File]) -> Callable[[int], File]:
    """Give a function from the `VERSION` of a row to its file."""
    by_version = {file.version: file for file in files}
    folder = files[0].path.rpartition("/")[0]

    def find(version: int) -> File:
        if version not in by_version:
            raise changed(f"A file in or beside {folder}")
        return by_version[version]

    return find


def fetched(
    files: Sequence[File], read: Callable[[File], Iterable[Any]], schema: pa.Schema, spark: SparkSession
) -> LazyTable:
    """Hand each file whole to `read`, in a task."""
    from patmine_dist.engine.spark.frames import from_frame

    if (largest := max(files, key=lambda file: file.size)).size > LARGEST_FETCHED:
        raise InputError(
            f"{largest.path} must be fetched whole through Spark, which takes files of up to "
            f"{LARGEST_FETCHED >> 20} MiB. Give smaller files, a shared mount, or a URL that PyArrow opens, "
            "such as s3://."
        )
    find = file_finder(files)

    def step(batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
        for batch in batches:
            for version, content in zip(*batch.columns, strict=True):
                yield from read(replace(find(version.as_py()), content=content.as_buffer()))

    frame = spark.read.format("binaryFile").load([literal_spark_path(file.path) for file in files])
    # Spark 3.5 would put all the files of merged partitions in one batch.
    return from_frame(frame.selectExpr(f"{VERSION} AS version", "content"), len(files)).map(step, schema)


def with_each(files: Sequence[File], function: Callable[[File], Any], spark: SparkSession) -> list[Any]:
    """What a function makes of each file, in order."""
    results = fetched(files, lambda file: [(file.path, function(file))], pa.schema([]), spark)
    with results.runner() as runner:
        by_path: dict[str, Any] = dict(results.read(runner).collect("Opening files"))
    return [by_path[file.path] for file in files]
