"""Folders in which a log says which files count: Delta and Iceberg tables, and the sinks of streams."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.stores import Store
from patmine_dist.formats.table_logs import delta, iceberg, streaming_sink
from patmine_dist.formats.table_logs.snapshot import Snapshot, TableColumn

__all__ = ["TableColumn", "read_log"]

_KINDS = {kind.LOG_FOLDER: kind for kind in (delta, streaming_sink, iceberg)}


def read_log(store: Store, files: Sequence[File]) -> tuple[list[File], Mapping[str, TableColumn] | None]:
    """Keep the listed files that are live, and give the table's columns. Without a log, all files are."""
    if (found := _log_of(store, files)) is None:
        return list(files), None
    folder, _, name = found.rpartition("/")
    table = f"The {_KINDS[name].NOUN} {folder}"
    snapshot: Snapshot = _KINDS[name].snapshot(store, folder, files)
    is_whole = len(store.root) <= len(folder) and store.covers(folder)
    listed = {file.path: file for file in files}
    wanted = [live for live in snapshot.files if is_whole or live.path in listed or store.covers(live.path)]
    if any(live.path not in listed for live in wanted):  # It may have been committed since.
        listed = {file.path: file for file in store.files() or ()}
    if missing := [live.path for live in wanted if live.path not in listed]:
        raise InputError(f"{table} has the file {missing[0]} in its log, but not in its folder.")
    if not wanted and not is_whole and snapshot.files:
        raise InputError(f"{table} has no live file at {store.pattern}.")
    return [
        replace(listed[live.path], partition=live.partition, deleted_rows=live.deleted_rows)
        for live in wanted
    ], snapshot.columns


def _log_of(store: Store, files: Sequence[File]) -> str | None:
    """Give the folder of the one log that governs the files."""
    folders = {file.path.rpartition("/")[0] for file in files} or {store.root}
    parents = {folder: _with_parents(folder) for folder in folders}
    logs = store.subfolders({parent for chain in parents.values() for parent in chain}, list(_KINDS))
    logs = {log for log in logs if _KINDS[log.rpartition("/")[2]].governs(store, log, files)}

    def nearest(folder: str) -> str | None:
        candidates = (f"{parent}/{name}" for parent in parents[folder] for name in _KINDS)
        return next((log for log in candidates if log in logs), None)

    examples = {nearest(folder): folder for folder in sorted(folders)}
    if len(examples) > 1:
        places = [
            f"the {_KINDS[log.rpartition('/')[2]].NOUN} {log.rpartition('/')[0]}"
            if log
            else f"files in {folder}"
            for log, folder in examples.items()
        ]
        raise InputError(f"The input holds {' and '.join(places[:3])}. Give one table as the input.")
    return next(iter(examples))


def _with_parents(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts), 0, -1)]
