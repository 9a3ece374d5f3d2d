"""Infers a schema from a user's own decisions."""

import re
from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.inputs import MOST_INPUTS_A_CATEGORY, infer_inputs
from policy_lab.data.tables.cells import Column, first
from policy_lab.data.tables.layout import Layout
from policy_lab.data.tables.leaks import LeakTest
from policy_lab.data.tables.records import Records
from structured_policy import SHARED_PREFIX, Fact, Schema, fold, shown

MAX_CATEGORIES = 10_000
_FEWEST_REPEATS = 5  # names recur if each is seen so often on average

_is_id_name = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|timestamp)$|(^|\.)(index|row|ts|unnamed: \d+|__index_level_\d+__)$"
    r"|(created|updated|logged|sent|received)_at$)|[a-z](Id|ID)$"
).search
_is_date = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?([T ].*)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}( .*)?|\d\d? \w{3,9} \d{4}"
).fullmatch


def _reason_to_leave_out(records: Records, name: str, column: Column, shared: bool) -> str | None:
    values = column.values[records.decisions.starts] if shared else column.values
    filled = values[~np.isnan(values)]
    if column.type == "number":
        in_file = column.values[np.argsort(records.order)]
        steps = np.diff(in_file)
        counts_up = len(filled) > 50 and np.isin(steps, (0, 1)).all() and steps.sum() == len(filled) - 1
        return "a row number" if counts_up else None
    if column.type != "category":
        return None
    if all(map(_is_date, column.categories[:100])):
        return "a date"
    words = [len(text.split()) for text in column.categories[:1000]]
    rarely_repeats = len(column.categories) > max(len(filled) / 2, 8) or len(column.categories) > MAX_CATEGORIES
    if (rarely_repeats and np.median(words) > 1) or np.median(words) > 8:
        row = first(~np.isnan(column.values))
        raise DataError(
            f"{records.place(row)}: {name!r} holds text like {shown(column.categories[int(column.values[row])])}, "
            f"and free text is not a fact; turn it into numbers or categories, or pass --ignore {name}"
        )
    return "an id" if rarely_repeats else None


def _refuse_stray_punctuation(records: Records, column: Column) -> None:
    """Otherwise "train." would silently become a category of its own beside "train"."""
    known = {fold(name): name for name in column.categories}
    for code, name in enumerate(column.categories):
        if (bare := fold(name).rstrip(".,;:!")) != fold(name) and bare in known:
            place = records.place(first(column.values == code))
            raise DataError(f"{place}: {shown(name)} looks like a slip for {shown(known[bare])}; spell them alike")


def _name_column(records: Records) -> tuple[Fact, Column] | None:
    each = records.decisions
    names = each.option_names
    if len(names) < 2 or (records.facts and len(each.options) < _FEWEST_REPEATS * len(names)):
        return None
    values = each.options.astype(np.float64)
    _refuse_stray_punctuation(records, Column("category", values, names))
    closed = len(names) <= MOST_INPUTS_A_CATEGORY
    if not closed:  # a catalogue: only its commonest names are inputs, and new ones may come
        common = np.sort(np.argsort(-np.bincount(each.options), kind="stable")[:MOST_INPUTS_A_CATEGORY])
        if np.isin(each.options, common).mean() < 0.5:
            return None
        values = np.where(np.isin(each.options, common), np.searchsorted(common, each.options), np.nan)
        names = tuple(names[index] for index in common)
    title = "option name" if "option" in map(fold, records.facts) else "option"
    return Fact(title, "name", "category", required=closed, categories=names), Column("category", values, names)


def infer_schema(records: Records, layout: Layout) -> tuple[Schema, Decisions]:
    """Also notes in `records.left_out` each column that is no fact, and why."""
    leaks, found = LeakTest(records.decisions), []
    for name in [
        name for name in records.facts if _is_id_name(name) and fold(name) not in (*layout.keep, *layout.category)
    ]:
        del records.facts[name]
        records.left_out[name] = "an id"
    named = _name_column(records)
    for name in sorted(records.facts, key=fold):
        trusted, coded = fold(name) in layout.keep, fold(name) in layout.category
        column = records.take_column(name, "category" if coded else records.facts[name].guess_type())
        absent = np.isnan(column.values)
        shared = records.sources[name] == "shared" if records.sources else not records.varies(column.values).any()
        reason = "empty" if absent.all() else "constant" if np.ptp(column.values) == 0 else None
        if reason := reason or (None if trusted or coded else _reason_to_leave_out(records, name, column, shared)):
            records.left_out[name] = reason
            continue
        if shared and fold(name) == "options":
            raise DataError(f"{records.name}: a request keeps its options under {name!r}; rename that column")
        _refuse_stray_punctuation(records, column)
        if len(column.categories) > MAX_CATEGORIES:
            raise DataError(f"{records.name}: {name!r} is past the limit of {MAX_CATEGORIES:,} categories")
        if not trusted and leaks.gives_away(column, shared):
            raise DataError(
                f"{records.name}: {name!r} gives the label away; leave it out with --ignore {name}, "
                f"or pass --keep {name} if it is known before the choice is made"
            )
        fact = Fact(name, "shared" if shared else "option", column.type, not absent.any(), categories=column.categories)
        found.append((fact, column))
    if not named and not any(fact.source == "option" for fact, _ in found):
        raise DataError(f"{records.name}: nothing tells the options apart; give them facts, or names that recur")

    found = [named, *found] if named else found
    facts = tuple(fact for fact, _ in found)
    ignored = sorted({name.removeprefix(SHARED_PREFIX) if records.sources else name for name in records.left_out})
    rows = np.empty((len(records.order), len(facts)), order="F")
    for index in range(len(facts)):
        rows[:, index] = found.pop(0)[1].values
    decisions = replace(records.decisions, facts=facts, rows=rows)
    return Schema(facts, infer_inputs(decisions), ignored), decisions
