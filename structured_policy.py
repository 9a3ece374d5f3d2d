"""The structured-policy runtime: check a request, score its options, load and save models.

This file stands alone: copy it into any project that has NumPy and safetensors.
huggingface_hub is imported only when a model on the hub is named.

Licensed under the Apache License, Version 2.0.
"""

from __future__ import annotations

import io
import json
import math
import os
import re
import struct
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import safetensors.numpy

if TYPE_CHECKING:
    import argparse

    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]

__all__ = ["Decision", "HubError", "ModelError", "Policy", "PolicyError", "RequestError"]
__version__ = "0.1.0"

# Publishing writes the repository's id here, so a downloaded copy finds its own weights.
DEFAULT_MODEL = "pacman"

MODEL_TYPE = "structured-policy"
FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
COMPANION_FILES = ("README.md", "scores.json", "example.json", "curve.svg")

SHARED_PREFIX = "state."  # names a shared fact apart from an option's fact with the same key

MAX_REQUEST_BYTES = 1 << 20
MAX_OPTIONS = 4096
MAX_DEPTH = 32
MAX_MODEL_FILE_BYTES = 64 << 20

_USUAL_FIELDS = {"model", "keep_alive", "state", "questions", "type", "instructions", "criteria"}
_ROWS_AT_ONCE = 1024  # so many options' activations stay in the processor's cache

_HUB_ID = r"(?a)\w[\w.-]*/\w[\w.-]*"
_HUB_TIMEOUT_SECONDS = 5


class PolicyError(ValueError):
    """Bad input. The message names the place and the mend."""


class RequestError(PolicyError):
    """A request that the model cannot answer."""


class ModelError(PolicyError):
    """A model that cannot be found, read or stored."""


class HubError(PolicyError):
    """The hub cannot give or take what was asked."""


def fold(name: str) -> str:
    """The spelling under which names are compared."""
    return (name if name.isascii() else unicodedata.normalize("NFKC", name)).strip().casefold()


