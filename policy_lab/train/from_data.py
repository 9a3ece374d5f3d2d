"""Train on labelled decisions alone: fit, stop early, calibrate."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils import vector_to_parameters

from policy_lab.data.dataset import DataSet
from policy_lab.data.decisions import DataError, Decisions
from policy_lab.data.tables.reading import is_source, read_labelled
from policy_lab.network import OptionScorer, fresh_policy, sharpened
from policy_lab.outputs import PathLike, figure, progress_bar, say, text_table
from policy_lab.report.cards import FACT_HEADER, fact_rows, fitted_card
from policy_lab.report.metrics import cross_entropy, measure
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from structured_policy import Policy, Schema

FEWEST_TO_HOLD_OUT = 20
_MOST_HELD_OUT = 20_000
_MOST_ROWS_FOR_AN_ENSEMBLE = 80_000


@dataclass(frozen=True)
class Plan:
    """Chosen by cross-validation on training data; see benchmarks/choices.py."""

    learning_rate: float = 0.002
    weight_decay: float = 0.3
    batch: int = 128
    average_steps: int = 200  # the model kept is a moving average of the weights over about so many steps
    check_steps: int = 100
    patience: int = 4  # checks without a gain
    most_checks: int = 30
    folds: int = 5
    members: int = 5  # each holds one fold out; one student then copies their mean
    student_checks: int = 15


def split_into_folds(decisions: Decisions, folds: int, seed: int) -> np.ndarray:
    """Each decision's fold. Groups stay whole, and folds are as even as that allows."""
    _, groups, sizes = np.unique(decisions.groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise DataError("all decisions are in one group, so none can be held out; leave --group out")
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(sizes[order], kind="stable")]  # dealt from small to large, so fold 0 is no giant
    return (np.argsort(order) % folds)[groups]


def _fit(
    start: Policy,
    batches: Batches,
    held: Decisions | None,
    plan: Plan,
    checks: int,
    seed: int,
    deadline: float,
) -> Policy:
    """The best model on `held`; or, with nothing held, the model after all `checks`."""
    fitter = Fitter(start, batches.device, plan.weight_decay)
    stream = batches.endless(plan.batch, np.random.default_rng(seed))
    average = OptionScorer.from_policy(start).to(batches.device).requires_grad_(False)
    vector_to_parameters(averaged := fitter.optimiser.weights.clone(), average.parameters())
    best, best_check, least = start, 0, cross_entropy(held, held.scores(start)) if held else math.inf
    with progress_bar("fit", checks, unit="check") as bar:
        for check in range(1, checks + 1):
            for step in range((check - 1) * plan.check_steps, check * plan.check_steps):
                fitter.descend(next(stream), False, plan.batch, plan.learning_rate)
                averaged.lerp_(fitter.optimiser.weights, 1 / min(step / 4 + 1, plan.average_steps))
            bar.update()
            policy = average.to_policy(start.schema)
            loss = cross_entropy(held, held.scores(policy)) if held else -check
            if loss < least - 1e-4:
                best, best_check, least = policy, check, loss
            if check - best_check >= plan.patience or time.monotonic() >= deadline:
                break
    return best


def _sharpness(held: Decisions, scores: np.ndarray) -> float:
    """The factor on the scores that fits held-out labels best. A weak prior keeps a few labels from swinging it."""
    factors = np.exp(np.linspace(-1.5, 1.5, 61))
    return float(min(factors, key=lambda f: cross_entropy(held, scores * f) * len(held) + 2 * math.log(f) ** 2))


def fit_decisions(
    decisions: Decisions,
    start: Callable[[int], Policy],
    folds: np.ndarray | None,
    plan: Plan,
    *,
    seed: int = 0,
    device: torch.device | None = None,
    deadline: float = math.inf,
) -> tuple[Policy, dict[str, Any]]:
    """A calibrated model, and what was scored on held-out decisions. `start` makes a first model from a seed."""
    schema, device = start(seed).schema, device or torch.device("cpu")
    batches = Batches(decisions, schema, Objective(), device)
    if folds is None:
        policy = _fit(start(seed), batches, None, plan, 2, seed, deadline)
        return policy, {**measure(decisions, decisions.scores(policy)), "measured_on": "The training decisions"}

    members, held_parts = [], []
    for fold in range(min(plan.members, folds.max() + 1)):
        held_parts.append(decisions.take(np.flatnonzero(folds == fold)))
        rest = batches.only(folds != fold)
        members.append(_fit(start(seed + fold), rest, held_parts[-1], plan, plan.most_checks, seed + fold, deadline))
        if time.monotonic() >= deadline:
            break
    held = Decisions.join(held_parts)
    scores = np.concatenate([part.scores(member) for part, member in zip(held_parts, members, strict=True)])
    sharpness, policy = _sharpness(held, scores), members[0]
    report = {**measure(held, scores * sharpness), "measured_on": "Held-out decisions, which also stopped the fit"}
    if len(members) > 1 and time.monotonic() < deadline:
        mean = np.mean([decisions.scores(member) for member in members], axis=0)
        taught = replace(decisions, labels=np.exp(decisions.log_softmax(mean)), temperature=None)
        policy = _fit(
            policy, Batches(taught, schema, Objective(), device), None, plan, plan.student_checks, seed, deadline
        )
        report["measured_on"] += f", for the {len(members)} networks that this model copies"
    return sharpened(policy, sharpness), report


