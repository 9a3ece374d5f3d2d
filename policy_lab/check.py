"""Say whether a game keeps the contract."""

from typing import Any

from oracle.check import check_game, copy_fault
from oracle.games import GameLike, make_game
from policy_lab.outputs import say


def check(game: GameLike, **settings: Any) -> str:
    """Returns the game's name, or raises with its fault."""
    game = make_game(game, **settings)
    check_game(game)
    if fault := copy_fault(game):
        say(f"{fault}. It can still be learnt from its rewards.")
    return game.name


def describe(name: str) -> str:
    return f"{name} keeps the contract."
