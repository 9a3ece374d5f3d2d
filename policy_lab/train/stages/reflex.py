"""A start for a player of pictures: try every reflex, and copy the best one if it beats random play."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from oracle.contract import Game
from oracle.play.arena import Arena, Sampling
from oracle.play.players import PlayerSpec
from oracle.seeds import training_seeds
from oracle.sight.reflexes import all_reflexes
from policy_lab.outputs import say
from policy_lab.recipes import Count, Positive, PositiveShare, Variants
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step
from policy_lab.train.stages.ppo import shaped_rewards
from policy_lab.train.stages.rounds import Rounds, RoundsStage
from structured_policy import Policy

_KEPT_SHARE = 1 / 3  # of the players, after each heat
_SEARCH_SHARE = 0.6  # of the stage's time, where that is limited
_NONE = -1


class Reflexes(StageSettings, frozen=True):
    kind: ClassVar[str] = "reflex"
    summary: ClassVar[str] = "fitted to the best of a few simple players"
    starts_afresh: ClassVar[bool] = True

    steps: Count = 10  # rounds of copying
    check_every: Count = 10
    share: Positive = 2.0
    trial: Count = 300  # decisions. Each heat plays twice as many trials of each player as the last
    decisions: Count = 2000  # a round
    reward_power: PositiveShare = 0.5
    variety: Variants = ()

    def start(self, policy: Policy, context: Context) -> Stage:
        return ReflexStage(self, policy, context)


def _trial(settings: Reflexes, deadline: float, game: Game, task: tuple[PlayerSpec, Sequence[int]]) -> float:
    """A player's reward in a trial, on average, with each lost life charged. It is -inf if the time ran out."""
    player, seeds = task
    arena = Arena(game, player, sampling=Sampling(1.0, most=settings.trial, deadline=deadline))
    total = 0.0
    for seed in seeds:
        played = arena.play(seed)
        if played.out_of_time:
            return -math.inf
        total += shaped_rewards(played.kept.notes, settings.reward_power, game.failure_cost).sum()
    return total / len(seeds)


class ReflexStage(RoundsStage):
    def __init__(self, settings: Reflexes, policy: Policy, context: Context) -> None:
        rounds = Rounds(decisions=settings.decisions, rate=1.0, slips=0.05, epochs=3, batch=64, learning_rate=0.002)
        super().__init__(rounds, policy, context)
        self._search = settings
        self._reflexes = all_reflexes(context.game)
        self._best = _NONE

    def _find_best(self, step: Step) -> int:
        """Heats drop the worst players, until one is left. Random play is one of them, and wins a tie."""
        now = time.time()
        deadline = now + _SEARCH_SHARE * (step.deadline - now)
        players: dict[int, PlayerSpec] = {_NONE: "random", **dict(enumerate(self._reflexes))}
        left = [_NONE, *step.rng.permutation(len(self._reflexes)).tolist()]
        totals = dict.fromkeys(left, 0.0)
        trials = 1
        while len(left) > 1 and time.time() < deadline:
            seeds = training_seeds(step.rng, trials)
            tasks = [(players[each], seeds) for each in left]
            results = self._context.workers.map(partial(_trial, self._search, deadline), self._context.game, tasks)
            for each, mean in zip(left, results, strict=True):
                totals[each] += trials * mean
            left = sorted(left, key=lambda each: -totals[each])[: math.ceil(_KEPT_SHARE * len(left))]
            trials *= 2
        return left[0]

    def step(self, step: Step) -> None:
        if step.number == 0:
            self._best = self._find_best(step)
            say(f"The best reflex: {'none beats random play' if self._best == _NONE else self._reflexes[self._best]}.")
        if self._best != _NONE:
            self._context = replace(self._context, teacher=self._reflexes[self._best])
            super().step(step)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "best": np.array(self._best)}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._best = int(state["best"])
