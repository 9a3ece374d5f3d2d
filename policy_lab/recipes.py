"""A recipe says what data a model starts from, and which stages train it. Each stage's keys are in train/stages."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from oracle.contract import Game
from oracle.settings import SHARE, without
from structured_policy import PolicyError, fold, located, shown, suggest

Count = Annotated[int, Meta(ge=1, le=10**12)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
NotNegative = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]
PositiveShare = Annotated[float, Meta(gt=0, le=1)]
Variants = tuple[dict[str, Any], ...]

Part = TypeVar("Part", bound="RecipePart")

_MOST_DECISIONS, _FEWEST_DECISIONS = 10_000, 500
_SEARCH_STEPS = 250_000  # that labelling a plain game's default data may simulate
_USUAL_OPTIONS = 8  # where a game does not declare them


def _is_span(value: Any) -> bool:
    types = set(map(type, value))
    return types == {str} or (len(value) == 2 and types <= {int, float})


class RecipePart(Struct, frozen=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        for variant in getattr(self, "variety", ()):
            share = variant.get(SHARE, 1)
            spans = [value for value in variant.values() if isinstance(value, (list, tuple))]
            if type(share) not in (int, float) or not share > 0 or not all(map(_is_span, spans)):
                raise PolicyError("variety: each setting is a value, [low, high] or words, and a share is over 0")

    def but(self: Part, **changes: Any) -> Part:
        return msgspec.structs.replace(self, **changes)

    def to_json(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))


class DataRecipe(RecipePart, frozen=True):
    decisions: Count = _MOST_DECISIONS  # in the training split
    held_out: Count = 1_000  # in each of the validation and test splits
    players: Annotated[tuple[str, ...], Meta(min_length=1)] = ("oracle", "random")  # they take turns, a game each
    teacher: Literal["search", "rule"] = "search"  # unless the user names one
    rate: PositiveShare = 1.0  # the share of a game's decisions that is kept
    slips: Share = 0.05  # the share of answers replaced by a random one
    rollouts: Count = 1
    repeats: bool = False  # whether equal decisions are all kept; they are anyway once a game has no new ones
    temperature: Positive | None = None  # makes values soft labels; None fits it to their scale
    settings: dict[str, Any] = {}
    variety: Variants = ()


class Recipe(RecipePart, frozen=True):
    data: DataRecipe | None = None  # None is `default_data`
    stages: tuple[Any, ...] = ()  # tables, or the settings of train/stages; with none, the default mix
    description: str = ""
    license: str | None = None  # for the model's card
    seed: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    minutes: Positive | None = None  # what it takes on two cores
    validation_games: Count | None = None  # None is 50, or with the default mix as many as are quick to play
    teacher_model: str | None = None  # teaches in place of the search, unless the user names a teacher
    hidden: Annotated[int, Meta(ge=1, le=1024)] = 64  # the network's width
    variety: Variants = ()
    settings: dict[str, Any] = {}


def default_data(game: Game) -> DataRecipe:
    """Fewer decisions where each takes the search more steps."""
    steps = (len(game.options) or _USUAL_OPTIONS) * game.horizon
    decisions = (
        _MOST_DECISIONS if game.compiled else min(max(_SEARCH_STEPS // steps, _FEWEST_DECISIONS), _MOST_DECISIONS)
    )
    return DataRecipe(decisions, decisions // 10)


def convert(given: Any, kind: type[Part]) -> Part:
    """A TOML table, checked."""
    if isinstance(given, Mapping):
        for name in given.keys() - set(kind.__struct_fields__):
            raise PolicyError(f"unknown key {shown(name)}; {suggest(name, kind.__struct_fields__)}")
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise PolicyError(str(error)) from None


def _read_table(name: str, declared: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    by_name = {fold(each): table for each, table in declared.items()}
    if fold(name) in by_name:
        return by_name[fold(name)]
    if not Path(name).is_file():
        raise PolicyError(f"no such recipe or file; {suggest(name, declared)}")
    try:
        return tomllib.loads(Path(name).read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"not valid TOML in UTF-8: {error}") from None


def find_recipe(name: "str | Recipe", declared: Mapping[str, Mapping[str, Any]]) -> Recipe:
    """One of a game's recipes, or a TOML file. What either leaves out comes from the game's default."""
    if isinstance(name, Recipe):
        return name
    declared = {"default": {}, **declared}
    with located(f"recipe {name}"):
        table = {**declared["default"], "minutes": None, **_read_table(str(name), declared)}
        data = table.pop("data", None)
        if table.get("stages") == []:
            raise PolicyError("stages: expected one [[stages]] table or more")
        recipe = convert(table, Recipe)
        with located("data"):
            return recipe if data is None else recipe.but(data=convert(data, DataRecipe))


class GameSetup:
    """A game under a recipe. What the user has set wins over the recipe's settings, and is never varied."""

    def __init__(self, game: Game, user_settings: Mapping[str, Any], recipe: Recipe) -> None:
        self._fixed = {**game.chosen_settings, **user_settings}
        self.game = game.changed(**{**recipe.settings, **self._fixed})

    def practice(self, variety: Variants, settings: Mapping[str, Any] | None = None) -> Game:
        """The game as one part of the recipe plays it."""
        game = self.game.changed(**{**(settings or {}), **self._fixed})
        return game.varied(without(variety, self._fixed))
