"""Many models at one game, on a GPU."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from oracle.contract import Game
from oracle.cuda.kernel import compiled_play
from oracle.cuda.scorer import WARP
from oracle.jit.packing import Matrix
from oracle.jit.scorer import make_scorer
from oracle.schema import Array
from structured_policy import Policy

_POLL_SECONDS = 0.002


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """As `np.stack`, which copies records slowly, a field at a time."""
    return np.stack([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


class GpuArena:
    def __init__(self, game: Game, policy: Policy, games: int, gpu: int) -> None:
        """Each model has the shape of `policy`, and plays so many `games`. `gpu` is the device's number."""
        self._games = games
        self._totals = len(game.totals)
        self._gpu = cuda.gpus[gpu]
        widest = max(policy.hidden, len(policy.schema.inputs))
        sizes = (game.option_limit, len(game.schema.facts), policy.hidden, widest)
        self._kernel = compiled_play(type(game.new_world()), *sizes)
        with self._gpu:
            self._stream = cuda.stream()
            self._scaling = self._upload(make_scorer(policy, game.schema.facts, game.option_limit).scaling)

    def _upload(self, array: np.ndarray) -> Any:
        return cuda.to_device(array, self._stream)

    def seat(self, variants: Sequence[Game]) -> None:
        """Say which variant of the game each model plays from now on."""
        worlds: dict[int, tuple[Any, Any]] = {}
        for variant in variants:
            if id(variant) not in worlds:
                worlds[id(variant)] = (variant.new_world(), variant.new_world())
        seated = [worlds[id(variant)] for variant in variants]
        stacks = []
        places = np.empty((len(variants), self._games, len(seated[0][0])), np.int64)
        for field in range(places.shape[-1]):
            arrays = [world[field] for world, _ in seated]
            if all(world[field] is other[field] for world, other in seated):  # a table that games only read
                distinct = {id(array): array for array in arrays}
                order = list(distinct)
                places[..., field] = [[order.index(id(array))] for array in arrays]
                stacks.append(_stacked(list(distinct.values())))
            else:
                places[..., field] = np.arange(len(variants) * self._games).reshape(-1, self._games)
                stacks.append(_stacked([array for array in arrays for _ in range(self._games)]))
        with self._gpu:
            self._stacks = tuple(map(self._upload, stacks))
            self._places = self._upload(places)

    def play(self, weights: Matrix, seeds: NDArray[np.int64]) -> Array:
        """The totals (models, games, totals) of packed weights (models, rows, hidden) on seeds (models, games)."""
        with self._gpu:
            totals = cuda.device_array((*seeds.shape, self._totals), np.float64, stream=self._stream)
            models = self._upload(weights.reshape(len(weights), -1))
            arguments = (self._stacks, self._places, self._upload(seeds), models, self._scaling, totals)
            self._kernel[len(weights), WARP, self._stream](*arguments)
            done = cuda.event(timing=False)
            done.record(self._stream)
            while not done.query():  # the driver's own wait would keep a core busy, and Ctrl-C waiting
                time.sleep(_POLL_SECONDS)
            return totals.copy_to_host()