def plan_for(decisions: Decisions, *, continuing: bool = False) -> Plan:
    """Large data needs no ensemble and takes larger batches. A model that is continued takes smaller steps."""
    plan = Plan(learning_rate=Plan.learning_rate / 10, weight_decay=0.0) if continuing else Plan()
    if len(decisions.rows) <= _MOST_ROWS_FOR_AN_ENSEMBLE:
        return plan
    batch = int(np.clip(2 ** round(math.log2(max(len(decisions) / 200, 1))), plan.batch, 1024))
    check_steps, folds = max(plan.check_steps, len(decisions) // batch // 2), max(len(decisions) // _MOST_HELD_OUT, 10)
    plan = replace(plan, weight_decay=plan.weight_decay / 30)
    return replace(plan, batch=batch, check_steps=check_steps, folds=folds, members=1)


def _show_schema(schema: Schema, left_out: Mapping[str, str]) -> None:
    say(text_table(FACT_HEADER, fact_rows(schema)))
    if left_out:
        say(figure("Not inputs: " + ", ".join(f"{name} ({reason})" for name, reason in left_out.items())))


def train_on_data(
    data: PathLike,
    folder: Path,
    *,
    start: Policy | None,
    deadline: float,
    device: torch.device,
    seed: int,
    **flags: Any,
) -> Policy:
    folds = None
    left_out: Mapping[str, str] = {}
    columns: Mapping[str, Any] = {}
    if is_source(data):
        read = read_labelled(data, flags, start)
        schema, decisions, left_out, columns = read.schema, read.decisions, read.left_out, read.columns
        for note in read.notes:
            say(note)
    else:
        found = DataSet.find(data)
        schema, parts = start.schema if start else found.schema, [found.split("train"), found.split("validation")]
        decisions = Decisions.join(parts)
        folds = np.repeat([1, 0], list(map(len, parts))) if len(parts[1]) else None  # fold 0 is held out
    _show_schema(schema, left_out)
    if not (decisions.counts > 1).any():
        raise DataError(f"{data}: every decision has a single option, so there is nothing to learn")

    plan = plan_for(decisions, continuing=start is not None)
    if folds is not None:
        plan = replace(plan, members=1)
    elif len(decisions) >= FEWEST_TO_HOLD_OUT:
        folds = split_into_folds(decisions, plan.folds, seed)
    policy, report = fit_decisions(
        decisions,
        lambda each: start or fresh_policy(schema, each),
        folds,
        plan,
        seed=seed,
        device=device,
        deadline=deadline,
    )

    summary = f"Fitted to {len(decisions):,} labelled decisions with seed {seed}"
    summary += ", continuing from an earlier model." if start else "."
    summary += " There were too few to hold any out, so it is not calibrated." if folds is None else ""
    policy.about = {
        "description": "Chooses among options as the decisions that it was trained on do.",
        "date": str(date.today()),
        "columns": columns,
        "temperature": decisions.temperature,
        "training": {"summary": summary},
    }
    policy.companions = {
        "README.md": fitted_card(policy, report).encode(),
        "scores.json": (json.dumps(report) + "\n").encode(),
        "example.json": (json.dumps(schema.example(), indent=2) + "\n").encode(),  # made up: no row of the user's
    }
    policy.save_pretrained(folder, force=True)
    measures = ", ".join(
        f"{name} {figure(report[name])}" for name in ("cross_entropy", "agreement", "calibration_error")
    )
    say(f"{summary}\n{report['measured_on']}: {measures}\nWrote {folder}")
    return policy
