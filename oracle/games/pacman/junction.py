"""Finds the junction that a question is about."""

from typing import Any

from oracle.games.pacman.grid import BACK, NONE, has, nth, onward, round_half_up, size, step_x, step_y, tile_at
from oracle.games.pacman.movement import find_plan, gap_ahead, on_centre, tile_of
from oracle.jit.compiler import inlined, signed


@inlined
def first_tile(actor: Any) -> tuple[int, float]:
    """The next centre along a moving actor's heading, and the distance to it."""
    gap = 1.0 if on_centre(actor) else gap_ahead(actor)
    x, y = actor.x + gap * step_x(actor.heading), actor.y + gap * step_y(actor.heading)
    return tile_at(round_half_up(x), round_half_up(y)), gap


@inlined
def junction_ahead(state: Any, maze: Any) -> tuple[int, float]:
    """The junction with reach 0 and its distance, by table."""
    if not state.moving:
        return signed(tile_of(state.pacman)), 0.0
    tile, gap = first_tile(state.pacman)
    return signed(maze.junction[tile, state.pacman.heading]), gap + maze.corridor[tile, state.pacman.heading]


@inlined
def find_question(state: Any, maze: Any, scratch: Any, reach: float) -> None:
    """Set the state's junction, distance and options, and the path to the junction in `scratch`.

    If a turn is already planned at a junction within `reach`, the question is about the next one.
    """
    if not state.moving:
        state.junction = tile_of(state.pacman)
        state.distance = 0.0
        state.options = maze.exits[state.junction]
        scratch.path[0] = state.junction
        scratch.path_length = 1
        return
    tile, distance = first_tile(state.pacman)
    heading = state.pacman.heading
    length = 0
    may_extend = True
    while True:
        scratch.path[length] = tile
        length += 1
        exits = onward(maze.exits[tile], heading)
        if size(exits) == 1:
            heading = nth(exits, 0)
        else:
            plan = find_plan(state, tile) if may_extend and distance < reach else NONE
            if plan == NONE or not has(exits, state.plans[plan].direction):
                break
            heading = state.plans[plan].direction
            may_extend = False
        tile = signed(maze.neighbour[tile, heading])
        distance += 1
    state.junction = tile
    state.distance = distance
    state.options = exits | 1 << BACK
    scratch.path_length = length


@inlined
def option_count(state: Any) -> int:
    return size(state.options) + (state.options >> BACK)
