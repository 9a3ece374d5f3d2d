"""Pac-Man games on a GPU and on one core: python benchmarks/gpu_games.py [MODEL]. It needs the extra `cuda`."""

import sys
import time

import numpy as np

from oracle.cuda.arena import GpuArena
from oracle.games import make_game
from oracle.jit.packing import pack
from oracle.play.arena import Arena
from oracle.seeds import TRAINING
from structured_policy import Policy

SIZES = ((1000, 4), (1500, 8), (4200, 8))  # models, and the games of each
VARIETY = [
    {"share": 1.5},
    {"share": 1.5, "clock": "browser", "latency_ms": 2},
    {"share": 3, "clock": "browser", "latency_ms": 2, "slow_share": [0, 0.2]},
    {"share": 3, "speed": [0.88, 1.12], "random_opening": [0, 3]},
    {"share": 3, "speed": [0.88, 1.12], "latency_ms": [6, 60]},
    {"share": 3, "speed": [0.95, 1.05], "clock": "lockstep", "random_opening": [0, 3]},
    {"share": 4, "maze": "generated", "maze_seed": [0, 1_000_000]},
]


def main(model: str = "pacman") -> None:
    policy = Policy.from_pretrained(model)
    game = make_game("pacman").for_model(policy.schema)
    varied = game.varied(VARIETY)
    variants = [varied.variant(seed) for seed in TRAINING[:100]]
    arenas = [Arena(variant, policy) for variant in variants]
    arenas[0].play(TRAINING[0])  # compiles
    began = time.perf_counter()
    decisions = sum(arena.play(seed).decisions for arena, seed in zip(arenas, TRAINING, strict=False))
    print(f"one core: {decisions / (time.perf_counter() - began) / 1e6:.1f} million decisions a second")
    for models, games in SIZES:
        gpu = GpuArena(game, policy, games, gpu=0)
        gpu.seat([variants[number % len(variants)] for number in range(models)])
        weights = np.tile(pack(policy.weights), (models, 1, 1))
        seeds = np.reshape(TRAINING[: models * games], (models, games))
        gpu.play(weights, seeds)  # compiles
        began = time.perf_counter()
        decisions = gpu.play(weights, seeds)[..., game.totals.index("decisions")].sum()
        seconds = time.perf_counter() - began
        print(f"{models:,} × {games}: {seconds:.2f} s, {decisions / seconds / 1e6:.0f} million decisions a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
