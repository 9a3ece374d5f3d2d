"""Our games as Gymnasium environments. Importing this module registers them.

gymnasium.make("oracle.environments:structured_policy/Tetris-v0", height=20)
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from oracle.contract import Game
from oracle.errors import GameError
from oracle.games import REGISTRY, make_game
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question
from oracle.schema import NAME_COLUMN
from oracle.seeds import TRAINING, training_seeds
from structured_policy import Schema


def _input_bounds(schema: Schema) -> NDArray[np.float32]:
    """The greatest size of each input. Every input is monotonic in its fact, or tells one category apart."""
    extremes = np.array([-np.inf, np.inf, np.nan])[:, None].repeat(len(schema.facts), 1)
    matches = np.isfinite(schema.scaling.equals) * (schema.scaling.gain + schema.scaling.offset)
    return np.abs([*schema.scale(extremes), matches]).max(0).astype(np.float32)


class GameEnvironment(gymnasium.Env[Any, Any]):
    """An action is an index into `options`, which are in alphabetical order.

    An observation is the scaled shared inputs, then each option's own; an illegal option's are zeros. For a game with
    objects, it is a dict of those `inputs` and the `objects`' scaled inputs.
    If an illegal option is played, the first legal one is played in its place.
    """

    def __init__(self, game: str | Game, render_mode: None = None, **settings: Any) -> None:
        self.game = make_game(game, **settings)
        self.options = self.game.options
        if not self.options:
            raise GameError(f"{self.game.name}: an environment's actions are fixed, so declare the options' names")
        schema = self.game.schema
        self._world = new_world(self.game)
        self._question = new_question(self.game)
        sources = np.array([schema.facts[column].source for column in schema.scaling.column])
        self._shared = np.flatnonzero(sources == "shared")
        self._own = np.flatnonzero(sources == "option")
        bounds = _input_bounds(schema)
        high = np.concatenate([bounds[self._shared], np.tile(bounds[self._own], len(self.options))])
        self.observation_space = spaces.Box(-high, high)
        if schema.object_facts:
            objects = spaces.Sequence(spaces.Box(-np.inf, np.inf, (len(schema.object_inputs),)), stack=True)
            self.observation_space = spaces.Dict({"inputs": self.observation_space, "objects": objects})
        self.action_space = spaces.Discrete(len(self.options))
        self._legal: list[int] = []
        self._inputs = np.zeros_like(high)

    def action_masks(self) -> NDArray[np.int8]:
        """The name under which sb3-contrib asks for the mask."""
        mask = np.zeros(len(self.options), np.int8)
        mask[self._legal] = 1
        return mask

    def _read_question(self) -> None:
        rows = self._question.facts[: ask(self._world, self._question)]
        inputs = self.game.schema.scale(rows)
        self._legal = rows[:, NAME_COLUMN].astype(int).tolist()
        own = np.zeros((len(self.options), len(self._own)), np.float32)
        own[self._legal] = inputs[:, self._own]
        self._inputs = np.concatenate([inputs[0, self._shared], own.ravel()])

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        """A game that has ended asks nothing, so its last observation stands."""
        info: dict[str, Any] = {}
        if self._world.ended():
            totals = np.zeros(len(self.game.totals))
            self._world.report(totals)
            info["totals"] = dict(zip(self.game.totals, totals.tolist(), strict=True))
        else:
            self._read_question()
        observation: Any = self._inputs.copy()
        if self.game.schema.object_facts:
            objects = self.game.schema.scale_objects(self._question.objects[: self._question.object_count[0]])
            observation = {"inputs": observation, "objects": objects}
        return observation, {"action_mask": self.action_masks(), **info}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """A seed starts the game that `evaluate` plays on that seed. With none, a training seed is drawn."""
        super().reset(seed=seed)
        seed = training_seeds(self.np_random, 1)[0] if seed is None else seed % TRAINING.stop
        if self.game.variety:
            self._world = new_world(self.game.variant(seed))
        self._world.start(seed)
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._legal or self._world.ended():
            raise GameError("no game is in progress; call reset()")
        action = int(action)
        if not 0 <= action < len(self.options):
            raise GameError(f"expected an action from 0 to {len(self.options) - 1}, got {action}")
        was_legal = action in self._legal
        reward = self._world.play(self._legal.index(action) if was_legal else 0)
        truncated = self._world.ended() and self._world.truncated()
        terminated = self._world.ended() and not truncated
        observation, info = self._observe()
        return observation, float(reward), terminated, truncated, {**info, "was_legal": was_legal}


for _name in REGISTRY:
    gymnasium.register(f"structured_policy/{_name.title()}-v0", f"{__name__}:GameEnvironment", kwargs={"game": _name})
