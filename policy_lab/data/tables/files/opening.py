"""Reads any table, by the reader for its kind."""

from pathlib import Path
from typing import Any

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.files.decimal_mark import decimal_mark
from policy_lab.data.tables.files.delimited import read_delimited
from policy_lab.data.tables.files.frames import read_frame, read_typed_file
from policy_lab.data.tables.files.kinds import Kind, is_frame, kind_of
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.files.svmlight import read_svmlight
from policy_lab.data.tables.files.workbook import read_workbook
from policy_lab.data.tables.layout import Layout


def _read_file(path: Path, kind: Kind, layout: Layout) -> Sheet:
    if kind is Kind.JSON:
        raise DataError(f"{path}: this is JSON, not a table; requests are answered without the flags for tables")
    if kind is Kind.SVMLIGHT:
        return read_svmlight(path, layout)
    return read_delimited(path, layout) if kind is Kind.DELIMITED else read_typed_file(path, kind)


def read_sheet(source: Any, layout: Layout) -> Sheet:
    """Every row that holds anything, of a path or a DataFrame."""
    if is_frame(source):
        sheet = read_frame(source)
    else:
        path = Path(source).expanduser()
        kind = kind_of(path)
        if kind is Kind.WORKBOOK:
            return read_workbook(path, layout)
        sheet = _read_file(path, kind, layout)
    if layout.sheet is not None:
        raise DataError(f"{sheet.name}: --sheet goes with a workbook, and this is none")
    sheet.decimal = decimal_mark(sheet, layout)
    return sheet
