"""The facts that sight would give for a picture's mirror image.

The facts are mirrored, and not the pixels, because a background seldom is symmetrical.
"""

from typing import NamedTuple

import numpy as np

from oracle.sight.sight import Sight
from structured_policy import Fact


class _Axis(NamedTuple):
    place: str  # the one fact that is measured from the picture's corner
    negated: frozenset[str]
    extremes: tuple[str, str]  # which also change places
    edges: list[int]  # of a box


_TURNED = ("player_slant", "bearing", "aside", "v_aside")
_ACROSS = ("player_vx", "player_lean_x", "scroll_x", "dx", "vx", "row_dx", "pass_dx", "drift_x")
_DOWN = ("player_vy", "player_lean_y", "scroll_y", "dy", "vy", "column_dy", "pass_dy", "drift_y")
_LEFT_TO_RIGHT = _Axis("player_x", frozenset(_TURNED + _ACROSS), ("leftmost", "rightmost"), [0, 2])
_TOP_TO_BOTTOM = _Axis("player_y", frozenset(_TURNED + _DOWN), ("highest", "lowest"), [1, 3])


def _signs(facts: tuple[Fact, ...], axis: _Axis) -> np.ndarray:
    negated = {axis.place, *axis.negated, *axis.extremes}
    return np.array([-1 if fact.name in negated else 1 for fact in facts], np.float32)


def _opposite_cells(cells: np.ndarray, axis: _Axis, span: float) -> np.ndarray:
    """For each cell, the one that is most like its mirror image."""
    follows_player = cells[:, -1:]
    images = cells.copy()
    images[:, axis.edges] = span * (1 - follows_player) - cells[:, axis.edges[::-1]]
    distances = np.abs(images[:, None] - cells).sum(-1)
    return np.where(follows_player == follows_player.T, distances, np.inf).argmin(1) if len(cells) else np.zeros(0, int)


class Mirror:
    """About the middle of the field of play."""

    def __init__(self, sight: Sight, *, vertical: bool) -> None:
        axis = _TOP_TO_BOTTOM if vertical else _LEFT_TO_RIGHT
        span = float(sight.field[axis.edges].sum())
        names = [fact.name for fact in sight.schema.facts]
        first_cell = len(names) - len(sight.cells)
        self._sources = np.arange(len(names))
        self._sources[first_cell:] = first_cell + _opposite_cells(sight.cells, axis, span)
        extremes = list(map(names.index, axis.extremes))
        self._sources[extremes] = extremes[::-1]
        self._signs = _signs(sight.schema.facts, axis)
        self._shifts = np.array([span * (name == axis.place) for name in names], np.float32)
        self._object_signs = _signs(sight.schema.object_facts, axis)

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """Raw facts (..., facts). Those that name options are left as they are."""
        return rows[..., self._sources] * self._signs + self._shifts

    def objects(self, objects: np.ndarray) -> np.ndarray:
        return objects * self._object_signs
