"""A sheet of a workbook, with every cell read as the text that a CSV file would hold."""

import io
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from patmine_dist.errors import InputError, option
from patmine_dist.formats.chunks import Chunk, Request, tidy, unmistakable
from patmine_dist.formats.names import find
from patmine_dist.formats.readers.grid import SAMPLE_ROWS, Grid, Row, row_naming


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    try:
        sheet = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(stream.read())), path, request)
        values = _values(sheet)
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}. See --format.") from error
    rows = _rows(values)
    grid = Grid.find(rows[:SAMPLE_ROWS], request, lambda line: f"{path}, sheet {sheet.name}, row {line}")
    body = [row for row in rows if row.line > grid.header.line]
    for place in {grid.names.index(name) for wanted in request.numeric if (name := find(wanted, grid.names))}:
        for line, cells in body:
            if isinstance(values[line - 1][place], float):
                cells[place] = unmistakable(cells[place])
    yield grid.chunk(body, is_last=True)


def _sheet(book: CalamineWorkbook, path: str, request: Request) -> CalamineSheet:
    """Take the sheet that is named, or the only one that has cells, or the columns asked for."""
    load = partial(book.get_sheet_by_name, load_merged_cells=True)
    if (name := request.options.sheet) is not None:
        if (found := find(name, book.sheet_names)) is None:
            raise InputError(f"{path} has no sheet {name!r}. Its sheets: {', '.join(book.sheet_names)}.")
        return load(found)
    shown = [
        load(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in shown if sheet.height]
    if len(filled) < 2:
        return filled[0] if filled else load(book.sheet_names[0])
    names = ", ".join(sheet.name for sheet in filled)
    fitting = [
        sheet for sheet in filled if row_naming(_rows(sheet.to_python(nrows=SAMPLE_ROWS)), request.named)
    ]
    if len(fitting) != 1:
        raise InputError(f"{path} has several sheets: {names}. Choose one with {option('sheet')}.")
    request.warn(
        "Of the sheets of %s (%s), only %s has the columns and is read.", path, names, fitting[0].name
    )
    return fitting[0]


def _rows(values: list[list[Any]]) -> list[Row]:
    rows = (Row(line, list(map(_text, cells))) for line, cells in enumerate(values, 1))
    return [row for row in rows if any(row.cells)]


def _values(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged downwards, as a receipt's number often is, holds for all its rows."""
    values = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in values[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = values[top][left]
    return values


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return str(value).lower() if isinstance(value, bool) else tidy(str(value))
