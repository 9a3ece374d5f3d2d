"""Gradient descent on labelled decisions."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.optim.adamw import adamw

from policy_lab.data.decisions import Decisions
from policy_lab.network import OptionScorer
from policy_lab.train.cuda_graphs import Replayed
from structured_policy import Policy, PolicyError, Schema, shown

_MAX_ROWS_PER_DECISION = 32  # past this width, a batch holds fewer decisions
_ROWS_PADDED_AT_ONCE = 1 << 14
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}

Batch = tuple[Tensor, Tensor, Tensor]  # inputs (batch, width, inputs); legal mask and targets (batch, width)


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise PolicyError(f"--device: torch cannot use {shown(name)} on this machine; try cpu") from None
    return device


class Objective(NamedTuple):
    """With `regret`, minimise the value that the model expects to give up, less its entropy.

    That averages values over look-alike states, where cross-entropy averages probabilities
    and so charges a one-in-ten death only a tenth of a label.
    """

    regret: bool = False
    regret_cap: float | None = None

    def targets(self, decisions: Decisions) -> np.ndarray:
        if not self.regret or decisions.temperature is None:
            return decisions.targets()
        return np.minimum(decisions.shortfall(decisions.labels), self.regret_cap or np.inf) / decisions.temperature


class Batches:
    """Decisions held on the device as flat rows, and padded a batch at a time."""

    def __init__(self, decisions: Decisions, schema: Schema, objective: Objective, device: torch.device) -> None:
        self.regret = objective.regret and decisions.temperature is not None
        self.device = device
        self._inputs = torch.from_numpy(decisions.inputs(schema)).to(device)
        self._targets = torch.from_numpy(objective.targets(decisions).astype(np.float32)).to(device)
        self._starts = torch.tensor(decisions.starts, device=device)
        self._counts = torch.tensor(decisions.counts, device=device)
        # Options are read in alphabetical order, so the order of a file's rows cannot change a bit.
        by_name = np.lexsort((decisions.options, decisions.spread(np.arange(len(decisions), dtype=np.int32))))
        self._by_name = torch.from_numpy(by_name).to(device)
        # Decisions within a factor of four in width share batches, which bounds the padding.
        classes = np.ceil(np.log2(np.maximum(decisions.counts, 2)) / 2)
        members = [np.flatnonzero(classes == each) for each in np.unique(classes)]
        self._classes = [(each, int(decisions.counts[each].max())) for each in members]

    def only(self, kept: np.ndarray) -> "Batches":
        """The decisions where `kept` is true, sharing this one's memory."""
        part = copy.copy(self)
        part._classes = [(each[kept[each]], width) for each, width in self._classes if kept[each].any()]
        return part

    def _pad(self, chosen: Tensor, width: int) -> Batch:
        places = torch.arange(width, device=chosen.device)
        legal = places < self._counts[chosen, None]
        rows = self._by_name[self._starts[chosen, None] + places * legal]
        return self._inputs.index_select(0, rows.ravel()).view(*rows.shape, -1), legal, self._targets[rows] * legal

    def padded(self) -> Batch:
        """Every decision in one batch, at least two wide."""
        return self._pad(torch.arange(len(self._counts), device=self._counts.device), max(int(self._counts.max()), 2))

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        streams, sizes = [], []
        for members, width in self._classes:
            most = max(min(size, size * _MAX_ROWS_PER_DECISION // width), 1)
            order = torch.from_numpy(rng.permutation(members)).to(self.device)
            sizes.append(-(-len(order) // most))
            streams.append(self._padded_parts(order.tensor_split(sizes[-1]), width))
        for index in rng.permutation(np.repeat(np.arange(len(sizes)), sizes)).tolist():
            yield next(streams[index])

    def _padded_parts(self, parts: Sequence[Tensor], width: int) -> Iterator[Batch]:
        """Padding takes ten small operations, so many batches share them."""
        step = max(_ROWS_PADDED_AT_ONCE // (len(parts[0]) * width), 1)
        for start in range(0, len(parts), step):
            group = list(parts[start : start + step])
            sizes = [len(part) for part in group]
            yield from zip(*(each.split(sizes) for each in self._pad(torch.cat(group), width)), strict=True)

    def endless(self, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        while True:
            yield from self.shuffled(size, rng)


class Fitter:
    """A network with its optimiser, AdamW."""

    def __init__(self, policy: Policy, device: torch.device, weight_decay: float = 0.0) -> None:
        # At this size a second thread gains nothing, and one thread gives the same bits on any number of cores.
        torch.set_num_threads(1)
        self.schema, self.network = policy.schema, OptionScorer.from_policy(policy).to(device)
        self._parameters, self._weight_decay = list(self.network.parameters()), weight_decay
        # The parameters are views of one vector, so the optimiser's step is one small kernel.
        self.weights = parameters_to_vector(self._parameters).detach()
        vector_to_parameters(self.weights, self._parameters)
        self._moments = {name: torch.zeros_like(self.weights) for name in ("mean", "square")}
        self._steps, self._learning_rate = torch.zeros((), device=device), torch.zeros((), device=device)
        self._replayed = Replayed(self._step, device) if device.type == "cuda" else None

    def _step(self, inputs: Tensor, legal: Tensor, targets: Tensor, regret: bool, size: int) -> None:
        log_odds = self.network(inputs, legal).log_softmax(-1).masked_fill(~legal, 0)
        losses = log_odds.exp() * (targets + log_odds) if regret else -targets * log_odds
        gradient = torch.cat([each.ravel() for each in torch.autograd.grad(losses.sum() / size, self._parameters)])
        adamw(
            [self.weights],
            [gradient],
            [self._moments["mean"]],
            [self._moments["square"]],
            [],
            [self._steps],
            fused=True,
            capturable=self._replayed is not None,
            lr=self._learning_rate,
            weight_decay=self._weight_decay,
            **_ADAM,
        )

    def descend(self, batch: Batch, regret: bool, size: int, learning_rate: float) -> None:
        self._learning_rate.fill_(learning_rate)
        if self._replayed:
            self._replayed(batch, regret, size)
        else:
            self._step(*batch, regret, size)

    def epoch(self, batches: Batches, size: int, learning_rate: float, rng: np.random.Generator) -> None:
        for batch in batches.shuffled(size, rng):
            self.descend(batch, batches.regret, size, learning_rate)

    def policy(self) -> Policy:
        return self.network.to_policy(self.schema)

    def _tensors(self) -> dict[str, Tensor]:
        return {"weights": self.weights, "steps": self._steps, **self._moments}

    def state(self) -> dict[str, Any]:
        return {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]).view_as(tensor))
