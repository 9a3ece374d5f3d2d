"""Paints a film's shapes, or a grid of cells, as pictures in flat colours."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from oracle.contract import Picture
from oracle.film import Point, Shape, placed

Sprite = tuple[Sequence[Shape], float, float, float]  # a look, and its x, y and angle


def draw_shapes(
    pen: ImageDraw.ImageDraw, shapes: Iterable[Shape], scale: float, x: float = 0, y: float = 0, angle: float = 0
) -> None:
    for colour, points, width in shapes:
        pixels = [(across * scale, down * scale) for across, down in placed(points, x, y, angle)]
        if not width:
            pen.polygon(pixels, colour)
            continue
        radius = max(width * scale / 2, 0.5)
        pen.line(pixels, colour, round(2 * radius))
        for across, down in pixels:
            corner = (across - radius, down - radius)
            pen.ellipse((corner, (corner[0] + (2 * radius - 1), corner[1] + (2 * radius - 1))), colour)


class Canvas:
    """A backdrop that is painted once. `scale` is the pixels in one of the film's units."""

    def __init__(self, size: Point, scale: float, background: str, backdrop: Iterable[Shape]) -> None:
        self._scale = scale
        self._backdrop = Image.new("RGB", (round(size[0] * scale), round(size[1] * scale)), background)
        draw_shapes(ImageDraw.Draw(self._backdrop), backdrop, scale)

    def picture(self, sprites: Iterable[Sprite]) -> Picture:
        image = self._backdrop.copy()
        pen = ImageDraw.Draw(image)
        for look, x, y, angle in sprites:
            draw_shapes(pen, look, self._scale, x, y, angle)
        return np.array(image)


def square_tiles(colours: Sequence[str], side: int, gaps: Sequence[int], floor: str) -> Picture:
    """A tile (side, side, 3) for each colour, whose square leaves its gap's pixels of floor on every side."""
    tiles = np.empty((len(colours), side, side, 3), np.uint8)
    tiles[:] = tuple(bytes.fromhex(floor[1:]))
    for tile, colour, gap in zip(tiles, colours, gaps, strict=True):
        tile[gap : side - gap, gap : side - gap] = tuple(bytes.fromhex(colour[1:]))
    return tiles


def grid_picture(cells: Any, tiles: Picture) -> Picture:
    """`cells` is (rows, columns), and holds each cell's index among the tiles."""
    rows, columns = cells.shape
    side = tiles.shape[1]
    return tiles[cells].swapaxes(1, 2).reshape(rows * side, columns * side, 3)
