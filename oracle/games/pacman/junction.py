"""Finds the junction that a question is about."""

from typing import Any

from oracle.games.pacman.grid import BACK, NONE, has, nearest, nth, onward, size, step_x, step_y, tile_at
from oracle.games.pacman.movement import find_plan, gap_ahead, on_centre, tile_of
from oracle.jit.compiler import inlined, signed


@inlined
def first_tile(actor: Any) -> tuple[int, float]:
    """The next centre along a moving actor's heading, and the distance to it."""
    gap = 1.0 if on_centre(actor) else gap_ahead(actor)
    x, y = actor.x + gap * step_x(actor.heading), actor.y + gap * step_y(actor.heading)
    return tile_at(nearest(x), nearest(y)), gap


@inlined
def junction_ahead(state: Any, maze: Any) -> tuple[int, float]:
    """The junction with reach 0 and its distance, by table."""
    if not state.moving:
        return signed(tile_of(state.pacman)), 0.0
    tile, gap = first_tile(state.pacman)
    return signed(maze.junction[tile, state.pacman.heading]), gap + maze.corridor[tile, state.pacman.heading]


@inlined
def walk(state: Any, maze: Any, scratch: Any, reach: float) -> None:
    """Set the state's junction, distance and options (`exits`), and the path to it in `scratch`."""
    if not state.moving:
        state.junction = scratch.path[0] = tile_of(state.pacman)
        state.distance, state.exits, scratch.length = 0.0, maze.exits[state.junction], 1
        return
    tile, distance = first_tile(state.pacman)
    heading, length, may_extend = state.pacman.heading, 0, True
    while True:
        scratch.path[length], length = tile, length + 1
        exits = onward(maze.exits[tile], heading)
        if size(exits) == 1:
            heading = nth(exits, 0)
        else:
            plan = find_plan(state, tile) if may_extend and distance < reach else NONE
            if plan == NONE or not has(exits, state.plans[plan].direction):
                break
            heading, may_extend = state.plans[plan].direction, False
        tile, distance = signed(maze.neighbour[tile, heading]), distance + 1
    state.junction, state.distance, state.exits, scratch.length = tile, distance, exits | 1 << BACK, length


@inlined
def option_count(state: Any) -> int:
    return size(state.exits) + (state.exits >> BACK)
