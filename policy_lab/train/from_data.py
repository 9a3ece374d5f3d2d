"""Train on labelled decisions alone: read them, fit a model or change one, and write its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from oracle.parallel.workers import Workers
from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.tables.reading import is_source, read_labelled, read_unreviewed
from policy_lab.outputs import figure, say, text_table
from policy_lab.report.cards import FACT_HEADER, fact_rows
from policy_lab.report.fitted import fitted_card, result_text
from policy_lab.train.fitting import playing
from policy_lab.train.fitting.continuing import ANCHOR_ROWS, anchors_for, continue_on_folds, correct
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.folds import Folds, split_into_folds
from policy_lab.train.fitting.pipeline import Job, fit_new
from policy_lab.train.fitting.plan import Plan, plan_for
from policy_lab.train.stages.base import Context
from structured_policy import Policy, Schema

_MOST_CORRECTIONS = 100  # with --from, more decisions than this are data to learn from, unless they were reviewed
_SHARE_FOR_THE_FIT = 0.95  # of the time; measuring and writing take the rest
_NOT_INHERITED = ("license",)  # nobody has named a licence for the changed model

Fitted = tuple[Policy, dict[str, Any]]  # a model and its report


@dataclass(frozen=True)
class _Data:
    name: str
    schema: Schema
    decisions: Decisions
    plan: Plan
    folds: Folds | None
    about: Mapping[str, Any]  # for the model to remember
    left_out: Mapping[str, str]
    unreviewed: Decisions | None = None


def _read_source(source: Any, flags: Mapping[str, Any], start: Policy | None, seed: int) -> _Data:
    read = read_labelled(source, flags, start)
    for note in read.notes:
        say(note)
    decisions = read.decisions.in_order_of_names()
    if decisions.weights is not None and not decisions.weights.all():
        decisions = decisions.take(np.flatnonzero(decisions.weights))
    unreviewed = read_unreviewed(source, flags, start) if start else None
    plan = plan_for(decisions)
    folds = None
    if start is None or (unreviewed is None and len(decisions) > _MOST_CORRECTIONS):
        folds = split_into_folds(decisions, grouped=read.grouped, count=plan.folds, used=plan.folds_used, seed=seed)
    return _Data(read.name, read.schema, decisions, plan, folds, {"columns": read.columns}, read.left_out, unreviewed)


def _read_data_set(name: Any, start: Policy | None) -> _Data:
    found = DataSet.find(name)
    training = found.split("train")
    validation = found.split("validation")
    decisions = Decisions.join([training, validation])
    if not len(decisions):
        raise DataError(f"{name}: the data set has no decisions to train on; collect more")
    if start:
        decisions = decisions.under(start.schema)
    # A game's declared inputs are few and smooth, and its labels are plenty, so the networks do without trees.
    plan = replace(plan_for(decisions), trees=())
    folds: Folds | None = Folds(
        decisions, np.repeat([1, 0], [len(training), len(validation)]), 1, "the validation split"
    )
    if not len(training) or not len(validation):
        folds = split_into_folds(decisions, grouped=bool(np.ptp(decisions.groups)), count=plan.folds, used=1)
    return _Data(str(name), start.schema if start else found.schema, decisions, plan, folds, {}, {})


def _continue(start: Policy, data: _Data, met: list[Decisions], job: Job) -> Fitted:
    anchors = anchors_for(start, met if data.unreviewed is None else [*met, data.unreviewed], job.seed)
    if data.folds is None:
        return correct(start, data.decisions, anchors, job)
    return continue_on_folds(start, data.folds, anchors, job)


def _continue_and_play(start: Policy, data: _Data, job: Job) -> Fitted:
    """Where the model's game is built in, its own play gives anchors, and a score before and after."""
    game = playing.built_in_game(start)
    if game is None:
        return _continue(start, data, [], job)
    with Workers() as workers:
        met = playing.played_decisions(
            Context(game, workers, job.device, job.seed), start, ANCHOR_ROWS, job.deadline.share(0.2)
        )
        policy, report = _continue(start, data, [met], replace(job, deadline=job.deadline.share(0.6)))
        before = playing.validation_scores(game, workers, start, job.deadline.share(0.5))
        after = playing.validation_scores(game, workers, policy, job.deadline)
    play = playing.play_report(game, before, after)
    return policy, report if play is None else {**report, "play": play}


def _show_facts(schema: Schema, left_out: Mapping[str, str]) -> None:
    say(text_table(FACT_HEADER, fact_rows(schema)))
    if left_out:
        say(figure("Not inputs: " + ", ".join(f"{name} ({reason})" for name, reason in left_out.items())))


def _summary(data: _Data, start: Policy | None, seed: int) -> str:
    summary = f"Fitted to {len(data.decisions):,} labelled decisions with seed {seed}"
    if start:
        return f"{summary}, continuing from an earlier model and held to its answers elsewhere."
    return f"{summary}." + (" There were too few to hold any out, so it is not calibrated." if not data.folds else "")


def _about(data: _Data, start: Policy | None, summary: str) -> dict[str, Any]:
    inherited = {key: value for key, value in start.about.items() if key not in _NOT_INHERITED} if start else {}
    return {
        "description": "Chooses among options as the decisions that it was trained on do.",
        **inherited,
        **data.about,
        "date": str(date.today()),
        "temperature": data.decisions.temperature,
        "training": {"summary": summary},
    }


def train_on_data(
    source: Any, folder: Path, *, start: Policy | None, deadline: float, device: torch.device, seed: int, **flags: Any
) -> Policy:
    """`source` is a table, a log or a data set. `deadline` is on the clock of `time.monotonic`."""
    is_own = is_source(source)
    data = _read_source(source, flags, start, seed) if is_own else _read_data_set(source, start)
    _show_facts(data.schema, data.left_out)
    if not (data.decisions.counts > 1).any():
        raise DataError(f"{data.name}: every decision has a single option, so there is nothing to learn")

    job = Job(data.plan, seed, device, Deadline(deadline).share(_SHARE_FOR_THE_FIT))
    with threadpool_limits(1):  # at this size more threads only spin, and could change the bits
        if start is None:
            policy, report = fit_new(data.decisions, data.schema, data.folds, job, inferred=is_own)
        else:
            policy, report = _continue_and_play(start, data, job)

    summary = _summary(data, start, seed)
    policy = policy.with_companions(about=_about(data, start, summary))
    # The example is made up, so that the folder holds no row of the user's.
    policy = policy.with_companions(card=fitted_card(policy, report), scores=report, example=policy.schema.example())
    policy.save_pretrained(folder, force=True)
    say(f"{result_text(summary, report)}\nWrote {folder}")
    return policy
