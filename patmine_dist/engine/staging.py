"""Put output in place only when it is complete, and replace only what this program wrote.

A folder is recognised by a marker file, which Parquet readers pass over. A single file is recognised
by a hidden note beside it, whose first line is its digest, so one that was edited is not replaced.
The marker, and the rest of the note, may say how the result was mined.
"""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from patmine_dist.errors import InputError

MARKER = "_PATMINE_V1"
_LOCK = "lock"
_OWN_FILE = re.compile(rf"part-[0-9]{{5,}}\.parquet|{MARKER}|\.DS_Store")


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def check_target(target: Path, overwrite: bool) -> None:
    """Refuse now what `staged` would refuse after the mining."""
    _remove_abandoned(target.parent)
    check_replaceable(target, overwrite)
    _new_workspace(target).rmdir()


def check_replaceable(target: Path, overwrite: bool) -> None:
    if not target.exists():
        return
    if not overwrite:
        raise InputError(f"The output {target} already exists. Choose another, or give --overwrite.")
    if target.is_dir():
        files = [path for path in target.rglob("*") if not path.is_dir()]
        marked = (target / MARKER).is_file()
        foreign = next((path for path in files if not (marked and _OWN_FILE.fullmatch(path.name))), None)
    else:
        note = note_of(target)
        foreign = None if note.is_file() and note.read_bytes().startswith(_signature(target)) else target
    if foreign:
        raise InputError(
            f"--overwrite replaces only what patmine wrote, and {foreign} is other or changed data. "
            "Move it, or choose another output."
        )


@contextmanager
def staged(target: Path, overwrite: bool) -> Iterator[Path]:
    """Give a path at which to make a file or a folder, and move that to `target` on success.

    A folder may bring its own marker, and a file its own note.
    """
    check_replaceable(target, overwrite)
    workspace = _new_workspace(target)
    lock = _lock(workspace, target.name)
    draft, earlier = workspace / "new", workspace / "earlier"
    try:
        yield draft
        check_replaceable(target, overwrite)  # Something may have appeared during a long run.
        if draft.is_dir():
            (draft / MARKER).touch()
        else:
            signature = _signature(draft) + (note_of(draft).read_bytes() if note_of(draft).exists() else b"")
        if target.is_dir() or (target.exists() and draft.is_dir()):
            target.rename(earlier)
        draft.replace(target)
        if target.is_file():
            note_of(target).write_bytes(signature)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        lock.close()
        shutil.rmtree(workspace, ignore_errors=True)


def _lock(workspace: Path, target_name: str) -> IO[bytes]:
    """The system releases it when the process ends, however that happens."""
    lock = (workspace / "locking").open("wb")
    lock.write(os.fsencode(target_name))
    lock.flush()
    if _take(lock):
        (workspace / "locking").rename(workspace / _LOCK)
    return lock


def _take(lock: IO[bytes]) -> bool:
    """False if another process has it, or if this system has no such locks."""
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _remove_abandoned(folder: Path) -> None:
    """Remove the workspaces of killed runs, and put back any output that one had just moved aside."""
    for path in folder.glob(f".patmine-*/{_LOCK}"):
        with suppress(OSError), path.open("r+b") as lock:
            if _take(lock):
                earlier, target = path.with_name("earlier"), folder / Path(os.fsdecode(lock.read())).name
                if earlier.exists() and not target.exists():
                    earlier.rename(target)
                shutil.rmtree(path.parent)


def _new_workspace(target: Path) -> Path:
    workspace = target.with_name(f".patmine-{uuid.uuid4().hex}")
    try:
        workspace.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot write to {target.parent}: {error.strerror}.") from error
    return workspace


def note_of(file: Path) -> Path:
    return file.with_name(f".{file.name}.patmine")


def noted_beside(file: Path) -> bytes:
    """What the note says besides the digest, unless the file has been edited."""
    with suppress(OSError):
        signature, _, rest = note_of(file).read_bytes().partition(b"\n")
        if rest and signature + b"\n" == _signature(file):
            return rest
    return b""


def _signature(file: Path) -> bytes:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return f"{MARKER} sha256:{digest.hexdigest()}\n".encode()
