"""Turns a column of cells, as people type them, into numbers, booleans or categories."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Floats
from structured_policy import fold, shown

Place = Callable[[int], str]

_MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "-"])
YES = ("true", "yes", "y", "t", "x", "1", "1.0", "1,0")
NO = ("false", "no", "n", "f", "0", "0.0", "0,0")
_BOOLEAN_WORDS = pa.array(["true", "false", "yes", "no"])
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_NUMBER_WITH_UNIT = r"^[$€£¥]\s*-?\d[\d.,]*$|^-?\d[\d.,]*\s*[%$€£¥]$|^-?\d[\d.,]*\s*[\pL/°]{1,8}$"
_MOST_CODES = 12  # "2 door" and "4 door" are categories; many more than that are numbers with a unit
_LARGEST = 1e30


class Column(NamedTuple):
    """Values as in a row of raw facts: NaN where absent."""

    type: str
    values: Floats
    categories: tuple[str, ...] = ()


def first(mask: Any) -> int:
    return int(np.argmax(np.asarray(mask)))


def _matches(cells: Any, pattern: str) -> Any:
    return pc.fill_null(pc.match_substring_regex(cells, pattern), False)


def _grouped(mark: str) -> str:
    """Thousands, such as 1,234, which could also be a decimal."""
    return rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+"


def decimal_mark(columns: Iterable[tuple[str, Any]], delimiter: str, place: Place) -> str:
    """The decimal mark that a text table's own numbers show. Where they could mean either, that is an error."""
    sure, unsure = Counter[str](), {}
    for name, cells in columns:
        for mark, other in (",.", ".,"):
            if pc.any(pc.match_substring(cells, mark)).as_py():
                decimal = _matches(cells, rf"^\s*([+-]?\d*|{_grouped(other)})[{mark}]\d+([eE][+-]?\d+)?\s*$")
                either = pc.and_(decimal, _matches(cells, rf"^\s*{_grouped(mark)}\s*$"))
                sure[mark] += pc.sum(decimal).as_py() - pc.sum(either).as_py()
                if pc.any(either).as_py():
                    unsure[mark] = (name, first(either), cells[first(either)].as_py())
    if +sure:
        return sure.most_common(1)[0][0]
    if doubt := unsure.get(",") or (unsure.get(".") if delimiter == ";" else None):
        name, row, cell = doubt
        raise DataError(
            f"{place(row)}, column {name!r}: {shown(cell)} could be a decimal or thousands; "
            "pass --decimal . or --decimal ,"
        )
    return "."


