"""The size at which the network reads a picture: that at which its objects are as large as they were in training."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from oracle.contract import Picture

MOST_PIXELS = 3840 * 2160  # that the network reads

RULES = (
    "longer_side",  # the picture is a whole screen, of any resolution: its longer side becomes `value` pixels
    "square",  # likewise, but both sides do. Labelling tools stretch frames to a square
    "factor",  # objects have the same size in pictures of any size: each side is multiplied by `value`
)


class Sizing(NamedTuple):
    rule: str
    value: float

    def working_size(self, height: int, width: int) -> tuple[int, int]:
        if self.rule == "square":
            height = width = 1
        factor = self.value if self.rule == "factor" else self.value / max(height, width)
        factor = min(factor, math.sqrt(MOST_PIXELS / (height * width)))
        return max(round(height * factor), 1), max(round(width * factor), 1)

    def resized(self, picture: Picture) -> Picture:
        height, width = self.working_size(*picture.shape[:2])
        if (height, width) == picture.shape[:2]:
            return picture
        image = Image.fromarray(picture)
        factor = image.width // width
        if image.size == (factor * width, factor * height):
            return np.asarray(image.reduce(factor))  # several times quicker
        return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
