"""How Pac-Man and the ghosts move within one tick."""

import math
from typing import Any

import numpy as np

from oracle.games.pacman.grid import (
    COLUMNS,
    DOOR_X,
    DOOR_Y,
    DOWN,
    EPS,
    HOUSE_Y,
    LEFT,
    NONE,
    RIGHT,
    TUNNEL_ROW,
    UP,
    has,
    in_tunnel,
    nth,
    onward,
    opposite,
    round_half_up,
    size,
    step_x,
    step_y,
)
from oracle.games.pacman.state import BLINKY, INKY, PINKY, GhostState
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, signed
from oracle.jit.rounding import ceil, floor, round_down

TILES_PER_SECOND = 75.75757625 / 8  # at a speed factor of 1
# Speed factors for level 1, levels 2 to 4, and later ones.
_PACMAN = np.array([0.8, 0.9, 1.0])
_PACMAN_POWERED = np.array([0.9, 0.95, 1.0])
_GHOST = np.array([0.75, 0.85, 0.95])
_GHOST_FRIGHTENED = np.array([0.5, 0.55, 0.6])
_GHOST_IN_TUNNEL = np.array([0.4, 0.45, 0.5])
EATEN_FACTOR = 1.6
LEAVING_FACTOR = 0.4

_ALONG_X = np.array([float(step_x(heading)) for heading in range(4)])
_ALONG_Y = np.array([float(step_y(heading)) for heading in range(4)])
_CLEAR_OF_CENTRE = 0.001  # far more than EPS

# The ghosts' targets.
_SCATTER_X, _SCATTER_Y = np.array([25, 2, 27, 0]), np.array([-3, -3, 31, 31])
HOME_X, HOME_Y = 13, 11  # an eaten ghost's
_PINKY_AHEAD = 4
_INKY_AHEAD = 2
_CLYDE_CHASES_BEYOND = 8


@inlined
def _speed_class(state: Any) -> int:
    return (state.level > 1) + (state.level > 4)


@inlined
def pacman_factor(state: Any) -> float:
    return _PACMAN_POWERED[_speed_class(state)] if state.fright_timer > 0 else _PACMAN[_speed_class(state)]


@inlined
def tile_of(actor: Any) -> Any:
    return np.uint64(round_half_up(actor.y) * COLUMNS + round_half_up(actor.x))


@inlined
def on_centre(actor: Any) -> bool:
    return (abs(actor.x - floor(actor.x + 0.5)) < EPS) & (abs(actor.y - floor(actor.y + 0.5)) < EPS)


@inlined
def gap_ahead(actor: Any) -> float:
    """The distance to the next whole coordinate."""
    heading = np.uint64(actor.heading)
    along = actor.x * _ALONG_X[heading] + actor.y * _ALONG_Y[heading]
    return ceil(along) - along


@inlined
def _snap(actor: Any) -> None:
    actor.x, actor.y = round_half_up(actor.x), round_half_up(actor.y)


@inlined
def _advance(actor: Any, piece: float) -> None:
    heading = np.uint64(actor.heading)
    actor.x += _ALONG_X[heading] * piece
    actor.y += _ALONG_Y[heading] * piece
    if actor.x < -0.5:
        actor.x += COLUMNS
    elif actor.x >= COLUMNS - 0.5:
        actor.x -= COLUMNS


@inlined
def _move_between_centres(actor: Any, remaining: float) -> float:
    """Move an actor that is clearly between centres, as far as the next. Returns the distance still to spend."""
    room = gap_ahead(actor)
    if not _CLEAR_OF_CENTRE < room < 1 - _CLEAR_OF_CENTRE:
        return remaining
    piece = remaining if remaining < room else room
    _advance(actor, piece)
    return remaining - piece


@inlined
def find_plan(state: Any, tile: int) -> int:
    for index in range(state.plan_count):
        if state.plans[index].tile == tile:
            return index
    return NONE


@inlined
def drop_plan(state: Any, index: int) -> None:
    state.plan_count -= 1
    for later in range(index, state.plan_count):
        state.plans[later] = state.plans[later + 1]


@jitable
def _pacman_heading(state: Any, maze: Any) -> int:
    tile = signed(tile_of(state.pacman))
    heading = state.pacman.heading
    exits = maze.exits[tile]
    index = find_plan(state, tile)
    if index != NONE:
        planned = state.plans[index].direction
        drop_plan(state, index)
        if has(exits, planned) and not (state.moving and planned == opposite(heading)):
            return planned
    if has(exits, heading):
        return heading
    return nth(onward(exits, heading), 0) if size(onward(exits, heading)) == 1 else NONE


@inlined
def move_pacman(state: Any, maze: Any) -> None:
    pacman = state.pacman
    remaining = _move_between_centres(pacman, pacman_factor(state) * state.tiles_per_tick)
    while remaining > EPS:
        if on_centre(pacman):
            _snap(pacman)
            heading = _pacman_heading(state, maze)
            state.moving = heading != NONE
            if heading == NONE:
                return
            pacman.heading = heading
            room = 1.0
        else:
            room = gap_ahead(pacman)
        piece = min(remaining, room)
        _advance(pacman, piece)
        remaining -= piece


