"""Has the workers play the next batch of experience while the last one is learnt from."""

import json
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.log import Kept
from oracle.play.rollouts import GameSoFar, Order, Rollout, play_orders
from oracle.seeds import training_seeds
from structured_policy import Policy, Schema

_NO_GAME = -1


class Experience(NamedTuple):
    kept: Kept  # the decisions that were played, and then the questions that were not
    after: NDArray[np.int8]  # (decisions played,) of After
    scores: list[float]  # of the games that ended

    @property
    def notes(self) -> NDArray[np.void]:
        return self.kept.notes[: len(self.after)]


class _Request(NamedTuple):
    policy: Policy
    first_seed: int


def text_array(value: Any) -> NDArray[np.uint8]:
    """JSON as an array, for a checkpoint."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


class Collector:
    def __init__(self, game: Game, workers: Workers, games: int, decisions: int, retry: float) -> None:
        self._retry = retry
        self._game = game
        self._workers = workers
        self._decisions_each = max(decisions // games, 1)
        self._games: list[GameSoFar | None] = [None] * games
        self._run = uuid.uuid4().hex
        self._request: _Request | None = None
        self._wait: Callable[[], list[list[Rollout]]] | None = None

    @property
    def is_playing(self) -> bool:
        return self._request is not None

    def begin(self, policy: Policy, rng: np.random.Generator, deadline: float) -> None:
        self._request = _Request(policy, training_seeds(rng, len(self._games) * self._decisions_each).start)
        self._submit(self._request, deadline)

    def _submit(self, request: _Request, deadline: float) -> None:
        each = self._decisions_each
        first = request.first_seed
        orders = [
            Order(slot, game, range(first + slot * each, first + (slot + 1) * each), each, self._retry)
            for slot, game in enumerate(self._games)
        ]
        size = -(-len(orders) // self._workers.count)
        tasks = [orders[start : start + size] for start in range(0, len(orders), size)]
        self._wait = self._workers.start_each(
            partial(play_orders, self._run, request.policy, deadline), self._game, tasks
        )

    def finish(self, deadline: float) -> Experience:
        assert self._request is not None
        if self._wait is None:  # it was begun before the run was stopped
            self._submit(self._request, deadline)
        assert self._wait is not None
        rollouts = [rollout for task in self._wait() for rollout in task]
        self._request = self._wait = None
        self._games = [rollout.game for rollout in rollouts]
        parts = [rollout.kept for rollout in rollouts] + [each for rollout in rollouts for each in rollout.unplayed]
        after = np.concatenate([rollout.after for rollout in rollouts])
        return Experience(Kept.join(parts), after, [score for rollout in rollouts for score in rollout.scores])

    def state(self) -> dict[str, Any]:
        assert self._request is not None
        policy = self._request.policy
        games = [game or GameSoFar(_NO_GAME, np.zeros(0, np.int16)) for game in self._games]
        return {
            "seeds": np.array([game.seed for game in games]),
            "lengths": np.array([len(game.choices) for game in games]),
            "choices": np.concatenate([game.choices for game in games]),
            "first_seed": np.array(self._request.first_seed),
            "schema": text_array(policy.schema.to_json()),
            **{f"weights.{name}": tensor for name, tensor in policy.weights.items()},
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        choices = np.split(state["choices"], np.cumsum(state["lengths"]))[:-1]
        games = map(GameSoFar, state["seeds"].tolist(), choices)
        self._games = [None if game.seed == _NO_GAME else game for game in games]
        weights = {key.removeprefix("weights."): tensor for key, tensor in state.items() if key.startswith("weights.")}
        policy = Policy(Schema.from_json(json.loads(state["schema"].tobytes())), weights)
        self._request = _Request(policy, int(state["first_seed"]))
