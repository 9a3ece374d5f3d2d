"""Infers the layout of a table with one row a decision: its options, and which column is which option's fact."""

import shlex
from difflib import SequenceMatcher
from string import digits
from typing import Any, NamedTuple

import numpy as np

from policy_lab.data.decisions import DataError
from policy_lab.data.inputs import MOST_INPUTS_A_CATEGORY
from policy_lab.data.tables import headers
from policy_lab.data.tables.cells import first
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.headers import Grid, Split
from policy_lab.data.tables.labels import LABEL_NAMES, is_label_name, no_label
from policy_lab.data.tables.layout import Layout
from structured_policy import MAX_OPTIONS, SHARED_PREFIX, fold, shown, suggest


class Wide(NamedTuple):
    """Plain rows are a wide table whose options have no columns."""

    options: list[str]
    grid: Grid
    codes: dict[str, str]  # what the label calls the options, where that is not their names

    def facts_of(self, option: str) -> list[str]:
        return [fact for fact, columns in self.grid.items() if option in columns]

    def to_remember(self) -> dict[str, Any]:
        return {"wide": {option: self.facts_of(option) for option in self.options}, "codes": self.codes}

    def describe(self) -> str:
        code_of = {name: f"{code}=" for code, name in self.codes.items()}
        options = ", ".join(code_of.get(option, "") + option for option in self.options[:20])
        options += ", ..." * (len(self.options) > 20)
        if not self.grid:
            return f"Read as plain rows: the options are {options}, and every fact is shared."
        lines = [f"  {fact}: {', '.join(list(columns.values())[:20])}" for fact, columns in self.grid.items()]
        return "\n".join([f"Read as a wide table: the options are {options}. Their facts and columns:", *lines])


def _columns(names: list[str], options: list[str], codes: dict[str, str], layout: Layout) -> list[Split]:
    """Headers hold the options' names, or else their codes."""
    available = next(iter(layout.names_for("available")), "")
    by_name = headers.option_columns(names, {headers.key(option): option for option in options}, available)
    by_code = {headers.key(code): option for code, option in codes.items()}
    if not all(is_label_name(split.fact) for split in by_name):
        return by_name
    return headers.option_columns(names, by_code, available) + by_name  # `predict` names its own columns by option


def _ask_for_codes(sheet: Sheet, label: str, values: list[str], options: list[str]) -> DataError:
    named = set(map(headers.key, options))
    is_known = [headers.key(value) in named and not value.isdecimal() for value in values]
    example = shlex.join(
        value if known else f"{value}=NAME" for value, known in zip(values[:20], is_known, strict=False)
    )
    return DataError(
        f"{sheet.name}: {label!r} holds {', '.join(values[:20])}, and the headers name {', '.join(options[:20])}; "
        f"say which is which with --options {example}, or pass --plain if no column belongs to one option"
    )


def _label_values(sheet: Sheet, label: str) -> list[str]:
    cells = sheet.cells(label)
    column = cells.categories()
    if np.isnan(column.values).any():
        cells.fail(first(np.isnan(column.values)), "the label is missing; fill it in or take the row out")
    if len(column.categories) > MAX_OPTIONS:
        raise DataError(f"{sheet.name}: {label!r} has {len(column.categories):,} values, too many to be options")
    return sorted(column.categories, key=lambda name: (len(name) if name.isdecimal() else 0, fold(name)))


def _is_like(value: str, option: str) -> bool:
    holds_it = len(option) > 2 and fold(option) in fold(value)
    return holds_it or SequenceMatcher(None, fold(value), fold(option)).ratio() >= 0.75


def _numbered(values: list[str]) -> dict[str, str]:
    """The values "alt1" and "alt2" may be 1 and 2 in the headers."""
    stems = {value.rstrip(digits) for value in values}
    stem = stems.pop()
    return {} if stems or not stem or stem in values else {value.removeprefix(stem): value for value in values}


def _are_numbered_facts(names: list[str], columns: list[Split], values: list[str]) -> bool:
    """x1, x2 and x3 beside the classes 1, 2 and 3 are three facts. So are they beside x4 and x5."""
    facts = {fold(split.fact) for split in columns}
    numbers = {split.option for name in names for split in headers.splits(name) if fold(split.fact) in facts}
    return len(facts) < 2 or numbers != set(values)


def _plain_rows(sheet: Sheet, names: list[str], label: str, values: list[str], is_choice: bool) -> Wide:
    """Unless the headers look like a wide table's, and only the label's words for its options are unknown."""
    options, facts = headers.likely_options(names, len(values))
    are_codes = all(map(str.isdecimal, values)) and values != ["0", "1"]
    signs = [is_choice, len(facts) > 1, len(options) == len(values) and (are_codes or is_choice)]
    if len(options) > 1 and (sum(signs) > 1 or any(map(headers.is_availability, facts))):
        raise _ask_for_codes(sheet, label, values, options)
    return Wide(values, {}, {})