def encode(cells: Any) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each cell's index among the names, which are alphabetical, or -1 if it is empty.

    Spellings that differ only in letter case or spacing are one name, spelt the commonest way.
    """
    encoded = pc.dictionary_encode(pc.fill_null(cells.cast(pa.large_string()), "")).combine_chunks()
    spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    keys, counts = [fold(spelling) for spelling in spellings], np.bincount(indices, minlength=len(spellings))
    commonest = {keys[index]: spellings[index].strip() for index in np.argsort(-counts, kind="stable")[::-1].tolist()}
    order = {key: code for code, key in enumerate(sorted(commonest.keys() - {""}))}
    return np.array([order.get(key, -1) for key in keys], np.int32)[indices], tuple(commonest[key] for key in order)


class Cells:
    """One column. `typed` cells, from Parquet or JSON, are never numbers if they are text."""

    def __init__(self, name: str, cells: Any, place: Place, decimal: str = ".", *, typed: bool = False) -> None:
        self.name, self.place, self.decimal, self.typed = name, place, decimal, typed
        cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
        self.cells = cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        kind = self.cells.type
        self.is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_temporal(kind)
        if self.is_text:
            self.cells = self.cells.cast(pa.string())

    def fail(self, row: int, message: str) -> NoReturn:
        raise DataError(f"{self.place(row)}, {'field' if self.typed else 'column'} {self.name!r}: {message}")

    def _refuse(self, bad: Any, expected: str, mend: str = "") -> None:
        if np.any(bad := np.asarray(bad)):
            self.fail(first(bad), f"expected {expected}, got {shown(self.cells[first(bad)].as_py())}{mend}")

    def _words(self) -> Any:
        """The cells in lower case, with null for the usual ways to write a missing value."""
        words = pc.utf8_lower(pc.utf8_trim_whitespace(self.cells))
        return pc.if_else(pc.is_in(words, _MISSING), None, words)

    def _plain_numbers(self) -> Floats | None:
        """The quick way, for cells that are numbers already or are all written plainly."""
        if self.is_text and (self.typed or self.decimal != "."):
            return None
        try:
            return self.cells.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowNotImplementedError:
            self.fail(0, f"{self.cells.type} is no kind of fact; leave it out with --ignore {self.name}")
        except pa.ArrowInvalid:
            return None

    def _numerals(self) -> tuple[Any, Any]:
        """The words with a decimal point and no thousands marks, and which of them are numbers."""
        words, other = self._words(), "," if self.decimal == "." else "."
        grouped = _matches(words, rf"^{_grouped(other + ' ' + chr(0xA0) + chr(0x202F))}([{self.decimal}]\d*)?$")
        wrong_mark = pc.and_(_matches(words, re.escape(other)), pc.invert(grouped))
        words = pc.if_else(grouped, pc.replace_substring_regex(words, rf"[{other}\pZ]", ""), words)
        words = pc.replace_substring(pc.replace_substring(words, self.decimal, "."), "\N{MINUS SIGN}", "-")
        return words, pc.and_(_matches(words, _NUMBER), pc.invert(wrong_mark))

    def numbers(self) -> Column:
        values = self._plain_numbers()
        if values is None:
            words, is_number = self._numerals()
            allowed = pc.is_null(words) if self.typed else pc.or_(is_number, pc.is_null(words))
            self._refuse(pc.invert(allowed), f"a number (like 1{self.decimal}5)", "; correct it or leave it empty")
            values = words.cast(pa.float64()).to_numpy()
        self._refuse(np.abs(values) > _LARGEST, f"a finite number under {_LARGEST:g}")
        return Column("number", values)

    def booleans(self) -> Column:
        if not self.is_text:
            values = self.numbers().values
            self._refuse(~np.isnan(values) & (values != 0) & (values != 1), "true or false (1 or 0)")
            return Column("boolean", values)
        words = self._words()
        yes, no = (np.asarray(pc.is_in(words, pa.array(each))) for each in (YES, NO))
        self._refuse(~yes & ~no & np.asarray(pc.is_valid(words)), "true or false (yes or no, 1 or 0)")
        return Column("boolean", np.where(yes, 1.0, np.where(no, 0.0, np.nan)))

    def categories(self) -> Column:
        codes, names = encode(self.cells)
        return Column("category", np.where(codes < 0, np.nan, codes), names)

    def guess_type(self) -> str:
        """What most of the cells are. The rest are then reported, with their rows."""
        if not self.is_text:
            return "boolean" if pa.types.is_boolean(self.cells.type) else "number"
        if self.typed:
            return "category"
        if self._plain_numbers() is not None:
            return "number"
        words, is_number = self._numerals()
        filled = len(words) - words.null_count
        if 2 * pc.sum(is_number).as_py() >= filled:
            return "number"
        if 10 * pc.sum(pc.is_in(words, _BOOLEAN_WORDS)).as_py() >= 9 * filled:
            return "boolean"
        with_unit = _matches(words, _NUMBER_WITH_UNIT)
        if 10 * pc.sum(with_unit).as_py() >= 9 * filled and pc.count_distinct(words).as_py() > _MOST_CODES:
            self._refuse(with_unit, "a bare number", f"; take the unit out, or pass --category {self.name}")
        return "category"

    def read(self, kind: str) -> Column:
        return {"number": self.numbers, "boolean": self.booleans, "category": self.categories}[kind]()
