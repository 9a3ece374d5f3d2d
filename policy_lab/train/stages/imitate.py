"""Fit the labelled data."""

import time
from typing import ClassVar, Literal, Self

import numpy as np

from policy_lab.data.decisions import Decisions
from policy_lab.recipes import Count, NotNegative, Positive
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step
from structured_policy import Policy


class Imitate(StageSettings, frozen=True):
    kind: ClassVar[str] = "imitate"
    summary: ClassVar[str] = "fitted to the labelled data"
    reads_data: ClassVar[bool] = True

    steps: Count = 10  # epochs
    check_every: Count = 5
    objective: Literal["regret", "cross_entropy"] = "regret"
    select_by: Literal["play", "cross_entropy"] = "play"
    temperature: Positive | None = None  # None takes the data's
    regret_cap: Positive | None = None
    learning_rate: Positive = 0.002
    weight_decay: NotNegative = 0.01
    batch: Count = 512
    decisions: Count | None = None  # use only so many of the training split
    held_out: Count | None = None

    def start(self, policy: Policy, context: Context) -> Stage:
        return ImitateStage(self, policy, context)

    def for_any_teacher(self) -> Self:
        return self.but(temperature=None, regret_cap=None)

    def read_split(self, context: Context, name: str) -> Decisions:
        assert context.data is not None
        decisions = context.data.split(name).at_temperature(self.temperature)
        most = self.decisions if name == "train" else self.held_out
        if most is None or most >= len(decisions):
            return decisions
        return decisions.take(np.sort(np.random.default_rng(context.seed).choice(len(decisions), most, replace=False)))


class ImitateStage(Fitter):
    def __init__(self, settings: Imitate, policy: Policy, context: Context) -> None:
        super().__init__(policy, context.device, settings.weight_decay)
        self._settings = settings
        objective = Objective(settings.objective == "regret", settings.regret_cap)
        self._batches = Batches(settings.read_split(context, "train"), policy.schema, objective, context.device)

    def step(self, step: Step) -> None:
        for batch in self._batches.shuffled(self._settings.batch, step.rng):
            self.descend(batch, self._batches.regret, self._settings.batch, self._settings.learning_rate)
            if time.time() > step.deadline:
                return
