"""Draws a game in our own art, as a film and as pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.contract import Picture
from oracle.film import Death, Film, Item, Marker, Shape, arc, arrowhead, placed
from oracle.games.pacman.grid import BACK, COLUMNS, DOOR_Y, ROWS, START_TILES, has, opposite
from oracle.games.pacman.state import LIVES, RECENT_FRAMES, TICKS_PER_SECOND, GhostState
from oracle.games.pacman.tables import FAR
from oracle.painting import Canvas

_LEGEND = (
    "The yellow disc is the player. Darts are ghosts, and a ghost drawn as a ring can be eaten."
    " White arrows are the options: the ways out of the next junction, and back."
)
_FLOOR = "#0e1220"
_WALL = "#1b2340"
_EDGE = "#4a5da8"
_FOOD = "#f3e3c3"
_PLAYER = "#ffd23f"
_PALE = "#bcd4ff"
_GHOST_COLOURS = ("#ff5d5d", "#ff9ee2", "#4fe0d5", "#ffa94d")
_ANGLES = np.array([270, 180, 90, 0])  # by direction
_CENTRE = 0.5
_TILE_PIXELS = 12
_LABEL_DISTANCE = 3.4
_GAPES = (4, 22, 42, 22)  # half the mouth's angle, as it opens and shuts

# A ghost is a dart: filled when it hunts, and a hollow ring when it can be eaten, so no colour need be told apart.
_DART = [(0.85, 0), (0.1, 0.62), (-0.7, 0.72), (-0.35, 0), (-0.7, -0.72), (0.1, -0.62)]
_EYES = [Shape(_FLOOR, [(0.14, side)], 0.26) for side in (-0.22, 0.22)]
_LOOKS = {
    "pellet": [Shape(_FOOD, [(0, 0)], 0.26)],
    "power": [Shape(_FOOD, [(0.48, 0), (0, 0.48), (-0.48, 0), (0, -0.48)])],
    "frightened": [Shape(_PALE, arc(0.55, 0, 360), 0.16), *(eye._replace(colour=_PALE, width=0.18) for eye in _EYES)],
    "eaten": [eye._replace(colour=_PALE) for eye in _EYES],
    **{f"ghost{who}": [Shape(colour, _DART), *_EYES] for who, colour in enumerate(_GHOST_COLOURS)},
    **{f"player{n}": [Shape(_PLAYER, [(-0.1, 0), *arc(0.72, gape, 360 - gape)])] for n, gape in enumerate(_GAPES)},
    "arrow": [arrowhead("#ffffff", 0.95, 0.9)],
}
_LOOK = {name: index for index, name in enumerate(_LOOKS)}


def _backdrop(maze: Any) -> list[Shape]:
    """The corridors, cut out of solid wall: first their edges, then their floors."""
    reachable = (maze["away"][START_TILES[0]].min(axis=0) != FAR)[maze["slot"]]
    lines: list[Any] = [[(11.5, y), (16.5, y)] for y in (14, 14.5, 15)]  # the house
    grid = reachable.reshape(ROWS, COLUMNS)
    for tiles, order in ((grid, 1), (grid.T, -1)):
        for across, strip in enumerate(tiles):
            for first, end in np.flatnonzero(np.diff(np.pad(strip, 1))).reshape(-1, 2).tolist():
                ends = (first + _CENTRE - (first == 0), end - _CENTRE + (end == len(strip)))  # tunnels run off the edge
                if end - first > 1:
                    lines.append([(along, across + _CENTRE)[::order] for along in ends])
    floors = [Shape(colour, line, width) for colour, width in ((_EDGE, 1.84), (_FLOOR, 1.6)) for line in lines]
    return [*floors, Shape(_FOOD, [(13.2, DOOR_Y + 1.8), (14.8, DOOR_Y + 1.8)], 0.2)]


def _food(maze: Any, frames: Any) -> list[Item]:
    tiles = np.argsort(maze["slot"])[: maze["foods"]].tolist()
    items = []
    eating_frames = np.flatnonzero(np.diff(frames["pellets"])) + 1
    for level in np.unique(frames["level"]):
        first, last = np.flatnonzero(frames["level"] == level)[[0, -1]].tolist()
        eaten = {
            int(frames["last_eaten"][frame]): frame - 1 for frame in eating_frames.tolist() if first < frame <= last
        }
        for slot, tile in enumerate(tiles):
            look = _LOOK["power" if slot < maze["powers"] else "pellet"]
            items.append(Item(tile % COLUMNS + _CENTRE, tile // COLUMNS + _CENTRE, look, first, eaten.get(slot, last)))
    return items


def _sprites(frames: Any, first_tick: int = 0) -> Any:
    """The ghosts, and last the player."""
    ghosts = frames["ghosts"]
    ghost_looks = np.where(ghosts["frightened"], _LOOK["frightened"], _LOOK["ghost0"] + np.arange(ghosts.shape[1]))
    ghost_looks[np.isin(ghosts["state"], (GhostState.EATEN, GhostState.ENTERING))] = _LOOK["eaten"]
    player_looks = _LOOK["player0"] + (first_tick + np.arange(len(frames))) // 2 % len(_GAPES)
    looks = np.column_stack([ghost_looks, player_looks])
    actors = np.column_stack([ghosts, frames["pacman"]])
    return np.stack([actors["x"] + _CENTRE, actors["y"] + _CENTRE, _ANGLES[actors["heading"]], looks], axis=-1)


def canvas(maze: Any) -> Canvas:
    return Canvas((COLUMNS, ROWS), _TILE_PIXELS, _WALL, _backdrop(maze))


def picture(world: Any, corridors: Canvas) -> Picture:
    state = world.state[0]
    maze = world.maze[0]
    slots = np.flatnonzero(state["food"] != FAR)
    ys, xs = np.divmod(np.argsort(maze["slot"])[slots], COLUMNS)
    food = [
        (_LOOKS["power" if slot < maze["powers"] else "pellet"], x + _CENTRE, y + _CENTRE, 0)
        for slot, x, y in zip(slots.tolist(), xs.tolist(), ys.tolist(), strict=True)
    ]
    looks = list(_LOOKS.values())
    [actors] = _sprites(world.state, int(state["ticks"])).tolist()
    return corridors.picture([*food, *((looks[int(look)], x, y, angle) for x, y, angle, look in actors)])


def _marker(x: float, y: float, direction: int) -> Marker:
    angle = float(_ANGLES[direction])
    [label] = placed([(_LABEL_DISTANCE, 0)], x + _CENTRE, y + _CENTRE, angle)
    return Marker(x + _CENTRE, y + _CENTRE, angle, _LOOK["arrow"], *label)


def _markers(state: Any) -> list[Marker]:
    """An exit points out of its junction, and `back` out of Pac-Man."""
    y, x = divmod(int(state["junction"]), COLUMNS)
    exits = int(state["options"])
    markers = [_marker(x, y, direction) for direction in range(BACK) if has(exits, direction)]
    if has(exits, BACK):
        player = state["pacman"]
        markers.append(_marker(player["x"], player["y"], opposite(player["heading"])))
    return markers


def _record(world: Any, seed: int, choices: Sequence[int]) -> tuple[Any, list[Marker]]:
    """Every tick's frame, read off the world's ring buffer between decisions, and every option's marker."""
    world.timing["filming"] = True
    world.start(seed)
    state = world.state[0]
    recent = world.scratch[0]["frames"]
    # Of a long random opening, the buffer holds only the end.
    recorded = max(int(state["ticks"]) - RECENT_FRAMES + 1, 0)
    parts = [recent[np.full(recorded, recorded % RECENT_FRAMES)].tobytes()]
    markers = []
    for choice in (*choices, None):
        now = int(state["ticks"]) + 1
        parts += [recent[tick % RECENT_FRAMES].tobytes() for tick in range(recorded, now)]
        recorded = now
        if choice is not None:
            markers += _markers(state)
            world.play(choice)
    return np.frombuffer(b"".join(parts), recent.dtype), markers


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    frames, markers = _record(world, seed, choices)
    sprites = _sprites(frames)
    if frames["deaths"][-1] == LIVES:
        sprites[-1] = sprites[-2]  # show the catch, not the places that a next life would start from
    last_alive = np.flatnonzero(np.diff(frames["deaths"])).tolist()
    return Film(
        size=(COLUMNS, ROWS),
        frames_per_second=TICKS_PER_SECOND,
        legend=_LEGEND,
        background=_WALL,
        backdrop=_backdrop(world.maze[0]),
        looks=list(_LOOKS.values()),
        sprites=sprites,
        counters={"pellets": frames["pellets"], "lives": LIVES - frames["deaths"], "level": frames["level"]},
        markers=markers,
        items=_food(world.maze[0], frames),
        deaths=[Death(frame + 1, *sprites[frame, -1, :2].tolist()) for frame in last_alive],
    )