def shown(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    import reprlib

    text = reprlib.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggest(name: str, known: Iterable[str]) -> str:
    """The mend for an unknown name: the nearest known one, or else the list."""
    from difflib import get_close_matches

    spelling = {fold(each): each for each in known}
    if nearest := get_close_matches(fold(name)[:200], spelling, n=1):
        return f"did you mean {spelling[nearest[0]]!r}?"
    listed = ", ".join(list(spelling.values())[:20]) + (", ..." if len(spelling) > 20 else "")
    return f"expected one of: {listed}" if spelling else "none is expected here"


# The fact schema


class Fact(NamedTuple):
    """One raw fact. In arrays it is a float: NaN if absent, 0 or 1, or a category's index."""

    name: str
    source: str = "option"  # "shared", "option", or "name" for the option's own name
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
    """A schema's inputs as arrays of shape (inputs,), for every form of the forward pass."""

    column: NDArray[np.int64]
    low: Floats
    high: Floats
    gain: Floats
    offset: Floats
    absent: Floats
    asinh: NDArray[np.bool_]
    equals: Floats  # the category's index; NaN for other inputs


class Question(NamedTuple):
    """A checked request: its legal options in alphabetical order, and a row of facts for each."""

    names: list[str]
    rows: list[list[float]]


class _FactGroup:
    """Reads the facts of one source out of a request's object."""

    def __init__(self, facts: Sequence[Fact], source: str, ignored: Iterable[str]) -> None:
        self.slots = {}
        self.elsewhere = {}
        for column, fact in enumerate(facts):
            key = fold(fact.name).removeprefix(SHARED_PREFIX if fact.source == "shared" else "")
            if fact.source == source:
                self.slots[key] = (column, fact, {fold(name): float(i) for i, name in enumerate(fact.categories)})
            elif fact.source != "name":
                self.elsewhere[key] = "beside 'options'" if fact.source == "shared" else "inside each option"
        self.required = [(column, fact) for column, fact, _ in self.slots.values() if fact.required]
        self.ignored = {fold(name) for name in ignored}
        self.parents = {key[:at] for key in (*self.slots, *self.ignored) for at, char in enumerate(key) if char == "."}
        # For `read_plain`, under each fact's own spelling: its column, its least number, and what else it may hold.
        self._plain: dict[Any, tuple[int, float, dict[Any, float]]] = {}
        for key, (column, fact, _) in self.slots.items():
            words: dict[Any, float] = {name: float(index) for index, name in enumerate(fact.categories)}
            words = {"number": {}, "boolean": {False: 0.0, True: 1.0}, "category": words}[fact.type]
            words |= {None: math.nan} if fact.nullable or not fact.required else {}
            least = math.inf if fact.type != "number" else -1e300 if fact.minimum is None else fact.minimum
            self._plain[fact.name if fold(fact.name) == key else key] = (column, least, words)
        self._plain_ignored = {name for name in ignored if fold(name) not in self.slots}
        self._plain_required = {key for key, (column, _, _) in self._plain.items() if facts[column].required}

    def read_plain(self, given: Any, row: list[float], skipped: str | None = None) -> bool:
        """`read` for facts that are valid, flat and spelt as the schema has them. False leaves the rest to `read`."""
        if type(given) is not dict or not self._plain_required <= given.keys():
            return False
        plain = self._plain
        for key, value in given.items():
            if key not in plain:
                if key == skipped or key in self._plain_ignored:
                    continue
                return False
            column, least, words = plain[key]
            kind = type(value)
            if kind is float or kind is int:
                if not least <= value < 1e300:
                    return False
                row[column] = value
            elif (value is None or kind is bool or kind is str) and value in words:
                row[column] = words[value]
            else:
                return False
        return True

    def read(self, given: Mapping[Any, Any], row: list[Any], place: str) -> None:
        """Fill `row`, in which None marks a fact not yet seen."""
        self._read(given, row, place, "", 0)
        for column, fact in self.required:
            if row[column] is None:
                hint = " (null if there is none)" if fact.nullable else ""
                raise RequestError(f"{place}: the fact {fact.name!r} is missing; add it{hint}")

    def _read(self, given: Mapping[Any, Any], row: list[Any], place: str, prefix: str, depth: int) -> None:
        for key, value in given.items():
            slot = None if prefix else self.slots.get(key)
            if slot is None:
                key = f"{prefix}{key}"
                slot = self.slots.get(fold(key))
            if slot is None:
                self._read_other(key, value, row, place, depth)
                continue
            column, fact, categories = slot
            if row[column] is not None:
                raise RequestError(f"{place}: the fact {fact.name!r} is given twice; keep one")
            try:
                row[column] = _fact_value(fact, categories, value)
            except RequestError as error:
                raise RequestError(f"{place}.{key}: {error}") from None

    def _read_other(self, key: str, value: object, row: list[Any], place: str, depth: int) -> None:
        """A key that is no fact itself: an ignored field, or one that nests facts under dotted names."""
        if fold(key) in self.ignored:
            return
        if fold(key) in self.parents and depth < MAX_DEPTH:
            if isinstance(value, list):
                value = dict(enumerate(value))
            if value is None or isinstance(value, Mapping):
                self._read(value or {}, row, place, key + ".", depth + 1)
                return
        if fold(key) in self.elsewhere:
            raise RequestError(f"{place}: the fact {key!r} belongs {self.elsewhere[fold(key)]}")
        known = [fact.name for _, fact, _ in self.slots.values()]
        raise RequestError(f"{place}: unknown fact {shown(key)}; {suggest(key, known)}")


def _fact_value(fact: Fact, categories: Mapping[str, float], value: Any) -> float:
    if value is None:
        if fact.required and not fact.nullable:
            raise RequestError(f"expected a {fact.type}, got null")
        return math.nan
    if fact.type == "number":
        if type(value) is bool or not isinstance(value, (float, int, np.floating, np.integer)):
            raise RequestError(f"expected a number, got {shown(value)}")
        number = math.inf if isinstance(value, int) and value.bit_length() > 1023 else float(value)
        if not math.isfinite(number):
            raise RequestError(f"expected a finite number, got {number}")
        if fact.minimum is not None and number < fact.minimum:
            raise RequestError(f"expected {fact.minimum:g} or more, got {number:g}")
        return number
    if fact.type == "boolean":
        if not isinstance(value, (bool, np.bool_)):
            raise RequestError(f"expected true or false, got {shown(value)}")
        return float(value)
    if not isinstance(value, (str, int)):
        raise RequestError(f"expected the name of a category, got {shown(value)}")
    if (index := categories.get(fold(str(value)))) is None:
        raise RequestError(f"unknown category {shown(value)}; {suggest(str(value), fact.categories)}")
    return index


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
    return text.isascii() and text.isprintable() and " " not in text and text.lower() == text


def key_of(given: Mapping[Any, Any], name: str) -> str | None:
    """The key that spells `name` in any letter case."""
    if _are_folded(given):
        return name if name in given else None
    found = [key for key in given if key == name or (isinstance(key, str) and fold(key) == name)]
    if len(found) > 1:
        raise RequestError(f"{name!r} is given twice; keep one")
    return found[0] if found else None


def field(given: Mapping[Any, Any], name: str) -> Any:
    key = key_of(given, name)
    return None if key is None else given[key]


def _option_names(names: Any, place: str) -> dict[str, str]:
    """Folded name to given spelling."""
    if len(names) > MAX_OPTIONS:
        raise RequestError(f"{place}: {len(names):,} options are past the limit of {MAX_OPTIONS:,}")
    spelling: dict[str, str] = {}
    for name in names:
        if not isinstance(name, str) or not (key := fold(name)):
            raise RequestError(f"{place}: an option's name must be text, got {shown(name)}")
        if key in spelling:
            raise RequestError(f"{place}: the option {shown(name)} is repeated; keep one")
        spelling[key] = name
    return spelling


def criteria(request: Mapping[Any, Any], question: str | None = None) -> dict[str, str] | None:
    """The legal options that the request's questions name, if they name any."""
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
            raise RequestError(f"{place}: there are no options; name at least one")
        if legal is not None and legal.keys() != found.keys():
            raise RequestError("questions: they name different options; send one question a request")
        legal = found
    return legal


def _asks_about(request: dict[Any, Any], options: dict[Any, Any]) -> bool:
    """Whether a whole request is plainly spelt, and its questions leave exactly these options legal."""
    questions = request.get("questions", {})
    if type(questions) is not dict or not (request.keys() <= _USUAL_FIELDS or _are_folded(request)):
        return False
    for asked in questions.values():
        if type(asked) is not dict or not asked.keys() <= _USUAL_FIELDS:
            return False
        names = asked.get("criteria", options)
        if type(names) is not dict or names.keys() != options.keys():
            return False
    return True


class RequestParts(NamedTuple):
    shared: Mapping[Any, Any]
    options: dict[str, tuple[str, Any]]  # folded name to (spelling, facts), for legal options


def split_request(request: Any, question: str | None = None) -> RequestParts:
    """Take a whole request or a bare state apart."""
    request = as_object(request, "request")
    state_key = key_of(request, "state")
    if state_key is not None and not isinstance(request[state_key], Mapping):
        if key_of(request, "options"):
            state_key = None  # a bare state with a fact that is itself called "state"
        elif isinstance(request[state_key], str):
            raise RequestError("state: free text is not a fact; send an object of numbers, booleans and categories")
    shared = dict(request if state_key is None else as_object(request[state_key], "state"))
    legal = criteria(request, question)
    if state_key is None and legal is not None:
        del shared[key_of(shared, "questions")]
    options_key = key_of(shared, "options")
    given = {} if options_key is None else as_object(shared.pop(options_key), "state.options")
    options = {key: (name, given[name]) for key, name in _option_names(given, "state.options").items()}
    if legal is not None:
        for key, name in legal.items():
            if options and key not in options:
                raise RequestError(f"state.options: no facts for the legal option {shown(name)}; add them")
        options = {key: options.get(key, (name, None)) for key, name in legal.items()}
    if not options:
        raise RequestError('state: there are no options; add "options": {name: {facts}}')
    return RequestParts(shared, options)


class Schema:
    """The facts that a model reads, and how they become its inputs."""

    def __init__(self, facts: Iterable[Fact], inputs: Iterable[Input], ignored: Iterable[str] = ()) -> None:
        self.facts, self.inputs, self.ignored = tuple(facts), tuple(inputs), tuple(ignored)
        self._check()
        self._shared = _FactGroup(self.facts, "shared", self.ignored)
        self._option = _FactGroup(self.facts, "option", self.ignored)
        self._name = next(iter(_FactGroup(self.facts, "name", ()).slots.values()), None)
        known = self._name[2] if self._name else {}
        self._spelt = {self._name[1].categories[int(index)]: index for index in known.values()} if self._name else {}
        self._spelt_keys = {name: fold(name) for name in self._spelt}
        self._absent = [math.nan] * len(self.facts)
        self._has_plain_form = not {"state", "options", "questions"} & {*self._shared.slots, *self._shared.ignored}
        self.scaling = self.scaling_for(self.facts)
        self._has_asinh = bool(self.scaling.asinh.any())
        self._is_equals = ~np.isnan(self.scaling.equals)

    def _check(self) -> None:
        by_name = {fact.name: fact for fact in self.facts}
        if len({fold(name) for name in by_name}) < len(self.facts) or not self.inputs:
            raise ModelError("a schema needs inputs, and facts with distinct names")
        for fact in self.facts:
            known = fact.source in ("shared", "option", "name") and fact.type in ("number", "boolean", "category")
            if not known or not math.isfinite(fact.minimum or 0):
                raise ModelError(f"the fact {fact.name!r} has an unknown source or type, or a bad minimum")
        for each in self.inputs:
            numbers = (each.low, each.high, each.center, each.scale, each.absent)
            if not all(map(math.isfinite, numbers)) or each.scale == 0 or each.low > each.high:
                raise ModelError(f"the input {each.name!r} needs finite numbers, low <= high and a scale other than 0")
            if each.fact not in by_name or each.transform not in ("linear", "asinh", "equals"):
                raise ModelError(f"the input {each.name!r} has an unknown fact or transform")
            if each.transform == "equals" and each.category not in by_name[each.fact].categories:
                raise ModelError(f"the input {each.name!r} has an unknown category")

    def scaling_for(self, facts: Sequence[Fact]) -> Scaling:
        """The scaling for arrays whose columns are `facts`, as a game or a data set lays them out."""
        column_of = {fold(fact.name): column for column, fact in enumerate(facts)}
        rows = []
        for each in self.inputs:
            if (column := column_of.get(fold(each.fact))) is None:
                given = ", ".join(fact.name for fact in facts)
                raise ModelError(f"the model reads the fact {each.fact!r}, which is not among: {given}")
            equals = math.nan
            if each.transform == "equals":
                categories = [fold(name) for name in facts[column].categories]
                own = next(fact.categories for fact in self.facts if fact.name == each.fact)
                if set(categories).isdisjoint(map(fold, own)):
                    raise ModelError(f"the model was trained on other values of {each.fact!r}, such as {own[0]!r}")
                wanted = fold(each.category or "")
                equals = categories.index(wanted) if wanted in categories else -1
            gain, offset = 1 / each.scale, 0.0 - each.center / each.scale
            numbers = map(float, (each.low, each.high, gain, offset, each.absent))
            rows.append((column, *numbers, each.transform == "asinh", float(equals)))
        return Scaling(*map(np.array, zip(*rows, strict=True)))

    def scale(self, facts: Floats, scaling: Scaling | None = None) -> NDArray[np.float32]:
        """Raw facts (..., facts) to inputs (..., inputs)."""
        scaling = scaling or self.scaling
        raw = facts.take(scaling.column, axis=-1)
        values = np.minimum(np.maximum(raw, scaling.low), scaling.high)
        if self._has_asinh:
            np.arcsinh(values, out=values, where=scaling.asinh)
        np.copyto(values, raw == scaling.equals, where=self._is_equals)
        values *= scaling.gain
        values += scaling.offset
        np.copyto(values, scaling.absent, where=np.isnan(raw))
        return values.astype(np.float32)

    def read(self, request: Any, question: str | None = None) -> Question:
        """Check a request, or a bare state, and turn it into rows of raw facts."""
        return self.read_plain(request) or self.read_any(request, question)

    def read_plain(self, request: Any) -> Question | None:
        """`read_any` for a valid request in its usual form, in a third of the time. None for any other."""
        if type(request) is not dict or not self._has_plain_form:
            return None
        state = request.get("state", request)
        options = state.get("options") if type(state) is dict else None
        if type(options) is not dict or not 0 < len(options) <= MAX_OPTIONS:
            return None
        if state is not request and not _asks_about(request, options):
            return None
        template, spelt, rows = self._absent.copy(), self._spelt, []
        if not self._shared.read_plain(state, template, "options"):
            return None
        if options.keys() <= spelt.keys():
            names = sorted(options, key=self._spelt_keys.__getitem__)
        elif self._name is None and _are_folded(options) and "" not in options:
            names = sorted(options)
        else:
            return None
        read_option, name_column = self._option.read_plain, self._name[0] if self._name else None
        for name in names:
            rows.append(row := template.copy())
            if not read_option(options[name], row):
                return None
            if name_column is not None:
                row[name_column] = spelt[name]
        return Question(names, rows)

    def read_any(self, request: Any, question: str | None = None) -> Question:
        """Takes every spelling and nesting, and names the fault of a bad request."""
        shared, options = split_request(request, question)
        template: list[Any] = [None] * len(self.facts)
        self._shared.read(shared, template, "state")
        names, rows = [], []
        for key in sorted(options):
            name, given = options[key]
            row = template.copy()
            if self._name is not None:
                column, fact, known = self._name
                if (index := known.get(key)) is not None:
                    row[column], name = index, fact.categories[int(index)]
                elif fact.required:
                    mend = suggest(name, fact.categories)
                    raise RequestError(f"state.options: unknown option {shown(name)}; {mend}")
            where = f"state.options.{name}"
            self._option.read({} if given is None else as_object(given, where), row, where)
            names.append(name)
            rows.append([math.nan if value is None else value for value in row])
        return Question(names, rows)

    def example(self) -> dict[str, Any]:
        """A valid request, made up from the schema alone."""
        centers = {each.fact: each for each in reversed(self.inputs)}

        def facts_of(source: str) -> dict[str, Any]:
            made: dict[str, Any] = {}
            for fact in self.facts:
                key = fact.name.removeprefix(SHARED_PREFIX if source == "shared" else "")
                if fact.source == source and fact.type == "number":
                    span = centers.get(fact.name, Input("", ""))
                    made[key] = max(float(f"{(span.low + span.high) / 2:.4g}"), fact.minimum or span.low)
                elif fact.source == source:
                    made[key] = fact.categories[0] if fact.categories else False
            return made

        names = self._name[1].categories[:3] if self._name else ("a", "b")
        return {"state": {**facts_of("shared"), "options": {name: facts_of("option") for name in names}}}

    def to_json(self) -> dict[str, Any]:
        return {
            "facts": [fact._asdict() for fact in self.facts],
            "inputs": [each._asdict() for each in self.inputs],
            "ignored": list(self.ignored),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Schema:
        facts = [Fact(**{**fact, "categories": tuple(fact["categories"])}) for fact in stored["facts"]]
        return cls(facts, [Input(**each) for each in stored["inputs"]], stored["ignored"])


# The model


class Decision(NamedTuple):
    choice: str
    probabilities: dict[str, float]


def tensor_shapes(inputs: int, hidden: int) -> dict[str, tuple[int, ...]]:
    """Every tensor of the network; weights are (out, in), as in torch."""
    layers = {
        "embed": (hidden, inputs),
        "encode": (hidden, hidden),
        "compare": (hidden, 3 * hidden),  # reads the option, then the mean, then the maximum
        "score": (1, hidden),
    }
    return {
        f"{name}.{part}": shape if part == "weight" else shape[:1]
        for name, shape in layers.items()
        for part in ("weight", "bias")
    }


class Policy:
    """Scores the legal options of a decision with one small network that they all share."""

    def __init__(
        self,
        schema: Schema,
        weights: Mapping[str, Floats],
        about: Mapping[str, Any] | None = None,
        companions: Mapping[str, bytes] | None = None,
    ) -> None:
        """`about` is free-form JSON kept in the config; `companions` are the files kept beside it."""
        self.schema, self.about, self.companions = schema, dict(about or {}), dict(companions or {})
        self.hidden = int(np.size(weights.get("embed.bias", ())))
        shapes = tensor_shapes(len(schema.inputs), self.hidden)
        if odd := sorted(shapes.keys() ^ weights.keys()):
            raise ModelError(f"the tensor {odd[0]!r} is {'missing' if odd[0] in shapes else 'unexpected'}")
        # safetensors scrambles arrays that are not in C order.
        self.weights = {name: np.array(weights[name], dtype=np.float32, order="C") for name in shapes}
        for name, tensor in self.weights.items():
            if tensor.shape != shapes[name]:
                raise ModelError(f"the tensor {name!r} has shape {tensor.shape}, but the config needs {shapes[name]}")
            if not np.isfinite(tensor).all():
                raise ModelError(f"the tensor {name!r} holds NaN or infinity")
            tensor.flags.writeable = False
        matrices = {name: tensor.T.copy() for name, tensor in self.weights.items()}
        self._embed, self._encode = matrices["embed.weight"], matrices["encode.weight"]
        self._score = self.weights["score.weight"][0]
        self._biases = [tensor for name, tensor in self.weights.items() if name.endswith("bias")]
        self._own, self._pooled = np.split(matrices["compare.weight"], [self.hidden])

    @property
    def parameter_count(self) -> int:
        return sum(tensor.size for tensor in self.weights.values())

    def forward(self, inputs: NDArray[np.float32], product: Any = np.matmul) -> NDArray[np.float32]:
        """The bare network: inputs (..., options, inputs) to scores (..., options).

        `np.matmul` gives each decision a product of its own, so its neighbours cannot change its bits.
        """
        embed_bias, encode_bias, compare_bias, score_bias = self._biases
        encoded = _rectify(product(_rectify(product(inputs, self._embed), embed_bias), self._encode), encode_bias)
        mean = np.add.reduce(encoded, -2, keepdims=True)
        mean /= inputs.shape[-2]
        pooled = product(np.concatenate((mean, np.maximum.reduce(encoded, -2, keepdims=True)), -1), self._pooled)
        pooled += compare_bias
        return _rectify(product(encoded, self._own), pooled) @ self._score + score_bias

    def score(self, inputs: NDArray[np.float32], product: Any = np.matmul) -> NDArray[np.float32]:
        """`forward` for (decisions, options, inputs). BLAS may round equal rows differently; here they tie."""
        scores = self.forward(inputs, product)
        ranked = np.sort(scores)
        gaps = ranked[:, 1:] - ranked[:, :-1]
        for close in np.flatnonzero(((gaps > 0) & (gaps < 1e-3 * (1 + np.abs(ranked[:, 1:])))).any(1)):
            scores[close] = _tied(inputs[close], scores[close])
        return scores

    def _score_question(self, rows: list[list[float]]) -> list[float]:
        inputs = self.schema.scale(np.array(rows, float))
        return _tied(inputs, self.forward(inputs))

    def _score_rows(self, facts: Floats, counts: NDArray[np.intp], product: Any = np.matmul) -> NDArray[np.float32]:
        """Raw facts (rows, facts), `counts` rows for each decision, to scores (rows,)."""
        inputs, scores = self.schema.scale(facts), np.empty(len(facts), np.float32)
        starts = np.cumsum(counts) - counts
        for width in set(counts.tolist()) - {0}:
            rows = starts[counts == width, None] + np.arange(width)
            scores[rows] = self.score(inputs[rows], product)
        return scores

    def decide(self, request: Any, *, temperature: float | None = None, rng: Any = None) -> Decision:
        """Choose the best option, or sample one when a `temperature` or an `rng` is given.

        `rng` is a seed, a NumPy Generator or a `random.Random`.
        """
        names, rows = self.schema.read(request)
        return _decision(names, self._score_question(rows), temperature or 1.0, _sampler(temperature, rng))

    def decide_many(
        self, requests: Iterable[Any], *, temperature: float | None = None, rng: Any = None
    ) -> list[Decision]:
        """`decide` for each request, with the same results, in less time."""
        if isinstance(requests, (Mapping, str, bytes)):
            raise RequestError("decide_many takes a list of requests; for one request, call decide")
        rng, decisions = _sampler(temperature, rng), []
        for batch in _read_in_batches(self.schema, enumerate(requests), "requests[{}]".format, _ROWS_AT_ONCE):
            decisions += self.answer(batch, temperature=temperature, rng=rng)
        return decisions

    def answer(
        self, questions: Sequence[Question], *, temperature: float | None = None, rng: Any = None
    ) -> list[Decision]:
        """Decide questions that `schema.read` has checked."""
        rng, temperature = _sampler(temperature, rng), temperature or 1.0
        if len(questions) < 4:
            return [_decision(names, self._score_question(rows), temperature, rng) for names, rows in questions]
        counts, numbers = [len(question.names) for question in questions], list[float]()
        for question in questions:
            for row in question.rows:
                numbers += row
        facts = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers)).reshape(sum(counts), -1)
        scores, ends = self._score_rows(facts, np.array(counts)).tolist(), accumulate(counts)
        return [
            _decision(names, scores[end - len(names) : end], temperature, rng)
            for (names, _), end in zip(questions, ends, strict=True)
        ]

    def probabilities(self, facts: Any, legal: Any = None) -> NDArray[np.float32]:
        """Raw facts (decisions, options, facts) and a mask (decisions, options) to probabilities of the mask's shape.

        The columns are `schema.facts`, and NaN is an absent fact, as in the exported ONNX graph.
        """
        facts = np.asarray(facts)
        legal = np.ones(facts.shape[:2], bool) if legal is None else np.asarray(legal)
        if facts.dtype.kind not in "fiub" or facts.ndim != 3 or facts.shape[2] != len(self.schema.facts):
            expected = f"numbers of shape (decisions, options, {len(self.schema.facts)})"
            raise RequestError(f"facts: expected {expected}, got {facts.dtype} of shape {facts.shape}")
        if legal.dtype != bool or legal.shape != facts.shape[:2] or legal.shape[1] > MAX_OPTIONS:
            expected = f"booleans of shape {facts.shape[:2]}, with at most {MAX_OPTIONS:,} options"
            raise RequestError(f"legal: expected {expected}, got {legal.dtype} of shape {legal.shape}")
        odds = np.zeros(legal.shape, np.float32)
        if legal.size:
            self._fill_probabilities(facts, legal, odds)
        if np.isnan(odds.sum()):
            raise ModelError(_OVERFLOW)
        return odds

    def _fill_probabilities(self, facts: Floats, legal: NDArray[np.bool_], odds: NDArray[np.float32]) -> None:
        step = max(2 * _ROWS_AT_ONCE // legal.shape[1], 1)
        for start in range(0, len(legal), step):
            mask, part = legal[start : start + step], odds[start : start + step]
            counts = np.count_nonzero(mask, axis=1)
            scores = self._score_rows(
                facts[start : start + step][mask].astype(float, copy=False), counts, _flat_product
            )
            counts = counts[counts > 0]
            starts = np.cumsum(counts) - counts
            scores = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), counts))
            part[mask] = scores / np.repeat(np.add.reduceat(scores, starts), counts)

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, revision: str | None = None) -> Policy:
        """Load a folder, else a bundled model, else "owner/name" from the hub."""
        with located(str(name)):
            folder = find_model(name, revision)
            config, schema = _read_config(folder)
            companions = {each: _read_file(folder, each) for each in COMPANION_FILES if (folder / each).is_file()}
            policy = cls(schema, _read_weights(folder), config.get("about"), companions)
            if config.get("layers") != policy._layers():
                raise ModelError(f"{CONFIG_FILE} gives other layer sizes than {WEIGHTS_FILE} holds")
        return policy

    def _layers(self) -> dict[str, int]:
        return {"inputs": len(self.schema.inputs), "hidden": self.hidden}

    def files(self) -> dict[str, bytes]:
        """The model's folder, as file name to content."""
        config = {
            "model_type": MODEL_TYPE,
            "format_version": FORMAT_VERSION,
            "layers": self._layers(),
            "schema": self.schema.to_json(),
            "about": self.about,
        }
        return {
            "README.md": _PLAIN_CARD.encode(),
            **self.companions,
            CONFIG_FILE: (json.dumps(config, indent=1, allow_nan=False) + "\n").encode(),
            # No metadata: safetensors orders it at random, which would change the file's hash.
            WEIGHTS_FILE: safetensors.numpy.save(self.weights),
        }

    def save_pretrained(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model's folder. Files that are already there are replaced only with `force`."""
        path, files = Path(os.path.expanduser(folder)), self.files()
        replacing = (path / WEIGHTS_FILE).exists()
        write_files(path, files, force=force)
        for name in set(COMPANION_FILES) - files.keys() if replacing else ():
            (path / name).unlink(missing_ok=True)  # it told of the model that was replaced

    def hub_files(self, repo_id: str) -> dict[str, bytes]:
        """All that publishing uploads: the model, and a runtime that fetches it from `repo_id` by default."""
        check_hub_id(repo_id)
        files = {"example.json": (json.dumps(self.schema.example(), indent=2) + "\n").encode(), **self.files()}
        for name in ("LICENSE", "predict_tiny.py"):
            if not _shipped(name).is_file():
                raise ModelError(f"publishing needs the project's {name} beside structured_policy.py")
            files[name] = _shipped(name).read_bytes()
        default = f'DEFAULT_MODEL = "{repo_id}"'.encode()
        files["structured_policy.py"] = re.sub(rb'(?m)^DEFAULT_MODEL = ".*"', default, Path(__file__).read_bytes())
        files["README.md"] = files["README.md"].replace(b"PATH_OR_HUB_ID", repo_id.encode())
        return files

    def push_to_hub(self, repo_id: str, *, private: bool = False) -> str:
        """Publish in one commit, and return its URL."""
        with located(repo_id):
            return hub_upload(repo_id, "model", self.hub_files(repo_id), private=private)


def as_policy(model: str | os.PathLike[str] | Policy, revision: str | None = None) -> Policy:
    """A loaded model as it is, or else the one that it names."""
    return model if isinstance(model, Policy) else Policy.from_pretrained(model, revision=revision)


_PLAIN_CARD = """---
library_name: structured-policy
---

# A structured-policy model

Load it with `structured_policy.Policy.from_pretrained("PATH_OR_HUB_ID")`.
`config.json` lists the facts that it reads.
"""


_OVERFLOW = "the model's scores overflow; its weights are damaged"
_ZERO = np.zeros((), np.float32)  # NumPy converts a plain 0 anew on each call


def _rectify(values: NDArray[np.float32], bias: NDArray[np.float32]) -> NDArray[np.float32]:
    values += bias
    return np.maximum(values, _ZERO, out=values)


def _flat_product(values: NDArray[np.float32], matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _tied(inputs: NDArray[np.float32], scores: NDArray[np.float32]) -> list[float]:
    """One decision's scores, with each repeated row of inputs given the score of the first."""
    keys = inputs.view(f"V{inputs.shape[-1] * inputs.itemsize}").ravel().tolist()
    return list(map({}.setdefault, keys, scores.tolist()))


def _read_in_batches(
    schema: Schema, requests: Iterable[tuple[Any, Any]], place: Callable[[Any], str], rows: int
) -> Iterator[list[Question]]:
    """Reads (label, request) pairs. A bad one raises, at `place(label)`, after the batch of those before it."""
    batch: list[Question] = []
    room, read = rows, schema.read
    try:
        for label, request in requests:
            try:
                batch.append(question := read(request))
            except RequestError as error:
                raise RequestError(f"{place(label)}: {error}") from None
            if (room := room - len(question.names)) <= 0:
                yield batch
                batch, room = [], rows
    except RequestError:
        yield batch
        raise
    if batch:
        yield batch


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
    best, total, odds = max(scores), 0.0, []
    for score in scores:
        odds.append(each := math.exp((score - best) / temperature))
        total += each
    if not total < math.inf:
        raise ModelError(_OVERFLOW)
    chosen = scores.index(best)
    if rng is not None:
        left = rng.random() * total
        for index, each in enumerate(odds):
            left -= each
            if left < 0:
                chosen = index
                break
    probabilities = {}
    for index, name in enumerate(names):
        probabilities[name] = odds[index] / total
    return Decision(names[chosen], probabilities)


class located:  # noqa: N801 (used like a function)
    """Put `place` in front of the message of any error of this kind raised inside."""

    def __init__(self, place: str, kind: type[PolicyError] = PolicyError) -> None:
        self.place, self.kind = place, kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, self.kind):
            raise type(error)(f"{self.place}: {error}") from None


# Model files


def _shipped(name: str) -> Path:
    """A file or folder that travels with the runtime: in a wheel's data folder, or else beside this file."""
    here = Path(__file__).resolve().parent
    installed = here / "structured_policy_assets"
    return (installed if installed.is_dir() else here) / name


def bundled_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(_shipped("models").glob(f"*/{CONFIG_FILE}"))}


