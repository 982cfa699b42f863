"""What a streamed format is asked for, and what it gives: `chunks(path, stream, request)`."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.progress import log


@dataclass(frozen=True)
class Chunk:
    table: pa.Table
    place: Callable[[int], str]  # Names a row's file and line, for a message.


@dataclass(frozen=True)
class Request:
    options: ReadOptions
    named: Sequence[str]  # Columns that the header must hold.
    numeric: Sequence[str]  # Columns that will be read as numbers.
    pick: Callable[[Sequence[str]], list[str]]  # Chooses from a file's columns, or refuses them.
    warn: Callable[..., None]  # Takes what `log.warning` takes.


def warn(message: str, *values: object) -> None:
    log.warning(message, *values)


def ignore(message: str, *values: object) -> None:
    """In place of `warn`, for a look at a file that will be read again."""


def tidy(text: str) -> str:
    """Give one spelling to texts that look the same."""
    text = text.strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " "))


def unmistakable(number: str) -> str:
    """Spell a number that a file stores as one, so that its point cannot be taken for a thousands mark."""
    return f"{number}e0" if re.fullmatch(r"-?\d+\.\d+", number) else number
