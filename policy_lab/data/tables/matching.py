"""Reads a table's facts as a model knows them. A table may have further columns."""

from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Floats, Objects
from policy_lab.data.tables import codes
from policy_lab.data.tables.cells import Cells, Column, Place, first
from policy_lab.data.tables.layout import OBJECTS, Layout
from policy_lab.data.tables.names import look_up
from policy_lab.data.tables.records import Records
from structured_policy import SHARED_PREFIX, Fact, Schema, fold, shown, suggest


def _recoded(fact: Fact, column: Column, what: str, place: Place) -> Floats:
    """From the column's own categories to the model's."""
    known = np.append(look_up(column.categories, fact.categories), np.nan)
    values = known[np.nan_to_num(column.values, nan=-1).astype(np.int64)]
    if fact.source == "name" and not fact.required:
        return np.where(values < 0, np.nan, values)
    if (values < 0).any():
        row = first(values < 0)
        name = column.categories[int(column.values[row])]
        raise DataError(
            f"{place(row)}: {what} {shown(name)} was not seen in training; {suggest(name, fact.categories)}"
        )
    return values


def _read_fact(fact: Fact, cells: Cells, missing: list[float], place: Place) -> Floats:
    if fact.type == "category":
        gaps = [name for name in codes.listed(tuple(missing)).split() if name not in fact.categories]
        values = _recoded(fact, cells.categories(fact.categories).without(gaps), f"the {fact.name!r}", place)
    else:
        values = cells.read("boolean" if cells.guess_type() == "boolean" else fact.type).values
        values = np.where(np.isin(values, missing), np.nan, values) if missing else values
    if fact.required and not fact.nullable and np.isnan(values).any():
        raise DataError(
            f"{place(first(np.isnan(values)))}: {fact.name!r} is empty, which the model never saw; fill it in"
        )
    if fact.minimum is not None and (values < fact.minimum).any():
        raise DataError(f"{place(first(values < fact.minimum))}: {fact.name!r} must be {fact.minimum:g} or more")
    return values


def _check_unit(cells: Cells, values: Floats, trained: str) -> None:
    """12% is not 12, and euros are not dollars. A bare number is taken to be in the model's unit."""
    differs = cells.unit not in ("", trained) and bool(trained or not cells.is_money)
    if differs:
        cells.refuse(
            np.abs(values) > 0, f"a number in {trained}" if trained else "a bare number", ", unlike in training"
        )
    elif trained == "%" and not cells.unit and cells.is_text:
        cells.refuse(np.abs(values) > 1, "a percentage with its % sign", ", unlike in training")


def _fact_values(records: Records, layout: Layout, fact: Fact, header: str | None) -> Floats:
    each = records.decisions
    if fact.source == "name":
        return _recoded(fact, Column("category", each.options * 1.0, each.option_names), "the option", records.place)
    if header is None:
        raise DataError(
            f"{records.name}: the model's fact {fact.name!r} is missing; {suggest(fact.name, records.facts)}"
        )
    missing = [*layout.remembered.get("missing", {}).get(fact.name, ()), *layout.missing]
    cells = records.facts.pop(header)
    values = _read_fact(fact, cells, missing, records.cell_place)
    _check_unit(cells, values, layout.remembered.get("units", {}).get(fact.name, ""))
    may_hold_codes = fact.type == "number" and fold(fact.name) not in layout.remembered.get("number", ())
    doubtful = codes.missing_codes(values).sure if may_hold_codes else ()
    if doubtful:
        records.notes.append(codes.doubt(header, doubtful))
    values = records.in_order(Column(fact.type, values)).values
    if fact.source == "shared":
        records.fail_at(records.varies(values), lambda _: f"{header!r} must be the same for all options of a decision")
    return values


def _objects(records: Records, schema: Schema) -> Objects | None:
    if not schema.object_facts:
        return None
    if records.objects is None:
        raise DataError(f"{records.name}: the model reads objects; add a column {OBJECTS!r} that holds their JSON list")
    given = {fold(name): cells for name, cells in records.objects.facts.items()}
    rows = np.full((records.objects.counts.sum(), len(schema.object_facts)), np.nan)
    for column, fact in enumerate(schema.object_facts):
        if cells := given.pop(fold(fact.name), None):
            rows[:, column] = _read_fact(fact, cells, [], cells.place)
        elif fact.required and len(rows):
            raise DataError(f"{records.name}: the objects lack the model's fact {fact.name!r}; add it")
    for name in given.keys() - set(map(fold, schema.ignored)):
        known = [fact.name for fact in schema.object_facts]
        raise DataError(f"{records.name}: the objects have the unknown fact {name!r}; {suggest(name, known)}")
    return Objects(schema.object_facts, rows, records.objects.counts)


def under_schema(records: Records, layout: Layout) -> Decisions:
    """The decisions with the facts of the layout's model."""
    schema = layout.schema
    assert schema
    if records.decisions.facts:  # a log's requests were read by the schema itself
        return records.decisions
    headers = {fold(header): header for header in records.facts}
    rows = np.empty((len(records.order), len(schema.facts)))
    for column, fact in enumerate(schema.facts):
        key = fold(fact.name)
        header = headers.get(key) or headers.get(key.removeprefix(SHARED_PREFIX))
        rows[:, column] = _fact_values(records, layout, fact, header if header in records.facts else None)
    records.left_out |= dict.fromkeys(records.facts, "not a fact of the model")
    return replace(records.decisions, facts=schema.facts, rows=rows, objects=_objects(records, schema))
