"""Changes a model by new decisions, and holds it to its old answers elsewhere.

The old answers are those on anchors: decisions that the model labels itself before it is changed.
Each step descends a batch of new decisions and a batch of anchors together.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from policy_lab.data.decisions import Decisions
from policy_lab.outputs import progress_bar
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.ensemble import Ensemble
from policy_lab.train.fitting.folds import Folds
from policy_lab.train.fitting.importance import fact_importance
from policy_lab.train.fitting.pipeline import Job, held_out_report, training_report
from policy_lab.train.fitting.stopping import Member, stop_together
from policy_lab.train.fitting.synthetic import drawn, recombined
from structured_policy import Policy

ANCHOR_ROWS = 200_000  # options of the decisions that a model meets in use
_MADE_UP_ROWS = 40_000
_LEARNING_RATE = 0.001
_SCALE_FOR_DATA = 0.3  # of that learning rate
_ANCHOR_BATCH = 256
_ANCHORS_AGAINST_DATA = 100  # all anchors together count as so many new decisions
_ANCHORS_A_CORRECTION = 10
_CORRECTION_STEPS = 1500
_CORRECTED = 0.8  # the least probability of a marked option, past which it is pushed no further
_WARM_UP_STEPS = 50


def anchors_for(start: Policy, met: Sequence[Decisions], seed: int) -> Decisions:
    """`met` are decisions that the model meets in use, such as its own play. Made-up ones fill in if they are few."""
    rng = np.random.default_rng(seed)
    parts = [replace(each, weights=None, ids=None) for each in met if len(each)]
    rows = (_MADE_UP_ROWS - sum(len(each.rows) for each in parts)) // (len(parts) + 1)
    if rows > 100:
        parts += [recombined(each, max(rows * len(each) // len(each.rows), 1), rng) for each in parts]
        parts.append(drawn(start.schema, rows // 3, rng))
    return Decisions.join([each.relabelled(each.scores(start)) for each in parts])


class _AnchoredRun:
    def __init__(self, start: Policy, new: Batches, size: int, anchors: Batches, pull: float, job: Job) -> None:
        """`size` new decisions go into a step. `pull` is the anchors' mean loss against theirs."""
        rng = np.random.default_rng(job.seed)
        self.fitter = Fitter(start, job.device, quick=True)
        self._new = new.endless(size, rng)
        self._anchors = anchors.endless(_ANCHOR_BATCH, rng)
        self._size = size
        self._pull = pull
        self._steps = 0

    def step(self, scale: float = 1.0) -> None:
        self._steps += 1
        gradient = self.fitter.gradient(next(self._new), False, self._size).clone()
        gradient += self._pull * self.fitter.gradient(next(self._anchors), False, _ANCHOR_BATCH)
        self.fitter.optimiser.learning_rate.fill_(_LEARNING_RATE * min(scale, self._steps / _WARM_UP_STEPS))
        self.fitter.optimiser.apply(gradient)


class _FoldRun:
    def __init__(self, run: _AnchoredRun, held_out: Decisions | None, steps: int) -> None:
        self._run = run
        self._held_out = held_out
        self._steps = steps
        self.best = run.fitter.policy()

    def advance(self, deadline: Deadline) -> None:
        for _ in range(self._steps):
            if not deadline.passed():
                self._run.step(_SCALE_FOR_DATA)

    def held_out_loss(self) -> float:
        assert self._held_out is not None
        return cross_entropy(self._held_out, self._held_out.scores(self._run.fitter.policy()))

    def keep(self) -> None:
        self.best = self._run.fitter.policy()


def _softened(corrections: Decisions, start: Policy) -> Decisions:
    """A certain label would push for ever, and drag its neighbours along. The old answer takes a small share."""
    old = np.exp(corrections.log_softmax(corrections.scores(start)))
    is_certain = corrections.spread(corrections.each(np.maximum, corrections.targets()) == 1)
    labels = corrections.targets() + is_certain * (1 - _CORRECTED) * (old - corrections.targets())
    return replace(corrections, labels=labels, temperature=None)


def correct(start: Policy, corrections: Decisions, anchors: Decisions, job: Job) -> tuple[Policy, dict[str, Any]]:
    """Each correction is to be obeyed, so none is held out."""
    new = Batches(_softened(corrections, start), start.schema, Objective(), job.device)
    held = Batches(anchors, start.schema, Objective(), job.device)
    run = _AnchoredRun(start, new, min(len(corrections), job.plan.batch), held, _ANCHORS_A_CORRECTION, job)
    with progress_bar("correct", _CORRECTION_STEPS) as bar:
        for left in job.deadline.countdown(_CORRECTION_STEPS):
            run.step(left)
            bar.update()
    policy = run.fitter.policy()
    return policy, training_report(corrections, policy)


def continue_on_folds(start: Policy, folds: Folds, anchors: Decisions, job: Job) -> tuple[Policy, dict[str, Any]]:
    """The folds find how long to train. Where there are several, the model is then trained so long on all of them."""
    plan = job.plan
    new = Batches(folds.decisions, start.schema, Objective(), job.device)
    held = Batches(anchors, start.schema, Objective(), job.device)
    size = min(len(folds.decisions), plan.batch)
    pull = _ANCHORS_AGAINST_DATA / len(folds.decisions)

    def fold_run(batches: Batches, held_out: Decisions | None) -> _FoldRun:
        return _FoldRun(_AnchoredRun(start, batches, size, held, pull, job), held_out, plan.check_steps)

    runs = [fold_run(new.only(folds.is_training(fold)), part) for fold, part in enumerate(folds.held_out)]
    checks = stop_together("fit", runs, plan.most_checks, plan.patience, job.deadline.share(0.65))
    policy = runs[0].best
    if len(runs) > 1:
        whole = fold_run(new, None)
        for _ in range(checks):
            whole.advance(job.deadline)
        whole.keep()
        policy = policy if job.deadline.passed() else whole.best
    member = Member(
        [partial(Decisions.scores, policy=run.best) for run in runs], partial(Decisions.scores, policy=policy)
    )
    # The scores are not rescaled, which would change the old answers' probabilities everywhere.
    ensemble = Ensemble.of(folds, [member], weights=np.ones(1))
    return policy, held_out_report(ensemble, fact_importance(ensemble, job.seed, job.deadline))
