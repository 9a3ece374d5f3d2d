"""What Tetris by keys declares."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from oracle.contract import Game, Picture, World
from oracle.film import Film
from oracle.games.tetris import falling_art
from oracle.games.tetris.board import Column
from oracle.games.tetris.falling import DECISIONS_PER_SECOND, OPTION_NAMES, STATE, FallingWorld
from oracle.games.tetris.pieces import COLUMNS, NAMES, SHAPES, TURNS
from oracle.games.tetris.world import TOTALS
from oracle.schema import name_fact, name_inputs
from oracle.settings import Setting
from structured_policy import Fact, Input, Schema

_TALLEST = 30
_HEIGHTS = [f"height_{column}" for column in range(COLUMNS)]
_FACT_NOTES = {
    "piece": "the falling piece, by the letter that it looks like",
    "turn": "how many times it was turned clockwise",
    "left": "the column of its left edge, counted from 0",
    "row": "the rows below its lowest cell",
    **{name: f"the rows up to the top of what has landed in column {column}" for column, name in enumerate(_HEIGHTS)},
}
_SCHEMA = Schema(
    [
        name_fact(OPTION_NAMES),
        Fact("piece", "shared", "category", categories=tuple(NAMES)),
        *(Fact(name, "shared", minimum=0) for name in ("turn", "left", "row", *_HEIGHTS)),
    ],
    [
        *(Input(f"is_{letter}", "piece", transform="equals", category=letter) for letter in NAMES),
        Input("turn", "turn", 0, TURNS, 1, 1),
        Input("left", "left", 0, COLUMNS, 4, 2),
        Input("row", "row", 0, _TALLEST, 14, 4),
        *(Input(name, name, 0, _TALLEST, 4, 3) for name in _HEIGHTS),
        *name_inputs(OPTION_NAMES),
    ],
)


class TetrisKeys(Game):
    name = "tetris-keys"
    compiled = True
    rule_names = ("rule", "dellacherie")
    declared_settings = (
        Setting("height", 20, "the board's rows; it has ten columns", low=4, high=_TALLEST),
        Setting("max_pieces", 500, "the cap on a game's length", low=1, high=1e12),
        Setting("fall_every", 4, "the decisions that a piece takes to fall a row by itself", low=1, high=100),
    )
    instructions = "Pick the key to press in Tetris, so as to clear as many lines as you can before the board is full."
    fact_notes = _FACT_NOTES
    option_notes: ClassVar = {
        "up": "turn the piece clockwise",
        "left": "shift it left",
        "right": "shift it right",
        "down": "lower it a row",
        "space": "drop it",
        "none": "press no key",
    }
    schema = _SCHEMA
    totals = TOTALS
    horizon = 3 * DECISIONS_PER_SECOND
    failure_cost = 5.0
    pictures_per_second = DECISIONS_PER_SECOND

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return falling_art.film(self.new_world(), seed, choices)

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [falling_art.picture(world)]

    def new_world(self) -> World:
        state = np.zeros(1, STATE)
        state["height"] = self.settings["height"]
        state["last_piece"] = self.settings["max_pieces"]
        state["fall_every"] = self.settings["fall_every"]
        return FallingWorld(state, SHAPES, np.zeros(COLUMNS, np.int64), np.zeros((1, len(Column))))  # type: ignore[return-value]
