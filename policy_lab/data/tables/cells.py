"""Turns a column of cells, as people type them, into numbers, booleans or categories."""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Floats, Integers
from policy_lab.data.tables import numerals
from policy_lab.data.tables.names import distinct, encode
from structured_policy import fold, shown

Place = Callable[[int], str]

YES = ("true", "yes", "y", "t", "x", "1", "1.0", "1,0", "1.00", "1,00", "✓", "✔")
NO = ("false", "no", "n", "f", "0", "0.0", "0,0", "0.00", "0,00")
# As R, pandas, spreadsheets, Stata, SAS and databases write a missing value.
NEVER_A_NAME = ("", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n", ".")
_MISSING = (
    *NEVER_A_NAME,
    *("none", "nil", "nat", "n.a.", "missing", "?", "..", "...", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *(f".{letter}" for letter in ascii_lowercase),
)
_BOOLEAN_WORDS = ("true", "false", "yes", "no")
_has_unit = re.compile(r"-?\d[\d.,]*\s*(?:[^\W\d]|[/°]){1,8}").fullmatch
MOST_CODES = 12  # "2 door" and "4 door" are categories; many more than that are numbers with a unit
_LARGEST = 1e30


class Column(NamedTuple):
    """Values as in a row of raw facts: NaN where absent."""

    type: str
    values: Floats
    categories: tuple[str, ...] = ()

    def without(self, names: Sequence[str]) -> "Column":
        """With these categories as missing values."""
        kept = np.array([name not in names for name in self.categories], bool)
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, np.nan), np.nan)
        values = codes[np.nan_to_num(self.values, nan=-1).astype(np.int64)]
        return Column(self.type, values, tuple(name for name in self.categories if name not in names))


def first(mask: Any) -> int:
    return int(np.argmax(np.asarray(mask)))


def _bytes_as_text(cells: Any) -> Any:
    try:
        return cells.cast(pa.large_binary()).cast(pa.string())
    except pa.ArrowInvalid:
        return pa.chunked_array([[cell and cell.hex() for cell in cells.to_pylist()]], pa.string())


def _as_minutes(cells: Any) -> Any:
    per_minute = 60 * {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    return pc.divide(ticks.cast(pa.float64(), safe=False), per_minute)


def simplified(cells: Any) -> Any:
    """Any Arrow column as text, numbers or booleans, if it is not nested."""
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return pa.chunked_array(
                [[str(cell) if isinstance(cell, uuid.UUID) else None for cell in cells.to_pylist()]]
            )
        return simplified(pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type))
    if pa.types.is_dictionary(kind):
        return simplified(cells.cast(kind.value_type))
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        return _bytes_as_text(cells)
    if pa.types.is_duration(kind) or pa.types.is_time(kind):
        return _as_minutes(cells)
    if pa.types.is_large_string(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.string())
    if pa.types.is_decimal(kind) and kind.scale:
        return cells.cast(pa.string()).cast(pa.float64())  # the direct cast is off in the last digit
    if pa.types.is_floating(kind):
        cells = cells.cast(pa.float64())
        return pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.float64()) if pa.types.is_null(kind) else cells


class _Words(NamedTuple):
    """A column's different cells, in lower case. Each is looked at once, however often it occurs."""

    texts: list[str]
    indices: Integers  # (rows,)
    missing: np.ndarray  # (texts,)

    def share(self, passes: Any) -> float:
        """The share of the filled cells whose text passes."""
        counts = np.bincount(self.indices, minlength=len(self.texts)) * ~self.missing
        return float(counts[np.asarray(passes, bool)].sum() / counts.sum()) if counts.any() else 1.0

    def among(self, words: Sequence[str]) -> np.ndarray:
        return np.array([text in words for text in self.texts], bool)


