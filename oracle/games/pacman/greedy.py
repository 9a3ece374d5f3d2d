"""The benchmark's hand-written player."""

import math
from typing import Any

from oracle.games.pacman.facts import Column
from oracle.games.pacman.grid import NONE
from oracle.jit.compiler import inlined, jitable

UNSEEN = 99.0
_SAFE_BEYOND, _HUNT_WITHIN = 4, 8


@inlined
def _steps(facts: Any, option: int, column: int) -> float:
    return UNSEEN if math.isnan(facts[option, column]) else facts[option, column]


@jitable
def greedy(facts: Any, count: int) -> int:
    """Hunt an edible ghost, else eat, else flee."""
    hunt, eat, flee = NONE, NONE, 0
    least_edible, best_meal = UNSEEN, (math.inf, 0.0)
    for option in range(count):
        ghost, edible = _steps(facts, option, Column.GHOST), _steps(facts, option, Column.EDIBLE)
        if ghost > _steps(facts, flee, Column.GHOST):
            flee = option
        if ghost > _SAFE_BEYOND:
            if edible <= _HUNT_WITHIN and edible < least_edible:
                hunt, least_edible = option, edible
            meal = (_steps(facts, option, Column.FOOD), -facts[option, Column.PELLETS])
            if meal < best_meal:
                eat, best_meal = option, meal
    return hunt if hunt != NONE else eat if eat != NONE else flee
