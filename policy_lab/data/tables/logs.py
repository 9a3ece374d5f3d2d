"""Reads a log of labelled requests into records: a game's logs, recorded play, or calls to a decision server."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Objects
from policy_lab.data.tables import labels
from policy_lab.data.tables.cells import Place
from policy_lab.data.tables.fields import Field, Fields, ObjectFields, flatten, is_object_list
from policy_lab.data.tables.files.json_values import read_entries
from policy_lab.data.tables.groups import detect_group, names_a_person, set_group
from policy_lab.data.tables.ids import id_codes
from policy_lab.data.tables.layout import OBJECTS, OUTCOME, REVIEWED, Layout
from policy_lab.data.tables.names import look_up
from policy_lab.data.tables.records import Records
from structured_policy import (
    SHARED_PREFIX,
    RequestParts,
    Schema,
    as_object,
    field,
    fold,
    located,
    shown,
    split_request,
    suggest,
)

# Each field's kind of label. Where a line has several, the first of these wins.
LABEL_FIELDS = {
    "label": "chosen",
    "values": "value",
    "probabilities": "probability",
    "choice": "chosen",
    "chosen": "chosen",
    "relevance": "relevance",
    REVIEWED: REVIEWED,
}
_NEVER_FACTS = ("label", "values", "probabilities", "choice", OUTCOME)  # in a bare state
_REPLY_FIELDS = ("response", "reply", "answer")


class Line(NamedTuple):
    request: Mapping[str, Any]
    fields: dict[str, Any]  # the line's own fields by folded name, with those of a server's answer
    is_bare: bool  # whether the request is a state alone, in which the label stands among the facts

    def without(self, *names: str) -> Mapping[str, Any]:
        """The request, without the fields that are no facts."""
        if not self.is_bare:
            return self.request
        return {key: value for key, value in self.request.items() if fold(key) not in (*_NEVER_FACTS, *names)}


def read_line(value: Any) -> Line:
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
    return Line(request, fields, not isinstance(field(request, "state"), (dict, str)))


def _is_blank(value: Any) -> bool:
    return value is None or value in ({}, []) or (isinstance(value, str) and not value.strip())


def _is_for_review(line: Line, layout: Layout) -> bool:
    """Whether `reviewed` is empty or names an option, as against a flag or a date of the user's own."""
    if REVIEWED not in line.fields or layout.is_fact(REVIEWED):
        return False
    mark = line.fields[REVIEWED]
    if OUTCOME in line.fields or _is_blank(mark):
        return True
    return not isinstance(mark, bool) and fold(str(mark)) in split_request(line.without()).options


def _find_label(line: Line, layout: Layout) -> labels.Label:
    """The first line decides which field is the label."""
    if _is_for_review(line, layout):
        return labels.Label(REVIEWED, REVIEWED)
    found = layout.named_label()
    remembered = layout.remembered_label()
    if not found and remembered and fold(remembered[1]) in line.fields:
        found = remembered
    found = found or next((("label", key) for key in LABEL_FIELDS if not _is_blank(line.fields.get(key))), None)
    if found is None:
        raise DataError(
            "there is no label; add one of label, values, probabilities, choice or answers, or pass --label"
        )
    flag, name = found
    return labels.Label(LABEL_FIELDS.get(fold(name), "chosen") if flag == "label" else flag, fold(name))


def _option_labels(label: labels.Label, given: Any, options: Mapping[str, Any]) -> list[float]:
    key = label.header
    if label.kind in ("chosen", "clicks", REVIEWED) and not isinstance(given, dict):
        names = given if label.kind == "clicks" and isinstance(given, list) else [given]
        if not all(isinstance(name, (str, int, float)) for name in names):
            raise DataError(f"{key}: expected the chosen option's name, got {shown(given)}; a list goes with --clicks")
        given = dict.fromkeys(map(str, names), 1)
    numbers = {}
    for name, number in as_object(given, key).items():
        option = fold(name)
        if option not in options:
            index = look_up([name], list(options))[0]
            if index < 0:
                raise DataError(f"{key}: {shown(name)} is not one of the options; {suggest(name, options)}")
            option = list(options)[index]
        if type(number) not in (int, float) or not abs(number) < 1e300:
            raise DataError(f"{key}.{name}: expected a finite number, got {shown(number)}")
        numbers[option] = float(number > 0) if label.kind == "clicks" else number
    return [numbers.get(name, math.nan if label.kind == "value" else 0.0) for name in options]


