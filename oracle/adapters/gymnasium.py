"""Any registered Gymnasium environment as a game: gym:ENV_ID."""

import ast
import json
import math
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from oracle.adapters.gym_notes import action_notes, observation_notes
from oracle.adapters.plain import PlainWorld
from oracle.contract import Picture
from oracle.errors import CannotCopyError, GameError
from oracle.gym import EnvironmentGame, copy_environment, mask_method
from oracle.importing import search_current_folder
from oracle.schema import declare, name_fact, name_inputs
from oracle.settings import Setting
from structured_policy import Fact, Input, Schema, shown

MAX_OBSERVED = 1024
MAX_ACTIONS = 256

_PROBE_SEED = 1000
_PROBE_STEPS = 2000
_SLOW_PROBE_SECONDS = {50: 0.5, 400: 1.0}  # an environment that takes this long for so many steps is probed no further
_COPY_AFTER = 5
_COPY_STEPS = 20
_UNBOUNDED = 1e9
_SMALLEST_IMAGE = 16


class _Probed(NamedTuple):
    """What a short random play found. It goes to the workers, where the environment may not be registered."""

    spec: EnvSpec
    actions: dict[str, int]
    schema: Schema
    gives_images: bool
    copy_fault: str | None
    metadata: Mapping[str, Any]
    notes: Mapping[str, Mapping[str, str]]  # the game's fact_notes and option_notes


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


def _as_frames(image: np.ndarray) -> np.ndarray | None:
    """(frames, height, width, channels) from an image with its channels last or first, or from a stack of images."""
    if image.ndim == 2:
        image = image[..., None]
    elif image.ndim == 3 and image.shape[-1] not in (1, 3):
        image = np.moveaxis(image, 0, -1) if len(image) == 3 else image[..., None]
    frames = image[None] if image.ndim == 3 else image
    is_image = frames.ndim == 4 and frames.shape[-1] in (1, 3) and min(frames.shape[1:3]) >= _SMALLEST_IMAGE
    return frames if is_image else None


def _is_image(space: Any) -> bool:
    is_bytes = isinstance(space, spaces.Box) and space.dtype == np.uint8
    return is_bytes and spaces.flatdim(space) > MAX_OBSERVED and _as_frames(space.low) is not None


def _space_faults(environment: Any) -> list[str]:
    actions = environment.action_space
    observations = environment.observation_space
    faults = []
    if not isinstance(actions, spaces.Discrete):
        faults.append(f"its actions are a {type(actions).__name__}, and must be Discrete")
    elif actions.n > MAX_ACTIONS:
        faults.append(f"its {actions.n:,} actions are past the limit of {MAX_ACTIONS}")
    if _is_image(observations):
        return faults
    if len(observations.shape or ()) > 2:
        found = f"{observations.dtype} of shape {observations.shape}"
        faults.append(f"its observation is {found}, and must be a vector, or a grey or RGB image of bytes")
    elif not observations.is_np_flattenable:
        faults.append(f"its observation is a {type(observations).__name__}, and must be a vector of fixed length")
    elif (size := spaces.flatdim(observations)) > MAX_OBSERVED:
        faults.append(f"its observation has {size:,} numbers, past the limit of {MAX_OBSERVED:,}")
    return faults


def _random_step(environment: Any, info: Mapping[str, Any]) -> tuple[Any, ...]:
    """The action, and then what `step` returned."""
    method = mask_method(environment)
    mask = method() if method else info.get("action_mask")
    action = environment.action_space.sample(None if mask is None else np.asarray(mask).astype(np.int8))
    return action, *environment.step(action)


def _copy_fault(environment: Any) -> str | None:
    """A copy that keeps the random state must replay the original exactly."""
    from gymnasium.utils.env_checker import data_equivalence

    environment.action_space.seed(_PROBE_SEED)
    _, info = environment.reset(seed=_PROBE_SEED)
    for _ in range(_COPY_AFTER):
        *_, terminated, truncated, info = _random_step(environment, info)
        if terminated or truncated:
            _, info = environment.reset()
    try:
        twin = copy_environment(environment, None)
        for _ in range(_COPY_STEPS):
            action, observation, reward, terminated, truncated, info = _random_step(environment, info)
            if not data_equivalence((observation, reward, terminated, truncated), twin.step(action)[:4]):
                return "a copy of it plays differently, so it loses or shares state when copied, or draws unseeded"
            if terminated or truncated:
                break
    except Exception as error:  # whatever breaks in a stranger's copy is the finding
        return f"a copy of it cannot be made or played, so it loses state when copied ({error!s:.120})"
    return None


def _random_observations(environment: Any) -> np.ndarray:
    seen: list[Any] = []
    observation, info = environment.reset(seed=_PROBE_SEED)
    began = time.monotonic()
    while len(seen) < _PROBE_STEPS:
        seen.append(spaces.flatten(environment.observation_space, observation))
        _, observation, _, terminated, truncated, info = _random_step(environment, info)
        if terminated or truncated:
            observation, info = environment.reset()
        if time.monotonic() - began > _SLOW_PROBE_SECONDS.get(len(seen), math.inf):
            break
    return np.array(seen, float)


def _measured_schema(environment: Any, actions: Mapping[str, int]) -> Schema:
    """Declared bounds are often loose or infinite, so the first scales come from random play."""
    values = _random_observations(environment)
    if not np.isfinite(values).all():
        raise GameError("its observations hold NaN or infinity")
    flat: Any = spaces.flatten_space(environment.observation_space)
    ranges = flat.high.astype(float) - flat.low
    scales = np.maximum(values.std(0), np.where(ranges < _UNBOUNDED, ranges / 8, 0))
    names = [f"obs_{index}" for index in range(len(scales))]
    inputs = [
        Input(name, name, -_UNBOUNDED, _UNBOUNDED, float(f"{center:.3g}"), float(f"{scale:.3g}") or 1.0)
        for name, center, scale in zip(names, values.mean(0), scales, strict=True)
    ]
    facts = [name_fact(actions), *(Fact(name, "shared") for name in names)]
    return Schema(facts, inputs + name_inputs(actions))


