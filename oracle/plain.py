"""Games in plain Python, adapted to the contract that the search and the play loop use."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

from oracle import streams
from oracle.contract import Array, Game, World, as_state
from structured_policy import located


class PlainGame(Game):
    """Subclass this, and declare `name`, `schema`, `totals` and `horizon` (in decisions)."""

    rule_names = ()

    @abstractmethod
    def start(self, seed: int) -> None: ...

    @abstractmethod
    def question(self) -> Mapping[str, Any]:
        """The state of a request: shared facts, and "options" with each legal one's facts."""

    @abstractmethod
    def play(self, option: str) -> tuple[float, bool]:
        """Returns the reward, and whether the game has ended."""

    @abstractmethod
    def copy(self, seed: int) -> Self:
        """An independent copy whose random draws come from `seed`."""

    @abstractmethod
    def report(self) -> Mapping[str, float]:
        """The totals so far."""

    def rule(self, state: Mapping[str, Any]) -> str:
        """A hand-written player. Set `rule_names = ("rule",)` to offer it."""
        raise NotImplementedError

    def failures(self) -> int:
        """How many lives were lost so far."""
        return 0

    def new_world(self) -> World:
        return _PlainWorld(self.changed())


class _PlainWorld:
    def __init__(self, game: PlainGame) -> None:
        self.game = game
        self.names: list[str] = []
        self.seed = self.steps = 0
        self.last_step: int | None = None
        self.over = False

    def start(self, seed: int) -> None:
        self.seed, self.steps, self.last_step, self.over = seed, 0, None, False
        self.game.start(seed)

    def ended(self) -> bool:
        return self.over or self.steps == self.last_step

    def ask(self, facts: Array) -> int:
        with located(f"{self.game.name}, seed {self.seed}, decision {self.steps}"):
            self.names, rows = self.game.schema.read(self.game.question())
        facts[: len(rows)] = rows
        return len(rows)

    def play(self, option: int) -> float:
        reward, self.over = self.game.play(self.names[option])
        self.steps += 1
        return reward

    def rule(self, facts: Array, count: int) -> int:
        return self.names.index(self.game.rule(as_state(self.game.schema.facts, facts[:count])))

    def branch(self, twin: "_PlainWorld", stream: int, horizon: int, by_rule: bool) -> None:
        twin.game = self.game.copy(streams.derive(streams.derive(self.seed, self.steps), stream))
        twin.names, twin.seed, twin.steps, twin.over = self.names, self.seed, self.steps, self.over
        twin.last_step = self.steps + horizon

    def outlook(self) -> float:
        return 0.0

    def time(self) -> int:
        return self.steps

    def failures(self) -> int:
        return self.game.failures()

    def delay(self, milliseconds: float) -> None:
        """A plain game waits for its player."""

    def report(self, totals: Array) -> None:
        reported = self.game.report()
        totals[:] = [reported[name] for name in self.game.totals]
