"""A short hand-written player. It reads the same facts as a model."""

import math
from typing import Any, NamedTuple

import numpy as np

from oracle.games.platformer.schema import Column
from oracle.games.platformer.state import OPTION_NAMES
from oracle.jit.compiler import jitable


class Tuning(NamedTuple):
    """Distances are in tiles, speeds in tiles a second, and leads in seconds at the present speed.

    The numbers are the best of `python benchmarks/platformer.py tune`.
    """

    duck_distance: float = 10.23
    run_up: float = 2.15
    run_up_speed: float = 1.68
    wall_distance: float = 1.17
    wall_lead: float = 0.26
    gap_distance: float = 0.12
    gap_lead: float = 0.18
    enemy_distance: float = 2.38
    enemy_lead: float = 0.22
    gap_margin: float = 0.69
    enemy_margin: float = 1.78
    brake_margin: float = 1.03
    braked_share: float = 0.47  # of the way to the landing, that is still flown with the brakes on


TUNING = np.dtype([(name, np.float64) for name in Tuning._fields])

_DOWN, _BRAKE, _RUN, _JUMP = map(OPTION_NAMES.index, ("down", "left_run", "right_run", "right_run_jump"))
_GRAVITY = 94.0  # tiles a second, each second
_TALL_WALL = 3.5
_WIDE_GAP = 4.5


@jitable
def _in_the_air(row: Any, tuning: Any) -> int:
    """Hold the jump until it will carry past the obstacle, and brake if that saves landing on the next one."""
    speed = row[Column.SPEED.value]
    rise = row[Column.RISE.value]
    gap = row[Column.GAP_START.value]
    enemy = row[Column.ENEMY_DISTANCE.value]
    drop = -row[Column.LANDING_HEIGHT.value if gap <= 0 else Column.FLOOR_HEIGHT.value]
    reach = speed * (rise + math.sqrt(max(rise * rise + 2 * _GRAVITY * drop, 0.0))) / _GRAVITY
    if row[Column.WALL_DISTANCE.value] < tuning.wall_distance + tuning.wall_lead * speed:
        return _JUMP
    for near, far in (
        (gap, row[Column.GAP_END.value] + tuning.gap_margin),
        (enemy - tuning.enemy_margin, enemy + tuning.enemy_margin),
        (row[Column.NEXT_GAP_START.value], row[Column.NEXT_GAP_END.value]),
    ):
        if near - tuning.brake_margin < reach < far:
            return _BRAKE if speed > 0 and tuning.braked_share * reach < near else _JUMP
    return _RUN


@jitable
def pick(row: Any, tuning: Any) -> int:
    if not row[Column.ON_GROUND.value]:
        return _in_the_air(row, tuning)
    if row[Column.FLYER_DISTANCE.value] < tuning.duck_distance:
        return _DOWN
    speed = row[Column.SPEED.value]
    if row[Column.ENEMY_DISTANCE.value] < tuning.enemy_distance + tuning.enemy_lead * speed:
        return _JUMP
    wall = row[Column.WALL_DISTANCE.value]
    gap = row[Column.GAP_START.value]
    needs_speed = (
        row[Column.WALL_HEIGHT.value] > _TALL_WALL if wall < gap else row[Column.GAP_END.value] - gap > _WIDE_GAP
    )
    if needs_speed and speed < tuning.run_up_speed:
        return _BRAKE if min(wall, gap) < (tuning.run_up if speed <= 0 else 1) else _RUN
    if wall < tuning.wall_distance + tuning.wall_lead * speed or gap < tuning.gap_distance + tuning.gap_lead * speed:
        return _JUMP
    return _RUN