def find_model(name: str | os.PathLike[str], revision: str | None = None) -> Path:
    path = Path(os.path.expanduser(name))
    if os.fspath(name) and path.is_dir():
        folder = path
    elif isinstance(name, str) and fold(name) in bundled_models():
        folder = bundled_models()[fold(name)]
    elif path.is_file():
        raise ModelError(f"this is a file; name the folder that holds {CONFIG_FILE} and {WEIGHTS_FILE}")
    elif is_hub_id(name):
        return hub_download(str(name), revision, "model", (CONFIG_FILE, WEIGHTS_FILE, *COMPANION_FILES), _read_config)
    elif isinstance(name, str) and re.fullmatch(r"[^/\\.~]*", name):
        raise ModelError(f"no such folder or bundled model; {suggest(name, bundled_models())}")
    else:
        raise ModelError("no such folder; check the path")
    if revision is not None:
        raise ModelError(f"this model is on disk, so it has no revision {shown(revision)}")
    return folder


def _read_file(folder: Path, name: str) -> bytes:
    try:
        with open(folder / name, "rb") as file:
            content = file.read(MAX_MODEL_FILE_BYTES + 1)
    except OSError as error:
        raise ModelError(f"cannot read {name} ({error.strerror}); is this a structured-policy model?") from None
    if len(content) > MAX_MODEL_FILE_BYTES:
        raise ModelError(f"{name} is past the limit of {MAX_MODEL_FILE_BYTES >> 20} MB")
    return content


