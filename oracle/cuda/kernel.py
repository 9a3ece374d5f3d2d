"""The play loop on a GPU. A warp plays one model: a few of its threads run a game each, and all of them score."""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from oracle.cuda.compiler import pick_each, register_marked
from oracle.cuda.scorer import ALL_THREADS, make_score
from oracle.jit.compiler import method_of
from oracle.play.players import best_row
from oracle.play.trials import MOST_GAMES

_REGISTERS = 128  # for each thread, so that 16 warps fit on a multiprocessor


@cache
def compiled_play(world_type: type, option_limit: int, columns: int, hidden: int, widest: int) -> Any:
    """The kernel for questions of so many options and facts. `widest` is the larger of `hidden` and the inputs."""
    register_marked()
    start, ended, ask, play, report = (
        method_of(world_type, name) for name in ("start", "ended", "ask", "play", "report")
    )
    score = make_score(hidden, widest, option_limit)

    def play_games(stacks: Any, places: Any, seeds: Any, weights: Any, scaling: Any, totals: Any) -> None:
        """`places` (models, games, stacks) says where in `stacks` each array of each game's world is."""
        facts = cuda.shared.array((MOST_GAMES, option_limit, columns), np.float64)
        scores = cuda.shared.array((MOST_GAMES, option_limit), np.float32)
        games = seeds.shape[1]
        model = cuda.blockIdx.x
        has_game = cuda.threadIdx.x < games
        own = min(cuda.threadIdx.x, games - 1)
        world = world_type(*pick_each(stacks, places[model, own]))
        if has_game:
            start(world, seeds[model, own])
        while True:
            count = 0
            if has_game and not ended(world):
                count = ask(world, facts[own])
            cuda.syncwarp()
            if not cuda.any_sync(ALL_THREADS, count > 0):
                break
            for other in range(games):
                options = cuda.shfl_sync(ALL_THREADS, np.int32(count), other)
                if options > 0:
                    score(weights[model], scaling, facts[other], options, scores[other])
            if count > 0:
                play(world, best_row(scores[own], facts[own], count, True))
        if has_game:
            report(world, totals[model, own])

    return cuda.jit(play_games, max_registers=_REGISTERS)
