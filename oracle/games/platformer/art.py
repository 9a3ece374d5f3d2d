"""Draws a game as a film. A film has no camera, so each column of the screen is a sprite that scrolls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.film import Death, Film, Marker, Shape
from oracle.games.platformer.looks import SKY, SPRITE_LOOKS, TILE_LOOKS, TILE_PIXELS, Patch, player_look, tile_look
from oracle.games.platformer.state import FRAMES_PER_SECOND, OPTION_KEYS, ROWS, STATE, VIEW_BEHIND, VIEW_COLUMNS

_LEGEND = (
    "The blue robot runs for the flag. Landing on an orange beetle defeats it; any other touch of an enemy, and any"
    " touch of a pink urchin or a purple bat, ends the game. A dot shows an option's keys: to the side for a"
    " direction, further out for running, above for a jump and below for ducking."
)
_SLOTS = VIEW_COLUMNS + 2  # a column keeps its slot while it crosses the screen, and so glides


def _shapes(patches: Sequence[Patch], row: int = 0) -> list[Shape]:
    return [
        Shape(colour, [(x / TILE_PIXELS, -row - y / TILE_PIXELS) for x, y in corners])
        for colour, left, bottom, right, top in patches
        for corners in [((left, bottom), (right, bottom), (right, top), (left, top))]
    ]


def _column_look(tiles: Sequence[int]) -> list[Shape]:
    """Each tile's background overlaps the next ones by a pixel, or the sky would show in the seams."""
    shapes = []
    for row, tile in enumerate(tiles):
        patches = TILE_LOOKS[tile]
        patches = [each._replace(right=each.right + 1) if each.right == TILE_PIXELS else each for each in patches]
        shapes += _shapes(patches, row)
    return shapes


_ACTOR_LOOKS = [*map(_shapes, SPRITE_LOOKS), [], [Shape("#1b2230", [(0, 0)], 0.3)]]
_NOTHING = len(SPRITE_LOOKS)
_DOT = _NOTHING + 1


def _sprites(x: Any, y: Any, look: Any) -> NDArray[np.float64]:
    return np.stack(np.broadcast_arrays(x, ROWS - y, 0.0, look), -1)


def _scenery(terrain: Any, camera: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[list[Shape]]]:
    """The columns' sprites, and their looks, which are numbered after the actors'."""
    leftmost = np.floor(camera).astype(int)
    columns = leftmost + (np.arange(_SLOTS) - leftmost) % _SLOTS
    seen = range(columns.min(), columns.max() + 1)
    tiles = [[tile_look(terrain, column, row) for row in range(ROWS)] for column in seen]
    distinct, numbers = np.unique(tiles, axis=0, return_inverse=True)
    looks = len(_ACTOR_LOOKS) + numbers.ravel()[columns - seen.start]
    return _sprites(columns - camera, 0.0, looks), [_column_look(each) for each in distinct.tolist()]


def _markers(y: float) -> list[Marker]:
    markers = []
    for direction, run, jump, down in OPTION_KEYS.tolist():
        x = VIEW_BEHIND + direction * (1.5 + 1.5 * run)
        height = y + 0.8 + 2 * jump - 1.3 * down + 0.7 * (run and not direction)
        top = min(max(ROWS - height, 1), ROWS - 0.2)
        markers.append(Marker(x, top, 0, _DOT, x, top - 0.6))
    return markers


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    world = world._replace(reel=np.zeros(world.state["last_frame"][0] + 1, STATE))
    world.start(seed)
    markers: list[Marker] = []
    for choice in choices:
        markers += _markers(float(world.state["player"]["y"][0]))
        world.play(choice)
    last = world.state[0]
    reel = world.reel[: last["frame"] + 1]
    player = reel["player"]
    camera = player["x"][:, None] - VIEW_BEHIND
    scenery, column_looks = _scenery(world.terrain[0], camera)
    enemies = reel["enemies"][:, : last["enemy_count"]]
    enemy_x = np.clip(enemies["x"] - camera, -1, VIEW_COLUMNS + 1)
    sprites = [
        scenery,
        _sprites(enemy_x, enemies["y"], np.where(enemies["alive"], enemies["species"], _NOTHING)),
        _sprites(VIEW_BEHIND, player["y"], player_look(player))[:, None],
    ]
    death = Death(int(last["frame"]), VIEW_BEHIND, min(ROWS - float(last["player"]["y"]) - 0.8, ROWS - 1))
    return Film(
        size=(VIEW_COLUMNS, ROWS),
        frames_per_second=FRAMES_PER_SECOND,
        legend=_LEGEND,
        background=SKY,
        backdrop=[],
        looks=[*_ACTOR_LOOKS, *column_looks],
        sprites=np.concatenate(sprites, axis=1),
        counters={
            "distance": np.floor(reel["furthest_x"] - reel["start_x"]),
            "seconds left": np.ceil((reel["last_frame"] - reel["frame"]) / FRAMES_PER_SECOND),
        },
        markers=markers,
        deaths=[death] if last["dead"] else [],
        marks_every_option=False,
    )
