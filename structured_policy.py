"""The structured-policy runtime: check a request, score its options, load and save models.

This file stands alone: copy it into any project that has NumPy and safetensors.
huggingface_hub is imported only when a model on the hub is named.

Its sections are: errors, the schema, the reader of requests, the network, files, the hub and the command.

Licensed under the Apache License, Version 2.0.
"""

from __future__ import annotations

import codecs
import gc
import io
import json
import math
import os
import re
import struct
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache, partial
from itertools import accumulate, chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import safetensors.numpy

if TYPE_CHECKING:
    import argparse

    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Singles = NDArray[np.float32]
    Counts = NDArray[np.intp]
    Mask = NDArray[np.bool_]

# fmt: off
__all__ = [  # noqa: RUF022 (grouped by purpose)
    # Using a model
    "Policy", "Decision", "predict", "as_policy", "bundled_models", "DEFAULT_MODEL", "__version__",
    # Errors, and the wording of their messages
    "PolicyError", "RequestError", "NoOptionsError", "ModelError", "HubError", "located", "shown", "suggest",
    # Describing a model
    "Schema", "Fact", "Input", "Scaling", "tensor_shapes", "fold", "SHARED_PREFIX",
    # Reading requests
    "Question", "Batch", "RequestParts", "split_request", "field", "as_object",
    "parse_json", "read_json_lines", "MAX_OPTIONS", "MAX_OBJECTS", "MAX_REQUEST_BYTES",
    # Files and the hub
    "SIGHT_FILE", "DETECTOR_FILE", "find_model", "read_model_file", "card_with_id",
    "MODEL_FILES", "holds_model", "staged", "write_files", "is_hub_id", "check_hub_id", "hub_download", "hub_upload",
    # The command line
    "main", "add_predict_arguments", "print_predictions", "exit_status",
]
# fmt: on
__version__ = "0.1.0"

# Publishing writes the repository's id here, so a downloaded copy finds its own weights.
DEFAULT_MODEL = "pacman"

MAX_REQUEST_BYTES = 1 << 20
MAX_OPTIONS = 4096
MAX_OBJECTS = 1024
_MAX_DEPTH = 32
_MAX_MODEL_FILE_BYTES = 64 << 20


# Errors


class PolicyError(ValueError):
    """Bad input. The message names the place and the fix."""


class RequestError(PolicyError):
    """A request that the model cannot answer."""


class NoOptionsError(RequestError):
    """A request that leaves nothing to choose from."""


class ModelError(PolicyError):
    """A model that cannot be found, read or stored."""


class HubError(PolicyError):
    """The hub cannot give or take what was asked."""


class located:  # noqa: N801 (used like a function)
    """Put `place` in front of the message of any error of this kind raised inside."""

    def __init__(self, place: str, kind: type[PolicyError] = PolicyError) -> None:
        self.place = place
        self.kind = kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, self.kind):
            raise type(error)(f"{self.place}: {error}") from None


def shown(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    import reprlib

    text = reprlib.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggest(name: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, or else the list."""
    from difflib import get_close_matches

    spelling = {fold(each): each for each in known}
    if nearest := get_close_matches(fold(name)[:200], spelling, n=1):
        return f"did you mean {spelling[nearest[0]]!r}?"
    listed = ", ".join(list(spelling.values())[:20]) + (", ..." if len(spelling) > 20 else "")
    return f"expected one of: {listed}" if spelling else "none is expected here"


# The schema

SHARED_PREFIX = "state."  # names a shared fact apart from an option's fact with the same key


def fold(name: str) -> str:
    """The spelling under which names are compared."""
    return (name if name.isascii() else unicodedata.normalize("NFKC", name)).strip().casefold()


class Fact(NamedTuple):
    """One raw fact. In arrays it is a float: NaN if absent, 0 or 1, or a category's index."""

    name: str
    source: str = "option"  # "shared", "option", "object", or "name" for the option's own name
    type: str = "number"  # "number", "boolean" or "category"
    required: bool = True  # whether the key must be there; for the name, whether it must be a known one
    nullable: bool = False  # whether a required key may hold null
    minimum: float | None = None
    categories: tuple[str, ...] = ()


class Input(NamedTuple):
    """One network input: `(transform(clip(fact, low, high)) - center) / scale`, or `absent`."""

    name: str
    fact: str
    low: float = 0.0
    high: float = 1.0
    center: float = 0.0
    scale: float = 1.0
    absent: float = 0.0
    transform: str = "linear"  # "linear", "asinh", or "equals": 1 for `category`, else 0
    category: str | None = None


class Scaling(NamedTuple):
    """A list of inputs as arrays of shape (inputs,), for every form of the forward pass."""

    column: NDArray[np.int64]
    low: Floats
    high: Floats
    gain: Floats
    offset: Floats
    absent: Floats
    asinh: Mask
    equals: Floats  # the category's index; NaN for other inputs


class _Scaler:
    """Turns rows of raw facts into rows of inputs: a schema has one for options, and one for objects."""

    def __init__(self, facts: Sequence[Fact], inputs: Sequence[Input], sources: tuple[str, ...]) -> None:
        self._facts = {fact.name: fact for fact in facts}
        self._inputs = inputs
        if len({fold(fact.name) for fact in facts}) < len(facts):
            raise ModelError("a schema needs facts with distinct names")
        for fact in facts:
            is_known = fact.source in sources and fact.type in ("number", "boolean", "category")
            if not is_known or not math.isfinite(fact.minimum or 0):
                raise ModelError(f"the fact {fact.name!r} has an unknown source or type, or a bad minimum")
        for each in inputs:
            self._check(each)
        self.scaling = self.scaling_for(facts)
        self._is_equals = ~np.isnan(self.scaling.equals)
        self._has_equals = bool(self._is_equals.any())
        self._has_asinh = bool(self.scaling.asinh.any())

    def _check(self, each: Input) -> None:
        numbers = (each.low, each.high, each.center, each.scale, each.absent)
        if not all(map(math.isfinite, numbers)) or each.scale == 0 or each.low > each.high:
            raise ModelError(f"the input {each.name!r} needs finite numbers, low <= high and a scale other than 0")
        if each.fact not in self._facts or each.transform not in ("linear", "asinh", "equals"):
            raise ModelError(f"the input {each.name!r} has an unknown fact or transform")
        if each.transform == "equals" and each.category not in self._facts[each.fact].categories:
            raise ModelError(f"the input {each.name!r} has an unknown category")

    def _category_index(self, each: Input, given: Fact) -> float:
        if each.transform != "equals":
            return math.nan
        categories = [fold(name) for name in given.categories]
        own = self._facts[each.fact].categories
        if set(categories).isdisjoint(map(fold, own)):
            raise ModelError(f"the model was trained on other values of {each.fact!r}, such as {own[0]!r}")
        wanted = fold(each.category or "")
        return categories.index(wanted) if wanted in categories else -1

    def scaling_for(self, facts: Sequence[Fact]) -> Scaling:
        inputs = self._inputs
        column_of = {fold(fact.name): column for column, fact in enumerate(facts)}
        equals = []
        for each in inputs:
            if fold(each.fact) not in column_of:
                given = ", ".join(fact.name for fact in facts) or "(no facts)"
                kind = "object fact" if self._facts[each.fact].source == "object" else "fact"
                raise ModelError(f"the model reads the {kind} {each.fact!r}, which is not among: {given}")
            equals.append(self._category_index(each, facts[column_of[fold(each.fact)]]))
        return Scaling(
            column=np.array([column_of[fold(each.fact)] for each in inputs], np.int64),
            low=np.array([each.low for each in inputs], float),
            high=np.array([each.high for each in inputs], float),
            gain=np.array([1 / each.scale for each in inputs], float),
            offset=np.array([0.0 - each.center / each.scale for each in inputs], float),
            absent=np.array([each.absent for each in inputs], float),
            asinh=np.array([each.transform == "asinh" for each in inputs], bool),
            equals=np.array(equals, float),
        )

    def scale(self, facts: Floats, scaling: Scaling) -> Singles:
        raw = facts.take(scaling.column, axis=-1)
        values = np.minimum(np.maximum(raw, scaling.low), scaling.high)
        if self._has_asinh:
            np.arcsinh(values, out=values, where=scaling.asinh)
        if self._has_equals:
            np.copyto(values, raw == scaling.equals, where=self._is_equals)
        values *= scaling.gain
        values += scaling.offset
        np.copyto(values, scaling.absent, where=np.isnan(raw))
        return values.astype(np.float32)


# The JSON type of each stored field.
_NUMBER = (int, float)
_FACT_FIELDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("name", "source", "type"), (str,)),
    **dict.fromkeys(("required", "nullable"), (bool,)),
    "minimum": (*_NUMBER, type(None)),
    "categories": (list, tuple),
}
_INPUT_FIELDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("name", "fact", "transform"), (str,)),
    **dict.fromkeys(("low", "high", "center", "scale", "absent"), _NUMBER),
    "category": (str, type(None)),
}


def _checked_fields(stored: Any, types: Mapping[str, tuple[type, ...]], place: str) -> dict[str, Any]:
    """A stored object with exactly these fields. A default in place of a lost one would change the answers."""
    if not isinstance(stored, Mapping):
        raise ModelError(f"{place} is not an object")
    for name, allowed in types.items():
        if name not in stored:
            raise ModelError(f"{place} has no {name!r}")
        value = stored[name]
        if not isinstance(value, allowed) or (type(value) is bool and bool not in allowed):
            raise ModelError(f"{place}.{name} cannot be {shown(value)}")
    if unknown := [name for name in stored if name not in types]:
        raise ModelError(f"{place} has the unknown field {shown(unknown[0])}")
    return dict(stored)


def _checked_names(stored: Sequence[Any], place: str) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in stored):
        raise ModelError(f"{place} must hold only text")
    return tuple(stored)


def _stored_facts(stored: Mapping[str, Any], key: str) -> Iterator[Fact]:
    for number, each in enumerate(stored.get(key, ())):
        fields = _checked_fields(each, _FACT_FIELDS, f"{key}[{number}]")
        fields["categories"] = _checked_names(fields["categories"], f"{key}[{number}].categories")
        yield Fact(**fields)


def _stored_inputs(stored: Mapping[str, Any], key: str) -> Iterator[Input]:
    for number, each in enumerate(stored.get(key, ())):
        yield Input(**_checked_fields(each, _INPUT_FIELDS, f"{key}[{number}]"))


def _made_up_facts(facts: Sequence[Fact], inputs: Sequence[Input], source: str) -> dict[str, Any]:
    """A valid value for each fact of one source: the middle of its range, its first category, or false."""
    first_input = {each.fact: each for each in reversed(inputs)}
    made: dict[str, Any] = {}
    for fact in facts:
        key = fact.name.removeprefix(SHARED_PREFIX if source == "shared" else "")
        if fact.source == source and fact.type == "number":
            span = first_input.get(fact.name, Input("", ""))
            middle = float(f"{(span.low + span.high) / 2:.4g}")
            made[key] = max(middle, span.low if fact.minimum is None else fact.minimum)
        elif fact.source == source:
            made[key] = fact.categories[0] if fact.categories else False
    return made


