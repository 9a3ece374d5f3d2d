"""Asks what if: changes a fact, such as cost × 1.1, and gives each option's share before and after."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Floats
from policy_lab.data.tables import headers, numerals
from policy_lab.data.tables.cells import NO, YES
from policy_lab.data.tables.names import look_up
from policy_lab.outputs import text_table
from structured_policy import Fact, fold, shown, suggest

Changes = str | Iterable[str]

_FORMS = "expected a change like 'cost*1.1', 'cost+10%', 'cost[car]-2' or 'rain=true'"
_MOST_SHOWN = 50


def _find_target(decisions: Decisions, name: str) -> tuple[int, int | None] | None:
    """The fact's column, and the one option that is meant: from `cost`, `cost[car]` or a header like `CAR_COST`."""
    columns = {fold(fact.name): column for column, fact in enumerate(decisions.facts) if fact.source != "name"}
    if fold(name) in columns:
        return columns[fold(name)], None
    readings = [(split.fact, split.option) for split in headers.splits(name)]
    if bracketed := re.fullmatch(r"(.+?)\[(.+)\]", name):
        readings.insert(0, (bracketed[1], bracketed[2]))
    keys = [headers.key(option) for option in decisions.option_names]
    for fact, option in [reading for reading in readings if fold(reading[0]) in columns]:
        index = int(look_up([option], decisions.option_names)[0])
        if index >= 0 or headers.key(option) in keys:
            return columns[fold(fact)], index if index >= 0 else keys.index(headers.key(option))
        if bracketed:
            raise DataError(f"--change: no option {option!r}; {suggest(option, decisions.option_names)}")
    return None


def _new_value(fact: Fact, text: str) -> float:
    if fact.type == "boolean":
        if fold(text) not in (*YES, *NO):
            raise DataError(f"--change: {fact.name!r} is true or false, not {shown(text)}")
        return float(fold(text) in YES)
    index = look_up([text], fact.categories)[0]
    if index < 0:
        raise DataError(f"--change: {shown(text)} is no value of {fact.name!r}; {suggest(text, fact.categories)}")
    return float(index)


def _operation(fact: Fact, operator: str, text: str) -> Callable[[Floats], Floats]:
    if fact.type != "number":
        if operator != "=":
            raise DataError(f"--change: {fact.name!r} is a {fact.type}, so it can only be set, with =")
        return lambda values: np.full_like(values, _new_value(fact, text))
    number = numerals.parse(fold(text), ".")
    if number is None or "," in text or not abs(number.value) < 1e30 or (operator == "/" and not number.value):
        raise DataError(f"--change: {shown(text)} is not a number that can stand there; {_FORMS}")
    amount = -number.value if operator == "-" else number.value
    if operator == "=":
        return lambda values: np.full_like(values, amount)
    if operator in "+-":
        return (lambda values: values * (1 + amount)) if number.unit == "%" else (lambda values: values + amount)
    return (lambda values: values / amount) if operator == "/" else (lambda values: values * amount)


def _apply(decisions: Decisions, change: str) -> None:
    # A name may hold a dash or a slash, so each sign is tried as the operator.
    for sign in re.finditer(r"([*×/+-])=?|=| x ", change):
        target = _find_target(decisions, change[: sign.start()].strip())
        if target:
            break
    else:
        name = re.split(r"[*×/+=\[-]", change)[0].strip()
        known = [fact.name for fact in decisions.facts if fact.source != "name"]
        hint = _FORMS if name == change.strip() else f"no such fact; {suggest(name, known)}"
        raise DataError(f"--change {shown(change)}: {hint}")
    column, option = target
    fact = decisions.facts[column]
    if option is not None and fact.source == "shared":
        raise DataError(f"--change: all options share {fact.name!r}, so it cannot change for one alone")
    rows = slice(None) if option is None else decisions.options == option
    operation = _operation(fact, sign[1] or sign[0].strip(), change[sign.end() :].strip())
    decisions.rows[rows, column] = operation(decisions.rows[rows, column])


def as_changes(changes: Changes) -> list[str]:
    return [changes] if isinstance(changes, str) else list(changes)


def changed(decisions: Decisions, changes: Changes) -> Decisions:
    """The decisions after each change in turn. A missing value stays missing, unless it is set."""
    copy = replace(decisions, rows=decisions.rows.astype(np.float64))
    for change in as_changes(changes):
        _apply(copy, change)
    return copy


def shares(decisions: Decisions, **probabilities: Floats) -> dict[str, dict[str, float]]:
    """Each option's mean probability over the decisions, by their weights, under each of the given names."""
    weights = np.ones(len(decisions)) if decisions.weights is None else decisions.weights
    per_row = decisions.spread(weights / weights.sum())
    names = decisions.option_names
    means = {key: np.bincount(decisions.options, values * per_row, len(names)) for key, values in probabilities.items()}
    return {name: {key: float(mean[index]) for key, mean in means.items()} for index, name in enumerate(names)}


def describe_shares(found: Mapping[str, Mapping[str, Any]]) -> str:
    """Of many options, those whose share moves most."""
    moves = {name: share["after"] - share["before"] for name, share in found.items()}
    most = set(sorted(moves, key=lambda name: -abs(moves[name]))[:_MOST_SHOWN])
    rows = [
        [name, *(f"{value:.1%}" for value in share.values()), f"{100 * moves[name]:+.1f}"]
        for name, share in found.items()
        if name in most
    ]
    return text_table(("share", *next(iter(found.values())), "points"), rows)
