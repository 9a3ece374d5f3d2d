"""The backdrop of each phase: bands of texture that slide past at their own speeds."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from oracle.contract import Picture
from oracle.games.boss.sprites import hue
from oracle.games.boss.state import GROUND, HEIGHT, WIDTH

PERIOD = 768  # the width after which a backdrop repeats

_CLOUDS_END = 64
_TOWN_END = 150
# By line of the screen, in pixels a frame.
LINE_SPEEDS = np.repeat([0.25, 0.6, 1.3, 0.0], np.diff([0, _CLOUDS_END, _TOWN_END, GROUND, HEIGHT]))

_PHASE_HUES = (0.56, 0.76, 0.02)
_GRAIN = 7.0


def _clouds(rng: np.random.RandomState, cell: int) -> NDArray[np.float32]:
    """Smooth noise from -1 to 1, of shape (HEIGHT, PERIOD), that joins up at its sides."""
    coarse = rng.uniform(-1, 1, (HEIGHT // cell, PERIOD // cell)).astype(np.float32)
    smooth = Image.fromarray(np.tile(coarse, 3)).resize((3 * PERIOD, HEIGHT), Image.Resampling.BICUBIC)
    return np.asarray(smooth)[:, PERIOD : 2 * PERIOD]


def _paint_town(pen: ImageDraw.ImageDraw, rng: np.random.RandomState, tone: float) -> None:
    for left in range(0, PERIOD, 32):
        top = rng.randint(_CLOUDS_END + 14, _TOWN_END - 24)
        pen.rectangle((left, top, left + 29, _TOWN_END), hue(tone + rng.uniform(-0.2, 0.2), 0.4, rng.uniform(0.3, 0.6)))
        pen.polygon([(left, top), (left + 15, top - 13), (left + 30, top)], hue(rng.uniform(), 0.6, 0.55))
        for y in range(top + 5, _TOWN_END - 8, 13):
            for x in (left + 5, left + 17):
                pen.rectangle((x, y, x + 6, y + 7), hue(rng.uniform(0.05, 0.2), 0.7, rng.choice([0.25, 0.95])))


def _paint_hedge(pen: ImageDraw.ImageDraw, rng: np.random.RandomState, tone: float) -> None:
    pen.rectangle((0, _TOWN_END, PERIOD, GROUND), hue(tone - 0.2, 0.6, 0.3))
    for count, largest, spread, brightest in ((700, 9, 0.1, 0.6), (130, 4, 0.5, 0.95)):  # leaves, then flowers
        for _ in range(count):
            radius = rng.randint(2, largest + 1)
            x = rng.randint(radius, PERIOD - radius)
            y = rng.randint(_TOWN_END + radius, GROUND)
            colour = hue(tone - 0.2 + rng.uniform(-spread, spread), 0.65, brightest * rng.uniform(0.55, 1))
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)


def _paint_floor(pen: ImageDraw.ImageDraw, rng: np.random.RandomState, tone: float) -> None:
    pen.rectangle((0, GROUND, PERIOD, HEIGHT), "#2a2024")
    for row, top in enumerate(range(GROUND, HEIGHT, 8)):
        for left in range(-8 * (row % 2), PERIOD, 16):
            pen.rectangle(
                (left, top, left + 14, top + 6), hue(tone + rng.uniform(0.4, 0.6), 0.3, rng.uniform(0.4, 0.75))
            )


def backdrop(phase: int) -> Picture:
    """(HEIGHT, PERIOD + WIDTH, 3): it goes on past its period, so that a line of the screen is one slice of it."""
    rng = np.random.RandomState(phase)  # whose numbers are the same in every release of NumPy
    tone = _PHASE_HUES[phase]
    sky = np.linspace(hue(tone, 0.7, 0.55), hue(tone + 0.15, 0.45, 0.9), HEIGHT)[:, None, :]
    sky = sky + 45 * _clouds(rng, 32)[..., None] + 20 * _clouds(rng, 8)[..., None]
    image = Image.fromarray(sky.clip(0, 255).astype(np.uint8))
    for paint in (_paint_town, _paint_hedge, _paint_floor):
        paint(ImageDraw.Draw(image), rng, tone)
    grainy = np.asarray(image) + _GRAIN * _clouds(rng, 2)[..., None]
    pixels = grainy.clip(0, 255).astype(np.uint8)
    return np.concatenate([pixels, pixels[:, :WIDTH]], axis=1)
