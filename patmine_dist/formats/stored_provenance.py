"""How a saved result was mined, as its files say."""

import json
from contextlib import suppress
from pathlib import Path

from patmine_dist.engine.provenance import COLUMN, KEY, Provenance, parse_provenance, provenance_in
from patmine_dist.engine.staging import MARKER, noted_beside
from patmine_dist.formats.files import File
from patmine_dist.formats.listing import Listing
from patmine_dist.formats.parquet.footers import read_metadata
from patmine_dist.formats.readers import PARQUET

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def stored_provenance(listing: Listing, format: str) -> Provenance | None:
    if not listing.files:
        return None
    if format == PARQUET:
        return listing.with_each(listing.files[:1], _of_parquet)[0]
    return parse_provenance(noted_beside(Path(listing.files[0].path)))


def _of_parquet(file: File) -> Provenance | None:
    """Only a folder's marker knows the rows of all its files."""
    if file.filesystem:
        with (
            suppress(OSError),
            file.filesystem.open_input_stream(f"{file.name.rpartition('/')[0]}/{MARKER}") as marker,
        ):
            return parse_provenance(marker.read())
    metadata = read_metadata(file)[1].metadata or {}
    fields = json.loads(metadata.get(_SPARK_SCHEMA, "{}")).get("fields", [])
    marks = (field.get("metadata", {}).get(KEY, "") for field in fields if field["name"] == COLUMN)
    provenance = provenance_in(metadata) or parse_provenance(next(marks, ""))
    return None if provenance and provenance.get("rows", 0) is None else provenance
