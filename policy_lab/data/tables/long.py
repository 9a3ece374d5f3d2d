"""Reads a long table, which has one row for each option of each decision, into records."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers
from policy_lab.data.tables import labels
from policy_lab.data.tables.cells import first
from policy_lab.data.tables.fields import read_object_column
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.groups import announce_group, detect_group, names_a_person, set_group
from policy_lab.data.tables.ids import (
    id_codes,
    own_ids,
    paired,
    refuse_ids_without_group,
    refuse_reused_ids,
    refuse_stray_ids,
    required_ids,
)
from policy_lab.data.tables.layout import OBJECTS, OUTCOME, REVIEWED, Layout
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.shapes import ADDED, LongTable
from structured_policy import MAX_OPTIONS, fold, shown

Wanted = Literal["labelled", "unreviewed", "all"]


class _Ids(NamedTuple):
    decisions: Integers  # (rows,)
    group: str | None = None  # a header
    start_again: bool = False  # whether the ids of decisions do so in each group


def _one_mark_each(ids: Integers, marks: Floats) -> bool:
    return bool((np.bincount(ids, marks) == 1).all())


def _with_group(sheet: Sheet, ids: Integers, group: str) -> _Ids:
    pairs = paired(required_ids(sheet.cells(group)), ids)
    start_again = bool(pairs.max() > ids.max())
    return _Ids(pairs if start_again else ids, group, start_again)


def _read_labels(table: LongTable, ids: Integers) -> Floats | None:
    if table.label is None:
        return None
    cells = table.sheet.cells(table.label.header)
    if table.label.kind in ("chosen", REVIEWED):
        return labels.read_marks(cells, table.sheet.cells(table.option), ids)
    return labels.read_clicks(cells) if table.label.kind == "clicks" else cells.numbers().values


def _read_ids_and_labels(table: LongTable, layout: Layout) -> tuple[_Ids, Floats | None]:
    sheet = table.sheet
    cells = sheet.cells(table.decision)
    ids = _Ids(required_ids(cells))
    group = sheet.find(*layout.names_for("group")) if layout.schema else sheet.column_for(layout, "group")
    if group and (layout.group or (id_codes(sheet.cells(group)) >= 0).all()):
        ids = _with_group(sheet, ids.decisions, group)
    elif "most_options" in layout.remembered and not table.wide:
        refuse_ids_without_group(cells, ids.decisions, layout.names_for("group")[0], layout.remembered["most_options"])
    values = _read_labels(table, ids.decisions)
    if table.label and table.label.kind == "chosen" and values is not None:
        if _one_mark_each(ids.decisions, values):
            return ids, values  # then no two decisions share an id, however the rows are ordered
        people = [name for name in sheet.columns if names_a_person(name) and not layout.is_spoken_for(name)]
        for person in [] if group else people:
            pairs = paired(id_codes(sheet.cells(person)), ids.decisions)
            marks = _read_labels(table, pairs)
            if marks is not None and _one_mark_each(pairs, marks):
                return _with_group(sheet, ids.decisions, person), marks
        return ids, values  # the wrong number of marks is reported with its row
    refuse_stray_ids(cells, ids.decisions)
    refuse_reused_ids(cells, ids.decisions)
    return ids, values


def _available_rows(table: LongTable, ids: Integers, values: Floats | None) -> np.ndarray:
    sheet = table.sheet
    if table.available is None:
        return np.ones(len(sheet), bool)
    available = sheet.cells(table.available).flags()
    fix = "correct the row" + ("" if table.wide else f", or pass --keep {table.available} if that column is a fact")
    if values is not None and table.label and table.label.kind in ("chosen", "clicks", REVIEWED):
        wrong = (values > 0) & ~available
        if wrong.any():
            name = sheet.cells(table.option).cells[first(wrong)].as_py()
            raise DataError(f"{sheet.place(first(wrong))}: the chosen option {shown(name)} is not available; {fix}")
    empty = (np.bincount(ids, available) == 0)[ids]
    if empty.any():
        raise DataError(f"{sheet.place(first(empty))}: this decision has no available option; {fix}")
    return available


def _labelled_decisions(table: LongTable, ids: Integers, values: Floats, available: np.ndarray) -> np.ndarray:
    """(decisions,): which of them have a label to learn from."""
    assert table.label
    if table.label.kind == REVIEWED:
        return np.bincount(ids, (values > 0) | ~table.sheet.cells(table.label.header).is_blank_or_no()) > 0
    if table.label.kind in labels.GRADED:
        return np.bincount(ids, (values != 0) & available) > 0
    return np.ones(ids.max() + 1, bool)


def _rows_to_keep(
    table: LongTable, layout: Layout, wanted: Wanted, ids: Integers, values: Floats | None
) -> tuple[np.ndarray, list[str]]:
    """The available options of the wanted decisions, and what to say of the others."""
    kept = _available_rows(table, ids, values)
    notes = []
    if table.available and not kept.all() and not layout.schema:
        reason = "a column says so, or all their facts are empty" if table.wide else f"{table.available!r} says so"
        notes.append(f"{(~kept).sum():,} of {len(kept):,} options are unavailable: {reason}.")
    if table.label and values is not None:
        labelled = _labelled_decisions(table, ids, values, kept)
        if wanted == "labelled" and table.label.kind in (REVIEWED, *labels.GRADED):
            how = f"put an x in {table.label.header!r} on each right option"
            notes += labels.skipped_note(table.sheet.name, table.label.kind, labelled.sum(), (~labelled).sum(), how)
        kept &= (labelled if wanted == "labelled" else ~labelled)[ids]
    return kept, notes


def _roles(table: LongTable, layout: Layout, parts: dict[str | None, str]) -> dict[str, str]:
    """Each column that is no fact, and why."""
    sheet = table.sheet
    for flag in ("ignore", "category", "number", "keep"):
        for name in getattr(layout, flag):
            sheet.require(name, f"--{flag}")
    roles = {}
    for header in sheet.columns:
        name = fold(header)
        if header in parts:
            roles[header] = parts[header]
        elif name in layout.ignore:
            roles[header] = "--ignore"
        elif name.startswith(f"{OUTCOME}.") and table.label and table.label.kind == REVIEWED:
            roles[header] = "shown for review"
        elif labels.is_label_name(name) and not layout.is_fact(name):
            roles[header] = "a label's name"
        elif table.wide and name == fold(layout.names_for("decision", "decision", "(none)")[0]):
            roles[header] = "the decision's id"
    return roles


def _check_options(records: Records) -> None:
    each = records.decisions
    names = each.option_names
    records.fail_at(each.options < 0, lambda _: "the option has no name; each row below the header is one option")
    limit = f"this decision is past the limit of {MAX_OPTIONS:,} options"
    records.fail_at(each.spread(each.counts > MAX_OPTIONS), lambda _: limit)
    keys = each.spread(np.arange(len(each))) * len(names) + each.options
    repeated = np.ones(len(keys), bool)
    repeated[np.unique(keys, return_index=True)[1]] = False
    fix = "keep one, or pass --group if decision ids start again in each episode"
    records.fail_at(repeated, lambda row: f"the option {shown(names[each.options[row]])} is repeated; {fix}")


def _unlabelled_records(table: LongTable, ids: Integers, roles: dict[str, str]) -> Records:
    sheet = table.sheet
    order = np.argsort(ids, kind="stable")
    counts = np.bincount(ids)
    counts = counts[counts > 0]
    options, names = sheet.cells(table.option).names()
    decisions = Decisions(
        facts=(),
        rows=np.empty((len(order), 0)),
        counts=counts,
        option_names=names,
        options=options[order],
        labels=np.zeros(len(order)),
        groups=np.arange(len(counts)),
        ids=own_ids(sheet.cells(table.decision), order[np.cumsum(counts) - counts]),
    )
    facts = {header: sheet.cells(header) for header in sheet.columns if header not in roles}
    left_out = {header: role for header, role in roles.items() if header not in ADDED}
    place = replace(sheet, columns={}).place
    records = Records(sheet.name, decisions, order, place, facts, left_out=left_out, notes=list(sheet.notes))
    _check_options(records)
    return records


def _remember_layout(records: Records, table: LongTable, layout: Layout, ids: _Ids) -> None:
    if table.wide:
        parts = {**table.wide.to_remember(), "decision": layout.decision, "available": layout.available}
        if not layout.schema:
            records.notes.append(table.wide.describe())
    else:
        parts = {
            "decision": table.decision,
            "option": None if table.option in ADDED else table.option,
            "available": table.available,
        }
        if ids.start_again:  # a later file without the group shows merged decisions by their size
            parts["most_options"] = int(np.bincount(ids.decisions).max())
    if table.label and table.label.kind != REVIEWED:
        parts[table.label.kind] = table.label.header
    parts["decimal"] = table.sheet.decimal
    records.to_remember |= {part: value for part, value in parts.items() if value}


def table_records(table: LongTable, layout: Layout, wanted: Wanted) -> tuple[Records, Integers] | None:
    """The records, and the table's row for each of their rows. None if no decision is of the wanted kind."""
    if wanted != "all" and table.label is None:
        raise labels.no_label(table.sheet)
    ids, values = _read_ids_and_labels(table, layout)
    kept, notes = _rows_to_keep(table, layout, wanted, ids.decisions, values)
    if not kept.any():
        return None
    table = table._replace(sheet=table.sheet.only(kept))
    sheet = table.sheet

    weight = sheet.column_for(layout, "weight")
    parts: dict[str | None, str] = {
        ids.group: "the group",
        weight: "the weight",
        table.available: "availability",
        table.label.header if table.label else None: "the label",
        table.decision: "the decision's id",
        table.option: "the option's name",
    }
    records = _unlabelled_records(table, ids.decisions[kept], _roles(table, layout, parts))
    _remember_layout(records, table, layout, ids)
    records.notes += notes
    if wanted == "labelled" and table.label and values is not None:
        labels.set_labels(records, table.label.kind, values[kept][records.order])
    if weight:
        labels.set_weights(records, weight, sheet.cells(weight).numbers().values[records.order])
    if ids.group:
        set_group(records, ids.group, id_codes(sheet.cells(ids.group))[records.order[records.decisions.starts]])
        if not layout.names_for("group"):
            announce_group(records, ids.group)
    elif wanted == "labelled":
        seed = sheet.find(f"{OUTCOME}.seed")
        detect_group(records, layout, {seed: sheet.cells(seed)} if seed else {})
    objects = sheet.find(OBJECTS)
    if objects in records.facts:
        read_object_column(records, objects, layout)
    return records, np.flatnonzero(kept)[records.order]