@inlined
def is_scatter(state: Any) -> bool:
    return state.mode & 1 == 0


@inlined
def _target(state: Any, number: int) -> tuple[int, int]:
    ghost = state.ghosts[number]
    pacman = state.pacman
    if ghost.state == GhostState.EATEN:
        return HOME_X, HOME_Y
    if not is_scatter(state):
        x, y = round_half_up(pacman.x), round_half_up(pacman.y)
        ahead_x, ahead_y = step_x(pacman.heading), step_y(pacman.heading)
        if number == PINKY:
            return x + _PINKY_AHEAD * ahead_x, y + _PINKY_AHEAD * ahead_y
        if number == INKY:  # blinky's tile, mirrored in a tile ahead of Pac-Man
            blinky = state.ghosts[BLINKY]
            pivot_x, pivot_y = x + _INKY_AHEAD * ahead_x, y + _INKY_AHEAD * ahead_y
            return 2 * pivot_x - round_half_up(blinky.x), 2 * pivot_y - round_half_up(blinky.y)
        if number == BLINKY or (ghost.x - pacman.x) ** 2 + (ghost.y - pacman.y) ** 2 > _CLYDE_CHASES_BEYOND**2:
            return x, y
    return _SCATTER_X[number], _SCATTER_Y[number]


@inlined
def _ghost_heading(state: Any, maze: Any, number: int) -> int:
    ghost = state.ghosts[number]
    x, y = round_half_up(ghost.x), round_half_up(ghost.y)
    all_exits = signed(maze.exits[tile_of(ghost)])
    if ghost.state == GhostState.EATEN and y == HOME_Y and HOME_X <= x <= HOME_X + 1:
        return NONE
    exits = onward(all_exits, ghost.heading) or all_exits
    if ghost.frightened:
        state.rng = streams.advance(state.rng)
        return nth(exits, round_down(streams.uniform(state.rng) * size(exits)))
    if size(exits) == 1:
        return nth(exits, 0)
    target_x, target_y = _target(state, number)
    best = NONE
    least = 1 << 30
    for direction in range(4):
        squared = (x + step_x(direction) - target_x) ** 2 + (y + step_y(direction) - target_y) ** 2
        if has(exits, direction) & (squared < least):
            best = direction
            least = squared
    return best


@inlined
def _move_through_centres(state: Any, maze: Any, number: int, remaining: float) -> None:
    ghost = state.ghosts[number]
    while remaining > EPS:
        if on_centre(ghost):
            _snap(ghost)
            heading = _ghost_heading(state, maze, number)
            if heading == NONE:
                ghost.state = GhostState.ENTERING
                return
            ghost.heading = heading
            room = 1.0
        else:
            room = gap_ahead(ghost)
        piece = min(remaining, room)
        _advance(ghost, piece)
        remaining -= piece


@jitable
def _move_through_door(ghost: Any, goal_y: float, remaining: float) -> bool:
    """Move through the door, first along x. Returns whether the ghost has arrived."""
    gap = DOOR_X - ghost.x
    if abs(gap) > EPS and remaining > EPS:
        piece = min(remaining, abs(gap))
        ghost.x += math.copysign(piece, gap)
        ghost.heading = RIGHT if gap > 0 else LEFT
        remaining -= piece
    gap = goal_y - ghost.y
    if abs(gap) > EPS and remaining > EPS:
        ghost.y += math.copysign(min(remaining, abs(gap)), gap)
        ghost.heading = DOWN if gap > 0 else UP
    return abs(DOOR_X - ghost.x) < EPS and abs(goal_y - ghost.y) < EPS


@inlined
def _ghost_factor(state: Any, ghost: Any) -> float:
    if ghost.state == GhostState.EATEN:
        return EATEN_FACTOR
    if abs(ghost.y - TUNNEL_ROW) < 1 and in_tunnel(signed(tile_of(ghost))):
        return _GHOST_IN_TUNNEL[_speed_class(state)]
    return _GHOST_FRIGHTENED[_speed_class(state)] if ghost.frightened else _GHOST[_speed_class(state)]


@inlined
def move_ghost(state: Any, maze: Any, number: int) -> None:
    ghost = state.ghosts[number]
    if ghost.state == GhostState.ACTIVE or ghost.state == GhostState.EATEN:
        remaining = _move_between_centres(ghost, _ghost_factor(state, ghost) * state.tiles_per_tick)
        if remaining > EPS:
            _move_through_centres(state, maze, number, remaining)
    elif ghost.state == GhostState.LEAVING:
        if _move_through_door(ghost, DOOR_Y, LEAVING_FACTOR * state.tiles_per_tick):
            ghost.state = GhostState.ACTIVE
            ghost.heading = LEFT
    elif ghost.state == GhostState.ENTERING and _move_through_door(ghost, HOUSE_Y, EATEN_FACTOR * state.tiles_per_tick):
        ghost.state = GhostState.LEAVING
        ghost.frightened = False
