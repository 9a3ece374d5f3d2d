"""Evolution strategies: improve the score of whole games, knowing nothing else of the game."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from oracle.arena import Arena, Sampling
from oracle.contract import Game
from oracle.scorer import Matrix, pack, unpack
from oracle.variety import SHARE, draw_variant
from policy_lab.fit import Batches, Objective
from policy_lab.recipes import Evolve
from policy_lab.stages import Workshop, cooled, own_play, training_seeds
from policy_lab.whitening import noise_factors, shape
from structured_policy import Policy

_PAIRS_PER_TASK = 5
_SITUATIONS, _SITUATION_RATE = 6000, 0.1
_RESHAPE_EVERY = 25
_FADING = 0.9
# A variant that leads the worst by this share of the score is played e times less, down to e^-3.
_LAG_SCALE, _MOST_LAGS = 0.07, 3


def _try_pairs(
    game: Game, policy: Policy, factors: dict[str, Matrix], size: float, seeds: Sequence[int]
) -> tuple[Matrix, list[list[float]]]:
    """Each seed gives one noise, and one game played with it added and with it taken away.

    Returns the sum of the white noises, each weighted by its difference in score, and the pairs of scores.
    """
    arena = Arena(game, policy)
    weights = arena.player.scorer.weights
    centre, pull, pairs = weights.copy(), np.zeros_like(weights), []
    for seed in seeds:
        noise = np.random.default_rng(seed).standard_normal(weights.shape, np.float32)
        change, scores = size * shape(noise, factors), []
        for sign in (1, -1):
            weights[:] = centre + sign * change
            scores.append(float(arena.play(seed).totals[0]))
        pull += (scores[0] - scores[1]) * noise
        pairs.append(scores)
    return pull, pairs


class EvolveStage:
    def __init__(self, plan: Evolve, policy: Policy, shop: Workshop) -> None:
        self.plan, self.shop, self.schema = plan, shop, policy.schema
        self._weights = pack(policy.weights)
        self._velocity = np.zeros_like(self._weights)
        self._factors: dict[str, Matrix] = {}
        # Each variant's fading sum of scores, and of games.
        self._recent: Any = np.zeros((len(shop.practice.variety), 2))

    def _balanced_practice(self) -> Game:
        """The variants in which the model lags are played more, so that none is traded away for an easier one."""
        sums, games = self._recent.T
        if not games.all() or not sums.any():
            return self.shop.practice
        means = sums / games
        boosts = np.exp(-np.minimum((means - means.min()) / np.abs(means).mean() / _LAG_SCALE, _MOST_LAGS))
        variety = zip(self.shop.practice.variety, boosts.tolist(), strict=True)
        return self.shop.game.varied([{**each, SHARE: each.get(SHARE, 1) * boost} for each, boost in variety])

    def _reshape_noise(self, policy: Policy, rng: np.random.Generator) -> None:
        met = own_play(self.shop, policy, rng, _SITUATIONS, Sampling(_SITUATION_RATE))
        inputs, legal, _ = Batches(met, self.schema, Objective(), torch.device("cpu")).padded()
        self._factors = noise_factors(policy, inputs, legal, self.plan.damping, self.plan.inner_noise)

    def step(self, number: int, rng: np.random.Generator) -> None:
        plan, policy = self.plan, self.policy()
        if number % _RESHAPE_EVERY == 0:
            self._reshape_noise(policy, rng)
        seeds = training_seeds(rng, plan.pairs)
        tasks = [seeds[start : start + _PAIRS_PER_TASK] for start in range(0, len(seeds), _PAIRS_PER_TASK)]
        game = self._balanced_practice()
        trial = partial(_try_pairs, game, policy, self._factors, plan.noise)
        pulls, pairs = zip(*self.shop.workers.map(trial, tasks), strict=True)
        scores = np.concatenate(pairs)
        if game.variety:
            self._recent *= _FADING
            variants = [draw_variant(game.variety, seed) for seed in seeds]
            np.add.at(self._recent, variants, np.column_stack([scores.mean(axis=1), np.ones(len(seeds))]))
        # Normalised, so that a step's size does not depend on the scale of the game's score.
        spread = float(np.linalg.norm(scores[:, 0] - scores[:, 1]))
        direction = shape(np.sum(pulls, axis=0), self._factors) / (spread or 1.0)
        self._velocity += (1 - plan.momentum) * (direction - self._velocity)
        self._weights += cooled(plan.learning_rate, number, plan.steps) * self._velocity

    def policy(self) -> Policy:
        return Policy(self.schema, unpack(self._weights))

    def state(self) -> dict[str, Any]:
        return {"weights": self._weights, "velocity": self._velocity, "recent": self._recent, **self._factors}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._factors = {name: array.copy() for name, array in state.items()}
        self._weights, self._velocity, self._recent = map(self._factors.pop, ("weights", "velocity", "recent"))
