"""Facts about the whole present board, from static distance maps. The engine is never stepped.

A tile's *threat* is the fewest steps in which any ghost could be there and do harm. An option's
*safe* tiles are those that Pac-Man gets to by it, ahead of the threat all the way.
"""

import math
from typing import Any

import numpy as np

from oracle.games.pacman.facts import Column, food_span, option_map, path_start, scan_food
from oracle.games.pacman.grid import BACK, DOOR_X, DOOR_Y, HOUSE_Y, LEFT, has, nth, onward, opposite, round1, tile_at
from oracle.games.pacman.junction import first_tile
from oracle.games.pacman.movement import (
    EATEN_FACTOR,
    HOME_X,
    HOME_Y,
    LEAVING_FACTOR,
    on_centre,
    pacman_factor,
    tile_of,
)
from oracle.games.pacman.state import GHOSTS, GhostState
from oracle.games.pacman.tables import FAR, SLOTS
from oracle.jit.compiler import inlined, jitable, signed

SAFE_LIMIT = 26  # steps from Pac-Man
LEAD_LIMIT = 15
_QUARTERS = 4  # threats are bytes, in quarter steps
_ESCAPE_STEPS = 12
_REVERSAL_NOTICE = 8  # steps before a change of mode, from which ghosts count as able to turn round
_FRIGHTENED_PACE = 0.6  # a frightened ghost's speed, as a share of Pac-Man's
_SWAP_DISTANCE = 2  # so close, a ghost and Pac-Man could swap tiles without either arriving first
_MEAN_FOOD_LIMIT = 64  # further food counts as this far
_FLOOR_VECTOR = 64  # bytes that the compiled loops take at a time
_FOOD_WEIGHTS = 0.85 ** np.arange(SAFE_LIMIT + 2)
_HOME = tile_at(HOME_X, HOME_Y)


@inlined
def _ghost_start(state: Any, maze: Any, ghost: Any) -> tuple[int, int, float]:
    """Where a ghost next picks its way, its heading there, and how many of Pac-Man's steps that is off."""
    if ghost.state == GhostState.ACTIVE:
        tile, gap = (signed(tile_of(ghost)), 0.0) if on_centre(ghost) else first_tile(ghost)
        return tile, ghost.heading, gap
    if ghost.state == GhostState.LEAVING:
        to_enter = 0.0
        to_leave = abs(ghost.x - DOOR_X) + ghost.y - DOOR_Y
    else:
        to_enter = HOUSE_Y - ghost.y
        to_leave = HOUSE_Y - DOOR_Y
    if ghost.state == GhostState.EATEN:
        to_enter = HOUSE_Y - DOOR_Y + maze.chase[tile_of(ghost), ghost.heading, maze.slot[_HOME]]
    return _HOME, LEFT, DOOR_X - HOME_X + pacman_factor(state) * (to_leave / LEAVING_FACTOR + to_enter / EATEN_FACTOR)


@jitable
def _lower_threat(threat: Any, chase: Any, span: int, delay: int, earliest: int) -> None:
    """Add a ghost that sets off after `delay` and does no harm before `earliest`, both in quarter steps."""
    start = np.int16(delay)
    floor = np.int16(earliest)
    slot = 0
    while slot < span:
        arrival = max(np.int16(np.int16(chase[slot]) * np.int16(_QUARTERS) + start), floor)
        threat[slot] = min(np.int16(threat[slot]), arrival)
        slot += 1


@inlined
def _floor_span(maze: Any) -> int:
    return (maze.floors + _FLOOR_VECTOR - 1) & -_FLOOR_VECTOR


