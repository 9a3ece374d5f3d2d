"""A weighted sum of several models' scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.train.fitting.folds import Folds
from policy_lab.train.fitting.stopping import Member

_PRIOR = 1.5  # pulls the weights towards an even mean, so that a few labels cannot swing them
_LEAST_WEIGHT = 0.03  # of a member, against the sum


def _best_weights(decisions: Decisions, scores: Floats) -> Floats:
    """The weights for `scores` (rows, members) that fit the labels best. Their sum is free, so they also calibrate."""
    counted = decisions.spread(decisions.relative_weights())
    targets = decisions.targets()
    even = np.full(scores.shape[1], 1 / scores.shape[1])

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_probabilities = decisions.log_softmax(scores @ weights)
        value = _PRIOR * np.square(weights - even).sum() - (counted * targets) @ log_probabilities
        return value, 2 * _PRIOR * (weights - even) + (counted * (np.exp(log_probabilities) - targets)) @ scores

    # A little above 0, so that even a model of nothing keeps its order of the options.
    weights = minimize(loss, even, jac=True, method="L-BFGS-B", bounds=[(1e-3, None)] * len(even)).x
    return np.where(weights < _LEAST_WEIGHT * weights.sum(), 0, weights)


@dataclass(frozen=True)
class Ensemble:
    folds: Folds
    members: Sequence[Member]
    weights: Floats
    held_out: Decisions  # the held-out folds, one after another
    held_out_scores: Floats  # each by the models that had not seen it

    @staticmethod
    def of(folds: Folds, members: Sequence[Member], weights: Floats | None = None) -> "Ensemble":
        """Unless `weights` are given, they are fitted to the held-out folds."""
        held_out = Decisions.join([part.without_facts() for part in folds.held_out])
        columns = [
            np.concatenate([scorer(part) for scorer, part in zip(member.by_fold, folds.held_out, strict=True)])
            for member in members
        ]
        scores = np.column_stack(columns)
        weights = _best_weights(held_out, scores) if weights is None else weights
        return Ensemble(folds, members, weights, held_out, scores @ weights)

    def scores(self, decisions: Decisions, fold: int | None = None) -> Floats:
        """By the models that have not seen `fold`, or else by the final ones."""
        total = np.zeros(len(decisions.rows))
        for member, weight in zip(self.members, self.weights, strict=True):
            if weight:
                total += weight * (member.final if fold is None else member.by_fold[fold])(decisions)
        return total
