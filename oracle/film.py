"""A game as pictures: plain shapes and where they are, frame by frame. A page or a GIF draws it knowing no rules."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]


class Shape(NamedTuple):
    """A filled polygon or, with a `width`, a line with round ends. So one point with a width is a disc."""

    colour: str
    points: Sequence[Point]
    width: float = 0.0


class Item(NamedTuple):
    """Something that stands still, and shows in frames `first` to `last`."""

    x: float
    y: float
    look: int
    first: int
    last: int


class Caption(NamedTuple):
    """Words that are part of the backdrop, centred on a point."""

    words: str
    x: float
    y: float


class Marker(NamedTuple):
    """What one option of one decision would do, and where its probability is printed."""

    x: float
    y: float
    angle: float
    look: int
    label_x: float
    label_y: float


class Death(NamedTuple):
    """The first frame after a life was lost, and where the player was."""

    frame: int
    x: float
    y: float


class Film(NamedTuple):
    """Frame `n` is the game at time `n`. Angles are in degrees, clockwise from the x axis; y grows downward."""

    size: Point
    frames_per_second: float
    legend: str  # says to a newcomer what is drawn
    background: str
    backdrop: Sequence[Shape]
    looks: Sequence[Sequence[Shape]]  # each drawn about (0, 0), facing along x
    sprites: NDArray[np.float64]  # (frames, sprites, 4): x, y, angle, look
    counters: Mapping[str, NDArray[np.float64]]  # (frames,) each; a GIF has room for the first two
    markers: Sequence[Marker]  # one for each option of each decision
    items: Sequence[Item] = ()
    captions: Sequence[Caption] = ()
    deaths: Sequence[Death] = ()  # one that follows no failed decision is not shown
    marks_every_option: bool = True  # or else only the chosen one, the search's favourite and their likely rivals
    glides: bool = True  # whether a sprite moves smoothly from one frame to the next


def box(colour: str, left: float, top: float, right: float, bottom: float) -> Shape:
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return Shape(colour, [(round(x, 2), round(y, 2)) for x, y in corners])


def arc(radius: float, start: float, end: float, steps: int = 16) -> list[Point]:
    angles = np.radians(np.linspace(start, end, steps + 1)).tolist()
    return [(round(radius * math.cos(angle), 3), round(radius * math.sin(angle), 3)) for angle in angles]


def placed(points: Sequence[Point], x: float, y: float, angle: float = 0) -> list[Point]:
    """The points, turned about (0, 0) and then moved to (x, y)."""
    cos = math.cos(math.radians(angle))
    sin = math.sin(math.radians(angle))
    return [
        (round(x + along * cos - across * sin, 3), round(y + along * sin + across * cos, 3)) for along, across in points
    ]


def arrowhead(colour: str, start: float, length: float) -> Shape:
    """A triangle that points along x."""
    return Shape(colour, [(start + length, 0), (start, 0.62 * length), (start, -0.62 * length)])
