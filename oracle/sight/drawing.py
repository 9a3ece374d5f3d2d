"""Draws what an observer sees over the frame, for a person to check."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from oracle.contract import Picture
from oracle.sight.base import Seen
from oracle.sight.detector import Detection

_SIDE = 420  # pixels; a smaller picture is enlarged, to leave room for thin lines and letters
_PLAYER_COLOUR = "#ffffff"
_KIND_COLOURS = ("#00e5ff", "#ffd600", "#ff6ec7", "#76ff03", "#ff9100", "#b388ff")
_DECISIONS_AHEAD = 3  # that a velocity's line reaches


@cache
def _font() -> Any:
    return ImageFont.load_default(11)


def with_flickering(frames: Sequence[Picture], seen: Sequence[Seen], background: Picture) -> Picture:
    """The latest frame, and in each box that it leaves empty, the frame before."""
    if len(frames) == 1 or not background.size:
        return frames[-1]
    frame = frames[-1].copy()
    for each in seen:
        left, top, right, bottom = (max(round(edge), 0) for edge in each.box)
        box = np.s_[top:bottom, left:right]
        if np.array_equal(frames[-1][box], background[box]):
            frame[box] = frames[-2][box]
    return frame


def with_boxes(frame: Picture, seen: Sequence[Seen]) -> Picture:
    """The frame, with each object's box, kind and velocity. The player's box is white."""
    height, width, _ = frame.shape
    scale = max(_SIDE // max(height, width), 1)
    image = Image.fromarray(frame).resize((width * scale, height * scale), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(image)
    pen.fontmode = "1"
    for kind, box, (vx, vy), is_player in seen:
        colour = _PLAYER_COLOUR if is_player else _KIND_COLOURS[sum(map(ord, kind)) % len(_KIND_COLOURS)]
        left, top, right, bottom = (edge * scale for edge in box)
        if is_player:  # for a white backdrop
            pen.rectangle((left - 3, top - 3, right + 2, bottom + 2), outline="black")
        pen.rectangle((left - 2, top - 2, right + 1, bottom + 1), outline=colour)
        x, y = (left + right) / 2, (top + bottom) / 2
        pen.line((x, y, x + vx * scale * _DECISIONS_AHEAD, y + vy * scale * _DECISIONS_AHEAD), colour)
        pen.text(
            (x, top - 3),
            "player" if is_player else kind,
            colour,
            _font(),
            anchor="mb",
            stroke_width=int(is_player),
            stroke_fill="black",
        )
    return np.asarray(image)


def with_detections(picture: Picture, found: Sequence[Detection], kinds: Sequence[str]) -> Image.Image:
    """The picture at its own size, with each box, its kind and its confidence."""
    image = Image.fromarray(picture)
    pen = ImageDraw.Draw(image)
    for kind, (left, top, right, bottom), confidence in reversed(found):
        colour = _KIND_COLOURS[kinds.index(kind) % len(_KIND_COLOURS)]
        pen.rectangle((round(left) - 1, round(top) - 1, round(right), round(bottom)), outline=colour)
        text = f"{' '.join(kind.split())} {confidence:.2f}"
        x = max(min(left, image.width - pen.textlength(text, _font())), 0)
        place, anchor = ((x, top - 2), "lb") if top > _font().size + 2 else ((x, bottom + 2), "lt")
        pen.text(place, text, colour, _font(), anchor=anchor, stroke_width=1, stroke_fill="black")
    return image
