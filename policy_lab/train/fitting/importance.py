"""Each fact's importance: how much the held-out cross-entropy rises when its values are shuffled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from policy_lab.data.decisions import Decisions, Floats
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.fitting.ensemble import Ensemble

_MOST_TRIALS = 150
_ROWS_SCORED = 150_000  # over all trials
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


class _Column(NamedTuple):
    name: str
    index_among_facts: int
    of_objects: bool


def _shuffled(decisions: Decisions, columns: Sequence[_Column], rng: np.random.Generator) -> Decisions:
    rows = decisions.rows.copy()
    objects = decisions.objects and replace(decisions.objects, rows=decisions.objects.rows.copy())
    for _, index, of_objects in columns:
        if objects and of_objects:
            rng.shuffle(objects.rows[:, index])
        else:
            rows[:, index] = _shuffled_column(decisions, index, rng)
    return replace(decisions, rows=rows, objects=objects)


class _Shuffler:
    """Measures the rise on a sample of each held-out fold."""

    def __init__(self, ensemble: Ensemble, rows: float, seed: int) -> None:
        self._ensemble = ensemble
        self._rng = np.random.default_rng(seed)
        share = rows / len(ensemble.held_out.rows)
        self._samples = [
            each.take(np.sort(self._rng.permutation(len(each))[: max(round(share * len(each)), 2)]))
            for each in ensemble.folds.held_out
        ]
        self._labelled = Decisions.join([each.without_facts() for each in self._samples])
        self._unshuffled = self._loss([])

    def _loss(self, columns: Sequence[_Column]) -> float:
        shuffled = (_shuffled(each, columns, self._rng) for each in self._samples)
        scores = [self._ensemble.scores(each, fold) for fold, each in enumerate(shuffled)]
        return cross_entropy(self._labelled, np.concatenate(scores))

    def rise(self, columns: Sequence[_Column]) -> float:
        return self._loss(columns) - self._unshuffled


def fact_importance(ensemble: Ensemble, seed: int, deadline: Deadline) -> dict[str, float]:
    """From the most important down. It is empty if the time runs out.

    Past `_MOST_TRIALS` facts, whole blocks are shuffled, and the one that matters most is halved again and again.
    Only the facts that were then tried alone are listed.
    """
    if deadline.passed():
        return {}
    decisions = ensemble.folds.decisions
    columns = [_Column(fact.name, index, False) for index, fact in enumerate(decisions.facts)]
    if decisions.objects:
        columns += [_Column(f"objects.{fact.name}", index, True) for index, fact in enumerate(decisions.objects.facts)]
    trials = min(len(columns), _MOST_TRIALS)
    shuffler = _Shuffler(ensemble, max(_ROWS_SCORED / trials, _FEWEST_ROWS), seed)
    waiting = [(column,) for column in columns] if len(columns) == trials else [tuple(columns)]
    rises: dict[tuple[_Column, ...], float] = {}
    for _ in range(trials):
        if deadline.passed():
            return {}
        if not waiting:
            block = max((each for each in rises if len(each) > 1), key=rises.__getitem__)
            del rises[block]
            waiting = [block[: len(block) // 2], block[len(block) // 2 :]]
        block = waiting.pop(0)
        rises[block] = shuffler.rise(block)
    return {block[0].name: rises[block] for block in sorted(rises, key=lambda each: -rises[each]) if len(block) == 1}
