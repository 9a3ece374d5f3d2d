"""Finds a game by its name. Each built-in one is a folder here and one line below."""

from importlib import import_module
from inspect import isabstract
from typing import Any

from oracle.contract import Game, GameError
from oracle.importing import find_attribute
from structured_policy import fold, shown, suggest

REGISTRY = {
    "flappy": "oracle.games.flappy.game:Flappy",
    "pacman": "oracle.games.pacman.game:Pacman",
    "racing": "oracle.games.racing.game:Racing",
    "tetris": "oracle.games.tetris.game:Tetris",
}
_GYM = "gym:"

GameLike = str | Game | type[Game]


def game_type(name: str | type[Game]) -> type[Game]:
    """A built-in game, gym:ENV_ID, module:Class, or the class itself."""
    found: Any = name
    if isinstance(name, str):
        if fold(name) in REGISTRY:
            module, _, attribute = REGISTRY[fold(name)].partition(":")
            return getattr(import_module(module), attribute)
        if fold(name).startswith(_GYM):
            return import_module("oracle.gym").GymGame
        if ":" not in name:
            raise GameError(f"unknown game {shown(name)}; {suggest(name, REGISTRY)} (or module:Class, or gym:ENV_ID)")
        found = find_attribute(name)
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise GameError(f"{shown(name)} is not a game; make it a subclass of oracle.PlainGame")
    if isabstract(found):
        raise GameError(f"{found.__name__} lacks a method: write {', '.join(sorted(found.__abstractmethods__))}")
    return found


def make_game(game: GameLike, **settings: Any) -> Game:
    if isinstance(game, Game):
        return game.changed(**settings) if settings else game
    kind: Any = game_type(game)
    is_gym = isinstance(game, str) and fold(game).startswith(_GYM)
    made = kind(str(game).strip()[len(_GYM) :], **settings) if is_gym else kind(**settings)
    if not hasattr(made, "settings"):
        raise GameError(f"{kind.__name__}.__init__ must take **settings and pass them to super().__init__")
    if missing := [each for each in ("name", "schema", "totals", "horizon") if not hasattr(made, each)]:
        raise GameError(f"{kind.__name__} must declare its {missing[0]}")
    return made
