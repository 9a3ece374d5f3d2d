"""Draws films side by side as a GIF."""

import io
import math
from collections.abc import Iterable, Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from oracle.film import Film, Shape
from policy_lab.outputs import figure
from structured_policy import PolicyError

_BOARD_PIXELS, _CAPTION_PIXELS, _GAP_PIXELS = 280, 24, 8
_OVERSAMPLE = 2  # Pillow does not smooth edges
_FRAME_MS = 70
_COLOURS = 32


def _draw(
    pen: ImageDraw.ImageDraw, shapes: Iterable[Shape], scale: float, x: float = 0, y: float = 0, angle: float = 0
) -> None:
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    for colour, points, width in shapes:
        placed = [((x + a * cos - b * sin) * scale, (y + a * sin + b * cos) * scale) for a, b in points]
        if not width:
            pen.polygon(placed, colour)
            continue
        radius = width * scale / 2
        pen.line(placed, colour, round(2 * radius))
        for across, down in placed:
            pen.ellipse((across - radius, down - radius, across + radius - 1, down + radius - 1), colour)


class _Board:
    def __init__(self, name: str, film: Film) -> None:
        self.name, self.film = figure(name)[:18], film
        self.scale = _BOARD_PIXELS * _OVERSAMPLE / film.size[0]
        self.height = round(film.size[1] * self.scale / _OVERSAMPLE)
        self.backdrop = Image.new("RGB", (_BOARD_PIXELS * _OVERSAMPLE, self.height * _OVERSAMPLE), film.background)
        _draw(ImageDraw.Draw(self.backdrop), film.backdrop, self.scale)

    def picture(self, frame: int) -> tuple[Image.Image, str]:
        film, image = self.film, self.backdrop.copy()
        frame, pen = min(frame, len(film.sprites) - 1), ImageDraw.Draw(image)
        for item in film.items:
            if item.first <= frame <= item.last:
                _draw(pen, film.looks[item.look], self.scale, item.x, item.y)
        for x, y, angle, look in film.sprites[frame].tolist():
            _draw(pen, film.looks[int(look)], self.scale, x, y, angle)
        counters = "  ".join(f"{name} {values[frame]:g}" for name, values in list(film.counters.items())[:2])
        return image.reduce(_OVERSAMPLE), counters


def to_gif(films: Mapping[str, Film], start: float, end: float) -> bytes:
    """The seconds from `start` to `end`, at the game's own pace."""
    boards, font = [_Board(name, film) for name, film in films.items()], ImageFont.load_default(13)
    first = boards[0].film
    length = max(len(film.sprites) for film in films.values()) / first.frames_per_second
    if start >= length:
        raise PolicyError(f"--clip: these games are over after {length:.0f} seconds")
    size = (len(boards) * (_BOARD_PIXELS + _GAP_PIXELS) - _GAP_PIXELS, boards[0].height + _CAPTION_PIXELS)

    def picture(seconds: float) -> Image.Image:
        pen = ImageDraw.Draw(image := Image.new("RGB", size, first.background))
        for number, board in enumerate(boards):
            left, (drawn, counters) = (
                number * (_BOARD_PIXELS + _GAP_PIXELS),
                board.picture(round(seconds * first.frames_per_second)),
            )
            image.paste(drawn, (left, _CAPTION_PIXELS))
            pen.text((left + 6, 6), board.name, "white", font)
            pen.text((left + _BOARD_PIXELS - 6, 6), counters, "white", font, anchor="ra")
        return image

    # One palette for all frames, so that only what moves is stored; the art's own colours are kept exact.
    moments = np.arange(start, min(end, length), _FRAME_MS / 1000).tolist()
    blends = (picture(start).quantize(_COLOURS).getpalette() or [])[: 3 * _COLOURS]
    exact = sorted({shape.colour for look in first.looks for shape in look})
    (palette := Image.new("P", (1, 1))).putpalette(
        blends + [part for colour in exact for part in bytes.fromhex(colour[1:])]
    )
    frames = (picture(moment).quantize(palette=palette, dither=Image.Dither.NONE) for moment in moments)
    next(frames).save(content := io.BytesIO(), "GIF", save_all=True, append_images=frames, duration=_FRAME_MS, loop=0)
    return content.getvalue()
