"""Make records of lines, without a shuffle where each record's lines lie together.

A task takes each run of lines for a whole record, and notes the hash of its key. Equal keys have
equal hashes, so if no hash occurs twice, that was right. Otherwise the lines are read again, and
those of the repeated hashes meet in a shuffle.

A partition may begin or end in the middle of a record. That is too common to be worth a second
reading, so the driver joins the first and last runs of all partitions.
"""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from patmine_dist.engine.arrays import group_rows
from patmine_dist.engine.batches import route
from patmine_dist.engine.item_counts import report_dropped
from patmine_dist.engine.runner import Note, Partitions, Step, each_many
from patmine_dist.engine.runs import RecordKey, Runs, cut_into_runs, join_lines, regroup, with_key
from patmine_dist.engine.tally import positions
from patmine_dist.engine.tuning import current_tuning
from patmine_dist.errors import CHANGED_ROWS, InputError
from patmine_dist.kernels.structs import Int64s

_HASHES, _BORDERS, _TALLIES, _LINES = "hashes", "borders", "line tallies", "lines"  # topics
_NO_HASHES = np.empty(0, np.int64)
_SCATTERED_SHARE = 0.002  # With more repeated runs in a task's first batch, all lines are shuffled.
_BYTES_PER_LINE, _BYTES_PER_HASH = 96, 32  # at the peak of a task that receives them


class _Border(NamedTuple):
    """The first and the last run of a partition, and what identifies all its runs in any order."""

    runs: list[Runs]
    run_count: int
    hash_sum: int

    def signature(self, joined: Int64s) -> tuple[int, ...]:
        hashes = np.concatenate([_NO_HASHES, *(runs.hashes for runs in self.runs)])
        return (
            self.run_count,
            self.hash_sum % 2**64,
            *np.sort(hashes[positions(joined, hashes) >= 0]).tolist(),
        )


