"""The facts that the real game sends with a question."""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from oracle.games.pacman.grid import BACK, OPTION_NAMES, has, opposite, round1
from oracle.games.pacman.movement import tile_of
from oracle.games.pacman.state import GHOSTS, LIVES, TICKS_PER_SECOND, GhostState
from oracle.games.pacman.tables import FAR
from oracle.jit.compiler import inlined, jitable, signed
from oracle.jit.rounding import round_down

# How many steps away each thing is still reported.
GHOST_LIMIT = 15
NEARBY_LIMIT = 6
FOOD_LIMIT = 40
POWER_LIMIT = 25

_FOOD_VECTOR = 128  # bytes that the compiled loops take at a time
_ALPHABETICAL = np.array([sorted(OPTION_NAMES).index(name) for name in OPTION_NAMES])


class Column(IntEnum):
    """The columns of a question's facts. Those after POWER are the board facts."""

    OPTION = 0
    LIVES = 1
    PELLETS_LEFT = 2
    TO_JUNCTION = 3
    FRIGHTENED_SECONDS_LEFT = 4
    GHOST = 5
    GHOST_COMING = 6
    EDIBLE = 7
    PELLETS = 8
    FOOD = 9
    POWER = 10
    LEAD = 11
    CORRIDOR_FOOD = 12
    ESCAPE_LEAD = 13
    SAFE_STEPS = 14
    SAFE_TILES = 15
    SAFE_FOOD = 16
    SAFE_FOOD_WEIGHT = 17
    SAFE_POWER = 18
    MEAN_FOOD = 19
    FOOD_BEYOND = 20


@inlined
def path_start(state: Any, scratch: Any) -> float:
    """The steps to the first tile of the path."""
    return state.distance - (scratch.path_length - 1)


@inlined
def option_map(state: Any, maze: Any, scratch: Any, option: int) -> tuple[Any, float]:
    """An option's distance map by slot, and what to add to it to get steps from Pac-Man."""
    if option == BACK:
        return maze.away[scratch.path[0], opposite(state.pacman.heading)], -path_start(state, scratch)
    return maze.away[state.junction, option], state.distance


@inlined
def food_span(maze: Any) -> int:
    """The food's slots, rounded up so that vector loops leave no tail."""
    return (maze.foods + _FOOD_VECTOR - 1) & -_FOOD_VECTOR


@jitable
def scan_food(steps: Any, food: Any, span: int, radius: int) -> tuple[int, int]:
    """The least map value over 0 that holds food (FAR if none), and how much food has one up to `radius`."""
    least = np.uint8(FAR)
    nearby = np.uint8(0)
    limit = np.uint8(radius)
    slot = 0
    while slot < span:  # a GPU's compiler unrolls no `range` loop
        # In bytes, 0 - 1 wraps to FAR, which leaves the origin out.
        beyond = np.uint8(np.uint8(steps[slot] - np.uint8(1)) | food[slot])
        least = min(least, beyond)
        nearby = np.uint8(nearby + np.uint8(beyond < limit))
        slot += 1
    return min(signed(least) + 1, FAR), signed(nearby)


@inlined
def _within(steps: float, limit: int) -> float:
    return round1(max(steps, 0.0)) if steps <= limit else math.nan


@inlined
def _food_on_path(state: Any, maze: Any, scratch: Any) -> tuple[int, float, float]:
    """How much of the path's food is nearby, and the steps to its first food and its first power pellet."""
    first = path_start(state, scratch)
    nearby = 0
    food = math.inf
    power = math.inf
    for index in range(scratch.path_length):
        slot = maze.slot[scratch.path[index]]
        if state.food[slot] != FAR:
            nearby += first + index <= NEARBY_LIMIT
            food = min(food, first + index)
            if slot < maze.powers:
                power = min(power, first + index)
    return nearby, food, power


@inlined
def _find_ghosts_on_path(state: Any, maze: Any, scratch: Any) -> None:
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        tile = tile_of(ghost)
        scratch.ghost_steps[number] = math.inf
        for index in range(scratch.path_length):
            if scratch.path[index] == tile:
                scratch.ghost_steps[number] = path_start(state, scratch) + index
                scratch.ghost_coming[number] = (
                    index == 0 or maze.neighbour[tile, ghost.heading] == scratch.path[index - 1]
                )
                break


@inlined
def _describe_ghosts(state: Any, maze: Any, scratch: Any, option: int, row: Any) -> None:
    steps, offset = option_map(state, maze, scratch, option)
    danger = math.inf
    edible = math.inf
    coming = False
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        if ghost.state != GhostState.ACTIVE:
            continue
        away = scratch.ghost_steps[number]
        approaching = scratch.ghost_coming[number] != 0
        if option == BACK or away == math.inf:
            tile = tile_of(ghost)
            value = steps[maze.slot[tile]]
            away = value + offset  # FAR is past every limit
            approaching = steps[maze.slot[maze.neighbour[tile, np.uint64(ghost.heading)]]] < value
        away = max(away, 0.0)
        if ghost.frightened:
            edible = min(edible, away)
        elif away < danger:
            danger = away
            coming = approaching
    row[Column.GHOST] = _within(danger, GHOST_LIMIT)
    row[Column.GHOST_COMING] = coming if danger <= GHOST_LIMIT else math.nan
    row[Column.EDIBLE] = _within(edible, GHOST_LIMIT)


@inlined
def _describe_food(state: Any, maze: Any, scratch: Any, option: int, on_path: Any, row: Any) -> None:
    steps, offset = option_map(state, maze, scratch, option)
    nearby, food, power = (0, math.inf, math.inf) if option == BACK else on_path
    radius = round_down(NEARBY_LIMIT - offset) + 1
    while radius + offset > NEARBY_LIMIT:  # the game's own sum decides, rounding and all
        radius -= 1
    least, nearby_beyond = scan_food(steps, state.food, food_span(maze), max(radius, 0))
    for slot in range(maze.powers):
        value = steps[slot] | state.food[slot]
        power = min(power, value + offset if value > 0 else math.inf)
    row[Column.PELLETS] = nearby + nearby_beyond
    row[Column.FOOD] = _within(min(food, least + offset), FOOD_LIMIT)
    row[Column.POWER] = _within(power, POWER_LIMIT)


@jitable
def describe(state: Any, maze: Any, scratch: Any, facts: Any) -> int:
    """Write a row for each option of the waiting question, and return how many."""
    on_path = _food_on_path(state, maze, scratch)
    _find_ghosts_on_path(state, maze, scratch)
    fright = round1(state.fright_timer / TICKS_PER_SECOND) if state.fright_timer > 0 else math.nan
    count = 0
    for option in range(BACK + 1):
        if has(state.options, option):
            row = facts[count]
            count += 1
            row[Column.OPTION] = _ALPHABETICAL[option]
            row[Column.LIVES] = LIVES - state.deaths
            row[Column.PELLETS_LEFT] = state.food_left
            row[Column.TO_JUNCTION] = round1(state.distance)
            row[Column.FRIGHTENED_SECONDS_LEFT] = fright
            _describe_ghosts(state, maze, scratch, option, row)
            _describe_food(state, maze, scratch, option, on_path, row)
    return count
