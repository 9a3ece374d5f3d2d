"""How a player of pictures is trained, in a game that has no recipe of its own for that."""

from collections.abc import Mapping
from typing import Any

from oracle.contract import Game

_OWN = "screen"  # a game's recipe of this name is its default for play from pictures
_BATCHES = {"short": 100, "default": 500, "long": 2000}


def _recipe(game: Game, batches: int) -> dict[str, Any]:
    ppo = {
        "kind": "ppo",
        "steps": batches,
        "check_every": max(batches // 2, _BATCHES["short"]),
        "stretch": True,
        "games": 32,
        "decisions": 4096,
        "epochs": 2,
        "optimiser": "soap",
        "learning_rate": 0.0015,
        "discount": 0.995,
        "gae_lambda": 0.7,  # one key press matters little, so a longer sum of rewards would drown its effect
        "entropy": 0.01,
        "first_entropy": 0.4,
        "curiosity": 0.0,
        "reward_power": 0.5,
        "life_is_episode": True,
        "retry": 0.5 if game.has_bookmarks else 0.0,
    }
    # By then a model may have found a safe way to score nothing. Longer sums show it the rewards that it is missing.
    bolder = {"steps": batches // 5, "share": 2.0, "gae_lambda": 0.92, "failure_cost": 0.0}
    last = ppo | bolder | {"learning_rate": 0.0008, "first_entropy": 0.0}
    return {
        "description": "Plays from the screen.",
        "validation_games": 8,
        "variety": game.usual_variety,
        "stages": [{"kind": "reflex"}, ppo, last],
    }


def screen_recipes(game: Game) -> dict[str, Mapping[str, Any]]:
    """The game's own, and three that differ in length alone."""
    usual = {name: _recipe(game, batches) for name, batches in _BATCHES.items()}
    return {**usual, **game.recipes, "default": game.recipes.get(_OWN, usual["default"])}
