"""SD files: molecules, with the 2-D coordinates of their atoms in `x` and `y`, a `name`, and their data."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from patmine_dist.formats.chunks import Chunk, Request, tidy
from patmine_dist.formats.names import find
from patmine_dist.formats.readers.lines import LINE_COLUMN, Lines
from patmine_dist.patterns.graphs.molecules import chemistry, molecule_columns, parsed

_MOLECULES_PER_CHUNK = 2000
_FIXED_COLUMNS = ["vertices", "edges", "x", "y", "name", LINE_COLUMN]
_DATA_ITEM = re.compile(r"^>[^<\n]*<(.+)>.*\n((?:.*\S.*\n)*)", re.MULTILINE)


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    lines = Lines(path, stream, request.options.encoding)
    records, keys = _records(lines), dict.fromkeys(_FIXED_COLUMNS)
    while True:
        texts = dict(islice(records, _MOLECULES_PER_CHUNK))
        items = [dict(_DATA_ITEM.findall(text.partition("M  END")[2])) for text in texts.values()]
        keys |= {key: None for fields in items for key in fields}
        later = [name for name in request.named if find(name, list(keys)) is None]  # may yet appear
        data = {
            key: pa.array([tidy(fields.get(key, "")) or None for fields in items], pa.string())
            for key in [*keys, *later]
        }
        yield _chunk(texts, data, lines)
        if len(texts) < _MOLECULES_PER_CHUNK:
            request.pick(list(keys))  # Refuses a data item that never appeared.
            return


def _records(lines: Lines) -> Iterator[tuple[int, str]]:
    """Each molecule's first line and its text."""
    first, held = 1, list[str]()
    for block in lines:
        for number, line in block.numbered():
            if line.startswith("$$$$"):
                yield first, "".join(held)
                first, held = number + 1, []
            else:
                held.append(line)
    if "".join(held).strip():
        yield first, "".join(held)


def _chunk(texts: dict[int, str], data: dict[str, pa.Array], lines: Lines) -> Chunk:
    parse, numbers = chemistry().MolFromMolBlock, list(texts)
    molecules = [parsed(parse, text, f"The record at {lines.place(line)}") for line, text in texts.items()]
    positions = [each.GetConformer().GetPositions() if each.GetNumAtoms() else None for each in molecules]
    fixed = molecule_columns(molecules) | {
        "x": _coordinates(positions, 0),
        "y": _coordinates(positions, 1),
        "name": pa.array([tidy(text.partition("\n")[0]) or None for text in texts.values()], pa.string()),
        LINE_COLUMN: pa.array(numbers, pa.int64()),
    }
    return Chunk(pa.table(data | fixed), lambda row: lines.place(numbers[row]))


def _coordinates(positions: Sequence[Any], axis: int) -> pa.Array:
    """A molecule that is not flat has none, since its shadow would be another shape."""
    flat: list[Any] = [[] if xyz is None or xyz[:, 2].any() else xyz[:, axis] for xyz in positions]
    return pa.array(flat, pa.list_(pa.float64()))
