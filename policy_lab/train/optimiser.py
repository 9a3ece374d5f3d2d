"""AdamW on all of a module's parameters at once."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}


class Optimiser:
    """Makes the module's parameters views of one vector, `weights`, so that a step is one small kernel.

    The module must be on its device already.
    """

    def __init__(self, module: nn.Module, weight_decay: float = 0.0) -> None:
        self._parameters = list(module.parameters())
        self._weight_decay = weight_decay
        self.weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self.weights, self._parameters)
        self._mean = torch.zeros_like(self.weights)
        self._square = torch.zeros_like(self.weights)
        self._steps = torch.zeros((), device=self.weights.device)
        # A tensor, so that a recorded CUDA graph sees it change.
        self.learning_rate = torch.zeros((), device=self.weights.device)

    def step(self, gradient: Tensor, learning_rate: float, max_norm: float | None = None) -> None:
        """One step against `gradient`. One that is longer than `max_norm` is first shortened to it."""
        self.learning_rate.fill_(learning_rate)
        if max_norm is not None:
            gradient *= (max_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        self.apply(gradient)

    def gradient(self, loss: Tensor) -> Tensor:
        """In the layout of `weights`. It is zero for a parameter that `loss` does not use."""
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return torch.cat([part.ravel() for part in parts])

    def apply(self, gradient: Tensor) -> None:
        """One step at the present `learning_rate`."""
        adamw(
            [self.weights],
            [gradient],
            [self._mean],
            [self._square],
            [],
            [self._steps],
            fused=True,
            capturable=self.weights.is_cuda,
            lr=self.learning_rate,
            weight_decay=self._weight_decay,
            **_ADAM,
        )

    def tensors(self) -> dict[str, Tensor]:
        """All that a step changes."""
        return {"weights": self.weights, "steps": self._steps, "mean": self._mean, "square": self._square}

    def state(self) -> dict[str, Any]:
        """A copy of `tensors` as NumPy arrays."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.tensors().items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Takes up a `state`. Other keys in it are ignored."""
        for name, tensor in self.tensors().items():
            tensor.copy_(torch.tensor(state[name]).view_as(tensor))
