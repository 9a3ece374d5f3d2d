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
    nearest,
    nth,
    onward,
    opposite,
    size,
    step_x,
    step_y,
)
from oracle.games.pacman.state import BLINKY, INKY, PINKY, Ghost
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, signed

# Speed factors for level 1, levels 2 to 4, and later ones.
_PACMAN = np.array([0.8, 0.9, 1.0])
_PACMAN_POWERED = np.array([0.9, 0.95, 1.0])
_GHOST = np.array([0.75, 0.85, 0.95])
_GHOST_FRIGHTENED = np.array([0.5, 0.55, 0.6])
_GHOST_IN_TUNNEL = np.array([0.4, 0.45, 0.5])
EATEN_FACTOR, LEAVING_FACTOR = 1.6, 0.4

_ALONG_X, _ALONG_Y = (np.array([float(step(heading)) for heading in range(4)]) for step in (step_x, step_y))
_SCATTER_X, _SCATTER_Y = np.array([25, 2, 27, 0]), np.array([-3, -3, 31, 31])
HOME_X, HOME_Y = 13, 11


@inlined
def _tier(state: Any) -> int:
    return (state.level > 1) + (state.level > 4)


@inlined
def pacman_factor(state: Any) -> float:
    return _PACMAN_POWERED[_tier(state)] if state.fright_timer > 0 else _PACMAN[_tier(state)]


@inlined
def tile_of(actor: Any) -> Any:
    return np.uint64(nearest(actor.y) * COLUMNS + nearest(actor.x))


@inlined
def on_centre(actor: Any) -> bool:
    return (abs(actor.x - np.floor(actor.x + 0.5)) < EPS) & (abs(actor.y - np.floor(actor.y + 0.5)) < EPS)


@inlined
def gap_ahead(actor: Any) -> float:
    """The distance to the next whole coordinate."""
    heading = np.uint64(actor.heading)
    along = actor.x * _ALONG_X[heading] + actor.y * _ALONG_Y[heading]
    return np.ceil(along) - along


@inlined
def _snap(actor: Any) -> None:
    actor.x, actor.y = nearest(actor.x), nearest(actor.y)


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
def _coast(actor: Any, left: float) -> float:
    """Move an actor that is clearly between centres, as far as the next. Returns the distance still to spend."""
    room = gap_ahead(actor)
    if not 0.001 < room < 0.999:
        return left
    piece = left if left < room else room
    _advance(actor, piece)
    return left - piece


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
    tile, heading = signed(tile_of(state.pacman)), state.pacman.heading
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
    left = _coast(pacman, pacman_factor(state) * state.unit)
    while left > EPS:
        if on_centre(pacman):
            _snap(pacman)
            heading = _pacman_heading(state, maze)
            state.moving = heading != NONE
            if heading == NONE:
                return
            pacman.heading, room = heading, 1.0
        else:
            room = gap_ahead(pacman)
        piece = min(left, room)
        _advance(pacman, piece)
        left -= piece


@inlined
def is_scatter(state: Any) -> bool:
    return state.mode & 1 == 0


@inlined
def _target(state: Any, who: int) -> tuple[int, int]:
    ghost, pacman = state.ghosts[who], state.pacman
    if ghost.state == Ghost.EATEN:
        return HOME_X, HOME_Y
    if not is_scatter(state):
        x, y, ahead_x, ahead_y = nearest(pacman.x), nearest(pacman.y), step_x(pacman.heading), step_y(pacman.heading)
        if who == PINKY:
            return x + 4 * ahead_x, y + 4 * ahead_y
        if who == INKY:
            blinky = state.ghosts[BLINKY]
            return 2 * (x + 2 * ahead_x) - nearest(blinky.x), 2 * (y + 2 * ahead_y) - nearest(blinky.y)
        if who == BLINKY or (ghost.x - pacman.x) ** 2 + (ghost.y - pacman.y) ** 2 > 64:
            return x, y
    return _SCATTER_X[who], _SCATTER_Y[who]


@inlined
def _ghost_heading(state: Any, maze: Any, who: int) -> int:
    ghost = state.ghosts[who]
    x, y, around = nearest(ghost.x), nearest(ghost.y), signed(maze.exits[tile_of(ghost)])
    if ghost.state == Ghost.EATEN and y == HOME_Y and HOME_X <= x <= HOME_X + 1:
        return NONE
    exits = onward(around, ghost.heading) or around
    if ghost.frightened:
        state.rng = streams.advance(state.rng)
        return nth(exits, math.floor(streams.uniform(state.rng) * size(exits)))
    if size(exits) == 1:
        return nth(exits, 0)
    target_x, target_y = _target(state, who)
    best, least = NONE, 1 << 30
    for direction in range(4):
        squared = (x + step_x(direction) - target_x) ** 2 + (y + step_y(direction) - target_y) ** 2
        if has(exits, direction) & (squared < least):
            best, least = direction, squared
    return best


@inlined
def _roam(state: Any, maze: Any, who: int, left: float) -> None:
    ghost = state.ghosts[who]
    while left > EPS:
        if on_centre(ghost):
            _snap(ghost)
            heading = _ghost_heading(state, maze, who)
            if heading == NONE:
                ghost.state = Ghost.ENTERING
                return
            ghost.heading, room = heading, 1.0
        else:
            room = gap_ahead(ghost)
        piece = min(left, room)
        _advance(ghost, piece)
        left -= piece


@jitable
def _glide(ghost: Any, goal_y: float, left: float) -> bool:
    """Move through the door, first along x. Returns whether the ghost has arrived."""
    gap = DOOR_X - ghost.x
    if abs(gap) > EPS and left > EPS:
        piece = min(left, abs(gap))
        ghost.x += math.copysign(piece, gap)
        ghost.heading = RIGHT if gap > 0 else LEFT
        left -= piece
    gap = goal_y - ghost.y
    if abs(gap) > EPS and left > EPS:
        ghost.y += math.copysign(min(left, abs(gap)), gap)
        ghost.heading = DOWN if gap > 0 else UP
    return abs(DOOR_X - ghost.x) < EPS and abs(goal_y - ghost.y) < EPS


@inlined
def _roaming_factor(state: Any, ghost: Any) -> float:
    if ghost.state == Ghost.EATEN:
        return EATEN_FACTOR
    if abs(ghost.y - TUNNEL_ROW) < 1 and in_tunnel(signed(tile_of(ghost))):
        return _GHOST_IN_TUNNEL[_tier(state)]
    return _GHOST_FRIGHTENED[_tier(state)] if ghost.frightened else _GHOST[_tier(state)]


@inlined
def move_ghost(state: Any, maze: Any, who: int) -> None:
    ghost = state.ghosts[who]
    if ghost.state == Ghost.ACTIVE or ghost.state == Ghost.EATEN:
        left = _coast(ghost, _roaming_factor(state, ghost) * state.unit)
        if left > EPS:
            _roam(state, maze, who, left)
    elif ghost.state == Ghost.LEAVING:
        if _glide(ghost, DOOR_Y, LEAVING_FACTOR * state.unit):
            ghost.state, ghost.heading = Ghost.ACTIVE, LEFT
    elif ghost.state == Ghost.ENTERING and _glide(ghost, HOUSE_Y, EATEN_FACTOR * state.unit):
        ghost.state, ghost.frightened = Ghost.LEAVING, False
