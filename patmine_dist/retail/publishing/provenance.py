"""What a run was made from. A rerun does nothing if all of it is unchanged."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib import metadata, resources
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def describe_rows(frame: DataFrame) -> dict[str, Any]:
    """Digest the rows themselves, in any order: names, sizes and times of files can miss a change."""
    from pyspark.sql import functions as sql

    columns = [sql.col(f"_{number}") for number in range(len(frame.columns))]
    # The hash skips nulls, so alone it could not tell which column held one.
    row_hash = sql.xxhash64(*columns, *(column.isNull() for column in columns))
    numbered = frame.toDF(*(f"_{number}" for number in range(len(columns))))
    rows, total = numbered.agg(sql.count("*"), sql.sum(row_hash.cast("decimal(20,0)"))).collect()[0]
    return {"columns": dict(frame.dtypes), "rows": rows, "digest": f"{int(total or 0) % 2**64:016x}"}


@cache
def describe_program() -> dict[str, str | None]:
    """Digest the code too, because installs from two commits can share a version number."""
    digest = hashlib.sha256()
    for content in _contents(resources.files("patmine_dist")):
        digest.update(content)
    try:
        version = metadata.version("patmine-dist")
    except metadata.PackageNotFoundError:  # Shipped with --py-files.
        version = None
    return {"version": version, "digest": digest.hexdigest()[:16]}


def _contents(folder: Any) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _contents(entry)
        elif entry.name.endswith((".py", ".html", ".css", ".js")):
            yield entry.read_bytes()
