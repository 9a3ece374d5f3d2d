"""Writes tables as CSV, TSV or Parquet."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from policy_lab.data.tables.files.sheet import Sheet

TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat")
TABLE_ENDINGS = (*TEXT_ENDINGS, ".parquet")

is_formula = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*\d([eE][+-]?\d+)?\s*$|\s*$)|[\t\r]").match


def _cell_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    if isinstance(value, (list, dict)):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    text = "" if value is None else str(value)
    return f"'{text}" if is_formula(text) else text  # or a spreadsheet would run it


def _delimiter_for(path: Path, wanted: str) -> str:
    if path.suffix.lower() in (".tsv", ".tab"):
        return "\t"
    if wanted in "\t ":
        return "," if path.suffix.lower() == ".csv" else "\t"
    return wanted


def write_rows(path: Path, rows: Iterable[Sequence[Any]], delimiter: str = ",", decimal: str = ".") -> None:
    """The header is the first of `rows`."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=_delimiter_for(path, delimiter))
        writer.writerows([_cell_text(cell, decimal) for cell in row] for row in rows)


def _rows(table: Any) -> Iterator[Sequence[Any]]:
    yield table.column_names
    for batch in table.to_batches(1 << 14):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def write_sheet(path: Path, sheet: Sheet) -> None:
    table = pa.table(sheet.columns)
    if path.suffix.lower() == ".parquet":
        pq.write_table(table, path)
    else:
        write_rows(path, _rows(table), sheet.delimiter or ",", sheet.decimal or ".")
