"""Runs a plan's stages, validates as it goes, and keeps the best model."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from policy_lab.network import fresh_policy
from policy_lab.outputs import figure, progress_bar, say
from policy_lab.train.checkpoint import Checkpoint
from policy_lab.train.plan import Plan
from policy_lab.train.release import described
from policy_lab.train.schedule import TimeLimit
from policy_lab.train.stages.base import Context, Stage, StageSettings, Step
from policy_lab.train.validation import Validation, is_at_least_as_good
from structured_policy import Policy

# Called with each model that becomes the best so far, and its point of the learning curve.
OnBest = Callable[[Policy, Mapping[str, Any]], object]

_SECONDS_BETWEEN_SAVES = 10
_BLOCKS = "▁▂▃▄▅▆▇█"
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


def _sparkline(scores: list[float]) -> str:
    low, high = min(scores), max(scores)
    picked = [scores[round(place)] for place in np.linspace(0, len(scores) - 1, min(len(scores), 40))]
    return "".join(_BLOCKS[int((score - low) / (high - low or 1) * (len(_BLOCKS) - 1))] for score in picked)


class _Pace:
    """How far a stage has come: by its steps or, where that is further or the stage stretches, by the clock."""

    def __init__(self, settings: StageSettings, progress: float, deadline: float) -> None:
        self._steps = settings.steps
        self._stretches = settings.stretch and deadline < math.inf
        self._first = progress
        self._began = time.time()
        self._seconds = max(deadline - self._began, 1e-9)

    def progress(self, steps: int) -> float:
        by_clock = 0.0
        if self._seconds < math.inf:
            by_clock = self._first + (1 - self._first) * (time.time() - self._began) / self._seconds
        return min(by_clock if self._stretches else max(by_clock, steps / self._steps), 1.0)


class Run:
    def __init__(
        self,
        plan: Plan,
        context: Context,
        validation: Validation,
        checkpoint: Checkpoint,
        folder: Path,
        limit: TimeLimit,
        on_best: OnBest | None = None,
    ) -> None:
        self._plan = plan
        self._context = context
        self._validation = validation
        self._checkpoint = checkpoint
        self._folder = folder
        self._limit = limit
        self._on_best = on_best
        self._began = time.monotonic() - checkpoint.seconds
        self._validation_seconds = 0.0  # of the latest

    def _best_policy(self) -> Policy:
        recipe = self._plan.recipe
        best = self._checkpoint.best_policy() or self._plan.start
        return best or fresh_policy(self._plan.game.schema, recipe.seed, recipe.hidden)

    def _validate(self, kind: str, steps: int, policy: Policy) -> None:
        """Add a point to the learning curve, and keep the model if it is the best so far."""
        checkpoint = self._checkpoint
        began = time.monotonic()
        scores = self._validation.scores(policy, self._limit.for_checking())
        self._validation_seconds = time.monotonic() - began
        variants = list(map(fmean, scores))
        point = {
            "stage": kind,
            "number": checkpoint.stage,
            "step": steps,
            "score": fmean(variants),
            "variants": variants,
        }
        checkpoint.curve.append(point)
        if checkpoint.best is None or is_at_least_as_good(scores, checkpoint.best_scores, self._validation.sign):
            checkpoint.best = point
            checkpoint.best_scores = scores
            checkpoint.best_schema = policy.schema.to_json()
            checkpoint.best_weights = dict(policy.weights)
            described(policy, self._plan, self._context, self._validation, checkpoint).save_pretrained(
                self._folder, force=True
            )
            if self._on_best:
                self._on_best(policy, point)
        minutes, seconds = divmod(round(time.monotonic() - self._began), 60)
        line = f"{minutes:3}:{seconds:02}  {kind:7} {steps:5}  {self._validation.measure} {figure(point['score']):>7}"
        say(f"{line}  best {figure(checkpoint.best['score']):>7}  {_sparkline([p['score'] for p in checkpoint.curve])}")

    def _save(self, stage: Stage | None) -> None:
        self._checkpoint.stage_state = stage.state() if stage else {}
        self._checkpoint.seconds = time.monotonic() - self._began
        self._checkpoint.save(self._folder)

    def _has_work(self, number: int) -> bool:
        """A time limit may have ended a stage early, and --resume then takes it up again."""
        settings = self._plan.stages[number]
        best = self._checkpoint.best
        if settings.reads_data:
            assert self._context.data is not None
            is_outgrown = self._checkpoint.steps[number] > 0 and best is not None and best["number"] > number
            if is_outgrown or not self._context.data.manifest["splits"]["train"]["decisions"]:
                return False
        return self._checkpoint.steps[number] < settings.steps or (settings.stretch and self._limit.is_set)

    def _stage_deadline(self, number: int) -> float:
        left = [self._plan.stages[each] for each in range(number, len(self._plan.stages)) if self._has_work(each)]
        return self._limit.for_stage(left, self._validation_seconds, self._validation.seconds_per_game)

    def _run_stage(self, number: int) -> None:
        checkpoint = self._checkpoint
        settings = self._plan.stages[number]
        deadline = self._stage_deadline(number)
        stage = settings.start(self._best_policy(), replace(self._context, game=self._plan.practice(settings)))
        if checkpoint.stage_state:
            stage.restore(checkpoint.stage_state)
        pace = _Pace(settings, checkpoint.progress, deadline)
        checkpoint.progress = pace.progress(checkpoint.steps[number])
        saved = validated = time.monotonic()

        def validations_due() -> int:
            return round(checkpoint.progress * settings.steps * 1e6) // (settings.check_every * 10**6)

        with progress_bar(settings.kind, 1.0, checkpoint.progress, bar_format=_BAR) as bar:
            while True:
                steps = checkpoint.steps[number]
                due_before = validations_due()
                rng = np.random.default_rng([self._plan.recipe.seed, number, steps])
                stage.step(Step(steps, checkpoint.progress, rng, deadline))
                checkpoint.steps[number] += 1
                checkpoint.progress = pace.progress(steps + 1)
                if checkpoint.progress == 1:
                    break
                can_validate = self._limit.allows_validation(self._validation_seconds, time.monotonic() - validated)
                if validations_due() > due_before and can_validate:
                    self._validate(settings.kind, steps + 1, stage.policy())
                    self._save(stage)
                    saved = validated = time.monotonic()
                elif time.monotonic() > saved + _SECONDS_BETWEEN_SAVES:
                    self._save(stage)
                    saved = time.monotonic()
                if checkpoint.best:
                    bar.set_postfix_str(
                        f"best {self._validation.measure} {figure(checkpoint.best['score'])}", refresh=False
                    )
                bar.update(checkpoint.progress - bar.n)
        self._validate(settings.kind, checkpoint.steps[number], stage.policy())

    def run(self) -> Policy:
        """Returns the best model by validation."""
        checkpoint = self._checkpoint
        stages = self._plan.stages
        if checkpoint.stage == len(stages):
            checkpoint.stage = 0
        if self._plan.start is not None and checkpoint.best is None:
            self._validate("start", 0, self._plan.start)
        while checkpoint.stage < len(stages):
            if self._has_work(checkpoint.stage) and (checkpoint.best is None or time.time() < self._limit.end):
                self._run_stage(checkpoint.stage)
            checkpoint.stage += 1
            checkpoint.progress = 0.0
            self._save(None)
        if checkpoint.best is None:  # the time gave no data to learn from
            self._validate("start", 0, self._best_policy())
        return self._best_policy()

    def was_cut_short(self) -> bool:
        pairs = zip(self._checkpoint.steps, self._plan.stages, strict=True)
        fits_the_time = any(settings.stretch for settings in self._plan.stages)
        return not fits_the_time and any(steps < settings.steps for steps, settings in pairs)
