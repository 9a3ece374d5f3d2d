"""Reads one sheet of an Excel or OpenDocument workbook."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.files.decimal_mark import decimal_mark
from policy_lab.data.tables.files.header import HEAD_ROWS, Header, find_header
from policy_lab.data.tables.files.kinds import open_bytes
from policy_lab.data.tables.files.sheet import Sheet, check_width, make_sheet
from policy_lab.data.tables.layout import Layout
from structured_policy import fold, suggest


def _value(cell: Any) -> Any:
    """A number, a boolean, text or None. A time is its number of minutes."""
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds() / 60
    if cell is None or isinstance(cell, (str, int, float)):
        return None if cell == "" else cell
    return str(getattr(cell, "value", cell))  # a date, or an error such as #DIV/0!


def _text(value: Any, decimal: str = ".") -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value).replace(".", decimal)
    return "" if value is None else str(value)


def _merged_ranges(page: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return page.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        return []


def _rows(page: CalamineSheet, header_row: int) -> list[list[Any]]:
    """From the sheet's first row on, so that their numbers are the spreadsheet's."""
    rows = page.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    # A cell that is merged downwards, such as an id beside a decision's rows, holds for each of them.
    for (top, column), (bottom, _) in _merged_ranges(page):
        for row in rows[top + 1 : bottom + 1] if top > header_row and column < len(rows[0]) else ():
            row[column] = rows[top][column]
    return rows


def _header(page: CalamineSheet, layout: Layout) -> Header | None:
    head = page.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
    return find_header([[_text(_value(cell)) for cell in row] for row in head], layout)


def _named_page(path: Path, book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    names = book.sheet_names
    matching = [name for name in names if fold(name) == fold(wanted)]
    if not matching and wanted.isdecimal() and 0 < int(wanted) <= len(names):
        matching = [names[int(wanted) - 1]]
    if not matching:
        raise DataError(f"{path}: no sheet {wanted!r} (for --sheet); {suggest(wanted, names)}")
    return book.get_sheet_by_name(matching[0], load_merged_cells=True)


def _find_page(path: Path, book: CalamineWorkbook, layout: Layout) -> CalamineSheet:
    """The sheet that --sheet names, or else the only visible one that looks like a table of decisions."""
    if layout.sheet is not None:
        return _named_page(path, book, str(layout.sheet))
    pages = [
        book.get_sheet_by_name(each.name, load_merged_cells=True)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    tables = [(page, header) for page in pages if (header := _header(page, layout))]
    tables = [(page, header) for page, header in tables if page.width > 1 and page.height > 1] or tables
    if not tables:
        raise DataError(f"{path}: the workbook is empty")
    likely = [page for page, header in tables if header.clues] or [page for page, _ in tables]
    if len(likely) > 1:
        names = ", ".join(repr(page.name) for page in likely)
        raise DataError(f"{path}: several sheets hold a table ({names}); name one with --sheet")
    return likely[0]


def _only_one_type(values: Sequence[Any]) -> Any:
    """A column of numbers or of booleans as it is. Of any other, only the cells of text."""
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float}:
        numbers = pa.chunked_array([values], pa.float64())
        try:
            return numbers.cast(pa.int64())  # a workbook holds 7 as 7.0
        except pa.ArrowInvalid:
            return numbers
    if types == {bool}:
        return pa.chunked_array([values], pa.bool_())
    return pa.chunked_array([[value if isinstance(value, str) else None for value in values]], pa.string())


def read_workbook(path: Path, layout: Layout) -> Sheet:
    try:
        with open_bytes(path) as file, CalamineWorkbook.from_filelike(file) as book:
            page = _find_page(path, book, layout)
            name = f"{path}, sheet {page.name!r}" if len(book.sheet_names) > 1 else str(path)
    except CalamineError as error:
        raise DataError(f"{path}: cannot be read as a workbook ({error}); save it again, with no password") from None
    check_width(name, page.width)
    found = _header(page, layout)
    if found is None:
        raise DataError(f"{name}: the sheet is empty")
    rows = _rows(page, found.row)
    header = [_text(_value(cell)) for cell in rows[found.row]]
    values = [[_value(row[index]) for row in islice(rows, found.row + 1, None)] for index in range(len(header))]
    numbers = np.arange(found.row + 2, len(rows) + 1)
    del rows

    # Numbers typed as text have a decimal mark. True numbers in the same column are then written with it too.
    columns = list(map(_only_one_type, values))
    decimal = decimal_mark(Sheet(name, dict(zip(header, columns, strict=True)), numbers), layout)
    for index, cells in enumerate(values):
        if pa.types.is_string(columns[index].type):
            columns[index] = pa.chunked_array([[_text(cell, decimal or ".") for cell in cells]], pa.string())
    return replace(make_sheet(name, header, columns, numbers), decimal=decimal)
