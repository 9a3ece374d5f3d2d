"""Makes the pictures that training sees. Each is a mosaic of tiles, which are cut from many frames.

Most of a frame is empty, so most tiles are cut around an object, of each kind in turn. The others are cut anywhere, or
where the network lately saw an object that is not there. A tile is shifted, and may be scaled and recoloured. It is
never mirrored, since two kinds may differ only in the way that they face.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from oracle.schema import Array
from oracle.sight.detector.layers import CELL, COARSEST, CONTRAST, GREY, PATCH
from policy_lab.detection.examples import Example
from policy_lab.detection.network import as_patches

SIDE = 384  # of a mosaic, unless the objects need more
_LARGEST_SIDE = 768
_MARGINS = (12, 56)  # the least and most that a tile is wider than its object
_NARROWEST = 32  # of a tile
_OVERHANG = 12  # the farthest that a tile reaches past its frame's edge
_VIEW_SHARE = 0.2  # of the mosaics
_ANYWHERE_SHARE = 0.1  # of the tiles
_MISTAKE_SHARE = 0.15
_MISTAKES_KEPT = 400
_EMPTY_SIDE = 24.0  # of the object that such a tile is sized for
_TRIES = 3  # at finding an object that fits a space
_BALANCE = 0.75  # 1 shows every kind equally often, and 0 every object
_SCALED_SHARE = 0.5
_SCALE = 0.15  # as a logarithm
_BRIGHTNESS = 0.12  # the deviations of a tile's gain
_TINT = 0.03
_OFFSET = 6.0  # in bytes


class Spot(NamedTuple):
    """What a tile is cut around, in its frame's pixels."""

    example: int
    x: float
    y: float
    width: float = _EMPTY_SIDE
    height: float = _EMPTY_SIDE


