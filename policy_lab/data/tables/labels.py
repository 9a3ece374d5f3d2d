"""Finds a table's label, reads its marks, and checks the labels and weights of tables and logs alike."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from policy_lab.data.decisions import DataError, Floats, Integers, fitted_temperature
from policy_lab.data.tables.cells import NO, YES, Cells, first
from policy_lab.data.tables.files.sheet import Sheet
from policy_lab.data.tables.layout import OUTCOME, REVIEWED, Layout
from policy_lab.data.tables.names import look_up
from policy_lab.data.tables.records import Records
from structured_policy import fold, shown

LABEL_NAMES = ("chosen", "value", "probability", "relevance")  # columns that are labels by their name alone
CHOICE_NAMES = ("chosen", "choice", "label", "class", "target")  # columns that may say what was chosen
GRADED = ("clicks", "relevance")
MAX_GRADE = 30
_SUM_TOLERANCE = 0.05  # probabilities are often rounded


class Label(NamedTuple):
    kind: str  # "chosen", "value", "probability", "clicks", "relevance" or "reviewed"
    header: str


def is_label_name(name: str) -> bool:
    """Whether a column of this name is a label, or was added by `predict`."""
    return fold(name) in LABEL_NAMES[:3] or fold(name).endswith(("model_probability", "probability_after"))


def _kind(flag: str, name: str) -> str:
    if flag != "label":
        return flag
    return fold(name) if fold(name) in (*LABEL_NAMES, REVIEWED) else "chosen"


def find_label(sheet: Sheet, layout: Layout) -> Label | None:
    """A file that `review` wrote is read by its reviewed marks alone. In any other, `reviewed` may be a fact."""
    reviewed = None if layout.is_fact(REVIEWED) else sheet.find(REVIEWED)
    if reviewed and sheet.find(f"{OUTCOME}.recorded"):
        return Label(REVIEWED, reviewed)
    if named := layout.named_label():
        flag, name = named
        return Label(_kind(flag, name), sheet.require(name, f"--{flag}"))
    usual = [("label", name) for name in (*LABEL_NAMES, *CHOICE_NAMES[1:3], REVIEWED) if not layout.is_spoken_for(name)]
    for flag, name in filter(None, [layout.remembered_label(), *usual]):
        if header := sheet.find(name):
            return Label(_kind(flag, name), header)
    return None


def no_label(sheet: Sheet) -> DataError:
    headers = ", ".join([header for header in sheet.columns if not header.startswith("(")][:20])
    flags = "--chosen, --value, --probability, --clicks, --relevance or --label"
    return DataError(f"{sheet.name}: there is no label column; name one with {flags} (the columns: {headers})")


def read_marks(cells: Cells, option_cells: Cells, ids: Integers) -> Floats:
    """1 where a row is marked, with a yes or with its own option's name. Another option's name is a no."""
    codes, marks = cells.names()
    options, names = option_cells.names()
    words = [*map(fold, marks), ""]  # the last stands for an empty cell, whose code is -1
    named = np.append(look_up(marks, names), -1)
    yes = np.isin(words, YES)
    is_flag = yes | np.isin(words, (*NO, "", "na", "n/a", "nan", "null", ".", "-"))
    unclear = ((named < 0) & ~is_flag)[codes]
    if unclear.any():
        row = first(unclear)
        cells.fail(row, f"expected true or false, or an option's name; got {shown(marks[codes[row]])}")
    as_names = ((named[codes] == options) & (options >= 0)) | ((named < 0) & yes)[codes]
    # Options may be called 0 and 1, or yes and no. The reading that marks one option in more decisions is meant.
    readings = [yes[codes], as_names] if is_flag.all() else [as_names]
    return max(readings, key=lambda marked: int((np.bincount(ids, marked) == 1).sum())).astype(np.float64)


def read_clicks(cells: Cells) -> Floats:
    """1 for a yes or for any number of clicks."""
    counts = np.nan_to_num((cells.booleans() if cells.is_boolean() else cells.numbers()).values)
    cells.refuse(counts < 0, "true or false, or a number of clicks")
    return (counts > 0).astype(np.float64)


def _check_chosen(records: Records, labels: Floats) -> None:
    each = records.decisions
    marks = each.spread(each.each(np.add, labels))
    hint = "mark one, or name the column with --clicks if any number may be chosen"
    records.fail_at(marks == 0, lambda _: f"this decision has no chosen option; {hint}")
    records.fail_at((marks > 1) & (labels > 0), lambda row: f"this decision has {marks[row]:g} chosen options; {hint}")


def _probabilities(records: Records, labels: Floats) -> Floats:
    each = records.decisions
    records.fail_at(labels < 0, lambda row: f"expected a probability from 0 to 1, got {labels[row]:g}")
    sums = each.spread(each.each(np.add, labels))
    wrong = np.abs(sums - 1) > _SUM_TOLERANCE
    records.fail_at(wrong, lambda row: f"this decision's probabilities sum to {sums[row]:g}, not 1")
    return labels / sums


def _gains(records: Records, grades: Floats) -> Floats:
    """Each option's share of its decision's gain, as NDCG counts it."""
    each = records.decisions
    records.fail_at(
        (grades < 0) | (grades > MAX_GRADE),
        lambda row: f"expected a grade from 0 to {MAX_GRADE}, got {grades[row]:g}; other scores go with --value",
    )
    gains = np.exp2(grades) - 1
    return gains / each.spread(each.each(np.add, gains))


def set_labels(records: Records, kind: str, labels: Floats) -> None:
    """Checks labels of any kind, and stores them in the records' decisions."""
    records.fail_at(np.isnan(labels), lambda _: f"the {kind} is missing")
    if kind == "value":
        valued = replace(records.decisions, labels=labels)
        records.decisions = replace(valued, temperature=fitted_temperature(valued))
    elif kind in GRADED:
        records.decisions = replace(records.decisions, labels=_gains(records, labels), grades=labels)
    elif kind == "probability":
        records.decisions = replace(records.decisions, labels=_probabilities(records, labels))
    else:
        _check_chosen(records, labels)
        records.decisions = replace(records.decisions, labels=labels)


def skipped_note(name: str, kind: str, used: int, skipped: int, how_to_review: str) -> list[str]:
    """Tells of the decisions that have no label to learn from: unreviewed ones, and those with no click."""
    if kind == REVIEWED and not used:
        raise DataError(f"{name}: nothing is reviewed yet; {how_to_review}")
    if kind == REVIEWED:
        return [f"{name}: using the {used:,} reviewed decisions of {used + skipped:,}"]
    lacks = "no click" if kind == "clicks" else "no grade above 0"
    if not used:
        raise DataError(f"{name}: every decision has {lacks}, so there is nothing to learn or to score")
    note = f"{name}: {skipped:,} of {used + skipped:,} decisions have {lacks}. They rank nothing, and are left out."
    return [note] if skipped else []


def set_weights(records: Records, name: str, per_row: Floats) -> None:
    records.fail_at(~(per_row >= 0), lambda _: f"the weight {name!r} must be a number, 0 or more")
    records.fail_at(records.varies(per_row), lambda _: f"the weight {name!r} must be the same for a whole decision")
    if not per_row.any():
        raise DataError(f"{records.name}: every weight in {name!r} is 0")
    records.decisions = replace(records.decisions, weights=per_row[records.decisions.starts])
    records.to_remember["weight"] = name
