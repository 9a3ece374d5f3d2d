"""The games that evolution plays: a model with noise added, and with the same noise taken away."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from oracle.contract import Game
from oracle.jit.packing import LAYERS, SCORE_ROW, Matrix
from oracle.play.arena import Arena, Sampling
from structured_policy import Policy

MOST_GAMES = 8  # that one noise plays with each sign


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


class Trials(NamedTuple):
    """One generation's pairs. A pair is one noise, and its games played with the noise added and taken away."""

    policy: Policy
    factors: Mapping[str, Matrix]
    size: float  # of the noise
    power: float  # to which a pair's difference in score is raised

    def noise(self, seed: int, like: Matrix) -> tuple[Matrix, Matrix]:
        """White noise, and the change in the weights that is made of it."""
        white = np.random.default_rng(seed).standard_normal(like.shape, np.float32)
        return white, self.size * shape(white, self.factors)

    def weight(self, difference: float) -> float:
        return math.copysign(abs(difference) ** self.power, difference)


def try_pairs(trials: Trials, deadline: float, game: Game, pairs: Sequence[Sequence[int]]) -> tuple[Matrix, float]:
    """Each pair is given as the seeds of its games, the first of which also gives its noise.

    Returns the sum of the white noises, each by its pair's weight, and the sum of those weights squared.
    A pair that the deadline cuts short does not count.
    """
    arena = Arena(game, trials.policy, sampling=Sampling(deadline=deadline))
    weights = arena.player.scorer.weights[:, : trials.policy.hidden]
    centre = weights.copy()
    gradient = np.zeros_like(centre)
    squares = 0.0
    for seeds in pairs:
        white, change = trials.noise(seeds[0], centre)
        difference = 0.0
        for seed, sign in product(seeds, (1, -1)):
            weights[:] = centre + sign * change
            played = arena.play(seed)
            if played.out_of_time:
                return gradient, squares
            difference += sign * float(played.totals[0])
        weight = trials.weight(difference)
        gradient += weight * white
        squares += weight**2
    return gradient, squares
