"""The forward pass, compiled, for pictures of one size."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import as_strided

from oracle.contract import Picture
from oracle.sight.detector import layers
from oracle.sight.detector.kernels import NARROW, Singles, Step, convolve, convolve_picture
from oracle.sight.detector.layers import CELL, CHANNELS, COARSEST, FINE_WINDOW, HEAD_CHANNELS, PATCH, WINDOW

_LEAST_GATE = -2.0  # the logit of a candidate
_CELLS_A_CANDIDATE = 4  # at least, so that a picture of noise takes a bounded time
_FEWEST_CANDIDATES = 1024
_CACHE_LINE = 64
_RECTIFIED = np.float32(0)
_LINEAR = np.float32(-np.inf)


def _aligned_zeros(*shape: int) -> Singles:
    """A vector that straddles two cache lines takes twice as long to load."""
    size = math.prod(shape) * 4
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(shape)


def _inside(padded: Singles) -> Singles:
    """Each map has a border of zeros, one cell wide."""
    return padded[1:-1, 1:-1]


def _windows(grid: Singles, side: int, stride: int) -> Singles:
    rows, columns, channels = grid.shape
    down, across, step = grid.strides
    shape = ((rows - side) // stride + 1, (columns - side) // stride + 1, side, side * channels)
    return as_strided(grid, shape, (down * stride, across * stride, down, step))


class Network:
    """It owns its maps, so each thread needs its own."""

    def __init__(self, weights: Mapping[str, Singles], size: tuple[int, int]) -> None:
        self.size = size
        self._weights = weights
        height, width = (math.ceil(side / COARSEST) * COARSEST for side in size)
        maps = {"map4": _aligned_zeros(height // PATCH + 2, width // PATCH + 2, layers.FINE_CHANNELS)}
        self._band = _aligned_zeros(PATCH, width * 3)
        patches = _windows(self._band.reshape(PATCH, width, 3), PATCH, PATCH)
        patches = as_strided(patches, (height // PATCH, *patches.shape[1:]), (0, *patches.strides[1:]))
        self._first = self._step("map4", patches, _inside(maps["map4"]))

        self._steps = []
        for source, target, stride in layers.CONVOLUTIONS:
            windows = _windows(maps[source], WINDOW, stride)
            maps[target] = _aligned_zeros(windows.shape[0] + 2, windows.shape[1] + 2, CHANNELS)
            self._steps.append(self._step(target, windows, _inside(maps[target])))
        for coarse, finer in layers.HANDED_BACK:
            self._steps += self._handing_back(f"back_to_{finer}", _inside(maps[coarse]), _inside(maps[finer]))
        cells = _inside(maps["map8"])
        gates = _aligned_zeros(*cells.shape[:2], NARROW)
        self._steps.append(self._step("gate", _windows(cells, 1, 1), gates, floor=_LINEAR))
        self._gates = gates[: math.ceil(size[0] / CELL), : math.ceil(size[1] / CELL), 0]

        self._fine_windows = _windows(maps["map4"], FINE_WINDOW, CELL // PATCH)
        self._coarse_windows = _windows(maps["map8"], WINDOW, 1)
        self._most_candidates = max(self._gates.size // _CELLS_A_CANDIDATE, _FEWEST_CANDIDATES)
        self._head = self._head_steps()

    def _step(
        self,
        layer: str,
        windows: Singles,
        target: Singles,
        *,
        outputs: slice = slice(None),
        adds: bool = False,
        floor: np.float32 = _RECTIFIED,
    ) -> Step:
        stored = self._weights[f"{layer}.weight"][outputs]
        weights = _aligned_zeros(stored.shape[1], target.shape[-1])
        weights[:, : len(stored)] = stored.T
        bias = _aligned_zeros(target.shape[-1])
        bias[: len(stored)] = self._weights[f"{layer}.bias"][outputs]
        return Step(windows, weights, bias, target, adds, floor)

    def _handing_back(self, layer: str, coarse: Singles, finer: Singles) -> list[Step]:
        """One step writes the finer map's even rows, two cells at a time, and one its odd rows."""
        pair = 2 * CHANNELS
        return [
            self._step(
                layer,
                _windows(coarse, 1, 1),
                finer[row::2].reshape(*coarse.shape[:2], pair),
                outputs=slice(row * pair, (row + 1) * pair),
                adds=True,
            )
            for row in (0, 1)
        ]

    def _head_steps(self) -> list[Step]:
        """Their maps have one row, with a column for each candidate."""
        most = self._most_candidates
        first = _aligned_zeros(1, most, HEAD_CHANNELS)
        second = _aligned_zeros(1, most, HEAD_CHANNELS)
        outputs = _aligned_zeros(1, most, math.ceil(len(self._weights["head_output.bias"]) / NARROW) * NARROW)
        return [
            self._step("head_fine", self._fine_windows, first, floor=_LINEAR),
            self._step("head_coarse", self._coarse_windows, first, adds=True),
            self._step("head_hidden", _windows(first, 1, 1), second),
            self._step("head_output", _windows(second, 1, 1), outputs, floor=_LINEAR),
        ]

    def gates(self, picture: Picture) -> Singles:
        """Fills the maps, and returns the gate's logits as (rows, columns). The picture must be contiguous."""
        convolve_picture(self._first, picture.reshape(len(picture), -1), self._band)
        for step in self._steps:
            convolve(step)
        return self._gates

    def candidates(self, gates: Singles) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the cells that pass the gate."""
        cells = np.flatnonzero(gates > _LEAST_GATE)
        if len(cells) > self._most_candidates:
            cells = np.argpartition(-gates, self._most_candidates, axis=None)[: self._most_candidates]
        return np.divmod(cells, gates.shape[1])

    def head(self, rows: np.ndarray, columns: np.ndarray) -> Singles:
        """The outputs at these cells of the last picture, as (cells, outputs). The next call overwrites them."""
        for number, step in enumerate(self._head):
            reads_a_map = number < 2
            windows = step.windows[rows, columns][None] if reads_a_map else step.windows
            convolve(step._replace(windows=windows, target=step.target[:, : len(rows)]))
        return self._head[-1].target[0, : len(rows), : len(self._weights["head_output.bias"])]
