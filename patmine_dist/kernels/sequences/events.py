"""What both searches for sequences share: events in order, and extensions sorted into buckets."""

from typing import Any

import numpy as np

from patmine_dist.kernels.compiling import kernel, routine
from patmine_dist.kernels.frames import has_room, take_int32s, take_int64s
from patmine_dist.kernels.growth.records import Records
from patmine_dist.kernels.growth.state import ENTERED, Level, Walk
from patmine_dist.kernels.machine import pointer, skip
from patmine_dist.kernels.structs import Int32s, Int64s, struct

OPENS_ELEMENT = 1


@struct
class Prefix(Level):
    """An occurrence is `width` integers: the cell where it ends, its record, and what else the search
    needs.
    """

    occurrences: Int32s  # in order of their cells
    occurrence_words: int
    cells: Int32s  # those that the occurrences refer to
    child_cells: Int32s
    buckets: Int32s  # the children's occurrences
    bucket_bounds: Int64s  # the start and the end of each

    # With bitmaps, an occurrence names a word in place of a cell, and has one of each of these.
    endings: Int64s
    afters: Int64s
    closing_weights: Int64s  # the record's weight at its last word, and zero before


@struct
class Extensions:
    """Scratch, by step. `supports`, `lengths` and `cursors` are zero between uses."""

    width: int
    weights: Int64s
    supports: Int64s
    lengths: Int64s
    cursors: Int64s  # the next free place in the step's bucket
    seen: Int64s  # the stamp of the last record that had the step
    stamp: int
    met: Int64s  # the steps whose length is not zero


def with_scratch(own: Any, weights: Int64s, label_count: int, width: int) -> Any:
    own.weights, own.width = weights, width
    own.supports, own.lengths, own.cursors, own.seen, own.met = np.zeros((5, 2 * label_count + 2), np.int64)
    return own


def ordered_bits(bits: Int64s) -> Int64s:
    """Turn the bits of floats into integers with the same order, or back."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@routine
def _sort_events(times: Int64s, labels: Int32s, count: int) -> None:
    """Shell sort, by time and then by label."""
    gap = 1
    while gap * 12 < count:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            time, label, place = times[end], labels[end], end
            while place >= gap and (times[place - gap], labels[place - gap]) > (time, label):
                times[place], labels[place] = times[place - gap], labels[place - gap]
                place -= gap
            times[place], labels[place] = time, label
        gap //= 3


@kernel
def _put_in_order(source: Records, starts: Int64s, all_labels: Int32s, all_times: Int64s) -> None:
    for record in range(len(source.weights)):
        labels, times = skip(pointer(all_labels), starts[record]), skip(pointer(all_times), starts[record])
        count, is_sorted = 0, True
        for cell in range(source.starts[record], source.starts[record + 1]):
            labels[count], times[count] = source.labels[cell], source.links[cell]
            is_sorted &= count == 0 or times[count - 1] < times[count]
            count += labels[count] >= 0
        if not is_sorted:
            _sort_events(times, labels, count)
            total, count = count, min(count, 1)
            for place in range(1, total):
                labels[count], times[count] = labels[place], times[place]
                count += labels[count] != labels[count - 1] or times[count] != times[count - 1]
        starts[record + 1] = starts[record] + count


def in_order(records: Records) -> Records:
    """Each record's distinct events of frequent items, by time and then by label."""
    starts, labels, times = (
        np.zeros_like(records.starts),
        np.empty_like(records.labels),
        np.empty_like(records.links),
    )
    _put_in_order(records, starts, labels, times)
    return records._replace(starts=starts, labels=labels[: starts[-1]], links=times[: starts[-1]])


def distinct_parts(code: Int64s, min_len: int) -> int:
    """How many different strings of labels keep the first `min_len - 1` steps and some of the others."""
    total, before_last = 1, dict[int, int]()
    for label in (code[min_len - 1 :][:200] >> 1).tolist():
        total, before_last[label] = 2 * total - before_last.get(label, 0), total
    return total - 1


@routine
def count_once(own: Extensions, step: int, weight: int, met_count: int) -> int:
    """Count one occurrence of a step in the current record. Returns the number of steps met."""
    own.met[met_count] = step
    own.lengths[step] += 1
    own.supports[step] += weight * (own.seen[step] != own.stamp)
    own.seen[step] = own.stamp
    return met_count + (own.lengths[step] == 1)


@routine
def list_children(own: Extensions, walk: Walk, prefix: Prefix, met_count: int, more_words: int) -> bool:
    """Make the frequent steps the children, give each a bucket, and clear the counts."""
    met, supports, lengths, count, total = own.met, own.supports, own.lengths, 0, 0
    for place in range(met_count):
        step = met[place]
        is_frequent = supports[step] >= walk.min_count
        supports[step] *= is_frequent
        lengths[step] *= is_frequent
        met[count] = step
        count, total = count + is_frequent, total + lengths[step]
    prefix.child_count = count
    if count == 0:
        return True
    # A spare occurrence after each bucket takes writes that do not count.
    size = own.width * (total + count + 1)
    fits = has_room(walk, prefix, 4 * count + size // 2 + total // 2 + more_words)
    if fits:
        prefix.steps, prefix.supports = take_int64s(prefix, count), take_int64s(prefix, count)
        prefix.bucket_bounds, prefix.buckets = take_int64s(prefix, 2 * count), take_int32s(prefix, size)
    start = own.width
    for child in range(count):
        step = met[child]
        if fits:
            prefix.steps[child], prefix.supports[child] = step, supports[step]
            prefix.bucket_bounds[2 * child] = own.cursors[step] = start
        start += own.width * (lengths[step] + 1)
        supports[step] = lengths[step] = 0
    return fits


@routine
def close_buckets(own: Extensions, prefix: Prefix) -> None:
    for child in range(prefix.child_count):
        prefix.bucket_bounds[2 * child + 1], own.cursors[prefix.steps[child]] = (
            own.cursors[prefix.steps[child]],
            0,
        )


@routine
def enter_bucket(own: Extensions, walk: Walk, parent: Prefix, index: int, prefix: Prefix) -> int:
    start, end = parent.bucket_bounds[2 * index], parent.bucket_bounds[2 * index + 1]
    prefix.occurrences, prefix.occurrence_words, prefix.cells = (
        skip(parent.buckets, start),
        end - start,
        parent.child_cells,
    )
    return ENTERED


@routine
def find_holders(own: Extensions, walk: Walk, prefix: Prefix) -> int:
    count, last, place = 0, -1, 1
    while place < prefix.occurrence_words:
        record = walk.holders[count] = prefix.occurrences[place]
        count, last, place = count + (record != last), record, place + own.width
    return count