def _read_config(folder: Path) -> tuple[dict[str, Any], Schema]:
    content = _read_file(folder, CONFIG_FILE)
    try:
        config = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{CONFIG_FILE} is not valid JSON ({error}); fetch the model again") from None
    if not isinstance(config, dict) or config.get("model_type") != MODEL_TYPE:
        raise ModelError("this is some other kind of model, not a structured-policy one")
    version = config.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise ModelError(f"its format version {version} is newer than {FORMAT_VERSION}; upgrade structured-policy")
    try:
        if version != FORMAT_VERSION or not isinstance(config.get("about", {}), dict):
            raise ValueError("bad format_version or about")
        return config, Schema.from_json(config["schema"])
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise ModelError(f"{CONFIG_FILE} is damaged ({error}); fetch the model again") from None


def _read_weights(folder: Path) -> dict[str, Any]:
    content = _read_file(folder, WEIGHTS_FILE)
    if content.startswith(b"version https://git-lfs"):
        raise ModelError(f"{WEIGHTS_FILE} is a Git LFS pointer, not the weights; run 'git lfs pull'")
    try:
        weights = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ModelError(f"{WEIGHTS_FILE} is truncated or damaged ({error}); fetch the model again") from None
    for name, tensor in weights.items():
        if tensor.dtype != np.float32:
            raise ModelError(f"the tensor {name!r} is {tensor.dtype}, but must be float32")
    return weights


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
    from contextlib import ExitStack

    if not force and (taken := [name for name in files if (folder / name).exists()]):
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


