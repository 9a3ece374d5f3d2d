"""Settles whether a table's decimal mark is a point or a comma."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError
from policy_lab.data.tables.cells import first
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.numerals import CURRENCY_WORDS
from structured_policy import fold, shown

_AROUND = rf"([\s\pZ\pC\pP+\x{{2212}}]*([a-z]{{0,3}}\p{{Sc}}|({CURRENCY_WORDS})\.?))?[\s\pZ\pC\p{{Pd}}()%+\x{{2212}}]*"
_SAMPLE_ROWS = 2000  # the first rows nearly always show the mark


def _written_as(cells: Any, number: str) -> Any:
    return pc.fill_null(pc.match_substring_regex(cells, f"(?i)^{_AROUND}({number}){_AROUND}$"), False)


def _either(mark: str) -> str:
    """Such as 1,234, which could be thousands or a decimal."""
    return rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}"


def _evidence(columns: Mapping[str, Any]) -> Counter[str]:
    """For each mark, how many cells can be read only with it as the decimal mark."""
    evidence = Counter[str]()
    for cells in columns.values():
        for mark, other in (",.", ".,"):
            if not pc.any(pc.match_substring(cells, mark)).as_py():
                continue
            whole = rf"\d*|\d{{1,3}}([{other}'\x{{2019}}\pZ]\d{{2,3}})+"
            decimals = pc.sum(_written_as(cells, rf"({whole})[{mark}]\d+(e[+-]?\d+)?")).as_py()
            evidence[mark] += decimals - pc.sum(_written_as(cells, _either(mark))).as_py()
            evidence[other] += pc.sum(_written_as(cells, rf"[1-9]\d{{0,2}}([{mark}]\d{{2,3}})+[{mark}]\d{{3}}")).as_py()
    return +evidence


def _refuse_doubt(sheet: Sheet, columns: Mapping[str, Any]) -> None:
    for header, cells in columns.items():
        for mark in ",.":
            if not pc.any(pc.match_substring(cells, mark)).as_py():
                continue
            unclear = _written_as(cells, _either(mark))
            # Between commas, a column with three digits after every point is one of decimals.
            if mark == "." and sheet.delimiter == "," and not pc.any(_written_as(cells, r"[1-9]\d*")).as_py():
                continue
            if pc.any(unclear).as_py():
                row = first(unclear)
                raise DataError(
                    f"{sheet.place(row)}, column {header!r}: {shown(cells[row].as_py())} could be a decimal or "
                    "thousands; pass --decimal . or --decimal ,"
                )


def decimal_mark(sheet: Sheet, layout: Layout) -> str | None:
    """The flag's, else the one that the table's numbers show, else the model's. None if no number needs one."""
    if layout.decimal:
        return layout.decimal
    names = [*layout.names_for("decision", "decision"), *layout.names_for("option", "option")]
    names += [*layout.names_for("group"), *layout.ignore, *layout.category]
    no_numbers = set(map(fold, names))
    columns = {
        header: cells.cast(pa.string())
        for header, cells in sheet.columns.items()
        if fold(header) not in no_numbers and cells.type in (pa.string(), pa.large_string())
    }
    sample = {header: cells[:_SAMPLE_ROWS] for header, cells in columns.items()}
    evidence = _evidence(sample)
    if evidence.total() < 10 and len(sheet) > _SAMPLE_ROWS:
        evidence = _evidence(columns)
    if evidence:
        return evidence.most_common(1)[0][0]
    remembered = layout.remembered.get("decimal")
    # Semicolons are a sign of another country's spreadsheet than the one that the model knows.
    if remembered == "," or (remembered == "." and sheet.delimiter != ";"):
        return str(remembered)
    _refuse_doubt(sheet, columns)
    return None
