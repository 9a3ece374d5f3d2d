"""Finds the lines of a grid, if everything that changes in the pictures keeps to its cells."""

from collections.abc import Sequence

import numpy as np

from oracle.sight.board.board import MOST_CELLS, SMALLEST_CELL, Axis
from oracle.sight.learning.watching import Sample

_CHANGE = 40  # in one channel; less may be the noise of a video
_FEWEST_CELLS = 4
_FEWEST_CHANGES = 10  # of the samples
_REGULAR = 0.5  # 1 where every edge lies on a line, and near 0 by chance
_NEARLY = 0.97
_CENTRE = 0.4  # of a cell's side, in which few edges may lie
_MOST_CENTRAL = 0.1
_STEPS_A_CYCLE = 16


def _edges(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray] | None:
    """How often a change ends before each column of pixels, and before each row."""
    height, width, _ = samples[0].frame.shape
    across = np.zeros(width + 1)
    down = np.zeros(height + 1)
    count = 0
    for number, sample in enumerate(samples):
        # The sample before adds what changes too seldom to show between two decisions.
        for other in (sample.before, samples[number - 1].frame):
            differs = np.maximum(sample.frame, other) - np.minimum(sample.frame, other) > _CHANGE
            changed = np.pad(differs[..., 0] | differs[..., 1] | differs[..., 2], 1)
            if changed.any():
                upright = np.count_nonzero(changed[:, 1:] != changed[:, :-1], axis=0)
                level = np.count_nonzero(changed[1:] != changed[:-1], axis=1)
                across += upright / upright.sum()
                down += level / level.sum()
                count += 1
    return (across, down) if count >= _FEWEST_CHANGES else None


def _axis(edges: np.ndarray) -> Axis | None:
    """The widest regular spacing of the edges, as cells across the whole picture."""
    length = len(edges) - 1
    places = np.arange(len(edges))
    low, high = np.searchsorted(np.cumsum(edges) / edges.sum(), [0.01, 0.99])
    widest = (high - low + 1) / _FEWEST_CELLS
    narrowest = max(SMALLEST_CELL, length / MOST_CELLS)
    if widest < narrowest:
        return None

    def phasors(pitches: np.ndarray) -> np.ndarray:
        return np.exp(2j * np.pi * places / pitches[:, None]) @ edges / edges.sum()

    pitches = 1 / np.append(np.arange(1 / widest, 1 / narrowest, 1 / (_STEPS_A_CYCLE * length)), 1 / narrowest)
    # The most regular spacing may be a half or a third of the cells' own.
    finest = pitches[np.abs(phasors(pitches)).argmax()]
    for times in range(int(widest / finest + 0.01), 0, -1):
        tried = np.array([np.rint(times * finest), times * finest])
        found = phasors(tried)
        choice = 0 if abs(found[0]) >= _NEARLY * abs(found[1]) else 1
        pitch = float(tried[choice])
        start = (np.angle(found[choice]) / (2 * np.pi) * pitch + pitch / 4) % pitch - pitch / 4
        is_central = np.abs((places - start) / pitch % 1 - 0.5) < _CENTRE / 2
        if abs(found[choice]) >= _REGULAR and edges[is_central].sum() <= _MOST_CENTRAL * edges.sum():
            return Axis(round(float(start), 2), pitch, min(int((length - start) / pitch + 0.25), MOST_CELLS))
    return None


def find_lattice(samples: Sequence[Sample]) -> tuple[Axis, Axis] | None:
    """The columns and the rows."""
    edges = _edges(samples)
    columns = edges and _axis(edges[0])
    rows = edges and columns and _axis(edges[1])
    return (columns, rows) if columns and rows else None
