"""How the player, its sparks and the hazards move, and when two things touch."""

from typing import Any

from oracle.games.boss.state import (
    GROUND,
    KIND_HEIGHTS,
    KIND_WIDTHS,
    MAX_HAZARDS,
    MAX_SPARKS,
    OPTION_DIRECTIONS,
    OPTION_JUMPS,
    WIDTH,
    Kind,
)
from oracle.jit.compiler import inlined, jitable

PLAYER_WIDTH = KIND_WIDTHS[Kind.PLAYER]
PLAYER_HEIGHT = KIND_HEIGHTS[Kind.PLAYER]
STANDING_Y = GROUND - PLAYER_HEIGHT / 2
RUN_SPEED = 2.5
JUMP_SPEED = 6.8
GRAVITY = 0.34
BOMB_GRAVITY = 0.2
SPARK_REACH = 120

_SPARK_SPEED = 8.0
_SPARK_FRAMES = 10  # between two
_GRAZE = 4.0  # boxes may overlap by so much without a hit, since no sprite fills its corners


@inlined
def touches(dx: float, dy: float, width: float, height: float) -> bool:
    """Whether the player is hit by a box of this size, whose centre is so far from its own."""
    return abs(dx) < (width + PLAYER_WIDTH) / 2 - _GRAZE and abs(dy) < (height + PLAYER_HEIGHT) / 2 - _GRAZE


@inlined
def within_walls(x: float) -> float:
    return min(max(x, PLAYER_WIDTH / 2), WIDTH - PLAYER_WIDTH / 2)


@jitable
def move_player(player: Any) -> None:
    """It steers in the air as on the ground, and a held jump key jumps again on landing."""
    x = within_walls(player.x + RUN_SPEED * OPTION_DIRECTIONS[player.option])
    player.vx = x - player.x
    player.x = x
    if player.y >= STANDING_Y and OPTION_JUMPS[player.option]:
        player.vy = -JUMP_SPEED
    player.y += player.vy
    player.vy += GRAVITY
    if player.y >= STANDING_Y:
        player.y = STANDING_Y
        player.vy = 0.0


@inlined
def _place(body: Any, x: float, y: float, vx: float, vy: float, frame: int) -> None:
    body.x = x
    body.y = y
    body.vx = vx
    body.vy = vy
    body.born = frame


@jitable
def add_hazard(state: Any, kind: int, x: float, y: float, vx: float, vy: float) -> None:
    if state.hazard_count < MAX_HAZARDS:
        hazard = state.hazards[state.hazard_count]
        _place(hazard, x, y, vx, vy, state.frame)
        hazard.kind = kind
        state.hazard_count += 1


@inlined
def remove_hazard(state: Any, index: int) -> None:
    state.hazard_count -= 1
    state.hazards[index] = state.hazards[state.hazard_count]


@inlined
def remove_spark(state: Any, index: int) -> None:
    state.spark_count -= 1
    state.sparks[index] = state.sparks[state.spark_count]


@jitable
def move_hazards(state: Any) -> None:
    for index in range(state.hazard_count - 1, -1, -1):
        hazard = state.hazards[index]
        hazard.x += hazard.vx
        hazard.y += hazard.vy
        if hazard.kind == Kind.BOMB.value:
            hazard.vy += BOMB_GRAVITY
        if not (0 < hazard.x < WIDTH and 0 < hazard.y < GROUND):
            remove_hazard(state, index)


@inlined
def towards_boss(state: Any) -> int:
    return 1 if state.boss.x >= state.player.x else -1


@jitable
def move_sparks(state: Any) -> None:
    """The player fires level, to the boss's side."""
    for index in range(state.spark_count - 1, -1, -1):
        spark = state.sparks[index]
        spark.x += spark.vx
        if (state.frame - spark.born) * _SPARK_SPEED > SPARK_REACH:
            remove_spark(state, index)
    if state.frame % _SPARK_FRAMES == 0 and state.spark_count < MAX_SPARKS:
        player = state.player
        speed = _SPARK_SPEED * towards_boss(state)
        _place(state.sparks[state.spark_count], player.x, player.y, speed, 0.0, state.frame)
        state.spark_count += 1
