"""Sets of a board's cells, as the bits of an integer."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Cells = int
Place = tuple[float, float]  # a column and a row

DIRECTIONS = ("up", "down", "left", "right")


class Grid:
    """A border of one cell lies around the board, so that no step from inside it wraps around."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows = rows
        self.columns = columns
        self.stride = columns + 2
        self._padded = np.zeros((rows + 2, self.stride), bool)
        self.inside = self.of(np.ones((rows, columns), bool))
        self.everything = (1 << self._padded.size) - 1

    def of(self, mask: NDArray[np.bool_]) -> Cells:
        self._padded[1:-1, 1:-1] = mask
        return int.from_bytes(np.packbits(self._padded, bitorder="little").tobytes(), "little")

    def at(self, column: int, row: int) -> Cells:
        return 1 << (row + 1) * self.stride + column + 1

    def steps(self, cells: Cells) -> tuple[Cells, Cells, Cells, Cells]:
        """The cells, moved in each of the `DIRECTIONS`."""
        return cells >> self.stride, cells << self.stride, cells >> 1, cells << 1

    def beside(self, cells: Cells) -> Cells:
        return cells >> self.stride | cells << self.stride | cells >> 1 | cells << 1

    def rings(self, start: Cells, free: Cells) -> Iterator[Cells]:
        """The free cells that are 0 steps from `start`, then those that are 1 step away, and so on."""
        ring = start & free
        while ring:
            yield ring
            free ^= ring
            ring = self.beside(ring) & free

    def patches(self, cells: Cells) -> Iterator[Cells]:
        """Its connected parts, from the top down."""
        while cells:
            patch = sum(self.rings(cells & -cells, cells))
            yield patch
            cells ^= patch

    def places(self, cells: Cells) -> list[tuple[int, int]]:
        """Each one's column and row."""
        places = []
        while cells:
            row, column = divmod((cells & -cells).bit_length() - 1, self.stride)
            places.append((column - 1, row - 1))
            cells &= cells - 1
        return places

    def box(self, cells: Cells) -> tuple[int, int, int, int]:
        """Left, top, right and bottom. The last two are one past the cells."""
        columns, rows = zip(*self.places(cells), strict=True)
        return min(columns), rows[0], max(columns) + 1, rows[-1] + 1

    def centre(self, cells: Cells) -> Place:
        left, top, right, bottom = self.box(cells)
        return (left + right - 1) / 2, (top + bottom - 1) / 2
