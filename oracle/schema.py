"""Declares a game's facts, and turns rows of raw facts back into a request's state."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.errors import GameError
from structured_policy import Fact, Input, Schema, fold, shown

Array = NDArray[np.float64]
Span = tuple[float, float] | type[bool]
Spans = Mapping[str, Span]

# Where a game declares its options' names, its first fact is the name, as an index into them in alphabetical order.
NAME_COLUMN = 0


def name_fact(options: Iterable[str]) -> Fact:
    return Fact("option", "name", "category", categories=tuple(sorted(options, key=fold)))


def name_inputs(options: Iterable[str]) -> list[Input]:
    return [Input(f"is_{name}", "option", transform="equals", category=name) for name in options]


def declared_names(schema: Schema) -> tuple[str, ...]:
    """Empty for a game that names its options as it goes."""
    first = schema.facts[NAME_COLUMN]
    return first.categories if first.source == "name" else ()


def _declared(source: str, spans: Spans | None) -> tuple[list[Fact], list[Input]]:
    facts, inputs = [], []
    for name, span in (spans or {}).items():
        if span is bool:
            facts.append(Fact(name, source, "boolean"))
            inputs.append(Input(name, name, center=0.5, scale=0.5))
        elif isinstance(span, (tuple, list)) and len(span) == 2 and span[0] < span[1]:
            low, high = span
            facts.append(Fact(name, source))
            inputs.append(Input(name, name, low, high, (low + high) / 2, (high - low) / 2))
        else:
            raise GameError(f"the fact {name!r}: expected bool, or its range as (low, high); got {shown(span)}")
    return facts, inputs


def declare(
    options: Iterable[str] = (),
    *,
    each: Spans | None = None,
    shared: Spans | None = None,
    objects: Spans | None = None,
) -> Schema:
    """A game's schema, from its options' names, and the facts of `each` option, the `shared` ones and its `objects`'.

    A fact is `bool` or a number's (low, high). Options with no facts of their own are told apart by name.
    Options with facts need not be named here.
    """
    names = list(options or ())
    if not names and not each:
        raise GameError("nothing tells the options apart; declare their names, or the facts of each")
    shared_facts, shared_inputs = _declared("shared", shared)
    option_facts, option_inputs = _declared("option", each)
    object_facts, object_inputs = _declared("object", objects)
    facts = ([name_fact(names)] if names else []) + shared_facts + option_facts
    inputs = shared_inputs + (option_inputs or name_inputs(names))
    return Schema(facts, inputs, object_facts=object_facts, object_inputs=object_inputs)


def _json_value(fact: Fact, value: float) -> Any:
    if math.isnan(value):
        return None
    if fact.type == "number":
        return int(value) if value.is_integer() else value
    return bool(value) if fact.type == "boolean" else fact.categories[int(value)]


def _json_facts(facts: Sequence[Fact], row: Sequence[float], source: str) -> dict[str, Any]:
    return {
        fact.name: _json_value(fact, value)
        for fact, value in zip(facts, row, strict=True)
        if fact.source == source and (fact.required or not math.isnan(value))
    }


def as_state(schema: Schema, rows: Array, names: Sequence[str] = (), objects: Array | None = None) -> dict[str, Any]:
    """Raw facts (options, facts) and (objects, object facts) as a request's state. Declared names need not be given."""
    listed = rows.tolist()
    names = names or [declared_names(schema)[int(row[NAME_COLUMN])] for row in listed]
    state = _json_facts(schema.facts, listed[0], "shared")
    if schema.object_facts and objects is not None:
        state["objects"] = [_json_facts(schema.object_facts, row, "object") for row in objects.tolist()]
    state["options"] = {name: _json_facts(schema.facts, row, "option") for name, row in zip(names, listed, strict=True)}
    return state
