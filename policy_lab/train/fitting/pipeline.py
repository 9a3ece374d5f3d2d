"""Fits a new model: an ensemble on the folds, and then one small network that copies it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from policy_lab.data.decisions import Decisions
from policy_lab.data.inputs import with_even_bands
from policy_lab.network import HIDDEN, fresh_policy, sharpened
from policy_lab.report.metrics import beats_guessing, cross_entropy, measure
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.ensemble import Ensemble
from policy_lab.train.fitting.folds import Folds
from policy_lab.train.fitting.importance import fact_importance
from policy_lab.train.fitting.networks import NetworkRun, network_member
from policy_lab.train.fitting.plan import Plan
from policy_lab.train.fitting.stopping import stop_together
from policy_lab.train.fitting.student import fit_student, strongest_gaps, student_schema, taught_decisions
from policy_lab.train.fitting.tree_features import Gap
from policy_lab.train.fitting.trees import fit_trees
from policy_lab.train.fitting.trends import spare_units, with_trends
from structured_policy import Policy, Schema

_STEPS_WITHOUT_FOLDS = 200
_ROWS_COMPARED = 8192
_LEAST_GAIN_FOR_A_STUDENT = 0.002  # in held-out cross-entropy, over a lone network


@dataclass(frozen=True)
class Job:
    """What all the steps of one fit share."""

    plan: Plan
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    deadline: Deadline = field(default_factory=Deadline)


def training_report(decisions: Decisions, policy: Policy) -> dict[str, Any]:
    return {**measure(decisions, decisions.scores(policy)), "measured_on": "The training decisions"}


def held_out_report(ensemble: Ensemble, importance: dict[str, float], whose: str = "") -> dict[str, Any]:
    return {
        **measure(ensemble.held_out, ensemble.held_out_scores),
        "measured_on": f"Held-out decisions, which also stopped the fit{whose}",
        "held_out": ensemble.folds.description,
        "better_than_guessing": beats_guessing(ensemble.held_out, ensemble.held_out_scores),
        "importance": importance,
    }


def _fit_without_folds(decisions: Decisions, schema: Schema, hidden: int, job: Job) -> Policy:
    batches = Batches(decisions, schema, Objective(), job.device)
    stream = batches.endless(job.plan.batch, np.random.default_rng(job.seed))
    run = NetworkRun(fresh_policy(schema, job.seed, hidden), stream, None, job.plan, job.device)
    for _ in range(_STEPS_WITHOUT_FOLDS // job.plan.check_steps):
        run.advance(job.deadline)
    return run.policy()


def _fit_networks(folds: Folds, schema: Schema, hidden: int, job: Job, deadline: Deadline) -> list[Policy]:
    plan = job.plan
    batches = Batches(folds.decisions, schema, Objective(), job.device)
    runs = []
    for fold, held_out in enumerate(folds.held_out):
        stream = batches.only(folds.is_training(fold)).endless(plan.batch, np.random.default_rng(job.seed + fold))
        runs.append(NetworkRun(fresh_policy(schema, job.seed + fold, hidden), stream, held_out, plan, job.device))
    stop_together("networks", runs, plan.most_checks, plan.patience, deadline)
    return [run.best for run in runs]


def _fit_ensemble(networks: Ensemble, schema: Schema, job: Job, deadline: Deadline) -> tuple[Ensemble, list[Gap]]:
    """The networks together with the plan's trees, and the gaps that the ensemble makes most of."""
    members = list(networks.members)
    shares = []
    for number, plan in enumerate(job.plan.trees):
        if deadline.passed():
            break
        is_last = number == len(job.plan.trees) - 1
        member, gaps = fit_trees(networks.folds, schema, plan, job.seed, deadline.share(1 if is_last else 0.65))
        members.append(member)
        shares.append(gaps)
    if not shares:
        return networks, []
    ensemble = Ensemble.of(networks.folds, members)
    weighted = {gap: float(ensemble.weights[1:] @ [each[gap] for each in shares]) for gap in shares[0]}
    return ensemble, strongest_gaps(weighted)


def _held_out_loss(ensemble: Ensemble) -> float:
    return cross_entropy(ensemble.held_out, ensemble.held_out_scores)


def _fit_on_folds(folds: Folds, schema: Schema, inferred: bool, hidden: int, job: Job) -> tuple[Policy, dict[str, Any]]:
    plan = job.plan
    deadline = job.deadline
    decisions = folds.decisions
    banded = with_even_bands(schema, decisions, plan.bands) if inferred else schema
    is_alone = folds.used == 1 and not plan.trees
    policies = _fit_networks(folds, banded, hidden, job, deadline.share(0.8 if is_alone else 0.3))
    networks = Ensemble.of(folds, [network_member(policies)])
    network = sharpened(policies[0], float(networks.weights[0]))
    ensemble, gaps = _fit_ensemble(networks, schema, job, deadline.share(0.4))
    adds_little = folds.used == 1 and _held_out_loss(ensemble) > _held_out_loss(networks) - _LEAST_GAIN_FOR_A_STUDENT
    if adds_little or deadline.passed():
        return network, held_out_report(networks, fact_importance(networks, job.seed, deadline))

    importance = fact_importance(ensemble, job.seed, deadline.share(0.3))
    taught = taught_decisions(ensemble, plan, job.seed, deadline.share(0.3))
    student = fit_student(
        taught,
        student_schema(decisions, schema, importance, gaps, plan) if inferred else schema,
        gaps,
        plan,
        hidden=hidden,
        seed=job.seed,
        device=job.device,
        deadline=deadline.share(0.9),
    )
    # A student that the deadline cut short may be further from the ensemble than one of its networks is.
    sample = next(taught.parts(_ROWS_COMPARED))
    if cross_entropy(sample, sample.scores(network)) < cross_entropy(sample, sample.scores(student)):
        return network, held_out_report(networks, fact_importance(networks, job.seed, deadline))
    return student, held_out_report(ensemble, importance, ", for the ensemble that this model copies")


def fit_new(
    decisions: Decisions, schema: Schema, folds: Folds | None, job: Job, *, inferred: bool = True
) -> tuple[Policy, dict[str, Any]]:
    """A model and its report.

    An `inferred` schema is that of `infer_inputs`, and the fit adds inputs to it. A declared one stays as it is.
    """
    hidden = HIDDEN - spare_units(schema) if inferred else HIDDEN
    if folds is None:
        policy = _fit_without_folds(decisions, schema, hidden, job)
        report = training_report(decisions, policy)
    else:
        policy, report = _fit_on_folds(folds, schema, inferred, hidden, job)
    return with_trends(policy, decisions) if inferred else policy, report
