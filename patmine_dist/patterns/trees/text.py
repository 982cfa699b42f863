"""Trees in Arrow columns, as S-expressions or as arrays of labels and parents."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import list_parts, to_arrow, to_lists, to_numpy
from patmine_dist.errors import InputError, needing_extra
from patmine_dist.kernels.structs import Int64s
from patmine_dist.kernels.trees import text
from patmine_dist.kernels.trees.preorder import parents_of, preorder_of

_AWKWARD = r'^$|^"|[\x00-\x20()]'
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Preorder(NamedTuple):
    """Tree `t` has the nodes `starts[t]:starts[t + 1]`."""

    starts: Int64s
    labels: pa.Array
    depths: Int64s

    @staticmethod
    def of(parsed: text.Parsed) -> "Preorder":
        buffers = [None, pa.py_buffer(parsed.label_starts), pa.py_buffer(parsed.letters)]
        labels = pa.Array.from_buffers(pa.large_string(), len(parsed.depths), buffers)
        return Preorder(parsed.tree_starts, labels.cast(pa.string()), parsed.depths)

    def arrays(self) -> tuple[pa.Array, pa.Array]:
        """The lists of labels and of parents."""
        parents = parents_of(self.starts, self.depths)
        return to_lists(self.starts, self.labels), to_lists(self.starts, to_arrow(parents))


def _bytes_of(texts: pa.Array) -> tuple[Int64s, Any]:
    texts = (texts.fill_null("") if texts.null_count else texts).cast(pa.large_string())
    _, offsets, letters = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, texts.offset + len(texts) + 1)[texts.offset :]
    return starts - starts[0], np.frombuffer(letters or b"", np.uint8)[starts[0] : starts[-1]].copy()


def from_text(texts: pa.Array) -> Preorder:
    starts, letters = _bytes_of(texts)
    parsed, fault, place = text.parse(letters, starts, is_one_per_row=True)
    if fault:
        row = int(np.searchsorted(starts, place, "right")) - 1
        character = len(letters[starts[row] : place].tobytes().decode()) + 1
        raise InputError(
            f"The tree {texts[row].as_py()[:60]!r} is not an S-expression such as (a(b)(c)): at character "
            f"{character}, {text.FAULTS[fault]}."
        )
    return Preorder.of(parsed)


def from_arrays(label_lists: pa.Array, parent_lists: pa.Array) -> Preorder:
    (starts, labels), (parent_starts, parents) = list_parts(label_lists), list_parts(parent_lists)

    def refuse(row: Any, fault: str) -> InputError:
        shown = (lists[int(row)].as_py() for lists in (label_lists, parent_lists))
        return InputError(
            "The tree with the labels {!s:.80} and the parents {!s:.80} ".format(*shown) + fault
        )

    if (starts != parent_starts).any():
        raise refuse(np.argmax(starts != parent_starts) - 1, "does not have one parent for each label.")
    if labels.null_count:
        row = np.searchsorted(starts, pc.index(labels.is_null(), True).as_py(), "right") - 1
        raise refuse(row, "has a null label. Give every node a label.")
    try:
        parents = parents.cast(pa.int64())
    except pa.ArrowInvalid as error:
        raise InputError(f"A parent must be a position in the labels, counted from 0: {error}") from error
    positions = to_numpy(parents.fill_null(-1) if parents.null_count else parents, np.int64)
    order, depths, row = preorder_of(starts, positions)
    if row >= 0:
        raise refuse(
            row,
            "is not one tree. A parent is a position in the labels, counted from 0. Exactly one node has "
            "the parent -1 or null, and all others descend from it.",
        )
    try:
        return Preorder(starts, labels.cast(pa.string()).take(to_arrow(order)), depths)
    except pa.ArrowInvalid as error:
        raise InputError(f"The labels of a tree must be text, or have a spelling as text: {error}") from error


def _quoted(label: str) -> str:
    escaped = re.sub(r'["\\\n\r\t]|^\)', lambda found: _ESCAPES.get(found[0], "\\" + found[0]), label)
    return f'"{escaped}"'


def to_text(starts: Int64s, depths: Int64s, names: Int64s, labels: pa.Array) -> pa.Array:
    """S-expressions, of trees whose nodes have the labels at the positions `names`."""
    is_awkward = pc.match_substring_regex(labels, _AWKWARD)
    if awkward := labels.filter(is_awkward).to_pylist():
        labels = pc.replace_with_mask(labels, is_awkward, pa.array(map(_quoted, awkward), labels.type))
    name_starts, letters = _bytes_of(labels)
    size = int(np.diff(name_starts)[names].sum()) + 2 * len(names)
    if size >= 2**31:
        raise InputError("The labels are too long to spell the patterns. Shorten them.")
    out, offsets = np.empty(size, np.uint8), np.zeros(len(starts), np.int32)
    text.spell(starts, depths, names, name_starts, letters, out, offsets[1:])
    return pa.Array.from_buffers(pa.string(), len(starts) - 1, [None, *map(pa.py_buffer, (offsets, out))])


def tree_to_networkx(tree: str) -> Any:
    """An S-expression as a `networkx.DiGraph` with edges from parent to child.

    The nodes are numbered in preorder from 0, and each has a `label`.

    >>> graph = tree_to_networkx("(a(b)(c))")
    >>> list(graph.nodes(data="label")), list(graph.edges)
    ([(0, 'a'), (1, 'b'), (2, 'c')], [(0, 1), (0, 2)])
    """
    with needing_extra("graphs", "This conversion"):
        import networkx
    labels, parents = (lists[0].as_py() for lists in from_text(pa.array([tree], pa.string())).arrays())
    graph = networkx.DiGraph()
    graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labels))
    graph.add_edges_from((parent, node) for node, parent in enumerate(parents) if node)
    return graph
