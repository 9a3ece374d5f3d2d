"""Finds the score panels, the field of play, and the cells in which terrain is worth measuring."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oracle.schema import Array
from oracle.sight.compiled.facts import CELL
from oracle.sight.compiled.records import PANEL, Bytes, Records, field_count
from oracle.sight.finder import BackgroundFinder
from oracle.sight.learning.player import Player
from oracle.sight.learning.watching import Sample
from oracle.sight.sight import Sight

_BORDER = 0.2  # of the picture, on each side: where a panel may be
_TRAVEL = 0.1  # of the picture's longer side: a thing that has gone so far is no digit
_PANEL_PRESENCE = 0.05  # the least share of the decisions in which a panel shows something
_PANEL_PADDING = 2
_FEWEST_PLACES = 5
_GRID = 8  # cells along each side of the field
_LEAST_TERRAIN = 0.05  # of a cell
_LEAST_CHANGE = 0.002  # of the terrain, for it to count as something that breaks

# The edges of the cells around the player, in its own size, from its centre outward.
_NEAR_EDGES = (0.5, 1.5, 3.0)
_FAR_EDGES = (0.5, 1.5, 2.5, 3.5, 5.0, 7.0)  # along a direction in which the view scrolls
_MIDDLE_EDGES = (0.5, 1.5, 2.5, 4.5)  # across it

_STRIP_EDGES = np.arange(0.25, 6, 0.5).tolist()  # along it, of the strips that measure how high the terrain stands
_STRIP_LENGTH = 0.6  # of the picture

_SIDES = (("top", "bottom"), ("left", "right"))


def _travels(sightings: Records, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Whether each sighting is of a thing that moves about the picture. Digits only hop to their neighbours."""
    track = sightings["track"]
    travels = np.zeros(track.max(initial=0) + 1, bool)
    for axis in ("x", "y"):
        low = np.full(len(travels), np.inf)
        high = np.full(len(travels), -np.inf)
        np.minimum.at(low, track, sightings[axis])
        np.maximum.at(high, track, sightings[axis])
        travels |= high - low > _TRAVEL * max(size)
    moving = np.bincount(track, np.abs(sightings["vx"]) + np.abs(sightings["vy"]) > 0.5, len(travels))
    return (travels & (moving > 0.05 * np.bincount(track, minlength=len(travels))))[track]


def _borders(travellers: Records, size: tuple[int, int]) -> Iterator[tuple[str, str, float, float]]:
    """The strips along the picture's sides that none of the travellers enters."""
    for (first, last), length in zip(_SIDES, size, strict=True):
        middles = (travellers[first] + travellers[last]) / 2
        low, high = np.quantile(middles, [0.002, 0.998]) if len(middles) else (length, 0)
        yield first, last, 0, min(low, _BORDER * length)
        yield first, last, max(high, (1 - _BORDER) * length), length


def _is_central(sightings: Records, size: tuple[int, int]) -> NDArray[np.bool_]:
    is_central = np.ones(len(sightings), bool)
    for (first, last), length in zip(_SIDES, size, strict=True):
        is_central &= (sightings[last] > _BORDER * length) & (sightings[first] < (1 - _BORDER) * length)
    return is_central


def _is_scattered(sightings: Records, stands: NDArray[np.bool_], size: tuple[int, int]) -> NDArray[np.bool_]:
    """Whether things of each one's size stand in many places in the middle too, as targets do and digits do not."""
    sizes = (sightings["right"] - sightings["left"]) * (size[0] + 1) + sightings["bottom"] - sightings["top"]
    placed = np.column_stack([sizes, sightings["left"], sightings["top"]])[stands & _is_central(sightings, size)]
    distinct, places = np.unique(np.unique(placed, axis=0)[:, 0], return_counts=True)
    return np.isin(sizes, distinct[places >= _FEWEST_PLACES])


def find_panels(sightings: Records, size: tuple[int, int]) -> Array:
    """A panel is a strip along a side in which things of some colours are often shown, and never travel."""
    travels = _travels(sightings, size)
    moments = len(np.unique(sightings["moment"]))
    panels = []
    for group in np.unique(sightings["group"]):
        own = sightings[sightings["group"] == group]
        travellers = sightings[(sightings["group"] == group) & travels]
        # These may be things to collect, unless they are where nothing else goes much.
        if not len(travellers) and _is_central(own, size).mean() > 0.5:
            continue
        own = own[~_is_scattered(own, ~travels[sightings["group"] == group], size)]
        for first, last, low, high in _borders(travellers, size):
            inside = (own[first] >= low) & (own[last] <= high)
            if len(np.unique(own["moment"][inside])) >= _PANEL_PRESENCE * moments and _stand(own[inside], travellers):
                box = {"left": 0, "top": 0, "right": size[1], "bottom": size[0]}
                box[first] = own[first][inside].min() - _PANEL_PADDING
                box[last] = own[last][inside].max() + _PANEL_PADDING
                panels.append([*box.values(), group])
                own = own[~inside]
    # Play that goes further may show more colours in a panel, such as those of a score that had stayed at 0.
    groups = np.unique(sightings["group"])
    for *edges, _ in list(panels):
        if not _is_inside(sightings[travels], edges).any():
            panels += [[*edges, group] for group in groups]
    return np.unique(np.array(panels, float).reshape(-1, field_count(PANEL)), axis=0)


