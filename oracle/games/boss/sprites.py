"""The game's sprites, painted from shapes. Each fills the box that labels it, and faces right."""

import colorsys
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from oracle.contract import Picture
from oracle.games.boss.state import BALL_SIDE, KIND_HEIGHTS, KIND_WIDTHS, Kind

POSES = 4  # of each animation

_FINE = 3  # a sprite is painted so many times too large and then reduced, which smooths its edges
_INK = "#1d1226"

Colour = str | tuple[int, ...]
Point = tuple[float, float]


def hue(turn: float, saturation: float = 0.8, value: float = 1.0) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(turn % 1, saturation, value))


class _Canvas:
    """Places are shares of the sprite's width and height."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _FINE, height * _FINE))
        self._pen = ImageDraw.Draw(self._image)

    @classmethod
    def of(cls, kind: Kind) -> "_Canvas":
        return cls(KIND_WIDTHS[kind], KIND_HEIGHTS[kind])

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [(x * (self._image.width - 1), y * (self._image.height - 1)) for x, y in points]

    def oval(self, colour: Colour, x: float, y: float, across: float, down: float, *, inked: bool = False) -> None:
        corners = self._pixels([(x - across, y - down), (x + across, y + down)])
        self._pen.ellipse(corners, colour, _INK if inked else None, _FINE)

    def shape(self, colour: Colour, *points: Point, inked: bool = False) -> None:
        self._pen.polygon(self._pixels(points), colour, _INK if inked else None, _FINE - 1)

    def box(self, colour: Colour, left: float, top: float, right: float, bottom: float, *, inked: bool = False) -> None:
        self.shape(colour, (left, top), (right, top), (right, bottom), (left, bottom), inked=inked)

    def star(self, colour: Colour, rays: int, inner: float, turn: float, *, inked: bool = False) -> None:
        angles = [2 * math.pi * (turn + step / 2) / rays for step in range(2 * rays)]
        reaches = [0.5, inner] * rays
        points = [(0.5 + r * math.cos(a), 0.5 + r * math.sin(a)) for a, r in zip(angles, reaches, strict=True)]
        self.shape(colour, *points, inked=inked)

    def finish(self) -> Picture:
        """(height, width, 4): red, green, blue and opacity."""
        return np.asarray(self._image.reduce(_FINE))


def _swing(pose: int) -> float:
    return math.sin(2 * math.pi * pose / POSES)


def player(stride: float, pose: int) -> Picture:
    """A lamplighter in a pointed hat. `stride` is how far apart its feet are, from -1 to 1."""
    canvas = _Canvas.of(Kind.PLAYER)
    for side in (-1, 1):
        canvas.oval("#7a3b1d", 0.5 + side * (0.1 + 0.2 * stride), 0.92, 0.19, 0.08, inked=True)
    canvas.shape("#e8384f", (0.5, 0.45), (0, 0.5 + 0.1 * _swing(pose)), (0.05, 0.68), inked=True)
    canvas.shape("#1f9e9a", (0.32, 0.48), (0.68, 0.48), (0.82, 0.87), (0.18, 0.87), inked=True)
    canvas.box("#ffd23f", 0.26, 0.68, 0.74, 0.74)
    canvas.oval("#ffd9b0", 0.52, 0.38, 0.27, 0.15, inked=True)
    canvas.oval(_INK, 0.64, 0.39, 0.05, 0.04)
    canvas.shape("#3949c9", (0.08, 0.3), (0.42 - 0.1 * _swing(pose), 0), (0.92, 0.3), inked=True)
    canvas.oval(hue(0.14, 0.3 + 0.15 * pose), 0.86, 0.6, 0.14, 0.09, inked=True)
    return canvas.finish()


def _armour(phase: int, value: float) -> tuple[int, ...]:
    return hue((0.07, 0.45, 0.93)[phase], 0.65, value)


def boss(phase: int, pose: int) -> Picture:
    """A walking stove, whose metal changes with its phase."""
    canvas = _Canvas.of(Kind.BOSS)
    sway = 0.02 * _swing(pose)
    for x in (0.24, 0.76):
        canvas.oval(_armour(phase, 0.4), x + sway, 0.92, 0.17, 0.08, inked=True)
    canvas.box(_armour(phase, 0.45), 0.39, 0.04, 0.61, 0.24, inked=True)
    canvas.box(_armour(phase, 0.7), 0.33, 0, 0.67, 0.07, inked=True)
    for step in range(5):
        shade = _armour(phase, 0.5 + 0.09 * step)
        canvas.oval(shade, 0.5 + 0.015 * step, 0.55 - 0.015 * step, 0.45 - 0.05 * step, 0.38 - 0.045 * step + sway)
    for rivet in range(12):
        angle = 2 * math.pi * rivet / 12
        canvas.oval(hue(rivet / 12, 0.5), 0.5 + 0.39 * math.cos(angle), 0.55 + 0.33 * math.sin(angle), 0.025, 0.022)
    canvas.oval(_armour(phase, 0.55), 0.1, 0.6 + 3 * sway, 0.1, 0.13, inked=True)
    canvas.box(_armour(phase, 0.35), 0.8, 0.25, 1, 0.4, inked=True)
    canvas.oval(hue(0.02 + 0.035 * pose, 0.9), 0.57, 0.67, 0.23, 0.13, inked=True)
    for bar in range(4):
        canvas.box(_INK, 0.42 + 0.09 * bar, 0.56, 0.44 + 0.09 * bar, 0.78)
    for x in (0.46, 0.68):
        canvas.oval("#fffbe0", x, 0.39, 0.08, 0.07, inked=True)
        canvas.oval(hue(0.6 + 0.2 * phase), x + 0.025, 0.4 + sway, 0.035, 0.035)
    return canvas.finish()


def ball(phase: int, pose: int) -> Picture:
    canvas = _Canvas(BALL_SIDE, BALL_SIDE)
    canvas.star("#d8d2c4", 10, 0.38, pose / POSES, inked=True)
    canvas.oval(_armour(phase, 0.75), 0.5, 0.5, 0.39, 0.39, inked=True)
    angle = 2 * math.pi * pose / POSES
    for side, colour in ((1, "#fffbe0"), (-1, "#ff8c1a")):
        x = 0.5 + side * 0.18 * math.cos(angle)
        canvas.oval(colour, x, 0.5 + side * 0.18 * math.sin(angle), 0.12, 0.12, inked=True)
    return canvas.finish()


def bolt(colour: float, pose: int) -> Picture:
    canvas = _Canvas.of(Kind.BOLT)
    canvas.oval(_INK, 0.5, 0.5, 0.5, 0.5)
    canvas.star(hue(colour), 6, 0.27, pose / POSES)
    canvas.oval("#ffffff", 0.5, 0.5, 0.17 + 0.04 * _swing(pose), 0.17 + 0.04 * _swing(pose))
    return canvas.finish()


def bomb(colour: float, pose: int) -> Picture:
    canvas = _Canvas.of(Kind.BOMB)
    canvas.oval(hue(colour, 0.6, 0.35), 0.5, 0.5, 0.5, 0.5, inked=True)
    canvas.star(hue(colour + 0.4, 0.7), 3, 0.1, pose / POSES)
    canvas.oval("#f4f0ff", 0.34, 0.3, 0.09, 0.09)
    return canvas.finish()


def wave(colour: float, pose: int) -> Picture:
    canvas = _Canvas.of(Kind.WAVE)
    for layer in range(3):
        inset = 0.15 * layer
        peaks = [(0.2, 0.5 + 0.1 * _swing(pose)), (0.35, 0.7), (0.5, 0.25), (0.62, 0.5), (0.85 + 0.1 * _swing(pose), 0)]
        flame = [(inset + x * (1 - 1.6 * inset), 1 - (1 - y) * (1 - 2 * inset)) for x, y in [(0, 1), *peaks, (1, 1)]]
        canvas.shape(hue(colour + 0.06 * layer, 0.95 - 0.35 * layer), *flame, inked=layer == 0)
    return canvas.finish()


def minion(colour: float, pose: int) -> Picture:
    """A lump of coal on legs."""
    canvas = _Canvas.of(Kind.MINION)
    for leg in range(4):
        x = 0.14 + 0.24 * leg
        canvas.shape(_INK, (x - 0.08, 0.6), (x + 0.08, 0.6), (x + 0.12 * _swing(pose + 2 * leg), 1))
    for x in (0.25, 0.5):
        canvas.shape("#f1e3c8", (x - 0.1, 0.3), (x, 0), (x + 0.1, 0.3), inked=True)
    canvas.oval(hue(colour, 0.7, 0.7), 0.5, 0.5, 0.5, 0.3, inked=True)
    canvas.oval(hue(colour + 0.2, 0.6), 0.32, 0.48, 0.14, 0.12)
    canvas.oval("#ffffff", 0.76, 0.44, 0.14, 0.16, inked=True)
    return canvas.finish()


def warning(colour: float, pose: int) -> Picture:
    canvas = _Canvas.of(Kind.WARNING)
    canvas.shape(hue(colour, 0.85 - 0.2 * pose), (0.5, 0), (1, 1), (0, 1), inked=True)
    canvas.box(_INK, 0.44, 0.35, 0.56, 0.68)
    canvas.box(_INK, 0.44, 0.76, 0.56, 0.87)
    return canvas.finish()


def spark(pose: int) -> Picture:
    canvas = _Canvas(14, 6)
    canvas.shape(hue(0.1 + 0.03 * pose), (0, 0.5), (0.7, 0), (1, 0.5), (0.7, 1))
    canvas.oval("#ffffff", 0.7, 0.5, 0.18, 0.22)
    return canvas.finish()


def burst(pose: int) -> Picture:
    canvas = _Canvas(16 + 6 * pose, 16 + 6 * pose)
    canvas.star((*hue(0.13, 0.5 - 0.1 * pose), 240 - 45 * pose), 8, 0.16, pose / 3)
    return canvas.finish()


def moth(colour: float, pose: int) -> Picture:
    canvas = _Canvas(16, 14)
    span = 0.17 + 0.08 * _swing(pose)
    for side in (-1, 1):
        canvas.oval(hue(colour), 0.5 + side * span, 0.35, span, 0.33, inked=True)
        canvas.oval(hue(colour + 0.3), 0.5 + side * span * 0.8, 0.75, span * 0.75, 0.22)
    canvas.oval(_INK, 0.5, 0.5, 0.06, 0.36)
    return canvas.finish()


def leaf(colour: float, pose: int) -> Picture:
    canvas = _Canvas(14, 14)
    canvas.star(hue(colour, 0.8, 0.8), 2, 0.24, pose / POSES, inked=True)
    return canvas.finish()


def ember(colour: float, pose: int) -> Picture:
    """Nearly as large and as bright as a bolt, and harmless."""
    canvas = _Canvas(12, 12)
    canvas.oval((*hue(colour), 110), 0.5, 0.5, 0.5, 0.5)
    canvas.oval(hue(colour, 0.4 + 0.15 * pose), 0.5, 0.5, 0.28, 0.28)
    return canvas.finish()


def smoke(colour: float, pose: int) -> Picture:
    canvas = _Canvas(44, 28)
    for puff in range(4):
        y = 0.5 + 0.14 * _swing(pose + puff)
        canvas.oval((*hue(colour, 0.15, 0.85), 95), 0.24 + 0.17 * puff, y, 0.24, 0.35)
    return canvas.finish()


def heart() -> Picture:
    canvas = _Canvas(11, 10)
    for x in (0.27, 0.73):
        canvas.oval("#ff3355", x, 0.3, 0.27, 0.3)
    canvas.shape("#ff3355", (0.03, 0.42), (0.97, 0.42), (0.5, 1))
    return canvas.finish()
