"""The static tables of a maze: neighbours, corridors and distance maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.games.pacman.grid import COLUMNS, NONE, ROWS, TILES, has, in_tunnel, nth, onward, size, step_x, step_y
from oracle.jit.compiler import entry, jitable, signed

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
        ("powers", np.int64),
        ("foods", np.int64),
        ("floors", np.int64),
    ],
    align=True,
)


def build_tables(rows: Sequence[str]) -> NDArray[np.void]:
    """An array of one MAZE."""
    storage = np.zeros(1, MAZE)
    maze = storage[0]
    kinds = np.array(["o. #".index(char.replace("-", "#")) for row in rows for char in row])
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
    maze["away"] = maze["chase"] = FAR
    entry(_fill)(storage, np.zeros(8 * TILES, np.int64), np.zeros((TILES, 4), np.int64))
    return storage


def _fill(storage: Any, queue: Any, costs: Any) -> None:
    maze = storage[0]
    for tile in range(TILES):
        for direction in range(4):
            _follow_corridor(maze, tile, direction)
            if has(maze.exits[tile], direction):
                _map_away(maze, tile, direction, queue)
            if maze.slot[tile] < maze.floors:
                _map_chase(maze, tile, direction, queue, costs)


@jitable
def _follow_corridor(maze: Any, start: int, start_heading: int) -> None:
    tile, heading, steps = start, start_heading, 0
    while size(onward(maze.exits[tile], heading)) == 1 and steps < MAX_CORRIDOR:
        heading = nth(onward(maze.exits[tile], heading), 0)
        tile, steps = signed(maze.neighbour[tile, heading]), steps + 1
    maze.junction[start, start_heading], maze.corridor[start, start_heading] = tile, steps


@jitable
def _map_away(maze: Any, origin: int, first_step: int, queue: Any) -> None:
    steps = maze.away[origin, first_step]
    queue[0] = maze.neighbour[origin, first_step]
    steps[maze.slot[origin]], steps[maze.slot[queue[0]]] = 0, 1
    head, tail = 0, 1
    while head < tail:
        tile, head = queue[head], head + 1
        for direction in range(4):
            neighbour = maze.neighbour[tile, direction]
            if has(maze.exits[tile], direction) and steps[maze.slot[neighbour]] == FAR:
                steps[maze.slot[neighbour]] = min(steps[maze.slot[tile]] + 1, FAR - 1)
                queue[tail], tail = neighbour, tail + 1


@jitable
def _map_chase(maze: Any, origin: int, origin_heading: int, queue: Any, costs: Any) -> None:
    """Breadth first over (tile, heading), never reversing. A tunnel tile is queued twice: it takes twice as long."""
    steps = maze.chase[origin, origin_heading]
    costs[:] = NONE
    costs[origin, origin_heading] = 0
    queue[0] = (origin * 4 + origin_heading) * 2
    head, tail = 0, 1
    while head < tail:
        (place, waited), head = divmod(queue[head], 2), head + 1
        tile, heading = divmod(place, 4)
        steps[maze.slot[tile]] = min(steps[maze.slot[tile]], costs[tile, heading], FAR - 1)
        if in_tunnel(tile) and not waited:
            queue[tail], tail = place * 2 + 1, tail + 1
            continue
        exits = onward(maze.exits[tile], heading) or signed(maze.exits[tile])
        for direction in range(4):
            neighbour = signed(maze.neighbour[tile, direction])
            if has(exits, direction) and costs[neighbour, direction] == NONE:
                costs[neighbour, direction] = costs[tile, heading] + 1 + waited
                queue[tail], tail = (neighbour * 4 + direction) * 2, tail + 1
