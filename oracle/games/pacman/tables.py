"""The static tables of a maze: neighbours, corridors and distance maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.games.pacman.grid import COLUMNS, NONE, ROWS, TILES, has, in_tunnel, nth, onward, size, step_x, step_y
from oracle.jit.compiler import entry, inlined, jitable, signed

# Maps are indexed by a tile's *slot*: power pellets first, then pellets, then the other open tiles,
# then walls. So the food is one short run of bytes, which the processor scans many at a time.
SLOTS = 896
FAR = 255  # unreachable; and in the food array, no food
MAX_CORRIDOR = TILES

MAZE = np.dtype(
    [
        ("away", np.uint8, (TILES, 4, SLOTS)),  # steps from a tile, leaving by one exit and never coming back
        ("chase", np.uint8, (TILES, 4, SLOTS)),  # steps for a ghost that comes to a tile with a heading
        ("neighbour", np.uint16, (TILES, 4)),  # a tile is its own neighbour past the top and bottom
        ("next_slot", np.uint16, (SLOTS, 4)),  # `neighbour`, from slot to slot
        ("junction", np.uint16, (TILES, 4)),  # where the corridor ends, from a tile and a heading
        ("corridor", np.uint16, (TILES, 4)),  # how many steps that takes
        ("slot", np.uint16, TILES),
        ("exits", np.uint8, TILES),  # the open neighbours, one bit a direction
        ("powers", np.int64),  # the slots before this hold power pellets,
        ("foods", np.int64),  # those before this hold food of either kind,
        ("floors", np.int64),  # and those before this are open
    ],
    align=True,
)
_SLOT_ORDER = {"o": 0, ".": 1, " ": 2, "#": 3, "-": 3}
# A ghost on its way through the maze. A tunnel tile takes twice as long, so the ghost is queued there twice.
_VISIT = np.dtype([("tile", np.int64), ("heading", np.int64), ("has_waited", np.int64)])


def build_tables(rows: Sequence[str], *, with_chase: bool = True) -> NDArray[np.void]:
    """An array of one MAZE. `chase` takes most of the time, and only the board facts read it."""
    storage = np.zeros(1, MAZE)
    maze = storage[0]
    kinds = np.array([_SLOT_ORDER[char] for row in rows for char in row])
    maze["powers"], maze["foods"], maze["floors"] = np.cumsum(np.bincount(kinds, minlength=4))[:3]
    maze["slot"][np.argsort(kinds, kind="stable")] = np.arange(TILES)
    is_open = maze["slot"] < maze["floors"]
    y, x = np.divmod(np.arange(TILES), COLUMNS)
    for direction in range(4):
        row = y + step_y(direction)
        neighbour = row.clip(0, ROWS - 1) * COLUMNS + (x + step_x(direction)) % COLUMNS
        maze["neighbour"][:, direction] = neighbour
        maze["next_slot"][maze["slot"], direction] = maze["slot"][neighbour]
        maze["exits"] |= (is_open[neighbour] & (row >= 0) & (row < ROWS)).astype(np.uint8) << direction
    maze["away"] = FAR
    entry(_fill)(storage, np.zeros(TILES, np.int64))
    if with_chase:
        maze["chase"] = FAR
        entry(_fill_chase)(storage, np.zeros(2 * 4 * TILES, _VISIT), np.zeros((TILES, 4), np.int16))
    return storage


def _fill(storage: Any, queue: Any) -> None:
    maze = storage[0]
    for tile in range(TILES):
        for direction in range(4):
            _follow_corridor(maze, tile, direction)
            if has(maze.exits[tile], direction):
                _map_away(maze, tile, direction, queue)


def _fill_chase(storage: Any, visits: Any, costs: Any) -> None:
    maze = storage[0]
    for tile in range(TILES):
        for direction in range(4):
            if maze.slot[tile] < maze.floors:
                _map_chase(maze, tile, direction, visits, costs)


@jitable
def _follow_corridor(maze: Any, start: int, start_heading: int) -> None:
    tile = start
    heading = start_heading
    steps = 0
    while size(onward(maze.exits[tile], heading)) == 1 and steps < MAX_CORRIDOR:
        heading = nth(onward(maze.exits[tile], heading), 0)
        tile = signed(maze.neighbour[tile, heading])
        steps += 1
    maze.junction[start, start_heading] = tile
    maze.corridor[start, start_heading] = steps


@jitable
def _map_away(maze: Any, origin: int, first_step: int, queue: Any) -> None:
    """Breadth first over slots. The origin counts as visited, so no way leads back through it."""
    steps = maze.away[origin, first_step]
    queue[0] = maze.next_slot[maze.slot[origin], first_step]
    steps[maze.slot[origin]] = 0
    steps[queue[0]] = 1
    head, tail = 0, 1
    while head < tail:
        slot = queue[head]
        head += 1
        for direction in range(4):
            neighbour = maze.next_slot[slot, direction]
            if neighbour < maze.floors and steps[neighbour] == FAR:
                steps[neighbour] = min(steps[slot] + 1, FAR - 1)
                queue[tail] = neighbour
                tail += 1


@inlined
def _enqueue(visits: Any, tail: int, tile: int, heading: int, has_waited: int) -> int:
    """Returns the new tail."""
    visit = visits[tail]
    visit.tile = tile
    visit.heading = heading
    visit.has_waited = has_waited
    return tail + 1


@jitable
def _map_chase(maze: Any, origin: int, origin_heading: int, visits: Any, costs: Any) -> None:
    """Breadth first over (tile, heading), never reversing."""
    steps = maze.chase[origin, origin_heading]
    for tile in range(TILES):
        for direction in range(4):
            costs[tile, direction] = NONE
    costs[origin, origin_heading] = 0
    head = 0
    tail = _enqueue(visits, 0, origin, origin_heading, 0)
    while head < tail:
        visit = visits[head]
        head += 1
        tile = visit.tile
        cost = costs[tile, visit.heading]
        steps[maze.slot[tile]] = min(steps[maze.slot[tile]], cost, FAR - 1)
        if in_tunnel(tile) and not visit.has_waited:
            tail = _enqueue(visits, tail, tile, visit.heading, 1)
            continue
        exits = onward(maze.exits[tile], visit.heading) or signed(maze.exits[tile])
        for index in range(size(exits)):
            direction = nth(exits, index)
            neighbour = signed(maze.neighbour[tile, direction])
            if costs[neighbour, direction] == NONE:
                costs[neighbour, direction] = cost + 1 + visit.has_waited
                tail = _enqueue(visits, tail, neighbour, direction, 0)
