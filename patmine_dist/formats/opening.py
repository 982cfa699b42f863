"""Open a file as a stream of its uncompressed bytes."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.listing import is_data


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
def opened(file: File) -> Iterator[IO[bytes]]:
    decompress = DECOMPRESSORS.get(extensions_of(file.path)[1], lambda raw: raw)
    try:
        with file.open() as raw, decompress(raw) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {file.path}: {error}") from error
