"""Measures a checkpoint on the validation seeds, or on the validation split, so that the best can be kept."""

import time
from contextlib import closing
from statistics import fmean
from typing import Protocol

from oracle import seeds
from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling
from oracle.settings import SHARE
from policy_lab.data.decisions import DataError, Decisions
from policy_lab.evaluate import with_progress
from policy_lab.report.metrics import cross_entropy
from policy_lab.train.plan import Plan
from structured_policy import Policy

Scores = list[list[float]]  # for each variant of the game, a score for each seed in order

_FEWEST_GAMES = 32  # however long they are, while there is time


class Validation(Protocol):
    measure: str
    sign: int  # 1 where a higher score is better, and else -1
    method: str  # a sentence for the card
    seconds_per_game: float | None  # of the latest validation

    def scores(self, policy: Policy, deadline: float) -> Scores: ...


def is_at_least_as_good(scores: Scores, best: Scores, sign: int) -> bool:
    """On the seeds that both have played. Where a score has a ceiling, the later of two has had more practice."""
    counts = [min(len(one), len(other)) for one, other in zip(scores, best, strict=True)]

    def mean(variants: Scores) -> float:
        return fmean(fmean(games[:count]) for games, count in zip(variants, counts, strict=True))

    return sign * mean(scores) >= sign * mean(best)


class PlayValidation:
    sign = 1

    def __init__(self, plan: Plan, workers: Workers) -> None:
        variety = plan.practice().variety
        self._games = [plan.game.varied([variant]) for variant in variety] or [plan.game]
        self._seeds = seeds.validation_seeds(plan.validation_games)
        self._most_decisions = plan.validation_decisions / len(self._games)
        self._workers = workers
        self.measure = f"validation {plan.game.totals[0]}"
        self.seconds_per_game: float | None = None
        varied = ", ".join(sorted({name for variant in variety for name in variant} - {SHARE}))
        self.method = f"Validation is the mean of up to {len(self._seeds):,} games on the validation seeds"
        self.method += f", played in each of the recipe's variants of {varied}." if varied else "."

    def _play(self, game: Game, policy: Policy, deadline: float) -> list[float]:
        scores: list[float] = []
        decisions = 0
        with closing(self._workers.play(game, policy, self._seeds, sampling=Sampling(deadline=deadline))) as results:
            for played in with_progress("validate", game, results, len(self._seeds)):
                if played.out_of_time:  # with no whole game, the score so far is all there is
                    return scores or [float(played.totals[0])]
                scores.append(float(played.totals[0]))
                decisions += played.decisions
                if decisions >= self._most_decisions and len(scores) >= _FEWEST_GAMES:
                    break
        return scores

    def scores(self, policy: Policy, deadline: float) -> Scores:
        began = time.time()
        scores = []
        for index, game in enumerate(self._games):
            now = time.time()
            scores.append(self._play(game, policy, now + (deadline - now) / (len(self._games) - index)))
        self.seconds_per_game = (time.time() - began) / sum(map(len, scores))
        return scores


class DataValidation:
    measure = "validation cross-entropy"
    sign = -1
    method = ""
    seconds_per_game: float | None = None

    def __init__(self, held_out: Decisions) -> None:
        if not len(held_out):
            raise DataError('the data has no validation decisions; collect more, or use select_by = "play"')
        self._held_out = held_out

    def scores(self, policy: Policy, deadline: float) -> Scores:
        return [[cross_entropy(self._held_out, self._held_out.scores(policy))]]
