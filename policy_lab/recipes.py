"""Recipes: the data that a model starts from, and the stages that train it. All of them count steps."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from oracle.variety import SHARE, Variety
from structured_policy import PolicyError, fold, located, shown, suggest

Part = TypeVar("Part")


@dataclass(frozen=True)
class DataRecipe:
    decisions: int = 10_000  # in the training split
    held_out: int = 1_000  # in each of the validation and test splits
    players: tuple[str, ...] = ("oracle", "random")  # they take turns, a game each
    rate: float = 1.0  # the share of a game's decisions that is kept
    slips: float = 0.05  # the share of answers replaced by a random one
    rollouts: int = 1
    temperature: float | None = None  # makes values soft labels; None fits it to their scale
    settings: Mapping[str, Any] = field(default_factory=dict)
    variety: Variety = ()


@dataclass(frozen=True)
class Imitate:
    """Fit the labelled data."""

    kind: ClassVar[str] = "imitate"
    steps: int = 10  # epochs
    check_every: int = 5
    objective: str = "regret"  # or "cross_entropy"
    select_by: str = "play"  # or "cross_entropy"
    temperature: float | None = None  # None takes the data's
    regret_cap: float | None = None
    learning_rate: float = 0.002
    weight_decay: float = 0.01
    batch: int = 512
    decisions: int | None = None  # use only so many of the training split
    held_out: int | None = None


@dataclass(frozen=True)
class Rounds:
    """The model plays, the search values its options with rollouts by the model, and it is refitted."""

    kind: ClassVar[str] = "rounds"
    steps: int = 6
    check_every: int = 2
    decisions: int = 2_000  # a round
    rate: float = 0.5
    slips: float = 0.0  # the share of answers replaced by a random one, so that it meets trouble too
    horizon: int | None = None
    failure_cost: float | None = None
    rollouts: int = 1
    temperature: float | None = None  # None fits it to the values' scale
    epochs: int = 2
    learning_rate: float = 0.001
    batch: int = 512
    variety: Variety = ()  # in place of the recipe's


@dataclass(frozen=True)
class Evolve:
    """Evolution strategies on the score of whole games."""

    kind: ClassVar[str] = "evolve"
    steps: int = 20  # generations
    check_every: int = 10
    pairs: int = 30
    noise: float = 0.08
    inner_noise: float = 0.2  # for the two middle layers' weights, as a share of `noise`
    damping: float = 0.1  # less explores rare situations more
    learning_rate: float = 0.015
    momentum: float = 0.8
    power: float = 1.0  # of a pair's difference in score; less keeps rare disasters from drowning small gains
    variety: Variety = ()


StageRecipe = Imitate | Rounds | Evolve
_STAGES: dict[str, type[StageRecipe]] = {stage.kind: stage for stage in (Imitate, Rounds, Evolve)}


@dataclass(frozen=True)
class Recipe:
    data: DataRecipe = DataRecipe()
    stages: tuple[StageRecipe, ...] = (Imitate(), Rounds(), Evolve())
    description: str = ""
    seed: int = 0
    minutes: float | None = None  # what it takes on two cores
    validation_games: int = 50
    variety: Variety = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "stages": [{"kind": stage.kind, **asdict(stage)} for stage in self.stages]}


_SHARES = ("rate", "slips", "momentum")
_MAY_BE_ZERO = ("slips", "momentum", "seed", "weight_decay", "inner_noise", "failure_cost")
_WORDS = {"objective": ("regret", "cross_entropy"), "select_by": ("play", "cross_entropy")}


def _is_variant(variant: Any) -> bool:
    if not isinstance(variant, dict) or type(share := variant.get(SHARE, 1)) not in (int, float) or not share > 0:
        return False
    spans = [value for value in variant.values() if isinstance(value, list)]
    kinds = [(len(span), set(map(type, span))) for span in spans]
    return all(types == {str} or (length == 2 and types <= {int, float}) for length, types in kinds)


def _checked(name: str, annotation: Any, value: Any) -> Any:
    if name in _WORDS:
        good, expected = value in _WORDS[name], " or ".join(_WORDS[name])
    elif name == "variety":
        good = isinstance(value, list) and all(map(_is_variant, value))
        expected = "a list of tables of settings, each a value, [low, high] or words, with an optional share over 0"
    elif name == "settings":
        good, expected = isinstance(value, dict), "a table"
    elif name == "description":
        good, expected = isinstance(value, str), "text"
    elif name == "players":
        good, expected = isinstance(value, list) and bool(value), "a list of players"
    else:
        whole = annotation in (int, int | None)
        good = type(value) in ((int,) if whole else (int, float)) and 0 <= value <= (1 if name in _SHARES else 1e12)
        good = good and (value > 0 or name in _MAY_BE_ZERO)
        expected = "a share from 0 to 1" if name in _SHARES else f"a positive {'whole ' * whole}number"
    if not good:
        raise PolicyError(f"{name}: expected {expected}, got {shown(value)}")
    return tuple(map(str, value)) if name == "players" else value


def _build(kind: type[Part], given: Any, **built: Any) -> Part:
    if not isinstance(given, Mapping):
        raise PolicyError(f"expected a table, got {shown(given)}")
    types = {each.name: each.type for each in fields(kind)}  # type: ignore[arg-type]
    for name in given.keys() - types.keys():
        raise PolicyError(f"unknown key {shown(name)}; {suggest(name, types)}")
    return kind(**{name: _checked(name, types[name], value) for name, value in given.items()}, **built)


def _build_stage(given: Any) -> StageRecipe:
    if not isinstance(given, Mapping) or str(given.get("kind")) not in _STAGES:
        raise PolicyError(f"each stage needs a kind: {', '.join(_STAGES)}")
    return _build(_STAGES[given["kind"]], {name: value for name, value in given.items() if name != "kind"})


def find_recipe(name: "str | Recipe", declared: Mapping[str, Mapping[str, Any]]) -> Recipe:
    """One of a game's recipes, or a TOML file. What either leaves out comes from the game's default."""
    if isinstance(name, Recipe):
        return name
    declared = {"default": {}, **declared}
    with located(f"recipe {name}"):
        if fold(name) in declared:
            given = declared[fold(name)]
        elif Path(name).is_file():
            try:
                given = tomllib.loads(Path(name).read_text(encoding="utf-8-sig"))
            except (ValueError, RecursionError) as error:
                raise PolicyError(f"not valid TOML in UTF-8: {error}") from None
        else:
            raise PolicyError(f"no such recipe or file; {suggest(name, declared)}")
        given = {**declared["default"], "minutes": MISSING, **given}
        built: dict[str, Any] = {"data": _build(DataRecipe, given.pop("data", {}))}
        if "stages" in given:
            if not isinstance(stages := given.pop("stages"), list) or not stages:
                raise PolicyError("stages: expected one [[stages]] table or more")
            built["stages"] = tuple(map(_build_stage, stages))
        return _build(Recipe, {key: value for key, value in given.items() if value is not MISSING}, **built)
