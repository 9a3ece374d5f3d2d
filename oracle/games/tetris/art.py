"""Draws a game of Tetris: one frame a piece, shown where it lands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.film import Film, Item, Marker, Point, Shape, box
from oracle.games.tetris.pieces import COLUMNS, SHAPES, TURNS

_LEGEND = (
    "The coloured piece is shown where the player drops it, and dots show where another option would put it."
    " The option r1c7 turns the piece clockwise once and drops it with its left edge in column 7, counted from 0."
)
_PIECES_PER_SECOND = 4
PIECE_COLOURS = ("#3fd0e0", "#f2d23c", "#b46be0", "#5bd161", "#ef5b5b", "#5b86ef", "#f29a3c")
SETTLED_COLOUR = "#7c869c"
FLOOR_COLOUR = "#171b28"
_CELLS_A_PIECE = 4
_MARGIN = 1.5  # above the board, for the options' labels


def cells(columns: Sequence[int], left: float, bottom: float) -> list[Point]:
    """The centres of the filled cells. Bit 0 of a column is its lowest row."""
    return [
        (left + across + 0.5, bottom - up - 0.5)
        for across, bits in enumerate(columns)
        for up in range(bits.bit_length())
        if bits >> up & 1
    ]


CELL_LOOKS = [[box(colour, -0.46, -0.46, 0.46, 0.46)] for colour in (*PIECE_COLOURS, SETTLED_COLOUR)]
# After the cells come nothing, and then each turn of each piece in dots.
_SETTLED, _NOTHING, _FIRST_DOTTED = range(len(PIECE_COLOURS), len(PIECE_COLOURS) + 3)
_LOOKS = [
    *CELL_LOOKS,
    [],
    *([Shape("#ffffff", [cell], 0.34) for cell in cells(shape["bits"].tolist(), 0, 0)] for shape in SHAPES.flat),
]


class Stack:
    """Follows the settled cells from frame to frame."""

    def __init__(self, floor: float) -> None:
        self._floor = floor
        self._filled_since: dict[Point, int] = {}
        self._gone: list[Item] = []

    def update(self, board: Sequence[int], frame: int) -> None:
        """Give the board that follows this frame."""
        filled = cells(board, 0, self._floor)
        since = self._filled_since
        self._gone += [Item(*cell, _SETTLED, since[cell], frame) for cell in sorted(since.keys() - filled)]
        self._filled_since = {cell: since.get(cell, frame + 1) for cell in filled}

    def items(self, frames: int) -> list[Item]:
        return self._gone + [Item(*cell, _SETTLED, first, frames) for cell, first in self._filled_since.items()]


def _marker(piece: int, turn: int, left: int, bottom: float) -> Marker:
    shape = SHAPES[piece, turn]
    look = _FIRST_DOTTED + piece * TURNS + turn
    return Marker(left, bottom, 0, look, left + shape["width"] / 2, bottom - shape["height"] - 0.6)


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    state = world.state[0]
    floor = _MARGIN + int(state["height"])
    frames = len(choices) + 1
    sprites = np.full((frames, _CELLS_A_PIECE, 4), [0.0, 0, 0, _NOTHING])
    lines = np.zeros(frames)
    stack = Stack(floor)
    markers: list[Marker] = []
    for frame, choice in enumerate(choices):
        piece = int(state["piece"])
        places = state["places"][: state["count"]].tolist()
        markers += [_marker(piece, turn, left, floor - row) for turn, left, row in places]
        turn, left, row = places[choice]
        sprites[frame] = [(*cell, 0, piece) for cell in cells(SHAPES[piece, turn]["bits"].tolist(), left, floor - row)]
        lines[frame + 1] = lines[frame] + world.play(choice)
        stack.update(state["board"].tolist(), frame)
    return Film(
        size=(COLUMNS, floor),
        frames_per_second=_PIECES_PER_SECOND,
        legend=_LEGEND,
        background="#000000",
        backdrop=[box(FLOOR_COLOUR, 0, _MARGIN, COLUMNS, floor)],
        looks=_LOOKS,
        sprites=sprites,
        counters={"lines": lines, "pieces": np.arange(frames, dtype=float)},
        markers=markers,
        items=stack.items(frames),
        marks_every_option=False,
        glides=False,
    )
