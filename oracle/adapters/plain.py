"""Games in plain Python, adapted to the contract that the search and the play loop use."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

from oracle.adapters.copying import fresh_copy
from oracle.contract import Array, Game, GameError, World, as_state
from oracle.jit import streams
from structured_policy import RequestError, shown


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
        if not hasattr(cls, "name"):
            cls.name = cls.__name__.lower()
        if "rule" in vars(cls) and not cls.rule_names:
            cls.rule_names = ("rule",)

    @abstractmethod
    def start(self, seed: int) -> None: ...

    @abstractmethod
    def question(self) -> Mapping[str, Any]:
        """The state of a request: shared facts, and "options" with each legal one's facts."""

    @abstractmethod
    def play(self, option: str) -> tuple[float, bool]:
        """Returns the reward, and whether the game has ended."""

    def copy(self, seed: int) -> Self:
        """An independent copy whose random draws come from `seed`. One written by hand is usually quicker."""
        try:
            return fresh_copy(self, seed, (self.schema, self.settings, self._arguments))
        except TypeError as error:
            raise GameError(f"{self.name}: a deep copy of it fails ({error}); write its copy(seed)") from None

    def report(self) -> Mapping[str, float | None]:
        """The totals so far. "reward", the sum of the rewards, is kept for you."""
        return {}

    def rule(self, state: Mapping[str, Any]) -> str:
        """A hand-written player. If there is one, it plays the search's rollouts."""
        raise NotImplementedError

    def failures(self) -> int:
        """How many lives were lost so far."""
        return 0

    def write_question(self, facts: Array) -> list[str]:
        """Write the question as rows of raw facts, and return the rows' names."""
        names, rows = self.schema.read(self.question())
        facts[: len(rows)] = rows
        return names

    def new_world(self) -> World:
        return PlainWorld(self.changed())


class PlainWorld:
    def __init__(self, game: PlainGame) -> None:
        self.game = game
        self.names: list[str] = []
        self.seed = self.steps = 0
        self.reward, self.last_step, self.over = 0.0, game.max_decisions, False

    def _fault(self, message: object) -> GameError:
        return GameError(f"{self.game.name}, seed {self.seed}, decision {self.steps}: {message}")

    def start(self, seed: int) -> None:
        self.seed, self.steps, self.reward, self.over = seed, 0, 0.0, False
        self.game.start(seed)

    def ended(self) -> bool:
        return self.over or self.steps >= self.last_step

    def ask(self, facts: Array) -> int:
        try:
            self.names = self.game.write_question(facts)
        except RequestError as error:
            if "there are no options" in str(error):
                raise self._fault("there is no legal option; play() must end the game before that") from None
            raise self._fault(f"the question does not fit the declared schema: {error}") from None
        return len(self.names)

    def play(self, option: int) -> float:
        outcome = self.game.play(self.names[option])
        try:
            reward, self.over = float(outcome[0]), bool(outcome[1])
        except (TypeError, ValueError, IndexError):
            reward = math.nan
        if not math.isfinite(reward) or len(outcome) != 2:
            raise self._fault(f"play() must return (a finite reward, whether it has ended), got {shown(outcome)}")
        self.steps += 1
        self.reward += reward
        return reward

    def rule(self, facts: Array, count: int) -> int:
        choice = self.game.rule(as_state(self.game.schema.facts, facts[:count]))
        if choice not in self.names:
            raise self._fault(f"rule() must return one of {shown(self.names)}, got {shown(choice)}")
        return self.names.index(choice)

    def copy_seed(self, stream: int) -> int:
        return streams.derive(streams.derive(self.seed, self.steps), stream)

    def branch(self, twin: "PlainWorld", stream: int, horizon: int, by_rule: bool) -> None:
        vars(twin).update(vars(self), game=self.game.copy(self.copy_seed(stream)), last_step=self.steps + horizon)

    def outlook(self) -> float:
        return 0.0

    def time(self) -> int:
        return self.steps

    def failures(self) -> int:
        return self.game.failures()

    def delay(self, milliseconds: float) -> None:
        """A plain game waits for its player."""

    def report(self, totals: Array) -> None:
        reported = {"reward": self.reward, **self.game.report()}
        if missing := [name for name in self.game.totals if name not in reported]:
            raise self._fault(f"report() must give the declared total {missing[0]!r}")
        totals[:] = [reported[name] for name in self.game.totals]
