"""Fits the scorer to recorded keys."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from policy_lab.network import OptionScorer
from policy_lab.outputs import progress_bar
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.imitation.examples import Part, Reader, in_portions
from policy_lab.train.reinforcement.learners import scorer_learner
from policy_lab.train.reinforcement.observations import Observations
from structured_policy import Policy

HIDDEN = 64

_BATCH = 128
_LEARNING_RATE = 0.003
_WEIGHT_DECAY = 0.3
_EPOCHS = 40
_FEWEST_STEPS = 600
_MOST_STEPS = 12_000  # for each game
_AVERAGING = 0.01
_PATIENCE = 6  # checks
_CHANGE_SHARE = 0.3
_MOST_CHANGE_WEIGHT = 8.0
_CORRECTION_SHARE = 0.25
_MOST_CORRECTION_WEIGHT = 8.0
_CHECKS = 20
_MAX_GRADIENT_NORM = 1.0
_EVALUATED_AT_ONCE = 1024


class Weighting(NamedTuple):
    """How much each game's decisions count, as arrays (games,)."""

    game: np.ndarray
    change: np.ndarray  # a factor for one at which the keys change
    correction: np.ndarray  # and for one that corrects a model


def _raised_to(share: float, count: np.ndarray, total: np.ndarray, most: float) -> np.ndarray:
    """The weight that makes `count` of the decisions that share of them all."""
    return np.clip(share / (1 - share) * (total - count) / np.maximum(count, 1), 1, most)


class _Labels(NamedTuple):
    options: NDArray[np.int64]
    usable: NDArray[np.bool_]
    is_change: NDArray[np.bool_]
    is_correction: NDArray[np.bool_]


def _labels(reader: Reader, part: Part) -> _Labels:
    game = reader.games[part.game]
    take = part.block.take
    played, usable = reader.options_played(part, (game.lag - 1, game.lag, -1, 0))
    is_own = take.left_to_model(part.block.decisions) & ~usable[:, 1] & game.keeps_own_play
    before, now = np.where(is_own[:, None], played[:, 2:], played[:, :2]).T  # a model has no reaction time
    return _Labels(now, usable[:, 1] | is_own, before != now, usable[:, 1] & take.is_corrections)


def find_weighting(reader: Reader, parts: Sequence[Part]) -> Weighting:
    total, changes, corrections = np.zeros((3, len(reader.games)))
    for part in parts:
        _, usable, is_change, is_correction = _labels(reader, part)
        total[part.game] += usable.sum()
        changes[part.game] += (usable & is_change).sum()
        corrections[part.game] += is_correction.sum()
    return Weighting(
        total.mean() / np.maximum(total, 1),
        _raised_to(_CHANGE_SHARE, changes, total, _MOST_CHANGE_WEIGHT),
        _raised_to(_CORRECTION_SHARE, corrections, total, _MOST_CORRECTION_WEIGHT),
    )


class Examples(NamedTuple):
    observations: Observations
    games: Tensor
    labels: Tensor
    weights: Tensor  # 0 where there is no label

    @classmethod
    def read(cls, reader: Reader, parts: Sequence[Part], weighting: Weighting) -> "Examples":
        columns = []
        for part in parts:
            labels, usable, is_change, is_correction = _labels(reader, part)
            weights = usable * weighting.game[part.game] * np.where(is_change, weighting.change[part.game], 1)
            weights *= np.where(is_correction, weighting.correction[part.game], 1)
            columns.append((np.full(len(labels), part.game), labels, weights.astype(np.float32)))
        tensors = (torch.from_numpy(np.concatenate(each)).to(reader.device) for each in zip(*columns, strict=True))
        return cls(reader.observations(parts), *tensors)


def _batches(
    reader: Reader, parts: Sequence[Part], weighting: Weighting, rng: np.random.Generator
) -> Iterator[tuple[Examples, np.ndarray]]:
    """Without end. A recording that fits in memory is read once."""
    kept = Examples.read(reader, parts, weighting) if len(list(in_portions(parts))) == 1 else None
    while True:
        for portion in in_portions([parts[index] for index in rng.permutation(len(parts))]):
            examples = kept or Examples.read(reader, portion, weighting)
            order = rng.permutation(np.flatnonzero(examples.weights.cpu().numpy()))
            for start in range(0, len(order), _BATCH):
                yield examples, order[start : start + _BATCH]


