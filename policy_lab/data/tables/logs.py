"""Reads JSON Lines of labelled requests: a game's logs, recorded play, or calls to a decision server."""

import math
from array import array
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.tables.cells import Cells, encode
from policy_lab.data.tables.layout import OUTCOME, REVIEWED, Layout
from policy_lab.data.tables.records import Records
from policy_lab.data.tables.sheet import MAX_COLUMNS
from policy_lab.outputs import say
from structured_policy import (
    SHARED_PREFIX,
    RequestParts,
    Schema,
    as_object,
    field,
    fold,
    located,
    read_json_lines,
    shown,
    split_request,
    suggest,
)

# Where a line has several labels, the first of these wins.
LABEL_FIELDS = {
    REVIEWED: "chosen",
    "label": "chosen",
    "values": "value",
    "probabilities": "probability",
    "choice": "chosen",
}
_REPLY_FIELDS = ("response", "reply", "answer")


class Line(NamedTuple):
    request: Mapping[str, Any]
    fields: dict[str, Any]  # the line's own fields by folded name, with those of a server's answer


def read_line(value: Any, label: str | None = None) -> Line:
    """Takes a request with its label beside it, or a logged call: {"request": ..., "response": ...}."""
    line = as_object(value, "the line")
    fields = {fold(key): each for key, each in line.items()}
    request = fields["request"] if isinstance(fields.get("request"), dict) and "state" not in fields else line
    reply = next((fields[key] for key in _REPLY_FIELDS if isinstance(fields.get(key), dict)), fields)
    if answers := field(reply, "answers"):
        if len(as_object(answers, "answers")) > 1:
            raise DataError("answers: there are several; a model learns one question, so log one a line")
        reply = as_object(next(iter(answers.values())), "answers")
    fields = {fold(key): each for key, each in reply.items()} | fields
    if field(request, "state") is None:  # a bare state: its label is not one of its facts
        request = {key: each for key, each in request.items() if fold(key) not in (*LABEL_FIELDS, OUTCOME, label)}
    return Line(request, fields)