def _probe(identifier: str, keywords: Mapping[str, Any]) -> _Probed:
    search_current_folder()
    with closing(gymnasium.make(identifier, disable_env_checker=True, **keywords)) as environment:
        if faults := _space_faults(environment):
            raise GameError("; ".join(faults))
        copy_fault = _copy_fault(environment)
        space: Any = environment.action_space
        actions = dict(sorted((str(number), number) for number in range(int(space.start), int(space.start + space.n))))
        # The environment's own specification lists its entry point's wrappers too, and cannot make those again.
        made: Any = environment.unwrapped.spec
        registered = gymnasium.spec(made.id)
        limit = keywords.get("max_episode_steps", registered.max_episode_steps)
        limit = None if limit == -1 else limit
        spec = replace(registered, kwargs=made.kwargs, max_episode_steps=limit, disable_env_checker=True)
        gives_images = _is_image(environment.observation_space)
        schema = declare(actions) if gives_images else _measured_schema(environment, actions)
        observed = [fact.name for fact in schema.facts if fact.source == "shared"]
        notes = {
            "fact_notes": observation_notes(environment, observed),
            "option_notes": action_notes(environment, actions),
        }
        return _Probed(spec, actions, schema, gives_images, copy_fault, dict(environment.metadata), notes)


class GymGame(EnvironmentGame):
    """Any environment with discrete actions and a vector or an image as its observation."""

    declared_settings = (
        Setting("env", "", "the environment's own settings: name=value,name=value or a JSON object"),
        Setting("horizon", 30, "how many steps the search looks ahead", low=1, high=100_000),
        Setting("max_steps", 10_000, "the cap on a game's length", low=1, high=1e9),
    )
    _rendering = False

    def __init__(self, identifier: str, probed: Mapping[str, _Probed] | None = None, **settings: Any) -> None:
        """`probed` is what earlier probes found, by their `env` setting."""
        self.name = f"gym:{identifier}"
        super().__init__(**settings)
        env = self.settings["env"]
        self._probed = (probed or {}).get(env) or self._checked_probe(identifier, _keywords(env))
        self._arguments = (identifier, {env: self._probed}), {}
        self.horizon = self.settings["horizon"]
        self.max_decisions = self.settings["max_steps"]
        self.actions = self._probed.actions
        self.schema = self._probed.schema
        vars(self).update(self._probed.notes)
        self.has_facts = not self._probed.gives_images
        self.version = self._probed.spec.version or 0
        self.pictures_per_second = self._probed.metadata.get("render_fps") or self.pictures_per_second

    def _checked_probe(self, identifier: str, keywords: Mapping[str, Any]) -> _Probed:
        try:
            return _probe(identifier, keywords)
        except GameError as error:
            raise GameError(f"{self.name} cannot be played: {error}") from None
        except gymnasium.error.NameNotFound as error:
            raise GameError(
                f"{self.name} cannot be made: {error} If a package registers it, write gym:PACKAGE:ID."
            ) from None
        except (
            Exception
        ) as error:  # a bad setting fails in the environment's own way, and perhaps only once it is played
            hint = "; check --env" if keywords else ""
            raise GameError(f"{self.name} cannot be made: {type(error).__name__}: {error}{hint}") from None

    def make_environment(self) -> Any:
        rendering = {"render_mode": "rgb_array"} if self._rendering else {}
        environment = gymnasium.make(self._probed.spec, **rendering)  # type: ignore[arg-type]
        self._space = environment.observation_space
        self._is_vector = isinstance(self._space, spaces.Box) and len(self._space.shape) == 1
        return environment

    def observed(self) -> Any:
        if not self.has_facts:
            return ()
        vector: Any = np.asarray(self.observation) if self._is_vector else spaces.flatten(self._space, self.observation)
        if vector.dtype.kind == "f" and not math.isfinite(sum(vector.tolist())):
            raise GameError(f"{self.name}: an observation holds NaN or infinity")
        return vector

    def copy(self, seed: int) -> Self:
        if self._probed.copy_fault:
            raise CannotCopyError(f"{self.name} cannot be searched: {self._probed.copy_fault}")
        if self._rendering:
            raise CannotCopyError(f"{self.name} cannot be searched while it draws itself")
        return super().copy(seed)

    def changed(self, **settings: Any) -> Self:
        game = super().changed(**settings)
        game._rendering = self._rendering
        return game

    def for_screen(self) -> Self:
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
            os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # or pygame prints an error of its own
        game = self.changed()
        game._rendering = self.has_facts and "rgb_array" in self._probed.metadata.get("render_modes", ())
        return game

    def render(self) -> Any:
        try:
            return super().render()
        except gymnasium.error.DependencyNotInstalled as error:
            raise GameError(f"{self.name} cannot draw itself: {error}") from None

    def latest_frames(self, world: Any) -> Sequence[Picture] | None:
        if self.has_facts:
            return super().latest_frames(world)
        frames = _as_frames(np.asarray(world.game.observation))
        if frames is None:
            raise GameError(f"{self.name}: an observation does not fit its observation space")
        # The images of a stack are those of earlier decisions, which sight has seen.
        return [np.broadcast_to(frames[-1], (*frames.shape[1:3], 3))]

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture] | None:
        game = self.for_screen()
        return PlainWorld(game).pictures(seed, choices) if game._rendering else None
