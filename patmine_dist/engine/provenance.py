"""How a result was mined. It travels with the rows, so that a later call knows what they can be used for.

It is a JSON object under the key `patmine`: in the metadata of an Arrow schema or a Parquet file, in that
of a DataFrame's column `freq`, and in the marker of a folder or the note of a CSV file. If it has the entry
`rows`, whoever knows their number fills it in, so that a part of the result is not taken for the whole.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa

KEY, COLUMN, VERSION = "patmine", "freq", 1

Provenance = dict[str, Any]


def with_provenance(schema: pa.Schema, provenance: Provenance | None) -> pa.Schema:
    return (
        schema.with_metadata({KEY: json.dumps({"version": VERSION} | provenance)}) if provenance else schema
    )


def provenance_in(metadata: Mapping[bytes, bytes] | None) -> Provenance | None:
    return parse_provenance((metadata or {}).get(KEY.encode(), b""))


def parse_provenance(text: str | bytes) -> Provenance | None:
    """None if there is none, or if a later version wrote it."""
    with suppress(ValueError, TypeError, KeyError):
        if (provenance := json.loads(text))["version"] <= VERSION:
            return dict(provenance)
    return None


def with_row_count(schema: pa.Schema, count: Callable[[], int]) -> pa.Schema:
    provenance = provenance_in(schema.metadata)
    return (
        with_provenance(schema, provenance | {"rows": count()})
        if provenance and "rows" in provenance
        else schema
    )


def as_text(schema: pa.Schema) -> bytes:
    return bytes((schema.metadata or {}).get(KEY.encode(), b""))
