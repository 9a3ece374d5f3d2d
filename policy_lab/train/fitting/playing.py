"""Plays a model's own game, to anchor a change of the model and to measure it.

Only built-in games are played: a model's files never get to name code that is then imported.
"""

import time
from contextlib import closing
from itertools import takewhile
from statistics import fmean
from typing import Any

import numpy as np

from oracle import seeds
from oracle.contract import Game
from oracle.games import REGISTRY, make_game
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling
from policy_lab.data.decisions import Decisions
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.stages.base import Context, own_play
from structured_policy import Policy, PolicyError

_MOST_GAMES = 100
_FEWEST_GAMES = 10
_MOST_DECISIONS = 500_000  # of one measurement, once the fewest games are played
_ANCHOR_RATE = 0.3
_ANCHOR_SLIPS = 0.02  # so that the anchors also cover recovering from a mistake


def built_in_game(policy: Policy) -> Game | None:
    """The game that the model was made for, if it is built in, installed, and gives the model's facts."""
    name = policy.about.get("game")
    if not isinstance(name, str) or name not in REGISTRY:
        return None
    try:
        game = make_game(name).for_model(policy.schema)
        policy.schema.scaling_for(game.schema.facts)
        policy.schema.object_scaling_for(game.schema.object_facts)
    except (PolicyError, ImportError):
        return None
    return game


def _wall_clock(deadline: Deadline) -> float:
    return time.time() + deadline.remaining()


def played_decisions(context: Context, policy: Policy, rows: int, deadline: Deadline) -> Decisions:
    """About so many options' worth of the model's own play, on training seeds, in the columns of its schema."""
    sampling = Sampling(_ANCHOR_RATE, slips=_ANCHOR_SLIPS, deadline=_wall_clock(deadline))
    count = rows // min(context.game.option_limit, 32)
    return own_play(context, policy, np.random.default_rng(context.seed), count, sampling).under(policy.schema)


def validation_scores(game: Game, workers: Workers, policy: Policy, deadline: Deadline) -> list[float]:
    """The game's first total on the validation seeds, as far as the games end in time."""
    scores: list[float] = []
    decisions = 0
    sampling = Sampling(deadline=_wall_clock(deadline))
    with closing(workers.play(game, policy, seeds.VALIDATION[:_MOST_GAMES], sampling=sampling)) as results:
        for played in takewhile(lambda played: not played.out_of_time, results):
            scores.append(float(played.totals[0]))
            decisions += played.decisions
            if decisions > _MOST_DECISIONS and len(scores) >= _FEWEST_GAMES:
                break
    return scores


def play_report(game: Game, before: list[float], after: list[float]) -> dict[str, Any] | None:
    """On the seeds that both models finished; None if there are none."""
    count = min(len(before), len(after))
    if not count:
        return None
    return {
        "game": game.name,
        "total": game.totals[0],
        "seeds": seeds.span_text(seeds.VALIDATION[:count]),
        "before": fmean(before[:count]),
        "after": fmean(after[:count]),
    }
