"""One tick of the game, and the start of a life or a level."""

import math
from typing import Any

import numpy as np

from oracle.games.pacman.grid import BACK, COLUMNS, DOWN, LEFT, NONE, START_X, START_Y, UP, opposite
from oracle.games.pacman.movement import drop_plan, find_plan, move_ghost, move_pacman, tile_of
from oracle.games.pacman.state import (
    BLINKY,
    GHOSTS,
    LIVES,
    MAX_PLANS,
    RECENT_FRAMES,
    TICKS_PER_SECOND,
    Clock,
    GhostState,
)
from oracle.games.pacman.tables import FAR, SLOTS
from oracle.jit.compiler import inlined, jitable

# By ghost.
_GHOST_X = np.array([13.5, 13.5, 11.5, 15.5])
_GHOST_Y = np.array([11.0, 14.0, 14.0, 14.0])
_GHOST_HEADING = np.array([LEFT, DOWN, UP, UP])
_FOOD_TO_LEAVE = np.array([0, 0, 30, 60])
_FOOD_TO_LEAVE_AFTER_A_DEATH = np.array([0, 7, 17, 32])

_IDLE_LIMIT = 120  # ticks, after which a ghost leaves however little was eaten
# Scatter and chase in turn; the last chase outlasts any game.
_MODE_TICKS = np.array([7, 20, 7, 20, 5, 20, 5, 1 << 40]) * TICKS_PER_SECOND
_FIRST_FRIGHT_SECONDS = 6  # one less on each later level, down to one
_TOUCH = 0.6  # tiles
_PELLET_POINTS = 10
_POWER_POINTS = 50
_GHOST_POINTS = 200  # doubled for each further ghost
_MOST_DOUBLINGS = 3


@inlined
def is_over(state: Any) -> bool:
    return state.deaths == LIVES or state.ticks >= state.timing.last_tick


@jitable
def start_life(state: Any) -> None:
    state.pacman.x, state.pacman.y = START_X, START_Y
    state.pacman.heading = LEFT
    state.moving = True
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        ghost.x, ghost.y = _GHOST_X[number], _GHOST_Y[number]
        ghost.heading = _GHOST_HEADING[number]
        ghost.state = GhostState.ACTIVE if number == BLINKY else GhostState.HOUSE
        ghost.frightened = False
    state.plan_count = 0
    state.fright_timer = 0
    state.combo = 0
    state.idle_ticks = 0
    state.eaten_this_life = 0
    state.mode = 0
    state.mode_timer = _MODE_TICKS[state.mode]


@jitable
def start_level(state: Any, maze: Any) -> None:
    state.level += 1
    state.food_left = maze.foods
    for slot in range(SLOTS):
        state.food[slot] = 0 if slot < maze.foods else FAR
    start_life(state)


@inlined
def steer(state: Any, junction: int, option: int) -> None:
    """Give the input for an option: turn round now, or plan a turn at the junction."""
    if option == BACK:
        if state.moving:
            state.pacman.heading = opposite(state.pacman.heading)
            state.plan_count = 0
        return
    replaced = find_plan(state, junction)
    if replaced != NONE or state.plan_count == MAX_PLANS:
        drop_plan(state, max(replaced, 0))  # the plan for this junction, or else the oldest
    plan = state.plans[state.plan_count]
    plan.tile = junction
    plan.direction = option
    state.plan_count += 1


@jitable
def _reverse_ghosts(state: Any) -> None:
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        if ghost.state == GhostState.ACTIVE:
            ghost.heading = opposite(ghost.heading)


@inlined
def _run_timers(state: Any) -> None:
    if state.fright_timer > 0:
        state.fright_timer -= 1
        if state.fright_timer == 0:
            for number in range(GHOSTS):
                state.ghosts[number].frightened = False
        return
    state.mode_timer -= 1
    if state.mode_timer == 0:
        state.mode += 1
        state.mode_timer = _MODE_TICKS[state.mode]
        _reverse_ghosts(state)


@inlined
def _release_ghost(state: Any) -> None:
    state.idle_ticks += 1
    for number in range(GHOSTS):
        if state.ghosts[number].state == GhostState.HOUSE:
            limit = _FOOD_TO_LEAVE_AFTER_A_DEATH[number] if state.deaths else _FOOD_TO_LEAVE[number]
            if state.eaten_this_life >= limit or state.idle_ticks >= _IDLE_LIMIT:
                state.ghosts[number].state = GhostState.LEAVING
                state.idle_ticks = 0
            return


@jitable
def _frighten(state: Any) -> None:
    state.fright_timer = max(_FIRST_FRIGHT_SECONDS + 1 - state.level, 1) * TICKS_PER_SECOND
    state.combo = 0
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        ghost.frightened = ghost.state != GhostState.EATEN and ghost.state != GhostState.ENTERING
    _reverse_ghosts(state)


@inlined
def _eat(state: Any, maze: Any) -> None:
    slot = maze.slot[tile_of(state.pacman)]
    if state.food[slot] == FAR:
        return
    state.food[slot] = FAR
    state.idle_ticks = 0
    state.food_left -= 1
    state.last_eaten = slot
    state.pellets += 1
    state.eaten_this_life += 1
    state.score += _POWER_POINTS if slot < maze.powers else _PELLET_POINTS
    if slot < maze.powers:
        _frighten(state)


@inlined
def _collide(state: Any) -> bool:
    """Returns whether Pac-Man is caught."""
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        across, down = abs(ghost.x - state.pacman.x), ghost.y - state.pacman.y
        if (abs(down) >= _TOUCH) | (abs(across - COLUMNS / 2) < COLUMNS / 2 - 1):
            continue  # a quick test: they are far apart, also by way of the tunnel
        across = min(across, COLUMNS - across)
        if ghost.state == GhostState.ACTIVE and math.sqrt(across * across + down * down) < _TOUCH:
            if not ghost.frightened:
                return True
            ghost.state = GhostState.EATEN
            ghost.frightened = False
            state.score += _GHOST_POINTS << min(state.combo, _MOST_DOUBLINGS)
            state.combo += 1
            state.ghosts_eaten += 1
    return False


@inlined
def tick(state: Any, maze: Any) -> bool:
    """Returns whether play goes on unbroken: no death and no cleared level."""
    state.ticks += 1
    _run_timers(state)
    _release_ghost(state)
    move_pacman(state, maze)
    _eat(state, maze)
    caught = _collide(state)
    if not caught:
        for number in range(GHOSTS):
            move_ghost(state, maze, number)
        caught = _collide(state)
    if caught:
        state.deaths += 1
        start_life(state)
        return False
    if state.food_left == 0:
        if state.timing.clock != Clock.JUNCTIONS:  # that search values a cleared level before it is refilled
            start_level(state, maze)
        return False
    return True


@jitable
def record_frame(state: Any, scratch: Any) -> None:
    frame = scratch.frames[state.ticks % RECENT_FRAMES]
    frame.level = state.level
    frame.deaths = state.deaths
    frame.pellets = state.pellets
    frame.last_eaten = state.last_eaten
    frame.pacman = state.pacman
    for number in range(GHOSTS):
        frame.ghosts[number] = state.ghosts[number]


@jitable
def tick_and_film(state: Any, maze: Any, scratch: Any) -> bool:
    """`tick`, which also records a frame if the game is being filmed."""
    unbroken = tick(state, maze)
    if state.timing.filming:
        record_frame(state, scratch)
    return unbroken
