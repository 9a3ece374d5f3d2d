"""Our games as Gymnasium environments. Importing this module registers them.

gymnasium.make("oracle.environments:structured_policy/Tetris-v0", height=20)
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from oracle.contract import NAME_COLUMN, Game, GameError
from oracle.games import REGISTRY, make_game
from oracle.seeds import TRAINING

Observation = NDArray[np.float32]


class GameEnvironment(gymnasium.Env[Observation, Any]):
    """An action is an index into `options`. An observation is the scaled shared inputs, then each option's own.

    An illegal option's inputs are zeros. If one is played, the first legal option is played in its place.
    """

    def __init__(self, game: str | Game, render_mode: None = None, **settings: Any) -> None:
        self.game = make_game(game, **settings)
        self.options, self._world, schema = self.game.options, self.game.new_world(), self.game.schema
        self._facts = np.zeros((len(self.options), len(schema.facts)))
        sources = np.array([schema.facts[column].source for column in schema.scaling.column])
        self._shared, self._own = np.flatnonzero(sources == "shared"), np.flatnonzero(sources == "option")
        # Every input is monotonic in its fact, or tells one category apart.
        probes = np.array([-np.inf, np.inf, np.nan])[:, None].repeat(len(schema.facts), 1)
        flags = np.isfinite(schema.scaling.equals) * (schema.scaling.gain + schema.scaling.offset)
        reach = np.abs([*schema.scale(probes), flags]).max(0).astype(np.float32)
        high = np.concatenate([reach[self._shared], np.tile(reach[self._own], len(self.options))])
        self.observation_space = spaces.Box(-high, high)
        self.action_space = spaces.Discrete(len(self.options))
        self._legal: list[int] = []
        self._observation = np.zeros_like(high)

    def action_masks(self) -> NDArray[np.int8]:
        """The name under which sb3-contrib asks for the mask."""
        mask = np.zeros(len(self.options), np.int8)
        mask[self._legal] = 1
        return mask

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        """A game that has ended asks nothing, so its last observation stands."""
        if self._world.ended():
            self._world.report(totals := np.zeros(len(self.game.totals)))
            more = {"totals": dict(zip(self.game.totals, totals.tolist(), strict=True))}
        else:
            rows, more = self._facts[: self._world.ask(self._facts)], {}
            self._legal, inputs = rows[:, NAME_COLUMN].astype(int).tolist(), self.game.schema.scale(rows)
            own = np.zeros((len(self.options), len(self._own)), np.float32)
            own[self._legal] = inputs[:, self._own]
            self._observation = np.concatenate([inputs[0, self._shared], own.ravel()])
        return self._observation.copy(), {"action_mask": self.action_masks(), **more}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A seed starts the game that `evaluate` plays on that seed. With none, a training seed is drawn."""
        super().reset(seed=seed)
        seed = int(self.np_random.integers(TRAINING.start, TRAINING.stop)) if seed is None else seed % TRAINING.stop
        if self.game.variety:
            self._world = self.game.variant(seed).new_world()
        self._world.start(seed)
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._legal or self._world.ended():
            raise GameError("no game is in progress; call reset()")
        if not 0 <= (action := int(action)) < len(self.options):
            raise GameError(f"expected an action from 0 to {len(self.options) - 1}, got {action}")
        legal, failures = action in self._legal, self._world.failures()
        reward = self._world.play(self._legal.index(action) if legal else 0)
        ended, (observation, info) = self._world.ended(), self._observe()
        lost = ended and self._world.failures() > failures
        return observation, float(reward), lost, ended and not lost, {**info, "was_legal": legal}


for _name in REGISTRY:
    gymnasium.register(f"structured_policy/{_name.title()}-v0", f"{__name__}:GameEnvironment", kwargs={"game": _name})
