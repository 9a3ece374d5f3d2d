"""Each fact's importance: how much the held-out cross-entropy rises when its values are shuffled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.report.metrics import losses
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.ensemble import Ensemble

_ROWS_SCORED = 150_000  # over all facts
_FEWEST_ROWS = 1000  # for each


def _shuffled_column(decisions: Decisions, column: int, rng: np.random.Generator) -> Floats:
    """A shared fact moves between decisions, and an option's fact between options of the same name."""
    values = decisions.rows[:, column]
    source = decisions.facts[column].source
    if source == "shared":
        return decisions.spread(rng.permutation(values[decisions.starts]))
    names = decisions.name_codes() if source == "option" else np.zeros(len(values))
    shuffled = np.empty_like(values)
    shuffled[np.argsort(names, kind="stable")] = values[np.lexsort((rng.random(len(values)), names))]
    return shuffled


def _with_column(rows: Floats, column: int, values: Floats) -> Floats:
    rows = rows.copy()
    rows[:, column] = values
    return rows


def _shuffled(decisions: Decisions, rng: np.random.Generator) -> Iterator[tuple[str, Decisions]]:
    """Each fact's name, and the decisions with that fact shuffled."""
    for column, fact in enumerate(decisions.facts):
        values = _shuffled_column(decisions, column, rng)
        yield fact.name, replace(decisions, rows=_with_column(decisions.rows, column, values))
    objects = decisions.objects
    if objects is not None:
        for column, fact in enumerate(objects.facts):
            rows = _with_column(objects.rows, column, rng.permutation(objects.rows[:, column]))
            yield f"objects.{fact.name}", replace(decisions, objects=replace(objects, rows=rows))


def fact_importance(ensemble: Ensemble, seed: int, deadline: Deadline) -> dict[str, float]:
    """From the most important down. It is empty if the time runs out."""
    rng = np.random.default_rng(seed)
    everything = ensemble.folds.decisions
    facts = len(everything.facts) + (len(everything.objects.facts) if everything.objects else 0)
    share = max(_ROWS_SCORED / facts, _FEWEST_ROWS) / len(ensemble.held_out.rows)
    rises: dict[str, float] = {}
    total_weight = 0.0
    for fold, held_out in enumerate(ensemble.folds.held_out):
        sample = held_out.take(np.sort(rng.permutation(len(held_out))[: max(round(share * len(held_out)), 2)]))
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        before = losses(sample, ensemble.scores(sample, fold))
        total_weight += float(weights.sum())
        for name, shuffled in _shuffled(sample, rng):
            if deadline.passed():
                return {}
            rise = losses(sample, ensemble.scores(shuffled, fold)) - before
            rises[name] = rises.get(name, 0.0) + float(weights @ rise)
    return {name: rises[name] / total_weight for name in sorted(rises, key=lambda name: -rises[name])}
