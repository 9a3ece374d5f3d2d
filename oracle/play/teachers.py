"""Any function as the teacher, in place of the search."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, Self

from oracle.adapters.plain import PlainGame
from oracle.contract import Array, Game, GameError, World, as_state
from oracle.importing import find_attribute
from structured_policy import Decision, fold, shown

TeacherFunction = Callable[..., Any]


class TaughtGame(Game):
    """A game in which the search's value of an option is whatever the function says.

    The function takes a request's state and, if it has a second parameter, a copy of the plain game
    with fresh random draws. It returns an option's name, or each option's value by name.
    """

    def __init__(self, game: Game, teacher: str | TeacherFunction) -> None:
        self.game, self.function = game, find_attribute(teacher) if isinstance(teacher, str) else teacher
        if not callable(self.function):
            raise GameError(f"--teacher: {shown(teacher)} is not a function")
        parameters = inspect.signature(self.function).parameters.values()
        needed = [each for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]
        self.wants_game = len(needed) == 2
        if len(needed) > 2 or (self.wants_game and not isinstance(game, PlainGame)):
            raise GameError("--teacher: the function must take (state) or, for a plain Python game, (state, game)")
        for name in ("name", "settings", "schema", "totals", "horizon", "rule_names", "variety"):
            setattr(self, name, getattr(game, name))

    def changed(self, **settings: Any) -> Self:
        return type(self)(self.game.changed(**settings), self.function)

    def film(self, seed: int, choices: Any) -> Any:
        return self.game.film(seed, choices)

    def new_world(self) -> World:
        return _TaughtWorld(self)


def _values(answer: Any, names: list[str]) -> list[float]:
    given = answer.probabilities if isinstance(answer, Decision) else answer
    keys = [fold(name) for name in names]
    if not isinstance(given, Mapping) and fold(str(given)) in keys:
        return [float(key == fold(str(given))) for key in keys]
    try:
        by_name = {fold(str(name)): float(value) for name, value in given.items()}
        if all(math.isfinite(by_name[key]) for key in keys):
            return [by_name[key] for key in keys]
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise GameError(f"the teacher must return one of {shown(names)}, or a finite value for each; got {shown(answer)}")


class _TaughtWorld:
    """Its branches are not games: one pays the teacher's value of the option that is played, and ends."""

    def __init__(self, game: TaughtGame) -> None:
        self._game, self._world = game, game.game.new_world()
        self._values: list[float] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)

    def ask(self, facts: Array) -> int:
        count = self._world.ask(facts)
        self._rows, self._values = facts[:count], None
        return count

    def branch(self, twin: "_TaughtWorld", stream: int, horizon: int, by_rule: bool) -> None:
        if self._values is None:
            state = as_state(self._game.schema.facts, self._rows)
            names, more = list(state["options"]), [self.game.copy(self.copy_seed(0))] if self._game.wants_game else []
            self._values = _values(self._game.function(state, *more), names)
        twin._world = _Verdict(self._values)  # type: ignore[assignment]


class _Verdict:
    def __init__(self, values: list[float]) -> None:
        self.play = values.__getitem__

    def ended(self) -> bool:
        return True

    def failures(self) -> int:
        return 0

    def outlook(self) -> float:
        return 0.0
