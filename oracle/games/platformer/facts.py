"""Describes what the screen shows: the player, the terrain's outline and the enemies."""

import math
from typing import Any

import numpy as np

from oracle.games.platformer.physics import HALF_WIDTH, solid_rows
from oracle.games.platformer.schema import Column, ObjectColumn
from oracle.games.platformer.state import FRAMES_PER_SECOND, ROWS, VIEW_AHEAD, VIEW_BEHIND, VIEW_COLUMNS, Species
from oracle.jit.compiler import inlined, jitable, signed

# One column of the screen: the rows of its floor and its ceiling, and how far ahead of the player its left side is.
OUTLINE = np.dtype([("floor", np.int64), ("ceiling", np.int64), ("ahead", np.float64)])
OUTLINE_LENGTH = VIEW_COLUMNS + 2  # the last stands for all that is off the screen

_HERE = VIEW_BEHIND  # the player's own column
_OFF_SCREEN = OUTLINE_LENGTH - 1
_NO_FLOOR = 0
_NO_CEILING = ROWS
_STEPS = 3
_FACTS_A_STEP = 2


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
def _trace_outline(player: Any, terrain: Any, outline: Any) -> None:
    feet = min(max(math.floor(player.y), 0), ROWS - 1)
    for index in range(OUTLINE_LENGTH):
        column = math.floor(player.x) - _HERE + index
        part = outline[index]
        part.ahead = min(column - player.x, VIEW_AHEAD)
        if part.ahead < VIEW_AHEAD:
            solid = solid_rows(terrain, column)
            part.floor = _floor(solid, feet)
            part.ceiling = _first_row(solid, part.floor, 1)
        else:
            part.floor = outline[index - 1].floor
            part.ceiling = _NO_CEILING


@jitable
def _next_step(outline: Any, index: int) -> int:
    floor = outline[index].floor
    while index < _OFF_SCREEN and outline[index].floor == floor:
        index += 1
    return index


@jitable
def _last_step(outline: Any, index: int) -> int:
    while index > 0 and outline[index - 1].floor == outline[index].floor:
        index -= 1
    return index


@jitable
def _next_gap(outline: Any, index: int) -> int:
    while index < _OFF_SCREEN and outline[index].floor != _NO_FLOOR:
        index += 1
    return index


@jitable
def _describe_floor(outline: Any, here: int, y: float, row: Any) -> None:
    row[Column.FLOOR_HEIGHT.value] = outline[here].floor - y
    row[Column.ROOM_BEHIND.value] = min(-outline[_last_step(outline, here)].ahead, VIEW_BEHIND)
    step = here
    for number in range(_STEPS):
        step = _next_step(outline, step)
        row[Column.STEP_1_DISTANCE.value + _FACTS_A_STEP * number] = outline[step].ahead
        row[Column.STEP_1_HEIGHT.value + _FACTS_A_STEP * number] = outline[step].floor - y
    wall = here + 1
    while wall < _OFF_SCREEN and outline[wall].floor <= y:
        wall += 1
    row[Column.WALL_DISTANCE.value] = outline[wall].ahead
    row[Column.WALL_HEIGHT.value] = max(outline[wall].floor - y, 0.0)


@jitable
def _describe_gaps(outline: Any, here: int, y: float, row: Any) -> None:
    start = _next_gap(outline, here)
    end = _next_step(outline, start)
    next_start = _next_gap(outline, end)
    row[Column.GAP_START.value] = max(
        outline[_last_step(outline, here) if start == here else start].ahead, -VIEW_BEHIND
    )
    row[Column.GAP_END.value] = outline[end].ahead
    row[Column.LANDING_HEIGHT.value] = outline[end].floor - y
    row[Column.NEXT_GAP_START.value] = outline[next_start].ahead
    row[Column.NEXT_GAP_END.value] = outline[_next_step(outline, next_start)].ahead


@jitable
def _describe_ceiling(outline: Any, here: int, y: float, row: Any) -> None:
    start = here
    while start < _OFF_SCREEN and outline[start].ceiling == _NO_CEILING:
        start += 1
    end = start
    while outline[end].ceiling != _NO_CEILING:
        end += 1
    row[Column.CEILING_START.value] = max(outline[start].ahead, 0.0)
    row[Column.CEILING_END.value] = outline[end].ahead
    row[Column.CEILING_HEIGHT.value] = outline[start].ceiling - y


@inlined
def is_on_screen(enemy: Any, player: Any) -> bool:
    return enemy.alive and -VIEW_BEHIND < enemy.x - player.x < VIEW_AHEAD


@jitable
def _describe_nearest_enemies(state: Any, row: Any) -> None:
    row[Column.ENEMY_DISTANCE.value] = row[Column.FLYER_DISTANCE.value] = VIEW_AHEAD
    for index in range(state.enemy_count):
        enemy = state.enemies[index]
        ahead = enemy.x - state.player.x
        if enemy.alive and ahead > -2 * HALF_WIDTH:
            fact = Column.FLYER_DISTANCE.value if enemy.species == Species.FLYER.value else Column.ENEMY_DISTANCE.value
            row[fact] = min(row[fact], ahead)


@jitable
def describe(state: Any, terrain: Any, outline: Any, row: Any) -> None:
    """Write the shared facts in one row. `outline` is working memory."""
    player = state.player
    row[Column.SPEED.value] = player.speed * FRAMES_PER_SECOND
    row[Column.RISE.value] = player.rise * FRAMES_PER_SECOND
    row[Column.ON_GROUND.value] = player.on_ground
    row[Column.DUCKING.value] = player.ducking
    row[Column.LOOKING.value] = player.keys.direction
    row[Column.ARMS_UP.value] = player.keys.jump
    _trace_outline(player, terrain, outline)
    here = signed(_HERE)  # a literal would have each function compiled twice
    _describe_floor(outline, here, player.y, row)
    _describe_gaps(outline, here, player.y, row)
    _describe_ceiling(outline, here, player.y, row)
    _describe_nearest_enemies(state, row)


@jitable
def describe_enemies(state: Any, objects: Any) -> int:
    count = 0
    for index in range(state.enemy_count):
        enemy = state.enemies[index]
        if is_on_screen(enemy, state.player):
            objects[count, ObjectColumn.AHEAD.value] = enemy.x - state.player.x
            objects[count, ObjectColumn.ABOVE.value] = enemy.y - state.player.y
            objects[count, ObjectColumn.VELOCITY.value] = enemy.speed * FRAMES_PER_SECOND
            objects[count, ObjectColumn.STOMPABLE.value] = enemy.species == Species.WALKER.value
            objects[count, ObjectColumn.FLIES.value] = enemy.species == Species.FLYER.value
            count += 1
    return count