class _NewFacts:
    """Collects the facts of a log that no model has read yet."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.shared = Fields(layout.ignore)
        self.option = Fields(layout.ignore)
        self.objects = ObjectFields(layout)
        self.rows = 0
        self.saw_objects = False

    def add(self, _request: Any, parts: RequestParts) -> None:
        shared = parts.shared
        objects = None if OBJECTS in self.layout.ignore else field(shared, OBJECTS)
        if is_object_list(objects):
            self.saw_objects = True
            shared = {key: value for key, value in shared.items() if fold(key) != OBJECTS}
        self.shared.put(len(self.objects.counts), shared)
        self.objects.add(objects if is_object_list(objects) else [])
        for name, facts in parts.options.values():
            self.option.put(self.rows, {} if facts is None else as_object(facts, f"state.options.{name}"))
            self.rows += 1

    def _check_flags(self, name: str) -> None:
        of_objects = self.objects.fields.by_key
        seen = {*self.shared.by_key, *self.option.by_key, *of_objects, *(f"{OBJECTS}.{key}" for key in of_objects)}
        layout = self.layout
        for fact in {*layout.ignore, *layout.category, *layout.number, *layout.keep} - seen:
            raise DataError(f"{name}: no request has the fact {fact!r}; {suggest(fact, seen)}")

    def store(self, records: Records) -> None:
        self._check_flags(records.name)
        each = records.decisions
        if self.objects.total:
            if any(field.kind for key, field in self.shared.by_key.items() if key.partition(".")[0] == OBJECTS):
                raise DataError(
                    f"{records.name}: {OBJECTS!r} is a list of objects on some lines only; make it one on all"
                )
            self.shared.by_key.pop(OBJECTS, None)  # null, on the lines that have none
            records.objects = self.objects.take_cells(lambda decision: records.place(each.starts[decision]))
        elif self.saw_objects:
            self.shared.by_key.setdefault(OBJECTS, Field(OBJECTS))
        found = {
            "shared": self.shared.take_cells(len(each), records.cell_place, each.counts),
            "option": self.option.take_cells(self.rows, records.cell_place),
        }
        sources: dict[str, str] = {}
        records.sources = sources
        for source, facts in found.items():
            for name, cells in facts.items():
                if fold(name) in self.layout.ignore:
                    records.left_out[name] = "--ignore"
                else:
                    title = SHARED_PREFIX + name if source == "shared" and fold(name) in self.option.by_key else name
                    records.facts[title] = cells
                    sources[title] = source


class _KnownFacts:
    """Collects a log's facts under a model's schema. Each request is checked as `predict` would check it."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.rows = array("d")
        self.objects = array("d")
        self.object_counts = array("q")

    def add(self, request: Any, parts: RequestParts) -> None:
        question = self.schema.read(request)
        row_of = {key: row for row, key in enumerate(sorted(parts.options))}
        self.rows.frombytes(question.rows[[row_of[key] for key in parts.options]].tobytes())
        self.objects.frombytes(question.objects.tobytes())
        self.object_counts.append(len(question.objects))

    def store(self, records: Records) -> None:
        schema = self.schema
        rows = np.frombuffer(self.rows).reshape(len(records.order), len(schema.facts))
        records.decisions = replace(records.decisions, facts=schema.facts, rows=rows)
        if schema.object_facts:
            objects = np.array(self.objects).reshape(-1, len(schema.object_facts))
            seen = Objects(schema.object_facts, objects, np.array(self.object_counts))
            records.decisions = replace(records.decisions, objects=seen)


