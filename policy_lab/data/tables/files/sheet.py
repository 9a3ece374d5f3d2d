"""A table's cells as they were read, whatever kind of file held them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Integers
from policy_lab.data.tables.cells import Cells, first
from policy_lab.data.tables.layout import Layout
from structured_policy import fold, suggest

MAX_COLUMNS = 2000
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


class NoRowsError(DataError):
    """A table that has a header and nothing else."""

    header: Sequence[str] = ()

    @classmethod
    def below(cls, header: Sequence[str], name: object) -> "NoRowsError":
        error = cls(f"{name}: there are no rows below the header")
        error.header = header
        return error


@dataclass
class Sheet:
    name: str
    columns: dict[str, Any]  # Arrow columns by their header
    numbers: Integers  # each row's number, as a spreadsheet shows it
    delimiter: str | None = None  # of a text table
    decimal: str | None = None  # None if nothing shows it
    notes: list[str] = field(default_factory=list)
    header_at: Callable[[str, int], str] | None = None  # the file's own header for a column and row, if reshaped

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.numbers[row]}"

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {fold(header): header for header in self.columns}

    def find(self, *names: str) -> str | None:
        """The header of the first of these columns that is there."""
        return next((self._headers[fold(name)] for name in names if fold(name) in self._headers), None)

    def require(self, name: str, flag: str) -> str:
        header = self.find(name)
        if header is None:
            raise DataError(f"{self.name}: no column {name!r} (for {flag}); {suggest(name, self.columns)}")
        return header

    def column_for(self, layout: Layout, part: str, *usual: str) -> str | None:
        """The column that plays a part. One that a flag names must be there."""
        if given := getattr(layout, part):
            return self.require(given, f"--{part}")
        return self.find(*layout.names_for(part, *usual))

    def cells(self, header: str) -> Cells:
        # It holds no other column, so each can be freed once it has been read.
        rows = replace(self, columns={})

        def place(row: int) -> str:
            return f"{rows.place(row)}, column {rows.header_at(header, row) if rows.header_at else header!r}"

        return Cells(header, self.columns[header], place, self.decimal or ".")

    def only(self, kept: np.ndarray) -> "Sheet":
        """The rows where `kept` is true."""
        if kept.all():
            return self
        columns = {header: cells.filter(kept) for header, cells in self.columns.items()}
        sheet = replace(self, columns=columns, numbers=self.numbers[kept])
        if header_at := self.header_at:
            rows = np.flatnonzero(kept)
            sheet.header_at = lambda header, row: header_at(header, int(rows[row]))
        return sheet


def filled(cells: Any) -> np.ndarray:
    if pa.types.is_string(cells.type):
        return np.asarray(pc.fill_null(pc.not_equal(pc.utf8_trim_whitespace(cells), ""), False))
    return np.asarray(pc.is_valid(cells))


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{name}: {columns:,} columns are past the limit of {MAX_COLUMNS:,}")


def _refuse_totals(sheet: Sheet) -> None:
    """A last row of sums would pass for a decision. Its first filled cell says what it is."""
    cells = next(cells for cells in sheet.columns.values() if filled(cells[-1:]).any())
    word = cells[-1].as_py() if pa.types.is_string(cells.type) else ""
    if fold(word).rstrip(":") in _TOTALS and pc.sum(pc.equal(cells, word)).as_py() == 1:
        raise DataError(f"{sheet.place(len(sheet) - 1)}: this looks like a row of totals; take it out")


def make_sheet(name: str, header: Sequence[str], columns: Iterable[Any], numbers: Integers) -> Sheet:
    """Checks the header, and leaves out the rows and the unnamed columns that hold nothing."""
    check_width(name, len(header))
    named: dict[str, Any] = {}
    seen: set[str] = set()
    used = np.zeros(len(numbers), bool)
    for index, (title, cells) in enumerate(zip(header, columns, strict=True)):
        title = " ".join(title.split())
        has_value = filled(cells)
        used |= has_value
        if not title and not has_value.any():
            continue
        if not title and named:
            row = numbers[first(has_value)]
            raise DataError(f"{name}, row {row}: column {index + 1} has a value but no name; name it")
        title = title or "Unnamed: 0"  # pandas and R put row numbers there
        if fold(title) in seen:
            raise DataError(f"{name}: two columns are named {title!r}; rename one")
        seen.add(fold(title))
        named[title] = cells
    if not used.any():
        raise NoRowsError.below(header, name)
    sheet = Sheet(name, named, numbers).only(used)
    _refuse_totals(sheet)
    return sheet
