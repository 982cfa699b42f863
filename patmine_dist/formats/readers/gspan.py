"""gSpan's files: `t # id` opens a graph, `v id label` is a vertex, and `e from to label` an edge."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import list_parts
from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request, tidy
from patmine_dist.formats.readers.lines import LINE_COLUMN, Block, Lines
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.patterns.graphs.parts import as_columns, from_ids

ID_COLUMN = "id"
_UP_TO_LAST_GRAPH = re.compile(rb".*^(?=[ \t]*t\s)", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(rb"^[ \t]*[#%].*", re.MULTILINE)


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    lines = Lines(path, stream, request.options.encoding)
    first_line, held = 1, list[bytes]()  # the graph that may go on in the next block
    for block in lines:
        if not (before := _UP_TO_LAST_GRAPH.match(block.data)):
            held.append(block.data)
            continue
        yield _chunk(Block(first_line, b"".join([*held, before[0]])), lines)
        first_line, held = block.first_line + before[0].count(b"\n"), [block.data[before.end() :]]
    yield _chunk(Block(first_line, b"".join(held)), lines)


def _chunk(block: Block, lines: Lines) -> Chunk:
    has_comments = b"%" in block.data or block.data.count(b"#") > block.data.count(b"t #")
    text = (_COMMENT.sub(b"", block.data) if has_comments else block.data).decode()
    texts = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").flatten())
    filled = np.flatnonzero(pc.binary_length(texts))
    starts, words = list_parts(pc.utf8_split_whitespace(texts.take(filled)))
    firsts, lengths = starts[:-1], np.diff(starts)

    def word(rows: np.ndarray, place: int | np.ndarray) -> pa.Array:
        return words.take(pa.array(firsts[rows] + place, mask=lengths[rows] <= place))

    kinds = pc.index_in(words.take(firsts), pa.array(["t", "v", "e"])).fill_null(-1).to_numpy()
    is_graph, is_vertex, is_edge = kinds == 0, kinds == 1, kinds == 2
    is_sound = (is_vertex & (lengths >= 2) & (lengths <= 3)) | (is_edge & (lengths >= 3) & (lengths <= 4))
    is_sound = is_graph | (is_sound & (np.cumsum(is_graph) > 0))
    if not is_sound.all():
        line = filled[is_sound.argmin()]
        raise InputError(
            f"{lines.place(block.first_line + line)}: cannot read {texts[line].as_py()[:40]!r}. A graph is "
            "'t # id', then lines 'v id label' and 'e from to label'."
        )
    graphs, vertices, edges = map(np.flatnonzero, (is_graph, is_vertex, is_edge))
    ids = word(graphs, 1 + np.asarray(pc.equal(word(graphs, 1), "#").fill_null(False)))
    bounds, numbers = np.append(graphs, len(kinds)), block.first_line + filled[graphs]
    parts = from_ids(
        lambda graph: f"The graph at {lines.place(numbers[graph])}",
        ids,
        starts_of(is_vertex)[bounds],
        [word(vertices, 1), _typed(word(vertices, 2))],
        starts_of(is_edge)[bounds],
        [word(edges, 1), word(edges, 2), _typed(word(edges, 3))],
    )
    is_end_mark = np.asarray(pc.equal(ids, "-1").fill_null(False)) & (np.diff(bounds) == 1)
    table = pa.table(as_columns(parts) | {ID_COLUMN: _typed(ids), LINE_COLUMN: numbers})
    numbers = numbers[~is_end_mark]
    return Chunk(table.filter(~is_end_mark), lambda row: lines.place(numbers[row]))


def _typed(texts: pa.Array) -> pa.Array:
    """Whole numbers, if that loses nothing: `007` is not 7."""
    coded = texts.dictionary_encode()
    with suppress(pa.ArrowInvalid):
        numbers = coded.dictionary.cast(pa.int64())
        if numbers.cast(pa.string()).equals(coded.dictionary):
            return numbers.take(coded.indices)
    return pa.array(map(tidy, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
