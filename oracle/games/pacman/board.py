"""Facts about the whole present board, from static distance maps. The engine is never stepped.

A tile's *threat* is the fewest steps in which any ghost could be there and do harm. An option's
*safe* tiles are those that Pac-Man gets to by it, ahead of the threat all the way.
"""

import math
from typing import Any

import numpy as np

from oracle.compiled import inlined, jitable
from oracle.games.pacman.facts import Column, food_span, option_map, path_start
from oracle.games.pacman.grid import BACK, DOOR_X, DOOR_Y, HOUSE_Y, LEFT, has, opposite, round1, tile_at
from oracle.games.pacman.junction import first_tile
from oracle.games.pacman.movement import (
    EATEN_FACTOR,
    HOME_X,
    HOME_Y,
    LEAVING_FACTOR,
    is_scatter,
    on_centre,
    pacman_factor,
    tile_of,
)
from oracle.games.pacman.state import GHOSTS, TICKS_PER_SECOND, Ghost
from oracle.games.pacman.tables import FAR

SAFE_LIMIT = 26  # steps from Pac-Man
LEAD_LIMIT = 15
_QUARTERS = 4  # threats are bytes, in quarter steps
_ESCAPE_STEPS = 12
_FRIGHTENED_PACE = 0.6  # a frightened ghost's speed, as a share of Pac-Man's
_FOOD_WEIGHTS = 0.85 ** np.arange(SAFE_LIMIT + 2)
_HOME = tile_at(HOME_X, HOME_Y)


@inlined
def _ghost_start(state: Any, maze: Any, ghost: Any) -> tuple[int, int, float]:
    """Where a ghost next picks its way, its heading there, and how many of Pac-Man's steps that is off."""
    if ghost.state == Ghost.ACTIVE:
        tile, gap = (np.int64(tile_of(ghost)), 0.0) if on_centre(ghost) else first_tile(ghost)
        return tile, ghost.heading, gap
    to_leave, to_enter = abs(ghost.x - DOOR_X) + ghost.y - DOOR_Y, 0.0
    if ghost.state != Ghost.LEAVING:
        to_leave, to_enter = HOUSE_Y - DOOR_Y, HOUSE_Y - ghost.y
    if ghost.state == Ghost.EATEN:
        to_enter = HOUSE_Y - DOOR_Y + maze.chase[tile_of(ghost), ghost.heading, maze.slot[_HOME]]
    return _HOME, LEFT, 0.5 + pacman_factor(state) * (to_leave / LEAVING_FACTOR + to_enter / EATEN_FACTOR)


@jitable
def _lower_threat(threat: Any, chase: Any, span: int, delay: int, earliest: int) -> None:
    start, floor = np.int16(delay), np.int16(earliest)
    for slot in range(span):
        arrival = max(np.int16(np.int16(chase[slot]) * np.int16(_QUARTERS) + start), floor)
        threat[slot] = min(np.int16(threat[slot]), arrival)


@inlined
def _floor_span(maze: Any) -> int:
    return (maze.floors + 63) & ~63


@jitable
def _map_threat(state: Any, maze: Any, scratch: Any) -> None:
    for slot in range(_floor_span(maze)):
        scratch.threat[slot] = FAR
    fright_steps = state.fright_timer * pacman_factor(state) * state.unit
    for who in range(GHOSTS):
        ghost = state.ghosts[who]
        if ghost.state == Ghost.HOUSE:
            continue
        tile, heading, delay = _ghost_start(state, maze, ghost)
        harmless = fright_steps if ghost.frightened else 0.0
        delay += harmless * (1 - _FRIGHTENED_PACE)
        chase = maze.chase[tile, heading]
        _lower_threat(scratch.threat, chase, _floor_span(maze), int(delay * _QUARTERS), int(harmless * _QUARTERS))


@inlined
def _note_food(state: Any, maze: Any, slot: int, steps: float, row: Any) -> None:
    if state.food[slot] != FAR:
        row[Column.SAFE_FOOD] = min(row[Column.SAFE_FOOD], steps)
        row[Column.SAFE_FOOD_WEIGHT] += _FOOD_WEIGHTS[np.uint64(steps)]
        if slot < maze.powers:
            row[Column.SAFE_POWER] = min(row[Column.SAFE_POWER], steps)


