"""Draws players' games side by side as a GIF."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from oracle.film import Film
from oracle.painting import draw_shapes
from policy_lab.outputs import figure
from structured_policy import PolicyError, shown

MAX_SECONDS = 120

_BOARD_PIXELS = 280  # wide
_TALLEST_PIXELS = 2 * _BOARD_PIXELS
_CAPTION_PIXELS = 24
_GAP_PIXELS = 8
_PADDING_PIXELS = 6
_FONT_PIXELS = 13
_BAR_PIXELS = 16  # high
_LABEL_PIXELS = 100
_MOST_BARS = 6
_OVERSAMPLE = 2  # Pillow does not smooth edges
_FRAME_MS = 70
_BLENDED_COLOURS = 32


def parse_span(clip: str) -> tuple[float, float]:
    """The first and the last second."""
    span = re.fullmatch(r"(\d+\.?\d*)-(\d+\.?\d*)", clip.replace(" ", ""))
    if not span or not 0 < float(span[2]) - float(span[1]) <= MAX_SECONDS:
        raise PolicyError(f"--clip: expected seconds like 10-25, at most {MAX_SECONDS} apart; got {shown(clip)}")
    return float(span[1]), float(span[2])


class FilmBoard:
    """One game, drawn from its shapes."""

    def __init__(self, film: Film) -> None:
        self._film = film
        self._scale = _BOARD_PIXELS * _OVERSAMPLE / film.size[0]
        self.height = round(film.size[1] * self._scale / _OVERSAMPLE)
        self.seconds = len(film.sprites) / film.frames_per_second
        self.background = film.background
        self.colours = sorted({shape.colour for look in film.looks for shape in look})
        self._backdrop = Image.new("RGB", (_BOARD_PIXELS * _OVERSAMPLE, self.height * _OVERSAMPLE), film.background)
        pen = ImageDraw.Draw(self._backdrop)
        draw_shapes(pen, film.backdrop, self._scale)
        font = ImageFont.load_default(_FONT_PIXELS * _OVERSAMPLE)
        for words, x, y in film.captions:
            pen.text((x * self._scale, y * self._scale), words, "white", font, anchor="mm")

    def at(self, seconds: float) -> tuple[Image.Image, str]:
        """The picture, and the counters to print above it."""
        film = self._film
        frame = min(round(seconds * film.frames_per_second), len(film.sprites) - 1)
        image = self._backdrop.copy()
        pen = ImageDraw.Draw(image)
        for item in film.items:
            if item.first <= frame <= item.last:
                draw_shapes(pen, film.looks[item.look], self._scale, item.x, item.y)
        for x, y, angle, look in film.sprites[frame].tolist():
            draw_shapes(pen, film.looks[int(look)], self._scale, x, y, angle)
        counters = "  ".join(f"{name} {values[frame]:g}" for name, values in list(film.counters.items())[:2])
        return image.reduce(_OVERSAMPLE), counters


class PictureBoard:
    """One game, from its own pictures. It holds one at a time, so it can only go forward."""

    background = "#000000"
    colours = None

    def __init__(
        self, pictures: Iterator[Any], count: int, per_second: float, probabilities: Sequence[Mapping[str, float]] = ()
    ) -> None:
        """`probabilities` are those of each picture's decision, which are drawn below it."""
        self._probabilities = probabilities
        self._font = ImageFont.load_default(_FONT_PIXELS)
        self._pictures = pictures
        self._per_second = per_second
        self._last = count - 1
        self._number = 0
        self._picture = next(pictures)
        height, width, _ = self._picture.shape
        scale = min(_BOARD_PIXELS / width, _TALLEST_PIXELS / height)
        self._size = (math.ceil(round(width * scale, 3)), math.ceil(round(height * scale, 3)))
        self._resampling = Image.Resampling.NEAREST if scale > 1 else Image.Resampling.BOX
        self.height = self._size[1] + _BAR_PIXELS * min(max(map(len, probabilities), default=0), _MOST_BARS)
        self.seconds = count / per_second

    def at(self, seconds: float) -> tuple[Image.Image, str]:
        while self._number < min(round(seconds * self._per_second), self._last):
            self._picture = next(self._pictures)
            self._number += 1
        image = Image.new("RGB", (_BOARD_PIXELS, self.height), self.background)
        image.paste(Image.fromarray(self._picture).resize(self._size, self._resampling))
        if self._number < len(self._probabilities):
            self._draw_bars(ImageDraw.Draw(image), self._probabilities[self._number])
        return image, f"decision {self._number}"

    def _draw_bars(self, pen: ImageDraw.ImageDraw, probabilities: Mapping[str, float]) -> None:
        """The likeliest options, in alphabetical order."""
        likeliest = sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:_MOST_BARS]
        pen.fontmode = "1"
        for row, name in enumerate(sorted(likeliest)):
            top = self._size[1] + row * _BAR_PIXELS
            right = _LABEL_PIXELS + probabilities[name] * (_BOARD_PIXELS - _LABEL_PIXELS - _PADDING_PIXELS)
            pen.text((_PADDING_PIXELS, top), name, "white", self._font)
            pen.rectangle(
                (_LABEL_PIXELS, top + 3, right, top + _BAR_PIXELS - 3), "gold" if name == likeliest[0] else "gray"
            )


