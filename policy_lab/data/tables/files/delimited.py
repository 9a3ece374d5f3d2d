"""Reads text tables: CSV and TSV as spreadsheets save them, and columns between spaces as R writes them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from policy_lab.data.decisions import DataError, Integers
from policy_lab.data.tables.files.header import HEAD_ROWS, find_header
from policy_lab.data.tables.files.kinds import HEAD_BYTES, open_bytes, open_text, read_head
from policy_lab.data.tables.files.sheet import NoRowsError, Sheet, check_width, make_sheet
from policy_lab.data.tables.files.writing import is_formula
from policy_lab.data.tables.layout import Layout
from structured_policy import shown

_DELIMITERS = ",;\t| "


class _Dialect(NamedTuple):
    delimiter: str
    titles: int  # the lines above the header
    header: list[str]
    header_lines: int
    merit: tuple[float, ...]


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter != " ":
        return csv.reader(lines, delimiter=delimiter)
    return csv.reader((line.strip() + "\n" for line in lines), delimiter=" ", skipinitialspace=True, escapechar="\\")


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """As far as they can be read."""
    try:
        yield from _reader(lines, delimiter)
    except csv.Error:
        return


def _with_unnamed_column(header: list[str], rows: list[list[str]], delimiter: str, lines: list[str]) -> list[str]:
    """R gives the column of row names no cell in the header, and some programs end each row with a delimiter."""
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return header
    if not any(row[-1].strip() for row in rows):
        return [*header, ""]
    has_row_names = len({row[0] for row in rows}) == len(rows)
    # Between commas, the further cell could also come from a decimal comma.
    return ["", *header] if has_row_names and (delimiter != "," or lines[0].startswith('"')) else header


def _try_delimiter(lines: list[str], delimiter: str, layout: Layout) -> _Dialect | None:
    # Each line is read by itself, so that a quote in a title cannot hide the header.
    found = find_header([next(_rows([line], delimiter), []) for line in lines[:HEAD_ROWS]], layout)
    if found is None:
        return None
    reader = _reader(lines[found.row :], delimiter)
    try:
        header = next(reader)
    except csv.Error:
        return None
    below = lines[found.row + reader.line_num :]
    rows = [row for row in islice(_rows(below, delimiter), HEAD_ROWS) if "".join(row).strip()]
    header = _with_unnamed_column(header, rows, delimiter, below)
    agreeing = np.mean([len(row) == len(header) for row in rows]) if rows else 1.0
    merit = (len(header) > 1, found.clues, agreeing > 0.5, delimiter != " ", agreeing, len(header))
    return _Dialect(delimiter, found.row, header, reader.line_num, tuple(map(float, merit)))


def _find_dialect(path: Path, head: str, layout: Layout) -> _Dialect:
    if "\0" in head:
        problem = "it holds NUL bytes, so it is no text, and no other kind of file that can be read"
        raise DataError(f"{path}: {problem}; save it as CSV, Parquet, a workbook or JSON Lines")
    lines = [line + "\n" for line in re.split(r"\r\n|\r|\n", head, maxsplit=2 * HEAD_ROWS)]
    if len(lines) > 2 * HEAD_ROWS or len(head) >= HEAD_BYTES - 4:
        lines.pop()  # the rest, or a part of a line
    dialects = [_try_delimiter(lines, delimiter, layout) for delimiter in _DELIMITERS]
    if not any(dialects):
        raise DataError(f"{path}: the file is empty")
    return max(filter(None, dialects), key=lambda dialect: dialect.merit)


def _refuse_unclosed_quote(path: Path, dialect: _Dialect) -> None:
    """A quoted cell may hold line breaks, but not lines that look like rows."""
    number = dialect.titles
    with open_text(path) as file:
        try:
            for row in _reader(islice(file, dialect.titles, None), dialect.delimiter):
                for cell in row:
                    breaks = len(re.findall(r"\n+", cell.rstrip())) if "\n" in cell else 0
                    if breaks and cell.count(dialect.delimiter) >= breaks * max(len(dialect.header) - 1, 1):
                        raise csv.Error
                number += 1
        except csv.Error:  # also raised for a cell of over 128 KB
            problem = "a quote opens here and is not closed, so later rows are taken for one cell"
            raise DataError(f"{path}, row {number + 1}: {problem}; close it or take it out") from None


def _parse(path: Path, file: IO[bytes], dialect: _Dialect, encoding: str, skipped: int) -> tuple[list[Any], Integers]:
    """The columns from the line after `skipped` on, and each row's number."""
    blank: list[int] = []
    ragged: list[Any] = []
    shift = dialect.titles + 1 - skipped  # from Arrow's count of rows to a spreadsheet's

    def on_ragged_row(row: Any) -> str:
        if row.text.strip(f' \t"\x1a{dialect.delimiter}'):
            ragged.append(row)
            return "error"
        blank.append(row.number + shift)
        return "skip"

    keys = [str(index) for index in range(len(dialect.header))]
    try:
        table = arrow_csv.read_csv(
            file,
            arrow_csv.ReadOptions(skip_rows=skipped, column_names=keys, encoding=encoding, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except (pa.ArrowInvalid, UnicodeError) as error:
        _refuse_unclosed_quote(path, dialect)  # which also reports text that is not UTF-8
        if not ragged:
            raise DataError(f"{path}: cannot be read ({error}); save it as CSV UTF-8") from None
        row = ragged[0]
        problem = f"{row.actual_columns} cells, where the header has {row.expected_columns}: {shown(row.text)}"
        fix = f"quote a cell that holds {dialect.delimiter!r}"
        if row.actual_columns < row.expected_columns:
            fix = "fill the row in, or take it out"
        raise DataError(f"{path}, row {row.number + shift}: {problem}; {fix}") from None
    numbers = np.arange(table.num_rows + len(blank), dtype=np.int32) + dialect.titles + 2
    return table.columns, numbers[~np.isin(numbers, blank)]


def _with_single_spaces(path: Path, dialect: _Dialect) -> IO[bytes]:
    """Arrow takes each space for a delimiter, so the rows of aligned columns are written again for it."""
    _refuse_unclosed_quote(path, dialect)
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    with open_text(path) as file:
        rows = _reader(islice(file, dialect.titles + dialect.header_lines, None), " ")
        csv.writer(text, delimiter=" ").writerows(rows)
    content = text.detach()
    content.seek(0)
    return content


def _holds(cells: Any, text: str) -> bool:
    """Whether any cell may hold `text`. Looking through the bytes of all at once is far quicker than cell by cell."""
    return any(text.encode() in chunk.buffers()[2].to_pybytes() for chunk in cells.chunks if chunk.buffers()[2])


def _unprotected(text: str) -> str:
    """Without the quote that `write_rows` puts before text that looks like a formula."""
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def _unprotected_cells(cells: Any) -> Any:
    if not _holds(cells, "'") or not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pa.chunked_array([list(map(_unprotected, cells.to_pylist()))], pa.string())


def read_delimited(path: Path, layout: Layout) -> Sheet:
    head, encoding = read_head(path)
    dialect = _find_dialect(path, head, layout)
    check_width(str(path), len(dialect.header))
    skipped = dialect.titles + dialect.header_lines
    if len(head) < HEAD_BYTES // 4 and not "".join(re.split(r"\r\n|\r|\n", head, maxsplit=skipped)[skipped:]).strip():
        _refuse_unclosed_quote(path, dialect)
        raise NoRowsError.below(dialect.header, path)
    if "\N{REPLACEMENT CHARACTER}" in "".join(dialect.header):
        raise DataError(f"{path}: it is not UTF-8 text; save it as UTF-8")
    if dialect.delimiter == " ":
        columns, numbers = _parse(path, _with_single_spaces(path, dialect), dialect, "utf-8", 0)
    else:
        with open_bytes(path) as file:
            columns, numbers = _parse(path, file, dialect, encoding.removesuffix("-sig"), skipped)
        if any(_holds(cells, "\n") or _holds(cells, "\r") for cells in columns):
            _refuse_unclosed_quote(path, dialect)
    header = list(map(_unprotected, dialect.header))
    sheet = make_sheet(str(path), header, map(_unprotected_cells, columns), numbers)
    return replace(sheet, delimiter=dialect.delimiter)
