"""Finds a game by its name. Each built-in one is a folder here and one line below."""

import tomllib
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from typing import Any

from oracle.contract import Game
from oracle.errors import GameError, exit_as_error
from oracle.importing import find_attribute
from structured_policy import fold, shown, suggest

REGISTRY = {
    "flappy": "oracle.games.flappy.game:Flappy",
    "pacman": "oracle.games.pacman.game:Pacman",
    "racing": "oracle.games.racing.game:Racing",
    "tetris": "oracle.games.tetris.game:Tetris",
}
_GYM = "gym:"
_REQUIRED = ("name", "schema", "totals", "horizon")
_OPTIONAL = ("options", "settings", "recipes", "failure_cost", "max_decisions", "variety", "compiled", "instructions")

GameLike = str | Game | type[Game]


def read_recipes(beside: str) -> dict[str, Any]:
    """The recipes.toml beside a game's source file."""
    return tomllib.loads(Path(beside).with_name("recipes.toml").read_text(encoding="utf-8"))


def is_built_in(game: Game) -> bool:
    return type(game).__module__.startswith(f"{__name__}.")


def game_type(name: str | type[Game]) -> type[Game]:
    """A built-in game, gym:ENV_ID, module:Class, or the class itself."""
    found: Any = name
    if isinstance(name, str):
        if fold(name) in REGISTRY:
            module, _, attribute = REGISTRY[fold(name)].partition(":")
            return getattr(import_module(module), attribute)
        if fold(name).startswith(_GYM):
            return import_module("oracle.adapters.gymnasium").GymGame
        if ":" not in name:
            raise GameError(f"unknown game {shown(name)}; {suggest(name, REGISTRY)} (or module:Class, or gym:ENV_ID)")
        found = find_attribute(name)
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise GameError(f"{shown(name)} is not a game; make it a subclass of oracle.PlainGame")
    if isabstract(found):
        raise GameError(f"{found.__name__} lacks a method: write {', '.join(sorted(found.__abstractmethods__))}")
    return found


def _check_attributes(game: Game) -> None:
    kind = type(game).__name__
    if not hasattr(game, "settings"):
        raise GameError(f"{kind}.__init__ must take **settings and pass them to super().__init__")
    for name in _REQUIRED:
        if not hasattr(game, name):
            raise GameError(f"{kind} must declare its {name}")
    for name in (*_REQUIRED, *_OPTIONAL, "version"):
        if callable(getattr(type(game), name, None)):
            raise GameError(f"{kind}: every game has an attribute called {name!r}; rename the method {name}()")
    if not isinstance(game.name, str):
        raise GameError(f"{kind}: its name must be text, got {shown(game.name)}")


def make_game(game: GameLike, **settings: Any) -> Game:
    if isinstance(game, Game):
        made = game.changed(**settings) if settings else game
    else:
        kind: Any = game_type(game)
        is_gym = isinstance(game, str) and fold(game).startswith(_GYM)
        with exit_as_error(game if isinstance(game, str) else kind.__name__):
            made = kind(str(game).strip()[len(_GYM) :], **settings) if is_gym else kind(**settings)
    _check_attributes(made)
    return made
