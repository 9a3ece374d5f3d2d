"""Tiles and directions. A tile is numbered `y * COLUMNS + x`."""

import numpy as np

from oracle.jit.compiler import inlined
from oracle.jit.rounding import round_down

COLUMNS, ROWS = 28, 31
TILES = COLUMNS * ROWS
EPS = 1e-6

UP, LEFT, DOWN, RIGHT = range(4)
BACK = 4  # an option, though no direction
NONE = -1
OPTION_NAMES = ("up", "left", "down", "right", "back")

# What every maze has in the same place.
TUNNEL_ROW = 14
TUNNEL_LENGTH = 6  # at each side
HOUSE = ("###--###", "#      #", "#      #", "#      #", "########")
HOUSE_LEFT, HOUSE_TOP = 10, 12
HOUSE_Y = 14.0  # where a ghost waits
DOOR_X, DOOR_Y = 13.5, 11.0  # just outside the door, between these two tiles:
DOOR_TILES = (11 * COLUMNS + 13, 11 * COLUMNS + 14)
START_X, START_Y = 13.5, 23.0
START_TILES = (23 * COLUMNS + 13, 23 * COLUMNS + 14)

# A set of directions or options has one bit for each. These give its size, and its members in order.
_SIZES = np.array([exits.bit_count() for exits in range(16)])
_MEMBERS = np.array([sorted(range(BACK + 1), key=lambda each: not exits >> each & 1) for exits in range(32)])


@inlined
def step_x(direction: int) -> int:
    return (direction & 1) * (direction - 2)


@inlined
def step_y(direction: int) -> int:
    return (~direction & 1) * (direction - 1)


@inlined
def opposite(direction: int) -> int:
    return direction ^ 2


@inlined
def round_half_up(value: float) -> int:
    """As JavaScript's Math.round does."""
    return round_down(value + 0.5)


@inlined
def round1(value: float) -> float:
    return round_half_up(value * 10) / 10


@inlined
def tile_at(x: int, y: int) -> int:
    """`x` may be one column outside the grid."""
    return y * COLUMNS + (x + COLUMNS if x < 0 else x - COLUMNS if x >= COLUMNS else x)


@inlined
def in_tunnel(tile: int) -> bool:
    x = tile - TUNNEL_ROW * COLUMNS
    return 0 <= x < TUNNEL_LENGTH or COLUMNS - TUNNEL_LENGTH <= x < COLUMNS


@inlined
def has(exits: int, direction: int) -> bool:
    return exits >> direction & 1 != 0


@inlined
def size(exits: int) -> int:
    return _SIZES[exits & 15]


@inlined
def onward(exits: int, heading: int) -> int:
    """The exits other than the way back."""
    return exits & ~(1 << opposite(heading))


@inlined
def nth(exits: int, index: int) -> int:
    return _MEMBERS[np.uint64(exits), np.uint64(index)]
