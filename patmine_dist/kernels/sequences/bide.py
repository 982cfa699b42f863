"""BIDE's checks for closed and maximal sequences, extended to elements of several items.

An item can be inserted into a pattern as a new element before element `i`, or into element `i`. In
one record it fits if it lies after the earliest match of the elements before that place, and
before the latest match of those that follow. A check reads records only while some item can still
fit enough of them, which is rarely more than a few.
"""

from patmine_dist.kernels.compiling import routine
from patmine_dist.kernels.growth.state import MAXIMAL, Walk
from patmine_dist.kernels.machine import skip
from patmine_dist.kernels.sequences.cells import ENDS_ELEMENT, Sequences
from patmine_dist.kernels.sequences.events import OPENS_ELEMENT, Prefix, find_holders
from patmine_dist.kernels.structs import Int32s

_NEVER = 2**62  # a stamp that keeps a label from being counted
_CHILDREN_PER_HOLDER = 3


@routine
def _next_element(cells: Int32s, place: int) -> int:
    while not cells[place] & ENDS_ELEMENT:
        place += 1
    return place + 1


@routine
def _holds(own: Sequences, walk: Walk, place: int, element: int) -> bool:
    """Whether the record's element that begins at `place` holds this element of the pattern."""
    step, end = own.heads[element], own.heads[element + 1]
    while True:
        cell = own.cells[place]
        step += cell >> 2 == walk.code[step] >> 1
        if step == end or cell & ENDS_ELEMENT:
            return step == end
        place += 1


@routine
def _list_heads(own: Sequences, walk: Walk, prefix: Prefix) -> int:
    """Write the step that opens each element of the pattern, and count them."""
    count = 0
    for step in range(prefix.depth):
        own.heads[count] = step
        count += walk.code[step] & OPENS_ELEMENT
    own.heads[count] = prefix.depth
    return count


@routine
def _match_earliest(own: Sequences, walk: Walk, record: int, count: int, places: Int32s) -> int:
    """Write, for each element, where the earliest match of those before it ends. Returns that of all."""
    cells, place = own.cells, own.beginnings[2 * record] + 1
    for element in range(count):
        places[2 * element] = place
        if own.has_sets:
            while not _holds(own, walk, place, element):
                place = _next_element(cells, place)
        else:
            while cells[place] >> 2 != walk.code[element] >> 1:
                place += 1
        place = _next_element(cells, place)
    return place


@routine
def _match(own: Sequences, walk: Walk, record: int, count: int, to_the_end: bool, places: Int32s) -> None:
    """Also write, for each element, where the latest match of it and the rest begins: within the record,
    or within its earliest match.
    """
    cells, place = own.cells, _match_earliest(own, walk, record, count, places)
    places[2 * count + 1] = own.beginnings[2 * record + 2]
    if to_the_end:
        place = own.beginnings[2 * record + 2]
    for element in range(count - 1, -1, -1):
        place -= 1
        if own.has_sets:
            while not (cells[place - 1] & ENDS_ELEMENT and _holds(own, walk, place, element)):
                place -= 1
        else:
            while cells[place] >> 2 != walk.code[element] >> 1:
                place -= 1
        places[2 * element + 1] = place


@routine
def _tally(own: Sequences, first: int, end: int, below: int, weight: int, first_stamp: int) -> int:
    """Add the weight to each label of these cells once for this stamp. Returns the highest total."""
    best = 0
    for place in range(first, end):
        label = own.cells[place] >> 2
        if own.seen[label] < own.stamp and label < below:
            own.met[label] = own.met[label] * (own.seen[label] >= first_stamp) + weight
            own.seen[label], best = own.stamp, max(best, own.met[label])
    return best


@routine
def _mark_members(own: Sequences, walk: Walk, element: int, stamp: int) -> None:
    for step in range(own.heads[element], own.heads[element + 1]):
        own.seen[walk.code[step] >> 1] = stamp


