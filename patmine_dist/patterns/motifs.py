"""Maximal motifs with wildcards."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import to_arrow, to_lists, to_numpy, with_lists
from patmine_dist.engine.growth.alphabet import Alphabet
from patmine_dist.engine.item_counts import check_weights
from patmine_dist.errors import InputError, option
from patmine_dist.kernels.growth.walker import Found
from patmine_dist.kernels.itemsets.baskets import starts_of
from patmine_dist.kernels.motifs.maxmotif import MaxMotif
from patmine_dist.kernels.motifs.occurrences import LABEL_MASK, OFFSET_SHIFT
from patmine_dist.kernels.structs import Int64s
from patmine_dist.patterns.growth import Subject, count_patterns, list_patterns
from patmine_dist.patterns.options import RecordOptions, check_whole
from patmine_dist.patterns.records import gather_records, record_columns
from patmine_dist.patterns.results import streamed
from patmine_dist.patterns.tables import plain_type

WILDCARD = "."
_NO_LIMIT = 2**31


@dataclass(frozen=True, kw_only=True)
class MotifOptions(RecordOptions):
    sequence_col: str = "sequence"
    max_span: int | None = None
    with_positions: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind != "all":
            raise InputError(f"Motifs are always maximal for their positions, so leave out {option('kind')}.")
        if self.max_span is not None:
            check_whole("max_span", self.max_span)

    @property
    def part_columns(self) -> list[str]:
        return [str(self.sequence_col)]


def maximal_motifs(data: Any, **keywords: Any) -> Any:
    """Find the maximal motifs of a string, in which `.` matches any one letter, as `motif` and `freq`.

    The data may also be a list or a table of strings. The result is where it is for `frequent_itemsets`.

    Keywords:
        min_support, min_count, top_k: thresholds on the number of positions. Give at least one.
        max_span: the greatest length, wildcards included. Motifs are then maximal among those this short.
        min_len, max_len: limits on the number of letters, which only filter the result.
        with_positions: add a column `positions`, counted from 0. Except for a single string, it holds
            one list for each of the `ids`.
        sequence_col: the column of strings (default "sequence").
        group_by, weight_col, with_ids, id_col, max_patterns: as for sequences.

    >>> maximal_motifs("cat, cut", min_count=2, with_positions=True).to_pylist()
    [{'motif': 'c.t', 'positions': [0, 5], 'freq': 2}]
    """
    options = MotifOptions(**keywords)
    return list_patterns(data, motif_subject(data, options), options)


def stream_motifs(data: Any, **keywords: Any) -> Any:
    """As `maximal_motifs`, but in process it gives a `pyarrow.RecordBatchReader`."""
    return maximal_motifs(data, **streamed(keywords))


def count_motifs(data: Any, **keywords: Any) -> Any:
    """Count the maximal motifs of each `size`, their number of letters, without listing them."""
    options = replace(MotifOptions(**keywords), with_positions=False)
    return count_patterns(data, motif_subject(data, options), options)


def motif_subject(data: Any, options: MotifOptions) -> Subject:
    is_single = isinstance(data, str)
    if options.with_positions and not is_single:
        options = replace(options, with_ids=True)
    name = options.part_columns[0]
    table = record_columns([data] if is_single else data, options)
    if (stored := plain_type(table.schema.field(name).type)) not in (pa.string(), pa.large_string()):
        raise InputError(f"The column {name!r} must hold text, not {stored}. See {option('sequence_col')}.")
    records, layout = gather_records(table, options, pa.int32(), "strings")
    positions = pa.list_(pa.int64()) if is_single else pa.list_(pa.list_(pa.int64()))
    fields = [("motif", pa.string()), ("positions", positions)][: 1 + bool(options.with_positions)]
    grower = MaxMotif(min(int(options.max_span or _NO_LIMIT), _NO_LIMIT), bool(options.with_positions))
    decode = partial(_decode, options.with_positions, is_single)
    return Subject(records, layout, _code_points, grower, fields, decode, has_support=False)


def _code_points(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    texts = batch["items"].field(0)
    strings = [text or "" for text in texts.to_pylist()]
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    points = np.frombuffer("".join(strings).encode("utf-32-le"), "<i4")
    weights = to_arrow(lengths.astype(float))
    if "weight" in batch.schema.names:
        weights = pc.multiply(weights, batch["weight"].cast(pa.float64(), safe=False))
        check_weights(0, pc.max(pc.abs(weights)).as_py() or 0)
    holds_no_letter = to_arrow((points == ord(WILDCARD)).view(np.int8))
    lists = with_lists(texts, starts_of(lengths), items=to_arrow(points), links=holds_no_letter)
    return lists | {"weight": weights.cast(pa.int64())}


def _decode(with_positions: bool, is_single: bool, found: Found, alphabet: Alphabet) -> list[pa.Array]:
    starts, words = found.codes
    is_step = words >= 0
    steps, rows = words[is_step], found.codes.owners[is_step]
    spans = (words[starts[:-1] + found.facts["size"] - 1] >> OFFSET_SHIFT) + 1
    letters = to_numpy(alphabet.values(found.facts["group"][rows], steps & LABEL_MASK), np.int32)
    bounds = starts_of(spans)
    motifs = _spelled(bounds, bounds[rows] + (steps >> OFFSET_SHIFT), letters)
    if not with_positions:
        return [motifs]
    marked = ~words[~is_step]
    by_string = np.append(np.flatnonzero(marked & 1), len(marked))
    positions = to_lists(by_string, to_arrow(marked >> 1))
    return [
        motifs,
        positions if is_single else to_lists(starts_of(marked & 1)[starts_of(~is_step)[starts]], positions),
    ]


def _spelled(bounds: Int64s, places: Int64s, letters: Any) -> pa.Array:
    """Strings that lie end to end, with these letters and otherwise wildcards."""
    is_ascii = letters.max(initial=0) < 0x80
    points = np.full(bounds[-1], ord(WILDCARD), np.uint8 if is_ascii else "<u4")
    points[places] = letters
    if not is_ascii:
        bounds = bounds + starts_of(np.digitize(points, [0x80, 0x800, 0x10000]))[bounds]
        points = np.frombuffer(points.tobytes().decode("utf-32-le").encode(), np.uint8)
    buffers = [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(points)]
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, buffers)
