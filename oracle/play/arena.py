"""Plays whole games: owns the storage that the play loop works in."""

import math
import threading
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Array, Game, GameError
from oracle.jit import streams
from oracle.jit.compiler import entry
from oracle.jit.scorer import make_scorer
from oracle.play.loop import NOTE, Log, play_on
from oracle.play.players import Kind, Player
from oracle.play.search import Search
from structured_policy import Policy

_LOG_CAPACITY = 256
_STEPS_BETWEEN_SIGNALS = 20_000  # compiled code cannot see Ctrl-C
_LOG_PURPOSE, _ROLLOUT_PURPOSE = 1, 2

PlayerSpec = str | Policy

_thread = threading.local()


def give_up_when(unwanted: threading.Event) -> None:
    """This thread's games stop once the event is set. Python would otherwise wait for them before it exits."""
    _thread.unwanted = unwanted


class Teacher(NamedTuple):
    """How the search is set up. What is None comes from the game."""

    player: PlayerSpec | None = None
    horizon: int | None = None
    failure_cost: float | None = None
    rollouts: int = 1


class Sampling(NamedTuple):
    """Which of a game's decisions to keep; see `Log`."""

    rate: float = 0.0
    labelled: bool = False
    slips: float = 0.0
    most: float = math.inf  # the game is left once so many are kept, so that an endless one cannot fill the memory


class Played(NamedTuple):
    """A game's totals and the decisions kept from it. Rows past a decision's count mean nothing."""

    totals: Array
    notes: NDArray[np.void]  # (decisions,) of NOTE
    facts: Array  # (decisions, options, facts)
    values: Array  # (decisions, options)


def player_kinds(game: Game) -> dict[str, Kind]:
    rules = dict.fromkeys(game.rule_names, Kind.RULE)
    return {"first": Kind.FIRST, "random": Kind.RANDOM, **rules, "oracle": Kind.SEARCH}


def _make_player(game: Game, who: PlayerSpec) -> Player:
    policy = who if isinstance(who, Policy) else None
    if isinstance(who, str) and who not in player_kinds(game):
        raise GameError(f"{game.name} has no player {who!r}; it has: {', '.join(player_kinds(game))}")
    kind = player_kinds(game)[who] if isinstance(who, str) else Kind.MODEL
    return Player(int(kind), make_scorer(policy, game.schema.facts, len(game.options)), np.zeros(1, np.int64))


class Arena:
    """One player at one game. Use it from one thread at a time."""

    def __init__(
        self, game: Game, who: PlayerSpec, teacher: Teacher = Teacher(), sampling: Sampling = Sampling()
    ) -> None:
        self.game, self.world, self._most = game, game.new_world(), sampling.most
        self.player = _make_player(game, who)
        shape = (len(game.options), len(game.schema.facts))
        self.facts = np.zeros(shape)
        self.search = Search(
            game.new_world(),
            _make_player(game, teacher.player or ("rule" if game.rule_names else "random")),
            int(teacher.horizon or game.horizon),
            float(game.failure_cost if teacher.failure_cost is None else teacher.failure_cost),
            int(teacher.rollouts),
            np.zeros(shape),
            np.zeros(shape[0]),
        )
        capacity = int(min(_LOG_CAPACITY, sampling.most)) if sampling.rate else 1
        self.log = Log(
            float(sampling.rate),
            sampling.labelled,
            float(sampling.slips),
            np.zeros(1, np.int64),
            np.zeros(capacity, NOTE),
            np.zeros((capacity, *shape)),
            np.zeros((capacity, shape[0])),
        )
        self._play_on = entry(play_on, type(self.world)) if game.compiled else play_on

    def play(self, seed: int) -> Played:
        if self.game.variety:
            variant = self.game.variant(seed)
            self.world, self.search = variant.new_world(), self.search._replace(twin=variant.new_world())
        self.world.start(seed)
        self.player.stream[0] = seed
        self.log.stream[0] = streams.derive(seed, _LOG_PURPOSE)
        self.search.player.stream[0] = streams.derive(seed, _ROLLOUT_PURPOSE)
        parts: list[list[Any]] = []
        total = 0
        while not parts or not (self.world.ended() or total >= self._most):
            if hasattr(_thread, "unwanted") and _thread.unwanted.is_set():
                raise CancelledError
            kept = self._play_on(self.world, self.player, self.search, self.facts, self.log, _STEPS_BETWEEN_SIGNALS)
            total += kept
            parts.append([array[:kept].copy() for array in (self.log.notes, self.log.facts, self.log.values)])
        return Played(self.totals(), *(parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))))

    def totals(self) -> Array:
        totals = np.zeros(len(self.game.totals))
        self.world.report(totals)
        return totals