def check_hub_id(repo_id: str) -> None:
    if not re.fullmatch(_HUB_ID, repo_id):
        raise HubError("a hub id is owner/name, in letters, digits, '-', '_' and '.'")


def is_hub_id(name: object) -> bool:
    """Whether a name that is not on disk may be looked up. With a folder `runs` here, `runs/typo` is a path."""
    return isinstance(name, str) and bool(re.fullmatch(_HUB_ID, name)) and not Path(name).parent.is_dir()


class _HubUnreachableError(HubError):
    pass


@contextmanager
def _hub_errors() -> Iterator[None]:
    """Turns the hub client's failures into plain messages. None repeats a header, so none can show a token."""
    try:
        from huggingface_hub import errors
    except ModuleNotFoundError:
        raise HubError("this is read as a hub id, which needs: pip install huggingface_hub") from None
    log_in = "log in with 'hf auth login' or set HF_TOKEN"
    try:
        yield
    except errors.HFValidationError as error:
        raise HubError(str(error)) from None
    except errors.GatedRepoError:
        raise HubError(f"the repository is gated; ask for access on its page, then {log_in}") from None
    except errors.RevisionNotFoundError:
        raise HubError("the repository has no such revision; name a branch, tag or commit of it") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status >= 500 or status == 429:
            raise _HubUnreachableError(f"the hub is not answering (status {status})") from None
        reasons = {
            401: f"the hub wants a valid token; if the name is right, the repository is private: {log_in}",
            403: f"your token has no such access to this repository; {log_in} with one that has",
            404: "no such folder here, and no such repository on the hub for your account; check the name",
        }
        raise HubError(reasons.get(status, f"the hub refused with status {status}: {error.server_message}")) from None
    except errors.OfflineModeIsEnabled:
        raise _HubUnreachableError("HF_HUB_OFFLINE is set") from None
    except (errors.HTTPError, errors.LocalEntryNotFoundError) as error:
        raise _HubUnreachableError(f"the hub cannot be reached ({type(error).__name__})") from None


