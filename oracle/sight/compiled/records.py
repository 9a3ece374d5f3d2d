"""The records that pass between sight's steps. Places are in pixels, from the top left corner."""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined

Records = NDArray[np.void]
Bytes = NDArray[np.uint8]

MOST_THINGS = 128  # in a frame; past that the largest are kept

# A colour's code is the top five bits of its red, green and blue.
COLOUR_CODES = 1 << 15


class Role(IntEnum):
    """What a colour draws."""

    BACKDROP = 0  # scenery that things pass in front of
    TERRAIN = 1  # scenery that they do not
    SPRITE = 2  # this and each higher number is a group of colours that are drawn together


# A look is red, green, blue, width and height, in units in which 1 is a clear difference.
LOOK_SIZE = 5
COLOUR_SIZE = 3
_COLOUR_UNIT = 96.0

# Right and bottom are one past the last pixel.
BOX = [(name, np.float64) for name in ("left", "top", "right", "bottom")]
# How the pixels lie in the box, which tells where a thing points. Each is from -1 to 1.
POSE = [(name, np.float64) for name in ("lean_x", "lean_y", "slant", "stretch")]
# What a finder reports.
THING = np.dtype([*BOX, *POSE, ("look", np.float64, (LOOK_SIZE,)), ("kind", np.int64), ("group", np.int64)])
# A place where things of one group of colours are a score panel's.
PANEL = np.dtype([*BOX, ("group", np.float64)])
# How far the view has moved since the last decision.
SCROLL = np.dtype([("x", np.int64), ("y", np.int64)])


def field_count(record: np.dtype) -> int:
    return len(record.names or ())


@inlined
def colour_code(red: Any, green: Any, blue: Any) -> Any:
    return (np.uint16(red) >> 3) << 10 | (np.uint16(green) >> 3) << 5 | np.uint16(blue) >> 3


@inlined
def set_look(thing: Any, red: float, green: float, blue: float) -> None:
    """From the thing's box, and its mean colour."""
    parts = (
        red / _COLOUR_UNIT,
        green / _COLOUR_UNIT,
        blue / _COLOUR_UNIT,
        math.log1p(width(thing)),
        math.log1p(height(thing)),
    )
    for index in range(LOOK_SIZE):
        thing.look[index] = parts[index]


@inlined
def look_distance(one: Any, other: Any) -> float:
    distance = 0.0
    for index in range(LOOK_SIZE):
        distance += abs(one[index] - other[index])
    return distance


@inlined
def nearest_look(look: Any, looks: Any) -> tuple[int, float]:
    """Its row in `looks`, and how far off it is."""
    nearest = 0
    least = math.inf
    for row in range(len(looks)):
        distance = look_distance(look, looks[row])
        if distance < least:
            nearest = row
            least = distance
    return nearest, least


@inlined
def width(box: Any) -> float:
    return box.right - box.left


@inlined
def height(box: Any) -> float:
    return box.bottom - box.top


@inlined
def centre_x(box: Any) -> float:
    return (box.left + box.right) / 2


@inlined
def centre_y(box: Any) -> float:
    return (box.top + box.bottom) / 2