class Schema:
    """The facts that a model reads, and how they become its inputs.

    `facts` and `inputs` are the columns of an option's row, which repeats the shared facts.
    `object_facts` and `object_inputs` are those of an object: a thing that is seen and never chosen.
    """

    def __init__(
        self,
        facts: Iterable[Fact],
        inputs: Iterable[Input],
        ignored: Iterable[str] = (),
        object_facts: Iterable[Fact] = (),
        object_inputs: Iterable[Input] = (),
    ) -> None:
        self.facts = tuple(facts)
        self.inputs = tuple(inputs)
        self.ignored = tuple(ignored)
        self.object_facts = tuple(object_facts)
        self.object_inputs = tuple(object_inputs)
        self.has_objects = bool(self.object_facts)
        if not self.inputs:
            raise ModelError("a schema needs inputs")
        if sum(fact.source == "name" for fact in self.facts) > 1:
            raise ModelError("a schema has at most one fact for the option's name")
        if self.has_objects and not self.object_inputs:
            raise ModelError("a schema with object facts needs object inputs")
        self._options = _Scaler(self.facts, self.inputs, ("shared", "option", "name"))
        self._objects = _Scaler(self.object_facts, self.object_inputs, ("object",))
        self.scaling = self._options.scaling
        self.object_scaling = self._objects.scaling
        shared = {fact.name for fact in self.facts if fact.source == "shared"}
        self.shared_inputs = np.flatnonzero([each.fact in shared for each in self.inputs])
        self._reader = _Reader(self)

    def scaling_for(self, facts: Sequence[Fact]) -> Scaling:
        """The scaling for arrays whose columns are `facts`, as a game or a data set lays them out."""
        return self._options.scaling_for(facts)

    def object_scaling_for(self, facts: Sequence[Fact]) -> Scaling:
        """`scaling_for`, for arrays of objects."""
        return self._objects.scaling_for(facts)

    def scale(self, facts: Floats, scaling: Scaling | None = None) -> Singles:
        """Raw facts (..., facts) to inputs (..., inputs)."""
        return self._options.scale(facts, scaling or self.scaling)

    def scale_objects(self, objects: Floats, scaling: Scaling | None = None) -> Singles:
        """Raw objects (..., object facts) to (..., object inputs)."""
        return self._objects.scale(objects, scaling or self.object_scaling)

    def read(self, request: Any, question: str | None = None) -> Question:
        """Check a request, or a bare state, and turn it into rows of raw facts."""
        return self._reader.read_plain(request) or self._reader.read_any(request, question)

    def read_many(self, requests: Sequence[Any]) -> Batch:
        """`read` for each request, in less time."""
        return self._reader.read_plain_batch(requests) or Batch.of(list(map(self.read, requests)), self)

    def known_name(self, name: str) -> str:
        """An option's name as the model spells it in its answers."""
        return self._reader.known_name(name)

    def example(self) -> dict[str, Any]:
        """A valid request, made up from the schema alone."""
        state = _made_up_facts(self.facts, self.inputs, "shared")
        if self.has_objects:
            state["objects"] = [_made_up_facts(self.object_facts, self.object_inputs, "object")]
        names = next((fact.categories[:3] for fact in self.facts if fact.source == "name"), None) or ("a", "b")
        state["options"] = {name: _made_up_facts(self.facts, self.inputs, "option") for name in names}
        return {"state": state}

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {
            "facts": [fact._asdict() for fact in self.facts],
            "inputs": [each._asdict() for each in self.inputs],
            "ignored": list(self.ignored),
        }
        if self.has_objects:
            stored["object_facts"] = [fact._asdict() for fact in self.object_facts]
            stored["object_inputs"] = [each._asdict() for each in self.object_inputs]
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Schema:
        lists = ["facts", "inputs", "ignored"]
        if isinstance(stored, Mapping) and "object_facts" in stored:
            lists += ["object_facts", "object_inputs"]
        _checked_fields(stored, dict.fromkeys(lists, (list, tuple)), "the schema")
        return cls(
            _stored_facts(stored, "facts"),
            _stored_inputs(stored, "inputs"),
            _checked_names(stored["ignored"], "ignored"),
            _stored_facts(stored, "object_facts"),
            _stored_inputs(stored, "object_inputs"),
        )


# The reader
#
# `read_any` defines what a request may be, and names each fault. The `read_plain` functions are shortcuts for valid
# requests that are flat and spelt as the schema has them. They refuse nothing: they leave all else to `read_any`.

_USUAL_FIELDS = {"model", "keep_alive", "state", "questions", "type", "instructions", "criteria"}
_NUMBER_TYPES = frozenset({float, int, np.float64, np.float32, np.int64, np.int32})
_FOLDED_LETTERS = bytes(letter for letter in range(ord("!"), ord("~") + 1) if not chr(letter).isupper())
_FEW_CELLS = 64  # up to here, reading a row at a time is quicker than reading a column at a time
_PLACES = {"shared": "beside 'options'", "option": "inside each option", "object": "inside each of the 'objects'"}


class Question:
    """A checked request. It unpacks as `names, rows`."""

    __slots__ = ("names", "objects", "rows")

    def __init__(self, names: list[str], rows: Floats, objects: Floats) -> None:
        self.names = names  # the legal options, in alphabetical order
        self.rows = rows  # (options, facts)
        self.objects = objects  # (objects, object facts)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.names, self.rows))

    def __repr__(self) -> str:
        return f"Question({self.names!r}, {self.rows!r}, {self.objects!r})"


class Batch(NamedTuple):
    """Many checked requests, laid end to end."""

    names: list[str]  # (all options,)
    rows: Floats  # (all options, facts)
    counts: Counts  # (decisions,): how many options each has
    objects: Floats  # (all objects, object facts)
    object_counts: Counts  # (decisions,)

    @classmethod
    def of(cls, questions: Sequence[Question], schema: Schema) -> Batch:
        return cls(
            [name for each in questions for name in each.names],
            np.concatenate([np.empty((0, len(schema.facts))), *(each.rows for each in questions)]),
            np.array([len(each.names) for each in questions], np.intp),
            np.concatenate([np.empty((0, len(schema.object_facts))), *(each.objects for each in questions)]),
            np.array([len(each.objects) for each in questions], np.intp),
        )


class RequestParts(NamedTuple):
    shared: Mapping[Any, Any]  # the state without its options; any objects are still in it
    options: dict[str, tuple[str, Any]]  # folded name to (spelling, facts), for legal options


def as_object(value: Any, place: str) -> Mapping[Any, Any]:
    if type(value) is not dict and not isinstance(value, Mapping):
        raise RequestError(f"{place}: expected an object, got {shown(value)}")
    return value


def _are_folded(names: Iterable[Any]) -> bool:
    """A quick test that `fold` would change none of them. It may say no where it would not."""
    try:
        text = "".join(names)
    except TypeError:
        return False
    return text.isascii() and not text.encode().translate(None, _FOLDED_LETTERS)


def _key_of(given: Mapping[Any, Any], name: str) -> str | None:
    """The key that spells `name` in any letter case."""
    if _are_folded(given):
        return name if name in given else None
    found = [key for key in given if key == name or (isinstance(key, str) and fold(key) == name)]
    if len(found) > 1:
        raise RequestError(f"{name!r} is given twice; keep one")
    return found[0] if found else None


def field(given: Mapping[Any, Any], name: str) -> Any:
    """The value under `name` in any letter case, or None."""
    key = _key_of(given, name)
    return None if key is None else given[key]


def _option_names(names: Any, place: str) -> dict[str, str]:
    """Folded name to given spelling."""
    if len(names) > MAX_OPTIONS:
        raise RequestError(f"{place}: {len(names):,} options are past the limit of {MAX_OPTIONS:,}")
    spelling: dict[str, str] = {}
    for name in names:
        key = fold(name) if isinstance(name, str) else ""
        if not key:
            raise RequestError(f"{place}: an option's name must be text, got {shown(name)}")
        if key in spelling:
            raise RequestError(f"{place}: the option {shown(name)} is repeated; keep one")
        spelling[key] = name
    return spelling


def _criteria(request: Mapping[Any, Any], question: str | None = None) -> dict[str, str] | None:
    """The legal options that the request's questions name, if they name any: folded name to given spelling."""
    questions = field(request, "questions")
    if questions is None:
        return None
    legal = None
    for name, asked in as_object(questions, "questions").items():
        if question is not None and name != question:
            continue
        place = f"questions.{name}"
        names = field(as_object(asked, place), "criteria")
        if names is None:
            continue
        place += ".criteria"
        found = _option_names(names if isinstance(names, list) else as_object(names, place), place)
        if not found:
            raise NoOptionsError(f"{place}: there are no options; name at least one")
        if legal is not None and legal.keys() != found.keys():
            raise RequestError("questions: they name different options; send one question a request")
        legal = found
    return legal


def split_request(request: Any, question: str | None = None) -> RequestParts:
    """Take a whole request or a bare state apart."""
    request = as_object(request, "request")
    state_key = _key_of(request, "state")
    if state_key is not None and not isinstance(request[state_key], Mapping):
        if _key_of(request, "options"):
            state_key = None  # a bare state with a fact that is itself called "state"
        elif isinstance(request[state_key], str):
            raise RequestError("state: free text is not a fact; send an object of numbers, booleans and categories")
    shared = dict(request if state_key is None else as_object(request[state_key], "state"))
    legal = _criteria(request, question)
    if state_key is None and legal is not None:
        del shared[_key_of(shared, "questions")]
    options_key = _key_of(shared, "options")
    given = {} if options_key is None else as_object(shared.pop(options_key), "state.options")
    options = {key: (name, given[name]) for key, name in _option_names(given, "state.options").items()}
    if legal is not None:
        for key, name in legal.items():
            if options and key not in options:
                raise RequestError(f"state.options: no facts for the legal option {shown(name)}; add them")
        options = {key: options.get(key, (name, None)) for key, name in legal.items()}
    if not options:
        raise NoOptionsError('state: there are no options; add "options": {name: {facts}}')
    return RequestParts(shared, options)


def _plain_state(request: Any) -> dict[Any, Any] | None:
    """The state of a request that is plainly spelt, and whose questions leave all its options legal."""
    if type(request) is not dict:
        return None
    state = request.get("state", request)
    options = state.get("options") if type(state) is dict else None
    if type(options) is not dict or not 0 < len(options) <= MAX_OPTIONS:
        return None
    if state is request:
        return state
    questions = request.get("questions", {})
    if type(questions) is not dict or not (_USUAL_FIELDS.issuperset(request) or _are_folded(request)):
        return None
    for asked in questions.values():
        if type(asked) is not dict or not _USUAL_FIELDS.issuperset(asked):
            return None
        names = asked.get("criteria", options)
        if type(names) is not dict or names.keys() != options.keys():
            return None
    return state


