"""The games that evolution plays, on a GPU."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game
from oracle.cuda.arena import GpuArena
from oracle.jit.packing import Matrix, pack
from oracle.play.trials import Trials
from structured_policy import Policy

_MOST_VARIANTS = 200  # making a world for every game would take longer than playing it


class GpuPairs:
    def __init__(self, game: Game, policy: Policy, pairs: int, games: int, gpu: int) -> None:
        self._game = game
        self._pairs = pairs
        self._arena = GpuArena(game, policy, games, gpu)

    def draw_variants(self, seeds: Sequence[int]) -> None:
        """From one seed for each pair. A pair plays all its games in one variant, until this is called again."""
        variants = [self._game.variant(seed) for seed in seeds[:_MOST_VARIANTS]]
        self._arena.seat([variants[pair % len(variants)] for pair in range(self._pairs) for _sign in (1, -1)])

    def try_pairs(self, trials: Trials, pairs: Sequence[Sequence[int]]) -> tuple[Matrix, float]:
        """As `oracle.play.trials.try_pairs`."""
        centre = pack(trials.policy.weights)
        whites = np.empty((len(pairs), *centre.shape), np.float32)
        models = np.empty((len(pairs), 2, *centre.shape), np.float32)
        for pair, seeds in enumerate(pairs):
            whites[pair], change = trials.noise(seeds[0], centre)
            models[pair] = centre + change, centre - change
        totals = self._arena.play(models.reshape(-1, *centre.shape), np.repeat(pairs, 2, axis=0))
        scores = totals[..., 0].sum(1)
        weights = np.array(list(map(trials.weight, scores[::2] - scores[1::2])), np.float32)
        return np.tensordot(weights, whites, 1), float(weights @ weights)
