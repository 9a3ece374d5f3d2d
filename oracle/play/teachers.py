"""Teachers other than the search. A teacher values the options of a decision."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from oracle.adapters.plain import PlainGame
from oracle.contract import Game
from oracle.errors import GameError
from oracle.jit.native import native
from oracle.jit.scorer import make_scorer, score
from oracle.play.question import Question, state_of
from structured_policy import Decision, Policy, fold, shown

_score = native(score)


class Advice(NamedTuple):
    row: int  # the option that the teacher would play
    values: list[float]  # by row


class Teacher(ABC):
    kind: ClassVar[str]  # what cards and data sets call it
    gives_probabilities: ClassVar[bool] = False  # its values otherwise have a scale of their own

    @abstractmethod
    def consult(self, game: Game, world: Any, question: Question, count: int) -> Advice:
        """On the question that a world is waiting on."""


class StateTeacher(Teacher):
    """One that reads a request's state."""

    @abstractmethod
    def advise(self, state: Mapping[str, Any], world: Any) -> Advice: ...

    def consult(self, game: Game, world: Any, question: Question, count: int) -> Advice:
        return self.advise(state_of(game, world, question, count), world)


class FunctionTeacher(StateTeacher):
    """The function takes a request's state and, if it has a second parameter, a copy of the plain game.

    It returns an option's name, or each option's value by name.
    """

    kind = "function"

    def __init__(self, function: Callable[..., Any], game: Game) -> None:
        if not callable(function):
            raise GameError(f"--teacher: {shown(function)} is not a function")
        parameters = inspect.signature(function).parameters.values()
        needed = [each for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]
        self.function = function
        self._takes_game = len(needed) == 2
        if len(needed) > 2 or (self._takes_game and not isinstance(game, PlainGame)):
            raise GameError("--teacher: the function must take (state) or, for a plain Python game, (state, game)")

    def advise(self, state: Mapping[str, Any], world: Any) -> Advice:
        names = list(state["options"])
        answer = self.function(state, world.game.copy(world.copy_seed(0))) if self._takes_game else self.function(state)
        values = _values(answer, names)
        return Advice(values.index(max(values)), values)


class ModelTeacher(FunctionTeacher):
    """A model that reads a game's own facts, even where its student sees only the screen."""

    kind = "model"
    gives_probabilities = True

    def __init__(self, policy: Policy, game: Game) -> None:
        """`game` is the one that gives those facts."""
        super().__init__(policy.decide, game)
        self.policy = policy
        self._scorer = make_scorer(policy, game.schema.facts, game.option_limit, game.schema.object_facts)

    def consult(self, game: Game, world: Any, question: Question, count: int) -> Advice:
        """Straight from the arrays, since writing and reading a request would take longer than the game does."""
        own = world.own_question if game.sees_screen else question
        _score(self._scorer, own.facts, count, own.objects, int(own.object_count[0]))
        scores = self._scorer.scores[:count].astype(float)
        weights = np.exp(scores - scores.max())
        return Advice(int(scores.argmax()), (weights / weights.sum()).tolist())


class RuleTeacher(Teacher):
    """The game's hand-written rule."""

    kind = "rule"
    gives_probabilities = True

    def __init__(self, game: Game) -> None:
        if not game.rule_names:
            raise GameError(f"{game.name} has no rule to learn from; leave that teacher out")

    def consult(self, game: Game, world: Any, question: Question, count: int) -> Advice:
        row = int(world.rule(question.facts, count))
        return Advice(row, [float(each == row) for each in range(count)])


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
