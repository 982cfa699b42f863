"""Open a file, local or at a URL, as a stream of its uncompressed bytes."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from patmine_dist.errors import InputError
from patmine_dist.formats.listing import is_data, is_url, literal_spark_path

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LARGEST_THROUGH_CONNECT = 100 * 2**20  # One message of Spark Connect holds 128 MiB.


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    members = [member for member in archive.infolist() if not member.is_dir() and is_data(member.filename)]
    if len(members) != 1:
        raise zipfile.BadZipFile(f"it holds {len(members)} files, not one. Unpack it and give the folder.")
    if members[0].flag_bits & 1:
        raise zipfile.BadZipFile("it has a password. Unpack it first.")
    return archive.open(members[0])


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
    ".zip": _only_member,
}


def extensions_of(path: str) -> tuple[str, str]:
    """Give the extension of the format and that of the compression. Either may be empty."""
    name = PurePosixPath(path.lower())
    return (name.with_suffix("").suffix, name.suffix) if name.suffix in DECOMPRESSORS else (name.suffix, "")


@contextmanager
def opened(path: str, size: int, spark: SparkSession | None) -> Iterator[IO[bytes]]:
    decompress = DECOMPRESSORS.get(extensions_of(path)[1], lambda file: file)
    try:
        with open_raw(path, size, spark) as file, decompress(file) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def open_raw(path: str, size: int, spark: SparkSession | None) -> IO[bytes]:
    """A URL is read through Spark, which holds the file system's drivers and credentials."""
    if spark is None or not is_url(path):
        return open(path, "rb")
    if can_seek(path, spark):
        return io.BufferedReader(_HadoopFile(spark, path, size), 2**16)
    if size > _LARGEST_THROUGH_CONNECT:
        raise InputError(
            f"Spark Connect cannot fetch {path}, which is over {_LARGEST_THROUGH_CONNECT >> 20} MiB. "
            "Give a local copy, smaller files or Parquet, or use spark-submit."
        )
    rows = spark.read.format("binaryFile").load(literal_spark_path(path)).select("content").collect()
    return io.BytesIO(b"".join(row.content for row in rows))


def can_seek(path: str, spark: SparkSession | None) -> bool:
    """Tell whether part of a file can be read without fetching all of it."""
    if spark is None or not is_url(path):
        return True

    from patmine_dist.engine.session import is_connect

    return not is_connect(spark)


class _HadoopFile(io.RawIOBase):
    def __init__(self, spark: Any, url: str, size: int) -> None:
        path = spark._jvm.org.apache.hadoop.fs.Path(url)
        self._stream = path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf()).open(path)
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._stream.seek(self._position)
        data = self._stream.readNBytes(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed and hasattr(self, "_stream"):
            self._stream.close()
        super().close()
