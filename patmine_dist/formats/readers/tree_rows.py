"""What the formats of trees share: their columns, and gathering the nodes of a document one by one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.errors import InputError, option
from patmine_dist.formats.chunks import Chunk, Request, tidy
from patmine_dist.patterns.trees.options import LABELS, PARENTS, PLACE
from patmine_dist.patterns.trees.text import Preorder

CHUNK_NODES = 2**18


def tree_chunk(trees: Preorder, path: str, first: int, place: Callable[[int], str], **more: Any) -> Chunk:
    """`first` is the number that the first tree has in its file."""
    labels, parents = trees.arrays()
    files = pa.repeat(path, len(labels))
    places = pc.binary_join_element_wise(files, pa.array(np.arange(len(labels)) + first).cast("string"), "#")
    return Chunk(pa.table({LABELS: labels, PARENTS: parents, **more, "file": files, PLACE: places}), place)


class TreeGatherer:
    """Takes the nodes of a file's documents in preorder, and keeps the outermost subtrees of one label."""

    def __init__(self, path: str, request: Request) -> None:
        self._path, self._warn = path, request.warn
        self._root_label = request.options.tree_at and tidy(request.options.tree_at)
        self._starts, self._labels, self._depths = [0], list[str](), list[int]()
        self._root_depth: int | None = None
        self._taken = 0

    @property
    def has_chunk(self) -> bool:
        return self._starts[-1] >= CHUNK_NODES

    def add(self, label: str, depth: int, *, is_value: bool = False) -> None:
        self.leave(depth)
        label = tidy(label)
        if self._root_depth is None:
            if is_value or self._root_label not in (None, label):
                return
            self._root_depth = depth
        self._labels.append(label)
        self._depths.append(depth - self._root_depth)

    def leave(self, depth: int) -> None:
        """All nodes at this depth or below are complete."""
        if self._root_depth is not None and depth <= self._root_depth:
            self._starts.append(len(self._labels))
            self._root_depth = None

    def take_chunk(self) -> Chunk:
        """The trees that are complete."""
        end, first, path = self._starts[-1], self._taken + 1, self._path
        try:
            labels = pa.array(self._labels[:end], pa.string())
        except UnicodeError as error:
            raise InputError(f"{path} has a label that is not valid Unicode.") from error
        trees = Preorder(np.array(self._starts), labels, np.array(self._depths[:end], np.int64))
        self._taken += len(self._starts) - 1
        del self._starts[1:], self._labels[:end], self._depths[:end]
        return tree_chunk(trees, path, first, lambda row: f"{path}, tree {first + row}")

    def last_chunk(self) -> Chunk:
        self.leave(0)
        chunk = self.take_chunk()
        if self._root_label and not self._taken:
            self._warn("%s has nothing named %r for %s.", self._path, self._root_label, option("tree_at"))
        return chunk
