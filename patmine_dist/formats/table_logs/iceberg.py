"""Iceberg tables, whose metadata `pyiceberg` reads."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow.fs import LocalFileSystem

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

LOG_FOLDER, NOUN = "metadata", "Iceberg table"
_METADATA = re.compile(r".*/v?(\d+)(-[0-9a-f-]{36})?(\.gz)?\.metadata\.json")


def governs(store: Store, log: str, files: Sequence[File]) -> bool:
    try:
        return not is_export(store, log, files) and bool(_versions(store, log))
    except InputError:  # The name is common, so a folder that cannot be listed proves nothing.
        return False


def snapshot(store: Store, folder: str, files: Sequence[File]) -> Snapshot:
    check_direct(store, f"The {NOUN} {folder}")
    with needing_extra("iceberg", f"The {NOUN} {folder}"):
        from pyiceberg.io.pyarrow import schema_to_pyarrow
    try:
        table = _current(store, folder)
        tasks = list(table.scan().plan_files())  # It refuses equality deletes.
    except InputError:
        raise
    except Exception as error:  # The library has no class of errors of its own.
        reason = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"Cannot read the {NOUN} {folder}: {reason}. {THROUGH_CATALOG}") from error
    faults = {
        "delete files": any(task.delete_files for task in tasks),
        "data files that are not Parquet": any(task.file.file_format != "PARQUET" for task in tasks),
        "default values": any(field.initial_default is not None for field in table.schema().fields),
    }
    if found := [fault for fault, is_found in faults.items() if is_found]:
        raise InputError(f"The {NOUN} {folder} has {found[0]}. {THROUGH_CATALOG}")
    former_names = {field.field_id: field.names for field in table.name_mapping() or ()}
    columns = {
        field.name: TableColumn(
            schema_to_pyarrow(field.field_type, include_field_ids=False),
            former_names.get(field.field_id, [field.name]),
            field.field_id,
        )
        for field in table.schema().fields
    }
    location, specs = table.location().rstrip("/"), table.specs()
    live = [
        LiveFile(_moved(file.file_path, location, folder), _partition(file, specs[file.spec_id], columns))
        for file in (task.file for task in tasks)
    ]
    return Snapshot(live, columns)


def _versions(store: Store, log: str) -> dict[File, int]:
    return {
        file: int(found[1]) for file in store.files(log) or () if (found := _METADATA.fullmatch(file.path))
    }


def _current(store: Store, folder: str) -> Any:
    """Open the last version, with every file read from this folder, even if the table was copied to it."""
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import StaticTable

    class MetadataFiles(PyArrowFileIO):
        def new_input(self, location: str) -> PyArrowFile:
            path = f"{folder}/{LOG_FOLDER}/{location.rpartition('/')[2]}"
            if isinstance(store, ObjectStore):
                return PyArrowFile(path, store.name_of(path), store.filesystem)
            return PyArrowFile(path, path, LocalFileSystem())

    versions, io = _versions(store, f"{folder}/{LOG_FOLDER}"), MetadataFiles()
    highest = max(versions.values())
    last, *rivals = (file for file, version in versions.items() if version == highest)
    newest = max(versions, key=lambda file: (file.version, versions[file]))
    metadata, newest_metadata = (FromInputFile.table_metadata(io.new_input(f.path)) for f in (last, newest))
    # A commit that failed, or a table that was dropped and made again, leaves its metadata behind.
    if rivals or newest_metadata.table_uuid != metadata.table_uuid:
        raise InputError(
            f"Only a catalog can tell whether {last.path} or {[*rivals, newest][0].path} is the current "
            f"version of the {NOUN}. {THROUGH_CATALOG}"
        )
    return StaticTable(("input",), metadata, last.path, io, NoopCatalog("input"))


def _moved(path: str, location: str, folder: str) -> str:
    """Writers spell one place as file:/a, file:///a and /a."""
    plain, prefix = (re.sub(r"^[A-Za-z0-9]{2,}:/+", "/", text) for text in (path, location))
    return folder + plain[len(prefix) :] if plain.startswith(f"{prefix}/") else path


def _partition(file: Any, spec: Any, columns: dict[str, TableColumn]) -> dict[str, pa.Array]:
    """The columns that have one value in the file, which a table that came from Hive does not store."""
    names = {column.field_id: name for name, column in columns.items()}
    return {
        name: pa.array([file.partition[place]], columns[name].type)
        for place, field in enumerate(spec.fields)
        if str(field.transform) == "identity"
        and (name := names.get(field.source_id))
        and not isinstance(columns[name].type, pa.BaseExtensionType)
    }