@routine
def _can_insert(own: Sequences, walk: Walk, prefix: Prefix, for_good: bool, spare: int) -> bool:
    """Whether some item fits one place in all holders but for a weight of `spare`.

    `for_good` asks for more: that it still fits after any extension of the prefix.
    """
    count = _list_heads(own, walk, prefix)
    table, holder_count, matched = own.matches, find_holders(own, walk, prefix), 0

    for slot in range(2 * count - 1, -1, -1):
        element, joins = slot >> 1, slot & 1
        if joins and not own.has_sets:
            continue
        # The last element may yet grow in any of its occurrences, so an item must be in them all.
        in_each = for_good and slot == 2 * count - 1
        below = walk.code[prefix.depth - 1] >> 1 if in_each else _NEVER
        if joins:
            _mark_members(own, walk, element, _NEVER)
        first_stamp, holder, total, best = own.stamp + 1, 0, 0, 0
        while holder < holder_count and total - best <= spare:
            record, places = walk.holders[holder], skip(table, 2 * (count + 1) * holder)
            if holder == matched:
                _match(own, walk, record + 0, count, not for_good, places)
                matched += 1
            weight, place, end = own.weights[record], places[2 * element] + 0, places[slot + 1 + joins] + 0
            own.stamp += 1
            if not joins:
                best = max(best, _tally(own, place, end, below, weight, first_stamp))
            while joins and place < end:
                following = _next_element(own.cells, place)
                if _holds(own, walk, place, element):
                    own.stamp += in_each
                    total += in_each
                    best = max(
                        best, _tally(own, place, following, below, 1 if in_each else weight, first_stamp)
                    )
                place = following
            holder, total = holder + 1, total + (0 if in_each else weight)
        if joins:
            _mark_members(own, walk, element, 0)
        if total - best <= spare:
            return True
    return False


@routine
def is_absorbed_for_good(own: Sequences, walk: Walk, prefix: Prefix) -> bool:
    """BackScan: whether neither the prefix nor any extension of it can be closed."""
    return _can_insert(own, walk, prefix, True, 0)


@routine
def _find_predecessors(own: Sequences, walk: Walk, count: int, holder_count: int, within: bool) -> None:
    """Write to `own.met` the label that comes just before each label in all holders, or -1.

    It ends the element before the label's first one after the prefix. Or it is `within` each element that
    has the label, from where the prefix's last element may lie.
    """
    first_stamp, predecessors = own.stamp + 1, own.met
    for holder in range(holder_count):
        record, last = walk.holders[holder] + 0, -1
        own.stamp += 1
        first = _match_earliest(own, walk, record, max(count - within, 0), own.matches)
        for place in range(first, own.beginnings[2 * record + 2]):
            label = own.cells[place] >> 2
            if within or own.seen[label] < own.stamp:
                agrees = own.seen[label] < first_stamp or predecessors[label] == last
                predecessors[label], own.seen[label] = last if agrees else -1, own.stamp
            if own.cells[place] & ENDS_ELEMENT:
                last = -1 if within else label
            elif within:
                last = label


@routine
def drop_absorbed_children(own: Sequences, walk: Walk, prefix: Prefix) -> None:
    """A child is absorbed for good if it skips an item that always comes just before its own.

    A scan tells this for all children. That pays in few long records, where each check would read one.
    """
    holder_count = find_holders(own, walk, prefix) if prefix.child_count > _CHILDREN_PER_HOLDER else 1
    if prefix.child_count <= _CHILDREN_PER_HOLDER * holder_count:
        return
    count = _list_heads(own, walk, prefix)
    for scan in range(1 + own.has_sets):
        _find_predecessors(own, walk, count, holder_count, scan == 1)
        for child in range(prefix.child_count):
            step = prefix.steps[child]
            if step & OPENS_ELEMENT:
                prefix.supports[child] *= own.met[step >> 1] < 0
            elif scan:
                prefix.supports[child] *= own.met[step >> 1] <= walk.code[prefix.depth - 1] >> 1


@routine
def has_extension(own: Sequences, walk: Walk, prefix: Prefix) -> bool:
    """Whether one more item, anywhere, keeps the support or, for maximal sequences, keeps it frequent."""
    needed = walk.min_count if walk.kind == MAXIMAL else prefix.support
    for child in range(prefix.child_count):
        if prefix.supports[child] >= needed:
            return True
    return _can_insert(own, walk, prefix, False, prefix.support - needed)
