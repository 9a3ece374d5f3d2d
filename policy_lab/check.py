"""Say whether a game keeps the contract."""

from typing import Any

from oracle.check import check_game
from oracle.games import GameLike, make_game


def check(game: GameLike, **settings: Any) -> str:
    """Returns the game's name, or raises with its fault."""
    check_game(game := make_game(game, **settings))
    return game.name


def describe(name: str) -> str:
    return f"{name} keeps the contract."
