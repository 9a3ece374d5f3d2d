"""What has been learnt of a board: where its cells lie, and what each colour is."""

from enum import Enum
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture

MOST_CELLS = 64  # along a side
MOST_COLOURS = 16
SMALLEST_CELL = 3  # pixels
LARGEST_PIECE = 6  # cells

_PROBES = (0.3, 0.5, 0.7)  # where a cell is looked at, along each side

_Byte = Annotated[int, msgspec.Meta(ge=0, le=255)]


class Role(Enum):
    FLOOR = "floor"
    TERRAIN = "terrain"
    SPRITE = "sprite"  # a colour that only a few cells have at a time
    PLAYER = "player"


class Motion(Enum):
    WALKS = "walks"  # it is one cell, which goes all four ways
    FALLS = "falls"
    OTHER = "other"


class Axis(msgspec.Struct, frozen=True):
    """The columns or the rows, in pixels."""

    start: float
    pitch: Annotated[float, msgspec.Meta(ge=SMALLEST_CELL)]
    count: Annotated[int, msgspec.Meta(ge=1, le=MOST_CELLS)]

    def edge(self, cell: float) -> float:
        return self.start + cell * self.pitch

    def probes(self) -> NDArray[np.intp]:
        return np.floor(self.start + (np.arange(self.count)[:, None] + _PROBES) * self.pitch).astype(np.intp).ravel()


class Board(msgspec.Struct, frozen=True):
    columns: Axis
    rows: Axis
    colours: Annotated[tuple[tuple[_Byte, _Byte, _Byte], ...], msgspec.Meta(min_length=1, max_length=MOST_COLOURS)]
    roles: tuple[Role, ...]  # of each colour. If none is the player's, it is the part of the terrain that last moved
    motion: Motion  # the player's
    piece_size: Annotated[int, msgspec.Meta(ge=1, le=LARGEST_PIECE)]  # the player's usual number of cells

    def having(self, role: Role) -> list[int]:
        return [colour for colour, each in enumerate(self.roles) if each is role]

    @property
    def kind_count(self) -> int:
        """The player's kind, one for each sprite's colour, and one for the places where a falling player can rest."""
        return 1 + len(self.having(Role.SPRITE)) + (self.motion is Motion.FALLS)

    def fits(self, size: tuple[int, int]) -> bool:
        axes = zip((self.rows, self.columns), size, strict=True)
        is_inside = all(
            axis.edge(_PROBES[0]) >= 0 and axis.edge(axis.count - 1 + _PROBES[-1]) < end for axis, end in axes
        )
        return is_inside and len(self.roles) == len(self.colours)


class CellReader:
    def __init__(self, columns: Axis, rows: Axis) -> None:
        self._columns = columns.probes()
        self._rows = rows.probes()
        self._shape = (rows.count, len(_PROBES), columns.count, len(_PROBES), 3)

    def colours(self, frame: Picture) -> NDArray[np.int16]:
        """The mean colour about each cell's centre: (rows, columns, 3)."""
        probed = frame.take(self._rows, 0).take(self._columns, 1).reshape(self._shape)
        return probed.sum(1, np.int16).sum(2, np.int16) // len(_PROBES) ** 2


def nearest_colours(colours: NDArray[np.int16], palette: NDArray[np.int16]) -> NDArray[np.intp]:
    """For colours (..., 3), each one's row of the palette."""
    known = palette.astype(np.float32)
    return ((known**2).sum(1) - 2 * (colours.astype(np.float32) @ known.T)).argmin(-1)
