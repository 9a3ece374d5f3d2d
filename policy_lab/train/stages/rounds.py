"""The model plays, the search values its options with rollouts by that same model, and it is refitted."""

from dataclasses import replace
from typing import ClassVar, Self

from oracle.play.arena import Sampling
from oracle.play.search import SearchSettings
from policy_lab.data.decisions import fitted_temperature
from policy_lab.recipes import Count, NotNegative, Positive, PositiveShare, Share, Variants
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step, own_play
from structured_policy import Policy


class Rounds(StageSettings, frozen=True):
    kind: ClassVar[str] = "rounds"
    summary: ClassVar[str] = "refitted to its own play, valued by its own rollouts or the given teacher"
    searches: ClassVar[bool] = True

    steps: Count = 6
    check_every: Count = 2
    share: Positive = 3.0
    decisions: Count = 2_000  # a round
    rate: PositiveShare = 0.5
    slips: Share = 0.0  # the share of answers replaced by a random one, so that it meets trouble too
    horizon: Count | None = None
    failure_cost: NotNegative | None = None
    rollouts: Count = 1
    temperature: Positive | None = None  # None fits it to the values' scale
    epochs: Count = 2
    learning_rate: Positive = 0.001
    batch: Count = 512
    variety: Variants = ()  # in place of the recipe's

    def start(self, policy: Policy, context: Context) -> Stage:
        return RoundsStage(self, policy, context)

    def for_any_teacher(self) -> Self:
        return self.but(temperature=None)


class RoundsStage(Fitter):
    def __init__(self, settings: Rounds, policy: Policy, context: Context) -> None:
        super().__init__(policy, context.device)
        self._settings = settings
        self._context = context

    def step(self, step: Step) -> None:
        settings = self._settings
        policy = self.policy()
        search = SearchSettings(policy, settings.horizon, settings.failure_cost, settings.rollouts)
        sampling = Sampling(settings.rate, labelled=True, slips=settings.slips, deadline=step.deadline)
        decisions = own_play(
            self._context, policy, step.rng, settings.decisions, sampling, self._context.teacher or search
        )
        if not len(decisions):
            return
        if self._context.teacher and self._context.teacher.gives_probabilities:
            decisions = replace(decisions, temperature=None)
        else:
            decisions = decisions.at_temperature(settings.temperature or fitted_temperature(decisions))
        batches = Batches(decisions, self.schema, Objective(regret=True), self._context.device)
        for _ in range(settings.epochs):
            self.epoch(batches, settings.batch, step.decayed(settings.learning_rate), step.rng)