def hub_download(
    repo_id: str, revision: str | None, kind: str, files: Sequence[str], check: Callable[[Path], object]
) -> Path:
    """The cache folder with `files` of one commit. The first file must pass `check` before the others are fetched."""
    try:
        with _hub_errors():
            import huggingface_hub as hub

            # Asked apart because it fails at once, where a download retries for long.
            info = hub.repo_info(repo_id, revision=revision, repo_type=kind, timeout=_HUB_TIMEOUT_SECONDS)
            if files[0] not in [each.rfilename for each in getattr(info, "siblings", None) or ()]:
                raise HubError(f"this is some other kind of {kind}, not a structured-policy one: it has no {files[0]}")
            check(Path(hub.hf_hub_download(repo_id, files[0], revision=info.sha, repo_type=kind)).parent)
            return Path(str(hub.snapshot_download(repo_id, revision=revision, repo_type=kind, allow_patterns=[*files])))
    except _HubUnreachableError as error:
        try:
            cached = hub.snapshot_download(
                repo_id, revision=revision, repo_type=kind, allow_patterns=[*files], local_files_only=True
            )
        except FileNotFoundError:
            raise HubError(f"{error}, and this {kind} is not in the cache") from None
        return Path(str(cached))


def hub_upload(repo_id: str, kind: str, files: Mapping[str, bytes], *, private: bool) -> str:
    with _hub_errors():
        import huggingface_hub as hub

        if hub.get_token() is None:
            raise HubError("publishing needs a token; log in with 'hf auth login' or set HF_TOKEN")
        try:
            exposed = not hub.repo_info(repo_id, repo_type=kind, timeout=_HUB_TIMEOUT_SECONDS).private
        except hub.errors.RepositoryNotFoundError:
            sdk = "static" if kind == "space" else None
            hub.create_repo(repo_id, repo_type=kind, private=private or None, space_sdk=sdk, exist_ok=True)
        else:
            if private and exposed:
                raise HubError(
                    "the repository exists and is public; make it private on the hub, or choose another name"
                )
        additions = [hub.CommitOperationAdd(name, content) for name, content in files.items()]
        return hub.create_commit(repo_id, additions, commit_message=f"Publish the {kind}", repo_type=kind).commit_url


