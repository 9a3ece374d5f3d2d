"""Muon for the hidden layers, and Adam for the rest.

Muon (Keller Jordan and others, 2024) steps along the nearest orthogonal matrix to the gradient's running mean. torch's
own works in bfloat16, which most CPUs must emulate.
"""

from collections.abc import Mapping

import torch
from torch import Tensor

from policy_lab.detection.network import OUTPUT_LAYERS, Weights

_LEARNING_RATE = 0.035
_ADAM_LEARNING_RATE = 0.01
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.03
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Of a stack of matrices."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        square = matrices @ matrices.mT
        matrices = matrices.baddbmm(square.baddbmm(square, square, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices


class Optimiser:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        hidden = [name for name in weights if name.endswith(".weight") and not name.startswith(OUTPUT_LAYERS)]
        self._groups: dict[torch.Size, list[str]] = {}  # layers of one shape are stepped together
        for name in hidden:
            self._groups.setdefault(weights[name].shape, []).append(name)
        device = weights["gate.bias"].device
        self._means = {shape: torch.zeros(len(names), *shape, device=device) for shape, names in self._groups.items()}
        self._others = [name for name in weights if name not in hidden]
        self._adam = torch.optim.Adam([weights[name] for name in self._others], betas=(_MOMENTUM, 0.99), fused=True)

    @torch.no_grad()
    def step(self, gradients: Mapping[str, Tensor], share: float) -> None:
        """`share` is of the full learning rate."""
        rate = share * _LEARNING_RATE
        for shape, names in self._groups.items():
            latest = torch.stack([gradients[name] for name in names])
            mean = self._means[shape].lerp_(latest, 1 - _MOMENTUM)
            for name, direction in zip(names, _orthogonalised(latest.lerp_(mean, _MOMENTUM)), strict=True):
                self._weights[name].mul_(1 - rate * _WEIGHT_DECAY).sub_(direction, alpha=rate)
        for name in self._others:
            self._weights[name].grad = gradients[name]
        self._adam.param_groups[0]["lr"] = share * _ADAM_LEARNING_RATE
        self._adam.step()
