"""One tick of the game, and the start of a life or a level."""

from typing import Any

import numpy as np

from oracle.games.pacman.grid import BACK, COLUMNS, DOWN, LEFT, NONE, START_X, START_Y, UP, opposite
from oracle.games.pacman.movement import drop_plan, find_plan, move_ghost, move_pacman, tile_of
from oracle.games.pacman.state import GHOSTS, MAX_PLANS, TICKS_PER_SECOND, Clock, Ghost
from oracle.games.pacman.tables import FAR, SLOTS
from oracle.jit.compiler import inlined, jitable

_GHOST_X, _GHOST_Y = np.array([13.5, 13.5, 11.5, 15.5]), np.array([11.0, 14.0, 14.0, 14.0])
_GHOST_HEADING = np.array([LEFT, DOWN, UP, UP])
_FOOD_TO_LEAVE, _FOOD_TO_LEAVE_AFTER_A_DEATH = np.array([0, 0, 30, 60]), np.array([0, 7, 17, 32])
_HUNGER_LIMIT = 120
# Scatter and chase in turn; the last chase outlasts any game.
_MODE_TICKS = np.array([7, 20, 7, 20, 5, 20, 5, 1 << 40]) * TICKS_PER_SECOND
_TOUCH = 0.6


@jitable
def start_life(state: Any) -> None:
    state.pacman.x, state.pacman.y, state.pacman.heading = START_X, START_Y, LEFT
    state.moving = True
    for who in range(GHOSTS):
        ghost = state.ghosts[who]
        ghost.x, ghost.y, ghost.heading = _GHOST_X[who], _GHOST_Y[who], _GHOST_HEADING[who]
        ghost.state, ghost.frightened = Ghost.HOUSE if who else Ghost.ACTIVE, False
    state.plan_count = state.fright_timer = state.combo = state.hunger = state.eaten_this_life = state.mode = 0
    state.mode_timer = _MODE_TICKS[0]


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
            state.pacman.heading, state.plan_count = opposite(state.pacman.heading), 0
        return
    replaced = find_plan(state, junction)
    if replaced != NONE or state.plan_count == MAX_PLANS:
        drop_plan(state, max(replaced, 0))
    plan = state.plans[state.plan_count]
    plan.tile, plan.direction = junction, option
    state.plan_count += 1


@jitable
def _reverse_ghosts(state: Any) -> None:
    for who in range(GHOSTS):
        ghost = state.ghosts[who]
        if ghost.state == Ghost.ACTIVE:
            ghost.heading = opposite(ghost.heading)


@inlined
def _run_timers(state: Any) -> None:
    if state.fright_timer > 0:
        state.fright_timer -= 1
        if state.fright_timer == 0:
            for who in range(GHOSTS):
                state.ghosts[who].frightened = False
        return
    state.mode_timer -= 1
    if state.mode_timer == 0:
        state.mode += 1
        state.mode_timer = _MODE_TICKS[state.mode]
        _reverse_ghosts(state)


@inlined
def _release(state: Any) -> None:
    state.hunger += 1
    for who in range(GHOSTS):
        if state.ghosts[who].state == Ghost.HOUSE:
            limit = _FOOD_TO_LEAVE_AFTER_A_DEATH[who] if state.deaths else _FOOD_TO_LEAVE[who]
            if state.eaten_this_life >= limit or state.hunger >= _HUNGER_LIMIT:
                state.ghosts[who].state, state.hunger = Ghost.LEAVING, 0
            return


@jitable
def _frighten(state: Any) -> None:
    state.fright_timer, state.combo = max(7 - state.level, 1) * TICKS_PER_SECOND, 0
    for who in range(GHOSTS):
        ghost = state.ghosts[who]
        ghost.frightened = ghost.state != Ghost.EATEN and ghost.state != Ghost.ENTERING
    _reverse_ghosts(state)


@inlined
def _eat(state: Any, maze: Any) -> None:
    slot = maze.slot[tile_of(state.pacman)]
    if state.food[slot] == FAR:
        return
    state.food[slot], state.hunger = FAR, 0
    state.food_left -= 1
    state.last_eaten = slot
    state.pellets += 1
    state.eaten_this_life += 1
    state.score += 50 if slot < maze.powers else 10
    if slot < maze.powers:
        _frighten(state)


@inlined
def _collide(state: Any) -> bool:
    """Returns whether Pac-Man is caught."""
    for who in range(GHOSTS):
        ghost = state.ghosts[who]
        across, down = abs(ghost.x - state.pacman.x), ghost.y - state.pacman.y
        if (abs(down) >= _TOUCH) | (abs(across - COLUMNS / 2) < COLUMNS / 2 - 1):
            continue
        across = min(across, COLUMNS - across)
        if ghost.state == Ghost.ACTIVE and np.sqrt(across * across + down * down) < _TOUCH:
            if not ghost.frightened:
                return True
            ghost.state, ghost.frightened = Ghost.EATEN, False
            state.score += 200 << min(state.combo, 3)
            state.combo += 1
            state.ghosts_eaten += 1
    return False


@inlined
def tick(state: Any, maze: Any) -> bool:
    """Returns whether play goes on unbroken: no death and no cleared level."""
    state.ticks += 1
    _run_timers(state)
    _release(state)
    move_pacman(state, maze)
    _eat(state, maze)
    caught = _collide(state)
    if not caught:
        for who in range(GHOSTS):
            move_ghost(state, maze, who)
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
