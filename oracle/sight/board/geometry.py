"""Measures the board as it stands: the ways through its free cells, and the places where a shape can rest."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oracle.sight.board.cells import Cells, Grid

Shape = tuple[tuple[int, int], ...]  # columns and rows, from the top left corner of its box


class Way(NamedTuple):
    """What lies beyond a first step in one direction."""

    rings: list[Cells]  # the free cells that are 1 step from the player, 2 steps, and so on
    room: Cells  # all of those

    def steps_to(self, target: Cells) -> int | None:
        if not self.room & target:
            return None
        return next(steps for steps, ring in enumerate(self.rings, 1) if ring & target)


def ways(grid: Grid, player: Cells, free: Cells) -> list[Way]:
    """One for each direction."""
    all_rings = (list(grid.rings(step, free)) for step in grid.steps(player))
    return [Way(rings, sum(rings)) for rings in all_rings]


class Rest(NamedTuple):
    """Where a shape stops if it goes straight down."""

    column: float  # of its centre
    row: float
    turns: int  # quarter turns clockwise from the shape as it is
    side_contacts: int  # its cells' sides that touch terrain or the board's edge
    end_contacts: int  # likewise, their tops and bottoms
    gaps: int  # free cells that it covers
    shafts: int  # how many more free cells are then hemmed in on both sides, and open above
    full_rows: int  # that it leaves with no free cell


def shape_of(grid: Grid, cells: Cells) -> Shape:
    left, top, _, _ = grid.box(cells)
    return tuple(sorted((column - left, row - top) for column, row in grid.places(cells)))


@lru_cache(maxsize=256)
def _turned_shapes(shape: Shape) -> tuple[Shape, ...]:
    """Each different one once."""
    shapes: list[Shape] = []
    while shape not in shapes:
        shapes.append(shape)
        bottom = max(row for _, row in shape)
        shape = tuple(sorted((bottom - row, column) for column, row in shape))
    return tuple(shapes)


def _hemmed_in(free: Cells) -> Cells:
    return free & ~(free << 1) & ~(free >> 1)


def _below(grid: Grid, cells: Cells, free: Cells) -> Cells:
    """The free cells that lie straight under these, down to the first that is not."""
    found = 0
    while cells := cells << grid.stride & free:
        found |= cells
    return found


def rests(grid: Grid, player: Cells, free: Cells) -> Iterator[Rest]:
    """For each turn of the player's shape and each column, from the player's own height. `free` includes its cells."""
    _, top, _, _ = grid.box(player)
    stride = grid.stride
    blocked = grid.everything & ~free
    row_cells = (1 << grid.columns) - 1 << 1
    is_open = _below(grid, row_cells, free)
    shafts = (_hemmed_in(free) & is_open).bit_count()
    for turns, shape in enumerate(_turned_shapes(shape_of(grid, player))):
        width, height = (max(edges) + 1 for edges in zip(*shape, strict=True))
        first = sum(grid.at(column, top + row) for column, row in shape)
        for left in range(grid.columns - width + 1 if top + height <= grid.rows else 0):
            cells = first << left
            if cells & blocked:
                continue
            row = top
            while not cells << stride & blocked:
                cells <<= stride
                row += 1
            up, down, leftward, rightward = ((step & blocked).bit_count() for step in grid.steps(cells))
            left_free = free & ~cells
            covered = _below(grid, cells, left_free)
            yield Rest(
                left + (width - 1) / 2,
                row + (height - 1) / 2,
                turns,
                leftward + rightward,
                up + down,
                covered.bit_count(),
                (_hemmed_in(left_free) & is_open & ~covered).bit_count() - shafts,
                sum(not left_free >> stride * (each + 1) & row_cells for each in range(row, row + height)),
            )
