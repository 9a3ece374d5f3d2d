"""Films a game, in our own art."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.film import Film, Item, Shape, arc
from oracle.games.pacman.grid import BACK, COLUMNS, DOOR_Y, ROWS, has, opposite, tile_at
from oracle.games.pacman.state import LIVES, REEL, TICKS_PER_SECOND, Ghost
from oracle.games.pacman.tables import FAR

_NIGHT, _WALL, _EDGE, _FOOD, _HERO, _PALE = "#0e1220", "#1b2340", "#4a5da8", "#f3e3c3", "#ffd23f", "#bcd4ff"
_GHOST_COLOURS = ("#ff5d5d", "#ff9ee2", "#4fe0d5", "#ffa94d")
_ANGLES = np.array([270, 180, 90, 0])  # by direction
_CENTRE = 0.5

# A ghost is a dart: filled when it hunts, and a hollow ring when it can be eaten, so no colour need be told apart.
_DART = [(0.85, 0), (0.1, 0.62), (-0.7, 0.72), (-0.35, 0), (-0.7, -0.72), (0.1, -0.62)]
_EYES = [Shape(_NIGHT, [(0.14, side)], 0.26) for side in (-0.22, 0.22)]
_LOOKS = {
    "pellet": [Shape(_FOOD, [(0, 0)], 0.26)],
    "power": [Shape(_FOOD, [(0.48, 0), (0, 0.48), (-0.48, 0), (0, -0.48)])],
    "frightened": [Shape(_PALE, arc(0.55, 0, 360), 0.16), *(eye._replace(colour=_PALE, width=0.18) for eye in _EYES)],
    "eaten": [eye._replace(colour=_PALE) for eye in _EYES],
    **{f"ghost{who}": [Shape(colour, _DART), *_EYES] for who, colour in enumerate(_GHOST_COLOURS)},
    **{f"hero{n}": [Shape(_HERO, [(-0.1, 0), *arc(0.72, gape, 360 - gape)])] for n, gape in enumerate((4, 22, 42, 22))},
}
_LOOK = {name: index for index, name in enumerate(_LOOKS)}


def _backdrop(maze: Any) -> list[Shape]:
    """The corridors, cut out of solid wall: first their edges, then their floors."""
    start = tile_at(13, 23)
    reachable = (maze["away"][start].min(axis=0) != FAR)[maze["slot"]]
    lines: list[Any] = [[(11.5, y), (16.5, y)] for y in (14, 14.5, 15)]  # the house
    grid = reachable.reshape(ROWS, COLUMNS)
    for tiles, order in ((grid, 1), (grid.T, -1)):
        for across, strip in enumerate(tiles):
            for first, end in np.flatnonzero(np.diff(np.pad(strip, 1))).reshape(-1, 2).tolist():
                ends = (first + _CENTRE - (first == 0), end - _CENTRE + (end == len(strip)))  # tunnels run off the edge
                lines += [[(along, across + _CENTRE)[::order] for along in ends]] * (end - first > 1)
    floors = [Shape(colour, line, width) for colour, width in ((_EDGE, 1.84), (_NIGHT, 1.6)) for line in lines]
    return [*floors, Shape(_FOOD, [(13.2, DOOR_Y + 1.8), (14.8, DOOR_Y + 1.8)], 0.2)]


def _food(maze: Any, frames: Any) -> list[Item]:
    tiles, items = np.argsort(maze["slot"])[: maze["foods"]].tolist(), []
    meals = np.flatnonzero(np.diff(frames["pellets"])) + 1
    for level in np.unique(frames["level"]):
        first, last = np.flatnonzero(frames["level"] == level)[[0, -1]].tolist()
        eaten = {int(frames["last_eaten"][frame]): frame - 1 for frame in meals.tolist() if first < frame <= last}
        for slot, tile in enumerate(tiles):
            look = _LOOK["power" if slot < maze["powers"] else "pellet"]
            items.append(Item(tile % COLUMNS + _CENTRE, tile // COLUMNS + _CENTRE, look, first, eaten.get(slot, last)))
    return items


def _sprites(frames: Any) -> Any:
    ghosts = frames["ghosts"]
    homing = np.isin(ghosts["state"], (Ghost.EATEN, Ghost.ENTERING))
    looks = np.where(ghosts["frightened"], _LOOK["frightened"], _LOOK["ghost0"] + np.arange(ghosts.shape[1]))
    looks = np.column_stack([np.where(homing, _LOOK["eaten"], looks), _LOOK["hero0"] + np.arange(len(frames)) // 2 % 4])
    actors = np.column_stack([ghosts, frames["pacman"]])
    deaths = np.flatnonzero(np.diff(frames["deaths"])) + 1
    actors[deaths] = actors[deaths - 1]  # show the catch, not the places that the next life starts from
    return np.stack([actors["x"] + _CENTRE, actors["y"] + _CENTRE, _ANGLES[actors["heading"]], looks], axis=-1)


def _markers(state: Any) -> list[tuple[float, float, int]]:
    """An exit points out of its junction, and `back` out of Pac-Man."""
    (y, x), exits, hero = divmod(int(state["junction"]), COLUMNS), int(state["exits"]), state["pacman"]
    found = [(x + _CENTRE, y + _CENTRE, _ANGLES[way]) for way in range(BACK) if has(exits, way)]
    if has(exits, BACK):
        found.append((hero["x"] + _CENTRE, hero["y"] + _CENTRE, _ANGLES[opposite(hero["heading"])]))
    return found


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.timing["filming"] = True
    world.start(seed)
    state, maze, reel = world.state[0], world.maze[0], world.scratch[0]["reel"]
    # Of a long random opening, the reel holds only the end.
    shot = max(int(state["ticks"]) - REEL + 1, 0)
    parts, markers = [reel[np.full(shot, shot % REEL)].tobytes()], []
    for choice in (*choices, None):
        now = int(state["ticks"]) + 1
        parts += [reel[tick % REEL].tobytes() for tick in range(shot, now)]
        shot = now
        if choice is not None:
            markers += _markers(state)
            world.play(choice)
    frames = np.frombuffer(b"".join(parts), reel.dtype)
    counters = {"pellets": frames["pellets"], "lives": LIVES - frames["deaths"], "level": frames["level"]}
    looks, items = list(_LOOKS.values()), _food(maze, frames)
    placed = np.array(markers).reshape(-1, 3)
    return Film(
        (COLUMNS, ROWS), TICKS_PER_SECOND, _WALL, _backdrop(maze), looks, items, _sprites(frames), counters, placed
    )
