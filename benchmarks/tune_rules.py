"""Tunes the rule players of racing and Flappy Bird by the cross-entropy method, on training seeds.

python benchmarks/tune_rules.py racing|flappy
"""

import sys
from statistics import fmean

import numpy as np

from oracle import seeds
from oracle.contract import Game
from oracle.games import game_type
from oracle.parallel.workers import Workers

# The first guess and its spread, the generations, candidates in each, games for each, and games in the play-off.
PLANS = {
    "racing": ((0, 2, 2, 30, 8, 3, 3, 0.7, 1), (1, 1, 1, 20, 10, 4, 0.8, 0.4, 1.5), 35, 50, 50, 1000),
    "flappy": ((1.5, 1, 20, 47, 8, 40), (0.7, 0.03, 25, 2, 10, 8), 10, 25, 6, 60),
}
FINALISTS = 6


def tuned(name: str, numbers: np.ndarray) -> Game:
    """Racing's rule meets the tracks that the model practises on."""
    kind = game_type(name)
    game = type(kind.__name__, (kind,), {"tuning": type(kind.tuning)(*numbers.tolist())})()
    return game.varied(kind.recipes["default"]["variety"]) if name == "racing" else game


def main(name: str) -> None:
    guess, spread, generations, candidates, games, play_off = PLANS[name]
    centre, spread, rng, workers = np.array(guess, float), np.array(spread, float), np.random.default_rng(0), Workers(1)

    def score(numbers: np.ndarray, first: int, count: int) -> float:
        played = workers.play(tuned(name, numbers), "rule", seeds.TRAINING[first : first + count])
        return fmean(each.totals[0] for each in played)

    for generation in range(generations):
        tried = np.vstack([centre, rng.normal(centre, spread, (candidates, len(centre)))]).round(2)
        scores = np.array([score(numbers, generation * games, games) for numbers in tried])
        elite = tried[np.argsort(-scores, kind="stable")[: candidates // 5]]
        centre, spread = elite.mean(0), 0.7 * spread + 0.3 * elite.std(0)
        print(f"generation {generation}: centre {scores[0]:.3f}, best {scores.max():.3f}", flush=True)
    for numbers in [centre.round(2), *elite[: FINALISTS - 1]]:
        print(f"{score(numbers, generations * games, play_off):.4f}  Tuning{tuple(numbers.tolist())}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
