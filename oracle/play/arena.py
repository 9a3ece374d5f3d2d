"""Plays whole games: owns the storage that the play loop works in."""

import math
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Game, World
from oracle.errors import GameError, exit_as_error
from oracle.jit import streams
from oracle.jit.compiler import entry
from oracle.play.defaults import complete
from oracle.play.log import Kept, empty_out, keep, new_log
from oracle.play.loop import Chances, play_on
from oracle.play.players import PlayerSpec, make_player
from oracle.play.question import ask, new_question
from oracle.play.search import Search, SearchSettings, make_search, new_twin
from oracle.play.teachers import Teacher
from oracle.schema import Array

_LOG_CAPACITY = 256
_COMPILED_STEPS = 20_000  # between two looks at the clock and at Ctrl-C, which compiled code cannot see
_INTERPRETED_STEPS = 8
_CHANCES_PURPOSE = 1
_ROLLOUT_PURPOSE = 2

TeacherSpec = SearchSettings | Teacher

_thread = threading.local()


def stop_when(cancelled: threading.Event) -> None:
    """This thread's games stop once the event is set. Python would otherwise wait for them before it exits."""
    _thread.cancelled = cancelled


class Sampling(NamedTuple):
    """Which of a game's decisions to keep, and when to leave the game."""

    rate: float = 0.0  # the share of decisions kept
    labelled: bool = False  # whether the teacher values them
    slips: float = 0.0  # the share of answers replaced by a random one
    most: int = sys.maxsize  # kept decisions; so an endless game cannot fill the memory
    deadline: float = math.inf  # as `time.time()`, which other processes share


class Played(NamedTuple):
    totals: Array
    kept: Kept
    decisions: int  # that were made, kept or not
    out_of_time: bool  # whether the deadline cut the game short


def new_world(game: Game) -> World:
    """With every method of the contract."""
    world = game.new_world()
    if game.compiled:
        complete(type(world))
    return world


class Arena:
    """One player at one game. Use it from one thread at a time."""

    def __init__(
        self, game: Game, player: PlayerSpec, teacher: TeacherSpec = SearchSettings(), sampling: Sampling = Sampling()
    ) -> None:
        """A teacher that is the player also gives the labels."""
        self.game = game
        self.world = new_world(game)
        self.player = make_player(game, player)
        self._sampling = sampling
        self._question = new_question(game)
        self._values = np.zeros(game.option_limit)
        self._chances = Chances(float(sampling.rate), sampling.labelled, float(sampling.slips), np.zeros(1, np.int64))
        self._log = new_log(game, min(_LOG_CAPACITY, sampling.most) if sampling.rate else 1)
        teacher = player if isinstance(player, Teacher) else teacher
        self._teacher: Search | Teacher = teacher if isinstance(teacher, Teacher) else make_search(game, teacher)
        if game.compiled and isinstance(self._teacher, Search):
            self._play_on = entry(play_on, type(self.world))
            self._steps = _COMPILED_STEPS
        else:
            self._play_on = play_on
            # A teacher may be slow, and names that are not declared are read after each decision.
            slow = sampling.labelled or player == "oracle" or isinstance(player, Teacher)
            self._steps = 1 if slow or not game.options else _INTERPRETED_STEPS

    def _ask_teacher(self, world: Any, count: int, values: Array) -> int:
        assert isinstance(self._teacher, Teacher)
        advice = self._teacher.consult(self.game, world, self._question, count)
        values[:count] = advice.values
        return advice.row

    def start(self, seed: int) -> None:
        if self.game.variety:
            variant = self.game.variant(seed)
            self.world = variant.new_world()
            if isinstance(self._teacher, Search):
                self._teacher = self._teacher._replace(twin=new_twin(variant, self._teacher.player))
        self.world.start(seed)
        self.player.stream[0] = seed
        self._chances.stream[0] = streams.derive(seed, _CHANCES_PURPOSE)
        if isinstance(self._teacher, Search):
            self._teacher.player.stream[0] = streams.derive(seed, _ROLLOUT_PURPOSE)

    def replay(self, seed: int, choices: Sequence[int]) -> None:
        """Start a game, and play these rows in it."""
        self.start(seed)
        for choice in choices:
            if self.world.ended() or choice >= ask(self.world, self._question):
                raise GameError(f"{self.game.name}: two games from one seed differ; start(seed) must seed every draw")
            self.world.play(choice)

    def play_on(self, most_kept: int) -> Played:
        """Go on until the game ends, so many more decisions are kept, or the deadline passes."""
        teacher = self._teacher if isinstance(self._teacher, Search) else self._ask_teacher
        storage = (self.player, teacher, self._question, self._values, self._chances, self._log)
        parts: list[Kept] = []
        names: list[str] = []
        decisions = 0
        out_of_time = False
        while most_kept > 0 and not self.world.ended():
            if hasattr(_thread, "cancelled") and _thread.cancelled.is_set():
                raise CancelledError
            out_of_time = time.time() > self._sampling.deadline
            if out_of_time:
                break
            made, kept, has_room = self._play_on(self.world, *storage, self._steps, most_kept)
            decisions += made
            most_kept -= kept
            if kept and self._steps == 1:
                names += self._undeclared_names()
            if not has_room:
                parts.append(empty_out(self._log, names))
                names = []
        parts.append(empty_out(self._log, names))
        return Played(self.totals(), Kept.join(parts), decisions, out_of_time)

    def play(self, seed: int) -> Played:
        with exit_as_error(self.game.name):
            self.start(seed)
            return self.play_on(self._sampling.most)

    def waiting_question(self) -> Kept:
        """The question that the world would ask next, as one decision that was not played."""
        count = ask(self.world, self._question)
        keep(self._log, self._question, count, self._values, 0, self.world.time(), False, 0.0, 0.0)
        return empty_out(self._log, self._undeclared_names())

    def _undeclared_names(self) -> list[str]:
        return [] if self.game.options else self.world.names  # type: ignore[attr-defined]

    def totals(self) -> Array:
        totals = np.zeros(len(self.game.totals))
        self.world.report(totals)
        return totals
