"""A folder on a local disk or an object store, with only the operations that both make safe."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from pyarrow.fs import FileSelector, FileSystem, FileType, LocalFileSystem

from patmine_dist.engine.locations import is_url
from patmine_dist.errors import InputError

# What Windows and some mounted stores answer when asked to flush.
_CANNOT_FLUSH = {errno.EACCES, errno.EBADF, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP}


def arrow_url(location: str) -> str:
    """Hadoop has its own names for S3."""
    return re.sub(r"^s3[an]:", "s3:", location)


class Storage:
    """Every `name` is relative to the folder."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        location = re.sub(r"^file:(//)?", "", os.fspath(location))
        if not location:
            raise InputError("The output is empty text. Give a folder or a URL.")
        self._is_local = not is_url(location)
        if self._is_local:
            self.location, self._query = os.path.abspath(os.path.expanduser(location)), ""
            self._files, self._root = LocalFileSystem(), self.location
            return
        address, mark, options = location.partition("?")
        self.location, self._query = address.rstrip("/"), mark + options
        try:
            self._files, self._root = FileSystem.from_uri(arrow_url(self.location) + self._query)
        except (pa.ArrowException, OSError, ImportError, ValueError) as error:
            raise InputError(f"Cannot use the output {self.location}: {error}") from error

    def address(self, name: str) -> str:
        """Give a path or a URL in the form in which the folder was named."""
        return f"{self.location}/{name}{self._query}"

    def check_writable(self) -> None:
        if self._is_local:
            root = Path(self._root)
            nearest = next(path for path in (root, *root.parents) if os.path.exists(path))
            if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
                raise InputError(f"Cannot write to {self.location}: {nearest} is not a writable folder.")
        elif bucket := self._root.partition("/")[0]:
            with suppress(OSError):  # Credentials may reach only part of the bucket.
                if self._files.get_file_info(bucket).type == FileType.NotFound:
                    raise InputError(f"Cannot write to {self.location}: there is no bucket {bucket}.")

    def children(self, name: str) -> list[str]:
        selector = FileSelector(self._path(name), allow_not_found=True)
        return [entry.base_name for entry in self._files.get_file_info(selector)]

    def size(self, name: str) -> int | None:
        """Give a file's bytes, or None if it is not there."""
        return self._files.get_file_info(self._path(name)).size

    def read(self, name: str) -> bytes:
        with self._files.open_input_stream(self._path(name)) as stream:
            return stream.read()

    @contextmanager
    def writing(self, name: str) -> Iterator[pa.NativeFile]:
        """Write a file, which has reached the disk or the store when the block ends."""
        path = self._path(name)
        if self._is_local:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        with self._files.open_output_stream(path) as stream:
            yield stream
        if self._is_local:
            for entry in (name, *Path(name).parents):
                _flush(self._path(str(entry)))

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as stream:
            stream.write(content)

    def remove_file(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._files.delete_file(self._path(name))

    def remove_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._files.delete_dir(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"


def _flush(path: str) -> None:
    """Without this, a power cut could keep a commit record and lose the files that it vouches for."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_FLUSH:
            raise
