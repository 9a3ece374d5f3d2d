"""The critic estimates the return that follows a question. It serves training alone, and is never released."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from oracle.jit.compiler import entry
from oracle.play.rollouts import After
from structured_policy import Schema

_FORGETTING = 0.1  # the least weight of the latest batch, in the returns' mean and spread
_LEAST_SPREAD = 1e-4


class _SetEncoder(nn.Module):
    """The mean and the maximum of a set of rows, each encoded beside the shared inputs."""

    def __init__(self, inputs: int, shared: int, hidden: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.embed = nn.Linear(inputs + shared, hidden)
        self.encode = nn.Linear(hidden, hidden)

    def forward(self, rows: Tensor, mask: Tensor, shared: Tensor) -> Tensor:
        own_weight, shared_weight = self.embed.weight.split([rows.shape[-1], shared.shape[-1]], 1)
        embedded = rows @ own_weight.T + (shared @ shared_weight.T + self.embed.bias).unsqueeze(-2)
        weight = mask.unsqueeze(-1).to(rows.dtype)
        encoded = self.encode(embedded.relu()).relu() * weight
        count = weight.sum(-2)
        return torch.cat([encoded.sum(-2) / count.clamp(min=1), encoded.amax(-2), count.log1p()], -1)


class Critic(nn.Module):
    """One output for each kind of reward, in units that follow the returns' mean and spread (PopArt)."""

    mean: Tensor
    square: Tensor
    batches: Tensor

    def __init__(self, schema: Schema, hidden: int, rewards: int) -> None:
        super().__init__()
        shared = len(schema.shared_inputs)
        own = len(schema.inputs) - shared
        # Options that are told apart by name alone say nothing of the state.
        options_have_facts = any(fact.source == "option" for fact in schema.facts) or not shared
        self.options = _SetEncoder(own, shared, hidden) if options_have_facts else None
        self.objects = _SetEncoder(len(schema.object_inputs), shared, hidden) if schema.has_objects else None
        features = shared + (2 * hidden + 1) * (options_have_facts + schema.has_objects)
        width = 2 * hidden
        self.body = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.head = nn.Linear(width, rewards)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.register_buffer("mean", torch.zeros(rewards))
        self.register_buffer("square", torch.ones(rewards))
        self.register_buffer("batches", torch.zeros(()))

    def forward(
        self, own: Tensor, legal: Tensor, objects: Tensor | None, present: Tensor | None, shared: Tensor
    ) -> Tensor:
        features = [shared]
        if self.options:
            features.append(self.options(own, legal, shared))
        if self.objects:
            features.append(self.objects(objects, present, shared))
        return self.head(self.body(torch.cat(features, -1)))

    def _spread(self) -> Tensor:
        return (
            (self.square - self.mean**2).clamp(min=0).sqrt().maximum(_LEAST_SPREAD * self.mean.abs()).clamp(min=1e-12)
        )

    def values(self, outputs: Tensor) -> Tensor:
        return outputs * self._spread() + self.mean

    @torch.no_grad()
    def targets(self, returns: Tensor) -> Tensor:
        """The returns in the critic's units, which first move towards theirs. Its values stay as they were."""
        old_mean = self.mean.clone()
        old_spread = self._spread()
        self.batches += 1
        weight = (1 / self.batches).clamp(min=_FORGETTING)
        self.mean.lerp_(returns.mean(0), weight)
        self.square.lerp_((returns**2).mean(0), weight)
        spread = self._spread()
        if self.batches > 1:  # before that it knows nothing, and does best to guess the mean
            self.head.weight *= (old_spread / spread).unsqueeze(1)
            self.head.bias.copy_((old_spread * self.head.bias + old_mean - self.mean) / spread)
        return (returns - self.mean) / spread


def _accumulate(errors: NDArray[np.float32], goes_on: NDArray[np.bool_], decay: float) -> None:
    for index in range(len(errors) - 2, -1, -1):
        if goes_on[index]:
            for kind in range(errors.shape[1]):
                errors[index, kind] += decay * errors[index + 1, kind]


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    after: NDArray[np.int8],
    discount: float,
    smoothing: float,
    ends: NDArray[np.bool_] | None = None,
) -> NDArray[np.float32]:
    """Generalised advantage estimates, (decisions, kinds of reward).

    `values` are those of the decisions and then of the unplayed questions, from which a game that was cut goes on.
    Nothing counts as following the decisions that `ends` marks.
    """
    played, unplayed = np.split(values, [len(rewards)])
    following = np.roll(played, -1, axis=0)
    following[after == After.NOTHING] = 0
    following[after == After.UNPLAYED] = unplayed
    goes_on = after == After.NEXT
    if ends is not None:
        following[ends] = 0
        goes_on &= ~ends
    errors = np.ascontiguousarray(rewards + discount * following - played, np.float32)
    entry(_accumulate)(errors, goes_on, discount * smoothing)
    return errors
