"""The game contract: all that the search, the play loop and the trainer know of a game."""

import json
import math
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from oracle.film import Film
from oracle.variety import SHARE, Variety, draw_settings
from structured_policy import Fact, Input, PolicyError, Schema, fold, shown, suggest

Array = NDArray[np.float64]

# The first fact of every game is the option's name, as an index into its alphabetical categories.
NAME_COLUMN = 0


class GameError(PolicyError):
    """A game, or a setting of it, that cannot be played."""


def name_fact(options: Sequence[str]) -> Fact:
    return Fact("option", "name", "category", categories=tuple(sorted(options, key=fold)))


Span = tuple[float, float] | type[bool]


def _declared(name: str, source: str, span: Span) -> tuple[Fact, Input]:
    if span is bool:
        return Fact(name, source, "boolean"), Input(name, name, center=0.5, scale=0.5)
    if not (isinstance(span, (tuple, list)) and len(span) == 2 and span[0] < span[1]):
        raise GameError(f"the fact {name!r}: expected bool, or its range as (low, high); got {shown(span)}")
    low, high = span
    return Fact(name, source), Input(name, name, low, high, (low + high) / 2, (high - low) / 2)


def name_inputs(options: Sequence[str]) -> list[Input]:
    return [Input(f"is_{name}", "option", transform="equals", category=name) for name in options]


def declare(
    options: Sequence[str], *, each: Mapping[str, Span] | None = None, shared: Mapping[str, Span] | None = None
) -> Schema:
    """A game's schema, from every option's name, the facts of `each` option and the `shared` ones.

    A fact is `bool` or a number's (low, high). Options with no facts of their own are told apart by name.
    """
    declared = [_declared(name, "shared", span) for name, span in (shared or {}).items()]
    declared += [_declared(name, "option", span) for name, span in (each or {}).items()]
    facts, inputs = [fact for fact, _ in declared], [scaled for _, scaled in declared]
    return Schema([name_fact(options), *facts], inputs + ([] if each else name_inputs(options)))


class Setting(NamedTuple):
    """A setting of a game, and so a command-line flag. Its type is that of its default."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        if isinstance(self.default, bool):
            words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
            if fold(str(value)) not in words:
                raise GameError(f"{self.flag}: expected true or false, got {shown(value)}")
            return words[fold(str(value))]
        if self.choices:
            if fold(str(value)) not in self.choices:
                raise GameError(f"{self.flag}: unknown value {shown(value)}; {suggest(str(value), self.choices)}")
            return fold(str(value))
        if isinstance(self.default, str):
            return json.dumps(value) if isinstance(value, Mapping) else str(value)
        try:
            number = type(self.default)(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.low <= number <= self.high:
            raise GameError(f"{self.flag}: expected a number from {self.low:g} to {self.high:g}, got {shown(value)}")
        return number


class World(Protocol):
    """One game in progress. A numba game is a NamedTuple of arrays with these as `compiled.method`s."""

    def start(self, seed: int) -> None:
        """Begin a game and run it up to its first question."""

    def ended(self) -> bool: ...

    def ask(self, facts: Array) -> int:
        """Write a row of raw facts for each legal option, and return how many there are."""

    def play(self, option: int) -> float:
        """Play a row of the last question, run up to the next one, and return the reward."""

    def rule(self, facts: Array, count: int) -> int:
        """The row that the game's hand-written player picks."""

    def branch(self, twin: Any, stream: int, horizon: int, by_rule: bool) -> None:
        """Make `twin` a copy at this question, with fresh random draws, that ends `horizon` time units on.

        `by_rule` says that the rule will play it, for games that define that search apart.
        """

    def outlook(self) -> float:
        """What a branch that has stopped is worth, beyond its rewards."""

    def time(self) -> int:
        """Time played, in the game's own units."""

    def failures(self) -> int:
        """How many lives were lost so far. A branch stops at its first."""

    def delay(self, milliseconds: float) -> None:
        """Say how long the next answer took. Only a game that does not wait for its player cares."""

    def report(self, totals: Array) -> None:
        """Write the game's totals. NaN is a total that this game does not have, such as the time of a lost race."""


class Game(ABC):
    """A game with its settings chosen: what it declares, and a maker of worlds."""

    name: str
    compiled: ClassVar[bool] = False
    declared_settings: ClassVar[tuple[Setting, ...]] = ()
    rule_names: tuple[str, ...] = ("rule",)  # empty for a game without a rule
    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    published: ClassVar[Mapping[str, float]] = {}  # others' scores, with the default settings
    # What a decision server is told, beside the facts.
    instructions: ClassVar[str] = "Pick the next move."
    option_notes: ClassVar[Mapping[str, str]] = {}
    fact_notes: ClassVar[Mapping[str, str]] = {}  # each fact's meaning and unit, which the explorer shows too

    totals: tuple[str, ...]  # the first is the score that training maximises
    horizon: int  # how far the search looks, in the units of `World.time`
    failure_cost: float = 0.0  # what the search charges for a failure
    variety: Variety = ()
    schema: Schema  # its facts, in column order, and a model's inputs

    def __init__(self, **settings: Any) -> None:
        declared = {setting.name: setting for setting in self.declared_settings}
        for name in settings.keys() - declared.keys():
            raise GameError(f"{self.name} has no setting {shown(name)}; {suggest(name, declared)}")
        self.settings = {name: each.checked(settings.get(name, each.default)) for name, each in declared.items()}

    @abstractmethod
    def new_world(self) -> World: ...

    @property
    def options(self) -> tuple[str, ...]:
        return self.schema.facts[NAME_COLUMN].categories

    @property
    def chosen_settings(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        defaults = {each.name: each.default for each in self.declared_settings}
        return {name: value for name, value in self.settings.items() if value != defaults[name]}

    def changed(self, **settings: Any) -> Self:
        return type(self)(**{**self.settings, **settings})

    def film(self, seed: int, choices: Sequence[int]) -> Film | None:
        """Pictures of the game that these rows play, or None for a game that has no drawing."""
        return None

    def varied(self, variety: Variety) -> Self:
        """This game, with some settings drawn anew for each seed."""
        for variant in variety:
            for name in variant.keys() - {SHARE}:
                for value in variant[name] if isinstance(variant[name], (list, tuple)) else [variant[name]]:
                    self.changed(**{name: value})  # a bad one is refused now, not an hour into training
        game = self.changed()
        game.variety = variety
        return game

    def variant(self, seed: int) -> Self:
        """The game that a seed plays."""
        return self.changed(**draw_settings(self.variety, seed)) if self.variety else self

    def for_model(self, schema: Schema) -> "Game":
        """This game, set up to give the facts that a model reads."""
        return self


def read_recipes(beside: str) -> dict[str, Any]:
    """The recipes.toml beside a game's source file."""
    return tomllib.loads(Path(beside).with_name("recipes.toml").read_text(encoding="utf-8"))


def as_state(facts: Sequence[Fact], rows: Array) -> dict[str, Any]:
    """Rows of raw facts (options, facts) as the state of a request."""
    state: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for row in rows.tolist():
        own = options[facts[NAME_COLUMN].categories[int(row[NAME_COLUMN])]] = {}
        for fact, value in zip(facts, row, strict=True):
            if fact.source != "name" and (fact.required or not math.isnan(value)):
                (state if fact.source == "shared" else own)[fact.name] = _json_value(fact, value)
    return {**state, "options": options}


def _json_value(fact: Fact, value: float) -> Any:
    if math.isnan(value):
        return None
    if fact.type == "number":
        return int(value) if value.is_integer() else value
    return bool(value) if fact.type == "boolean" else fact.categories[int(value)]
