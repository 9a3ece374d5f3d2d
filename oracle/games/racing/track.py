"""Reads a track from a picture: a loop of road on a plain background, cut by one red finish line."""

import warnings
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from oracle.errors import GameError
from oracle.games.racing.flood import flood
from structured_policy import fold, located, suggest

BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("tracks").glob("*.png"))}
MAX_SIDE = 4096
LEAST_ROAD_PIXELS = 8
BORDER = 2  # pixels of wall, added all round
START = np.dtype([("x", np.float64), ("y", np.float64), ("heading", np.float64)])

_STARTS = 400
_DISTINCT = 40  # colours nearer than this, on a scale of 255, are one colour
_LEAST_RED = 120
_OPAQUE = 128  # the least alpha that counts as drawn
_HEADINGS = np.linspace(0, 2 * np.pi, 64, endpoint=False)


class Track(NamedTuple):
    """Lengths are in pixels. Progress grows clockwise."""

    clearance: np.ndarray  # (rows, columns): the distance to the nearest wall; 0 or less off the road
    progress: np.ndarray  # (rows, columns): the distance along the road from the finish line
    starts: np.ndarray  # (starts,) of START, each heading clockwise
    finish: np.ndarray  # (pixels, 2): x and y
    lap: float
    width: float  # the road's usual one


def _read_pixels(path: Path) -> np.ndarray:
    too_large = GameError(f"it is past the limit of {MAX_SIDE:,} pixels a side")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG"]) as image:
            if max(image.size) > MAX_SIDE:
                raise too_large
            return np.array(image.convert("RGBA"), np.int16)
    except Image.DecompressionBombError:
        raise too_large from None
    except (UnidentifiedImageError, OSError, SyntaxError):
        raise GameError("this is not a whole PNG file; save the track as one") from None


def _road_and_finish(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The background is the usual colour at the picture's edge. All else is road, whatever its colour."""
    red, green, blue, alpha = np.moveaxis(pixels, -1, 0)
    finish = (red > 2 * np.maximum(green, blue)) & (red > _LEAST_RED) & (alpha >= _OPAQUE)
    background = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), 0).astype(np.int16)
    difference = alpha if background[-1] < _OPAQUE else np.abs(pixels - background).max(-1)
    drawn = difference[(difference > _DISTINCT) & ~finish]
    if not drawn.size:
        raise GameError("there is no road; draw it in another colour than the background, and not in red")
    if not finish.any():
        raise GameError("there is no finish line; draw a red line across the road")
    road = difference > np.median(drawn) / 2
    return np.pad(road | finish, BORDER), _one_line(np.pad(finish, BORDER))


def _one_line(red: np.ndarray) -> np.ndarray:
    """The finish line without stray specks. Any other red mark would be taken for it."""
    near = red | _touching(red)
    near[:BORDER] = near[-BORDER:] = near[:, :BORDER] = near[:, -BORDER:] = False
    origin = np.zeros_like(red)
    origin.flat[np.flatnonzero(red)[red.sum() // 2]] = True
    line = red & np.isfinite(flood(near, origin))
    if line.sum() < 0.9 * red.sum():
        raise GameError("there are several red marks; only the finish line may be red")
    return line


def _touching(mask: np.ndarray) -> np.ndarray:
    return np.logical_or.reduce([np.roll(mask, step, axis) for step in (-1, 1) for axis in (0, 1)])


def _progress(road: np.ndarray, finish: np.ndarray, clearance: np.ndarray) -> np.ndarray:
    """The distance from one side of the finish line, the long way round."""
    beside = _touching(finish) & road & ~finish
    if not beside.any():
        raise GameError("the red finish line does not touch the road")
    origin = np.zeros_like(road)
    origin.flat[np.argmax(clearance * beside)] = True
    around = flood(road & ~finish, origin)
    reached = np.isfinite(around)
    if around[beside & reached].max() < max(around[reached].max() / 2, 6 * clearance[beside].max()):
        raise GameError("the road must be a closed loop, with one red line across it from edge to edge")
    progress = flood(road & ~finish, beside & (around < around[beside & reached].max() / 2))
    if progress[reached].max() > progress[beside & reached].max() + 2 * clearance[beside].max():
        raise GameError("a side road or a crossing leads further than the lap does; draw one plain loop")
    return np.where(finish, 0, progress)


def _starts(clearance: np.ndarray, progress: np.ndarray, lap: float) -> np.ndarray:
    """Points along the middle of the road, each facing the way in which progress grows and the road is widest."""
    ys, xs = np.nonzero(np.isfinite(progress))
    stretches = (progress[ys, xs] / lap * _STARTS).astype(int)
    order = np.lexsort((-clearance[ys, xs], stretches))
    widest = order[np.unique(stretches[order], return_index=True)[1]]
    y, x = ys[widest, None], xs[widest, None]
    reach = 0.8 * clearance[y, x]
    ahead = np.rint(y + reach * np.sin(_HEADINGS)).astype(int), np.rint(x + reach * np.cos(_HEADINGS)).astype(int)
    gain = progress[ahead] - progress[y, x]
    room = np.where((gain > 0.3 * reach) & (gain < lap / 2), clearance[ahead], 0)
    usable = (room.max(1) > 0.7 * clearance[y, x].ravel()) & (reach.ravel() > 0.6 * np.median(reach))
    starts = np.zeros(len(widest), START)
    starts["x"], starts["y"] = x.ravel() + 0.5, y.ravel() + 0.5
    starts["heading"] = _HEADINGS[room.argmax(1)]
    return starts[usable]


@lru_cache(maxsize=16)
def _load(path: Path, _modified: int) -> Track:
    road, finish = _road_and_finish(_read_pixels(path))
    clearance = flood(road, ~road) - 0.5
    progress = _progress(road, finish, clearance)
    on_loop = np.isfinite(progress)
    lap = float(progress[on_loop].max())
    width = 4 * float(clearance[on_loop].mean())  # across a road, the mean clearance is a quarter of its width
    starts = _starts(clearance, progress, lap)
    if width < LEAST_ROAD_PIXELS or not len(starts):
        raise GameError(f"the road is about {width:.0f} pixels wide; draw it at least {LEAST_ROAD_PIXELS} wide")
    x, y = starts["x"], starts["y"]
    if (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() < 0:  # the loop's signed area, with y downward
        progress = lap - progress
        starts["heading"] += np.pi
    clearance = np.where(on_loop, clearance, 0).astype(np.float32)
    progress = np.where(on_loop, progress, 0).astype(np.float32)
    return Track(clearance, progress, starts, np.argwhere(finish)[:, ::-1], lap, width)


def load_track(name: str) -> Track:
    """A file, or else a bundled track."""
    path = Path(name).expanduser()
    with located(f"track {name}"):
        if not path.is_file():
            if fold(name) not in BUNDLED:
                raise GameError(f"no such file or bundled track; {suggest(name, BUNDLED)}")
            path = BUNDLED[fold(name)]
        return _load(path.absolute(), path.stat().st_mtime_ns)
