"""Finds out which decisions are one person's, where no column says so.

A model can only learn a person by heart through facts that stay the same over their decisions, such as age and income.
Such facts recur together far more often than chance would have it. Neither labels nor the order of rows are used.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from policy_lab.data.decisions import Decisions, Floats, Integers

_MOST_DECISIONS_SEARCHED = 50_000
_MOST_FACTS_SEARCHED = 24
_FEWEST_PEOPLE = 10
_LARGEST_SHARE = 0.25  # of all decisions, for one person
_SOME_EVIDENCE = 0.3  # nats a decision
_STRONG_EVIDENCE = 1.5
_CLUMPED = 2.5  # times the variance of Poisson counts
_LARGEST_CLUMP = 50  # decisions on average; a number with larger ones is a scale with few steps
_SAME_OPTIONS = 0.25  # the share of a group's decisions that marks it as a situation


@dataclass(frozen=True)
class Recurrence:
    """Shared facts whose values recur together."""

    facts: tuple[str, ...]
    groups: Integers  # (decisions,)
    is_person: bool  # otherwise a situation, such as a route, that many people meet and new ones will meet again


def _codes(values: np.ndarray) -> Integers:
    return np.unique(values, return_inverse=True)[1]


def _joint_codes(one: Integers, other: Integers) -> Integers:
    return _codes(one * (other.max() + 1) + other)


def _twins(codes: Integers) -> Integers:
    """For each decision, how many others have its code."""
    return np.bincount(codes)[codes] - 1


@dataclass(frozen=True)
class _Combination:
    """Some shared facts, read as one."""

    columns: tuple[int, ...]
    codes: Integers
    log_chance: Floats  # that another decision has the same values, were the facts independent

    @staticmethod
    def of(column: int, codes: Integers) -> "_Combination":
        return _Combination((column,), codes, np.log(np.maximum(_twins(codes), 1) / len(codes)))

    def __add__(self, other: "_Combination") -> "_Combination":
        codes = _joint_codes(self.codes, other.codes)
        return _Combination(self.columns + other.columns, codes, self.log_chance + other.log_chance)

    def evidence(self) -> float:
        """How much better each decision's values are predicted by "as another's, half the time" than by chance."""
        log_ratio = np.log(np.maximum(_twins(self.codes), 1e-300) / len(self.codes)) - self.log_chance
        return float(np.logaddexp(log_ratio, 0).mean() - np.log(2))


def _best_combination(singles: list[_Combination]) -> _Combination:
    """The best pair, and then each fact that adds to the evidence."""
    best = max((one + other for one, other in combinations(singles, 2)), key=_Combination.evidence)
    while True:
        wider = (best + each for each in singles if each.columns[0] not in best.columns)
        candidate = max(wider, key=_Combination.evidence, default=best)
        if candidate.evidence() <= best.evidence():
            return best
        best = candidate


def _comes_in_clumps(values: Floats) -> bool:
    """Drawn anew for each decision, neighbouring values' counts would differ only as Poisson counts do."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(counts) < _FEWEST_PEOPLE or counts.mean() > _LARGEST_CLUMP or counts[counts == 1].sum() > len(values) / 5:
        return False
    gaps = np.diff(distinct)
    counts = np.insert(counts, 1 + np.flatnonzero(gaps > 1.5 * gaps.min()), 0)  # values that were skipped
    return bool(np.mean(np.diff(counts) ** 2 / (counts[1:] + counts[:-1])) > _CLUMPED)


def _search(decisions: Decisions, codes: dict[int, Integers]) -> tuple[tuple[int, ...], float]:
    """The columns that recur together, and the evidence for that. One number alone may do, with no evidence."""
    searched = [_Combination.of(column, _codes(each[:_MOST_DECISIONS_SEARCHED])) for column, each in codes.items()]
    singles = [each for each in searched if each.codes.any() and (_twins(each.codes) > 0).mean() > 0.5]
    singles = sorted(singles, key=lambda each: each.log_chance.mean())[:_MOST_FACTS_SEARCHED]
    if len(singles) > 1:
        best = _best_combination(singles)
        if best.evidence() > _SOME_EVIDENCE:
            return best.columns, best.evidence()
    numbers = [each.columns[0] for each in singles if decisions.facts[each.columns[0]].type == "number"]
    clumped = [column for column in numbers if _comes_in_clumps(decisions.rows[decisions.starts, column])]
    return tuple(clumped[:1]), 0.0


def _is_a_situation(decisions: Decisions, groups: Integers) -> bool:
    """Whether a group's decisions often offer the very same options, while another shared fact differs."""
    sources = np.array([fact.source for fact in decisions.facts])
    if "option" not in sources:
        return False
    offer = np.zeros(len(decisions))
    asker = np.zeros(len(decisions))
    # Sums with random factors are equal only where the values are.
    for values, source, factor in zip(
        decisions.rows.T, sources, np.random.default_rng(0).random(len(sources)), strict=True
    ):
        if source == "shared":
            asker += factor * _codes(values[decisions.starts])
        else:
            offer += factor * decisions.each(np.add, _codes(values))
    same_offer = _joint_codes(groups, _codes(offer))
    met_by_another = _twins(same_offer) > _twins(_joint_codes(same_offer, _codes(asker)))
    return bool(met_by_another.mean() > _SAME_OPTIONS and _twins(same_offer).sum() > _twins(groups).sum() / 20)


def find_recurrence(decisions: Decisions) -> Recurrence | None:
    shared = [column for column, fact in enumerate(decisions.facts) if fact.source == "shared"]
    codes = {column: _codes(decisions.rows[decisions.starts, column]) for column in shared}
    columns, evidence = _search(decisions, codes)
    if not columns:
        return None
    groups: Integers = np.zeros(len(decisions), np.int64)
    for column in columns:
        groups = _joint_codes(groups, codes[column])
    sizes = np.bincount(groups)
    # A category's values must be known at prediction, so what one category spells out is met again.
    categories = [codes[column].max() + 1 for column in columns if decisions.facts[column].type == "category"]
    if len(sizes) < _FEWEST_PEOPLE or sizes.max() > _LARGEST_SHARE * len(groups) or len(sizes) in categories:
        return None
    is_person = evidence > _STRONG_EVIDENCE or not _is_a_situation(decisions, groups)
    return Recurrence(tuple(decisions.facts[column].name for column in sorted(columns)), groups, is_person)
