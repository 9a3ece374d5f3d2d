"""Gymnasium environments as games."""

import ast
import json
import math
import re
from collections.abc import Mapping
from contextlib import closing
from copy import copy
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from oracle.adapters.copying import fresh_copy
from oracle.adapters.plain import PlainGame
from oracle.contract import NAME_COLUMN, Array, GameError, Setting, as_state, name_fact, name_inputs
from structured_policy import Fact, Input, Schema, shown

MAX_OBSERVED = 1024
MAX_ACTIONS = 256

_PROBE_SEED, _PROBE_STEPS = 1000, 2000
_COPY_AFTER, _COPY_STEPS = 5, 20
_UNBOUNDED = 1e9


class EnvironmentGame(PlainGame):
    """Plays an environment. A subclass makes it, names its actions and turns its observations into facts."""

    actions: Mapping[str, int]  # in alphabetical order
    _environment: Any = None

    def make_environment(self) -> Any:
        raise NotImplementedError

    def observed(self) -> Any:
        """The shared facts, in the schema's order."""
        raise NotImplementedError

    def start(self, seed: int) -> None:
        if self._environment is None:
            self._environment = self.make_environment()
        self.observation, self.info = self._environment.reset(seed=seed)
        self.terminated = False

    def write_question(self, facts: Array) -> list[str]:
        names, indices = list(self.actions), range(len(self.actions))
        if (mask := self.info.get("action_mask")) is not None:
            first = min(self.actions.values())
            legal = [index for index in indices if mask[self.actions[names[index]] - first]]
            if not legal:
                raise GameError(f"{self.name}: its action_mask leaves no legal action, though it has not ended")
            names, indices = [names[index] for index in legal], legal  # type: ignore[assignment]
        facts[: len(names), NAME_COLUMN + 1 :] = self.observed()
        for row, index in enumerate(indices):
            facts[row, NAME_COLUMN] = index
        return names

    def question(self) -> Mapping[str, Any]:
        facts = np.zeros((len(self.actions), len(self.schema.facts)))
        return as_state(self.schema.facts, facts[: len(self.write_question(facts))])

    def play(self, option: str) -> tuple[float, bool]:
        self.observation, reward, self.terminated, truncated, self.info = self._environment.step(self.actions[option])
        return reward, self.terminated or truncated

    def copy(self, seed: int) -> Self:
        twin = copy(self)
        twin._environment = _copied(self._environment, seed)
        return twin


def _copied(environment: Any, seed: int | None) -> Any:
    inner = environment.unwrapped
    # The transition tables of the toy environments would take longer to copy than any rollout.
    constants = (inner.observation_space, inner.action_space, inner.spec, environment.spec, getattr(inner, "P", None))
    tables = constants if type(inner).__module__.startswith("gymnasium.envs.toy_text") else constants[:-1]
    return fresh_copy(environment, seed, tables)


def _keywords(text: str) -> dict[str, Any]:
    """Settings as a JSON object, or as name=value pairs with commas between."""
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        pairs = [part.split("=", 1) for part in re.split(r",(?=\s*\w+\s*=)", text) if part.strip()]
        return {name.strip(): _literal(value.strip()) for name, value in pairs}
    except (ValueError, RecursionError):
        raise GameError(f"--env: expected name=value,name=value or a JSON object, got {shown(text)}") from None


def _literal(text: str) -> Any:
    words = {"true": True, "false": False, "none": None, "null": None}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _space_faults(environment: Any) -> list[str]:
    faults, actions, observations = [], environment.action_space, environment.observation_space
    if not isinstance(actions, spaces.Discrete):
        faults.append(f"its actions are a {type(actions).__name__}, and must be Discrete")
    elif actions.n > MAX_ACTIONS:
        faults.append(f"its {actions.n:,} actions are past the limit of {MAX_ACTIONS}")
    if len(observations.shape or ()) > 2:
        faults.append(f"its observation is an image of shape {observations.shape}, and must be a vector")
    elif not observations.is_np_flattenable:
        faults.append(f"its observation is a {type(observations).__name__}, and must be a vector of fixed length")
    elif (size := spaces.flatdim(observations)) > MAX_OBSERVED:
        faults.append(f"its observation has {size:,} numbers, past the limit of {MAX_OBSERVED:,}")
    return faults


def _random_step(environment: Any, info: Mapping[str, Any]) -> tuple[Any, ...]:
    """The action, and then what `step` returned."""
    mask = info.get("action_mask") if isinstance(environment.action_space, spaces.Discrete) else None
    action = environment.action_space.sample(None if mask is None else np.asarray(mask).astype(np.int8))
    return action, *environment.step(action)


