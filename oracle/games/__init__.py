"""The built-in games. Each is one folder here and one line below."""

from importlib import import_module
from typing import Any

from oracle.contract import Game, GameError
from structured_policy import fold, shown, suggest

REGISTRY = {
    "pacman": "oracle.games.pacman.game:Pacman",
}


def game_type(name: str) -> type[Game]:
    if fold(name) not in REGISTRY:
        raise GameError(f"unknown game {shown(name)}; {suggest(name, REGISTRY)}")
    module, _, attribute = REGISTRY[fold(name)].partition(":")
    return getattr(import_module(module), attribute)


def make_game(game: str | Game, **settings: Any) -> Game:
    if isinstance(game, Game):
        return game.changed(**settings) if settings else game
    return game_type(game)(**settings)
