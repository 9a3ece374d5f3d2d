"""A generation of evolution at Pac-Man on a GPU, beside one core of the same machine. It needs the extra `cuda`."""

import time

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from oracle.games import make_game
from oracle.parallel.workers import Workers
from policy_lab.recipes import find_recipe
from policy_lab.train.stages import Evolve
from policy_lab.train.stages.base import Context, Step
from structured_policy import Policy

GENERATIONS = 3


def seconds_a_generation(settings: Evolve, device: str) -> float:
    """The first generation compiles, and is not timed."""
    game = make_game("pacman")
    context = Context(game.varied(find_recipe("default", game.recipes).variety), Workers(1), torch.device(device))
    stage = settings.start(Policy.from_pretrained("pacman"), context)
    stage.step(Step(0, 0.0, np.random.default_rng(0)))
    began = time.perf_counter()
    for number in range(1, 1 + GENERATIONS):
        stage.step(Step(number, 0.0, np.random.default_rng(number)))
    return (time.perf_counter() - began) / GENERATIONS


def games_a_second(pairs: int, device: str) -> float:
    settings = Evolve(pairs=pairs, games=4, learning_rate=1e-6)
    return 2 * pairs * settings.games / seconds_a_generation(settings, device)


if __name__ == "__main__":
    with threadpool_limits(1):
        one_core = games_a_second(25, "cpu")
        print(f"one core: {one_core:,.0f} games a second")
        for pairs in (500, 2000):
            gpu = games_a_second(pairs, "cuda")
            print(f"the GPU, {pairs:,} pairs of 4 games: {gpu:,.0f} games a second, {gpu / one_core:.0f} times as many")
