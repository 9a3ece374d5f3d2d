"""Estimates a player's reaction time: the delay after which a frame says most about how the keys change.

One small network reads a frame, and predicts the keys at every delay. It is also given the keys that came just
before those. So a frame gains nothing by showing what they were, as the player's own motion does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.imitation.examples import GameData, Part, Reader, in_portions, training_parts, validation_parts
from policy_lab.train.imitation.schema import imitation_schema
from policy_lab.train.optimiser import Optimiser
from policy_lab.train.reinforcement.observations import Observations, Observed
from structured_policy import Schema

LONGEST_REACTION = 0.5  # seconds

_HISTORY = 4  # decisions
_HIDDEN = 64
_OBJECT_HIDDEN = 32
_BATCH = 128
_EPOCHS = 12
_FEWEST_STEPS = 400
_MOST_STEPS = 1200
_CHECKS = 4
_LEARNING_RATE = 0.005
_WEIGHT_DECAY = 0.1
_SURE = 2.0  # standard errors
_GROUP = 16  # decisions that count as one for the standard error, since neighbours are alike
_EVALUATED_AT_ONCE = 1024


class _Network(nn.Module):
    def __init__(self, schema: Schema, options: int, lags: int) -> None:
        super().__init__()
        self.objects = nn.Sequential(
            nn.Linear(len(schema.object_inputs), _OBJECT_HIDDEN),
            nn.ReLU(),
            nn.Linear(_OBJECT_HIDDEN, _OBJECT_HIDDEN),
            nn.ReLU(),
        )
        self.frame = nn.Sequential(
            nn.Linear(len(schema.shared_inputs) + _OBJECT_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, lags * options),
            nn.Unflatten(1, (lags, options)),
        )
        self.history = nn.Linear(_HISTORY * options, options, bias=False)
        nn.init.zeros_(self.history.weight)

    def forward(self, seen: Observed, played: Tensor) -> Tensor:
        """The cross-entropy at each lag. `played` is (decisions, _HISTORY + lags)."""
        assert seen.objects is not None and seen.present is not None
        objects = (self.objects(seen.objects) * seen.present[..., None]).max(1).values
        scores = self.frame(torch.cat([seen.shared, objects], 1))
        earlier = functional.one_hot(played[:, :-1], scores.shape[-1]).float().unfold(1, _HISTORY, 1)
        scores = scores + self.history(_HISTORY * earlier.flatten(2))  # scaled up, to be learnt first
        return -scores.log_softmax(-1).gather(2, played[:, _HISTORY:, None]).squeeze(2)


class _Examples(NamedTuple):
    observations: Observations
    played: Tensor
    usable: np.ndarray  # the decisions that have a label at every lag

    @classmethod
    def read(cls, reader: Reader, parts: Sequence[Part], lags: int) -> "_Examples":
        labels = [reader.options_played(part, range(-_HISTORY, lags)) for part in parts]
        played, usable = map(np.concatenate, zip(*labels, strict=True))
        return cls(reader.observations(parts), torch.from_numpy(played), np.flatnonzero(usable[:, _HISTORY:].all(1)))

    def losses(self, network: _Network, chosen: np.ndarray) -> Tensor:
        return network(self.observations.batch(chosen), self.played[chosen])


@torch.no_grad()
def _validation_losses(network: _Network, examples: _Examples) -> np.ndarray:
    """(groups, lags)"""
    usable = examples.usable[: len(examples.usable) // _GROUP * _GROUP]
    parts = np.array_split(usable, len(usable) // _EVALUATED_AT_ONCE + 1)
    losses = torch.cat([examples.losses(network, part) for part in parts]).numpy()
    return losses.reshape(-1, _GROUP, losses.shape[1]).mean(1)


def lag_losses(game: GameData, seed: int, deadline: Deadline) -> np.ndarray | None:
    """Held-out cross-entropies (groups of decisions, lags). None if there is too little to tell."""
    lags = int(LONGEST_REACTION * game.recording.rate) + 1
    if lags == 1 or not game.split.validation:
        return None
    rng = np.random.default_rng(seed)
    schema = imitation_schema({game.recording.game: game.sight})
    reader = Reader(schema, [game], torch.device("cpu"))
    parts = training_parts([game])
    training = _Examples.read(reader, next(in_portions([parts[index] for index in rng.permutation(len(parts))])), lags)
    validation = _Examples.read(reader, validation_parts([game]), lags)
    if not len(training.usable) or len(validation.usable) < 2 * _GROUP:
        return None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = _Network(schema, len(game.options), lags)
    optimiser = Optimiser(network, _WEIGHT_DECAY)
    steps = int(np.clip(_EPOCHS * len(training.usable) // _BATCH, _FEWEST_STEPS, _MOST_STEPS))
    checks = []
    for step, left in enumerate(deadline.countdown(steps), 1):
        loss = training.losses(network, rng.choice(training.usable, _BATCH)).mean()
        optimiser.step(optimiser.gradient(loss), _LEARNING_RATE * min(2 * left, 1))
        if step % (steps // _CHECKS) == 0 and step < steps:
            checks.append(_validation_losses(network, validation))
    return min([*checks, _validation_losses(network, validation)], key=np.mean)


def estimate_lag(game: GameData, seed: int, deadline: Deadline) -> int:
    """In decisions. It is 0 unless a delay is surely better, so a player who sees things coming keeps their timing."""
    losses = lag_losses(game, seed, deadline)
    if losses is None:
        return 0
    best = int(losses.mean(0).argmin())
    gains = losses[:, 0] - losses[:, best]
    return best if gains.mean() > _SURE * gains.std() / np.sqrt(len(gains)) else 0
