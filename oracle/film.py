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


class Film(NamedTuple):
    """Frame `n` is the game at time `n`. Angles are in degrees, clockwise from the x axis; y grows downward."""

    size: Point
    frames_per_second: float
    background: str
    backdrop: Sequence[Shape]
    looks: Sequence[Sequence[Shape]]  # each drawn about (0, 0), facing along x
    items: Sequence[Item]
    sprites: NDArray[np.float64]  # (frames, sprites, 4): x, y, angle, look
    counters: Mapping[str, NDArray[np.float64]]  # (frames,) each
    markers: NDArray[np.float64]  # (options of all decisions, 3): where each option points from, and its angle
    glides: bool = True  # whether a sprite moves smoothly from one frame to the next


def box(colour: str, left: float, top: float, right: float, bottom: float) -> Shape:
    left, top, right, bottom = (round(edge, 2) for edge in (left, top, right, bottom))
    return Shape(colour, [(left, top), (right, top), (right, bottom), (left, bottom)])


def arc(radius: float, start: float, end: float, steps: int = 16) -> list[Point]:
    angles = np.radians(np.linspace(start, end, steps + 1)).tolist()
    return [(round(radius * math.cos(angle), 3), round(radius * math.sin(angle), 3)) for angle in angles]
