"""FASTA files, as the columns `id`, `description` and `sequence`."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import pyarrow as pa

from patmine_dist.engine.batches import bunches
from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request
from patmine_dist.formats.readers.lines import BLOCK_CHARACTERS, Lines

_COLUMNS = ("id", "description", "sequence")
# Gaps are not residues. A stop becomes the mark that only a wildcard matches.
_RESIDUES = str.maketrans("*", ".", "-.")
_FOREIGN = re.compile(r"[^A-Za-z*.\s-]")


class _Record(NamedTuple):
    line: int
    header: str
    parts: list[str]


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    lines = Lines(path, stream, request.options.encoding)
    yield _chunk([], lines)  # An empty file has columns too.
    for bunch in bunches(_records(lines), lambda record: 64 + sum(map(len, record.parts)), BLOCK_CHARACTERS):
        yield _chunk(bunch, lines)


def _records(lines: Lines) -> Iterator[_Record]:
    record = None
    for block in lines:
        for number, line in block.numbered():
            text = line.strip().removeprefix("\ufeff")  # Joined files keep their marks.
            if text.startswith(">"):
                if record:
                    yield record
                record = _Record(number, text[1:], [])
            elif text and not text.startswith((";", "#")):
                if record is None:
                    raise InputError(f"{lines.place(number)}: a FASTA record must begin with a line >NAME.")
                if foreign := _FOREIGN.search(text):
                    raise InputError(
                        f"{lines.place(number)}: {foreign[0]!r} is not a letter, a gap or a stop. "
                        "To mine other text, put it in a column of a table."
                    )
                record.parts.append(text)
    if record:
        yield record


def _chunk(records: list[_Record], lines: Lines) -> Chunk:
    rows = [
        (
            *[*record.header.split(maxsplit=1), "", ""][:2],
            "".join("".join(record.parts).split()).upper().translate(_RESIDUES),
        )
        for record in records
    ]
    columns = {
        name: pa.array([row[place] for row in rows], pa.string()) for place, name in enumerate(_COLUMNS)
    }
    return Chunk(pa.table(columns), lambda row: lines.place(records[row].line))