def _is_inside(sightings: Records, box: Sequence[float]) -> NDArray[np.bool_]:
    left, top, right, bottom = box
    across = (sightings["left"] >= left) & (sightings["right"] <= right)
    return across & (sightings["top"] >= top) & (sightings["bottom"] <= bottom)


def _stand(inside: Records, travellers: Records) -> bool:
    return np.isin(inside["track"], travellers["track"]).mean() < 0.1


def outside_panels(sightings: Records, panels: Array) -> NDArray[np.bool_]:
    outside = np.ones(len(sightings), bool)
    for *edges, group in panels:
        outside &= ~(_is_inside(sightings, edges) & (sightings["group"] == group))
    return outside


def without_panels(terrain: Bytes, panels: Array) -> Bytes:
    """Digits that seldom change are in the background, but are no terrain."""
    terrain = terrain.copy()
    for left, top, right, bottom, _ in panels.clip(0).astype(int):
        terrain[top:bottom, left:right] = 0
    return terrain


def find_field(sightings: Records, size: tuple[int, int]) -> Array:
    """The picture, less a strip at its top where nothing travels. A score there may be drawn in the walls' colour."""
    height, width = size
    tops = sightings["top"][_travels(sightings, size)]
    return np.array([0, np.floor(min(tops.min(initial=height), 0.15 * height)), width, height], float)


def _cells(columns: ArrayLike, rows: ArrayLike, follows_player: bool) -> list[list[float]]:
    spans = product(pairwise(np.unique(np.rint(rows))), pairwise(np.unique(np.rint(columns))))
    return [[left, top, right, bottom, follows_player] for (top, bottom), (left, right) in spans]


def _around(edges: Sequence[float], size: float) -> list[float]:
    return [sign * edge * size for edge in edges for sign in (-1, 1)]


def _mean_in(terrain: np.ndarray, cell: Sequence[float], x: float = 0, y: float = 0) -> float:
    left, top, right, bottom = (max(int(edge), 0) for edge in np.add(cell[:4], [x, y, x, y]))
    return float(terrain[top:bottom, left:right].sum() / ((cell[2] - cell[0]) * (cell[3] - cell[1])))


def _changing_terrain(sight: Sight, samples: Sequence[Sample]) -> NDArray[np.bool_]:
    """Where the field's terrain was seen to break, or to be built."""
    finder = BackgroundFinder(sight)
    changed = np.zeros(sight.size, bool)
    for sample in samples:
        changed |= finder.find(sample.frames).terrain != sight.background_terrain
    changed[: int(sight.field[1])] = False
    return changed & (changed.sum() > _LEAST_CHANGE * sight.background_terrain.sum())


def _grid(sight: Sight) -> list[list[float]]:
    left, top, right, bottom = sight.field
    return _cells(np.linspace(left, right, _GRID + 1), np.linspace(top, bottom, _GRID + 1), False)


def _cell_size(sight: Sight, player: Player) -> float:
    return float(np.clip(player.size, max(sight.size) / 20, max(sight.size) / 12))


def _scrolling_cells(sight: Sight, player: Player | None) -> list[list[float]]:
    if player is None:
        return _grid(sight)
    size = _cell_size(sight, player)
    far, middle, strips = (_around(edges, size) for edges in (_FAR_EDGES, _MIDDLE_EDGES, _STRIP_EDGES))
    to_either_side = np.array([-_STRIP_LENGTH, 0, _STRIP_LENGTH])
    if sight.scroll_reach_x:
        return _cells(far, middle, True) + _cells(strips, to_either_side * sight.height, True)
    return _cells(middle, far, True) + _cells(to_either_side * sight.width, strips, True)


def _still_cells(sight: Sight, samples: Sequence[Sample], player: Player | None) -> list[list[float]]:
    """A grid over the field if its terrain changes, and the cells around the player that tell it something."""
    changed = _changing_terrain(sight, samples)
    terrain = changed | (sight.background_terrain > 0)
    cells = [cell for cell in _grid(sight) if changed.any() and _mean_in(terrain, cell) >= _LEAST_TERRAIN]
    if player:
        size = _cell_size(sight, player)
        roams = min(player.range[2:] - player.range[:2]) > size  # else its place alone says where the walls are
        places = player.sightings[["x", "y"]][:: len(player.sightings) // 100 + 1].tolist()
        for cell in _cells(_around(_NEAR_EDGES, size), _around(_NEAR_EDGES, size), True):
            if np.ptp([_mean_in(terrain if roams else changed, cell, x, y) for x, y in places]) >= _LEAST_TERRAIN:
                cells.append(cell)
    return cells


def find_cells(sight: Sight, samples: Sequence[Sample], player: Player | None) -> Array:
    cells = _scrolling_cells(sight, player) if sight.scrolls else _still_cells(sight, samples, player)
    return np.array(cells, float).reshape(-1, field_count(CELL))
