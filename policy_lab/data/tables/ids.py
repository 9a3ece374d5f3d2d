"""The ids of decisions and of groups: which rows belong together."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from policy_lab.data.decisions import Integers
from policy_lab.data.tables.cells import NEVER_A_NAME, Cells, first
from policy_lab.data.tables.names import distinct
from structured_policy import shown

is_id_name = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|timestamp)$|^(id[\W_]|chid$|qid$|idcase$)"
    r"|(^|\.)(index|row|rownames|ts|unnamed: \d+|__index_level_\d+__)$"
    r"|(created|updated|logged|sent|received)_at$)|[a-z](Id|ID)$"
).search

_WHOLE_NUMBER = r"^(0|[1-9]\d{0,14})(\.0+)?$"
_GAPS = pa.array([*NEVER_A_NAME, *map(str.upper, NEVER_A_NAME), "NaN", "None"])


def id_codes(cells: Cells) -> Integers:
    """Codes in the ids' own order, so that the order of the rows does not matter; -1 for an empty cell.

    Letter case tells ids apart, and so do zeros in front. 7.0 is 7.
    """
    texts = pc.utf8_trim_whitespace(cells.texts())
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    if pc.all(pc.match_substring_regex(texts, _WHOLE_NUMBER), skip_nulls=False).as_py():
        return np.unique(texts.cast(pa.float64()).to_numpy(), return_inverse=True)[1]
    is_gap = pc.or_(pc.is_in(texts, _GAPS), pc.match_substring_regex(texts, r"^#[A-Z/0]+[!?]$"))  # such as #REF!
    ids, indices = distinct(pc.if_else(is_gap, "", texts))
    ranks = np.argsort(pc.sort_indices(pa.array(ids, pa.string())).to_numpy())
    return (ranks - ("" in ids))[indices]


def required_ids(cells: Cells) -> Integers:
    codes = id_codes(cells)
    if (codes < 0).any():
        cells.fail(first(codes < 0), "the id is empty; fill it in on every row")
    return codes


def refuse_stray_ids(cells: Cells, ids: Integers) -> None:
    """Among numbers, an id of text that only one row has is a slip, which would cut that row off its decision."""
    alone = (np.bincount(ids) == 1)[ids]
    if cells.is_text and 0 < alone.mean() < 0.5:
        is_number = np.asarray(pc.match_substring_regex(cells.cells, r"^\s*\pN+(\.0+)?\s*$"))
        if is_number[~alone].all():
            cells.refuse(~is_number, "a whole number, as the other ids are")


def own_ids(cells: Cells, rows: Integers) -> NDArray[Any]:
    """The ids on these rows, as the file has them."""
    if pa.types.is_integer(cells.cells.type):
        return np.asarray(cells.cells.take(rows))
    texts = pc.utf8_trim_whitespace(cells.texts().take(rows))
    return np.array(texts.to_pylist(), np.dtypes.StringDType())


def paired(outer: Integers, inner: Integers) -> Integers:
    """Codes for pairs of codes, in the order of the outer one."""
    return np.unique(outer.astype(np.int64) * (inner.max() + 1) + inner, return_inverse=True)[1]


def run_starts(codes: Integers) -> Integers:
    """Where each run of equal codes begins."""
    return np.flatnonzero(np.diff(codes, prepend=codes[0] - 1))


def _first_return(ids: Integers) -> int | None:
    """The first row on which an id comes back after another."""
    starts = run_starts(ids)
    is_first = np.zeros(len(starts), bool)
    is_first[np.unique(ids[starts], return_index=True)[1]] = True
    return None if is_first.all() else int(starts[first(~is_first)])


def refuse_reused_ids(cells: Cells, ids: Integers) -> None:
    """Where decisions stand in blocks of rows, an id that comes back may be another decision."""
    row = _first_return(ids)
    single_rows = np.diff(run_starts(ids), append=len(ids)) == 1
    if row is not None and single_rows.mean() < 0.5:  # or else the rows are in another order altogether
        cells.fail(
            row,
            f"the id {shown(cells.cells[row].as_py())} was used further up; if this is the same decision, sort the "
            "rows by id, and if not, give it a new id or name with --group the column within which ids start again",
        )


def refuse_ids_without_group(cells: Cells, ids: Integers, group: str, most_options: int) -> None:
    """For a file that lacks the group within which the model's ids started again: each must be one decision's."""
    row = _first_return(ids)
    problem = "was used further up"
    too_large = (np.bincount(ids) > most_options)[ids]
    if row is None and too_large.any():
        row = first(too_large)
        problem = "has more options than any decision in training"
    if row is not None:
        fix = f"ids started again for each {group!r} in training, so add that column, filled in"
        cells.fail(row, f"the id {shown(cells.cells[row].as_py())} {problem}; {fix}")
