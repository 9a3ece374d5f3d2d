"""The benchmark's hand-written player."""

import math
from typing import Any

from oracle.games.pacman.facts import Column
from oracle.games.pacman.grid import NONE
from oracle.jit.compiler import inlined, jitable

UNSEEN = 99.0
_SAFE_BEYOND = 4
_HUNT_WITHIN = 8


@inlined
def _steps(facts: Any, option: int, column: int) -> float:
    return UNSEEN if math.isnan(facts[option, column]) else facts[option, column]


@jitable
def greedy(facts: Any, count: int) -> int:
    """Hunt an edible ghost, else eat, else flee."""
    hunt = NONE
    eat = NONE
    flee = 0
    least_edible = UNSEEN
    best_food = (math.inf, 0.0)
    for option in range(count):
        ghost = _steps(facts, option, Column.GHOST)
        if ghost > _steps(facts, flee, Column.GHOST):
            flee = option
        if ghost <= _SAFE_BEYOND:
            continue
        edible = _steps(facts, option, Column.EDIBLE)
        if edible <= _HUNT_WITHIN and edible < least_edible:
            hunt = option
            least_edible = edible
        food = (_steps(facts, option, Column.FOOD), -facts[option, Column.PELLETS])  # the nearest, then the most
        if food < best_food:
            eat = option
            best_food = food
    return hunt if hunt != NONE else eat if eat != NONE else flee
