"""The file systems that PyArrow opens: this machine's, and object stores."""

from __future__ import annotations

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from pyarrow.fs import FileSelector, FileSystem, FileType, LocalFileSystem

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File


class Store(ABC):
    pattern: str  # The location, spelled as the paths of its files are.

    @abstractmethod
    def files(self, folder: str | None = None) -> list[File] | None:
        """List the files at or below the location, or one of its folders. None says that nothing is there."""

    @abstractmethod
    def subfolders(self, parents: Collection[str], names: Sequence[str]) -> set[str]:
        """Find the folders with one of these names in the parents, which hold the location's files."""

    @property
    def root(self) -> str:
        """The location, up to its first wildcard."""
        return fixed_prefix(self.pattern)

    def covers(self, path: str) -> bool:
        """Tell whether a file at this path would be listed."""
        return is_matched(path, self.pattern)


class LocalStore(Store):
    def __init__(self, location: str) -> None:
        path = with_slashes(os.path.abspath(location))
        self._path = path if os.path.exists(path) else None
        self.pattern = glob.escape(path) if self._path else path

    @property
    def root(self) -> str:
        return self._path or super().root

    def files(self, folder: str | None = None) -> list[File] | None:
        exact = folder or self._path
        if not (matches := [exact] if exact else glob.glob(self.pattern, recursive=True)):
            return None
        paths = sorted({with_slashes(path) for match in matches for path in _files_at(match)})
        filesystem = LocalFileSystem()
        return [File.of(path, filesystem, filesystem.get_file_info(path)) for path in paths]

    def subfolders(self, parents: Collection[str], names: Sequence[str]) -> set[str]:
        return set(filter(os.path.isdir, (f"{parent}/{name}" for parent in parents for name in names)))


class ObjectStore(Store):
    """Its methods raise an `OSError` if PyArrow is refused."""

    def __init__(self, url: str) -> None:
        location, self.query = split_query(url)
        self.filesystem, self._bucket_name = FileSystem.from_uri(_bucket_of(location) + self.query)
        self.pattern = re.sub(r"^(s3://)[^/]*@", r"\1", location.rstrip("/"))  # Messages show no keys.
        self._bucket = _bucket_of(self.pattern)
        self._listed_folders: set[str] = set()

    def files(self, folder: str | None = None) -> list[File] | None:
        info = self.filesystem.get_file_info(self.name_of(folder or self.root))
        if info.type == FileType.NotFound:
            return None
        infos = (
            [info] if info.is_file else self.filesystem.get_file_info(FileSelector(info.path, False, True))
        )
        paths = [self._bucket + info.path.removeprefix(self._bucket_name) for info in infos]
        self._listed_folders.update(path.rpartition("/")[0] for path in paths)
        return [
            File.of(path, self.filesystem, info)
            for path, info in zip(paths, infos, strict=True)
            if info.is_file and (folder or self.covers(path))
        ]

    def subfolders(self, parents: Collection[str], names: Sequence[str]) -> set[str]:
        """Each question is a request, so only the folders above the listed ones are asked for."""
        found = {f"{parent}/{name}" for parent in parents for name in names} & self._listed_folders
        above = [parent for parent in parents if len(self._bucket) <= len(parent) < len(self.root)]
        return found | set(
            filter(self._is_folder, (f"{parent}/{name}" for parent in above for name in names))
        )

    def name_of(self, url: str) -> str:
        return self._bucket_name + url.removeprefix(self._bucket)

    def _is_folder(self, url: str) -> bool:
        try:
            return self.filesystem.get_file_info(self.name_of(url)).type == FileType.Directory
        except OSError:  # Credentials often reach no further than the input.
            return False


def split_query(url: str) -> tuple[str, str]:
    """Part a URL from options such as `?region=eu-west-1`. Any other question mark is a wildcard."""
    query = re.search(r"\?\w+=[^/]*(&.*)?$", url)
    return (url[: query.start()], query[0]) if query else (url, "")


def with_slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def fixed_prefix(pattern: str) -> str:
    return re.split(r"/[^/]*[*?\[{]", pattern, maxsplit=1)[0]


def is_matched(path: str, pattern: str) -> bool:
    """Tell whether a glob matches the path or a folder above it."""

    def fits(parts: list[str], wanted: list[str]) -> bool:
        if wanted[:1] == ["**"]:
            return any(fits(parts[skipped:], wanted[1:]) for skipped in range(len(parts) + 1))
        return not wanted or (
            bool(parts) and fnmatchcase(parts[0], wanted[0]) and fits(parts[1:], wanted[1:])
        )

    return fits(path.split("/"), pattern.rstrip("/").split("/"))


def _bucket_of(url: str) -> str:
    return "/".join(url.split("/")[:3])


def _files_at(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}.")

    walk = os.walk(path, onerror=refuse, followlinks=True)
    return [os.path.join(folder, name) for folder, _, names in walk for name in names]