class _Log:
    def __init__(self, layout: Layout, unreviewed: bool) -> None:
        self.layout = layout
        self.unreviewed = unreviewed  # whether those decisions are wanted, instead of the labelled ones
        self.label: labels.Label | None = None
        self.facts = _KnownFacts(layout.schema) if layout.schema else _NewFacts(layout)
        self.named = {part: names[0] for part in ("group", "weight") if (names := layout.names_for(part))}
        self.asides: dict[str, Field] = {}  # the group, the weight, and fields that may be the group
        self.names = Field("options")
        self.counts = array("q")
        self.labels = array("d")
        self.line_numbers = array("q")
        self.skipped = 0
        self.has_bare_states = False

    def _labels_of(self, line: Line, parts: RequestParts) -> list[float] | None:
        """None for a decision that is skipped."""
        assert self.label
        given = line.fields.get(self.label.header)
        if self.label.kind == REVIEWED:
            if _is_blank(given):
                return [0.0] * len(parts.options) if self.unreviewed else None
            return None if self.unreviewed else _option_labels(self.label, given, parts.options)
        if REVIEWED in line.fields and OUTCOME in line.fields:
            raise DataError(f"this line has {REVIEWED!r} and the first has not; give every line that field")
        if given is None and self.label.kind != "clicks":
            raise DataError(f"the label {self.label.header!r} is missing; add it or take the line out")
        found = _option_labels(self.label, [] if given is None else given, parts.options)
        return found if any(found) or self.label.kind not in labels.GRADED else None

    def _put_aside(self, line: Line, parts: RequestParts) -> None:
        found = {} if line.is_bare else {key: value for key, value in line.fields.items() if names_a_person(key)}
        for part, name in self.named.items():
            value = line.fields.get(fold(name))
            if value is None:
                value = next((value for key, value in flatten(parts.shared) if fold(key) == fold(name)), None)
            if value is None and getattr(self.layout, part) and not (part == "group" and self.layout.schema):
                raise DataError(f"the {part} {name!r} is missing")
            found[name] = value
        for name, value in found.items():
            if name not in self.asides:
                self.asides[name] = Field(name)
            is_text = value is not None and name != self.named.get("weight")
            self.asides[name].put(len(self.counts), str(value) if is_text else value)

    def add(self, number: int, line: Line) -> None:
        self.label = self.label or _find_label(line, self.layout)
        request = line.without(self.label.header)
        parts = split_request(request)
        found = self._labels_of(line, parts)
        if found is None:
            self.skipped += 1
            return
        self.has_bare_states |= line.is_bare
        self._put_aside(line, parts)
        self.facts.add(request, parts)
        for row, (name, _) in enumerate(parts.options.values(), len(self.labels)):
            self.names.put(row, name)
        self.labels.extend(found)
        self.counts.append(len(found))
        self.line_numbers.append(number)

    def _store_asides(self, records: Records, place: Place) -> None:
        each = records.decisions
        asides = {name: aside.take_cells(len(each), place, each.counts) for name, aside in self.asides.items()}
        weight = self.named.get("weight")
        if weight and self.asides[weight].kind:
            labels.set_weights(records, weight, asides[weight].numbers().values)
            records.left_out[weight] = "the weight"
        group = self.named.get("group")
        groups = id_codes(asides[group])[each.starts] if group else None
        if group and groups is not None and groups.min() >= 0:
            set_group(records, group, groups)
        self.facts.store(records)
        for name in [name for name in records.facts if fold(name) in map(fold, self.named.values())]:
            records.left_out[name] = "the group" if fold(name) == fold(group or "") else "the weight"
            del records.facts[name]
        if not records.grouped:
            detect_group(records, self.layout, {name: cells for name, cells in asides.items() if name != weight})

    def records(self, name: str) -> Records:
        assert self.label
        counts = np.array(self.counts)
        lines = np.array(self.line_numbers)
        ends = np.cumsum(counts)
        share_lines = bool((np.diff(lines) == 0).any())

        def place(row: int) -> str:
            decision = np.searchsorted(ends, row, side="right")
            return f"{name}, line {lines[decision]}" + f", decision {decision + 1}" * share_lines

        rows = len(self.labels)
        options, names = self.names.take_cells(rows, place).names()
        ids = np.arange(len(counts)) + 1 if share_lines else lines
        groups = np.arange(len(counts))
        decisions = Decisions((), np.empty((rows, 0)), counts, names, options, np.zeros(rows), groups, ids=ids)
        records = Records(name, decisions, np.arange(rows), place, {})
        if self.has_bare_states:
            records.left_out |= dict.fromkeys(sorted({*_NEVER_FACTS, self.label.header}), "a label's name")
        if not self.unreviewed:
            kind = "probability" if self.label.kind in ("chosen", REVIEWED) else self.label.kind
            labels.set_labels(records, kind, np.array(self.labels))
        if self.layout.named_label() and self.label.kind != REVIEWED:
            records.to_remember[self.label.kind] = self.label.header
        self._store_asides(records, place)
        return records


def log_records(path: Path, layout: Layout, *, unreviewed: bool = False) -> Records | None:
    """The labelled decisions, or else those of a review file that nobody has marked: None if there are none."""
    for flag in ("decision", "option", "available", "options", "plain", "missing", "sheet"):
        if getattr(layout, flag):
            raise DataError(f"{path}: --{flag} goes with a table, and this is a log")
    log = _Log(layout, unreviewed)
    for number, value in read_entries(path):
        with located(f"{path}, line {number}"):
            line = read_line(value)
            if unreviewed and not (log.label or _is_for_review(line, layout)):
                return None
            log.add(number, line)
    if log.label is None:
        raise DataError(f"{path}: the file is empty")
    if unreviewed:
        return log.records(str(path)) if log.counts else None
    how = f"put the right option's name in {REVIEWED!r}"
    may_skip = log.label.kind in (REVIEWED, *labels.GRADED)
    notes = labels.skipped_note(str(path), log.label.kind, len(log.counts), log.skipped, how) if may_skip else []
    records = log.records(str(path))
    records.notes += notes
    return records
