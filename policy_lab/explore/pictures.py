"""Stores a game's own pictures small: each is cut into square tiles, and a tile that recurs is kept once."""

import base64
import zlib
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

MAX_PAGE_BYTES = 12_000_000  # of compressed pictures, shared equally among a page's replays
MAX_PICTURES = 10_000  # of one replay
MAX_SIDE = 640  # pixels; a larger picture is scaled down

_TILE_SIDE = 16
_MAX_TILES = 1 << 16  # of one replay, since a tile's number has two bytes
_GZIP = 31  # zlib's code for that format

Pixels = NDArray[np.uint8]


class _Compressed:
    """A gzip stream that knows how long it is so far, to within zlib's buffer."""

    def __init__(self) -> None:
        self._compressor = zlib.compressobj(wbits=_GZIP)
        self.content = bytearray()

    def write(self, data: bytes) -> None:
        self.content += self._compressor.compress(data)

    def finish(self) -> dict[str, str]:
        return {"gzipped": base64.b64encode(self.content + self._compressor.flush()).decode()}


def fitted_size(picture: Pixels) -> tuple[int, int]:
    height, width, _ = picture.shape
    scale = min(MAX_SIDE / max(width, height), 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _tiles(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """(tiles, bytes), in reading order."""
    width, height = size
    if picture.shape[:2] != (height, width):
        picture = np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BOX))
    padded = np.pad(picture, ((0, -height % _TILE_SIDE), (0, -width % _TILE_SIDE), (0, 0)))
    grid = padded.reshape(len(padded) // _TILE_SIDE, _TILE_SIDE, -1, _TILE_SIDE * 3)
    return grid.swapaxes(1, 2).reshape(-1, _TILE_SIDE * _TILE_SIDE * 3)


def packed_pictures(pictures: Iterable[Pixels], most_bytes: int) -> dict[str, Any]:
    """The first pictures, up to the one that passes `most_bytes`, as web/picture-board.js reads them."""
    numbers: dict[bytes, int] = {}
    distinct = _Compressed()
    layouts = _Compressed()
    count = 0
    for picture in islice(pictures, MAX_PICTURES):
        if not count:
            size = fitted_size(picture)
            previous = ~_tiles(picture, size)  # differs from the first picture everywhere
            layout = np.zeros(len(previous), "<u2")
        tiles = _tiles(picture, size)
        for place in np.flatnonzero((tiles != previous).any(axis=1)):
            tile = tiles[place].tobytes()
            if tile not in numbers:
                numbers[tile] = len(numbers)
                distinct.write(tile)
            layout[place] = numbers[tile]
        layouts.write(layout.tobytes())
        previous = tiles
        count += 1
        if len(distinct.content) + len(layouts.content) > most_bytes or len(numbers) + len(tiles) > _MAX_TILES:
            break
    return {
        "size": size,
        "count": count,
        "tileSide": _TILE_SIDE,
        "tiles": distinct.finish(),
        "layout": layouts.finish(),
    }
