"""The game contract: all that the search, the play loop and the trainer know of a game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from oracle.errors import GameError
from oracle.film import Film
from oracle.schema import Array, declared_names, name_fact
from oracle.seeds import EVALUATION
from oracle.settings import SHARE, Setting, Variety, draw_settings
from structured_policy import MAX_OBJECTS, MAX_OPTIONS, Schema, shown, suggest

__all__ = ["Game", "Label", "OptionKeys", "Picture", "World", "name_fact"]

Picture = NDArray[np.uint8]  # (height, width, 3), RGB
OptionKeys = Mapping[str, str | Sequence[str]]  # each option's held keys, as "left+space" or "none"; or several such
Rewind = Callable[[], None]  # puts a world back exactly as it was, with the same random draws to come


class Label(NamedTuple):
    """An object in a game's picture, as the game itself knows it."""

    kind: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels; it may overhang the picture


class World(Protocol):
    """One game in progress. A compiled game's is a NamedTuple of arrays, with these as its `jit.compiler.method`s."""

    def start(self, seed: int) -> None:
        """Begin a game and run it up to its first question."""

    def ended(self) -> bool: ...

    def ask(self, facts: Array) -> int:
        """Write a row of raw facts for each legal option, and return how many there are."""

    def play(self, option: int) -> float:
        """Play a row of the last question, run up to the next one, and return the reward."""

    def branch(self, twin: Any, stream: int, horizon: int) -> None:
        """Make `twin` a copy at this question, with fresh random draws, that ends `horizon` time units on."""

    def time(self) -> int:
        """Time played, in the game's own units."""

    def report(self, totals: Array) -> None:
        """Write the game's totals. NaN is a total that this game does not have, such as the time of a lost race."""

    # A compiled game may leave the rest out; play/defaults.py has what it then gets.

    def see(self, objects: Array) -> int:
        """Write a row of raw facts for each object of the last question, and return how many there are."""

    def rule(self, facts: Array, count: int) -> int:
        """The row that the game's hand-written player picks."""

    def failures(self) -> int:
        """How many lives were lost so far. A branch stops at its first."""

    def outlook(self) -> float:
        """What a branch that has stopped is worth, beyond its rewards."""

    def truncated(self) -> bool:
        """Whether the game has ended only because of a cap on its length. It can then still be asked."""


def bookmark(world: Any) -> Rewind | None:
    """The way back to this question, from a world whose `bookmark` method knows a quicker one than a replay."""
    return world.bookmark() if hasattr(world, "bookmark") else None


def replayed(world: World, seed: int, choices: Sequence[int]) -> Iterator[World]:
    """`world` before each of these rows is played, and at the end. Its `play` must not depend on an `ask`."""
    world.start(seed)
    yield world
    for choice in choices:
        world.play(choice)
        yield world


class Game(ABC):
    """A game with its settings chosen: what it declares, and a maker of worlds."""

    name: str
    version: int | str = 1  # raise it when the rules or the facts change; models and data sets record it
    compiled: ClassVar[bool] = False
    compiles_for_gpu: ClassVar[bool] = False  # too; such a game declares its options, and has no objects
    declared_settings: ClassVar[tuple[Setting, ...]] = ()
    rule_names: tuple[str, ...] = ("rule",)  # empty for a game without a rule
    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    published: ClassVar[Mapping[str, float]] = {}  # others' scores, with the default settings
    # What a decision server is told, beside the facts.
    instructions: ClassVar[str] = "Pick the next move."
    option_notes: ClassVar[Mapping[str, str]] = {}
    fact_notes: ClassVar[Mapping[str, str]] = {}  # each fact's meaning and unit, which the explorer shows too
    phase_total: ClassVar[str] = ""  # the total that says which phase a game is in, from 1, for the explorer
    failure_totals: ClassVar[Mapping[str, str]] = {}  # each cause of a failure, and the total that counts it
    option_keys: ClassVar[OptionKeys] = {}  # for play by keyboard; if empty, keys.py finds them from the options' names

    schema: Schema  # its facts, in column order, and a model's inputs
    totals: tuple[str, ...]  # the first is the score that training maximises
    horizon: int  # how far the search looks, in the units of `World.time`
    failure_cost: float = 0.0  # what the search charges for a failure
    pictures_per_second: float = 10.0  # there is one for each decision, so this is the pace of play by keys too
    variety: Variety = ()
    usual_variety: ClassVar[Variety] = ()  # what the recipes for a screen practise on
    has_bookmarks: ClassVar[bool] = False  # whether its worlds can go back without a replay
    label_kinds: tuple[str, ...] = ()  # of its `picture_labels`
    has_facts: bool = True  # a game without them gives only pictures, and is always played through sight
    sees_screen: ClassVar[bool] = False  # whether its facts are those that sight finds
    evaluation_games: int = len(EVALUATION)  # that a new model's card reports

    def __init__(self, **settings: Any) -> None:
        declared = {setting.name: setting for setting in self.declared_settings}
        for name in settings.keys() - declared.keys():
            raise GameError(f"{self.name} has no setting {shown(name)}; {suggest(name, declared)}")
        self.settings = {name: each.checked(settings.get(name, each.default)) for name, each in declared.items()}

    @abstractmethod
    def new_world(self) -> World: ...

    def new_rule_world(self) -> World:
        """The twin in which the rule plays the search's rollouts. A game may give it a cheaper one."""
        return self.new_world()

    @property
    def options(self) -> tuple[str, ...]:
        """The declared names, in alphabetical order. Empty for a game that names its options as it goes."""
        return declared_names(self.schema)

    @property
    def option_limit(self) -> int:
        return len(self.options) or MAX_OPTIONS

    @property
    def object_limit(self) -> int:
        return MAX_OBJECTS if self.schema.object_facts else 0

    @property
    def chosen_settings(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        defaults = {each.name: each.default for each in self.declared_settings}
        return {name: value for name, value in self.settings.items() if value != defaults[name]}

    def changed(self, **settings: Any) -> Self:
        return type(self)(**{**self.settings, **settings})

    def varied(self, variety: Variety) -> Self:
        """This game, with some settings drawn anew for each seed."""
        for variant in variety:
            for name in variant.keys() - {SHARE}:
                values = variant[name] if isinstance(variant[name], (list, tuple)) else [variant[name]]
                for value in values:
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

    def for_screen(self) -> "Game":
        """This game, set up so that its worlds can be drawn."""
        return self

    def for_keys(self) -> "Game":
        """This game, set up to be played by keys: its decisions all last as long, and its worlds can be drawn."""
        return self.for_screen()

    def keys_now(self, world: Any) -> OptionKeys | None:
        """The keys of the waiting question's options, in a game where they depend on the moment."""
        return None

    def latest_frames(self, world: Any) -> Sequence[Picture] | None:
        """A world's latest pictures, oldest first, which sight reads. None for a game that draws none."""
        return None

    def picture_labels(self, world: Any) -> Sequence[Label]:
        """The objects in a world's latest picture, for a detector to learn from. No player is given them."""
        return ()

    def model_files(self) -> dict[str, bytes]:
        """The files that a model of this game keeps beside its weights."""
        return {}

    def film(self, seed: int, choices: Sequence[int]) -> Film | None:
        """The game that these rows play, drawn as shapes. None for a game that has no such drawing."""
        return None

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture] | None:
        """The game's own picture before each of these rows is played, and at the end. None if it draws none."""
        return None
