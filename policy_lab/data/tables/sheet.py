"""Reads and writes table files: CSV and TSV as spreadsheets save them, and Parquet."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from policy_lab.data.decisions import DataError, Integers
from policy_lab.data.tables.cells import Cells, decimal_mark, first
from policy_lab.data.tables.layout import Layout
from structured_policy import fold, shown, staged, suggest

MAX_COLUMNS = 2000
_HEAD_BYTES, _HEAD_ROWS = 1 << 20, 100  # how far down the header is looked for
_DELIMITERS = ",;\t|"
_is_formula = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*\d([eE][+-]?\d+)?\s*$|\s*$)|[\t\r]").match


@dataclass
class Sheet:
    name: str
    columns: dict[str, Any]  # Arrow columns by their header
    numbers: Integers  # each row's number, as a spreadsheet shows it
    delimiter: str | None = None  # None for Parquet
    decimal: str = "."

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.numbers[row]}"

    def find(self, name: str) -> str | None:
        return next((header for header in self.columns if fold(header) == fold(name)), None)

    def require(self, name: str, flag: str) -> str:
        if (header := self.find(name)) is None:
            raise DataError(f"{self.name}: no column {name!r} (for {flag}); {suggest(name, self.columns)}")
        return header

    def cells(self, header: str) -> Cells:
        return Cells(header, self.columns[header], self.place, self.decimal)


def _find_header(name: str, head: str, layout: Layout) -> tuple[int, str, list[str]]:
    """The first line that names the decision and option columns: its index, delimiter and cells."""
    wanted = {fold(layout.decision), fold(layout.option)}
    widest: list[str] = []
    lines = re.split(r"\r\n|\r|\n", head)[:_HEAD_ROWS]
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            try:
                [cells] = csv.reader([line], delimiter=delimiter)
            except csv.Error:
                continue
            if wanted <= set(map(fold, cells)):
                return index, delimiter, cells
            widest = max(widest, [cell.strip() for cell in cells if cell.strip()], key=len)
    if not widest:
        raise DataError(f"{name}: the file is empty")
    absent = layout.option if fold(layout.decision) in map(fold, widest) else layout.decision
    raise DataError(
        f"{name}: no header row has the column {absent!r} ({suggest(absent, widest)}); "
        "a table has one row for each option, and --decision and --option name other columns"
    )


def _read_text_table(path: Path, layout: Layout) -> tuple[list[str], list[Any], Integers, str]:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = json.detect_encoding(head)
    above, delimiter, header = _find_header(str(path), head.decode(encoding, errors="replace"), layout)
    blank, ragged = [], []

    def on_ragged_row(row: Any) -> str:
        if row.text.strip(f' \t"{delimiter}'):
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    keys = [str(index) for index in range(len(header))]
    try:
        table = arrow_csv.read_csv(
            pa.OSFile(str(path)),
            arrow_csv.ReadOptions(
                skip_rows=above, column_names=keys, encoding=encoding.removesuffix("-sig"), use_threads=False
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        ).slice(1)
    except (pa.ArrowInvalid, UnicodeError) as error:
        if ragged:
            row = ragged[0]
            problem = f"{row.actual_columns} cells, where the header has {row.expected_columns}: {shown(row.text)}"
            raise DataError(f"{path}, row {row.number}: {problem}; quote a cell that holds {delimiter!r}") from None
        cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) or "UTF8" in str(error) else error
        raise DataError(f"{path}: cannot be read ({cause}); save it as CSV UTF-8") from None
    numbers = np.arange(above + 2, above + 2 + table.num_rows + len(blank), dtype=np.int32)
    return header, table.columns, numbers[~np.isin(numbers, blank)], delimiter


def _filled(cells: Any) -> Any:
    if pa.types.is_string(cells.type):
        return np.asarray(pc.fill_null(pc.not_equal(pc.utf8_trim_whitespace(cells), ""), False))
    return np.asarray(pc.is_valid(cells))


def read_sheet(path: Path, layout: Layout) -> Sheet:
    """Every row that holds anything."""
    if path.suffix.lower() == ".parquet":
        try:
            table = pq.ParquetFile(path).read()
        except pa.ArrowException as error:
            raise DataError(f"{path}: cannot be read as Parquet ({error})") from None
        header, columns, numbers, delimiter = table.column_names, table.columns, np.arange(table.num_rows) + 1, None
    else:
        header, columns, numbers, delimiter = _read_text_table(path, layout)
    if len(header) > MAX_COLUMNS:
        raise DataError(f"{path}: {len(header):,} columns are past the limit of {MAX_COLUMNS:,}")
    sheet, used = Sheet(str(path), {}, numbers, delimiter), np.zeros(len(numbers), bool)
    for index, (name, cells) in enumerate(zip(header, columns, strict=True)):
        used |= (filled := _filled(cells))
        if name.strip() and sheet.find(name):
            raise DataError(f"{path}: two columns are named {name.strip()!r}; rename one")
        if name.strip() or (index == 0 and filled.any()):
            sheet.columns[name.strip() or "Unnamed: 0"] = cells  # pandas and R put row numbers there
        elif filled.any():
            raise DataError(f"{sheet.place(first(filled))}: column {index + 1} has a value but no name; name it")
    if not used.any():
        raise DataError(f"{path}: there are no rows below the header")
    if not used.all():
        sheet.numbers = numbers[used]
        sheet.columns = {name: cells.filter(used) for name, cells in sheet.columns.items()}
    if layout.decimal or delimiter:
        names = {fold(layout.decision), fold(layout.option), fold(layout.group or ""), *layout.ignore, *layout.category}
        numeric = [(name, cells) for name, cells in sheet.columns.items() if fold(name) not in names]
        sheet.decimal = layout.decimal or decimal_mark(numeric, delimiter or "", sheet.place)
    return sheet


def _cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    text = "" if value is None else str(value)
    return f"'{text}" if _is_formula(text) else text  # or a spreadsheet would run it


def write_rows(path: Path, rows: Iterable[Sequence[Any]], delimiter: str = ",", decimal: str = ".") -> None:
    """The header is the first of `rows`."""
    delimiter = "\t" if path.suffix.lower() in (".tsv", ".tab") else "," if delimiter == "\t" else delimiter
    with staged(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([_cell_text(cell, decimal) for cell in row] for row in rows)


def write_sheet(path: Path, sheet: Sheet) -> None:
    table = pa.table(sheet.columns)
    if path.suffix.lower() == ".parquet":
        with staged(path) as draft:
            pq.write_table(table, draft)
        return

    def rows() -> Iterable[Sequence[Any]]:
        yield table.column_names
        for batch in table.to_batches(1 << 14):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    write_rows(path, rows(), sheet.delimiter or ",", sheet.decimal)
