"""The runs in an output folder.

A run is written to `runs/NAME`, and exists for readers once the empty file `commits/NAME` does.
Nothing is renamed or written twice, so there is no lock, and object stores behave like disks.
"""

import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from patmine_dist.engine.staging import part_name
from patmine_dist.errors import InputError
from patmine_dist.progress import log
from patmine_dist.retail.publishing.storage import Storage

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
_ROWS_PER_FILE = 1_000_000
# A younger folder without a commit record may belong to a run that is still writing.
_ABANDONED_AFTER = timedelta(days=2)
_CLOCK = "%Y%m%dT%H%M%S%fZ"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_r([1-9]\d*)_(\d{8}T\d{12}Z)_([0-9a-f]{6})")


class Run(NamedTuple):
    """Runs sort from old to new. The revision goes before the clock, which machines disagree about."""

    as_of: str
    revision: int
    started: str
    token: str

    @property
    def name(self) -> str:
        return f"{self.as_of}_r{self.revision}_{self.started}_{self.token}"

    @property
    def folder(self) -> str:
        return f"runs/{self.name}"

    @property
    def record(self) -> str:
        return f"commits/{self.name}"


@dataclass
class Draft:
    """A run that is being written. What is put in `manifest` is published with it."""

    storage: Storage
    run: Run
    manifest: dict[str, Any] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def add_table(self, name: str, table: pa.Table) -> None:
        # An empty table gets a file too, so that readers find its columns.
        for number, start in enumerate(range(0, max(len(table), 1), _ROWS_PER_FILE)):
            file = f"{name}/{part_name(number)}"
            with self.storage.writing(f"{self.run.folder}/{file}") as stream:
                pq.write_table(table.slice(start, _ROWS_PER_FILE), stream)
                self.sizes[file] = stream.tell()

    def add_file(self, name: str, content: bytes) -> None:
        self.storage.write(f"{self.run.folder}/{name}", content)
        self.sizes[name] = len(content)


class Runs:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.storage = Storage(location)

    def path(self, run: Run) -> str:
        return self.storage.address(run.folder)

    def complete(self, as_of: date | None = None) -> Iterator[tuple[Run, Mapping[str, Any]]]:
        """Give the committed runs whose files are all there, with their manifests, from the newest."""
        for run in self._named_in("commits", as_of):
            if manifest := self._manifest_if_whole(run):
                yield run, manifest
            else:
                log.warning("Passing over the run %s, which has missing or changed files.", run.name)

    def next_run(self, as_of: date) -> Run:
        """Name a run before it reads, so that of two at once the one with the later input is current."""
        revision = max((run.revision for run in self._named_in("commits", as_of)), default=0) + 1
        return Run(as_of.isoformat(), revision, _clock(), secrets.token_hex(3))

    @contextmanager
    def publishing(self, run: Run) -> Iterator[Draft]:
        draft = Draft(self.storage, run)
        try:
            yield draft
            manifest = {"manifest_version": MANIFEST_VERSION, "run": run.name, "as_of": run.as_of}
            manifest |= draft.manifest | {"files": draft.sizes}
            draft.add_file(MANIFEST, json.dumps(manifest, indent=2).encode())
        except BaseException:
            with suppress(OSError):
                self.storage.remove_folder(run.folder)
            raise
        self.storage.write(run.record, b"")

    def remove_old(self, keep: int, spare: Run | None = None) -> list[str]:
        check_keep(keep)
        committed = self._named_in("commits")
        kept = [run for run, _ in self.complete()][:keep]
        old = {run for run in committed if kept and run < kept[-1]} - {spare}
        unfinished = set(self._named_in("runs")) - set(self._named_in("commits"))
        abandoned = {run for run in unfinished if run.started < _clock(_ABANDONED_AFTER)}
        removed = sorted(old | abandoned)
        for run in removed:
            self.storage.remove_file(run.record)  # First, so that no reader is sent to half a run.
            self.storage.remove_folder(run.folder)
        return [self.path(run) for run in removed]

    def _named_in(self, folder: str, as_of: date | None = None) -> list[Run]:
        names = filter(None, map(_NAME.fullmatch, self.storage.children(folder)))
        runs = (Run(name[1], int(name[2]), name[3], name[4]) for name in names)
        return sorted((run for run in runs if as_of is None or run.as_of == str(as_of)), reverse=True)

    def _manifest_if_whole(self, run: Run) -> Mapping[str, Any] | None:
        try:
            manifest = json.loads(self.storage.read(f"{run.folder}/{MANIFEST}"))
            version = manifest["manifest_version"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        if version != MANIFEST_VERSION:
            raise InputError(
                f"The run {self.path(run)} has manifest version {version}, "
                f"and this program reads version {MANIFEST_VERSION}. Upgrade patmine-dist."
            )
        # People open the report and the workbook, and may save them, so only tables must keep their size.
        found = {file: self.storage.size(f"{run.folder}/{file}") for file in manifest["files"]}
        whole = all(
            size == manifest["files"][file] if file.endswith(".parquet") else size is not None
            for file, size in found.items()
        )
        return manifest if whole else None


def latest_run(output_path: str | os.PathLike[str]) -> str:
    """Give the path of the newest complete run: the last one published for the latest date."""
    runs = Runs(output_path)
    for run, _ in runs.complete():
        return runs.path(run)
    raise InputError(f"{runs.storage.location} holds no complete run.")


def remove_old_runs(output_path: str | os.PathLike[str], keep: int) -> list[str]:
    """Remove all but the `keep` newest runs, and what killed runs left. Give the removed paths."""
    return Runs(output_path).remove_old(keep)


def check_keep(keep: int) -> None:
    if not isinstance(keep, int) or keep < 1:
        raise InputError(f"The number of runs to keep must be a whole number from 1, not {keep!r}.")


def _clock(ago: timedelta = timedelta()) -> str:
    return (datetime.now(timezone.utc) - ago).strftime(_CLOCK)