class Space(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class Tile(NamedTuple):
    space: Space
    example: int
    left: float  # in its frame
    top: float
    scale: float


class Mosaic(NamedTuple):
    patches: np.ndarray  # bytes, as `as_patches` gives them
    colours: np.ndarray  # (2, tiles, the bytes of a patch): an input is a byte times the first, plus the second
    kinds: np.ndarray  # (objects,)
    boxes: Array  # (objects, 4): the part of each that its tile shows
    shown: Array  # (objects,): that part's share of the whole
    tiles: list[Tile]
    tile_of_cell: np.ndarray  # (cells, cells)

    def spot(self, row: int, column: int) -> Spot:
        """Where a cell came from."""
        tile = self.tiles[self.tile_of_cell[row, column]]
        x = tile.left + ((column + 0.5) * CELL - tile.space.left) / tile.scale
        y = tile.top + ((row + 0.5) * CELL - tile.space.top) / tile.scale
        return Spot(tile.example, x, y)


def _extent(needed: float, free: int, rng: np.random.Generator) -> int:
    extent = max(math.ceil((needed + rng.uniform(*_MARGINS)) / CELL) * CELL, _NARROWEST)
    return free if free - extent < _NARROWEST else extent


def _start(centre: float, side: float, extent: float, limit: int, rng: np.random.Generator) -> int:
    """Of a cut that holds the object, and stays near the frame."""
    slack = max(extent - side - CELL, CELL) / 2
    start = centre - extent / 2 + rng.uniform(-slack, slack)
    return round(max(min(start, limit + _OVERHANG - extent), -_OVERHANG))


def _rest(space: Space, width: int, height: int) -> list[Space]:
    """What a tile in its corner leaves of a space, cut so that the larger part is as large as can be."""
    left, top, whole_width, whole_height = space
    cuts_across = whole_width - width < whole_height - height
    right = Space(left + width, top, whole_width - width, height if cuts_across else whole_height)
    below = Space(left, top + height, whole_width if cuts_across else width, whole_height - height)
    return [each for each in (right, below) if each.width and each.height]


class MosaicMaker:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._objects = [
            Spot(number, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
            for number, example in enumerate(examples)
            for left, top, right, bottom in example.boxes.tolist()
        ]
        kinds = np.concatenate([example.kinds for example in examples])
        self._cumulative = np.cumsum(np.bincount(kinds)[kinds] ** -_BALANCE)
        longest = max(max(each.width, each.height) for each in self._objects)
        self.side = min(max(math.ceil((longest + _MARGINS[1]) / COARSEST) * COARSEST, SIDE), _LARGEST_SIDE)
        self._mistakes: deque[Spot] = deque(maxlen=_MISTAKES_KEPT)

    def note_mistakes(self, spots: Iterable[Spot]) -> None:
        self._mistakes.extend(spots)

    def _spot(self, space: Space, rng: np.random.Generator) -> Spot:
        draw = rng.random()
        if draw < _MISTAKE_SHARE and self._mistakes:
            return self._mistakes[int(rng.random() * len(self._mistakes))]
        for _ in range(_TRIES if draw > _MISTAKE_SHARE + _ANYWHERE_SHARE else 0):
            spot = self._objects[self._cumulative.searchsorted(rng.random() * self._cumulative[-1])]
            if space.width == space.height == self.side or (spot.width < space.width and spot.height < space.height):
                return spot
        number = int(rng.random() * len(self._examples))
        width, height = self._examples[number].image.size
        return Spot(number, rng.uniform(0, width), rng.uniform(0, height))

    def _view(self, rng: np.random.Generator) -> Tile:
        """As much of one frame as fits, and often up to its edge: what the network will see when it runs."""
        number = int(rng.random() * len(self._examples))
        size = np.array(self._examples[number].image.size)
        extents = np.minimum(-(-size // COARSEST) * COARSEST, self.side)
        spare = np.maximum(size - extents, 0)
        left, top = np.rint(rng.uniform(-spare, 2 * spare)).clip(0, spare).tolist()
        return Tile(Space(0, 0, *extents.tolist()), number, left, top, 1.0)

    def _tiles(self, rng: np.random.Generator) -> list[Tile]:
        tiles = []
        free = [Space(0, 0, self.side, self.side)]
        if rng.random() < _VIEW_SHARE:
            tiles.append(self._view(rng))
            free = _rest(free[0], tiles[0].space.width, tiles[0].space.height)
        while free:
            space = free.pop()
            spot = self._spot(space, rng)
            scale = math.exp(rng.uniform(-_SCALE, _SCALE)) if rng.random() < _SCALED_SHARE else 1.0
            width = _extent(spot.width * scale, space.width, rng)
            height = _extent(spot.height * scale, space.height, rng)
            image = self._examples[spot.example].image
            left = _start(spot.x, spot.width, width / scale, image.width, rng)
            top = _start(spot.y, spot.height, height / scale, image.height, rng)
            tiles.append(Tile(Space(space.left, space.top, width, height), spot.example, left, top, scale))
            free += _rest(space, width, height)
        return tiles

    def _paint(self, picture: Image.Image, tile: Tile) -> None:
        """What lies outside the frame stays grey, as the padding is when the detector runs."""
        image = self._examples[tile.example].image
        scale = tile.scale
        left = math.ceil(max(-tile.left, 0) * scale)
        top = math.ceil(max(-tile.top, 0) * scale)
        right = min(math.floor((image.width - tile.left) * scale - 1e-6 * (scale != 1)), tile.space.width)
        bottom = min(math.floor((image.height - tile.top) * scale - 1e-6 * (scale != 1)), tile.space.height)
        if right <= left or bottom <= top:
            return
        box = (tile.left + left / scale, tile.top + top / scale, tile.left + right / scale, tile.top + bottom / scale)
        size = (right - left, bottom - top)
        part = image.crop(box) if scale == 1 else image.resize(size, Image.Resampling.BILINEAR, box)
        picture.paste(part, (tile.space.left + left, tile.space.top + top))

    def _objects_in(self, tiles: Sequence[Tile]) -> tuple[np.ndarray, Array, Array]:
        examples = [self._examples[tile.example] for tile in tiles]
        rows = np.array([(*tile.space, tile.left, tile.top, tile.scale) for tile in tiles])
        rows = rows.repeat([len(example.kinds) for example in examples], axis=0)
        corners, extents, origins, scales = np.split(rows[:, None], [2, 4, 6], axis=2)
        whole = (np.concatenate([example.boxes for example in examples]).reshape(-1, 2, 2) - origins) * scales
        parts = whole.clip(0, extents)
        shown = (parts[:, 1] - parts[:, 0]).prod(1) / (whole[:, 1] - whole[:, 0]).prod(1)
        kinds = np.concatenate([example.kinds for example in examples])
        return kinds[shown > 0], (parts + corners).reshape(-1, 4)[shown > 0], shown[shown > 0]

    def make(self, rng: np.random.Generator) -> Mosaic:
        tiles = self._tiles(rng)
        picture = Image.new("RGB", (self.side, self.side), (GREY,) * 3)
        tile_of_cell = np.zeros((self.side // CELL, self.side // CELL), np.intp)
        for number, tile in enumerate(tiles):
            self._paint(picture, tile)
            left, top, width, height = (each // CELL for each in tile.space)
            tile_of_cell[top : top + height, left : left + width] = number
        gains = np.exp(rng.normal(0, _BRIGHTNESS, (len(tiles), 1)) + rng.normal(0, _TINT, (len(tiles), 3)))
        offsets = rng.normal(-GREY, _OFFSET, (len(tiles), 1)).repeat(3, axis=1)
        colours = np.tile(np.stack([gains, offsets]) / CONTRAST, PATCH * PATCH).astype(np.float32)
        return Mosaic(as_patches(np.asarray(picture)), colours, *self._objects_in(tiles), tiles, tile_of_cell)
