"""Reads a table with one row for each option of each decision."""

import numpy as np
import pyarrow.compute as pc

from policy_lab.data.decisions import DataError, Decisions, Floats, Integers
from policy_lab.data.tables.cells import NO, YES, encode, first
from policy_lab.data.tables.layout import OUTCOME, REVIEWED, Layout
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.sheet import Sheet
from policy_lab.outputs import say
from structured_policy import fold, shown

_LABEL_COLUMNS = (REVIEWED, "chosen", "value", "probability")


def _ids(sheet: Sheet, header: str) -> Integers:
    """Codes in the ids' own order, so that the order of the rows does not matter."""
    cells = sheet.cells(header)
    if pc.all(
        pc.match_substring_regex(cells.cells.cast("string"), r"^\s*\d{1,15}(\.0+)?\s*$"), skip_nulls=False
    ).as_py():
        whole = pc.utf8_trim_whitespace(cells.cells.cast("string")).cast("float64").to_numpy()
        # "01" and "1" are told apart unless a spreadsheet has plainly rewritten them all.
        if not pc.any(pc.match_substring_regex(cells.cells.cast("string"), r"^\s*0\d")).as_py():
            return np.unique(whole, return_inverse=True)[1]
    codes, _ = encode(cells.cells)
    if (codes < 0).any():
        cells.fail(first(codes < 0), "the id is empty; fill it in on every row")
    return codes.astype(np.int64)


def _find_label(sheet: Sheet, layout: Layout) -> tuple[str, str]:
    """The label's kind and column. A file for review is read by its reviewed marks alone."""
    if header := sheet.find(REVIEWED):
        return REVIEWED, header
    if named := layout.named_label():
        flag, name = named
        kind = flag if flag != "label" else fold(name) if fold(name) in _LABEL_COLUMNS else "chosen"
        return kind, sheet.require(name, f"--{flag}")
    for kind in _LABEL_COLUMNS:
        if (header := sheet.find(kind)) and kind not in layout.ignore:
            return kind, header
    raise DataError(
        f"{sheet.name}: there is no label column; name one with --chosen, --value or --probability "
        f"(the columns: {', '.join(list(sheet.columns)[:20])})"
    )


def _marks(sheet: Sheet, header: str, option_header: str) -> Floats:
    """1 where a row is marked, with a yes or with its own option's name. Another option's name is a no."""
    (codes, marks), (options, names) = encode(sheet.columns[header]), encode(sheet.columns[option_header])
    words, known = [*map(fold, marks), ""], {fold(name): code for code, name in enumerate(names)}
    if set(words) <= {*YES, *NO, ""}:
        return np.isin(words, YES)[codes].astype(np.float64)
    named = np.array([known.get(word, -2) for word in words])
    if (unclear := ((named < 0) & ~np.isin(words, (*YES, *NO, "")))[codes]).any():
        row = first(unclear)
        sheet.cells(header).fail(row, f"expected true or false, or an option's name; got {shown(marks[codes[row]])}")
    return ((named[codes] == options) | ((named < 0) & np.isin(words, YES))[codes]).astype(np.float64)


def table_records(
    sheet: Sheet, layout: Layout, *, labelled: bool = True, needed: frozenset[str] = frozenset()
) -> Records:
    """`needed` are the folded names of a model's facts, which stay facts whatever they are called."""
    roles = {sheet.require(layout.decision, "--decision"): "the decision's id"}
    ids, option_header = _ids(sheet, next(iter(roles))), sheet.require(layout.option, "--option")
    roles[option_header] = "the option's name"
    groups = ids
    if layout.group and (sheet.find(layout.group) or not needed):
        roles[header := sheet.require(layout.group, "--group")] = "the group"
        groups = _ids(sheet, header)
        ids = np.unique(groups * (ids.max() + 1) + ids, return_inverse=True)[1]
    order = np.argsort(ids, kind="stable")

    kind, header = _find_label(sheet, layout) if labelled else ("", "")
    if kind == REVIEWED:
        labels = _marks(sheet, header, option_header)
        answered, words = encode(sheet.columns[header])
        reviewed = np.bincount(ids, ~np.isin([*map(fold, words), ""], (*NO, ""))[answered]) > 0
        if not reviewed.any():
            raise DataError(f"{sheet.name}: nothing is reviewed yet; put an x in {header!r} on each right option")
        say(f"{sheet.name}: using the {reviewed.sum():,} reviewed decisions of {len(reviewed):,}")
        order = order[reviewed[ids[order]]]
        roles |= {name: "shown for review" for name in sheet.columns if fold(name).startswith(f"{OUTCOME}.")}
    elif labelled:
        labels = _marks(sheet, header, option_header) if kind == "chosen" else sheet.cells(header).numbers().values
    others = [sheet.find(name) for name in _LABEL_COLUMNS if name not in (*layout.keep, *needed)]
    roles = dict.fromkeys(filter(None, others), "a label's name") | roles | ({header: "the label"} if labelled else {})
    for flag in ("ignore", "category", "keep"):
        for name in getattr(layout, flag):
            header = sheet.require(name, f"--{flag}")
            if flag == "ignore":
                roles.setdefault(header, "--ignore")

    counts = np.bincount(ids[order])
    counts = counts[counts > 0]
    options, names = encode(sheet.columns[option_header])
    starts, nothing = np.cumsum(counts) - counts, np.empty((len(order), 0))
    decisions = Decisions((), nothing, counts, names, options[order], np.zeros(len(order)), groups[order[starts]])
    facts = {name: sheet.cells(name) for name in sheet.columns if name not in roles}
    records = Records(sheet.name, decisions, order, sheet.place, facts, left_out=roles)
    records.check_options()
    if labelled:
        records.set_labels("chosen" if kind == REVIEWED else kind, labels[order])
    return records
