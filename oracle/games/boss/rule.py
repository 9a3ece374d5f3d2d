"""A hand-written player. It follows the course of everything on the screen, and takes the option that stays clear."""

import math
from typing import Any

from oracle.games.boss.bodies import (
    BOMB_GRAVITY,
    GRAVITY,
    JUMP_SPEED,
    RUN_SPEED,
    STANDING_Y,
    touches,
    within_walls,
)
from oracle.games.boss.state import GROUND, OPTION_DIRECTIONS, OPTION_JUMPS, Kind
from oracle.jit.compiler import jitable

_STEP = 3  # frames between two looks along the courses
_AHEAD = 30  # frames
_MARGIN = 3.0  # pixels added to a hazard's size
_FIRING_DISTANCE = 135.0  # between the centres
_DANGER_COST = 1000.0  # of a hit now, in pixels off the firing distance
_JUMP_COST = 20.0


@jitable
def _frames_clear(sighted: Any, count: int, option: int) -> int:
    """For how long nothing would touch the player, if it held this direction and jumped at most once."""
    player = sighted[count - 1]
    vy = -JUMP_SPEED if OPTION_JUMPS[option] and player.y >= STANDING_Y else player.vy
    for frames in range(_STEP, _AHEAD + 1, _STEP):
        x = within_walls(player.x + RUN_SPEED * OPTION_DIRECTIONS[option] * frames)
        y = min(player.y + (vy + GRAVITY * frames / 2) * frames, STANDING_Y)
        for index in range(count - 1):
            other = sighted[index]
            fall = BOMB_GRAVITY * frames / 2 if other.kind == Kind.BOMB.value else 0.0
            other_y = other.y + (other.vy + fall) * frames
            if other.kind != Kind.WARNING.value and other_y < GROUND:
                dx = other.x + other.vx * frames - x
                if touches(dx, other_y - y, other.width + _MARGIN, other.height + _MARGIN):
                    return frames - _STEP
    return _AHEAD


@jitable
def pick(sighted: Any, count: int) -> int:
    boss = sighted[0]
    player = sighted[count - 1]
    must_jump = boss.y + boss.height / 2 < STANDING_Y  # to hit it
    best = 0
    least = math.inf
    for option in range(len(OPTION_JUMPS)):
        x = player.x + 2 * _STEP * RUN_SPEED * OPTION_DIRECTIONS[option]
        cost = abs(abs(boss.x - x) - _FIRING_DISTANCE) + _JUMP_COST * (OPTION_JUMPS[option] != must_jump)
        cost += _DANGER_COST * (1 - _frames_clear(sighted, count, option) / _AHEAD)
        if cost < least:
            best = option
            least = cost
    return best