@jitable
def _flood(state: Any, maze: Any, scratch: Any, start: int, steps: float, lead: float, row: Any) -> None:
    """Spread over the safe tiles from the slot `start`, a step at a time."""
    queue, leads, unvisited = scratch.queue, scratch.leads, scratch.unvisited
    queue[0], leads[0], unvisited[start] = start, lead, 0
    head, tail = np.uint64(0), np.uint64(1)
    while head < tail and steps <= SAFE_LIMIT:
        best, end = np.float32(0), tail
        for index in range(head, end):
            slot = queue[index]
            here = min(leads[index], np.float32(scratch.threat[slot] / _QUARTERS - steps))
            if here <= 0:
                continue
            best = max(best, here)
            row[Column.SAFE_TILES] += 1
            _note_food(state, maze, slot, steps, row)
            for direction in range(4):
                # Always write, and keep it only if it is new: branches here would be mispredicted.
                neighbour = maze.next_slot[slot, direction]
                queue[tail], leads[tail] = neighbour, here
                tail += np.uint64(unvisited[neighbour])
                unvisited[neighbour] = 0
        if best > 0:
            row[Column.SAFE_STEPS] = steps
        if steps <= _ESCAPE_STEPS:
            row[Column.ESCAPE_LEAD] = best
        head, steps = end, steps + 1
    if steps <= _ESCAPE_STEPS:
        row[Column.ESCAPE_LEAD] = 0.0


@inlined
def _follow_path(state: Any, maze: Any, scratch: Any, row: Any) -> float:
    """Note the safe tiles on the way to the junction, and return the least lead along it."""
    lead = float(LEAD_LIMIT)
    for index in range(scratch.length):
        slot, steps = maze.slot[scratch.path[index]], path_start(state, scratch) + index
        if slot < maze.floors:
            lead = min(lead, scratch.threat[slot] / _QUARTERS - steps)
            scratch.unvisited[slot] = 0
            if lead > 0 and steps <= SAFE_LIMIT:
                row[Column.SAFE_STEPS], row[Column.ESCAPE_LEAD] = steps, lead
                row[Column.SAFE_TILES] += 1
                _note_food(state, maze, slot, max(steps, 0.0), row)
    return lead


@jitable
def _total_steps_to_food(steps: Any, food: Any, span: int) -> int:
    total = np.uint16(0)
    for slot in range(span):
        total = np.uint16(total + np.uint8(min(steps[slot], np.uint8(64)) & ~food[slot]))
    return np.int64(total)


@jitable
def _describe_option(state: Any, maze: Any, scratch: Any, option: int, row: Any) -> None:
    for slot in range(len(scratch.unvisited)):
        scratch.unvisited[slot] = np.uint16(slot) < np.uint16(maze.floors)
    row[Column.SAFE_STEPS] = row[Column.SAFE_TILES] = row[Column.SAFE_FOOD_WEIGHT] = row[Column.ESCAPE_LEAD] = 0.0
    row[Column.SAFE_FOOD] = row[Column.SAFE_POWER] = math.inf
    steps, offset = option_map(state, maze, scratch, option)
    if option == BACK:
        origin, direction, lead = np.int64(scratch.path[0]), opposite(state.pacman.heading), float(LEAD_LIMIT)
        scratch.unvisited[maze.slot[origin]] = 0
    else:
        origin, direction, lead = state.junction, option, _follow_path(state, maze, scratch, row)
    start = maze.neighbour[origin, direction]
    if has(maze.exits[origin], direction):
        _flood(state, maze, scratch, np.int64(maze.slot[start]), max(offset + 1, 0.0), lead, row)
        next_junction = maze.slot[maze.junction[start, direction]]
        lead = min(lead, scratch.threat[next_junction] / _QUARTERS - (offset + 1 + maze.corridor[start, direction]))
    row[Column.LEAD] = round1(lead)
    row[Column.MEAN_FOOD] = round1(
        max(_total_steps_to_food(steps, state.food, food_span(maze)) / max(state.food_left, 1) + offset, 0.0)
    )
    for column in (Column.ESCAPE_LEAD, Column.SAFE_STEPS, Column.SAFE_FOOD, Column.SAFE_POWER):
        row[column] = round1(max(row[column], 0.0)) if row[column] < math.inf else math.nan


@jitable
def describe_board(state: Any, maze: Any, scratch: Any, facts: Any) -> None:
    """Add the board facts to the rows that `describe` wrote."""
    _map_threat(state, maze, scratch)
    scatter = round1(state.mode_timer / TICKS_PER_SECOND) if is_scatter(state) else math.nan
    count = 0
    for option in range(BACK + 1):
        if has(state.exits, option):
            facts[count, Column.SCATTER_SECONDS_LEFT] = scatter
            _describe_option(state, maze, scratch, option, facts[count])
            count += 1
