"""Games in plain Python, adapted to the contract that the search and the play loop use."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from oracle.adapters.copying import fresh_copy
from oracle.contract import Game, Picture, Rewind, World
from oracle.errors import CannotCopyError, GameError
from oracle.jit import streams
from oracle.schema import Array, as_state
from structured_policy import NoOptionsError, RequestError, shown

Rows = Any  # an array (objects, object facts), or else empty


class PlainGame(Game):
    """Subclass this: declare `schema`, and write `start`, `question` and `play`. The rest is optional."""

    rule_names: tuple[str, ...] = ()
    totals: tuple[str, ...] = ("reward",)
    horizon = 20  # in decisions
    max_decisions: float = 10_000  # a game ends here at the latest, since a good player may never lose

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Each game that is played is made anew, so what the constructor was given is kept."""
        game = super().__new__(cls)
        game._arguments = arguments, keywords
        return game

    def changed(self, **settings: Any) -> Self:
        arguments, keywords = self._arguments
        return type(self)(*arguments, **{**keywords, **self.settings, **settings})

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()
        if "rule" in vars(cls) and not cls.rule_names:
            cls.rule_names = ("rule",)

    @abstractmethod
    def start(self, seed: int) -> None: ...

    @abstractmethod
    def question(self) -> Mapping[str, Any]:
        """The state of a request: shared facts, perhaps "objects", and "options" with each legal one's facts."""

    @abstractmethod
    def play(self, option: str) -> tuple[float, bool]:
        """Returns the reward, and whether the game has ended."""

    def copy(self, seed: int) -> Self:
        """An independent copy whose random draws come from `seed`. One written by hand is usually quicker."""
        try:
            return fresh_copy(self, seed, (self.schema, self.settings, self._arguments))
        except TypeError as error:
            raise CannotCopyError(f"{self.name}: a deep copy of it fails ({error}); write its copy(seed)") from None

    def bookmark(self) -> Rewind | None:
        """A function that puts the game back exactly as it is now. Without one, `ppo` replays a game to go back."""
        return None

    def report(self) -> Mapping[str, float | None]:
        """The totals so far. "reward", the sum of the rewards, is kept for you."""
        return {}

    def rule(self, state: Mapping[str, Any]) -> str:
        """A hand-written player. If there is one, it plays the search's rollouts."""
        raise NotImplementedError

    def failures(self) -> int:
        """How many lives were lost so far."""
        return 0

    def was_truncated(self) -> bool:
        """Whether `play` ended the game only because of a cap on its length that the player does not see."""
        return False

    def render(self) -> Any:
        """The present picture: RGB bytes of shape (height, width, 3)."""
        return None

    def write_question(self, facts: Array) -> tuple[list[str], Rows]:
        """Write the options as rows of raw facts. Returns their names, and the objects' rows."""
        question = self.schema.read(self.question())
        facts[: len(question.rows)] = question.rows
        return question.names, question.objects

    def new_world(self) -> World:
        return PlainWorld(self.changed())

    def latest_frames(self, world: Any) -> Sequence[Picture] | None:
        drawn = world.game.render()
        return None if drawn is None or isinstance(drawn, str) else [world.as_picture(drawn)]

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture] | None:
        return PlainWorld(self.changed()).pictures(seed, choices)


class PlainWorld:
    def __init__(self, game: PlainGame) -> None:
        self.game = game
        self.names: list[str] = []  # of the last question's options
        self._objects: Rows = ()
        self._seed = 0
        self._steps = 0
        self._last_step = game.max_decisions
        self._reward = 0.0
        self._over = False

    def _error(self, message: object) -> GameError:
        return GameError(f"{self.game.name}, seed {self._seed}, decision {self._steps}: {message}")

    def start(self, seed: int) -> None:
        self._seed = seed
        self._steps = 0
        self._reward = 0.0
        self._over = False
        self.game.start(seed)

    def ended(self) -> bool:
        return self._over or self._steps >= self._last_step

    def truncated(self) -> bool:
        return bool(self.game.was_truncated()) if self._over else self._steps >= self._last_step

    def ask(self, facts: Array) -> int:
        try:
            self.names, self._objects = self.game.write_question(facts)
        except NoOptionsError:
            raise self._error("there is no legal option; play() must end the game before that") from None
        except RequestError as error:
            raise self._error(f"the question does not fit the declared schema: {error}") from None
        return len(self.names)

    def see(self, objects: Array) -> int:
        if len(self._objects):
            objects[: len(self._objects)] = self._objects
        return len(self._objects)

    def play(self, option: int) -> float:
        outcome = self.game.play(self.names[option])
        try:
            reward, over = outcome
            reward = float(reward)
            self._over = bool(over)
        except (TypeError, ValueError):
            reward = math.nan
        if not math.isfinite(reward):
            raise self._error(f"play() must return (a finite reward, whether it has ended), got {shown(outcome)}")
        self._steps += 1
        self._reward += reward
        return reward

    def rule(self, facts: Array, count: int) -> int:
        state = as_state(self.game.schema, facts[:count], self.names, np.array(self._objects, float))
        choice = self.game.rule(state)
        if choice not in self.names:
            raise self._error(f"rule() must return one of {shown(self.names)}, got {shown(choice)}")
        return self.names.index(choice)

    def copy_seed(self, stream: int) -> int:
        return streams.derive(streams.derive(self._seed, self._steps), stream)

    def branch(self, twin: "PlainWorld", stream: int, horizon: int) -> None:
        vars(twin).update(vars(self))
        twin.game = self.game.copy(self.copy_seed(stream))
        twin._last_step = self._steps + horizon

    def bookmark(self) -> Rewind | None:
        rewind_game = self.game.bookmark()
        if rewind_game is None:
            return None
        memory = dict(vars(self))

        def rewind() -> None:
            rewind_game()
            vars(self).update(memory)

        return rewind

    def outlook(self) -> float:
        return 0.0

    def time(self) -> int:
        return self._steps

    def failures(self) -> int:
        return int(self.game.failures())

    def report(self, totals: Array) -> None:
        reported = {"reward": self._reward, **self.game.report()}
        if missing := [name for name in self.game.totals if name not in reported]:
            raise self._error(f"report() must give the declared total {missing[0]!r}")
        totals[:] = [reported[name] for name in self.game.totals]

    def as_picture(self, drawn: Any) -> Picture:
        picture = np.array(drawn)
        if picture.dtype.kind not in "iu" or picture.ndim != 3 or picture.shape[2] != 3 or picture.size == 0:
            found = f"{picture.dtype} of shape {picture.shape}"
            raise self._error(f"render() must return RGB bytes of shape (height, width, 3), got {found}")
        if picture.min() < 0 or picture.max() > 255:
            raise self._error("render() must return numbers from 0 to 255")
        return picture.astype(np.uint8)

    def pictures(self, seed: int, choices: Sequence[int]) -> Iterator[Picture] | None:
        self.start(seed)
        first = self.game.render()
        if first is None or isinstance(first, str):  # a method of that name may well draw text
            return None

        def replayed() -> Iterator[Picture]:
            yield self.as_picture(first)
            facts = np.zeros((self.game.option_limit, len(self.game.schema.facts)))
            for choice in choices:
                self.ask(facts)
                self.play(choice)
                yield self.as_picture(self.game.render())

        return replayed()
