"""Describes what the screen shows: the player, the terrain's outline and the enemies."""

from typing import Any

from oracle.games.platformer.arcs import describe_arcs
from oracle.games.platformer.outline import (
    HERE,
    NO_CEILING,
    OFF_SCREEN,
    is_on_screen,
    last_step,
    next_gap,
    next_step,
    trace_outline,
)
from oracle.games.platformer.physics import HALF_WIDTH
from oracle.games.platformer.schema import Column, ObjectColumn
from oracle.games.platformer.state import FRAMES_PER_SECOND, VIEW_AHEAD, VIEW_BEHIND, Species
from oracle.jit.compiler import jitable, signed

_STEPS = 3
_FACTS_A_STEP = 2


@jitable
def _describe_floor(outline: Any, here: int, y: float, row: Any) -> None:
    row[Column.FLOOR_HEIGHT.value] = outline[here].floor - y
    row[Column.ROOM_BEHIND.value] = min(-outline[last_step(outline, here)].ahead, VIEW_BEHIND)
    step = here
    for number in range(_STEPS):
        step = next_step(outline, step)
        row[Column.STEP_1_DISTANCE.value + _FACTS_A_STEP * number] = outline[step].ahead
        row[Column.STEP_1_HEIGHT.value + _FACTS_A_STEP * number] = outline[step].floor - y
    wall = here + 1
    while wall < OFF_SCREEN and outline[wall].floor <= y:
        wall += 1
    row[Column.WALL_DISTANCE.value] = outline[wall].ahead
    row[Column.WALL_HEIGHT.value] = max(outline[wall].floor - y, 0.0)


@jitable
def _describe_gaps(outline: Any, here: int, y: float, row: Any) -> None:
    start = next_gap(outline, here)
    end = next_step(outline, start)
    next_start = next_gap(outline, end)
    row[Column.GAP_START.value] = max(outline[last_step(outline, here) if start == here else start].ahead, -VIEW_BEHIND)
    row[Column.GAP_END.value] = outline[end].ahead
    row[Column.LANDING_HEIGHT.value] = outline[end].floor - y
    row[Column.NEXT_GAP_START.value] = outline[next_start].ahead
    row[Column.NEXT_GAP_END.value] = outline[next_step(outline, next_start)].ahead


@jitable
def _describe_ceiling(outline: Any, here: int, y: float, row: Any) -> None:
    start = here
    while start < OFF_SCREEN and outline[start].ceiling == NO_CEILING:
        start += 1
    end = start
    while outline[end].ceiling != NO_CEILING:
        end += 1
    row[Column.CEILING_START.value] = max(outline[start].ahead, 0.0)
    row[Column.CEILING_END.value] = outline[end].ahead
    row[Column.CEILING_HEIGHT.value] = outline[start].ceiling - y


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
    trace_outline(player, terrain, outline)
    here = signed(HERE)  # a literal would have each function compiled twice
    _describe_floor(outline, here, player.y, row)
    _describe_gaps(outline, here, player.y, row)
    _describe_ceiling(outline, here, player.y, row)
    _describe_nearest_enemies(state, row)
    describe_arcs(state, outline, here, row)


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
