"""Evolution's games on a GPU, held to those on the CPU."""

import numpy as np
import pytest
import torch

from oracle.games import make_game
from oracle.jit.packing import pack
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena
from policy_lab.train.stages import Evolve
from policy_lab.train.stages.base import Context, Step
from structured_policy import Policy

pytest.importorskip("numba_cuda")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

VARIETY = [{"clock": "browser", "slow_share": [0, 0.2]}, {"clock": "lockstep"}, {"maze": "generated"}, {}]


@pytest.mark.parametrize("model", ["pacman", "pacman-board"])
def test_the_gpu_plays_the_games_that_the_cpu_does(model):
    from oracle.cuda.arena import GpuArena

    policy = Policy.from_pretrained(model)
    game = make_game("pacman", max_seconds=30).for_model(policy.schema).varied(VARIETY)
    variants = [game.variant(seed) for seed in range(1000, 1020)]
    seeds = np.arange(2000, 2060).reshape(20, 3)
    arena = GpuArena(game, policy, games=3, gpu=0)
    arena.seat(variants)
    played = arena.play(np.tile(pack(policy.weights), (20, 1, 1)), seeds)
    expected = [
        [Arena(each, policy).play(seed).totals for seed in row]
        for each, row in zip(variants, seeds.tolist(), strict=True)
    ]
    assert (played == expected).all(-1).mean() > 0.8  # a near tie may round the other way


def test_a_generation_moves_the_weights_as_it_does_on_the_cpu():
    policy = Policy.from_pretrained("pacman")
    steps = []
    for device in ("cpu", "cuda"):
        with Workers() as workers:
            context = Context(make_game("pacman", max_seconds=15), workers, torch.device(device))
            stage = Evolve(pairs=250, games=4).start(policy, context)
            stage.step(Step(0, 0.0, np.random.default_rng(0)))
        assert (stage._gpu is None) == (device == "cpu")
        steps.append((pack(stage.policy().weights) - pack(policy.weights)).ravel())
    assert np.corrcoef(*steps)[0, 1] > 0.95