@jitable
def _map_threat(state: Any, maze: Any, scratch: Any) -> None:
    for slot in range(_floor_span(maze)):
        scratch.threat[slot] = FAR
    pace = pacman_factor(state) * state.tiles_per_tick
    fright_steps = state.fright_timer * pace
    to_reversal = (state.fright_timer + state.mode_timer) * pace
    for number in range(GHOSTS):
        ghost = state.ghosts[number]
        if ghost.state == GhostState.HOUSE:
            continue
        tile, heading, delay = _ghost_start(state, maze, ghost)
        harmless = fright_steps if ghost.frightened else 0.0
        delay += harmless * (1 - _FRIGHTENED_PACE)
        chase = maze.chase[tile, heading]
        _lower_threat(scratch.threat, chase, _floor_span(maze), int(delay * _QUARTERS), int(harmless * _QUARTERS))
        if not ghost.frightened and abs(ghost.x - state.pacman.x) + abs(ghost.y - state.pacman.y) < _SWAP_DISTANCE:
            scratch.threat[maze.slot[maze.neighbour[tile, opposite(heading)]]] = 0
        if to_reversal < _REVERSAL_NOTICE and ghost.state == GhostState.ACTIVE:
            chase = maze.chase[tile_of(ghost), opposite(heading)]
            _lower_threat(scratch.threat, chase, _floor_span(maze), int(2 * to_reversal * _QUARTERS), 0)


@inlined
def _note_safe(row: Any, steps: float, lead: int, tiles: int, foods: int, powers: int) -> None:
    """Add the safe tiles that lie so many steps away. `lead` is the best among them, in quarter steps."""
    row[Column.SAFE_STEPS] = steps
    row[Column.SAFE_TILES] += tiles
    row[Column.SAFE_FOOD_WEIGHT] += foods * _FOOD_WEIGHTS[np.uint64(steps)]
    row[Column.SAFE_FOOD] = min(row[Column.SAFE_FOOD], steps if foods else math.inf)
    row[Column.SAFE_POWER] = min(row[Column.SAFE_POWER], steps if powers else math.inf)
    if steps <= _ESCAPE_STEPS:
        row[Column.ESCAPE_LEAD] = lead / _QUARTERS


@jitable
def _flood(state: Any, maze: Any, scratch: Any, start: int, steps: float, lead: int, row: Any) -> None:
    """Spread over the safe tiles from the slot `start`, a step at a time, with no branch for each tile."""
    queue = scratch.queue
    leads = scratch.leads
    unvisited = scratch.unvisited
    power_slots = maze.powers
    queue[0] = start
    leads[0] = lead
    unvisited[start] = 0
    head, tail = np.uint64(0), np.uint64(1)
    while steps <= SAFE_LIMIT:
        end = tail
        arrival = int(steps * _QUARTERS)
        best_lead = tiles = foods = powers = 0
        for index in range(head, end):
            slot = queue[index]
            lead_here = min(signed(leads[index]), signed(scratch.threat[slot]) - arrival)
            safe = lead_here > 0
            has_food = safe & (state.food[slot] != FAR)
            best_lead = max(best_lead, lead_here)
            tiles += safe
            foods += has_food
            powers += has_food & (slot < power_slots)
            for direction in range(4):
                neighbour = maze.next_slot[slot, direction]
                is_new = np.uint64(unvisited[neighbour] & safe)
                queue[tail] = neighbour  # overwritten unless it is new
                leads[tail] = lead_here
                unvisited[neighbour] ^= is_new
                tail += is_new
        if tiles == 0:
            return
        _note_safe(row, steps, best_lead, tiles, foods, powers)
        head = end
        steps += 1


@inlined
def _follow_path(state: Any, maze: Any, scratch: Any, row: Any) -> int:
    """Note the safe tiles on the way to the junction, and return the least lead along it."""
    lead = LEAD_LIMIT * _QUARTERS
    for index in range(scratch.path_length):
        slot = maze.slot[scratch.path[index]]
        steps = max(path_start(state, scratch) + index, 0.0)
        if slot < maze.floors:
            lead = min(lead, signed(scratch.threat[slot]) - int(steps * _QUARTERS))
            scratch.unvisited[slot] = 0
            if lead > 0 and steps <= SAFE_LIMIT:
                has_food = state.food[slot] != FAR
                _note_safe(row, steps, lead, 1, signed(has_food), signed(has_food & (slot < maze.powers)))
    return lead


