"""The base of a game that plays a Gymnasium environment, with names and facts of its own."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from oracle.adapters.copying import fresh_copy
from oracle.adapters.plain import PlainGame, Rows
from oracle.errors import CannotCopyError, GameError
from oracle.schema import NAME_COLUMN, Array, as_state


def copy_environment(environment: Any, seed: int | None) -> Any:
    """With no seed, the copy keeps the original's random state."""
    inner = environment.unwrapped
    constants = [inner.observation_space, inner.action_space, inner.spec, environment.spec]
    if type(inner).__module__.startswith("gymnasium.envs.toy_text"):
        constants.append(getattr(inner, "P", None))  # this transition table takes longer to copy than any rollout
    twin = fresh_copy(environment, seed, constants)
    if (
        vars(inner).keys() - vars(twin.unwrapped).keys()
    ):  # as Box2D's are, which only keep their constructor's arguments
        raise TypeError("it is made anew when it is copied")
    return twin


def mask_method(environment: Any) -> Callable[[], Any] | None:
    """The method by which sb3-contrib asks for the legal actions, on the environment or on any of its wrappers."""
    try:
        return environment.get_wrapper_attr("action_masks")
    except AttributeError:
        return None


class EnvironmentGame(PlainGame):
    """Plays an environment. A subclass makes it, names its actions and turns its observations into facts."""

    actions: Mapping[str, int]  # each option's action
    _environment: Any = None

    def make_environment(self) -> Any:
        raise NotImplementedError

    def observed(self) -> Any:
        """The shared facts, in the schema's order."""
        raise NotImplementedError

    def start(self, seed: int) -> None:
        if self._environment is None:
            self._environment = self.make_environment()
            self._names = list(self.options)
            self._columns = np.arange(len(self._names))
            first_action = int(getattr(self._environment.action_space, "start", 0))
            self._mask_places = np.array([self.actions[name] - first_action for name in self._names])
            self._has_mask_method = mask_method(self._environment) is not None
        self.observation, self.info = self._environment.reset(seed=seed)
        self.terminated = False

    def _mask(self) -> Any:
        if self._has_mask_method:
            return self._environment.get_wrapper_attr("action_masks")()
        return self.info.get("action_mask")

    def write_question(self, facts: Array) -> tuple[list[str], Rows]:
        names, legal = self._names, self._columns
        mask = self._mask()
        if mask is not None:
            legal = np.asarray(mask)[self._mask_places].nonzero()[0]
            if not len(legal):
                raise GameError(f"{self.name}: its action mask leaves no legal action, though it has not ended")
            names = [names[index] for index in legal.tolist()]
        facts[: len(names), NAME_COLUMN] = legal
        facts[: len(names), NAME_COLUMN + 1 :] = self.observed()
        return names, ()

    def question(self) -> Mapping[str, Any]:
        facts = np.zeros((len(self.actions), len(self.schema.facts)))
        names, _ = self.write_question(facts)
        return as_state(self.schema, facts[: len(names)])

    def play(self, option: str) -> tuple[float, bool]:
        self.observation, reward, self.terminated, truncated, self.info = self._environment.step(self.actions[option])
        return reward, self.terminated or truncated

    def was_truncated(self) -> bool:
        return not self.terminated

    def render(self) -> Any:
        return self._environment.render() if self._environment.render_mode == "rgb_array" else None

    def copy(self, seed: int) -> Self:
        twin = copy(self)
        try:
            twin._environment = copy_environment(self._environment, seed)
        except TypeError as error:
            raise CannotCopyError(f"{self.name}: its environment cannot be copied ({error})") from None
        return twin
