"""Evolution strategies: improve the score of whole games, knowing nothing else of the game."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import torch
from msgspec import Meta

from oracle.jit.packing import Matrix, pack, unpack
from oracle.play.arena import Sampling
from oracle.play.trials import MOST_GAMES, Trials, shape, try_pairs
from oracle.seeds import training_seeds
from policy_lab.outputs import say
from policy_lab.recipes import Count, NotNegative, Positive, Share, Variants
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step, own_play
from policy_lab.train.stages.whitening import noise_factors
from structured_policy import Policy

if TYPE_CHECKING:
    from oracle.cuda.trials import GpuPairs

_PAIRS_PER_TASK = 5
_FEWEST_ON_GPU = 1000  # pairs times games. A GPU is slow at each game, and pays only by playing many at once
_SITUATIONS = 6000  # on which the noise is shaped
_SITUATION_RATE = 0.1
_RESHAPE_EVERY = 25


class Evolve(StageSettings, frozen=True):
    kind: ClassVar[str] = "evolve"
    summary: ClassVar[str] = "evolution strategies on whole games"
    inflates_scores: ClassVar[bool] = True

    steps: Count = 20  # generations
    check_every: Count = 10
    share: Positive = 10.0
    pairs: Count = 30
    games: Annotated[int, Meta(ge=1, le=MOST_GAMES)] = 1  # that each of a pair's two models plays
    noise: Positive = 0.08
    inner_noise: NotNegative = 0.2  # for the two middle layers' weights, as a share of `noise`
    damping: Positive = 0.1  # less explores rare situations more
    learning_rate: Positive = 0.015
    momentum: Share = 0.8
    power: Positive = 1.0  # of a pair's difference in score; less keeps rare disasters from drowning small gains
    variety: Variants = ()

    def start(self, policy: Policy, context: Context) -> Stage:
        return EvolveStage(self, policy, context)


def _gpu_pairs(settings: Evolve, policy: Policy, context: Context) -> "GpuPairs | None":
    """None where the workers are to play the games."""
    is_worth_it = context.game.compiles_for_gpu and settings.pairs * settings.games >= _FEWEST_ON_GPU
    if context.device.type != "cuda" or not is_worth_it:
        return None
    if not find_spec("numba_cuda"):
        say("The CPU plays the games. With the extra `cuda` installed, the GPU would.")
        return None
    from oracle.cuda.trials import GpuPairs

    return GpuPairs(context.game, policy, settings.pairs, settings.games, context.device.index or 0)


class EvolveStage:
    def __init__(self, settings: Evolve, policy: Policy, context: Context) -> None:
        torch.set_num_threads(1)
        self._settings = settings
        self._context = context
        self._schema = policy.schema
        self._weights = pack(policy.weights)
        self._velocity = np.zeros_like(self._weights)
        self._factors: dict[str, Matrix] = {}
        self._gpu = _gpu_pairs(settings, policy, context)
        self._variants_from: int | None = None  # the step for which the GPU's variants were drawn

    def _reshape_noise(self, policy: Policy, step: Step) -> None:
        sampling = Sampling(_SITUATION_RATE, deadline=step.deadline)
        situations = own_play(self._context, policy, step.rng, _SITUATIONS, sampling)
        if len(situations):
            batch = Batches(situations, self._schema, Objective(), torch.device("cpu")).padded()
            damping, inner = self._settings.damping, self._settings.inner_noise
            self._factors = noise_factors(
                policy, batch.inputs, batch.legal, damping, inner, batch.objects, batch.present
            )

    def _try_pairs(self, trials: Trials, pairs: Sequence[Sequence[int]], step: Step) -> list[tuple[Matrix, float]]:
        if not self._gpu:
            tasks = [pairs[start : start + _PAIRS_PER_TASK] for start in range(0, len(pairs), _PAIRS_PER_TASK)]
            return list(self._context.workers.map(partial(try_pairs, trials, step.deadline), self._context.game, tasks))
        first = step.number - step.number % _RESHAPE_EVERY
        if first != self._variants_from:
            self._variants_from = first
            self._gpu.draw_variants(training_seeds(np.random.default_rng([self._context.seed, first]), len(pairs)))
        return [self._gpu.try_pairs(trials, pairs)]

    def step(self, step: Step) -> None:
        settings = self._settings
        policy = self.policy()
        if step.number % _RESHAPE_EVERY == 0 or not self._factors:
            self._reshape_noise(policy, step)
        if not self._factors:  # the time ran out
            return
        seeds = training_seeds(step.rng, settings.pairs * settings.games)
        pairs = [seeds[start : start + settings.games] for start in range(0, len(seeds), settings.games)]
        trials = Trials(policy, self._factors, settings.noise, settings.power)
        gradients, squares = zip(*self._try_pairs(trials, pairs, step), strict=True)
        # Normalised, so that a step's size does not depend on the scale of the game's score.
        direction = shape(np.sum(gradients, axis=0), self._factors) / (sum(squares) ** 0.5 or 1.0)
        self._velocity += (1 - settings.momentum) * (direction - self._velocity)
        self._weights += step.decayed(settings.learning_rate) * self._velocity

    def policy(self) -> Policy:
        return Policy(self._schema, unpack(self._weights, self._schema))

    def state(self) -> dict[str, Any]:
        return {"weights": self._weights, "velocity": self._velocity, **self._factors}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._factors = {name: array.copy() for name, array in state.items()}
        self._weights = self._factors.pop("weights")
        self._velocity = self._factors.pop("velocity")
