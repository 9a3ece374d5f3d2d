"""The one way in for a user's own decisions: a table, a log or a DataFrame."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from policy_lab.data.decisions import Decisions, Integers
from policy_lab.data.tables.files.kinds import Kind, is_frame, kind_of
from policy_lab.data.tables.files.opening import read_sheet
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.infer import infer_schema
from policy_lab.data.tables.layout import LABEL_FLAGS, REVIEWED, Layout
from policy_lab.data.tables.logs import log_records
from policy_lab.data.tables.long import Wanted, table_records
from policy_lab.data.tables.matching import under_schema
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.shapes import as_long
from structured_policy import Policy, Schema


@dataclass(frozen=True)
class Labelled:
    """A user's labelled decisions, and what reading them found out."""

    name: str  # the source, for messages
    schema: Schema
    decisions: Decisions  # in the order of their ids, so that the order of a table's rows changes nothing
    positions: Integers  # (decisions,): 0 for the first decision of the file, 1 for the next
    grouped: bool  # whether `decisions.groups` are people or episodes; otherwise each decision is its own group
    left_out: Mapping[str, str]  # each column that is no fact, and why
    notes: tuple[str, ...]  # lines for the user: the layout that was inferred, and doubts
    columns: Mapping[str, Any]  # for the model to remember, as `about["columns"]`


@dataclass(frozen=True)
class Unlabelled:
    """A table's decisions under a model's schema, and where each of their rows came from."""

    sheet: Sheet  # as it was read
    decisions: Decisions
    positions: Integers  # as in `Labelled`
    wide_options: list[str]  # if each of the sheet's rows is a decision, its options; and else none
    cells: Integers  # (rows,): each one's row of the sheet, or its index in an array (the sheet's rows, `wide_options`)
    notes: tuple[str, ...]


def is_source(data: object) -> bool:
    """Whether `data` is a user's table, log or DataFrame, as against a data set's folder or hub id."""
    return is_frame(data) or (isinstance(data, (str, os.PathLike)) and Path(data).expanduser().is_file())


def _read_records(source: Any, layout: Layout, wanted: Wanted) -> Records | None:
    if not is_frame(source):
        path = Path(source).expanduser()
        if kind_of(path) is Kind.JSON:
            return log_records(path, layout, unreviewed=wanted == "unreviewed")
    table = as_long(read_sheet(source, layout), layout, labelled=True)
    if wanted == "unreviewed" and not (table.label and table.label.kind == REVIEWED):
        return None
    found = table_records(table, layout, wanted)
    return found[0] if found else None


def _to_remember(records: Records, layout: Layout) -> dict[str, Any]:
    """A model that is continued keeps what it knew, except where this file says otherwise."""
    new = records.to_remember | ({"number": list(layout.number)} if layout.number else {})
    has_label = any(flag in new for flag in LABEL_FLAGS)
    return {part: value for part, value in layout.remembered.items() if not (has_label and part in LABEL_FLAGS)} | new


def read_labelled(source: Any, flags: Mapping[str, Any], model: Policy | None = None) -> Labelled:
    """Reads under the schema of `model`, or else infers one. `flags` are the fields of `Layout`."""
    layout = Layout.from_flags(flags, model)
    records = _read_records(source, layout, "labelled")
    assert records
    schema, decisions = (model.schema, under_schema(records, layout)) if model else infer_schema(records, layout)
    return Labelled(
        name=records.name,
        schema=schema,
        decisions=decisions,
        positions=records.positions(),
        grouped=records.grouped,
        left_out=records.left_out,
        notes=tuple(records.notes),
        columns=_to_remember(records, layout),
    )


def read_unreviewed(source: Any, flags: Mapping[str, Any], model: Policy) -> Decisions | None:
    """The decisions of a review file that nobody has marked, with labels of 0. None if there are no such decisions."""
    layout = Layout.from_flags(flags, model)
    records = _read_records(source, layout, "unreviewed")
    return under_schema(records, layout) if records else None


def read_unlabelled(source: Any, flags: Mapping[str, Any], model: Policy) -> Unlabelled:
    """Every decision of a table, whether it has a label or not."""
    layout = Layout.from_flags(flags, model)
    sheet = read_sheet(source, layout)
    table = as_long(sheet, layout, labelled=False)
    found = table_records(table, layout, "all")
    assert found
    records, cells = found
    decisions = under_schema(records, layout)
    options = table.wide.options if table.wide else []
    return Unlabelled(sheet, decisions, records.positions(), options, cells, tuple(records.notes))
