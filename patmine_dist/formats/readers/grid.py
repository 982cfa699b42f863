"""Make a table of rows of cells, from text or a sheet: find the header, and account for every other row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from patmine_dist.errors import InputError, option
from patmine_dist.formats.chunks import Chunk, Request
from patmine_dist.formats.names import folded, unnamed

SAMPLE_ROWS = 200
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]  # Tidied, and not all empty.


@dataclass(frozen=True)
class Grid:
    header: Row
    request: Request
    place: Callable[[int], str]
    names: list[str]
    picked: list[str]

    @classmethod
    def find(cls, sample: Sequence[Row], request: Request, place: Callable[[int], str]) -> "Grid":
        if not sample:
            raise InputError(f"{place(1)}: there is no header, because the file is empty.")
        if line := request.options.header_line:
            header = next((row for row in sample if row.line == line), None)
            if header is None:
                raise InputError(f"{place(line)}, which {option('header_line')} names, holds no header.")
        else:
            header = row_naming(sample, request.named) or _first_full_row(sample)
        names = [cell or unnamed(column) for column, cell in enumerate(header.cells)]
        try:
            grid = cls(header, request, place, names, request.pick(names))
        except InputError as error:
            raise InputError(f"{place(header.line)}: {error}") from error
        if above := [row for row in sample if row.line < header.line]:
            first = " ".join(above[0].cells).strip()[:60]
            request.warn("%s is the header. Skipped %d above it: %r", place(header.line), len(above), first)
        return grid

    def chunk(self, rows: Iterable[Row], is_last: bool) -> Chunk:
        kept = [row for row in rows if not self._repeats_header(row)]
        if is_last and kept and self._is_skipped_total(kept[-1]):
            kept.pop()
        width = len(self.names)
        least = max(column for column, cell in enumerate(self.header.cells) if cell) + 1
        for line, cells in kept:
            if len(cells) != width and (len(cells) < least or any(cells[width:])):
                raise InputError(
                    f"{self.place(line)} has {len(cells)} fields, but the header on line {self.header.line} "
                    f"has {width}: {', '.join(cells)[:80]!r}. Quote values that hold the delimiter, or see "
                    f"{option('delimiter')}, {option('header_line')} and --format baskets."
                )
            cells.extend([""] * (width - len(cells)))
        places = map(self.names.index, self.picked)
        columns = [pa.array([row.cells[place] or None for row in kept], pa.string()) for place in places]
        return Chunk(pa.Table.from_arrays(columns, self.picked), lambda row: self.place(kept[row].line))

    def _repeats_header(self, row: Row) -> bool:
        """Files that were joined end to end keep their headers. With one column it could be a value."""
        header = self.header.cells
        if len(header) > 1 and row.cells[1:] == header[1:] and folded(row.cells[0]) == folded(header[0]):
            self.request.warn("%s repeats the header and is skipped.", self.place(row.line))
            return True
        return False

    def _is_skipped_total(self, row: Row) -> bool:
        choice = self.request.options.total_row
        if choice is None and looks_like_total(row.cells):
            raise InputError(
                f"{self.place(row.line)} looks like totals. Give {option('total_row')}: skip or keep."
            )
        return choice == "skip" and looks_like_total(row.cells)


def looks_like_total(cells: Sequence[str]) -> bool:
    label, *others = filter(None, cells)
    has_gaps = len(others) + 1 < len(cells)
    return bool(_TOTAL.fullmatch(label)) and has_gaps and not any(cell[0].isalpha() for cell in others)


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def row_naming(sample: Sequence[Row], names: Sequence[str]) -> Row | None:
    wanted = set(map(folded, names))
    return next((row for row in sample if wanted and wanted <= set(map(folded, row.cells))), None)


def _first_full_row(sample: Sequence[Row]) -> Row:
    """A title fills few of the columns in use. The first may have no name, as a pandas index has none."""
    width = usual_width(sample)
    used = {column for row in sample for column, cell in enumerate(row.cells[:width]) if cell}
    return next((row for row in sample if 2 * (1 + sum(map(bool, row.cells[1:]))) > len(used)), sample[0])
