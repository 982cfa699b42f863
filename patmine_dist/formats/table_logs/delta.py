"""Delta tables, whose log `deltalake` reads."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote

import numpy as np
import pyarrow as pa

from patmine_dist.errors import InputError, needing_extra
from patmine_dist.formats.files import File
from patmine_dist.formats.stores import ObjectStore, Store
from patmine_dist.formats.table_logs.snapshot import (
    THROUGH_CATALOG,
    LiveFile,
    Snapshot,
    TableColumn,
    check_direct,
    is_export,
)
from patmine_dist.kernels.structs import Int64s

LOG_FOLDER, NOUN = "_delta_log", "Delta table"
_KNOWN_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
}


def governs(store: Store, log: str, files: Sequence[File]) -> bool:
    return not is_export(store, log, files)


def snapshot(store: Store, folder: str, files: Sequence[File]) -> Snapshot:
    check_direct(store, f"The {NOUN} {folder}")
    with needing_extra("delta", f"The {NOUN} {folder}"):
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    try:
        table = DeltaTable(folder, storage_options=_storage_options(store))
        features = set(table.protocol().reader_features or ())
        if unknown := features - _KNOWN_FEATURES:
            raise InputError(f"The {NOUN} {folder} uses {', '.join(sorted(unknown))}. {THROUGH_CATALOG}")
        actions = pa.table(table.get_add_actions())
        deleted = _deleted_rows(table) if "deletionVectors" in features else {}
        columns = _columns(table)
    except (DeltaError, OSError) as error:
        raise InputError(f"Cannot read the {NOUN} {folder}: {str(error).splitlines()[0]}") from error
    partitions = {
        key: actions["partition"].combine_chunks().field(key)
        for key in (table.metadata().partition_columns if len(actions) else ())
    }
    live = []
    for row, path in enumerate(map(unquote, actions["path"].to_pylist())):
        partition = {key: values.take([row]) for key, values in partitions.items()}
        is_absolute = ":/" in path or path.startswith("/")  # As in a shallow clone.
        rows = deleted.pop(path.rpartition("/")[2], None)
        live.append(LiveFile(path if is_absolute else f"{folder}/{path}", partition, rows))
    if deleted:
        raise InputError(f"The {NOUN} {folder} has a deletion vector for no known file. {THROUGH_CATALOG}")
    return Snapshot(live, columns)


def _columns(table: Any) -> dict[str, TableColumn]:
    mode = table.metadata().configuration.get("delta.columnMapping.mode", "none")
    types = pa.schema(table.schema().to_arrow()).types
    return {
        field.name: TableColumn(
            kind,
            [field.name if mode == "none" else field.metadata["delta.columnMapping.physicalName"]],
            int(field.metadata["delta.columnMapping.id"]) if mode == "id" else None,
        )
        for field, kind in zip(table.schema().fields, types, strict=True)
    }


def _deleted_rows(table: Any) -> dict[str, Int64s]:
    """By file name, since the library spells the folder in its own way."""
    names = [path.rpartition("/")[2] for path in table.file_uris()]
    deleted = {
        unquote(url.as_py().rpartition("/")[2]): np.flatnonzero(~np.asarray(is_live.values))
        for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors())
        for url, is_live in zip(batch["filepath"], batch["selection_vector"], strict=True)
    }
    marked = [name for name in names if name in deleted]
    if len(set(marked)) < len(marked):
        raise InputError(f"The {NOUN} has deletion vectors, and files of one name. {THROUGH_CATALOG}")
    return deleted


def _storage_options(store: Store) -> dict[str, str] | None:
    """Say to `deltalake` what the options in a URL say to PyArrow."""
    given = dict(parse_qsl(store.query[1:])) if isinstance(store, ObjectStore) else {}
    options = {"aws_region": given["region"]} if "region" in given else {}
    if endpoint := given.get("endpoint_override"):
        scheme = given.get("scheme", "https")
        options |= {"aws_endpoint_url": f"{scheme}://{endpoint}", "allow_http": str(scheme == "http").lower()}
    return options or None
