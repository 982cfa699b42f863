"""The folder of a stream's file sink, in which a failed batch leaves files that its log does not name."""

import json
import re
from collections.abc import Sequence
from urllib.parse import unquote

from patmine_dist.errors import InputError
from patmine_dist.formats.files import File
from patmine_dist.formats.spark_store import SparkStore
from patmine_dist.formats.stores import Store
from patmine_dist.formats.table_logs.snapshot import LiveFile, Snapshot

LOG_FOLDER, NOUN = "_spark_metadata", "streaming sink"
_BATCH = re.compile(r".*/(\d+)(\.compact)?")


def governs(store: Store, log: str, files: Sequence[File]) -> bool:
    return True


def snapshot(store: Store, folder: str, files: Sequence[File]) -> Snapshot:
    if isinstance(store, SparkStore):  # Spark does not show the log, but it follows it.
        return Snapshot([LiveFile(file.path) for file in store.files(folder) or ()])
    # The log has the paths at which the files were written, and the folder may have moved since.
    depth = max((file.path[len(folder) :].count("/") for file in files), default=1)
    paths = set[str]()
    for batch in _batches(store, folder):
        try:
            with batch.open() as stream:
                version, *lines = stream.read().decode().splitlines()
            if version != "v1":
                raise ValueError(f"it starts with {version[:20]!r}, not v1")
            for entry in map(json.loads, lines):
                path = "/".join([folder, *unquote(entry["path"]).split("/")[-depth:]])
                (paths.add if entry["action"] == "add" else paths.discard)(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot read {batch.path} as the log of a {NOUN}: {error}") from error
    return Snapshot(list(map(LiveFile, paths)))


def _batches(store: Store, folder: str) -> list[File]:
    """A compacted batch names all files up to its own."""
    names = {file: _BATCH.fullmatch(file.path) for file in store.files(f"{folder}/{LOG_FOLDER}") or ()}
    by_number = {int(name[1]): file for file, name in names.items() if name}
    first = max((number for number, file in by_number.items() if file.path.endswith(".compact")), default=0)
    numbers = range(first, max(by_number, default=-1) + 1)
    if missing := [number for number in numbers if number not in by_number]:
        raise InputError(f"The log of the {NOUN} {folder} lacks batch {missing[0]}.")
    return [by_number[number] for number in numbers]
