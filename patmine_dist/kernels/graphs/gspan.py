"""Subgraphs as a growing family."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from patmine_dist.kernels.graphs import closure, induced, legs
from patmine_dist.kernels.graphs.adjacency import Adjacency, to_adjacency
from patmine_dist.kernels.graphs.codes import distinct_parts
from patmine_dist.kernels.graphs.embeddings import Graphs, Subgraph, enter_bucket, find_holders
from patmine_dist.kernels.graphs.subtrees import distinct_subtrees
from patmine_dist.kernels.growth.grower import Grower
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import Walk
from patmine_dist.kernels.growth.walk import compile_walk
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int64s

_ALL = compile_walk(legs.expand, enter_bucket, find_holders)
_CLOSED_OR_MAXIMAL = compile_walk(closure.expand, closure.enter, find_holders)
_INDUCED = compile_walk(induced.expand, induced.enter, find_holders)


@dataclass(frozen=True)
class GSpan(Grower):
    """For its records see `adjacency.py`. Codes that start at a rare label have few embeddings."""

    is_induced: bool = False
    rare_labels_first = True

    @property
    def parents_are_results(self) -> bool:
        return not self.is_induced

    def kernel(self, kind: str) -> tuple[Callable[[Any, Walk, Any], int], type]:
        return _INDUCED if self.is_induced else _ALL if kind == "all" else _CLOSED_OR_MAXIMAL, Subgraph

    def trim(self, records: Records) -> Records:
        """Large graphs have most of the embeddings. They go last, since counting often ends before them."""
        if not self.is_induced:  # where an edge with a rare label is still a chord
            records = records.keep_cells((records.labels >= 0) | (records.links < 0))
        return records.take(np.argsort(records.lengths, kind="stable"))

    def prepare(self, records: Records, label_count: int, empty: Allocator) -> tuple[Adjacency, int]:
        return to_adjacency(records, label_count, empty), label_count

    def start(self, prepared: tuple[Adjacency, int]) -> Graphs:
        own = Graphs()
        graphs, own.label_count = prepared
        for name, array in graphs._asdict().items():
            setattr(own, name, array)
        own.graph_count, own.kind_count = len(graphs.weights), len(graphs.tails)
        own.most_arcs = int(np.diff(graphs.arc_starts[graphs.vertex_starts]).max())
        own.needs_all_masks = self.is_induced
        own.highest_degree = int(np.diff(graphs.arc_starts).max(initial=0))
        own.slots, own.met = np.full((2, own.kind_count), -1, np.int32)
        vertices = int(np.diff(graphs.vertex_starts).max()) + 1
        own.places = np.full(vertices, -1, np.int32)
        own.labels, own.parents, own.positions, own.first_arcs, own.floors = np.zeros((5, vertices), np.int64)
        own.images, own.numbers, own.taken, own.first_images = np.zeros((4, vertices), np.int64)
        own.next_arcs, own.ends, own.arc_tails = np.zeros((3, own.most_arcs + 4), np.int64)
        return own

    def implied_patterns(self, code: Int64s, min_len: int) -> int:
        return 0 if self.is_induced else distinct_parts(code, min_len)

    def parts_of(self, record: Records) -> int:
        return 0 if self.is_induced else distinct_subtrees(record.labels, record.links)
