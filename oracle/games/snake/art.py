"""Draws a game of Snake, as a film and as pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.contract import Picture
from oracle.film import Death, Film, Item, Marker, Point, Shape, arrowhead, box, placed
from oracle.games.snake.board import FIRST_LENGTH, FREE, HEAD, NO_APPLE, OFFSETS, STRIDE, WALL, WAYS
from oracle.painting import grid_picture, square_tiles

STEPS_PER_SECOND = 10

_LEGEND = (
    "The snake grows by a cell for each red apple, and must touch neither a wall nor itself."
    " Its head is yellow, and the white arrows are the three ways that it can take."
)
_FLOOR = "#10141c"
_WALL = "#4a5368"
_BODY = "#3fae5a"
_HEAD = "#ffd23c"
_APPLE = "#ff4d4d"
_ANGLES = (90, 180, 0, 270)  # by way
_LABEL_DISTANCE = 1.5
_BODY_LOOK = len(OFFSETS)  # the looks before it are links to the next cell, by way
_HEAD_LOOK, _APPLE_LOOK, _ARROW_LOOK, _NOTHING = range(_BODY_LOOK, _BODY_LOOK + 4)
_LOOKS = [
    *([Shape(_BODY, placed([(0, 0), (1, 0)], 0, 0, angle), 0.66)] for angle in _ANGLES),
    [Shape(_HEAD, [(0, 0)], 0.86), *(Shape(_FLOOR, [(0.14, side)], 0.16) for side in (-0.18, 0.18))],
    [Shape(_APPLE, [(0, 0)], 0.7)],
    [arrowhead("#ffffff", 0.55, 0.4)],
    [],
]

_CELL_PIXELS = 12
_APPLE_TILE, _TAIL_TILE = WALL + 1, WALL + 2
_TILE_COLOURS = [_BODY] * HEAD + [_HEAD, _FLOOR, _WALL, _APPLE, "#3f9bd0"]
_TILES = square_tiles(_TILE_COLOURS, _CELL_PIXELS, [1] * FREE + [0, 0, 2, 1], _FLOOR)


def picture(world: Any) -> Picture:
    state = world.state[0]
    cells = state["cells"].copy()
    cells[state["tail"]] = _TAIL_TILE
    if state["apple"] != NO_APPLE:
        cells[state["apple"]] = _APPLE_TILE
    side = state["size"] + 2
    return grid_picture(cells.reshape(STRIDE, STRIDE)[:side, :side], _TILES)


def _centre(cell: int) -> Point:
    y, x = divmod(int(cell), STRIDE)
    return x + 0.5, y + 0.5


def _marker(head: int, way: int) -> Marker:
    centre = _centre(head)
    [label] = placed([(_LABEL_DISTANCE, 0)], *centre, _ANGLES[way])
    return Marker(*centre, _ANGLES[way], _ARROW_LOOK, *label)


def _sprites(state: Any) -> list[tuple[float, ...]]:
    apple = (*_centre(state["apple"]), 0, _NOTHING if state["apple"] == NO_APPLE else _APPLE_LOOK)
    return [apple, (*_centre(state["head"]), _ANGLES[state["heading"]], _HEAD_LOOK)]


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    state = world.state[0]
    size = int(state["size"])
    last = len(choices)
    # A link for each cell that the head has left, in order. One's last frame is set when the tail leaves it.
    links = [Item(*_centre(cell), int(state["cells"][cell]), 0, last) for cell in range(state["tail"], state["head"])]
    oldest = 0
    sprites = [_sprites(state)]
    lengths = [FIRST_LENGTH]
    markers: list[Marker] = []
    for frame, choice in enumerate(choices):
        head = int(state["head"])
        markers += [_marker(head, way) for way in WAYS[state["heading"]].tolist()]
        has_eaten = world.play(choice) > 0
        if not state["crashed"]:
            links.append(Item(*_centre(head), int(state["heading"]), frame + 1, last))
            if not has_eaten:
                links[oldest] = links[oldest]._replace(last=frame)
                oldest += 1
        sprites.append(_sprites(state))
        lengths.append(int(state["length"]))
    length = np.array(lengths, float)
    return Film(
        size=(size + 2, size + 2),
        frames_per_second=STEPS_PER_SECOND,
        legend=_LEGEND,
        background=_WALL,
        backdrop=[box(_FLOOR, 1, 1, size + 1, size + 1)],
        looks=_LOOKS,
        sprites=np.array(sprites),
        counters={"apples": length - FIRST_LENGTH, "filled %": (100 * length / size**2).round()},
        markers=markers,
        items=links,
        deaths=[Death(last, *_centre(state["head"]))],
        glides=False,
    )
