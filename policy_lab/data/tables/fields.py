"""Packs the facts of JSON values into columns: a million requests would not fit as Python objects."""

import math
from array import array
from collections.abc import Iterator
from typing import Any, TypeGuard

import numpy as np
import pyarrow as pa

from policy_lab.data.decisions import DataError, Integers
from policy_lab.data.tables.cells import Cells, Place
from policy_lab.data.tables.files.sheet import MAX_COLUMNS, filled
from policy_lab.data.tables.layout import OBJECTS, Layout
from policy_lab.data.tables.records import ObjectCells, Records
from structured_policy import MAX_OBJECTS, fold, located, parse_json, shown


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


class Field:
    """The values of one fact."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.kind: type | None = None
        self._values = array("d")
        self._texts: dict[str, int] = {}

    def put(self, row: int, value: Any) -> None:
        if value is None:
            return
        kind = float if type(value) is int else type(value)
        if kind is not (self.kind or kind):
            expected = {float: "a number", bool: "true or false", str: "text"}[self.kind or kind]
            raise DataError(f"{self.name}: expected {expected}, as on earlier lines, got {shown(value)}")
        if kind not in (bool, str) and not (kind is float and abs(value) < 1e300):
            raise DataError(f"{self.name}: expected a finite number, got {shown(value)}")
        gap = row - len(self._values)
        if gap < 0:
            raise DataError(f"{self.name}: it is given twice; keep one")
        if gap:
            self._values.extend(array("d", [math.nan]) * gap)
        self.kind = kind
        self._values.append(self._texts.setdefault(value, len(self._texts)) if kind is str else value)

    def take_cells(self, length: int, place: Place, repeats: Integers | None = None) -> Cells:
        """`length` values, each repeated so often. The field is empty afterwards."""
        values = np.full(length, np.nan)
        values[: len(self._values)] = self._values
        del self._values[:]
        if repeats is not None:
            values = np.repeat(values, repeats)
        absent = np.isnan(values)
        if self.kind is str:
            texts = pa.array([text.encode(errors="replace") for text in self._texts], pa.string())
            cells = texts.take(pa.array(np.nan_to_num(values).astype(int), mask=absent))
        else:
            cells = pa.array(values != 0 if self.kind is bool else values, mask=absent)
        name = self.name
        return Cells(name, cells, lambda row: f"{place(row)}, field {name!r}", typed=True)


class Fields:
    """The facts of one source: of states, of options or of objects."""

    def __init__(self, ignore: tuple[str, ...] = ()) -> None:
        self.ignore = ignore
        self.by_key: dict[str, Field] = {}

    def put(self, row: int, given: Any) -> None:
        fields = self.by_key
        for name, value in flatten(given, self.ignore):
            field = fields.get(name) or fields.get(fold(name))
            if field is None:
                if len(fields) >= MAX_COLUMNS:
                    raise DataError(f"there are over {MAX_COLUMNS:,} different facts; leave some out with --ignore")
                field = fields[fold(name)] = Field(name)
            field.put(row, value)

    def take_cells(self, length: int, place: Place, repeats: Integers | None = None) -> dict[str, Cells]:
        """A field that only ever stood for an absent nested object is none of them."""
        return {
            field.name: field.take_cells(length, place, repeats)
            for key, field in self.by_key.items()
            if field.kind or not any(other.startswith(key + ".") for other in self.by_key)
        }


def is_object_list(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return type(value) is list and all(type(each) is dict for each in value)


class ObjectFields:
    """The objects of each decision."""

    def __init__(self, layout: Layout) -> None:
        self.fields = Fields(tuple(name.removeprefix(f"{OBJECTS}.") for name in layout.ignore))
        self.counts = array("q")
        self.total = 0

    def add(self, objects: list[dict[str, Any]]) -> None:
        if len(objects) > MAX_OBJECTS:
            raise DataError(f"{len(objects):,} objects are past the limit of {MAX_OBJECTS:,}")
        for row, facts in enumerate(objects, self.total):
            self.fields.put(row, facts)
        self.counts.append(len(objects))
        self.total += len(objects)

    def take_cells(self, decision_place: Place) -> ObjectCells:
        counts = np.array(self.counts)
        ends = np.cumsum(counts)

        def place(row: int) -> str:
            decision = int(np.searchsorted(ends, row, side="right"))
            return f"{decision_place(decision)}, objects[{row - ends[decision] + counts[decision]}]"

        return ObjectCells(self.fields.take_cells(self.total, place), counts)


def _lists_in(records: Records, cells: Cells) -> Iterator[tuple[int, Any]]:
    """Each decision's list, which stands on any one of its rows, with that row."""
    has_value = filled(cells.cells)
    each = records.decisions
    for start, count in zip(each.starts.tolist(), each.counts.tolist(), strict=True):
        rows = records.order[start : start + count].tolist()
        given = [(row, cells.cells[row].as_py()) for row in rows if has_value[row]]
        row, cell = given[0] if given else (rows[0], [])
        if any(other != cell for _, other in given):
            cells.fail(row, "the rows of this decision hold different objects; keep one list")
        with located(cells.place(row)):
            objects = parse_json(cell) if isinstance(cell, str) else cell
        if not is_object_list(objects):
            cells.fail(row, f"expected a list of objects, got {shown(cell)}")
        yield row, objects


def read_object_column(records: Records, header: str, layout: Layout) -> None:
    """Reads a table's column of objects, if its cells are lists or their JSON, as `review` writes them."""
    cells = records.facts[header]
    if not (cells.cells.type.num_fields or cells.starts_with("[") or (layout.schema and layout.schema.object_facts)):
        return
    del records.facts[header]
    each = records.decisions
    if layout.schema and not layout.schema.object_facts:  # such a model's facts are objects.0.x and so on
        fields = Fields()
        for number, (row, objects) in enumerate(_lists_in(records, cells)):
            with located(cells.place(row)):
                fields.put(number, {header: objects})
        for fact in layout.schema.facts:
            if fold(fact.name).startswith(f"{OBJECTS}."):
                fields.by_key.setdefault(fold(fact.name), Field(fact.name))
        decision_of_row = each.spread(np.arange(len(each)))[np.argsort(records.order)]
        for name, found in fields.take_cells(len(each), cells.place).items():
            records.facts[name] = Cells(name, found.cells.take(decision_of_row), cells.place, typed=True)
        return
    packed = ObjectFields(layout)
    for row, objects in _lists_in(records, cells):
        with located(cells.place(row)):
            packed.add(objects)
    records.objects = packed.take_cells(lambda decision: records.place(each.starts[decision]))