def _floats(numbers: Sequence[Any], columns: int) -> Floats:
    """A flat list as an array (rows, columns), in half the time of `np.array`."""
    packed = bytearray(struct.Struct(f"{len(numbers)}d").pack(*numbers))
    return np.ndarray((len(numbers) // columns, columns), float, packed)


def _gather_numbers(given: Sequence[dict[Any, Any]], keys: tuple[str, ...]) -> Floats | None:
    values: list[Any] = []
    for row in map(itemgetter(*keys), given):
        values += row
    return _floats(values, len(keys)) if _NUMBER_TYPES.issuperset(map(type, values)) else None


def _as_index(columns: list[int]) -> Any:
    """A slice where the columns lie side by side, as that is the quicker index."""
    if columns and columns == list(range(columns[0], columns[-1] + 1)):
        return slice(columns[0], columns[-1] + 1)
    return np.array(columns, np.intp)


def _without_zero_decimals(name: str) -> str:
    """A spreadsheet or a float turns the code 1 into 1.0."""
    whole = re.fullmatch(r"(?a)(-?\d+)\.0+", name)
    return whole[1] if whole else name


class _FactReader:
    """Reads the values of one fact."""

    def __init__(self, fact: Fact, column: int) -> None:
        self.fact = fact
        self.column = column
        self.may_be_null = fact.nullable or not fact.required
        self._indices = {_without_zero_decimals(fold(name)): index for index, name in enumerate(fact.categories)}
        self._indices |= {fold(name): index for index, name in enumerate(fact.categories)}
        # For the shortcuts: the least number that it may be, and the other values that it may have.
        self.least = -sys.float_info.max if fact.minimum is None else fact.minimum
        self.words: dict[Any, float] = {None: math.nan} if self.may_be_null else {}
        if fact.type == "boolean":
            self.words |= {False: 0.0, True: 1.0}
        if fact.type == "category":
            self.words |= {name: float(self._indices[fold(name)]) for name in fact.categories}
        if fact.type != "number":
            self.least = math.inf
        self._types = {*map(type, self.words), *(_NUMBER_TYPES if fact.type == "number" else ())}

    def category_index(self, name: str) -> int | None:
        key = fold(name)
        return self._indices.get(key if key in self._indices else _without_zero_decimals(key))

    def read(self, value: Any) -> float:
        fact = self.fact
        if value is None:
            if not self.may_be_null:
                raise RequestError(f"expected a {fact.type}, got null")
            return math.nan
        if fact.type == "number":
            return self._read_number(value)
        if fact.type == "boolean":
            if not isinstance(value, (bool, np.bool_)):
                raise RequestError(f"expected true or false, got {shown(value)}")
            return float(value)
        if isinstance(value, (float, np.floating)) and float(value).is_integer():
            value = int(value)
        if not isinstance(value, (str, int, np.integer)):
            raise RequestError(f"expected the name of a category, got {shown(value)}")
        index = self.category_index(str(value))
        if index is None:
            raise RequestError(f"unknown category {shown(value)}; {suggest(str(value), fact.categories)}")
        return float(index)

    def _read_number(self, value: Any) -> float:
        if type(value) is bool or not isinstance(value, (float, int, np.floating, np.integer)):
            raise RequestError(f"expected a number, got {shown(value)}")
        number = math.inf if isinstance(value, int) and value.bit_length() > 1023 else float(value)
        if not math.isfinite(number):
            raise RequestError(f"expected a finite number, got {number}")
        if number < self.least:
            raise RequestError(f"expected {self.least:g} or more, got {number:g}")
        return number

    def read_plain_column(self, values: list[Any]) -> Any:
        """The raw values of a whole column, or None. It may raise what `read_plain_table` catches."""
        if not self._types.issuperset(map(type, values)):
            return None
        if self.fact.type != "number":
            return _floats(list(map(self.words.__getitem__, values)), 1)[:, 0]
        numbers = _floats([math.nan if value is None else value for value in values], 1)[:, 0]
        valid = np.count_nonzero((numbers >= self.least) & (numbers < math.inf))
        return numbers if valid == len(values) or valid + values.count(None) == len(values) else None


class _FactGroup:
    """Reads the facts of one source: those of a state, of an option or of an object."""

    def __init__(self, schema: Schema, source: str, passed_over: Iterable[str] = ()) -> None:
        """`passed_over` are the keys beside these facts that another reader takes."""
        own_facts = schema.object_facts if source == "object" else schema.facts
        self.readers = {
            self._key(fact): _FactReader(fact, column) for column, fact in enumerate(own_facts) if fact.source == source
        }
        others = [fact for fact in (*schema.object_facts, *schema.facts) if fact.source not in (source, "name")]
        self._elsewhere = {self._key(fact): _PLACES[fact.source] for fact in others}
        self.ignored = {fold(name) for name in schema.ignored}
        dotted = (*self.readers, *self.ignored)
        self._parents = {key[:at] for key in dotted for at, character in enumerate(key) if character == "."}
        self._required = [reader for reader in self.readers.values() if reader.fact.required]

        # For the shortcuts, under each fact's own spelling.
        plain = {each.fact.name if fold(each.fact.name) == key else key: each for key, each in self.readers.items()}
        self._plain = {key: (each.column, each.least, each.words) for key, each in plain.items()}
        self._plain_required = {key for key, each in plain.items() if each.fact.required}
        self._plain_skipped = {*passed_over, *(name for name in schema.ignored if fold(name) not in self.readers)}
        self._plain_keys = self._plain_skipped | plain.keys()
        # Numbers that are always there are read together, and the other facts a column at a time.
        numbers = {key: each for key, each in plain.items() if each.fact.type == "number" and not each.may_be_null}
        numbers = numbers if len(numbers) > 1 else {}
        self._number_keys = tuple(numbers)
        self._number_columns = _as_index([each.column for each in numbers.values()])
        self._least = np.array([each.least for each in numbers.values()], float)
        self._has_minimum = any(each.fact.minimum is not None for each in numbers.values())
        self._other_facts = [(key, each) for key, each in plain.items() if key not in numbers]

    @staticmethod
    def _key(fact: Fact) -> str:
        return fold(fact.name).removeprefix(SHARED_PREFIX if fact.source == "shared" else "")

    def read_any(self, given: Mapping[Any, Any], row: list[Any], place: str) -> None:
        """Fill `row`, in which None marks a fact not yet seen."""
        self._read_level(given, row, place, "", 0)
        for reader in self._required:
            if row[reader.column] is None:
                hint = " (null if there is none)" if reader.fact.nullable else ""
                raise RequestError(f"{place}: the fact {reader.fact.name!r} is missing; add it{hint}")

    def _read_level(self, given: Mapping[Any, Any], row: list[Any], place: str, prefix: str, depth: int) -> None:
        for key, value in given.items():
            reader = None if prefix else self.readers.get(key)
            if reader is None:
                key = f"{prefix}{key}"
                reader = self.readers.get(fold(key))
            if reader is None:
                self._read_other(key, value, row, place, depth)
                continue
            if row[reader.column] is not None:
                raise RequestError(f"{place}: the fact {reader.fact.name!r} is given twice; keep one")
            try:
                row[reader.column] = reader.read(value)
            except RequestError as error:
                raise RequestError(f"{place}.{key}: {error}") from None

    def _read_other(self, key: str, value: object, row: list[Any], place: str, depth: int) -> None:
        """A key that is no fact itself: an ignored field, or one that nests facts under dotted names."""
        if fold(key) in self.ignored:
            return
        if fold(key) in self._parents and depth < _MAX_DEPTH:
            if isinstance(value, list):
                value = dict(enumerate(value))
            if value is None or isinstance(value, Mapping):
                self._read_level(value or {}, row, place, key + ".", depth + 1)
                return
        if fold(key) in self._elsewhere:
            raise RequestError(f"{place}: the fact {key!r} belongs {self._elsewhere[fold(key)]}")
        known = [reader.fact.name for reader in self.readers.values()]
        raise RequestError(f"{place}: unknown fact {shown(key)}; {suggest(key, known)}")

    def read_plain_row(self, given: Any, row: list[float]) -> bool:
        """Fill this group's columns of `row`, and say whether that worked."""
        if type(given) is not dict or not self._plain_required <= given.keys():
            return False
        plain = self._plain
        for key, value in given.items():
            if key not in plain:
                if key in self._plain_skipped:
                    continue
                return False
            column, least, words = plain[key]
            kind = type(value)
            if kind is float or kind is int or kind is np.float64:
                if not least <= value < 1e300:
                    return False
                row[column] = value
            elif (value is None or kind is bool or kind is str) and value in words:
                row[column] = words[value]
            else:
                return False
        return True

    def read_plain_table(self, given: Sequence[Any], table: Floats) -> bool:
        """`read_plain_row` for each row of `table`, with every loop inside a builtin."""
        if not given or not {dict}.issuperset(map(type, given)):
            return not given
        # With just as many keys as are required, an unknown key shows as a missing one.
        only_required = sum(map(len, given)) == len(given) * len(self._plain_required)
        if not only_required and not self._plain_keys.issuperset(chain.from_iterable(given)):
            return False
        try:
            return self._read_numbers(given, table) and self._read_other_facts(given, table)
        except (KeyError, OverflowError, struct.error):
            return False

    def _read_numbers(self, given: Sequence[dict[Any, Any]], table: Floats) -> bool:
        keys = self._number_keys
        if not keys:
            return True
        # Rows usually share their keys' very strings, which are then found without comparing their letters.
        first_keys = tuple(given[0])
        keys = first_keys if first_keys == keys else keys
        numbers = _gather_numbers(given, keys)
        if numbers is None:
            return False
        table[:, self._number_columns] = numbers
        if self._has_minimum and np.count_nonzero(numbers < self._least):
            return False
        return np.count_nonzero(np.isfinite(numbers)) == numbers.size

    def _read_other_facts(self, given: Sequence[dict[Any, Any]], table: Floats) -> bool:
        for key, reader in self._other_facts:
            values = map(itemgetter(key), given) if reader.fact.required else map(dict.get, given, repeat(key))
            column = reader.read_plain_column(list(values))
            if column is None:
                return False
            table[:, reader.column] = column
        return True


class _Reader:
    """Turns requests into a schema's rows of raw facts."""

    def __init__(self, schema: Schema) -> None:
        self._has_objects = schema.has_objects
        self._columns = len(schema.facts)
        self._no_objects: Floats = np.empty((0, len(schema.object_facts)))
        passed_over = ("options", "objects") if schema.has_objects else ("options",)
        self._shared = _FactGroup(schema, "shared", passed_over)
        self._option = _FactGroup(schema, "option")
        self._object = _FactGroup(schema, "object")
        self._name = next(iter(_FactGroup(schema, "name").readers.values()), None)
        if schema.has_objects and any(key.partition(".")[0] == "objects" for key in self._shared.readers):
            raise ModelError("a schema with objects cannot have a shared fact named 'objects'; rename the fact")

        known = self._name.fact.categories if self._name else ()
        spelling = {fold(name): name for name in known}
        self._folded = {name: key for key, name in spelling.items()}
        self._name_index = {name: float(index) for index, name in enumerate(known) if name in self._folded}
        self._known_names = frozenset(self._name_index)
        self._sort_key = None if _are_folded(known) else self._folded.__getitem__
        reserved = {"state", "options", "questions", *(["objects"] if schema.has_objects else [])}
        self._has_plain_form = reserved.isdisjoint({*self._shared.readers, *self._shared.ignored})

    def known_name(self, name: str) -> str:
        index = self._name.category_index(name) if self._name else None
        return name if self._name is None or index is None else self._name.fact.categories[index]

    def read_any(self, request: Any, question: str | None = None) -> Question:
        """Takes every spelling and nesting, and names the fault of a bad request."""
        shared, given = split_request(request, question)
        objects = self._no_objects
        objects_key = _key_of(shared, "objects") if self._has_objects else None
        if objects_key is not None:
            objects = self._read_any_objects(shared[objects_key])
            shared = {key: value for key, value in shared.items() if key != objects_key}
        template: list[Any] = [None] * self._columns
        self._shared.read_any(shared, template, "state")
        options = [(self.known_name(name), facts) for name, facts in given.values()]
        _option_names([name for name, _ in options], "state.options")  # 1 and 1.0 may have become one name
        options.sort(key=lambda option: fold(option[0]))
        rows = [self._read_any_option(name, facts, template.copy()) for name, facts in options]
        return Question([name for name, _ in options], np.array(rows, float), objects)

    def _read_any_option(self, name: str, given: Any, row: list[Any]) -> list[Any]:
        if self._name is not None:
            row[self._name.column] = self._name.category_index(name)
            if row[self._name.column] is None and self._name.fact.required:
                fix = suggest(name, self._name.fact.categories)
                raise RequestError(f"state.options: unknown option {shown(name)}; {fix}")
        place = f"state.options.{name}"
        self._option.read_any({} if given is None else as_object(given, place), row, place)
        return row

    def _read_any_objects(self, given: Any) -> Floats:
        if given is None:
            return self._no_objects
        if not isinstance(given, (list, tuple)):
            raise RequestError(f"state.objects: expected a list, got {shown(given)}")
        if len(given) > MAX_OBJECTS:
            raise RequestError(f"state.objects: {len(given):,} objects are past the limit of {MAX_OBJECTS:,}")
        objects = np.empty((len(given), self._no_objects.shape[1]))
        for number, each in enumerate(given):
            place = f"state.objects[{number}]"
            row: list[Any] = [None] * objects.shape[1]
            self._object.read_any(as_object(each, place), row, place)
            objects[number] = row
        return objects

    def _are_plain_names(self, names: Any) -> bool:
        if self._name is None:
            return _are_folded(names) and "" not in names
        return self._known_names.issuperset(names)

    def _read_plain_objects(self, given: Any) -> Floats | None:
        objects = np.empty((len(given), self._no_objects.shape[1]))
        return objects if self._object.read_plain_table(given, objects) else None

    def _read_plain_options(self, names: list[str], given: list[Any], rows: Floats) -> bool:
        if self._name is not None:
            rows[:, self._name.column] = np.fromiter(map(self._name_index.__getitem__, names), float, len(names))
        return self._option.read_plain_table(given, rows)

    def read_plain(self, request: Any) -> Question | None:
        state = _plain_state(request) if self._has_plain_form else None
        shared = [math.nan] * self._columns
        if state is None or not self._shared.read_plain_row(state, shared):
            return None
        objects: Floats | None = self._no_objects
        if self._has_objects:
            given = state.get("objects", [])
            objects = self._read_plain_objects(given) if type(given) is list and len(given) <= MAX_OBJECTS else None
        options = state["options"]
        if objects is None or not self._are_plain_names(options):
            return None
        names = sorted(options, key=self._sort_key)
        if len(names) * (len(self._option.readers) + 1) > _FEW_CELLS:
            rows = np.empty((len(names), self._columns))
            if self._shared.readers:
                rows[:] = shared
            is_read = self._read_plain_options(names, list(map(options.__getitem__, names)), rows)
            return Question(names, rows, objects) if is_read else None
        numbers: list[float] = []
        read_option = self._option.read_plain_row
        for name in names:
            row = shared.copy()
            if not read_option(options[name], row):
                return None
            if self._name is not None:
                row[self._name.column] = self._name_index[name]
            numbers += row
        return Question(names, _floats(numbers, self._columns), objects)

    def read_plain_batch(self, requests: Sequence[Any]) -> Batch | None:
        states: list[Any] = list(map(_plain_state, requests))
        if not self._has_plain_form or None in states:
            return None
        option_sets = list(map(itemgetter("options"), states))
        object_lists = [state.get("objects", []) for state in states] if self._has_objects else []
        if not self._are_plain_names(set().union(*option_sets)) or not {list}.issuperset(map(type, object_lists)):
            return None
        object_counts = np.array(list(map(len, object_lists)) or [0] * len(states), np.intp)
        shared = np.empty((len(states), self._columns))
        if object_counts.max(initial=0) > MAX_OBJECTS or not self._shared.read_plain_table(states, shared):
            return None
        names: list[str] = []
        given: list[Any] = []
        for options in option_sets:
            for name in sorted(options, key=self._sort_key):
                names.append(name)
                given.append(options[name])
        counts = np.array(list(map(len, option_sets)), np.intp)
        rows = shared.repeat(counts, axis=0)
        objects = self._read_plain_objects(list(chain.from_iterable(object_lists)))
        if objects is None or not self._read_plain_options(names, given, rows):
            return None
        return Batch(names, rows, counts, objects, object_counts)


class _NotJsonError(RequestError):
    pass


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        from collections import Counter

        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise RequestError(f"the name {shown(name)} is repeated within one object; keep one")
    return result


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)
_TOO_DEEP = f"the request is nested past the limit of {_MAX_DEPTH} levels"
_ALL_BUT_PUNCTUATION = bytes(set(range(256)) - set(b'"{}[]:\n'))
_NESTING_STEPS = bytes.maketrans(b"{[}]:\n", b"\x01\x01\xff\xff\x00\x00")
_BLOCK_BYTES = 1 << 17


def _outline(text: str) -> bytes:
    """The brackets, colons and line breaks of valid JSON, less those inside strings."""
    content = text.encode(errors="replace")
    if b"\\" in content:
        content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    punctuation = content.translate(None, _ALL_BUT_PUNCTUATION).replace(b'""', b"")
    return b"".join(punctuation.split(b'"')[::2])


def _depths(outline: bytes) -> Counts:
    """How many brackets are open after each character."""
    return np.frombuffer(outline.translate(_NESTING_STEPS), np.int8).cumsum()


def parse_json(text: str) -> Any:
    """One request's JSON, within the limits of size and nesting, and with no name repeated in an object."""
    if len(text) > MAX_REQUEST_BYTES // 4 and len(text.encode(errors="replace")) > MAX_REQUEST_BYTES:
        raise RequestError("the request is past the limit of 1 MB")
    try:
        parsed = _DECODER.decode(text)
    except RecursionError:
        raise RequestError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        near = shown(text[max(error.pos - 8, 0) : error.pos + 12])
        raise _NotJsonError(f"not valid JSON at {line}column {error.colno}, near {near}: {error.msg}") from None
    except RequestError:
        raise
    except ValueError:
        raise RequestError("a number has too many digits") from None
    if text.count("{") + text.count("[") > _MAX_DEPTH and _depths(_outline(text)).max(initial=0) > _MAX_DEPTH:
        raise RequestError(_TOO_DEEP)
    return parsed


def _parse_plain_lines(block: str) -> list[Any] | None:
    """A shortcut for `parse_json` on each line of a block, where all of them are valid."""
    dicts: list[dict[str, Any]] = []

    def keep(each: dict[str, Any]) -> dict[str, Any]:
        dicts.append(each)
        return each

    if len(block) > MAX_REQUEST_BYTES // 4:
        return None
    try:
        values = json.loads("[" + block.replace("\n", ",\n") + "]", object_hook=keep)
    except (ValueError, RecursionError):
        return None
    outline = _outline(block)
    depths = _depths(outline)
    depths_at_breaks = depths[np.frombuffer(outline, np.uint8) == ord("\n")]
    if depths_at_breaks.any() or len(values) != len(depths_at_breaks) + 1 or depths.max(initial=0) > _MAX_DEPTH:
        return None
    # Each name has one colon, so a repeated name leaves fewer entries than there are colons.
    return values if sum(map(len, dicts)) == outline.count(b":") else None


class _Lines(NamedTuple):
    """Some values of a JSON file, and where they stand in it."""

    file: str
    numbers: Sequence[int] | None  # None where the whole file is one value
    values: list[Any]

    def place(self, index: int) -> str:
        return self.file if self.numbers is None else f"{self.file}, line {self.numbers[index]}"


def _parse_block(file: str, block: str, first_number: int) -> Iterator[_Lines]:
    """A bad line raises after the lines before it."""
    values = _parse_plain_lines(block) if "\n" in block else None
    if values:
        yield _Lines(file, range(first_number, first_number + len(values)), values)
        return
    numbers: list[int] = []
    values = []
    for number, line in enumerate(block.split("\n"), first_number):
        if not line.strip() and len(line) <= MAX_REQUEST_BYTES:
            continue
        try:
            values.append(parse_json(line))
        except RequestError as error:
            yield _Lines(file, numbers, values)
            raise type(error)(f"{file}, line {number}: {error}") from None
        numbers.append(number)
    yield _Lines(file, numbers, values)


def _blocks_of_lines(binary: io.BufferedReader, encoding: str) -> Iterator[str]:
    """The whole lines that have arrived. Whoever writes to a pipe may be waiting for an answer before sending more."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    unfinished = ""
    while content := binary.read1(_BLOCK_BYTES):
        block, line_break, unfinished = (unfinished + decoder.decode(content)).rpartition("\n")
        if line_break:
            yield block
        if len(unfinished) > MAX_REQUEST_BYTES:
            yield unfinished  # to be refused
            unfinished = ""
    yield unfinished + decoder.decode(b"", final=True)


def _begins_indented_value(file: str, block: str) -> bool:
    """Whether the first line is no JSON by itself, in a file that need not be JSON Lines."""
    first_line = block.lstrip().partition("\n")[0]
    try:
        parse_json(first_line)
    except _NotJsonError:
        return first_line.strip() == "[" or not file.lower().endswith((".jsonl", ".ndjson"))
    except RequestError:
        pass
    return False


def _parse_blocks(file: str, blocks: Iterator[str]) -> Iterator[_Lines]:
    number = 1
    is_blank_so_far = True
    for block in blocks:
        if is_blank_so_far and block.strip():
            is_blank_so_far = False
            if _begins_indented_value(file, block):
                text = "\n" * (number - 1) + block
                while len(text) <= MAX_REQUEST_BYTES and (more := next(blocks, None)) is not None:
                    text += "\n" + more
                with located(file):
                    value = parse_json(text)
                yield _Lines(file, None, [value])
                return
        yield from _parse_block(file, block, number)
        number += block.count("\n") + 1


def _read_json_blocks(path: str | os.PathLike[str]) -> Iterator[_Lines]:
    is_stdin = path == "-"
    name = "standard input" if is_stdin else os.fspath(path)
    with open(sys.stdin.fileno() if is_stdin else path, "rb", closefd=not is_stdin) as binary:
        encoding = json.detect_encoding(binary.peek(4)[:4])
        try:
            yield from _parse_blocks(name, _blocks_of_lines(binary, encoding))
        except UnicodeError:
            raise RequestError(f"{name}: not valid {encoding} text; save it as UTF-8") from None


def read_json_lines(path: str | os.PathLike[str]) -> Iterator[tuple[str, Any]]:
    """Each (place, value) of a JSON Lines file, or the one value of a JSON file. "-" is standard input."""
    for lines in _read_json_blocks(path):
        for index, value in enumerate(lines.values):
            yield lines.place(index), value


# The network

_ROWS_AT_ONCE = 1024  # so many rows' activations stay in the processor's cache
_FEW_REQUESTS = 4  # up to here, a batch costs more than it saves
_OVERFLOW = "the model's scores overflow; its weights are damaged"
_FEW_OPTIONS = 64  # up to here, the number of NumPy's calls matters more than the work in them
_HASH_FACTOR = 0x9E3779B1
_ZEROS = np.zeros(1 << 18, np.float32)


class Decision(NamedTuple):
    choice: str
    probabilities: dict[str, float]


def tensor_shapes(schema: Schema, hidden: int) -> dict[str, tuple[int, ...]]:
    """Every tensor of the network; weights are (out, in), as in torch."""
    layers = {
        "embed": (hidden, len(schema.inputs)),
        "encode": (hidden, hidden),
        "compare": (hidden, 3 * hidden),  # reads the option, then the mean and the maximum over the options
        "score": (1, hidden),
    }
    if schema.has_objects:
        # After the option's inputs come the mean and the maximum over the objects, and log(1 + their number).
        layers["embed"] = (hidden, len(schema.inputs) + 2 * hidden + 1)
        layers["object_embed"] = (hidden, len(schema.object_inputs) + len(schema.shared_inputs))
        layers["object_encode"] = (hidden, hidden)
    return {
        f"{name}.{part}": shape if part == "weight" else shape[:1]
        for name, shape in layers.items()
        for part in ("weight", "bias")
    }


def _checked_weights(weights: Mapping[str, Floats], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Singles]:
    if odd := sorted(shapes.keys() ^ weights.keys()):
        raise ModelError(f"the tensor {odd[0]!r} is {'missing' if odd[0] in shapes else 'unexpected'}")
    # safetensors scrambles arrays that are not in C order.
    checked = {name: np.array(weights[name], dtype=np.float32, order="C") for name in shapes}
    for name, tensor in checked.items():
        if tensor.shape != shapes[name] or not tensor.size:
            raise ModelError(f"the tensor {name!r} has shape {tensor.shape}, but the config needs {shapes[name]}")
        if not np.isfinite(tensor).all():
            raise ModelError(f"the tensor {name!r} holds NaN or infinity")
        tensor.flags.writeable = False
    return checked


@lru_cache(256)
def _zeros(shape: tuple[int, ...]) -> Singles:
    """NumPy's maximum is four times as quick against an array of the same shape as against one number."""
    size = math.prod(shape)
    return _ZEROS[:size].reshape(shape) if size <= len(_ZEROS) else _ZEROS[:1]


def _rectify(values: Singles, bias: Singles) -> Singles:
    values += bias
    return np.maximum(values, _zeros(values.shape), out=values)


def _pool(encoded: Singles) -> tuple[Singles, Singles]:
    """The mean and the maximum of (..., rows, hidden), each (..., 1, hidden)."""
    mean = np.add.reduce(encoded, -2, keepdims=True)
    mean /= encoded.shape[-2]
    return mean, np.maximum.reduce(encoded, -2, keepdims=True)


def _flat_product(values: Singles, matrix: Singles) -> Singles:
    """One product for all decisions: quicker than `np.matmul`, but a decision's last bits depend on its batch."""
    return (values.reshape(math.prod(values.shape[:-1]), len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _row_bytes(rows: Singles) -> Any:
    """(..., rows, columns) as (..., rows) of byte strings, which can be sorted and hashed."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[-1] * rows.itemsize}")[..., 0]


def _may_repeat(rows: Singles) -> Mask:
    """For (..., rows, columns), whether two rows have the same hash of their bits."""
    words = np.ascontiguousarray(rows).view(np.uint32)
    multipliers = np.full(words.shape[-1], _HASH_FACTOR).cumprod(dtype=np.uint32)
    hashes = np.sort(np.einsum("...c,c", words, multipliers))
    return (hashes[..., 1:] == hashes[..., :-1]).any(-1)


def _tied(inputs: Singles, scores: Singles) -> list[float]:
    """One decision's scores, with each repeated row of inputs given the score of the first.

    BLAS may round equal rows differently, and equal options must tie.
    """
    if len(scores) > _FEW_OPTIONS and not _may_repeat(inputs):
        return scores.tolist()
    return list(map({}.setdefault, _row_bytes(inputs).tolist(), scores.tolist()))


def _by_count(counts: Counts) -> Iterator[tuple[Counts, Counts]]:
    """Decisions with equally many rows, a few at a time: their numbers (decisions,) and rows (decisions, count)."""
    starts = counts.cumsum() - counts
    for count in set(counts.tolist()) - {0}:
        alike = (counts == count).nonzero()[0]
        step = max(2 * _ROWS_AT_ONCE // count, 1)
        for first in range(0, len(alike), step):
            decisions = alike[first : first + step]
            yield decisions, starts[decisions, None] + np.arange(count)


class _Network:
    """The forward pass in NumPy, on scaled inputs.

    The default `product`, `np.matmul`, gives each decision a product of its own, so its batch cannot change its bits.
    """

    def __init__(self, schema: Schema, weights: Mapping[str, Singles]) -> None:
        matrices = {name.removesuffix(".weight"): tensor.T.copy() for name, tensor in weights.items()}
        self._biases = {name.removesuffix(".bias"): tensor for name, tensor in weights.items() if tensor.ndim == 1}
        self._embed, self._embed_summary = np.split(matrices["embed"], [len(schema.inputs)])
        self._encode = matrices["encode"]
        self._compare, self._compare_pooled = np.split(matrices["compare"], [len(self._encode)])
        self._score = weights["score.weight"][0]
        # NumPy adds arrays of one shape twice as quickly as it broadcasts, so a few options get a row each.
        self._embed_biases = np.tile(self._biases["embed"], (_FEW_OPTIONS, 1))
        self._encode_biases = np.tile(self._biases["encode"], (_FEW_OPTIONS, 1))
        self._compare_bias = self._biases["compare"][None]
        self._score_bias = self._biases["score"].reshape(())
        self._shared_inputs = schema.shared_inputs
        if schema.has_objects:
            self._object_embed, self._object_shared = np.split(matrices["object_embed"], [len(schema.object_inputs)])
            self._object_encode = matrices["object_encode"]

    def object_bias(self, option: Singles, objects: Singles, product: Any = np.matmul) -> Singles:
        """What objects (..., objects, object inputs) add to the first layer of every option: (..., 1, hidden).

        `option` is (..., 1, inputs): any one option, for the shared inputs in it. There is at least one object.
        """
        # Sorted, so that the order in which they came cannot change a bit.
        objects = np.sort(_row_bytes(objects)).view(np.float32).reshape(objects.shape)
        bias = product(option.take(self._shared_inputs, -1), self._object_shared)
        bias += self._biases["object_embed"]
        embedded = _rectify(product(objects, self._object_embed), bias)
        encoded = _rectify(product(embedded, self._object_encode), self._biases["object_encode"])
        mean, peak = _pool(encoded)
        count = np.full_like(mean[..., :1], math.log1p(encoded.shape[-2]))
        return product(np.concatenate((mean, peak, count), -1), self._embed_summary)

    def object_biases(self, option: Singles, objects: Singles, counts: Counts, product: Any = np.matmul) -> Singles:
        """`object_bias` for objects laid end to end, `counts` for each decision. No objects add nothing."""
        biases = np.zeros((len(counts), 1, len(self._encode)), np.float32)
        for decisions, rows in _by_count(counts):
            biases[decisions] = self.object_bias(option[decisions], objects[rows], product)
        return biases

    def forward(self, inputs: Singles, object_bias: Singles | None = None, product: Any = np.matmul) -> Singles:
        """Inputs (..., options, inputs) to scores (..., options)."""
        rows = len(inputs) if inputs.ndim == 2 and len(inputs) <= _FEW_OPTIONS else 1
        bias = self._embed_biases[:rows] if object_bias is None else self._biases["embed"] + object_bias
        # Each layer replaces the last, whose memory the next can then use. Fresh pages cost more than its sums.
        layer = _rectify(product(inputs, self._embed), bias)
        layer = _rectify(product(layer, self._encode), self._encode_biases[:rows])
        pooled = product(np.concatenate(_pool(layer), -1), self._compare_pooled)
        pooled += self._compare_bias
        return _rectify(product(layer, self._compare), pooled) @ self._score + self._score_bias

    def score(self, inputs: Singles, object_bias: Singles | None = None, product: Any = np.matmul) -> Singles:
        """`forward` for (decisions, options, inputs), in which equal options tie."""
        scores = self.forward(inputs, object_bias, product)
        ranked = np.sort(scores)
        gaps = ranked[:, 1:] - ranked[:, :-1]
        close = np.flatnonzero(((gaps > 0) & (gaps < 1e-3 * (1 + np.abs(ranked[:, 1:])))).any(1))
        for decision in close[_may_repeat(inputs[close])] if len(close) else ():
            scores[decision] = _tied(inputs[decision], scores[decision])
        return scores


def _sampler(temperature: float | None, rng: Any) -> Any:
    """The generator to sample with, or None to take the best option."""
    if temperature is None and rng is None:
        return None
    if temperature is not None and not (isinstance(temperature, (int, float)) and 0 <= temperature < math.inf):
        raise PolicyError(f"temperature must be a finite number, 0 or more; got {shown(temperature)}")
    if temperature == 0:
        return None
    return rng if hasattr(rng, "random") else np.random.default_rng(rng)


def _decision(names: list[str], scores: list[float], temperature: float, rng: Any) -> Decision:
    best = max(scores)
    exp = math.exp
    weights = []
    total = 0.0
    for score in scores:
        weight = exp((score - best) / temperature)
        weights.append(weight)
        total += weight
    if not total < math.inf:
        raise ModelError(_OVERFLOW)
    chosen = scores.index(best)
    if rng is not None:
        left = rng.random() * total
        for index, weight in enumerate(weights):
            left -= weight
            if left < 0:
                chosen = index
                break
    return Decision(names[chosen], {name: weight / total for name, weight in zip(names, weights)})  # noqa: B905 (slow)


def _best_options(scores: Singles, counts: Counts) -> tuple[list[int], list[float]]:
    """`_decision` without sampling for a whole batch, to the same bits: each best row, and each row's probability."""
    starts = counts.cumsum() - counts
    owners = np.arange(len(counts)).repeat(counts)
    best = np.maximum.reduceat(scores, starts)
    if not np.isfinite(best).all():
        raise ModelError(_OVERFLOW)
    below_best = scores.astype(float) - best[owners]
    weights = np.fromiter(map(math.exp, below_best.tolist()), float, len(scores))
    chosen = np.minimum.reduceat(np.where(below_best == 0, np.arange(len(scores)), len(scores)), starts)
    return chosen.tolist(), (weights / np.bincount(owners, weights)[owners]).tolist()


def _spans(counts: Counts) -> Iterator[slice]:
    """Each decision's rows in a batch."""
    ends = list(accumulate(counts.tolist()))
    return map(slice, [0, *ends], ends)


def _checked_rows(
    names: tuple[str, str, str], rows: Any, mask: Any, columns: int, most: int, decisions: int | None = None
) -> tuple[Floats, Mask]:
    """A caller's padded array (decisions, rows, columns) and its mask. `names` are theirs, and the rows'."""
    rows_name, mask_name, axis = names
    rows = np.asarray(rows)
    is_shaped = rows.ndim == 3 and rows.shape[2] == columns and decisions in (None, len(rows))
    if rows.dtype.kind not in "fiub" or not is_shaped:
        expected = f"numbers of shape ({'decisions' if decisions is None else decisions}, {axis}, {columns})"
        raise RequestError(f"{rows_name}: expected {expected}, got {rows.dtype} of shape {rows.shape}")
    mask = np.ones(rows.shape[:2], bool) if mask is None else np.asarray(mask)
    if mask.dtype != bool or mask.shape != rows.shape[:2] or mask.shape[1] > most:
        expected = f"booleans of shape {rows.shape[:2]}, with at most {most:,} {axis}"
        raise RequestError(f"{mask_name}: expected {expected}, got {mask.dtype} of shape {mask.shape}")
    return rows, mask


class Policy:
    """Scores the legal options of a decision with one small network that they all share.

    A subclass with another form of the network overrides `score_question`, `score_batch` and `score_padded`.
    """

    def __init__(
        self,
        schema: Schema,
        weights: Mapping[str, Floats],
        about: Mapping[str, Any] | None = None,
        companions: Mapping[str, bytes] | None = None,
    ) -> None:
        """`about` is free-form JSON kept in the config; `companions` are the files kept beside it."""
        self.schema = schema
        self.about = dict(about or {})
        self.companions = dict(companions or {})
        self.hidden = int(np.size(weights.get("embed.bias", ())))
        self.weights = _checked_weights(weights, tensor_shapes(schema, self.hidden))
        self._network = _Network(schema, self.weights)

    @property
    def parameter_count(self) -> int:
        return sum(tensor.size for tensor in self.weights.values())

    # Answering requests

    def decide(self, request: Any, *, temperature: float | None = None, rng: Any = None) -> Decision:
        """Choose the best option, or sample one when a `temperature` or an `rng` is given.

        `rng` is a seed, a NumPy Generator or a `random.Random`.
        """
        return self.answer(self.schema.read(request), temperature=temperature, rng=rng)

    def answer(self, question: Question, *, temperature: float | None = None, rng: Any = None) -> Decision:
        """`decide`, for a request that `schema.read` has checked."""
        return _decision(question.names, self.score_question(question), temperature or 1.0, _sampler(temperature, rng))

    def decide_many(
        self, requests: Iterable[Any], *, temperature: float | None = None, rng: Any = None
    ) -> list[Decision]:
        """`decide` for each request, with the same results, in less time."""
        if isinstance(requests, (Mapping, str, bytes)):
            raise RequestError("decide_many takes a list of requests; for one request, call decide")
        rng = _sampler(temperature, rng)
        decisions: list[Decision] = []
        read = _read_list if isinstance(requests, (list, tuple)) else _read_stream
        for checked in read(self.schema, requests):  # type: ignore[arg-type]
            decisions += self._answer_all(checked, temperature or 1.0, rng)
        return decisions

    def _answer_all(self, batch: Batch | Question, temperature: float, rng: Any) -> list[Decision]:
        if isinstance(batch, Question):
            return [_decision(batch.names, self.score_question(batch), temperature, rng)]
        names = batch.names
        scores = self.score_batch(batch)
        if rng is not None:
            return [_decision(names[span], scores[span].tolist(), temperature, rng) for span in _spans(batch.counts)]
        chosen, probabilities = _best_options(scores, batch.counts)
        pairs = zip(names, probabilities, strict=True)
        by_name = map(dict, map(islice, repeat(pairs), batch.counts.tolist()))
        return list(map(Decision, map(names.__getitem__, chosen), by_name))

    def probabilities(self, facts: Any, legal: Any = None, objects: Any = None, present: Any = None) -> Singles:
        """Raw facts (decisions, options, facts) and a mask (decisions, options) to probabilities of the mask's shape.

        The columns are `schema.facts`, and NaN is an absent fact, as in the exported ONNX graph.
        A model with objects also takes those (decisions, objects, object facts), and a mask of the ones present.
        """
        schema = self.schema
        facts, legal = _checked_rows(("facts", "legal", "options"), facts, legal, len(schema.facts), MAX_OPTIONS)
        self._check_objects_given(objects)
        if schema.has_objects:
            names = ("objects", "present", "objects")
            objects, present = _checked_rows(names, objects, present, len(schema.object_facts), MAX_OBJECTS, len(facts))
        else:
            objects = np.empty((len(facts), 0, 0))
            present = np.empty((len(facts), 0), bool)
        probabilities = self.score_padded(facts, legal, objects, present) if legal.size else legal.astype(np.float32)
        if math.isnan(probabilities.sum()):
            raise ModelError(_OVERFLOW)
        return probabilities

    def _check_objects_given(self, objects: Any) -> None:
        if self.schema.has_objects and objects is None:
            raise RequestError("objects: this model reads them; pass an array, with no rows if there are none")
        if not self.schema.has_objects and objects is not None and np.size(objects):
            raise RequestError("objects: this model reads none; leave them out")

    # The network on raw facts that have been checked

    def score_question(self, question: Question) -> list[float]:
        """The score of each option."""
        inputs = self.schema.scale(question.rows)
        object_bias = None
        if len(question.objects):
            object_bias = self._network.object_bias(inputs[:1], self.schema.scale_objects(question.objects))
        return _tied(inputs, self._network.forward(inputs, object_bias, np.ndarray.dot))

    def score_batch(self, batch: Batch) -> Singles:
        """The scores (all options,), with the bits that `score_question` gives."""
        return self._score_batch(batch, np.matmul)

    def score_padded(self, facts: Floats, legal: Mask, objects: Floats, present: Mask) -> Singles:
        """`probabilities`, after its checks."""
        probabilities = np.zeros(legal.shape, np.float32)
        step = max(2 * _ROWS_AT_ONCE // legal.shape[1], 1)
        for first in range(0, len(legal), step):
            part = slice(first, first + step)
            mask = legal[part]
            counts = mask.sum(1)
            is_asked = counts > 0
            counts = counts[is_asked]
            object_rows = np.empty((0, 0))
            object_counts = counts[:0]
            if objects.size:
                seen = present[part] & is_asked[:, None]
                object_rows = objects[part][seen].astype(float, copy=False)
                object_counts = seen.sum(1)[is_asked]
            batch = Batch([], facts[part][mask].astype(float, copy=False), counts, object_rows, object_counts)
            scores = self._score_batch(batch, _flat_product)
            starts = counts.cumsum() - counts
            weights = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(counts))
            probabilities[part][mask] = weights / np.add.reduceat(weights, starts).repeat(counts)
        return probabilities

    def _score_batch(self, batch: Batch, product: Any) -> Singles:
        inputs = self.schema.scale(batch.rows)
        biases = None
        if len(batch.objects):
            first_options = inputs[np.cumsum(batch.counts) - batch.counts, None]
            objects = self.schema.scale_objects(batch.objects)
            biases = self._network.object_biases(first_options, objects, batch.object_counts, product)
        scores = np.empty(len(inputs), np.float32)
        for decisions, rows in _by_count(batch.counts):
            scores[rows] = self._network.score(inputs[rows], None if biases is None else biases[decisions], product)
        return scores

    # The network on scaled inputs

    def forward(self, inputs: Singles, objects: Singles | None = None, present: Mask | None = None) -> Singles:
        """The bare network: inputs (..., options, inputs) to scores (..., options).

        `objects` are (..., objects, object inputs), and `present` (..., objects) marks those that are no padding.
        """
        return self._network.forward(inputs, self._object_bias(inputs, objects, present))

    def score(self, inputs: Singles, objects: Singles | None = None, present: Mask | None = None) -> Singles:
        """`forward` for (decisions, options, inputs), in which equal options get exactly equal scores."""
        return self._network.score(inputs, self._object_bias(inputs, objects, present))

    def _object_bias(self, inputs: Singles, objects: Singles | None, present: Mask | None) -> Singles | None:
        self._check_objects_given(objects)
        if objects is None or not objects.size:
            return None
        present = np.ones(objects.shape[:-1], bool) if present is None else present
        first_options = inputs[..., :1, :].reshape(-1, 1, inputs.shape[-1])
        rows = objects[present].astype(np.float32, copy=False)
        biases = self._network.object_biases(first_options, rows, np.reshape(present.sum(-1), -1))
        return biases.reshape(*inputs.shape[:-2], 1, self.hidden)

    # The files beside the weights

    def with_companions(
        self,
        *,
        about: Mapping[str, Any] | None = None,
        card: str | None = None,
        scores: Any = None,
        example: Any = None,
        curve: str | None = None,
    ) -> Policy:
        """A copy with these in place of its own: a card in Markdown, scores and a request as JSON, a curve as SVG."""
        texts = {
            _CARD_FILE: card,
            _SCORES_FILE: None if scores is None else json.dumps(scores, allow_nan=False) + "\n",
            _EXAMPLE_FILE: None if example is None else json.dumps(example, indent=2) + "\n",
            _CURVE_FILE: curve,
        }
        companions = self.companions | {name: text.encode() for name, text in texts.items() if text is not None}
        return type(self)(self.schema, self.weights, self.about if about is None else about, companions)

    def _companion(self, name: str, parse: Callable[[bytes], Any]) -> Any:
        try:
            return parse(self.companions[name]) if name in self.companions else None
        except (ValueError, RecursionError) as error:
            raise ModelError(f"the model's {name} is damaged ({error}); fetch the model again") from None

    @property
    def card(self) -> str | None:
        return self._companion(_CARD_FILE, bytes.decode)

    @property
    def scores(self) -> Any:
        return self._companion(_SCORES_FILE, json.loads)

    @property
    def example(self) -> Any:
        return self._companion(_EXAMPLE_FILE, json.loads)

    @property
    def curve(self) -> str | None:
        return self._companion(_CURVE_FILE, bytes.decode)

    # Loading, saving and publishing

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, revision: str | None = None) -> Policy:
        """Load a folder, else a bundled model, else "owner/name" from the hub."""
        with located(str(name)):
            return cls(*_read_model(find_model(name, revision, MODEL_FILES, _read_config, _read_model)))

    def files(self) -> dict[str, bytes]:
        """The model's folder, as file name to content."""
        config = {
            "model_type": _MODEL_TYPE,
            "format_version": _format_version(self.schema, self.companions),
            "layers": _layer_sizes(self.schema, self.hidden),
            "schema": self.schema.to_json(),
            "about": self.about,
        }
        return {
            _CARD_FILE: _PLAIN_CARD.encode(),
            **self.companions,
            _CONFIG_FILE: (json.dumps(config, indent=1, allow_nan=False) + "\n").encode(),
            # No metadata: safetensors orders it at random, which would change the file's hash.
            _WEIGHTS_FILE: safetensors.numpy.save(self.weights),
        }

    def save_pretrained(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model's folder. `force` replaces a model that is there, and never any other file."""
        path = Path(os.path.expanduser(folder))
        taken = [name for name in MODEL_FILES if os.path.lexists(path / name)]
        if taken and not holds_model(path):
            raise ModelError(f"{path / taken[0]} already exists, and is no model's file; choose another folder")
        files = self.files()
        write_files(path, files, force=force)
        for name in set(taken) - files.keys():
            (path / name).unlink()  # it described the model that was replaced

    def hub_files(self, repo_id: str) -> dict[str, bytes]:
        """All that publishing uploads: the model, and a runtime that fetches it from `repo_id` by default."""
        check_hub_id(repo_id)
        complete = self if _EXAMPLE_FILE in self.companions else self.with_companions(example=self.schema.example())
        files = complete.files()
        for name in ("LICENSE", "predict_tiny.py"):
            if not _shipped(name).is_file():
                raise ModelError(f"publishing needs the project's {name} beside {_RUNTIME_FILE}")
            files[name] = _shipped(name).read_bytes()
        default = f'DEFAULT_MODEL = "{repo_id}"'.encode()
        files[_RUNTIME_FILE] = re.sub(rb'(?m)^DEFAULT_MODEL = ".*"', default, Path(__file__).read_bytes())
        files[_CARD_FILE] = card_with_id(files[_CARD_FILE], repo_id)
        return files

    def push_to_hub(self, repo_id: str, *, private: bool = False) -> str:
        """Publish in one commit, and return its URL."""
        with located(repo_id):
            return hub_upload(repo_id, "model", self.hub_files(repo_id), private=private)


def as_policy(model: str | os.PathLike[str] | Policy, revision: str | None = None) -> Policy:
    """A loaded model as it is, or else the one that it names."""
    return model if isinstance(model, Policy) else Policy.from_pretrained(model, revision=revision)


def _read_some(schema: Schema, requests: Sequence[Any], place: Callable[[int], str]) -> Iterator[Batch | Question]:
    """One batch, or each of a few questions. A bad request raises, at `place(its index)`, after those before it."""
    batch = None
    if len(requests) > _FEW_REQUESTS:
        with suppress(RequestError):
            batch = schema.read_many(requests)
    if batch is not None:
        yield batch
        return
    for index, request in enumerate(requests):
        try:
            question = schema.read(request)
        except RequestError as error:
            raise type(error)(f"{place(index)}: {error}") from None
        yield question


def _read_list(schema: Schema, requests: Sequence[Any]) -> Iterator[Batch | Question]:
    """In batches of about two thousand rows, going by the size of the requests so far."""
    first = 0
    size = 64
    while first < len(requests):
        some = requests[first : first + size]
        rows = 0
        for checked in _read_some(schema, some, partial(_place_in_list, "requests", first)):
            rows += len(checked.rows) + len(checked.objects)
            yield checked
        first += len(some)
        size = max(2 * _ROWS_AT_ONCE * len(some) // rows, 1)


def _place_in_list(name: str, first: int, index: int) -> str:
    return f"{name}[{first + index}]"


def _read_stream(schema: Schema, requests: Iterable[Any]) -> Iterator[Batch]:
    """Each request is read before the next is taken, as a generator may change the same dict again."""
    questions: list[Question] = []
    rows = 0
    for index, request in enumerate(requests):
        try:
            question = schema.read(request)
        except RequestError as error:
            raise type(error)(f"requests[{index}]: {error}") from None
        questions.append(question)
        rows += len(question.rows) + len(question.objects)
        if rows >= _ROWS_AT_ONCE:
            yield Batch.of(questions, schema)
            questions = []
            rows = 0
    if questions:
        yield Batch.of(questions, schema)


# Files

_MODEL_TYPE = "structured-policy"
_NEWEST_FORMAT = 4
_CONFIG_FILE = "config.json"
_WEIGHTS_FILE = "model.safetensors"
_CARD_FILE = "README.md"
_SCORES_FILE = "scores.json"
_EXAMPLE_FILE = "example.json"
_CURVE_FILE = "curve.svg"
SIGHT_FILE = "sight.safetensors"  # what turns a game's pictures into this model's requests
DETECTOR_FILE = "detector.safetensors"  # what finds the objects for that sight, where it was trained on labels
_FORMAT_OF_FILE = {SIGHT_FILE: 3, DETECTOR_FILE: 4}  # the first format that has it
_COMPANION_FILES = (_CARD_FILE, _SCORES_FILE, _EXAMPLE_FILE, _CURVE_FILE, *_FORMAT_OF_FILE)
MODEL_FILES = (_CONFIG_FILE, _WEIGHTS_FILE, *_COMPANION_FILES)

_CONFIG_FIELDS: dict[str, tuple[type, ...]] = {
    "model_type": (str,),
    "format_version": (int,),
    **dict.fromkeys(("layers", "schema", "about"), (dict,)),
}

_PLAIN_CARD = """---
library_name: structured-policy
---

# A structured-policy model

Load it with `structured_policy.Policy.from_pretrained("PATH_OR_HUB_ID")`.
`config.json` lists the facts that it reads.
"""


def _format_version(schema: Schema, companions: Iterable[str] = ()) -> int:
    """The oldest format that holds the model, so that older runtimes load all that they can."""
    return max([2 if schema.has_objects else 1, *(_FORMAT_OF_FILE.get(name, 1) for name in companions)])


def _layer_sizes(schema: Schema, hidden: int) -> dict[str, int]:
    objects = {"object_inputs": len(schema.object_inputs)} if schema.has_objects else {}
    return {"inputs": len(schema.inputs), **objects, "hidden": hidden}


def _shipped(name: str) -> Path:
    """A file or folder that travels with the runtime: in a wheel's data folder, or else beside this file."""
    here = Path(__file__).resolve().parent
    installed = here / "structured_policy_assets"
    return (installed if installed.is_dir() else here) / name


def bundled_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(_shipped("models").glob(f"*/{_CONFIG_FILE}"))}


def holds_model(folder: str | os.PathLike[str]) -> bool:
    """Whether the folder's config says that it is one of our models. It need not be a sound one."""
    try:
        config = read_model_file(Path(folder), _CONFIG_FILE)
    except ModelError:
        return False
    try:
        return json.loads(config)["model_type"] == _MODEL_TYPE
    except (ValueError, RecursionError, TypeError, KeyError):
        return bool(re.match(rb'\{\s*"model_type": "%b"' % _MODEL_TYPE.encode(), config))  # a truncated one


def find_model(
    name: str | os.PathLike[str], revision: str | None, files: Sequence[str], *checks: Callable[[Path], object]
) -> Path:
    """The folder that a name stands for. `files` and `checks` are for `hub_download`."""
    path = Path(os.path.expanduser(name))
    if os.fspath(name) and path.is_dir():
        folder = path
    elif isinstance(name, str) and fold(name) in bundled_models():
        folder = bundled_models()[fold(name)]
    elif path.is_file():
        raise ModelError(f"this is a file; name the folder that holds {_CONFIG_FILE} and {_WEIGHTS_FILE}")
    elif is_hub_id(name):
        return hub_download(str(name), revision, "model", files, *checks)
    elif isinstance(name, str) and re.fullmatch(r"[^/\\.~]*", name):
        raise ModelError(f"no such folder or bundled model; {suggest(name, bundled_models())}")
    else:
        raise ModelError("no such folder; check the path")
    if revision is not None:
        raise ModelError(f"this model is on disk, so it has no revision {shown(revision)}")
    return folder


def read_model_file(folder: Path, name: str) -> bytes:
    try:
        with open(folder / name, "rb") as file:
            content = file.read(min(os.fstat(file.fileno()).st_size, _MAX_MODEL_FILE_BYTES) + 1)
    except OSError as error:
        raise ModelError(f"cannot read {name} ({error.strerror}); is this a structured-policy model?") from None
    if len(content) > _MAX_MODEL_FILE_BYTES:
        raise ModelError(f"{name} is past the limit of {_MAX_MODEL_FILE_BYTES >> 20} MB")
    return content


def _read_config(folder: Path) -> tuple[dict[str, Any], Schema]:
    content = read_model_file(folder, _CONFIG_FILE)
    try:
        config = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{_CONFIG_FILE} is not valid JSON ({error}); fetch the model again") from None
    if isinstance(config, dict) and config.get("model_type") == f"{_MODEL_TYPE}-detector":
        raise ModelError("this is a detector, which finds objects and chooses nothing; give it to detect or --detector")
    if not isinstance(config, dict) or config.get("model_type") != _MODEL_TYPE:
        raise ModelError("this is some other kind of model, not a structured-policy one")
    version = config.get("format_version")
    if type(version) is int and version > _NEWEST_FORMAT:
        raise ModelError(f"its format version {version} is newer than {_NEWEST_FORMAT}; upgrade structured-policy")
    try:
        # Other tools add fields of their own to a config.json.
        _checked_fields({name: config[name] for name in config.keys() & _CONFIG_FIELDS}, _CONFIG_FIELDS, "the config")
        schema = Schema.from_json(config["schema"])
        if version not in (needed := _format_version(schema), *_FORMAT_OF_FILE.values()):
            raise ModelError(f"its schema needs format version {needed}, not {version}")
    except (ModelError, OverflowError) as error:
        raise ModelError(f"{_CONFIG_FILE} is damaged ({error}); fetch the model again") from None
    return config, schema


def _read_weights(folder: Path) -> dict[str, Any]:
    content = read_model_file(folder, _WEIGHTS_FILE)
    if content.startswith(b"version https://git-lfs"):
        raise ModelError(f"{_WEIGHTS_FILE} is a Git LFS pointer, not the weights; run 'git lfs pull'")
    try:
        weights = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ModelError(f"{_WEIGHTS_FILE} is truncated or damaged ({error}); fetch the model again") from None
    for name, tensor in weights.items():
        if tensor.dtype != np.float32:
            raise ModelError(f"the tensor {name!r} is {tensor.dtype}, but must be float32")
    return weights


def _read_model(folder: Path) -> tuple[Schema, dict[str, Singles], dict[str, Any], dict[str, bytes]]:
    """The arguments of `Policy`."""
    config, schema = _read_config(folder)
    weights = _read_weights(folder)
    hidden = int(np.size(weights.get("embed.bias", ())))
    weights = _checked_weights(weights, tensor_shapes(schema, hidden))
    if config["layers"] != _layer_sizes(schema, hidden):
        raise ModelError(f"{_CONFIG_FILE} gives other layer sizes than {_WEIGHTS_FILE} holds")
    companions = {name: read_model_file(folder, name) for name in _COMPANION_FILES if (folder / name).is_file()}
    for name, version in _FORMAT_OF_FILE.items():
        if config["format_version"] >= version and name not in companions:
            raise ModelError(f"{name} is missing; fetch the model again")
    return schema, weights, config["about"], companions


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path beside `target` to write to. It takes the target's place only if the block succeeds."""
    import tempfile

    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        draft.replace(target)


def write_files(folder: Path, files: Mapping[str, bytes], *, force: bool = False) -> None:
    """Write all of `files` or none of them, and leave the folder's other files alone."""
    taken = [name for name in files if (folder / name).exists()]
    if taken and not force:
        raise ModelError(f"{folder / taken[0]} already exists; choose another folder or pass force=True")
    with ExitStack() as stack:
        if folder.exists():
            drafts = {name: stack.enter_context(staged(folder / name)) for name in files}
        else:
            draft_folder = stack.enter_context(staged(folder))
            drafts = {name: draft_folder / name for name in files}
        for name, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(files[name])


# The hub

_HUB_ID = r"\w[\w.-]*/\w[\w.-]*"
_HUB_TIMEOUT_SECONDS = 5
_FILES_A_COMMIT = 50  # the hub advises 50 to 100
_RUNTIME_FILE = "structured_policy.py"
_LOG_IN = "log in with 'hf auth login' or set HF_TOKEN"


class _HubUnreachableError(HubError):
    pass


def check_hub_id(repo_id: str) -> None:
    if not re.fullmatch(_HUB_ID, repo_id, re.ASCII):
        raise HubError("a hub id is owner/name, in letters, digits, '-', '_' and '.'")


def is_hub_id(name: object) -> bool:
    """Whether a name that is not on disk may be looked up. With a folder `runs` here, `runs/typo` is a path."""
    return isinstance(name, str) and bool(re.fullmatch(_HUB_ID, name, re.ASCII)) and not Path(name).parent.is_dir()


def card_with_id(card: bytes, repo_id: str) -> bytes:
    """The card with this id wherever it has the placeholder, or else the id of its last publishing."""
    if b"PATH_OR_HUB_ID" in card:
        return card.replace(b"PATH_OR_HUB_ID", repo_id.encode())
    earlier = re.search(rb'(?:Policy|Detector)\.from_pretrained\("(%b)"' % _HUB_ID.encode(), card)
    if earlier is None:
        return card
    return re.sub(rb"(?<![\w./-])%b(?![\w/-]|\.\w)" % re.escape(earlier[1]), repo_id.encode(), card)


def _status_error(status: int, server_message: object) -> HubError:
    if status >= 500 or status == 429:
        return _HubUnreachableError(f"the hub is not answering (status {status})")
    reasons = {
        401: f"the hub wants a valid token; if the name is right, the repository is private: {_LOG_IN}",
        403: f"your token has no such access to this repository; {_LOG_IN} with one that has",
        404: "no such folder here, and no such repository on the hub for your account; check the name",
    }
    return HubError(reasons.get(status, f"the hub refused with status {status}: {str(server_message)[:300]}"))


@contextmanager
def _hub_errors() -> Iterator[None]:
    """Turns the hub client's failures into plain messages. None repeats a header, so none can show a token."""
    try:
        from huggingface_hub import errors
    except ModuleNotFoundError:
        raise HubError("this is read as a hub id, which needs: pip install huggingface_hub") from None
    try:
        yield
    except PolicyError:
        raise
    except errors.GatedRepoError:
        raise HubError(f"the repository is gated; ask for access on its page, then {_LOG_IN}") from None
    except errors.RevisionNotFoundError:
        raise HubError("the repository has no such revision; name a branch, tag or commit of it") from None
    except errors.HfHubHTTPError as error:
        raise _status_error(error.response.status_code, error.server_message) from None
    except errors.OfflineModeIsEnabled:
        raise _HubUnreachableError("HF_HUB_OFFLINE is set") from None
    except (errors.HTTPError, errors.LocalEntryNotFoundError) as error:
        raise _HubUnreachableError(f"the hub cannot be reached ({type(error).__name__})") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        # The client parses some replies before it looks at their status.
        raise _HubUnreachableError("the hub is not answering (another page came in place of its reply)") from None
    except ValueError as error:  # a name or a card that the hub rejects
        raise HubError(" ".join(str(error).split())[:500]) from None
    except OSError as error:  # a download that broke off, or a full disk
        raise _HubUnreachableError(f"the transfer failed ({' '.join(str(error).split())[:200]})") from None


def _file_names(info: Any) -> list[str]:
    return [each.rfilename for each in info.siblings or ()]


def hub_download(
    repo_id: str,
    revision: str | None,
    kind: str,
    files: Sequence[str],
    check_first: Callable[[Path], object],
    check_all: Callable[[Path], object] | None = None,
) -> Path:
    """The cache folder with `files` of one commit, or with the last whole download if the hub is not answering.

    The folder must pass `check_first` with the first file, before the others are fetched, and `check_all` with all.
    """
    try:
        with _hub_errors():
            import huggingface_hub as hub

            # Asked apart because it fails at once, where a download retries for long.
            info = hub.repo_info(repo_id, revision=revision, repo_type=kind, timeout=_HUB_TIMEOUT_SECONDS)
            if files[0] not in _file_names(info):
                raise HubError(f"this is some other kind of {kind}, not a structured-policy one: it has no {files[0]}")
            check_first(Path(str(hub.hf_hub_download(repo_id, files[0], revision=info.sha, repo_type=kind))).parent)
            folder = Path(
                str(hub.snapshot_download(repo_id, revision=info.sha, repo_type=kind, allow_patterns=[*files]))
            )
    except _HubUnreachableError as error:
        try:
            cached = hub.snapshot_download(
                repo_id, revision=revision, repo_type=kind, allow_patterns=[*files], local_files_only=True
            )
        except FileNotFoundError:
            raise HubError(f"{error}, and this {kind} is not in the cache") from None
        return Path(str(cached))
    if check_all is not None:
        check_all(folder)
    if revision != info.sha:
        # Given a branch, the client would point the cache at the new commit before it had any of its files.
        with suppress(OSError), staged(folder.parents[1] / "refs" / (revision or "main")) as reference:
            reference.write_text(folder.name)
    return folder


# For each kind of repository: a file that shows that we published there, and the names that are then ours.
_OWN_FILES = {
    "model": (_RUNTIME_FILE, "|".join(map(re.escape, MODEL_FILES))),
    "dataset": ("dataset.json", r"data/(train|validation|test)(-\d{6})?\.parquet"),
}


def _stale_files(kind: str, published: Sequence[str], files: Mapping[str, object]) -> list[str]:
    """What an earlier publishing left that this one does not replace."""
    marker, pattern = _OWN_FILES.get(kind, ("", ""))
    return [name for name in published if marker in published and name not in files and re.fullmatch(pattern, name)]


def hub_upload(repo_id: str, kind: str, files: Mapping[str, bytes | Path], *, private: bool) -> str:
    """Publish `files` in place of those that we published there before, and return the last commit's URL."""
    with _hub_errors():
        import huggingface_hub as hub

        if hub.get_token() is None:
            raise HubError(f"publishing needs a token; {_LOG_IN}")
        published: list[str] = []
        try:
            info = hub.repo_info(repo_id, repo_type=kind, timeout=_HUB_TIMEOUT_SECONDS)
        except hub.errors.RepositoryNotFoundError:
            sdk = "static" if kind == "space" else None
            hub.create_repo(repo_id, repo_type=kind, private=private or None, space_sdk=sdk, exist_ok=True)
        else:
            if private and not info.private:
                raise HubError("the repository exists and is public; make it private on the hub, or pick another name")
            published = _file_names(info)
        # A data set's shards go first, so that its manifest never lists one that is not there yet.
        names = sorted(files, key=lambda name: "/" not in name)
        changes: list[Any] = [hub.CommitOperationAdd(name, files[name]) for name in names]
        changes += map(hub.CommitOperationDelete, _stale_files(kind, published, files))
        for first in range(0, len(changes), _FILES_A_COMMIT):
            part = changes[first : first + _FILES_A_COMMIT]
            commit = hub.create_commit(repo_id, part, commit_message=f"Publish the {kind}", repo_type=kind)
        return commit.commit_url


# The command


def _read_request_file(path: str | os.PathLike[str], schema: Schema) -> Iterator[Batch | Question]:
    is_empty = True
    for lines in _read_json_blocks(path):
        is_array = is_empty and list(map(type, lines.values)) == [list] and lines.values[0]
        is_empty = is_empty and not lines.values
        if is_array:
            yield from _read_some(schema, lines.values[0], partial(_place_in_list, f"{lines.file}: requests", 0))
        else:
            yield from _read_some(schema, lines.values, lines.place)
    if is_empty:
        raise RequestError(f"{'standard input' if path == '-' else path}: there is no request in it")


def predict(
    request: str | os.PathLike[str], model: str | os.PathLike[str] | Policy = DEFAULT_MODEL, revision: str | None = None
) -> Iterator[Decision]:
    """Answer each request of a file. A bad one raises after the answers before it."""
    policy = as_policy(model, revision)
    for batch in _read_request_file(request, policy.schema):
        yield from policy._answer_all(batch, 1.0, None)


def _answer_lines(policy: Policy, batch: Batch | Question) -> str:
    """Each answer as `json.dumps` would write it, in half the time."""
    if isinstance(batch, Question):
        return json.dumps(policy.answer(batch)._asdict())
    chosen, probabilities = _best_options(policy.score_batch(batch), batch.counts)
    names = list(map(json.encoder.encode_basestring_ascii, batch.names))
    entries = [f"{name}: {probability!r}" for name, probability in zip(names, probabilities, strict=True)]
    lines = [
        f'{{"choice": {names[row]}, "probabilities": {{{", ".join(entries[span])}}}}}'
        for row, span in zip(chosen, _spans(batch.counts), strict=True)
    ]
    return "\n".join(lines)


def print_predictions(request: str, model: str | Policy, revision: str | None = None) -> None:
    """`predict`, with each answer printed as a line of JSON."""
    policy = as_policy(model, revision)
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # parsed JSON has no cycles, and looking for them takes a tenth of the time
    try:
        for batch in _read_request_file(request, policy.schema):
            print(_answer_lines(policy, batch), flush=True)
    finally:
        gc.set_threshold(*thresholds)


def add_predict_arguments(parser: argparse.ArgumentParser, *aliases: str) -> None:
    text = "JSON or JSON Lines; - is standard input"
    parser.add_argument("--request", *aliases, required=True, metavar="FILE", help=text)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, a bundled name or a hub id (%(default)s)")
    parser.add_argument("--revision", help="a branch, tag or commit of a hub model")


def exit_status(command: Callable[[], object]) -> int:
    """Run a command; bad input becomes one line on standard error and status 2."""
    try:
        command()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 141
    except (PolicyError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print("error:", "".join(c if c.isprintable() else " " for c in message), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    import argparse

    parser = argparse.ArgumentParser(description="Choose among the options of each request.")
    add_predict_arguments(parser)
    arguments = vars(parser.parse_args(argv))
    return exit_status(lambda: print_predictions(**arguments))
