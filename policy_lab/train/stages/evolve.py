"""Evolution strategies: improve the score of whole games, knowing nothing else of the game."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

from oracle.jit.packing import Matrix, pack, unpack
from oracle.play.arena import Sampling
from oracle.play.trials import shape, try_pairs
from policy_lab.recipes import Evolve
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.stages.base import Workshop, cooled, own_play, training_seeds
from policy_lab.train.stages.whitening import noise_factors
from structured_policy import Policy

_PAIRS_PER_TASK = 5
_SITUATIONS, _SITUATION_RATE = 6000, 0.1
_RESHAPE_EVERY = 25


class EvolveStage:
    def __init__(self, plan: Evolve, policy: Policy, shop: Workshop) -> None:
        self.plan, self.shop, self.schema = plan, shop, policy.schema
        self._weights = pack(policy.weights)
        self._velocity = np.zeros_like(self._weights)
        self._factors: dict[str, Matrix] = {}

    def _reshape_noise(self, policy: Policy, rng: np.random.Generator) -> None:
        met = own_play(self.shop, policy, rng, _SITUATIONS, Sampling(_SITUATION_RATE))
        batch = Batches(met, self.schema, Objective(), torch.device("cpu")).padded()
        self._factors = noise_factors(policy, batch.inputs, batch.legal, self.plan.damping, self.plan.inner_noise)

    def step(self, number: int, rng: np.random.Generator) -> None:
        plan, policy = self.plan, self.policy()
        if number % _RESHAPE_EVERY == 0:
            self._reshape_noise(policy, rng)
        seeds = training_seeds(rng, plan.pairs)
        tasks = [seeds[start : start + _PAIRS_PER_TASK] for start in range(0, len(seeds), _PAIRS_PER_TASK)]
        trial = partial(try_pairs, policy, self._factors, plan.noise, plan.power)
        pulls, squares = zip(*self.shop.workers.map(trial, self.shop.practice, tasks), strict=True)
        # Normalised, so that a step's size does not depend on the scale of the game's score.
        direction = shape(np.sum(pulls, axis=0), self._factors) / (sum(squares) ** 0.5 or 1.0)
        self._velocity += (1 - plan.momentum) * (direction - self._velocity)
        self._weights += cooled(plan.learning_rate, number, plan.steps) * self._velocity

    def policy(self) -> Policy:
        return Policy(self.schema, unpack(self._weights, self.schema))

    def state(self) -> dict[str, Any]:
        return {"weights": self._weights, "velocity": self._velocity, **self._factors}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._factors = {name: array.copy() for name, array in state.items()}
        self._weights, self._velocity = self._factors.pop("weights"), self._factors.pop("velocity")
