"""Drive the compiled search from Python, which owns its memory and drains its output."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patmine_dist.kernels.buffers import Buffers
from patmine_dist.kernels.frames import DONE, NEEDS_ROOM, PAUSED, room_for
from patmine_dist.kernels.itemsets import hypercubes, search, state
from patmine_dist.kernels.itemsets.baskets import Baskets, Occurrences, longest_row
from patmine_dist.kernels.itemsets.reporter import RECORD_HEAD, TALLY_SIDE, Reporter
from patmine_dist.kernels.lanes import LANES
from patmine_dist.kernels.spilling import Allocator
from patmine_dist.kernels.structs import Int32s, Int64s, StructStack

KINDS = {"all": state.ALL, "closed": state.CLOSED, "maximal": state.MAXIMAL, "generators": state.GENERATORS}
ALGORITHMS = {"auto": state.AUTO, "lcm": state.LCM, "eclat": state.ECLAT, "fpgrowth": state.FPGROWTH}


class Goal(NamedTuple):
    """What to search for. For generators the search gives candidates, which include them all."""

    kind: str = "all"
    algorithm: str = "auto"
    min_len: int = 1
    max_len: int = 2**31 - 1
    top_k: int = 0


class Units(NamedTuple):
    """Unit `u` is the prefix `items[starts[u]:starts[u + 1]]`, rarest item first, and its
    extensions by items below `limits[u]`."""

    starts: Int64s
    items: Int32s
    limits: Int32s


class Miner:
    """Mines units of one database, on one thread. Results call item `i` by the name `names[i]`."""

    def __init__(
        self,
        baskets: Baskets,
        occurrences: Occurrences,
        names: Int32s,
        goal: Goal,
        buffers: Buffers,
        empty: Allocator,
    ) -> None:
        self.goal, self.buffers, self.empty = goal, buffers, empty
        self.longest = longest = longest_row(baskets)
        self.frames = StructStack(state.Frame, longest + 3)
        root = self.frames[0]
        root.form, root.item_count, root.items = state.ROWS, len(names), names
        root.starts, root.cells, root.weights = baskets
        root.list_starts, root.lists = occurrences

        self.search = state.Search()
        self.search.kind, self.search.algorithm = KINDS[goal.kind], ALGORITHMS[goal.algorithm]
        self.search.both_sides = goal.kind in ("closed", "maximal")
        self.search.found, self.search.slots, self.search.met = np.zeros((3, len(names) + 1), np.int32)
        self.search.found_counts, self.search.totals, self.search.columns = np.zeros(
            (3, len(names) + LANES), np.int64
        )
        self.search.unit_rows = empty(len(baskets.weights) + 1, np.int32)
        self.search.matrix_room = room = len(baskets.items) // 4
        self.search.matrix = empty(room + 1, np.int64)

        self.reporter = Reporter()
        self.reporter.min_len, self.reporter.max_len, self.reporter.top_k = (
            goal.min_len,
            goal.max_len,
            goal.top_k,
        )
        self.reporter.core, self.reporter.perfect = np.empty((2, longest + 1), np.int32)
        self.reporter.records = np.empty(buffers.record_words + RECORD_HEAD + longest, np.int64)
        self.reporter.records_limit = buffers.record_words
        self.reporter.tally = np.zeros(TALLY_SIDE * TALLY_SIDE, np.int64)
        self.reporter.raises_min_count = goal.kind != "maximal"

    def records(self, units: Units, min_count: int) -> Iterator[Int64s]:
        """Yield the reporter's records at each pause, perhaps none. Each array is reused for the next."""
        return self._run(units, min_count, counting=False)

    def expand(self, records: Int64s) -> Iterator[Baskets]:
        """The itemsets that the records stand for. Under top-k, only those still in the running."""
        goal, worst_rank = self.goal, int(self.reporter.best[0])
        return hypercubes.expand(
            records, goal.min_len, goal.max_len, self.longest, self.buffers.batch_rows, goal.top_k, worst_rank
        )

    def count(self, units: Units, min_count: int) -> Iterator[Counter[int]]:
        """Yield, at each pause, how many more itemsets of each size were found."""
        tally = self.reporter.tally
        for records in self._run(units, min_count, counting=True):
            shapes = hypercubes.shapes_of(records)
            for cell in np.flatnonzero(tally).tolist():
                shapes[cell % TALLY_SIDE, cell // TALLY_SIDE] += int(tally[cell])
            tally[:] = 0
            yield hypercubes.count_by_size(shapes, self.goal.min_len, self.goal.max_len)

    def _run(self, units: Units, min_count: int, *, counting: bool) -> Iterator[Int64s]:
        progress, reporter = self.search, self.reporter
        progress.unit_starts, progress.unit_items, progress.unit_limits = units
        progress.unit_count, progress.next_unit, progress.depth = len(units.limits), 0, 0
        reporter.min_count = reporter.floor = min_count
        reporter.counting, reporter.best = counting, np.zeros(self.goal.top_k + 1, np.int64)
        optional_forms = self.goal.algorithm == "fpgrowth" or None, self.goal.algorithm == "eclat" or None
        status = PAUSED
        while status != DONE:
            progress.work_left, reporter.records_end = self.buffers.work, 0
            while (
                status := search.resume(progress, reporter, self.frames[0], *optional_forms)
            ) == NEEDS_ROOM:
                child = self.frames[progress.depth + 1]
                wanted = progress.room_wanted
                child.room, words = room_for(wanted, max(3 * wanted, self.buffers.frame_words), self.buffers)
                memory = self.empty(words + LANES, np.int64)
                child.memory = memory[-memory.ctypes.data // 8 % LANES :]  # from the start of a cache line
            yield reporter.records[: reporter.records_end]
