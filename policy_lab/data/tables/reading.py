"""One way in for every file of a user's own decisions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import DataError, Decisions, Integers
from policy_lab.data.tables.from_table import table_records
from policy_lab.data.tables.infer import infer_schema
from policy_lab.data.tables.layout import Layout, is_table
from policy_lab.data.tables.logs import log_records, read_line
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.sheet import read_sheet
from structured_policy import Policy, Schema, fold, read_json_lines


def fact_names(schema: Schema | None) -> frozenset[str]:
    return frozenset(fold(fact.name) for fact in schema.facts) if schema else frozenset()


def read_records(path: Path, layout: Layout, schema: Schema | None = None) -> Records:
    if is_table(path):
        sheet = read_sheet(path, layout)
        records = table_records(sheet, layout, needed=fact_names(schema))
        sheet.columns = {}
        pa.default_memory_pool().release_unused()
        return records
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".gz", ".zip"):
        raise DataError(f"{path}: cannot read {path.suffix} files; save it as CSV, Parquet or JSON Lines")
    return log_records(path, layout, schema)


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


def is_source(data: object) -> bool:
    """Whether `data` is a user's table or log, as against a data set's folder or hub id."""
    return Path(str(data)).is_file()


def read_labelled(source: Any, flags: Mapping[str, Any], model: Policy | None = None) -> Labelled:
    """Reads under the schema of `model`, or else infers one. `flags` are the fields of `Layout`."""
    layout = Layout.from_flags(flags, model.about.get("columns") if model else None)
    records = read_records(Path(source), layout, model.schema if model else None)
    schema, decisions = (model.schema, records.under(model.schema)) if model else infer_schema(records, layout)
    left_out = records.left_out | dict.fromkeys(records.facts, "not a fact of the model")
    positions = records.order[decisions.starts].argsort().argsort()
    grouped = len(set(decisions.groups.tolist())) < len(decisions)
    return Labelled(records.name, schema, decisions, positions, grouped, left_out, (), layout.remembered())


def read_unreviewed(source: Any, flags: Mapping[str, Any], model: Policy) -> Decisions | None:
    """The decisions of a review file that nobody has marked, with labels of 0. None if there are no such decisions."""
    layout = Layout.from_flags(flags, model.about.get("columns"))
    if is_table(source):
        sheet = read_sheet(Path(source), layout)
        if not (header := sheet.find("reviewed")):
            return None
        records = table_records(sheet, layout, labelled=False, needed=fact_names(model.schema))
        marked = np.array([bool(str(cell or "").strip()) for cell in sheet.columns[header].to_pylist()])
        decisions = records.under(model.schema)
        unmarked = np.flatnonzero(~decisions.each(np.logical_or, marked[records.order]))
        return decisions.take(unmarked) if len(unmarked) else None
    lines = [read_line(value) for _, value in read_json_lines(source)]
    asked = [model.schema.read(line.request) for line in lines if not line.fields.get("reviewed", True)]
    if not asked:
        return None
    names, options = np.unique([name for each in asked for name in each.names], return_inverse=True)
    rows = np.array([row for each in asked for row in each.rows])
    counts = np.array([len(each.names) for each in asked])
    labels = np.zeros(len(rows))
    return Decisions(model.schema.facts, rows, counts, tuple(names.tolist()), options, labels, np.arange(len(asked)))
