"""Tunes the rule players of racing and Flappy Bird by the cross-entropy method, on training seeds.

python benchmarks/tune_rules.py racing|flappy
"""

import sys
from statistics import fmean
from typing import NamedTuple

import numpy as np

from oracle import seeds
from oracle.contract import Game
from oracle.games import game_type
from oracle.parallel.workers import Workers


class Plan(NamedTuple):
    guess: tuple[float, ...]  # in the order of the game's Tuning
    spread: tuple[float, ...]
    generations: int
    candidates: int  # in each generation
    games: int  # for each candidate
    final_games: int  # for each finalist


PLANS = {
    "racing": Plan((0, 2, 2, 30, 8, 3, 3, 0.7, 1), (1, 1, 1, 20, 10, 4, 0.8, 0.4, 1.5), 35, 50, 50, 1000),
    "flappy": Plan((1.5, 1, 20, 47, 8, 40), (0.7, 0.03, 25, 2, 10, 8), 10, 25, 6, 60),
}
FINALISTS = 6


def tuned(name: str, numbers: np.ndarray) -> Game:
    """Racing's rule is tuned on the tracks that the model practises on."""
    kind = game_type(name)
    game = type(kind.__name__, (kind,), {"tuning": type(kind.tuning)(*numbers.tolist())})()
    return game.varied(kind.recipes["default"]["variety"]) if name == "racing" else game


def main(name: str) -> None:
    plan = PLANS[name]
    centre = np.array(plan.guess, float)
    spread = np.array(plan.spread, float)
    rng = np.random.default_rng(0)
    workers = Workers(1)

    def score(numbers: np.ndarray, first: int, count: int) -> float:
        played = workers.play(tuned(name, numbers), "rule", seeds.TRAINING[first : first + count])
        return fmean(each.totals[0] for each in played)

    for generation in range(plan.generations):
        tried = np.vstack([centre, rng.normal(centre, spread, (plan.candidates, len(centre)))]).round(2)
        scores = np.array([score(numbers, generation * plan.games, plan.games) for numbers in tried])
        elite = tried[np.argsort(-scores, kind="stable")[: plan.candidates // 5]]
        centre = elite.mean(0)
        spread = 0.7 * spread + 0.3 * elite.std(0)
        print(f"generation {generation}: centre {scores[0]:.3f}, best {scores.max():.3f}", flush=True)
    for numbers in [centre.round(2), *elite[: FINALISTS - 1]]:
        final = score(numbers, plan.generations * plan.games, plan.final_games)
        print(f"{final:.4f}  Tuning{tuple(numbers.tolist())}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
