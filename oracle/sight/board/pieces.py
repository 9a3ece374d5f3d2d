"""Follows what moves on a board."""

from collections.abc import Sequence
from typing import NamedTuple

from oracle.sight.board.board import LARGEST_PIECE
from oracle.sight.board.cells import Cells, Grid, Place

LONGEST_STILL = 16  # decisions

_FARTHEST_MOVE = 2.0  # cells along either side; a piece that is further off is a new one


class Piece(NamedTuple):
    cells: Cells
    centre: Place
    heading: Place = (0.0, 0.0)  # its last move, however long ago
    still: int = 0  # decisions since then


def _distance(one: Place, other: Place) -> float:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


def followed(grid: Grid, cells: Cells, earlier: Sequence[Piece]) -> Piece:
    """These cells, as what the nearest of the `earlier` pieces has become."""
    for piece in earlier:
        if piece.cells == cells:
            return piece._replace(still=min(piece.still + 1, LONGEST_STILL))
    centre = grid.centre(cells)
    before = min((piece.centre for piece in earlier), key=lambda place: _distance(place, centre), default=centre)
    if _distance(before, centre) > _FARTHEST_MOVE:
        return Piece(cells, centre)
    return Piece(cells, centre, (centre[0] - before[0], centre[1] - before[1]))


def nearest_patch(grid: Grid, colours: Sequence[Cells], last: Piece | None) -> Cells:
    """Of the patches of these colours, the one that is nearest to where the player was. 0 if there is none."""
    patches = [patch for cells in colours for patch in grid.patches(cells)]
    if len(patches) > 1 and last:
        return min(patches, key=lambda patch: _distance(grid.centre(patch), last.centre))
    return patches[0] if patches else 0


def moving_part(grid: Grid, now: Sequence[Cells], before: Sequence[Cells], last: Cells, *, is_one_cell: bool) -> Cells:
    """The part of the terrain that last moved, where the player is drawn in the terrain's colours.

    `now` and `before` are each of those colours' cells, and `last` is what this gave before.
    """
    filled = sum(now)
    candidates = []
    for cells, earlier in zip(now, before, strict=True):
        new = cells & ~earlier
        # What has left some of its cells moves as a whole, and is not what it lands on.
        kept = last & cells if last & earlier & ~cells and not is_one_cell else 0
        for patch in grid.patches(new | kept):
            if patch & new:
                whole = sum(grid.rings(patch, filled))
                is_free = not is_one_cell and whole.bit_count() <= LARGEST_PIECE
                candidates.append(whole if is_free else patch)
    if not candidates:
        return last & filled
    # A piece that has just landed touches the terrain, and the next one does not.
    return min(candidates, key=lambda patch: (bool(grid.beside(patch) & filled & ~patch), patch & -patch))
