"""What a log says of its table's current version."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import pyarrow as pa

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.stores import LocalStore, ObjectStore, Store
from patmine_dist.kernels.structs import Int64s

THROUGH_CATALOG = "Read it through Spark's catalog, with --format table."
_DATA_SUFFIXES = {".parquet", ".parq", ".pq", ".avro", ".orc", ""}


class TableColumn(NamedTuple):
    """A column, which may have had another name when a file was written. A file without it has nulls."""

    type: pa.DataType
    stored_names: Sequence[str]
    field_id: int | None = None  # It alone counts in a file that has ids.


class LiveFile(NamedTuple):
    path: str
    partition: Mapping[str, pa.Array] = {}
    deleted_rows: Int64s | None = None


class Snapshot(NamedTuple):
    files: Sequence[LiveFile]
    columns: Mapping[str, TableColumn] | None = None


def is_export(store: Store, log: str, files: Sequence[File]) -> bool:
    """Tell whether the input is something else that lies in a table's folder, such as a CSV file."""
    suffixes = {PurePosixPath(file.path).suffix for file in files}
    is_inside = not store.covers(log.rpartition("/")[0])
    return is_inside and not suffixes & _DATA_SUFFIXES


def check_direct(store: Store, table: str) -> None:
    if not isinstance(store, LocalStore | ObjectStore):
        raise InputError(
            f"{table} is at a URL that only Spark can open, so its log cannot be read. {THROUGH_CATALOG} "
            "Or give a URL that PyArrow opens, such as s3://."
        )