@inlined
def _corridor_food(state: Any, maze: Any, tile: int, heading: int) -> float:
    """The share of a corridor's tiles that hold food, from `tile` up to its junction."""
    length = signed(maze.corridor[tile, heading])
    found = 0
    for _ in range(length):
        found += state.food[maze.slot[tile]] != FAR
        heading = nth(onward(maze.exits[tile], heading), 0)
        tile = signed(maze.neighbour[tile, heading])
    return found / max(length, 1)


@jitable
def _total_steps_to_food(steps: Any, food: Any, span: int) -> int:
    total = np.uint16(0)
    slot = 0
    while slot < span:
        total = np.uint16(total + np.uint8(min(steps[slot], np.uint8(_MEAN_FOOD_LIMIT)) & ~food[slot]))
        slot += 1
    return signed(total)


@inlined
def _clear_safety(maze: Any, scratch: Any, row: Any) -> None:
    slot = 0
    while slot < SLOTS:
        scratch.unvisited[slot] = np.uint16(slot) < np.uint16(maze.floors)
        slot += 1
    row[Column.SAFE_STEPS] = row[Column.SAFE_TILES] = row[Column.SAFE_FOOD_WEIGHT] = row[Column.ESCAPE_LEAD] = 0.0
    row[Column.SAFE_FOOD] = row[Column.SAFE_POWER] = math.inf


@inlined
def _describe_safety(state: Any, maze: Any, scratch: Any, option: int, offset: float, row: Any) -> None:
    """The facts of the safe tiles and of the next corridor. `offset` is that of the option's map."""
    _clear_safety(maze, scratch, row)
    if option == BACK:
        origin = signed(scratch.path[0])
        direction = opposite(state.pacman.heading)
        lead = LEAD_LIMIT * _QUARTERS
        scratch.unvisited[maze.slot[origin]] = 0
    else:
        origin = state.junction
        direction = option
        lead = _follow_path(state, maze, scratch, row)
    row[Column.LEAD] = lead / _QUARTERS
    row[Column.CORRIDOR_FOOD] = 0.0
    if has(maze.exits[origin], direction):
        start = signed(maze.neighbour[origin, direction])
        _flood(state, maze, scratch, signed(maze.slot[start]), max(offset + 1, 0.0), lead, row)
        threat = scratch.threat[maze.slot[maze.junction[start, direction]]] / _QUARTERS
        row[Column.LEAD] = min(row[Column.LEAD], round1(threat - (offset + 1 + maze.corridor[start, direction])))
        row[Column.CORRIDOR_FOOD] = _corridor_food(state, maze, start, direction)
    if row[Column.SAFE_STEPS] + 1 <= _ESCAPE_STEPS:
        row[Column.ESCAPE_LEAD] = 0.0


@jitable
def _describe_option(state: Any, maze: Any, scratch: Any, option: int, row: Any) -> None:
    steps, offset = option_map(state, maze, scratch, option)
    _describe_safety(state, maze, scratch, option, offset, row)
    beyond, _nearby = scan_food(steps, state.food, food_span(maze), 0)
    row[Column.FOOD_BEYOND] = beyond if beyond < FAR else math.nan
    row[Column.MEAN_FOOD] = _total_steps_to_food(steps, state.food, food_span(maze)) / max(state.food_left, 1) + offset
    for column in (Column.MEAN_FOOD, Column.SAFE_STEPS, Column.SAFE_FOOD, Column.SAFE_POWER):
        row[column] = round1(max(row[column], 0.0)) if row[column] < math.inf else math.nan


@jitable
def describe_board(state: Any, maze: Any, scratch: Any, facts: Any) -> None:
    """Add the board facts to the rows that `describe` wrote."""
    _map_threat(state, maze, scratch)
    count = 0
    for option in range(BACK + 1):
        if has(state.options, option):
            _describe_option(state, maze, scratch, option, facts[count])
            count += 1
