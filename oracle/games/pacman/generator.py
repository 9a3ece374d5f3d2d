"""Makes mazes to practise on.

A few whole rows and columns of corridor cut the maze's left half into *cells* of wall. Neighbouring cells are then
joined into *blocks*, which closes the corridor between them, and the half is mirrored. What stays open is the blocks'
outlines, so there is no dead end. No block is large enough to enclose another, so every corridor can be reached.
"""

from random import Random

import numpy as np
from numpy.typing import NDArray

from oracle.games.pacman.grid import (
    COLUMNS,
    HOUSE,
    HOUSE_LEFT,
    HOUSE_TOP,
    ROWS,
    START_TILES,
    START_Y,
    TUNNEL_LENGTH,
    TUNNEL_ROW,
)

# Column 9 and rows 11 and 17 run round the ghost house. Row 14 is the tunnel's, and row 23 the start's.
CORRIDOR_COLUMNS = ((1, 6, 9, 12), (1, 3, 6, 9, 12), (1, 4, 6, 9, 12), (1, 4, 7, 9, 12), (1, 3, 6, 9, 11))
CORRIDOR_ROWS = tuple((1, *upper, 11, 14, 17, 20, 23, 26, 29) for upper in ((4, 7), (4, 8), (5, 8), (3, 6, 9)))
_MOST_CELLS = (3, 4)  # in a block; five could enclose a cell, with their mirror image
_NOTCH_CHANCE = 0.5
_POWER_COLUMNS = 5  # power pellets lie this near the side
_HALF = COLUMNS // 2
_HOUSE_BOTTOM = HOUSE_TOP + len(HOUSE)
_ABOVE_TUNNEL, _BELOW_TUNNEL, _HOUSE_BLOCK = -1, -2, -3  # the fixed blocks; the others count from 0

Blocks = NDArray[np.int64]  # (rows + 1, columns + 1): each cell's block. The outer wall's cells are included


def _fixed_blocks(rows: tuple[int, ...], columns: tuple[int, ...]) -> Blocks:
    """The outer wall, in two parts with the tunnel between them, and the house. Each other cell is a block."""
    top, left = np.meshgrid((-1, *rows), (-1, *columns), indexing="ij")  # the corridors above and left of each cell
    beside_house = (top >= HOUSE_TOP - 1) & (top < _HOUSE_BOTTOM)
    outer = (top < 0) | (top == rows[-1]) | (left < 0) | (beside_house & (left < TUNNEL_LENGTH))
    blocks = np.arange(top.size).reshape(top.shape)
    blocks[outer] = np.where(top[outer] < TUNNEL_ROW, _ABOVE_TUNNEL, _BELOW_TUNNEL)
    blocks[beside_house & (left >= HOUSE_LEFT - 1)] = _HOUSE_BLOCK
    return blocks


def _add_notches(blocks: Blocks, random: Random) -> None:
    """Join a few cells to the outer wall. No two of them touch, so they cut nothing off."""
    top_middle = (1, -1, _ABOVE_TUNNEL)
    bottom_middle = (-2, -1, _BELOW_TUNNEL)
    upper_side = (2, 1, _ABOVE_TUNNEL)
    lower_side = (random.choice((-3, -4)), 1, _BELOW_TUNNEL)
    for row, column, wall in (top_middle, bottom_middle, upper_side, lower_side):
        if random.random() < _NOTCH_CHANCE:
            blocks[row, column] = wall


def _join_cells(blocks: Blocks, start_row: int, random: Random) -> None:
    """Join neighbours in a random order, but never the middle cells of `start_row` and the next, round the start."""
    most_cells = random.choice(_MOST_CELLS)
    cells = np.argwhere(blocks >= 0).tolist()
    pairs = [((row, column), (row + 1, column)) for row, column in cells]
    pairs += [((row, column), (row, column - 1)) for row, column in cells]
    random.shuffle(pairs)
    for cell, neighbour in pairs:
        joined = (blocks == blocks[cell]) | (blocks == blocks[neighbour])
        covers_start = joined[start_row, -1] and joined[start_row + 1, -1]
        if blocks[neighbour] >= 0 and np.count_nonzero(joined) <= most_cells and not covers_start:
            blocks[joined] = blocks[cell]


def _open_tiles(blocks: Blocks, rows: tuple[int, ...], columns: tuple[int, ...]) -> NDArray[np.bool_]:
    """(ROWS, _HALF): a tile is wall if its four corners lie in one block."""
    corner_rows = np.searchsorted(rows, np.arange(ROWS + 1) - 0.5)
    corner_columns = np.searchsorted(columns, np.arange(_HALF + 1) - 0.5)
    corners = np.lib.stride_tricks.sliding_window_view(blocks[np.ix_(corner_rows, corner_columns)], (2, 2))
    return corners.min(axis=(2, 3)) != corners.max(axis=(2, 3))


def _furnish(is_open: NDArray[np.bool_], random: Random) -> NDArray[np.str_]:
    """The whole maze's characters. The tunnel, the start and the way round the house have no food."""
    half = np.where(is_open, ".", "#")
    y, x = np.indices(half.shape)
    near_house = (y >= HOUSE_TOP - 1) & (y <= _HOUSE_BOTTOM) & (x >= HOUSE_LEFT - 1)
    half[is_open & (near_house | (y == TUNNEL_ROW))] = " "
    for part in (y < HOUSE_TOP - 1, y > _HOUSE_BOTTOM):
        half.flat[random.choice(np.flatnonzero(is_open & part & (x < _POWER_COLUMNS)).tolist())] = "o"
    tiles = np.hstack([half, half[:, ::-1]])
    tiles.flat[list(START_TILES)] = " "
    tiles[HOUSE_TOP:_HOUSE_BOTTOM, HOUSE_LEFT : COLUMNS - HOUSE_LEFT] = [list(row) for row in HOUSE]
    return tiles


def generate_maze(seed: int) -> str:
    """The text of a maze file."""
    random = Random(seed)
    rows = random.choice(CORRIDOR_ROWS)
    columns = random.choice(CORRIDOR_COLUMNS)
    blocks = _fixed_blocks(rows, columns)
    _add_notches(blocks, random)
    _join_cells(blocks, rows.index(int(START_Y)), random)
    tiles = _furnish(_open_tiles(blocks, rows, columns), random)
    return "".join("".join(row) + "\n" for row in tiles.tolist())
