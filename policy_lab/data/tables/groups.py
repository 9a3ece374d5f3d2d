"""Finds the column that says whose decision each is, so that one person's decisions stay in one split."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import Integers
from policy_lab.data.tables.cells import Cells
from policy_lab.data.tables.ids import id_codes, is_id_name, run_starts
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.records import Records
from structured_policy import fold

FEWEST_GROUPS = 5  # with fewer, holding one out would cost too much of the data
_FEWEST_WITHOUT_ID = 10  # a "customer" or "session" with fewer values may be a category
_FEWEST_UNNAMED = 20

_WHO = (
    "person|user|respondent|resp|subject|subj|participant|customer|shopper|client|individual|indiv|patient|visitor"
    "|player|panelist|session|episode"
)
_ALSO_WITH_ID = "household|hh|family|member|account|student|driver|traveller|traveler|panel|game|match|visit|group|p|u|"
_is_who = re.compile(rf"(.*\.)?({_WHO})").fullmatch
_is_whose_id = re.compile(
    rf"(.*[\W_])?({_WHO}|{_ALSO_WITH_ID[:-1]})[\W_]?(id|uuid|guid|no|nr|key)|id[\W_]?({_WHO}|{_ALSO_WITH_ID})"
    r"|(outcome\.)?seed"
).fullmatch


def names_a_person(name: str) -> bool:
    """Or a session, an episode or the like."""
    return bool(_is_who(fold(name)) or _is_whose_id(fold(name)))


def _looks_like_ids(cells: Cells) -> bool:
    """Whether it is text such as "R017"."""
    sample = [cell for cell in cells.cells[:50].to_pylist() if cell] if cells.is_text else []
    is_id = re.compile(r"(?=.*[A-Za-z])(?=.*\d)[\w-]+").fullmatch
    return bool(sample) and all(map(is_id, sample)) and cells.guess_type() == "category"


def _groups_in(records: Records, name: str, cells: Cells) -> Integers | None:
    """Each decision's group, if the column looks like one of groups."""
    is_person = names_a_person(name)
    if cells.cells.type.num_fields or not (is_person or is_id_name(name) or _looks_like_ids(cells)):
        return None
    codes = id_codes(cells)[records.order]
    if records.varies(codes).any():
        return None
    groups = codes[records.decisions.starts]
    unknown = groups < 0
    count = len(np.unique(groups[~unknown]))
    if is_id_name(name) or _is_whose_id(fold(name)):
        fewest = FEWEST_GROUPS
    else:
        fewest = _FEWEST_WITHOUT_ID if is_person else _FEWEST_UNNAMED
    if not fewest <= count < (~unknown).sum() or unknown.mean() > 0.5:
        return None
    # Any other id, such as a question's, may come round again for each person. A group's decisions lie together.
    runs = min(len(run_starts(groups)), len(run_starts(groups[np.argsort(records.positions())])))
    if not is_person and runs > 1.2 * count + unknown.sum():
        return None
    return np.where(unknown, groups.max() + np.cumsum(unknown), groups)


def set_group(records: Records, name: str, groups: Integers) -> None:
    records.decisions = replace(records.decisions, groups=groups)
    records.grouped = True
    records.to_remember["group"] = name
    records.facts.pop(name, None)
    records.left_out[name] = "the group"


def announce_group(records: Records, name: str) -> None:
    count = len(np.unique(records.decisions.groups))
    records.notes.append(
        f"{name!r} is taken for the group: the decisions of each of its {count:,} values stay in one split. "
        f"--group names another column, and --keep {name} makes it a fact."
    )


def detect_group(records: Records, layout: Layout, others: Mapping[str, Cells]) -> None:
    """Looks among the facts and `others`. A person comes before any other id, and larger groups before smaller."""
    found = {
        name: groups
        for name, cells in {**records.facts, **others}.items()
        if not layout.is_spoken_for(name) and (groups := _groups_in(records, name, cells)) is not None
    }
    if found:
        name = min(found, key=lambda each: (not names_a_person(each), len(np.unique(found[each]))))
        set_group(records, name, found[name])
        announce_group(records, name)
