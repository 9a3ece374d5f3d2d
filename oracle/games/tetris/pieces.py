"""The seven pieces, and every way to drop one."""

from string import digits

import numpy as np

COLUMNS = 10
TURNS = 4
NAMES = "IOTSZJL"
_DRAWINGS = ("####", "##/##", ".#./###", ".##/##.", "##./.##", "#../###", "..#/###")

# "r1c7" turns the piece clockwise once, and drops it with its left edge in column 7.
OPTION_NAMES = tuple(f"r{turn}c{column}" for turn in range(TURNS) for column in digits)

# A turn that repeats an earlier one has width 0. Bit 0 of a column is its lowest row.
SHAPE = np.dtype([("width", np.int64), ("height", np.int64), ("bits", np.int64, 4), ("bottom", np.int64, 4)])


def _shapes() -> np.ndarray:
    shapes = np.zeros((len(NAMES), TURNS), SHAPE)
    for piece, drawing in enumerate(_DRAWINGS):
        cells = np.array([list(row) for row in drawing.split("/")]) == "#"
        seen = []
        for turn in range(TURNS):
            upright = np.rot90(cells, -turn)[::-1]
            if upright.tolist() not in seen:
                seen.append(upright.tolist())
                height, width = upright.shape
                shape = shapes[piece, turn]
                shape["width"], shape["height"] = width, height
                shape["bits"][:width] = (1 << np.arange(height)) @ upright
                shape["bottom"][:width] = upright.argmax(0)
    return shapes


SHAPES = _shapes()  # (pieces, turns)