def flatten(given: Any, ignore: tuple[str, ...] = (), prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested objects and lists as dotted names. What is ignored comes out as null."""
    for key, value in enumerate(given) if isinstance(given, list) else given.items():
        name = f"{prefix}{key}"
        if ignore and fold(name) in ignore:
            yield name, None
        elif isinstance(value, (dict, list)):
            yield from flatten(value, ignore, name + ".") if value else [(name, None)]
        else:
            yield name, value


class _Field:
    """The values of one fact, packed: a million requests would not fit as Python objects."""

    def __init__(self, name: str) -> None:
        self.name, self.values = name, array("d")
        self.kind: type | None = None
        self.texts: dict[str, int] = {}

    def put(self, row: int, value: Any) -> None:
        if value is None:
            return
        kind = float if type(value) is int else type(value)
        if kind is not (self.kind or kind):
            expected = {float: "a number", bool: "true or false", str: "text"}[self.kind or kind]
            raise DataError(f"{self.name}: expected {expected}, as on earlier lines, got {shown(value)}")
        if kind is float and not abs(value) < 1e300:
            raise DataError(f"{self.name}: expected a finite number, got {shown(value)}")
        if (gap := row - len(self.values)) < 0:
            raise DataError(f"{self.name}: it is given twice; keep one")
        if gap:
            self.values.extend(array("d", [math.nan]) * gap)
        self.kind = kind
        self.values.append(self.texts.setdefault(value, len(self.texts)) if kind is str else value)

    def to_arrow(self, length: int, repeats: Any) -> Any:
        values = np.full(length, np.nan)
        values[: len(self.values)] = self.values
        values = values if repeats is None else np.repeat(values, repeats)
        if self.kind is str:
            return pa.array(list(self.texts)).take(pa.array(np.nan_to_num(values).astype(int), mask=np.isnan(values)))
        return pa.array(values != 0 if self.kind is bool else values, mask=np.isnan(values))


def _option_labels(key: str, kind: str, label: Any, options: Mapping[str, Any]) -> list[float]:
    if kind == "chosen" and not isinstance(label, dict):
        if not isinstance(label, (str, int)):
            raise DataError(f"{key}: expected the chosen option's name, got {shown(label)}")
        label = {str(label): 1}
    numbers = {fold(name): number for name, number in as_object(label, key).items()}
    for name, number in numbers.items():
        if name not in options:
            raise DataError(f"{key}: {shown(name)} is not one of the options; {suggest(name, options)}")
        if type(number) not in (int, float) or not abs(number) < 1e300:
            raise DataError(f"{key}.{name}: expected a finite number, got {shown(number)}")
    return [numbers.get(name, math.nan if kind == "value" else 0.0) for name in options]


class _Log:
    def __init__(self, layout: Layout, schema: Schema | None) -> None:
        self.layout, self.schema = layout, schema
        self.ignore = (*layout.ignore, *map(fold, schema.ignored if schema else ()))
        self.facts: dict[str, dict[str, _Field]] = {"shared": {}, "option": {}}
        self.names, self.groups = _Field("options"), _Field(layout.group or "seed")
        self.counts, self.labels, self.line_numbers = array("q"), array("d"), array("q")
        self.label_key, self.kind, self.unreviewed, self.bare = "", "", 0, False

    def _settle_label(self, fields: Mapping[str, Any]) -> None:
        """The first line decides which field is the label."""
        flag, name = self.layout.named_label() or ("label", "")
        if REVIEWED in fields or not name:
            flag, name = (
                "label",
                next((key for key in LABEL_FIELDS if fields.get(key) or key == REVIEWED in fields), ""),
            )
        if not name:
            raise DataError(f"there is no label; add one of {', '.join(LABEL_FIELDS)} or answers, or pass --label")
        self.label_key, self.kind = fold(name), LABEL_FIELDS.get(fold(name), "chosen") if flag == "label" else flag

    def _put(self, source: str, row: int, given: Any) -> None:
        fields = self.facts[source]
        for name, value in flatten(given, self.ignore):
            if (fact := fields.get(name) or fields.get(fold(name))) is None:
                if len(fields) >= MAX_COLUMNS:
                    raise DataError(f"there are over {MAX_COLUMNS:,} different facts; leave some out with --ignore")
                fact = fields[fold(name)] = _Field(name)
            fact.put(row, value)

    def add(self, number: int, value: Any) -> None:
        request, fields = read_line(value, self.label_key or fold((self.layout.named_label() or ("", ""))[1]))
        if not self.label_key:
            self._settle_label(fields)
        if REVIEWED in fields and self.label_key != REVIEWED:
            raise DataError(f"this line has {REVIEWED!r} and the first has not; give every line that field")
        label = fields.get(self.label_key)
        if self.label_key == REVIEWED and not (label.strip() if isinstance(label, str) else label is not None):
            self.unreviewed += 1
            return
        if label is None:
            raise DataError(f"the label {self.label_key!r} is missing; add it or take the line out")
        if self.schema:
            self.schema.read(request)
        parts: RequestParts = split_request(request)
        self.bare |= field(request, "state") is None
        self._add_group(fields, parts)
        self._put("shared", len(self.counts), parts.shared)
        for row, (name, facts) in enumerate(parts.options.values(), len(self.labels)):
            self.names.put(row, name)
            self._put("option", row, {} if facts is None else as_object(facts, f"state.options.{name}"))
        self.labels.extend(_option_labels(self.label_key, self.kind, label, parts.options))
        self.counts.append(len(parts.options))
        self.line_numbers.append(number)

    def _add_group(self, fields: Mapping[str, Any], parts: RequestParts) -> None:
        key = fold(self.groups.name)
        group = fields.get(key)
        if group is None and self.layout.group:
            group = next((value for name, value in flatten(parts.shared) if fold(name) == key), None)
            if group is None and not self.schema:
                raise DataError(f"the group {self.layout.group!r} is missing")
        self.groups.put(len(self.counts), None if group is None else str(group))


_FEWEST_GAMES = 5  # with fewer, holding one out would cost too much of the data


def log_records(path: Path, layout: Layout, schema: Schema | None = None) -> Records:
    """With a `schema`, every request is checked as `predict` would check it."""
    log = _Log(layout, schema)
    for place, value in read_json_lines(path):
        with located(place):
            log.add(int(place.rpartition(" ")[2]) if place != str(path) else 1, value)
    if not log.counts:
        mend = f"nothing is reviewed yet; put the right option's name in {REVIEWED!r}"
        raise DataError(f"{path}: {mend if log.unreviewed else 'the file is empty'}")
    if log.label_key == REVIEWED:
        say(f"{path}: using the {len(log.counts):,} reviewed decisions of {len(log.counts) + log.unreviewed:,}")

    counts, rows = np.array(log.counts), len(log.labels)
    numbers = np.repeat(log.line_numbers, counts)

    def place_of(row: int) -> str:
        return f"{path}, line {numbers[row]}"

    options, names = encode(pa.chunked_array([log.names.to_arrow(rows, None)]))
    groups, group_names = encode(pa.chunked_array([log.groups.to_arrow(len(counts), None)]))
    if (groups < 0).any() or not (layout.group or len(group_names) >= _FEWEST_GAMES):
        groups = np.arange(len(counts))
    decisions = Decisions((), np.empty((rows, 0)), counts, names, options, np.zeros(rows), groups)
    sources: dict[str, str] = {}
    records = Records(str(path), decisions, np.arange(rows), place_of, {}, sources)
    if log.bare:
        records.left_out |= dict.fromkeys({*LABEL_FIELDS, log.label_key}, "a label's name")
    seen = {key for fields in log.facts.values() for key in fields}
    for name in {*layout.ignore, *layout.category, *layout.keep} - seen:
        raise DataError(f"{path}: no request has the fact {name!r}; {suggest(name, seen)}")
    for source, fields in log.facts.items():
        for key, each in list(fields.items()):
            name = SHARED_PREFIX + each.name if source == "shared" and key in log.facts["option"] else each.name
            if key in log.ignore or key == fold(layout.group or ""):
                records.left_out[each.name] = "--ignore" if key in log.ignore else "the group"
            elif each.kind or not any(other.startswith(key + ".") for other in fields):
                cells = each.to_arrow(len(counts), counts) if source == "shared" else each.to_arrow(rows, None)
                records.facts[name], sources[name] = Cells(name, cells, place_of, typed=True), source
            del each.values[:]
    labels = np.array(log.labels)
    records.set_labels("probability" if log.kind == "chosen" else log.kind, labels)
    return records
