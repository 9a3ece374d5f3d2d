"""SOAP: Adam along the main axes of each layer's gradients, and not along its weights one by one.

A policy's gradient is nearly all in the few directions that every decision shares. Adam follows those, and leaves
what matters in rare situations unlearnt. Here each direction moves at the same pace.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from policy_lab.train.optimiser import Optimiser

_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.99
_EPSILON = 1e-8
_STEPS_BETWEEN_AXES = 32
_FIRST_STEPS = 4  # each of these finds the axes anew


class _Layer:
    """The optimiser's memory of one layer, whose weights and bias it treats as one matrix (outputs, inputs + 1)."""

    def __init__(self, places: Tensor) -> None:
        self.places = places  # of that matrix's entries, in the vector of all weights
        outputs, inputs = places.shape
        self.mean = places.new_zeros(places.shape, dtype=torch.float32)
        self.square = torch.zeros_like(self.mean)  # along the axes
        self.output_moment = self.mean.new_zeros(outputs, outputs)
        self.input_moment = self.mean.new_zeros(inputs, inputs)
        self.output_axes = torch.eye(outputs, device=places.device)
        self.input_axes = torch.eye(inputs, device=places.device)

    def direction(self, gradient: Tensor, finds_axes: bool) -> Tensor:
        """Of the next step, before the means are corrected for their start at 0."""
        self.output_moment.addmm_(gradient, gradient.T, beta=_SQUARE_DECAY)
        self.input_moment.addmm_(gradient.T, gradient, beta=_SQUARE_DECAY)
        if finds_axes:
            self._find_axes()
        self.mean.lerp_(gradient, 1 - _MEAN_DECAY)
        self.square.lerp_((self.output_axes.T @ gradient @ self.input_axes).square_(), 1 - _SQUARE_DECAY)
        turned = (self.output_axes.T @ self.mean @ self.input_axes).div_(self.square.sqrt().add_(_EPSILON))
        return self.output_axes @ turned @ self.input_axes.T

    def _find_axes(self) -> None:
        """Each new axis takes its mean square from the old ones that it lies along."""
        output_axes = _axes(self.output_moment)
        input_axes = _axes(self.input_moment)
        self.square.copy_((output_axes.T @ self.output_axes) ** 2 @ self.square @ (self.input_axes.T @ input_axes) ** 2)
        self.output_axes.copy_(output_axes)
        self.input_axes.copy_(input_axes)


def _axes(moment: Tensor) -> Tensor:
    """Its eigenvectors."""
    return torch.linalg.eigh(moment.cpu().double())[1].to(moment)


class Soap(Optimiser):
    """For a module whose parameters are all those of linear layers."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__(module)

        def places(parameter: Tensor) -> Tensor:
            first = int(parameter.storage_offset())
            return torch.arange(first, first + parameter.numel(), device=parameter.device).view(len(parameter), -1)

        linear = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
        self._layers = [_Layer(torch.hstack([places(layer.weight), places(layer.bias)])) for layer in linear]
        self._count = 0

    def apply(self, gradient: Tensor) -> None:
        self._count += 1
        finds_axes = self._count <= _FIRST_STEPS or self._count % _STEPS_BETWEEN_AXES == 0
        direction = torch.zeros_like(gradient)
        for layer in self._layers:
            direction.put_(layer.places, layer.direction(gradient.take(layer.places), finds_axes))
        correction = (1 - _SQUARE_DECAY**self._count) ** 0.5 / (1 - _MEAN_DECAY**self._count)
        self.weights.addcmul_(direction, self.learning_rate, value=-correction)

    def tensors(self) -> dict[str, Tensor]:
        memory = {
            f"{number}.{name}": tensor
            for number, layer in enumerate(self._layers)
            for name, tensor in vars(layer).items()
        }
        return {"weights": self.weights, **memory}

    def state(self) -> dict[str, Any]:
        return {**super().state(), "count": torch.tensor(self._count).numpy()}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._count = int(state["count"])