# Requests as JSON, and the predict command


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        from collections import Counter

        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise RequestError(f"the name {shown(name)} is repeated within one object; keep one")
    return result


_TOO_DEEP = f"the request is nested past the limit of {MAX_DEPTH} levels"
_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)


class _NotJsonError(RequestError):
    pass


def parse_json(text: str) -> Any:
    """One request's JSON, within the limits of size and nesting."""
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
    if text.count("{") + text.count("[") > MAX_DEPTH:
        level = [parsed]
        for _ in range(MAX_DEPTH):
            inner = (
                each.values() if isinstance(each, dict) else each for each in level if isinstance(each, (dict, list))
            )
            level = [each for values in inner for each in values if isinstance(each, (dict, list))]
        if level:
            raise RequestError(_TOO_DEEP)
    return parsed


def read_json_lines(path: str | os.PathLike[str]) -> Iterator[tuple[str, Any]]:
    """Each (place, value) of a JSON Lines file, or the one value of a JSON file. "-" is standard input."""
    name = "standard input" if path == "-" else os.fspath(path)
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as binary:
        encoding = json.detect_encoding(binary.peek(4)[:4])
        text = io.TextIOWrapper(binary, encoding)
        may_be_one_document = not name.lower().endswith((".jsonl", ".ndjson"))
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_REQUEST_BYTES + 2), ""), 1):
                if line.isspace():
                    continue
                place = f"{name}, line {number}"
                try:
                    value = parse_json(line.rstrip("\n"))
                except RequestError as error:
                    if not (may_be_one_document and isinstance(error, _NotJsonError)):
                        raise RequestError(f"{place}: {error}") from None
                    with located(place := name):
                        value = parse_json("\n" * (number - 1) + line + text.read(MAX_REQUEST_BYTES + 1))
                may_be_one_document = False
                yield place, value
        except UnicodeError:
            raise RequestError(f"{name}: not valid {encoding} text; save it as UTF-8") from None