Board = FilmBoard | PictureBoard


def _frame(boards: Mapping[str, Board], seconds: float, font: Any) -> Image.Image:
    first = next(iter(boards.values()))
    width = len(boards) * (_BOARD_PIXELS + _GAP_PIXELS) - _GAP_PIXELS
    height = max(board.height for board in boards.values())
    image = Image.new("RGB", (width, height + _CAPTION_PIXELS), first.background)
    pen = ImageDraw.Draw(image)
    for number, (name, board) in enumerate(boards.items()):
        left = number * (_BOARD_PIXELS + _GAP_PIXELS)
        picture, counters = board.at(seconds)
        image.paste(picture, (left, _CAPTION_PIXELS))
        room = _BOARD_PIXELS - 3 * _PADDING_PIXELS - font.getlength(counters)
        title = figure(name)
        while font.getlength(title) > max(room, 0):
            title = title[:-1]
        pen.text((left + _PADDING_PIXELS, _PADDING_PIXELS), title, "white", font)
        pen.text((left + _BOARD_PIXELS - _PADDING_PIXELS, _PADDING_PIXELS), counters, "white", font, anchor="ra")
    return image


def _palette(sample: Image.Image, colours: Iterable[str]) -> Image.Image:
    """The sample's commonest blends, and the art's own colours kept exact."""
    blends = (sample.quantize(_BLENDED_COLOURS).getpalette() or [])[: 3 * _BLENDED_COLOURS]
    palette = Image.new("P", (1, 1))
    palette.putpalette(blends + [part for colour in colours for part in bytes.fromhex(colour[1:])])
    return palette


def to_gif(boards: Mapping[str, Board], start: float, end: float) -> bytes:
    """The seconds from `start` to `end`, at the game's own pace."""
    length = max(board.seconds for board in boards.values())
    if start >= length:
        raise PolicyError(f"--clip: these games are over after {length:.0f} seconds")
    font = ImageFont.load_default(_FONT_PIXELS)
    moments = np.arange(start, min(end, length), _FRAME_MS / 1000).tolist()
    drawn = (_frame(boards, seconds, font) for seconds in moments)
    colours = next(iter(boards.values())).colours
    if colours is None:
        # Any colour may turn up later, so each frame has its own palette.
        frames = (image.quantize(method=Image.Quantize.FASTOCTREE) for image in drawn)
    else:
        # One palette for all frames, so that only what moves is stored.
        palette = _palette(_frame(boards, start, font), colours)
        frames = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in drawn)
    content = io.BytesIO()
    next(frames).save(content, "GIF", save_all=True, append_images=frames, duration=_FRAME_MS, loop=0)
    return content.getvalue()
