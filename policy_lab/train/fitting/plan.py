"""The settings of a fit, by the size of the data."""

import math
from dataclasses import dataclass, replace

import numpy as np

from policy_lab.data.decisions import Decisions

_MOST_ROWS_FOR_ALL_FOLDS = 80_000
_MOST_ROWS_FOR_TREES = 1_000_000
_MOST_HELD_OUT = 20_000  # decisions, where one fold is held out
_MOST_SYNTHETIC_ROWS = 150_000


@dataclass(frozen=True)
class TreePlan:
    leaves: int
    learning_rate: float
    feature_share: float  # that each tree may use
    random_splits: bool = False  # gives smooth curves in place of steps
    by_name: bool = False  # adds columns for each option's name
    final_slowdown: int = 1  # the trees on all the data learn so much slower and longer, which is smoother
    most_rounds: int = 600


@dataclass(frozen=True)
class Plan:
    """Chosen on held-out parts of training data, from real tables and from those of benchmarks/made_up.py."""

    folds: int = 5
    folds_used: int = 5

    # The networks
    learning_rate: float = 0.004
    weight_decay: float = 0.3
    input_decay: float = 0.1  # a group lasso, which silences inputs that only carry noise
    batch: int = 128
    average_steps: int = 100  # the network kept is a moving average of the weights over about so many steps
    check_steps: int = 50
    most_checks: int = 60
    patience: int = 4  # checks without a gain
    bands: int = 8  # for each number

    trees: tuple[TreePlan, ...] = (
        TreePlan(16, 0.08, 0.15, by_name=True, final_slowdown=2),
        TreePlan(6, 0.2, 0.4, random_splits=True),
    )

    # The student
    synthetic_decisions: int = 0
    student_steps: int = 0
    student_learning_rate: float = 0.008
    student_weight_decay: float = 0.1
    student_bands: int = 200  # for all numbers together


def plan_for(decisions: Decisions) -> Plan:
    """Large data holds one fold out, takes larger batches, and needs less regularisation."""
    count = len(decisions)
    rows = len(decisions.rows)
    plan = Plan(
        synthetic_decisions=min(12 * count, _MOST_SYNTHETIC_ROWS * count // rows),
        student_steps=int(np.clip(1.5 * count, min(2 * count, 2000), 8000)) + 200,
    )
    if decisions.objects is not None or rows > _MOST_ROWS_FOR_TREES:
        plan = replace(plan, trees=())
    if rows <= _MOST_ROWS_FOR_ALL_FOLDS:
        check_steps = int(np.clip(count // 25, 10, plan.check_steps))
        return replace(plan, check_steps=check_steps, most_checks=plan.most_checks * plan.check_steps // check_steps)
    batch = int(np.clip(2 ** round(math.log2(max(count / 200, 1))), plan.batch, 1024))
    return replace(
        plan,
        folds=max(count // _MOST_HELD_OUT, 10 if count > 10_000 else 5),
        folds_used=1,
        weight_decay=plan.weight_decay / 10,
        input_decay=plan.input_decay / 10,
        batch=batch,
        check_steps=max(100, count // batch // 2),
        most_checks=30,
        trees=tuple(replace(each, leaves=each.leaves * 3 // 2) for each in plan.trees),
        student_steps=int(np.clip(60 * count // batch, 3000, 12_000)),
    )
