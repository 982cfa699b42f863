"""Find the data files that a path, folder, glob or URL stands for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

import pyarrow as pa

from patmine_dist.engine.locations import OBJECT_STORES, is_url
from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.partitions import with_folder_partitions
from patmine_dist.formats.spark_store import SparkStore, with_each
from patmine_dist.formats.stores import (
    LocalStore,
    ObjectStore,
    Store,
    is_matched,
    split_query,
    with_slashes,
)
from patmine_dist.formats.table_logs import TableColumn, read_log

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

T = TypeVar("T")

_FILES_AT_ONCE = 8
_HIDDEN = re.compile(
    r"""(^|/)(\.|~\$|_[^/=]*(/|$))  # ~$ starts the lock file of an open workbook.
      | (_\$folder\$|\._COPYING_)$  # Hadoop's stand-in for a folder, and its unfinished copy.""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Listing:
    root: str  # The location, up to its first wildcard.
    files: Sequence[File]  # In path order.
    partition_types: Mapping[str, pa.DataType]  # The keys for which every file has a value.
    columns: Mapping[str, TableColumn] | None = None  # As the log of a Delta or Iceberg table has them.
    opener: SparkSession | None = None  # Set if only Spark can open the files.

    def only(self, files: Iterable[File]) -> Listing:
        return replace(self, files=list(files))

    def with_each(self, files: Sequence[File], function: Callable[[File], T]) -> list[T]:
        """Take a quick look into each of some files."""
        if self.opener and files:
            return with_each(files, function, self.opener)
        with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
            return list(pool.map(function, files))


def list_input(location: str, spark: SparkSession | None) -> Listing:
    store, found = _listed(location, spark)
    files = [file for file in found if is_data(file.path[len(store.root) :])]
    files, columns = read_log(store, files)
    if columns is None and not files:
        raise InputError(f"The input {location} holds no data files.")
    files = sorted(files, key=lambda file: file.path)
    if columns is None:
        files = with_folder_partitions(files, store.root)
    keys = [key for key in (files[0].partition if files else ()) if all(key in f.partition for f in files)]
    types = {key: files[0].partition[key].type for key in keys}
    return Listing(store.root, files, types, columns, spark if isinstance(store, SparkStore) else None)


def _listed(location: str, spark: SparkSession | None) -> tuple[Store, list[File]]:
    """List through PyArrow where it can, since tasks then read the files without the JVM."""
    store: Store
    scheme, reason = location.partition(":")[0].lower() if is_url(location) else None, None
    if scheme in (None, "file"):
        path = re.sub(r"^file:(//(localhost)?)?(/(?=[A-Za-z]:))?", "", location) if scheme else location
        for spelling in (path, unquote(path)) if scheme else (path,):
            if (files := (store := LocalStore(spelling)).files()) is not None:
                return store, files
    elif scheme in OBJECT_STORES:
        try:
            if (files := (store := ObjectStore(location)).files()) is not None:
                return store, files
            scheme = None
        except (OSError, pa.ArrowException) as error:
            reason = f"PyArrow cannot open {split_query(location)[0]}: {str(error).rstrip('.')}."
    else:
        reason = f"The input {location} is not on this machine, so reading it needs Spark."
    if scheme and spark:  # A Connect server may have local files that this machine lacks.
        try:
            if (files := (store := SparkStore(split_query(location)[0], spark)).files()) is not None:
                return store, files
        except InputError as error:
            raise InputError(f"{reason} {error}" if scheme in OBJECT_STORES else str(error)) from error
    elif reason:
        raise InputError(reason)
    raise InputError(
        f"The input {location if is_url(location) else os.path.abspath(location)} does not exist."
    )


def is_data(relative_path: str) -> bool:
    """Leave out what Spark leaves out: markers, checksums and the folders of unfinished writes."""
    return _HIDDEN.search(relative_path) is None


def is_within(path: str, folder: str) -> bool:
    return f"{_canonical(path)}/".startswith(f"{_canonical(folder)}/")


def would_list(location: str, path: str) -> bool:
    """Tell whether a file that is written at `path` would become part of the input."""
    return is_within(path, location.partition("**")[0]) or is_matched(_canonical(path), _canonical(location))


def _canonical(location: str) -> str:
    location = location.removeprefix("file:")
    if is_url(location):
        return re.sub("/+", "/", split_query(location)[0]).rstrip("/")
    return with_slashes(os.path.normcase(os.path.realpath(location))).rstrip("/")