def _from_label(sheet: Sheet, layout: Layout, names: list[str], label: str) -> Wide:
    values = _label_values(sheet, label)
    are_codes = all(value.lstrip("-").isdecimal() for value in values)
    is_choice = bool(layout.chosen) or "cho" in fold(label)
    codes = _numbered(values) if is_choice and not _columns(names, values, {}, layout) else {}
    columns = _columns(names, values, codes, layout)
    if not columns:
        return _plain_rows(sheet, names, label, values, is_choice)
    if are_codes and not is_choice and _are_numbered_facts(names, columns, values):
        return Wide(values, {}, {})
    further = headers.further_options(names, columns)
    matched = [value for value in values if any(split.option == value for split in columns)]
    others = [value for value in values if value not in matched]  # an option with no facts, such as "none"
    misspelt = any(_is_like(value, option) for value in others for option in matched)
    if (others and (further or are_codes or misspelt)) or (codes and further):
        raise _ask_for_codes(sheet, label, values, [*matched, *further])
    options = [*values, *further]
    return Wide(options, headers.as_grid(_columns(names, options, codes, layout)), codes)


def _from_label_columns(sheet: Sheet, layout: Layout, names: list[str]) -> Wide:
    """Where the label has a column for each option, such as chosen_bus and chosen_car."""
    named = layout.named_label()
    for label in [named[1]] if named else [*LABEL_NAMES, "choice"]:
        options = [split.option for name in names for split in headers.splits(name) if fold(split.fact) == fold(label)]
        if len(options) > 1:
            return Wide(options, headers.as_grid(_columns(names, options, {}, layout)), {})
    if named:
        sheet.require(named[1], f"--{named[0]}")
    raise no_label(sheet)


def _refuse_lost_columns(sheet: Sheet, wide: Wide, trained: dict[str, list[str]], layout: Layout) -> None:
    """An option may lack a fact, so a misspelt header would otherwise pass for that."""
    for option in wide.options:
        found = set(map(fold, wide.facts_of(option)))
        for fact in trained.get(option, ()):
            if fold(fact) not in found and (layout.is_fact(fact) or headers.is_availability(fact)):
                raise DataError(
                    f"{sheet.name}: no column holds {fact!r} for {option!r}, as one did in training; add it"
                )


def _from_model(sheet: Sheet, layout: Layout, names: list[str]) -> Wide:
    assert layout.schema
    trained = layout.remembered.get("wide", {})
    options = list(trained) or [
        name for fact in layout.schema.facts if fact.source == "name" for name in fact.categories
    ]
    codes = layout.remembered.get("codes", {})
    if trained and not any(trained.values()):
        return Wide(options, {}, codes)
    columns = _columns(names, options, codes, layout)
    if not options or (not columns and any(fact.source == "option" for fact in layout.schema.facts)):
        problem = "there is no column of options, and no header names an option of the model and one of its facts"
        hint = suggest(layout.remembered.get("option", "option"), sheet.columns)
        raise DataError(f"{sheet.name}: {problem}; name that column with --option ({hint})")
    present = {split.option for split in columns}
    # An option that had columns in training, and has none here, is not on offer.
    offered = [option for option in options if not columns or option in present or trained.get(option) == []]
    offered += headers.further_options(names, columns)
    wide = Wide(offered, headers.as_grid(_columns(names, offered, codes, layout)), codes)
    _refuse_lost_columns(sheet, wide, trained, layout)
    sheet.notes += [
        f"{sheet.name} has no column for {name!r}, so it is no option." for name in options if name not in offered
    ]
    return wide


def infer_wide(sheet: Sheet, layout: Layout, label: str | None) -> Wide:
    """`label` is the column that says which option was chosen, if there is one."""
    known = [fold(fact.name).removeprefix(SHARED_PREFIX) for fact in layout.schema.facts] if layout.schema else []
    known += map(fold, layout.schema.ignored if layout.schema else ())
    others = {*known, *layout.keep, *layout.ignore, *map(fold, layout.names_for("group") + layout.names_for("weight"))}
    names = [] if layout.plain else [name for name in sheet.columns if name != label and fold(name) not in others]
    if layout.options:
        options = list(dict.fromkeys(layout.options.values()))
        codes = {code: name for code, name in layout.options.items() if code != name}
        columns = _columns(names, options, codes, layout)
        wide = Wide(options, headers.as_grid(columns), codes)
        forgotten = headers.further_options(names, columns)
        if forgotten and len(wide.grid) > 1:
            fix = "add it, or leave its columns out with --ignore"
            raise DataError(
                f"{sheet.name}: {shown(forgotten[0])} has an option's columns but is not in --options; {fix}"
            )
        _refuse_lost_columns(sheet, wide, layout.remembered.get("wide", {}), layout)
    elif layout.schema:
        wide = _from_model(sheet, layout, names)
    else:
        wide = _from_label(sheet, layout, names, label) if label else _from_label_columns(sheet, layout, names)
    if not wide.options:
        raise DataError(f"{sheet.name}: the model knows no options by name; list them with --options")
    if not wide.grid and len(wide.options) > MOST_INPUTS_A_CATEGORY:
        limit = f"past the limit of {MOST_INPUTS_A_CATEGORY} for plain rows"
        raise DataError(f"{sheet.name}: the label's {len(wide.options):,} values are {limit}; merge the rare ones")
    return wide
