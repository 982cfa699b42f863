"""JSON documents as trees of keys. A file holds one document or several, as in JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request, tidy
from patmine_dist.formats.readers.lines import BLOCK_CHARACTERS, Lines
from patmine_dist.formats.readers.tree_rows import TreeGatherer

ROOT, ITEM = "$", "[]"  # the labels of a document, and of an item of an array that is itself an item

LONGEST_LINE = 2**28  # a whole document may be on one

# An object is a tuple of pairs, which keeps repeated keys. Numbers stay as they were written.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
_NOT_SPACE = re.compile(r"\S")


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    trees = TreeGatherer(path, request)
    yield trees.take_chunk()  # The columns are known without reading.
    for document in _documents(Lines(path, stream, request.options.encoding, longest_line=LONGEST_LINE)):
        waiting = [
            (ROOT, item, 0) for item in reversed(document if isinstance(document, list) else [document])
        ]
        while waiting:
            label, value, depth = waiting.pop()
            trees.add(label, depth)
            if isinstance(value, tuple | list):
                waiting += [(key, part, depth + 1) for key, part in reversed(_children(value))]
            elif request.options.with_values:
                trees.add(value if isinstance(value, str) else json.dumps(value), depth + 1, is_value=True)
            if trees.has_chunk:
                yield trees.take_chunk()
    yield trees.last_chunk()


def _children(value: tuple[tuple[str, Any], ...] | list[Any]) -> list[tuple[str, Any]]:
    """An array repeats its key for each item, as XML would. Keys are sorted, since objects have no order."""
    if isinstance(value, list):
        return [(ITEM, item) for item in value]
    return [
        (key, item)
        for key, part in sorted(value, key=lambda pair: tidy(pair[0]))
        for item in ((part or [()]) if isinstance(part, list) else [part])
    ]


def _documents(lines: Lines) -> Iterator[Any]:
    """Blocks end with a line, so a document that is cut short fails only at the end of the text."""
    text, first_line, has_more = "", 1, True
    while has_more:
        more = lines.read(max(BLOCK_CHARACTERS, 3 * len(text))).data.decode()
        text, has_more, place = text + more, bool(more), 0
        try:
            while start := _NOT_SPACE.search(text, place):
                document, place = _DECODER.raw_decode(text, start.start())
                yield document
        except json.JSONDecodeError as error:
            if error.pos < len(text) or not has_more:
                raise InputError(
                    f"{lines.place(first_line + error.lineno - 1)} is not JSON: {error.msg}, at character "
                    f"{error.colno}."
                ) from error
        except RecursionError as error:
            line = first_line + text.count("\n", 0, start.start() if start else 0)
            raise InputError(
                f"{lines.place(line)}: the document is nested deeper than Python's JSON parser can follow. "
                "Give the tree as an S-expression, as XML, or as arrays of labels and parents."
            ) from error
        text, first_line = text[place:], first_line + text.count("\n", 0, place)
