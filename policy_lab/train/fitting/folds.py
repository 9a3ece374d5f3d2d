"""Splits decisions into folds, so that a held-out fold is as new to a model as the next person will be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from policy_lab.data.decisions import DataError, Decisions, Integers
from policy_lab.train.fitting.people import find_recurrence

FEWEST_TO_HOLD_OUT = 20
_RUNS_A_FOLD = 3  # several, or a fold would be one end of a sorted file
_FEWEST_IN_A_RUN = 40  # decisions, unless that would leave a fold empty


@dataclass(frozen=True)
class Folds:
    decisions: Decisions
    fold_of: Integers  # (decisions,)
    used: int  # the first so many folds are held out, each in its turn
    description: str  # what a held-out fold consists of

    def is_training(self, fold: int) -> np.ndarray:
        return self.fold_of != fold

    @cached_property
    def held_out(self) -> list[Decisions]:
        return [self.decisions.take(np.flatnonzero(self.fold_of == fold)) for fold in range(self.used)]


def _deal_groups(groups: Integers, count: int, seed: int) -> Integers:
    """Groups stay whole, and folds are as even as that allows."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise DataError("all decisions are in one group, so none can be held out; leave --group out")
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(sizes[order], kind="stable")]  # dealt from small to large, so fold 0 is no giant
    return (np.argsort(order) % count)[groups]


def _deal_runs(groups: Integers, count: int) -> Integers:
    """Groups stay whole, and go to the folds in long runs, in the order in which they first appear."""
    _, firsts, groups, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(firsts)
    before = np.empty_like(sizes)
    before[order] = np.cumsum(sizes[order]) - sizes[order]
    runs = count * int(np.clip(len(groups) // (count * _FEWEST_IN_A_RUN), 1, _RUNS_A_FOLD))
    return np.unique(before * runs // len(groups), return_inverse=True)[1][groups] % count


def _deal(decisions: Decisions, grouped: bool, count: int, seed: int) -> tuple[Integers, str]:
    if grouped:
        return _deal_groups(decisions.groups, count, seed), "whole groups"
    singly = np.arange(len(decisions))
    found = find_recurrence(decisions)
    if found is None:
        return _deal_runs(singly, count), "runs of neighbouring decisions"
    alike = f"decisions with the same {', '.join(found.facts)}"
    if found.is_person:
        return _deal_runs(found.groups, count), f"whole people, taking {alike} for one person's"
    return singly % count, f"single decisions, taking {alike} for different people's"


def split_into_folds(decisions: Decisions, *, grouped: bool, count: int, used: int, seed: int = 0) -> Folds | None:
    """None if there are too few decisions. `grouped` says that `decisions.groups` are people or episodes."""
    if len(decisions) < FEWEST_TO_HOLD_OUT:
        return None
    fold_of, description = _deal(decisions, grouped, count, seed)
    return Folds(decisions, fold_of, min(used, int(fold_of.max()) + 1), description)
