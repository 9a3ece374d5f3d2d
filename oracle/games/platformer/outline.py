"""What the screen shows: the floor and the ceiling of each of its columns, and which enemies are on it."""

import math
from typing import Any

import numpy as np

from oracle.games.platformer.physics import solid_rows
from oracle.games.platformer.state import ROWS, VIEW_AHEAD, VIEW_BEHIND, VIEW_COLUMNS
from oracle.jit.compiler import inlined, jitable

# One column of the screen: the rows of its floor and its ceiling, and how far ahead of the player its left side is.
OUTLINE = np.dtype([("floor", np.int64), ("ceiling", np.int64), ("ahead", np.float64)])
OUTLINE_LENGTH = VIEW_COLUMNS + 2  # the last stands for all that is off the screen

HERE = VIEW_BEHIND  # the player's own column
OFF_SCREEN = OUTLINE_LENGTH - 1
NO_FLOOR = 0
NO_CEILING = ROWS


@jitable
def _first_row(solid: int, row: int, step: int) -> int:
    """The first solid row from `row` on, or the first that is off the screen."""
    while 0 <= row < ROWS and not solid >> row & 1:
        row += step
    return row


@jitable
def _floor(solid: int, feet: int) -> int:
    """The top of the wall at the height of the feet, or else the floor below them, or below a wall that has no top."""
    top = _first_row(~solid, feet, 1)
    if feet < top < ROWS:
        return top
    opening = _first_row(~solid, feet, -1)
    return ROWS if opening < 0 else _first_row(solid, opening, -1) + 1


@jitable
def trace_outline(player: Any, terrain: Any, outline: Any) -> None:
    feet = min(max(math.floor(player.y), 0), ROWS - 1)
    for index in range(OUTLINE_LENGTH):
        column = math.floor(player.x) - HERE + index
        part = outline[index]
        part.ahead = min(column - player.x, VIEW_AHEAD)
        if part.ahead < VIEW_AHEAD:
            solid = solid_rows(terrain, column)
            part.floor = _floor(solid, feet)
            part.ceiling = _first_row(solid, part.floor, 1)
        else:
            part.floor = outline[index - 1].floor
            part.ceiling = NO_CEILING


@jitable
def next_step(outline: Any, index: int) -> int:
    floor = outline[index].floor
    while index < OFF_SCREEN and outline[index].floor == floor:
        index += 1
    return index


@jitable
def last_step(outline: Any, index: int) -> int:
    while index > 0 and outline[index - 1].floor == outline[index].floor:
        index -= 1
    return index


@jitable
def next_gap(outline: Any, index: int) -> int:
    while index < OFF_SCREEN and outline[index].floor != NO_FLOOR:
        index += 1
    return index


@inlined
def is_on_screen(enemy: Any, player: Any) -> bool:
    return enemy.alive and -VIEW_BEHIND < enemy.x - player.x < VIEW_AHEAD