def usual_steps(parts: Sequence[Part]) -> int:
    decisions = sum(part.block.stop - part.block.start for part in parts)
    games = len({part.game for part in parts})
    return int(np.clip(_EPOCHS * decisions // _BATCH, _FEWEST_STEPS, _MOST_STEPS * games))


class Fitter:
    """The model that it gives is a running mean of the weights, which is steadier than the latest ones."""

    def __init__(self, start: Policy, reader: Reader, weighting: Weighting, seed: int) -> None:
        self._schema = start.schema
        self._reader = reader
        self._weighting = weighting
        self._rng = np.random.default_rng(seed)
        self._network = OptionScorer.from_policy(start).to(reader.device)
        self._learner = scorer_learner(self._network, reader.device)
        self._weights = self._learner.optimiser.weights
        self.biases = np.zeros((len(reader.games), max(len(game.options) for game in reader.games)), np.float32)

    def policy(self) -> Policy:
        return self._network.to_policy(self._schema)

    def _descend(self, examples: Examples, chosen: np.ndarray, learning_rate: float) -> None:
        scores = self._learner.outputs(examples.observations.batch(chosen))
        # The network learns to make up for what is taken away here, so the biases end up in its weights.
        biases = torch.from_numpy(self.biases).to(scores.device)[examples.games[chosen], : scores.shape[1]]
        losses = functional.cross_entropy(scores - biases, examples.labels[chosen], reduction="none")
        gradient = self._learner.gradient((losses * examples.weights[chosen]).sum() / _BATCH)
        self._weights *= 1 - learning_rate * _WEIGHT_DECAY
        self._learner.optimiser.step(gradient, learning_rate, _MAX_GRADIENT_NORM)

    @torch.no_grad()
    def scores(self, observations: Observations) -> Tensor:
        """(decisions, options), padded to the most options of any game."""
        scores = torch.full((len(observations), self.biases.shape[1]), -torch.inf, device=self._reader.device)
        for start in range(0, len(observations), _EVALUATED_AT_ONCE):
            chosen = np.arange(start, min(start + _EVALUATED_AT_ONCE, len(observations)))
            outputs = self._learner.outputs(observations.batch(chosen))
            scores[chosen, : outputs.shape[1]] = outputs
        return scores

    def _loss(self, examples: Examples) -> float:
        losses = functional.cross_entropy(self.scores(examples.observations), examples.labels, reduction="none")
        return float(losses @ examples.weights / examples.weights.sum().clamp(min=1e-9))

    def fit(self, parts: Sequence[Part], validation: Sequence[Part], deadline: Deadline) -> int:
        """Stops when the held-out loss no longer falls, and goes back to where it was least. Returns that step."""
        held_out = Examples.read(self._reader, validation, self._weighting)
        steps = usual_steps(parts)
        mean = self._weights.clone()
        best = (self._loss(held_out), 0, mean.clone())
        batches = _batches(self._reader, parts, self._weighting, self._rng)
        with progress_bar("fit", steps) as bar:
            for step, left in enumerate(deadline.countdown(steps), 1):
                self._descend(*next(batches), _LEARNING_RATE * min(2 * left, 1))
                mean.lerp_(self._weights, max(_AVERAGING, 4 / (step + 3)))
                bar.update()
                if step % (steps // _CHECKS) and step < steps and not deadline.passed():
                    continue
                latest = self._weights.clone()
                self._weights.copy_(mean)
                loss = self._loss(held_out)
                self._weights.copy_(latest)
                if loss < best[0]:
                    best = (loss, step, mean.clone())
                elif step - best[1] >= _PATIENCE * (steps // _CHECKS):
                    break
        self._weights.copy_(best[2])
        return best[1]

    def finish(self, parts: Sequence[Part], steps: int, deadline: Deadline) -> None:
        """A last, shorter run, whose learning rate falls to 0."""
        batches = _batches(self._reader, parts, self._weighting, self._rng)
        with progress_bar("finish", steps) as bar:
            for left in deadline.countdown(steps):
                self._descend(*next(batches), _LEARNING_RATE / 2 * left)
                bar.update()
