"""The games that evolution plays: a model with noise added, and with the same noise taken away."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from oracle.contract import Game
from oracle.jit.packing import LAYERS, SCORE_ROW, Matrix
from oracle.play.arena import Arena, Sampling
from structured_policy import Policy


def shape(noise: Matrix, factors: Mapping[str, Matrix]) -> Matrix:
    """White noise, laid out as packed weights (rows, hidden), to noise shaped by each layer's two factors."""
    shaped = np.empty(noise.shape, np.float32)
    shaped[SCORE_ROW] = noise[SCORE_ROW] @ factors["score.in"]
    first = SCORE_ROW + 1
    for name in LAYERS:
        if f"{name}.in" in factors:
            rows = slice(first, first + len(factors[f"{name}.in"]))
            shaped[rows] = factors[f"{name}.in"] @ noise[rows] @ factors[f"{name}.out"]
            first = rows.stop
    return shaped


def try_pairs(
    policy: Policy,
    factors: Mapping[str, Matrix],
    size: float,
    power: float,
    deadline: float,
    game: Game,
    seeds: Sequence[int],
) -> tuple[Matrix, float]:
    """Each seed gives one noise, and one game played with it added and with it taken away.

    Returns the sum of the white noises, each weighted by its difference in score to the `power`,
    and the sum of those weights squared. A pair that the deadline cuts short does not count.
    """
    arena = Arena(game, policy, sampling=Sampling(deadline=deadline))
    weights = arena.player.scorer.weights[:, : policy.hidden]
    centre = weights.copy()
    gradient = np.zeros_like(centre)
    squares = 0.0
    for seed in seeds:
        noise = np.random.default_rng(seed).standard_normal(weights.shape, np.float32)
        change = size * shape(noise, factors)
        difference = 0.0
        for sign in (1, -1):
            weights[:] = centre + sign * change
            played = arena.play(seed)
            if played.out_of_time:
                return gradient, squares
            difference += sign * float(played.totals[0])
        difference = math.copysign(abs(difference) ** power, difference)
        gradient += difference * noise
        squares += difference**2
    return gradient, squares