class Cells:
    """One column. `place` names a cell by its row. `typed` cells, from JSON, are never numbers if they are text."""

    def __init__(self, name: str, cells: Any, place: Place, decimal: str = ".", *, typed: bool = False) -> None:
        self.name = name
        self.cells = simplified(cells)
        self.place = place
        self.decimal = decimal
        self.typed = typed
        self.is_text = pa.types.is_string(self.cells.type)
        self.unit = ""  # that of the cells, once they have been read as numbers

    @property
    def is_money(self) -> bool:
        return numerals.Numeral(0, self.unit).is_money

    def fail(self, row: int, message: str) -> NoReturn:
        raise DataError(f"{self.place(row)}: {message}")

    def refuse(self, bad: Any, expected: str, fix: str = "") -> None:
        if np.any(bad):
            row = first(bad)
            self.fail(row, f"expected {expected}, got {shown(self.cells[row].as_py())}{fix}")

    def _refuse_nested(self) -> None:
        if pa.types.is_nested(self.cells.type) or pa.types.is_interval(self.cells.type):
            self.fail(0, f"{self.cells.type} is no kind of fact; leave it out with --ignore {self.name}")

    def texts(self) -> Any:
        self._refuse_nested()
        if pa.types.is_floating(self.cells.type):
            values = np.nan_to_num(self.cells.to_numpy())
            if (values == np.round(values)).all() and np.abs(values).max(initial=0) < 2**63:
                return self.cells.cast(pa.int64()).cast(pa.string())  # or a long id would be written 1e+15
            return pc.replace_substring(self.cells.cast(pa.string()), ".", self.decimal)
        return self.cells.cast(pa.string())

    @cached_property
    def _words(self) -> _Words:
        texts, indices = distinct(pc.utf8_lower(pc.utf8_trim_whitespace(self.texts())))
        missing = set(_MISSING)
        return _Words(texts, indices, np.array([text in missing for text in texts], bool))

    @cached_property
    def _numerals(self) -> list[numerals.Numeral | None]:
        return [numerals.parse(text, self.decimal) for text in self._words.texts]

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        """The quick way, for cells that are numbers already or are all written without any mark but the decimal."""
        self._refuse_nested()
        if not self.is_text:
            return self.cells.cast(pa.float64(), safe=False).to_numpy()
        if self.typed or (self.decimal == "," and pc.any(pc.match_substring(self.cells, ".")).as_py()):
            return None
        cells = self.cells if self.decimal == "." else pc.replace_substring(self.cells, ",", ".")
        try:
            return cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            words = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        try:
            return pc.if_else(pc.is_in(words, pa.array(_MISSING)), None, words).cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None

    def _settle_unit(self) -> None:
        """All cells have the same unit. A zero needs none, and a currency need not be repeated on each."""
        found = [numeral if numeral and numeral.value else None for numeral in self._numerals]
        has_money = any(numeral.is_money for numeral in found if numeral)
        units = [numeral.unit if numeral and (numeral.unit or not has_money) else None for numeral in found]
        known = sorted({unit for unit in units if unit is not None})
        self.unit = max(known, key=lambda unit: self._words.share([each == unit for each in units]), default="")
        if len(known) > 1:
            like = self._words.texts[units.index(self.unit)]
            odd = np.array([unit not in (None, self.unit) for unit in units])
            self.refuse(odd[self._words.indices], f"a number written like {shown(like)}", "; write them all alike")

    def _written_numbers(self) -> Floats:
        words = self._words
        unread = np.array([self.typed or numeral is None for numeral in self._numerals]) & ~words.missing
        fix = f"; correct it, leave it empty, or pass --category {self.name}" if not self.typed else ""
        self.refuse(unread[words.indices], f"a number (like 1{self.decimal}5)", fix)
        self._settle_unit()
        return np.array([numeral.value if numeral else np.nan for numeral in self._numerals])[words.indices]

    def numbers(self) -> Column:
        values = self._written_numbers() if self._plain_numbers is None else self._plain_numbers
        self.refuse(np.abs(values) > _LARGEST, f"a finite number under {_LARGEST:g}")
        return Column("number", values)

    def is_boolean(self) -> bool:
        """Whether every cell is a yes, a no or missing."""
        words = self._words
        return bool((words.among((*YES, *NO)) | words.missing).all())

    def booleans(self) -> Column:
        words = self._words
        yes = words.among(YES)
        no = words.among(NO)
        self.refuse(~(yes | no | words.missing)[words.indices], "true or false (yes or no, 1 or 0)")
        return Column("boolean", np.where(yes, 1.0, np.where(no, 0.0, np.nan))[words.indices])

    def flags(self) -> np.ndarray:
        """Booleans of which none may be missing."""
        values = self.booleans().values
        self.refuse(np.isnan(values), "true or false (yes or no, 1 or 0)")
        return values == 1

    def is_missing(self) -> np.ndarray:
        if not self.is_text:
            return np.asarray(pc.is_null(self.cells))
        return np.asarray(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(self.cells)), pa.array([*_MISSING, None])))

    def is_blank_or_no(self) -> np.ndarray:
        return (self._words.missing | self._words.among(NO))[self._words.indices]

    def starts_with(self, text: str) -> bool:
        """Whether any cell does."""
        return self.is_text and bool(pc.any(pc.starts_with(self.cells, text)).as_py())

    def names(self) -> tuple[Integers, tuple[str, ...]]:
        return encode(self.texts())

    def categories(self, known: Sequence[str] | None = None) -> Column:
        """A word such as N/A is a missing value, unless it is one of a model's `known` categories."""
        codes, names = self.names()
        column = Column("category", np.where(codes < 0, np.nan, codes), names)
        gaps = [name for name in names if fold(name) in NEVER_A_NAME and not self.typed]
        if known is not None:
            gaps = [name for name in gaps if fold(name) not in map(fold, known)]
        elif all(re.fullmatch("[A-Z]{2,5}", name) for name in names):
            gaps = [name for name in gaps if name != "NA"]  # among other abbreviations, it is North America
        if not gaps:
            return column
        # Read again without them, so that the codes 1.0 and 2.0 beside NA are still whole numbers.
        codes, names = encode(pc.if_else(np.isnan(column.without(gaps).values), None, self.texts()))
        return Column("category", np.where(codes < 0, np.nan, codes), names)

    def written_numbers_share(self) -> float:
        """The share of the filled cells that spell a number."""
        return self._words.share([numeral is not None for numeral in self._numerals])

    def has_leading_zeros(self) -> bool:
        """Whether these are digits of one length, four or more, of which some begin with a zero."""
        if not self.is_text or pc.any(pc.match_substring_regex(self.cells[:100], r"^-?\d{1,3}([.,]|$)")).as_py():
            return False
        if not pc.any(pc.match_substring_regex(self.cells, r"^0\d{3,}$")).as_py():
            return False
        texts = [text for text, missing in zip(self._words.texts, self._words.missing, strict=True) if not missing]
        return all(map(str.isdecimal, texts)) and len(set(map(len, texts))) == 1

    def guess_type(self) -> str:
        """What most of the cells are. The rest are then reported, with their rows."""
        if not self.is_text:
            return "boolean" if pa.types.is_boolean(self.cells.type) else "number"
        if self.typed:
            return "category"
        if self._plain_numbers is not None:
            return "number"
        words = self._words
        if self.written_numbers_share() >= 0.5:
            return "number"
        if words.share(words.among(_BOOLEAN_WORDS)) >= 0.9:
            return "boolean"
        with_unit = np.array([bool(_has_unit(text)) for text in words.texts])
        if words.share(with_unit) >= 0.9 and len(words.texts) > MOST_CODES:
            fix = f"; take the unit out, or pass --category {self.name}"
            self.refuse(with_unit[words.indices], "a bare number", fix)
        return "category"

    def read(self, kind: str) -> Column:
        if kind == "category":
            return self.categories()
        return self.numbers() if kind == "number" else self.booleans()