def _copy_faults(environment: Any) -> list[str]:
    """A copy that keeps the random state must replay the original exactly."""
    from gymnasium.utils.env_checker import data_equivalence

    environment.action_space.seed(_PROBE_SEED)
    info = environment.reset(seed=_PROBE_SEED)[1]
    for _ in range(_COPY_AFTER):
        *_, terminated, truncated, info = _random_step(environment, info)
        if terminated or truncated:
            info = environment.reset()[1]
    try:
        twin = _copied(environment, None)
        for _ in range(_COPY_STEPS):
            action, *outcome, info = _random_step(environment, info)
            if not data_equivalence(tuple(outcome), twin.step(action)[:4]):
                return ["a copy of it plays differently, so it loses or shares state when copied, or draws unseeded"]
            if outcome[2] or outcome[3]:
                break
    except Exception as error:  # whatever breaks in a stranger's copy is the finding
        return [f"a copy of it cannot be made or played, so it loses state when copied ({error!r:.120})"]
    return []


def _measured_schema(environment: Any, actions: Mapping[str, int]) -> Schema:
    """Declared bounds are often loose or infinite, so the scales come from random play."""
    space, seen = environment.observation_space, []
    observation, info = environment.reset(seed=_PROBE_SEED)
    for _ in range(_PROBE_STEPS):
        seen.append(spaces.flatten(space, observation))
        _, observation, _, terminated, truncated, info = _random_step(environment, info)
        if terminated or truncated:
            observation, info = environment.reset()
    flat: Any = spaces.flatten_space(space)
    values = np.array(seen, float)
    if not np.isfinite(values).all():
        raise GameError("its observations hold NaN or infinity")
    ranges = flat.high.astype(float) - flat.low
    scales = np.maximum(values.std(0), np.where(ranges < _UNBOUNDED, ranges / 8, 0))
    names = [f"obs_{index}" for index in range(len(scales))]
    inputs = [
        Input(name, name, -_UNBOUNDED, _UNBOUNDED, float(f"{center:.3g}"), float(f"{scale:.3g}") or 1.0)
        for name, center, scale in zip(names, values.mean(0), scales, strict=True)
    ]
    facts = [name_fact(list(actions)), *(Fact(name, "shared") for name in names)]
    return Schema(facts, inputs + name_inputs(list(actions)))


class GymGame(EnvironmentGame):
    """Any copyable environment with discrete actions and a vector observation."""

    declared_settings = (
        Setting("env", "", "the environment's own settings: name=value,name=value or a JSON object"),
        Setting("horizon", 30, "how many steps the search looks ahead", low=1, high=100_000),
        Setting("max_steps", 10_000, "the cap on a game's length", low=1, high=1e9),
    )

    def __init__(self, identifier: str, probed: Mapping[str, Any] | None = None, **settings: Any) -> None:
        """`probed` is what earlier probes found, by their `env` setting."""
        self.name = f"gym:{identifier}"
        super().__init__(**settings)
        self.horizon, self.max_decisions = self.settings["horizon"], self.settings["max_steps"]
        env, known = self.settings["env"], probed or {}
        self._spec, self.actions, self.schema = found = known.get(env) or self._probe(identifier)
        self._arguments = (identifier, {env: found}), {}

    def _probe(self, identifier: str) -> tuple[Any, dict[str, int], Schema]:
        try:
            environment = gymnasium.make(identifier, disable_env_checker=True, **_keywords(self.settings["env"]))
        except (gymnasium.error.Error, ImportError, TypeError, KeyError, AssertionError) as error:
            hint = " If a package registers it, write gym:PACKAGE:ID." * isinstance(error, gymnasium.error.NameNotFound)
            raise GameError(f"{self.name} cannot be made: {error}{hint}") from None
        with closing(environment):
            if faults := _space_faults(environment) + _copy_faults(environment):
                raise GameError(f"{self.name} cannot be searched: {'; '.join(faults)}")
            space: Any = environment.action_space
            numbers = range(int(space.start), int(space.start + space.n))
            actions = dict(sorted((str(number), number) for number in numbers))
            # The specification goes to the workers, where the environment may not be registered.
            return environment.spec, actions, _measured_schema(environment, actions)

    def make_environment(self) -> Any:
        environment = gymnasium.make(self._spec)
        self._space = environment.observation_space
        self._is_vector = isinstance(self._space, spaces.Box) and len(self._space.shape) == 1
        return environment

    def observed(self) -> Any:
        vector: Any = self.observation if self._is_vector else spaces.flatten(self._space, self.observation)
        if not math.isfinite(sum(numbers := np.asarray(vector).tolist())):
            raise GameError(f"{self.name}: an observation holds NaN or infinity")
        return numbers
