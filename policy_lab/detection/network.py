"""The detector's network in torch. oracle/sight/detector/layers.py describes it."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oracle.sight.detector import layers
from oracle.sight.detector.layers import BOX_OUTPUTS, CELL, CHANNELS, FINE_WINDOW, PATCH, WINDOW

Weights = dict[str, Tensor]
Maps = dict[str, Tensor]  # each (rows, columns, channels)

_FIRST_LOGIT = -4.0  # few cells hold an object
OUTPUT_LAYERS = ("gate", "head_output")


def new_weights(kinds: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    weights = {}
    for name, (outputs, inputs) in layers.weight_shapes(kinds).items():
        gain = 0.01 if name in OUTPUT_LAYERS else 1.0 if name.startswith(("back_to", "head")) else 2.0
        weights[f"{name}.weight"] = rng.normal(0, math.sqrt(gain / inputs), (outputs, inputs)).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(outputs, np.float32)
    weights["gate.bias"][:] = _FIRST_LOGIT
    weights["head_output.bias"][BOX_OUTPUTS:] = _FIRST_LOGIT
    return weights


def as_patches(picture: np.ndarray) -> np.ndarray:
    """(rows, columns, the bytes of a patch), from a picture whose sides are multiples of COARSEST."""
    height, width, _ = picture.shape
    lines = np.ascontiguousarray(picture).reshape(height // PATCH, PATCH, -1).view(f"V{PATCH * 3}")
    return np.ascontiguousarray(lines.transpose(0, 2, 1)).view(np.uint8).reshape(height // PATCH, width // PATCH, -1)


def _linear(weights: Weights, layer: str, inputs: Tensor) -> Tensor:
    return functional.linear(inputs, weights[f"{layer}.weight"], weights[f"{layer}.bias"])


def _convolve(weights: Weights, layer: str, source: Tensor, stride: int) -> Tensor:
    kernel = weights[f"{layer}.weight"].view(CHANNELS, WINDOW, WINDOW, -1).permute(0, 3, 1, 2)
    target = functional.conv2d(source[None].permute(0, 3, 1, 2), kernel, weights[f"{layer}.bias"], stride, padding=1)
    return target.relu_().permute(0, 2, 3, 1).squeeze(0)


def feature_maps(weights: Weights, patches: Tensor) -> Maps:
    """`patches` are scaled already."""
    maps = {"map4": _linear(weights, "map4", patches).relu_()}
    for source, target, stride in layers.CONVOLUTIONS:
        maps[target] = _convolve(weights, target, maps[source], stride)
    for coarse, finer in layers.HANDED_BACK:
        rows, columns, _ = maps[coarse].shape
        added = _linear(weights, f"back_to_{finer}", maps[coarse]).view(rows, columns, 2, -1).transpose(1, 2)
        maps[finer] = (maps[finer].view(added.shape) + added).relu_().reshape(maps[finer].shape)
    return maps


def gates(weights: Weights, maps: Maps) -> Tensor:
    return _linear(weights, "gate", maps["map8"]).squeeze(-1)


def _windows(grid: Tensor, rows: Tensor, columns: Tensor, side: int) -> Tensor:
    """Each begins one cell above and to the left of its own. Cells outside the grid are zeros."""
    height, width, channels = grid.shape
    offsets = torch.arange(-1, side - 1, device=grid.device)
    down = (rows[:, None] + offsets)[:, :, None]
    across = (columns[:, None] + offsets)[:, None, :]
    inside = (down >= 0) & (down < height) & (across >= 0) & (across < width)
    cells = grid.reshape(-1, channels).index_select(0, ((down * width + across) * inside).flatten())
    return (cells * inside.view(-1, 1)).view(len(rows), side * side * channels)


def head(weights: Weights, maps: Maps, rows: Tensor, columns: Tensor) -> Tensor:
    """(cells, outputs), at these cells of map8."""
    ratio = CELL // PATCH
    fine = _linear(weights, "head_fine", _windows(maps["map4"], ratio * rows, ratio * columns, FINE_WINDOW))
    coarse = _linear(weights, "head_coarse", _windows(maps["map8"], rows, columns, WINDOW))
    hidden = _linear(weights, "head_hidden", (fine + coarse).relu()).relu()
    return _linear(weights, "head_output", hidden)
