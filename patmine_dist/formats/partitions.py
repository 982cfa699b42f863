"""Type the columns that Hive-style folders (`store=007/day=2025-01-31/`) add to a data set."""

import re
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from patmine_dist.errors import InputError
from patmine_dist.formats.listing import Listing

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_types(listing: Listing) -> dict[str, pa.DataType]:
    """Give a column a type only if no value changes by it: Spark's own guess reads `007` as 7."""
    partitions = {path: _partition_of(path, listing.root) for path in listing.paths}
    first_path, first = next(iter(partitions.items()))
    for path, partition in partitions.items():
        if list(partition) != list(first):
            raise InputError(f"{first_path} and {path} are not partitioned by the same columns.")
    return {key: _type_of({partition[key] for partition in partitions.values()} - {_NULL}) for key in first}


def partition_table(listing: Listing, types: dict[str, pa.DataType]) -> pa.Table:
    """Give the partition values of each file, in path order."""
    partitions = [_partition_of(path, listing.root) for path in listing.paths]
    texts = {
        key: [None if partition[key] == _NULL else unquote(partition[key]) for partition in partitions]
        for key in types
    }
    return pa.table({key: pa.array(texts[key], pa.string()).cast(kind) for key, kind in types.items()})


def _partition_of(path: str, root: str) -> dict[str, str]:
    folders = PurePosixPath(path).parts[len(PurePosixPath(root).parts) : -1]
    return dict(folder.split("=", 1) for folder in folders if "=" in folder)


def _type_of(values: set[str]) -> pa.DataType:
    if values and all(re.fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values):
        return pa.int32() if all(abs(int(value)) < 2**31 for value in values) else pa.int64()
    return pa.date32() if values and all(map(_is_date, values)) else pa.string()


def _is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
