"""The stages of training. Each takes one step at a time, and can be stored and restored between steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch

from oracle import seeds
from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling, Teacher
from oracle.play.teachers import TaughtGame, TeacherFunction
from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import Decisions, fitted_temperature
from policy_lab.data.labelling import as_decisions
from policy_lab.recipes import Imitate, Rounds
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from structured_policy import Policy

_FEWEST_GAMES = 4  # that a set of decisions comes from, however long games are


class Stage(Protocol):
    def step(self, number: int, rng: np.random.Generator) -> None: ...

    def policy(self) -> Policy: ...

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: Mapping[str, Any]) -> None: ...


@dataclass(frozen=True)
class Workshop:
    """What every stage works with."""

    game: Game
    practice: Game  # the game with the recipe's variety
    workers: Workers
    device: torch.device
    teacher: TeacherFunction | None = None  # labels the rounds in place of the search


def training_seeds(rng: np.random.Generator, count: int) -> Sequence[int]:
    first = int(rng.integers(seeds.TRAINING.start, seeds.TRAINING.stop - count))
    return range(first, first + count)


def own_play(
    shop: Workshop,
    policy: Policy,
    rng: np.random.Generator,
    decisions: int,
    sampling: Sampling,
    teacher: Teacher = Teacher(),
) -> Decisions:
    """At least so many decisions from games that the model plays, unless its games are very short."""
    game = TaughtGame(shop.practice, shop.teacher) if shop.teacher and sampling.labelled else shop.practice
    sampling = sampling._replace(most=max(decisions // _FEWEST_GAMES, 1))
    game_seeds, games, found = training_seeds(rng, decisions + 100), [], 0
    for played in shop.workers.play(game, policy, game_seeds, teacher, sampling):
        games.append(played)
        if (found := found + len(played.notes)) >= decisions:
            break
    return as_decisions(shop.game, games, game_seeds[: len(games)], 1.0)


def cooled(learning_rate: float, number: int, steps: int) -> float:
    return learning_rate * (1 - number / steps)


def _at_most(decisions: Decisions, count: int | None, seed: int) -> Decisions:
    if count is None or count >= len(decisions):
        return decisions
    return decisions.take(np.sort(np.random.default_rng(seed).choice(len(decisions), count, replace=False)))


class ImitateStage(Fitter):
    def __init__(self, plan: Imitate, policy: Policy, shop: Workshop, data: DataSet, seed: int) -> None:
        super().__init__(policy, shop.device, plan.weight_decay)
        self.plan, self.data, self.seed = plan, data, seed
        objective = Objective(plan.objective == "regret", plan.regret_cap)
        self._batches = Batches(self._split("train", plan.decisions), policy.schema, objective, shop.device)

    def _split(self, name: str, count: int | None) -> Decisions:
        return _at_most(self.data.split(name), count, self.seed).at_temperature(self.plan.temperature)

    @cached_property
    def validation(self) -> Decisions:
        return self._split("validation", self.plan.held_out)

    def step(self, number: int, rng: np.random.Generator) -> None:
        self.epoch(self._batches, self.plan.batch, self.plan.learning_rate, rng)


class RoundsStage(Fitter):
    def __init__(self, plan: Rounds, policy: Policy, shop: Workshop) -> None:
        super().__init__(policy, shop.device)
        self.plan, self.shop = plan, shop

    def step(self, number: int, rng: np.random.Generator) -> None:
        plan, policy = self.plan, self.policy()
        teacher = Teacher(policy, plan.horizon, plan.failure_cost, plan.rollouts)
        met = own_play(self.shop, policy, rng, plan.decisions, Sampling(plan.rate, True, plan.slips), teacher)
        met = met.at_temperature(plan.temperature or fitted_temperature(met))
        batches = Batches(met, self.schema, Objective(regret=True), self.shop.device)
        for _ in range(plan.epochs):
            self.epoch(batches, plan.batch, cooled(plan.learning_rate, number, plan.steps), rng)
