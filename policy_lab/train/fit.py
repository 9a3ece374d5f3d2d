"""Gradient descent on labelled decisions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from policy_lab.network import OptionScorer
from policy_lab.train.batches import Batch, Batches
from policy_lab.train.by_hand.scorer import ScorerByHand
from policy_lab.train.cuda_graphs import CudaRecorder, Replayed
from policy_lab.train.optimiser import Optimiser
from structured_policy import Policy, PolicyError, shown


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise PolicyError(f"--device: torch cannot use {shown(name)} on this machine; try cpu") from None
    return device


def total_loss(network: OptionScorer, batch: Batch, regret: bool) -> Tensor:
    """The sum over the batch's decisions of the cross-entropy, or of the regret that `Objective` describes."""
    scores = network(batch.inputs, batch.legal, batch.objects, batch.present)
    log_probabilities = scores.log_softmax(-1).masked_fill(~batch.legal, 0)
    if regret:
        losses = log_probabilities.exp() * (batch.targets + log_probabilities)
    else:
        losses = -batch.targets * log_probabilities
    return (losses if batch.weights is None else losses * batch.weights[:, None]).sum()


class Fitter:
    """A network with its optimiser.

    With `quick` or with objects, the CPU works the gradient out by hand, which rounds differently from autograd.
    """

    def __init__(self, policy: Policy, device: torch.device, weight_decay: float = 0.0, *, quick: bool = False) -> None:
        # At this size a second thread gains nothing, and one thread gives the same bits on any number of cores.
        torch.set_num_threads(1)
        self.schema = policy.schema
        self.network = OptionScorer.from_policy(policy).to(device)
        self.optimiser = Optimiser(self.network, weight_decay)
        self._by_hand = None
        if device.type == "cpu" and (quick or policy.schema.has_objects):
            self._by_hand = ScorerByHand(self.network, shared_apart=policy.schema.has_objects)
        self._replayed = None
        if device.type == "cuda":
            self._replayed = Replayed(self._step, list(self.optimiser.tensors().values()), CudaRecorder(device))

    def gradient(self, batch: Batch, regret: bool, size: int) -> Tensor:
        """The loss is divided by `size`, the size of a full batch, so that every decision counts alike.

        The next call may overwrite the result.
        """
        if self._by_hand is not None:
            return self._by_hand.loss_gradient(batch, regret, size)
        return self.optimiser.gradient(total_loss(self.network, batch, regret) / size)

    def _step(self, tensors: Sequence[Tensor | None], regret: bool, size: int) -> None:
        self.optimiser.apply(self.gradient(Batch._make(tensors), regret, size))

    def descend(self, batch: Batch, regret: bool, size: int, learning_rate: float) -> None:
        self.optimiser.learning_rate.fill_(learning_rate)
        (self._replayed or self._step)(batch, regret, size)

    def epoch(self, batches: Batches, size: int, learning_rate: float, rng: np.random.Generator) -> None:
        for batch in batches.shuffled(size, rng):
            self.descend(batch, batches.regret, size, learning_rate)

    def policy(self) -> Policy:
        return self.network.to_policy(self.schema)

    def state(self) -> dict[str, Any]:
        return self.optimiser.state()

    def restore(self, state: Mapping[str, Any]) -> None:
        self.optimiser.restore(state)
