"""What Tetris declares."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game, Picture, World
from oracle.film import Film
from oracle.games import read_recipes
from oracle.games.tetris import art, falling_art
from oracle.games.tetris.board import Column
from oracle.games.tetris.keys_game import TetrisKeys
from oracle.games.tetris.pieces import COLUMNS, OPTION_NAMES, SHAPES
from oracle.games.tetris.world import STATE, TOTALS, TetrisWorld
from oracle.schema import name_fact
from oracle.settings import Setting
from structured_policy import Fact, Input, Schema

# Each fact's greatest value that is told apart, its usual value, and its usual spread.
_SCALES = {
    Column.LANDING_HEIGHT: (30, 3, 2),
    Column.ERODED_CELLS: (16, 0, 2),
    Column.ROW_TRANSITIONS: (150, 8, 6),
    Column.COLUMN_TRANSITIONS: (150, 4, 4),
    Column.HOLES: (100, 2, 2),
    Column.WELLS: (200, 4, 5),
    Column.HOLE_DEPTH: (100, 3, 4),
    Column.HOLE_ROWS: (30, 1, 1.5),
    Column.ROOM: (8, 4, 2),
    Column.FREE_CELLS: (100, 55, 15),
    Column.BUMPINESS: (100, 12, 5),
    Column.FLATS: (9, 3, 2),
    Column.STEPS_UP: (3, 1, 1),
    Column.STEPS_DOWN: (3, 1, 1),
    Column.STEP_KINDS: (5, 3, 1),
}
_INPUTS = [Input(fact.name.lower(), fact.name.lower(), 0, *scales) for fact, scales in _SCALES.items()]
_FACT_NOTES = {
    "landing_height": "the row, from the floor, of the middle of the piece",
    "eroded_cells": "the rows that it clears, times its own cells in them",
    "row_transitions": "changes between filled and empty cells along the rows",
    "column_transitions": "changes between filled and empty cells up the columns",
    "holes": "empty cells that are covered",
    "wells": "how many cells lie in narrow shafts, with deeper ones counting more",
    "hole_depth": "filled cells above the holes",
    "hole_rows": "rows that have a hole",
    "room": "rows above the tallest column",
    "free_cells": "cells above all the columns",
    "bumpiness": "the summed steps between neighbouring columns, in rows",
    "flats": "neighbouring columns of equal height",
    "steps_up": "steps of one row up",
    "steps_down": "steps of one row down",
    "step_kinds": "how many sizes of step from -2 to 2 there are",
}


class Tetris(Game):
    name = "tetris"
    compiled = True
    rule_names = ("rule", "dellacherie")
    recipes = read_recipes(__file__)
    declared_settings = (
        Setting("height", 10, "the board's rows; it has ten columns", low=4, high=30),
        Setting("max_pieces", 1_000_000, "the cap on a game's length", low=1, high=1e12),
    )
    instructions = (
        "Pick where the Tetris piece lands, so as to clear as many lines as you can before the board is full."
    )
    fact_notes = _FACT_NOTES
    schema = Schema([name_fact(OPTION_NAMES), *(Fact(each.fact, minimum=0) for each in _INPUTS)], _INPUTS)
    totals = TOTALS
    horizon = 4
    failure_cost = 5.0

    def for_keys(self) -> Game:
        """Settings that were left alone take the defaults of the game by keys, such as its taller board."""
        return TetrisKeys(**self.chosen_settings)

    def latest_frames(self, world: World) -> Sequence[Picture]:
        return [falling_art.picture(world, has_piece=False)]

    def film(self, seed: int, choices: Sequence[int]) -> Film:
        return art.film(self.new_world(), seed, choices)

    def new_world(self) -> World:
        state = np.zeros(1, STATE)
        state["height"] = self.settings["height"]
        state["last_piece"] = self.settings["max_pieces"]
        return TetrisWorld(state, SHAPES, np.zeros(COLUMNS, np.int64), np.zeros((1, len(Column))))  # type: ignore[return-value]
