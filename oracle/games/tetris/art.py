"""Draws a game of Tetris: one frame a piece, shown where it lands."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.film import Film, Item, Shape, box
from oracle.games.tetris.pieces import COLUMNS, SHAPES

_PIECE_COLOURS = ("#3fd0e0", "#f2d23c", "#b46be0", "#5bd161", "#ef5b5b", "#5b86ef", "#f29a3c")
_SETTLED, _NOTHING = len(_PIECE_COLOURS), len(_PIECE_COLOURS) + 1
_LOOKS = [[box(colour, -0.46, -0.46, 0.46, 0.46)] for colour in (*_PIECE_COLOURS, "#7c869c")]
_MARGIN = 1.5  # above the board, for the options' arrows


def _cells(columns: Sequence[int], left: int, row: int, height: int) -> list[tuple[float, float]]:
    return [
        (left + across + 0.5, _MARGIN + height - row - up - 0.5)
        for across, bits in enumerate(columns)
        for up in range(bits.bit_length())
        if bits >> up & 1
    ]


def film(world: Any, seed: int, choices: Sequence[int]) -> Film:
    world.start(seed)
    state, frames = world.state[0], len(choices) + 1
    height, since, items, markers = int(state["height"]), dict[tuple[float, float], int](), [], []
    sprites, lines = np.full((frames, 4, 4), [0.0, 0, 0, _NOTHING]), np.zeros(frames)
    for frame, choice in enumerate(choices):
        piece, places = int(state["piece"]), state["places"][: state["count"]].tolist()
        for turn, left, row in places:
            shape = SHAPES[piece, turn]
            markers.append((left + shape["width"] / 2, _MARGIN + height - row - shape["height"] - 0.1, 270))
        turn, left, row = places[choice]
        sprites[frame, :, :2] = _cells(SHAPES[piece, turn]["bits"].tolist(), left, row, height)
        sprites[frame, :, 3] = piece
        lines[frame + 1] = lines[frame] + world.play(choice)
        filled = _cells(state["board"].tolist(), 0, 0, height)
        items += [Item(*cell, _SETTLED, since[cell], frame) for cell in sorted(since.keys() - filled)]
        since = {cell: since.get(cell, frame + 1) for cell in filled}
    items += [Item(*cell, _SETTLED, first, frames) for cell, first in since.items()]
    backdrop: list[Shape] = [box("#171b28", 0, _MARGIN, COLUMNS, _MARGIN + height)]
    counters = {"lines": lines, "pieces": np.arange(frames, dtype=float)}
    size = (COLUMNS, height + _MARGIN)
    return Film(size, 4, "#000000", backdrop, [*_LOOKS, []], items, sprites, counters, np.array(markers), glides=False)
