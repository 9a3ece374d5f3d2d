"""A reward for rare situations, which leads the way while the game's own rewards tell no game from another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policy_lab.train.reinforcement.observations import InputRows, Inputs

_GRIDS = 8  # each over a few random directions of the inputs
_DIRECTIONS = 3
_CELL = 0.5
_TABLE = 1 << 14  # cells of a grid that are told apart
_FADE = 0.8  # of its weight, with each batch whose games' scores differ
_GONE = 0.01


def _means(rows: Inputs, counts: np.ndarray) -> Inputs:
    sums = np.concatenate([np.zeros((1, rows.shape[1])), np.cumsum(rows, axis=0, dtype=float)])
    ends = np.cumsum(counts)
    return ((sums[ends] - sums[ends - counts]) / np.maximum(counts, 1)[:, None]).astype(np.float32)


class Curiosity:
    """Counts visits to the cells of random grids. A situation's reward falls with the root of its cells' counts."""

    def __init__(self, inputs: int, weight: float, rng: np.random.Generator) -> None:
        self.weight = weight
        directions = rng.standard_normal((inputs, _GRIDS * _DIRECTIONS))
        self._directions = (directions / np.linalg.norm(directions, axis=0) / _CELL).astype(np.float32)
        self._offsets = rng.random(_GRIDS * _DIRECTIONS)
        self._multipliers = rng.integers(1, 1 << 30, _DIRECTIONS) * 2 + 1
        self._counts = np.zeros(_GRIDS * _TABLE, np.float32)
        self._first_score = np.nan
        self.rewards_differ = False

    def notice(self, scores: Sequence[float], rewards: np.ndarray) -> None:
        """Take note of a batch: the scores of the games that ended in it, and its rewards."""
        if scores and np.isnan(self._first_score):
            self._first_score = scores[0]
        differ = any(score != self._first_score for score in scores) if scores else bool(np.ptp(rewards) > 0)
        self.rewards_differ |= differ
        if differ:
            self.weight = self.weight * _FADE if self.weight > _GONE else 0.0

    def rewards(self, inputs: InputRows, notes: NDArray[np.void]) -> np.ndarray:
        """For being in each of these situations, which are then counted."""
        if not self.weight:
            return np.zeros(len(notes), np.float32)
        summaries = [inputs.shared, _means(inputs.own, notes["count"]), _means(inputs.objects, notes["object_count"])]
        places = np.floor(np.concatenate(summaries, axis=1) @ self._directions + self._offsets).astype(np.int64)
        cells = places.reshape(-1, _GRIDS, _DIRECTIONS) @ self._multipliers % _TABLE + np.arange(_GRIDS) * _TABLE
        self._counts += np.bincount(cells.ravel(), minlength=len(self._counts))
        rewards = (self._counts[cells] ** -0.5).mean(axis=1)
        return rewards / rewards.mean()

    def state(self) -> dict[str, Any]:
        return {"counts": self._counts, "numbers": np.array([self.weight, self._first_score, self.rewards_differ])}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._counts = state["counts"].copy()
        self.weight, self._first_score, rewards_differ = state["numbers"].tolist()
        self.rewards_differ = bool(rewards_differ)