def _answer_file(request: str | os.PathLike[str], policy: Policy) -> Iterator[list[Decision]]:
    # Whoever writes to a pipe may be waiting for each answer before sending more.
    rows, found = _ROWS_AT_ONCE if request != "-" and os.path.isfile(request) else 1, False
    for batch in _read_in_batches(policy.schema, read_json_lines(request), str, rows):
        found = True
        yield policy.answer(batch)
    if not found:
        raise RequestError(f"{'standard input' if request == '-' else request}: there is no request in it")


def predict(
    request: str | os.PathLike[str], model: str | os.PathLike[str] | Policy = DEFAULT_MODEL, revision: str | None = None
) -> Iterator[Decision]:
    """Answer each request of a file. A bad one raises after the answers before it."""
    for decisions in _answer_file(request, as_policy(model, revision=revision)):
        yield from decisions


def add_predict_arguments(parser: argparse.ArgumentParser, *aliases: str) -> None:
    text = "JSON or JSON Lines; - is standard input"
    parser.add_argument("--request", *aliases, required=True, metavar="FILE", help=text)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, a bundled name or a hub id (%(default)s)")
    parser.add_argument("--revision", help="a branch, tag or commit of a hub model")


def print_predictions(request: str, model: str | Policy, revision: str | None = None) -> None:
    for decisions in _answer_file(request, as_policy(model, revision=revision)):
        # One call encodes a batch. A quote inside a name is escaped, so only a boundary can match.
        text = json.dumps(
            [{"choice": choice, "probabilities": odds} for choice, odds in decisions], check_circular=False
        )
        if decisions:
            print(text[1:-1].replace('}}, {"choice": "', '}}\n{"choice": "'), flush=True)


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
