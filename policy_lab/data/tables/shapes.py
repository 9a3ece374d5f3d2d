"""Brings a table of any shape into the long one, which has a row for each option of each decision."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Integers
from policy_lab.data.tables.cells import first, simplified
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.headers import Grid
from policy_lab.data.tables.ids import id_codes, is_id_name, paired
from policy_lab.data.tables.labels import CHOICE_NAMES, GRADED, Label, find_label, is_label_name
from policy_lab.data.tables.layout import AVAILABLE_NAMES, Layout
from policy_lab.data.tables.names import look_up
from policy_lab.data.tables.wide import Wide, infer_wide
from structured_policy import SHARED_PREFIX, fold, shown, suggest

# The columns that reshaping adds.
DECISION = "(decision)"
OPTION = "(option)"
AVAILABLE = "(available)"
ADDED = (DECISION, OPTION, AVAILABLE)

MAX_RESHAPED_CELLS = 500_000_000


class LongTable(NamedTuple):
    sheet: Sheet
    decision: str  # headers
    option: str
    available: str | None
    label: Label | None
    wide: Wide | None = None  # if it was reshaped: then each row of the file became one for each of these options


def _availability(sheet: Sheet, layout: Layout) -> str | None:
    """A column called "available" that holds, say, a number of seats is a fact."""
    header = sheet.column_for(layout, "available", *AVAILABLE_NAMES)
    return header if header and (layout.available or sheet.cells(header).is_boolean()) else None


def _choice_column(sheet: Sheet, layout: Layout) -> str | None:
    """The one column that says which option each row chose."""
    if named := layout.named_label():
        return sheet.find(named[1]) if named[0] in ("chosen", "label") else None
    remembered = layout.remembered.get("chosen") or layout.remembered.get("label") or ""
    return sheet.find(remembered, *(name for name in CHOICE_NAMES if not layout.is_spoken_for(name)))


def _refuse_long_table(sheet: Sheet, label: str) -> None:
    """A long table whose columns have other names must not pass for plain rows."""
    cells = sheet.cells(label)
    flat = [header for header, column in sheet.columns.items() if header != label and not column.type.num_fields]
    counts = {header: pc.count_distinct(simplified(sheet.columns[header])).as_py() for header in flat}
    readings = [cells.booleans().values == 1] if cells.is_boolean() else []
    chosen, names = cells.names()
    if not names:
        return
    for header in [header for header in flat if len(names) <= counts[header] <= 2 * len(names) + 2]:
        options, option_names = sheet.cells(header).names()
        readings.append(look_up(names, option_names)[chosen] == options)
    for marked in readings:
        for header in [header for header in flat if 2 < counts[header] == marked.sum() <= 0.6 * len(sheet)]:
            if (np.bincount(id_codes(sheet.cells(header))[marked] + 1) <= 1).all():
                raise DataError(
                    f"{sheet.name}: each {header!r} has one chosen row, so a row seems to be one option; name the "
                    f"columns with --decision {header} --option NAME, or pass --plain if a row is a whole decision"
                )


def _id_column(sheet: Sheet, layout: Layout, label: str | None) -> str | None:
    """A column that tells the rows apart, by itself or within each group."""
    named = sheet.column_for(layout, "decision", "decision")
    usual = [name for name in sheet.columns if is_id_name(name) and not layout.is_spoken_for(name)]
    group = sheet.column_for(layout, "group")
    for header in [named] if named and named != label else usual:
        codes = id_codes(sheet.cells(header))
        within_group = paired(id_codes(sheet.cells(group)), codes) if group and header == named else codes
        if codes.min() >= 0 and len(np.unique(within_group)) == len(sheet):
            return header
    return None


def _chosen_options(sheet: Sheet, wide: Wide, label: str) -> Integers:
    cells = sheet.cells(label)
    codes, values = cells.names()
    names = [*wide.codes, *wide.options]
    options = np.append(look_up([*wide.codes.values(), *wide.options], wide.options), -1)
    by_code = look_up(values, list(wide.codes))
    chosen = np.append(options[np.where(by_code >= 0, by_code, look_up(values, names))], -1)[codes]
    if (chosen < 0).any():
        row = first(chosen < 0)
        if codes[row] < 0:
            cells.fail(row, "the label is missing; fill it in or take the row out")
        fix = f"{suggest(values[codes[row]], names)} (--options CODE=NAME... says what each code stands for)"
        cells.fail(row, f"{shown(values[codes[row]])} is none of the options; {fix}")
    return chosen


def _offered(sheet: Sheet, options: list[str], facts: Grid, flags: dict[str, str]) -> np.ndarray:
    """(rows, options). With no column that says so, an option is not on offer where all its facts are empty."""
    offered = np.ones((len(sheet), len(options)), bool)
    for index, option in enumerate(options):
        headers = [columns[option] for columns in facts.values() if option in columns]
        if option in flags:
            offered[:, index] = sheet.cells(flags[option]).flags()
        elif headers:
            offered[:, index] = ~np.all([sheet.cells(header).is_missing() for header in headers], axis=0)
    return offered


def _is_label(fact: str, layout: Layout) -> bool:
    named = layout.named_label() or layout.remembered_label()
    is_usual = is_label_name(fact) or fold(fact) in ("choice", "relevance")
    return (is_usual and not layout.is_fact(fact)) or (named is not None and fold(fact) == fold(named[1]))


def _interleaved(sheet: Sheet, headers: list[str | None]) -> Any:
    """One fact's columns as one, in which each row's options follow one another."""
    columns = {header: simplified(sheet.columns[header]) for header in headers if header}
    kinds = {cells.type for cells in columns.values()}
    if len(kinds) > 1 and pa.string() in kinds:
        columns = {header: sheet.cells(header).texts() for header in columns}
    elif len(kinds) > 1:
        columns = {header: cells.cast(pa.float64(), safe=False) for header, cells in columns.items()}
    kind = next(iter(columns.values())).type
    parts = [columns[header].chunks if header else [pa.nulls(len(sheet), kind)] for header in headers]
    stacked = pa.chunked_array([chunk for part in parts for chunk in part], kind)
    return stacked.take(np.arange(len(stacked)).reshape(len(headers), -1).T.ravel())


def _availability_columns(sheet: Sheet, layout: Layout, wide: Wide) -> dict[str, str]:
    """By option. Beside av_car and av_bus, a lone car_availability is a fact."""
    wanted = [fold(name) for name in layout.names_for("available", *AVAILABLE_NAMES)]
    facts = sorted((fact for fact in wide.grid if fold(fact) in wanted), key=lambda fact: len(wide.grid[fact]))
    if layout.available and not facts:
        hint = suggest(layout.available, wide.grid)
        raise DataError(f"{sheet.name}: no columns {layout.available!r} (for --available); {hint}")
    return {option: header for fact in facts for option, header in wide.grid[fact].items()}


def _reshaped(sheet: Sheet, layout: Layout, wide: Wide, choice: str | None, labelled: bool) -> LongTable:
    width = len(wide.options)
    flags = _availability_columns(sheet, layout, wide)
    grid = {fact: columns for fact, columns in wide.grid.items() if set(columns.values()).isdisjoint(flags.values())}
    owned = {header for columns in wide.grid.values() for header in columns.values()}
    shared = [header for header in sheet.columns if header not in owned]
    if len(sheet) * width * (len(shared) + len(grid)) > MAX_RESHAPED_CELLS:
        raise DataError(f"{sheet.name}: rows × options × facts is past the limit of {MAX_RESHAPED_CELLS:,}")

    rows = np.repeat(np.arange(len(sheet)), width)
    offered = _offered(sheet, wide.options, {fact: grid[fact] for fact in grid if not _is_label(fact, layout)}, flags)
    id_column = _id_column(sheet, layout, choice)
    columns = {
        DECISION: sheet.columns[id_column].take(rows) if id_column else pa.chunked_array([rows + 1]),
        OPTION: pa.chunked_array([pa.array(wide.options).take(np.tile(np.arange(width), len(sheet)))]),
        AVAILABLE: pa.chunked_array([offered.ravel()]),
        **{fact: _interleaved(sheet, list(map(grid[fact].get, wide.options))) for fact in grid},
    }
    taken = set(map(fold, grid))
    for header in shared:
        columns[SHARED_PREFIX + header if fold(header) in taken else header] = sheet.columns[header].take(rows)
    if choice and labelled:
        columns[choice] = pa.chunked_array(
            [(_chosen_options(sheet, wide, choice)[:, None] == np.arange(width)).ravel()]
        )

    def header_at(header: str, row: int) -> str:
        option = wide.options[row % width]
        return flags.get(option, header) if header == AVAILABLE else grid.get(header, {}).get(option, header)

    long = replace(sheet, columns=columns, numbers=sheet.numbers[rows], header_at=header_at)
    label = (Label("chosen", choice) if choice else find_label(long, layout)) if labelled else None
    return LongTable(long, DECISION, OPTION, AVAILABLE, label, wide)


def _find_wide(sheet: Sheet, layout: Layout, choice: str | None) -> Wide:
    """The layout of a table with no column of options, unless it seems to be a long one that lacks that column."""
    if layout.plain or layout.options:
        return infer_wide(sheet, layout, choice)
    decision = sheet.column_for(layout, "decision", "decision")
    ids_repeat = decision not in (None, choice) and _id_column(sheet, layout, choice) is None
    has_names = choice is not None and not sheet.cells(choice).is_boolean()
    if not layout.schema and not has_names:
        if ids_repeat:
            sheet.require("option", "--option")
        if choice:
            _refuse_long_table(sheet, choice)
    wide = infer_wide(sheet, layout, choice)
    if not wide.grid and "wide" not in layout.remembered:
        if ids_repeat:
            sheet.require("option", "--option")
        if choice and has_names:
            _refuse_long_table(sheet, choice)
    return wide


def _has_unnamed_options(sheet: Sheet, layout: Layout, decision: str) -> bool:
    """Rankings often name only the query. The ids repeat, and the label has a value for each row."""
    if layout.schema:
        has_names = any(fact.source == "name" for fact in layout.schema.facts)
        return not has_names and layout.remembered.keys().isdisjoint(("option", "wide"))
    if len(np.unique(id_codes(sheet.cells(decision)))) == len(sheet):
        return False
    named = layout.named_label()
    label = find_label(sheet, layout) if not named or sheet.find(named[1]) else None
    if label and label.kind == "chosen":
        return bool(layout.decision) and sheet.cells(label.header).is_boolean()
    return label is not None and (bool(layout.decision) or label.kind in GRADED)


def as_long(sheet: Sheet, layout: Layout, *, labelled: bool) -> LongTable:
    """A table is long if it has a column of options. If not, each of its rows is usually a decision."""
    may_be_long = not (layout.plain or layout.options)
    option = sheet.column_for(layout, "option", "option") if may_be_long else None
    decision = sheet.column_for(layout, "decision", "decision", "qid")
    if may_be_long and decision and not option and _has_unnamed_options(sheet, layout, decision):
        option = OPTION
        sheet = replace(sheet, columns=sheet.columns | {OPTION: pa.chunked_array([sheet.numbers])})
    if option is None:
        choice = _choice_column(sheet, layout)
        return _reshaped(sheet, layout, _find_wide(sheet, layout, choice), choice, labelled)
    decision = decision or sheet.require("decision", "--decision")
    label = find_label(sheet, layout) if labelled else None
    return LongTable(sheet, decision, option, _availability(sheet, layout), label)
