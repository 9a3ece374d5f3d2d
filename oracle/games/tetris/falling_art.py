"""Draws Tetris by keys, as a film with a pad of the keys under the board, and as pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.contract import Picture
from oracle.film import Caption, Death, Film, Marker, Shape, box
from oracle.games.tetris.art import CELL_LOOKS, FLOOR_COLOUR, PIECE_COLOURS, SETTLED_COLOUR, Stack, cells
from oracle.games.tetris.falling import DECISIONS_PER_SECOND, OPTION_NAMES
from oracle.games.tetris.pieces import COLUMNS, SHAPES
from oracle.painting import grid_picture, square_tiles

_LEGEND = (
    "The coloured piece falls, and grey cells have landed. The options are the keys beside the board, and the chosen"
    " one is lit: up turns the piece, left and right shift it, down lowers it a row, and space drops it."
)
_PAD_WIDTH = 6
_PAD_ORDER = ("up", "left", "right", "down", "space", "none")
_LIT_KEY, _NOTHING = len(CELL_LOOKS), len(CELL_LOOKS) + 1

_CELL_PIXELS = 8
_SETTLED_TILE, _FLOOR_TILE, _WALL_TILE = range(len(PIECE_COLOURS), len(PIECE_COLOURS) + 3)
_COLOURS = (*PIECE_COLOURS, SETTLED_COLOUR, FLOOR_COLOUR, "#39415a")
_TILES = square_tiles(_COLOURS, _CELL_PIXELS, [0] * len(_COLOURS), FLOOR_COLOUR)


def _piece_cells(state: Any) -> list[tuple[float, float]]:
    bits = SHAPES[state["piece"], state["turn"]]["bits"].tolist()
    return cells(bits, int(state["left"]), int(state["height"] - state["row"]))


def picture(world: Any, *, has_piece: bool = True) -> Picture:
    """The board, in a frame of one cell."""
    state = world.state[0]
    height = int(state["height"])
    grid = np.full((height + 2, COLUMNS + 2), _WALL_TILE)
    is_filled = state["board"] >> np.arange(height)[::-1, None] & 1
    grid[1:-1, 1:-1] = np.where(is_filled, _SETTLED_TILE, _FLOOR_TILE)
    for x, y in _piece_cells(state) if has_piece else ():
        grid[int(y) + 1, int(x) + 1] = state["piece"]
    return grid_picture(grid, _TILES)


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    state = world.state[0]
    height = int(state["height"])
    key_height = height / len(OPTION_NAMES)
    key_x = COLUMNS + _PAD_WIDTH / 2
    key_ys = [(_PAD_ORDER.index(name) + 0.5) * key_height for name in OPTION_NAMES]
    corners = box("", -0.44 * _PAD_WIDTH, -0.46 * key_height, 0.44 * _PAD_WIDTH, 0.46 * key_height).points
    stack = Stack(height)
    sprites = []
    counts = []
    for frame, choice in enumerate([*choices, None]):
        lit_key = (0, 0, 0, _NOTHING) if choice is None else (key_x, key_ys[choice], 0, _LIT_KEY)
        sprites.append([lit_key, *((*cell, 0, state["piece"]) for cell in _piece_cells(state))])
        counts.append((state["lines"], state["pieces"]))
        if choice is not None:
            world.play(choice)
            if state["pieces"] != counts[-1][1]:
                stack.update(state["board"].tolist(), frame)
    lines, pieces = np.array(counts, float).T
    label_drop = 0.2 * key_height
    return Film(
        size=(COLUMNS + _PAD_WIDTH, height),
        frames_per_second=DECISIONS_PER_SECOND,
        legend=_LEGEND,
        background="#000000",
        backdrop=[box(FLOOR_COLOUR, 0, 0, COLUMNS, height)],
        looks=[*CELL_LOOKS, [Shape("#7fb0ff", [*corners, corners[0]], 0.15)], []],
        sprites=np.array(sprites, float),
        counters={"lines": lines, "pieces": pieces},
        markers=[Marker(key_x, y + label_drop, 0, _NOTHING, key_x, y + label_drop) for y in key_ys] * len(choices),
        items=stack.items(len(sprites)),
        captions=[Caption(name, key_x, y - label_drop) for name, y in zip(OPTION_NAMES, key_ys, strict=True)],
        deaths=[Death(len(choices), *_piece_cells(state)[0])],
        glides=False,
    )
