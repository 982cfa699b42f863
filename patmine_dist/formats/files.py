"""A file as it was when it was listed, and the part of it that one task reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSystem, LocalFileSystem

from patmine_dist.errors import InputError
from patmine_dist.kernels.structs import Int64s


@dataclass(frozen=True)
class File:
    path: str  # A URL or an absolute path, with forward slashes on every system.
    size: int
    version: int | None  # Differs once the file is rewritten.
    filesystem: FileSystem | None = field(default=None, compare=False)  # None if only Spark can open it.
    name: str = ""  # Its path on that file system.
    content: pa.Buffer | None = field(default=None, compare=False)  # Once Spark has fetched it.
    partition: Mapping[str, pa.Array] = field(default_factory=dict, compare=False)  # One value for each key.
    deleted_rows: Int64s | None = field(default=None, compare=False)  # Ascending.

    @classmethod
    def of(cls, path: str, filesystem: FileSystem, info: FileInfo) -> File:
        version = info.mtime_ns
        if not isinstance(filesystem, LocalFileSystem):  # S3 lists milliseconds, but later tells seconds.
            version = version and version // 10**9
        return cls(path, info.size or 0, version, filesystem, info.path)

    def open(self) -> IO[bytes]:
        """Python's own file, for a local path, since Arrow's cannot read a pipe."""
        return open(self.name, "rb") if isinstance(self.filesystem, LocalFileSystem) else self.open_in_arrow()

    def open_in_arrow(self) -> pa.NativeFile:
        if self.filesystem is None:
            return pa.BufferReader(self.content)
        return self.filesystem.open_input_file(self.name)

    def is_unchanged(self) -> bool:
        if self.filesystem is None:  # Spark tells the version with the rows.
            return True
        try:
            return File.of(self.path, self.filesystem, self.filesystem.get_file_info(self.name)) == self
        except OSError:
            return False

    def check_unchanged(self) -> None:
        if not self.is_unchanged():
            raise changed(self.path)


def changed(what: str) -> InputError:
    return InputError(
        f"{what} has changed or gone since the input was listed. Scan the input again, once nothing writes "
        "to it."
    )


@dataclass(frozen=True)
class FileSplit:
    file: File
    nbytes: int
    read: Callable[[File], Iterable[pa.RecordBatch]]

    def batches(self) -> Iterator[pa.RecordBatch]:
        self.file.check_unchanged()
        try:
            yield from self.read(self.file)
        except InputError:
            self.file.check_unchanged()  # A file that is being written looks damaged.
            raise
        self.file.check_unchanged()

    def is_reachable(self) -> bool:
        return self.file.is_unchanged()
