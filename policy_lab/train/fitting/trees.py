"""The ensemble's boosted trees, which find steps and narrow exceptions that a small network smooths over."""

from functools import partial
from typing import Any

import lightgbm
import numpy as np

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.folds import Folds
from policy_lab.train.fitting.forest import Forest
from policy_lab.train.fitting.plan import TreePlan
from policy_lab.train.fitting.stopping import Member, stop_together
from policy_lab.train.fitting.tree_features import Gap, TreeFeatures
from structured_policy import Schema

_ROUNDS_A_CHECK = 10
_PATIENCE = 4
_MORE_ROUNDS = 1.25  # on all the data, against a fold's part of it
_ROWS_AT_ONCE = 16_384


def _settings(plan: TreePlan, rows: int, seed: int) -> dict[str, Any]:
    return {
        "objective": "none",
        "metric": "none",
        "num_leaves": plan.leaves,
        "learning_rate": plan.learning_rate,
        "feature_fraction": plan.feature_share,
        "extra_trees": plan.random_splits,
        "min_data_in_leaf": int(np.clip(rows // 50, 2, 10)),
        "lambda_l2": 20,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "verbosity": -1,
        "seed": seed % (1 << 31),
    }


class _TreeRun:
    """Boosts the softmax over each decision's options."""

    def __init__(self, decisions: Decisions, table: lightgbm.Dataset, settings: dict[str, Any]) -> None:
        self._decisions = decisions
        self._targets = decisions.targets()
        self._weights = decisions.spread(decisions.relative_weights())
        self.booster = lightgbm.Booster(settings, table)

    def _derivatives(self, scores: Floats, _: object) -> tuple[Floats, Floats]:
        probabilities = np.exp(self._decisions.log_softmax(scores))
        curvature = probabilities * (1 - probabilities) + 1e-6
        return (probabilities - self._targets) * self._weights, curvature * self._weights

    def advance(self, deadline: Deadline) -> None:
        for _ in range(_ROUNDS_A_CHECK):
            if not deadline.passed():
                self.booster.update(fobj=self._derivatives)


class _FoldRun(_TreeRun):
    def __init__(self, folds: Folds, fold: int, table: lightgbm.Dataset, settings: dict[str, Any]) -> None:
        is_training = folds.is_training(fold)
        rows = folds.decisions.spread(is_training)
        training = folds.decisions.without_facts().take(np.flatnonzero(is_training))
        super().__init__(training, table.subset(np.flatnonzero(rows).tolist()), settings)
        self.booster.add_valid(table.subset(np.flatnonzero(~rows).tolist()), "held out")
        self._held_out = folds.held_out[fold]
        self.best_rounds = 0

    def held_out_loss(self) -> float:
        results = self.booster.eval_valid(lambda scores, _: ("loss", cross_entropy(self._held_out, scores), False))
        return float(results[0][2])

    def keep(self) -> None:
        self.best_rounds = self.booster.current_iteration()


def _scores(forest: Forest, features: TreeFeatures, decisions: Decisions) -> Floats:
    return np.concatenate([forest.scores(features(part)) for part in decisions.parts(_ROWS_AT_ONCE)])


def fit_trees(
    folds: Folds, schema: Schema, plan: TreePlan, seed: int, deadline: Deadline
) -> tuple[Member, dict[Gap, float]]:
    """The trees, and the share of their gain that each gap to a decision's highest or lowest value brought."""
    decisions = folds.decisions
    features = TreeFeatures(decisions, schema, plan.by_name)
    settings = _settings(plan, len(decisions.rows), seed)
    table = lightgbm.Dataset(features(decisions), params=settings).construct()
    runs = [_FoldRun(folds, fold, table, settings) for fold in range(folds.used)]
    checks = stop_together("trees", runs, plan.most_rounds // _ROUNDS_A_CHECK, _PATIENCE, deadline.share(0.6))
    by_fold = [partial(_scores, Forest(run.booster, run.best_rounds), features) for run in runs]
    booster = runs[0].booster
    rounds = runs[0].best_rounds
    if len(runs) > 1:
        whole = _TreeRun(decisions, table, settings | {"learning_rate": plan.learning_rate / plan.final_slowdown})
        for _ in range(round(plan.final_slowdown * _MORE_ROUNDS * checks)):
            whole.advance(deadline)
        if not deadline.passed():
            booster = whole.booster
            rounds = booster.current_iteration()
    gains = booster.feature_importance("gain", rounds)
    shares = dict(zip(features.gaps, (gains / (gains.sum() or 1)).tolist(), strict=False))
    return Member(by_fold, partial(_scores, Forest(booster, rounds), features)), shares