@dataclass(frozen=True)
class _Gathering:
    key: RecordKey
    step: Step[pa.RecordBatch, Any]
    least_lines: int = field(default_factory=lambda: current_tuning().block_items // 16 + 1)

    def in_place(self, torn: Int64s, batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
        """Apply the step to the runs between the borders, except those with the `torn` hashes."""
        tally, notes, border, hash_sums = Counter[str](), list[Note](), list[Runs](), [0]

        def keyed() -> Iterator[pa.RecordBatch]:
            for batch in batches:
                tally["lines"] += len(lines := with_key(self.key, batch))
                tally["lines without a key"] += len(batch) - len(lines)
                yield lines

        def inner(batches: Iterator[Runs]) -> Iterator[pa.RecordBatch]:
            for runs, is_border in self._whole_runs(torn, batches):
                tally["runs"] += len(runs.hashes)
                hash_sums.append(int(runs.hashes.sum()))
                if is_border:
                    border.append(runs)
                else:
                    notes.append(Note(_HASHES, runs.hashes))
                    yield runs.as_records(self.key)

        lines = keyed()
        cut = cut_into_runs(self.key, lines, self.least_lines)
        first = list(islice(cut, 1))
        if first and not len(torn) and _are_scattered(first[0].hashes):
            # Keeping them is cheaper than a second reading of text, or of a DataFrame.
            tally["scattered"] = 1
            yield from (Note(_LINES, runs.lines) for runs in chain(first, cut))
            tally["kept lines"] = tally["lines"]
        try:
            for value in () if tally["scattered"] else self.step(inner(chain(first, cut))):
                yield from (value, *notes)
                notes.clear()
        except InputError:  # A part of a graph may be no graph. A true mistake shows again after the shuffle.
            tally["scattered"] = 1
            deque(lines, maxlen=0)  # The size of the shuffle follows their number.
        ends = _Border(border, tally["runs"], sum(hash_sums))
        yield from (*notes, ends, Note(_BORDERS, ends), Note(_TALLIES, tally))

    def _whole_runs(self, torn: Int64s, batches: Iterator[Runs]) -> Iterator[tuple[Runs, bool]]:
        """The runs, also those that go on from one batch to the next, and whether they are on a border."""
        pieces, is_first = list[Runs](), True
        for runs in batches:
            runs = runs.where(positions(torn, runs.hashes) < 0) if len(torn) else runs
            first, count = 0, len(runs.hashes)
            while first < count:
                if pieces and runs.hashes[first] != pieces[0].hashes[0]:
                    yield regroup(self.key, [piece.lines for piece in pieces]), is_first
                    pieces, is_first = [], False
                    if first < count - 1:
                        yield runs.between(first, count - 1), False
                        first = count - 1
                pieces.append(runs.between(first, first + 1))
                first += 1
        if pieces:
            yield regroup(self.key, [piece.lines for piece in pieces]), True

    def shuffled(
        self, lines: Partitions[pa.RecordBatch], torn: Int64s | None, count: int, name: str
    ) -> Partitions[Any]:
        """Apply the step to the records with the `torn` hashes, or else to all."""
        least_lines = max(16 * self.least_lines, 1)

        def send(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
            for runs in cut_into_runs(
                self.key, (with_key(self.key, batch) for batch in batches), least_lines
            ):
                runs = runs if torn is None else runs.where(positions(torn, runs.hashes) >= 0)
                starts, order = group_rows((runs.hashes % count).astype(np.int32), count)
                for target in np.flatnonzero(np.diff(starts)).tolist():
                    yield target, join_lines([runs.take(order[starts[target] : starts[target + 1]]).lines])

        def receive(pairs: Iterator[tuple[int, pa.RecordBatch]]) -> Iterable[Any]:
            return self.merged([batch for _, batch in pairs])

        return lines.map(send).shuffle(count, name).map(receive)

    def merged(self, lines: list[pa.RecordBatch]) -> Iterable[Any]:
        if not any(map(len, lines)):
            return ()
        runs = regroup(self.key, lines)
        lines.clear()
        cuts = np.unique(np.searchsorted(runs.starts, np.arange(0, len(runs.lines), 16 * self.least_lines)))
        ends = zip(cuts.tolist(), [*cuts[1:].tolist(), len(runs.hashes)], strict=True)
        return self.step(runs.between(first, end).as_records(self.key) for first, end in ends if first < end)

    def with_borders(
        self, joined: Int64s, expected: set[tuple[int, ...]], values: Iterator[Any]
    ) -> Iterator[Any]:
        """Apply the step to the runs on a border, unless the driver has `joined` them to others.

        It is not done at the first reading, because Spark may read a partition again in another order.
        """
        for value in values:
            if not isinstance(value, _Border):
                yield value
            elif value.signature(joined) not in expected:
                raise InputError(CHANGED_ROWS)
            else:
                alone = [runs.where(positions(joined, runs.hashes) < 0).lines for runs in value.runs]
                yield from (result for result in self.merged(alone) if not isinstance(result, Note))


def persist_records(
    lines: Partitions[pa.RecordBatch], key: RecordKey, step: Step[pa.RecordBatch, Any], name: str
) -> Partitions[Any]:
    """Persist what `step` makes of batches that have a row for each record, as `Runs.as_records` gives."""
    runner, gathering = lines.runner, _Gathering(key, step)
    attempt = lines.map(partial(gathering.in_place, _NO_HASHES)).persist(name)
    tally = _tally_of(attempt, name)
    report_dropped(Counter({"lines without a key": tally["lines without a key"]}))
    waves = math.ceil(tally["lines"] * _BYTES_PER_LINE / (runner.parallelism * current_tuning().task_memory))
    count, torn = max(waves, 1) * runner.parallelism, _torn_hashes(attempt, key, name)
    if torn is not None and len(torn):
        moved = gathering.shuffled(lines, torn, count, name)
        attempt = lines.map(partial(gathering.in_place, torn)).union(moved).persist(name)
        torn = _torn_hashes(attempt, key, name)  # A DataFrame's lines may have come in another order.
    if torn is None or len(torn):
        lines = attempt.notes_on(_LINES) if tally["kept lines"] == tally["lines"] else lines
        del attempt
        return gathering.shuffled(lines, None, count, name).persist(name)
    return _with_joined_borders(attempt, gathering, name)


def _are_scattered(hashes: Int64s) -> bool:
    ascending = np.sort(hashes)
    return bool(np.count_nonzero(ascending[1:] == ascending[:-1]) > _SCATTERED_SHARE * len(hashes))


def _tally_of(attempt: Partitions[Any], name: str) -> Counter[str]:
    return attempt.notes_on(_TALLIES).reduce(lambda tallies: sum(tallies, Counter[str]()), name)


def _torn_hashes(attempt: Partitions[Any], key: RecordKey, name: str) -> Int64s | None:
    """The hashes that several runs have, in ascending order, or None if they are many."""
    tuning, hashes, borders = current_tuning(), attempt.notes_on(_HASHES), attempt.notes_on(_BORDERS)
    if _tally_of(attempt, name)["scattered"] or borders.nbytes > tuning.task_memory // 16:
        return None
    runner, most = hashes.runner, tuning.block_items
    count = math.ceil((hashes.nbytes + 1) / 8 * _BYTES_PER_HASH / tuning.task_memory)
    if ends := [runs.lines for border in borders.collect(name) for runs in border.runs]:
        hashes = hashes.union(runner.local.scatter([regroup(key, ends).hashes]))

    def repeated(parts: Iterable[Int64s]) -> Int64s:
        ascending = np.concatenate([_NO_HASHES, *parts])
        ascending.sort()
        return np.unique(ascending[1:][ascending[1:] == ascending[:-1]])[: most + 1]

    if count == 1 and runner.is_local:
        torn = repeated(hashes.collect(name))
    else:
        count = max(count, runner.parallelism)
        routed = hashes.map(each_many(lambda part: route(part, part % count))).shuffle(count, name)
        found = routed.map(lambda pairs: [repeated(part for _, part in pairs)])
        torn = found.reduce(lambda parts: np.sort(np.concatenate([_NO_HASHES, *parts]))[: most + 1], name)
    return torn if len(torn) <= most else None


def _with_joined_borders(attempt: Partitions[Any], gathering: _Gathering, name: str) -> Partitions[Any]:
    runner, borders = attempt.runner, attempt.notes_on(_BORDERS).collect(name)
    ends = [runs for border in borders for runs in border.runs]
    hashes, counts = np.unique(
        np.concatenate([_NO_HASHES, *(runs.hashes for runs in ends)]), return_counts=True
    )
    joined = hashes[counts > 1]

    def on_driver(are_joined: bool) -> Partitions[Any]:
        lines = [runs.where((positions(joined, runs.hashes) >= 0) == are_joined).lines for runs in ends]
        return runner.local.scatter([lines]).map(each_many(gathering.merged)).persist(name)

    parts = attempt, on_driver(True), on_driver(False)
    notes = {}
    for topic in set(chain.from_iterable(part.notes for part in parts)) - {_HASHES, _BORDERS, _TALLIES}:
        sides = [part.notes[topic] for part in parts if topic in part.notes]
        notes[topic] = sides[0].union(*sides[1:]).measured(sum(side.nbytes for side in sides))
    expected = {border.signature(joined) for border in borders}
    values = attempt.union(parts[1]).map(partial(gathering.with_borders, joined, expected))
    return values.measured(attempt.nbytes + parts[1].nbytes, notes)
