"""Plays a game a little, and explains how it breaks the contract."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from oracle import seeds
from oracle.adapters.copying import fresh_copy
from oracle.adapters.plain import PlainWorld
from oracle.contract import Game, World
from oracle.errors import CannotCopyError, GameError, exit_as_error
from oracle.games import GameLike, is_built_in, make_game
from oracle.jit import streams
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question, state_of
from oracle.schema import NAME_COLUMN
from structured_policy import RequestError, Schema

_SEEDS = seeds.TRAINING[:8]
_DECISIONS = 24  # of each game
_BRANCH_EVERY = 4
_BRANCH_DECISIONS = 8
_BY_LUCK = 5  # so few branches prove nothing
_FAR = 1_000_000  # a horizon that no short trace reaches
_FINGERPRINT_GAMES = 2

_SHARES_STATE = (
    "playing a copy changes the game, so they share state: copy every list, dict and random generator, "
    "and draw from the game's own generator, not a global one"
)


class _Step(NamedTuple):
    question: bytes
    reward: float
    ended: bool


Trace = list[_Step]


class _Tracer:
    """Plays a game with choices that depend only on each decision's number, and checks what it asks."""

    def __init__(self, game: Game, deadline: float = math.inf) -> None:
        self.game = game
        self._deadline = deadline
        self._question = new_question(game)

    def question(self, world: World) -> tuple[bytes, int]:
        """The waiting question's content, and its number of options."""
        if time.time() > self._deadline:
            raise TimeoutError
        count = ask(world, self._question)
        if not count:
            raise GameError("there is no legal option; the game must end before that")
        rows = self._question.facts[:count]
        names = set(rows[:, NAME_COLUMN].tolist())
        if self.game.options and (len(names) < count or not names <= set(range(len(self.game.options)))):
            raise GameError("the first fact of each row must be the index of a declared option, each at most once")
        try:
            self.game.schema.read(state_of(self.game, world, self._question, count))
        except (RequestError, IndexError) as error:
            raise GameError(f"the question does not fit the declared schema: {error}") from None
        objects = self._question.objects[: self._question.object_count[0]]
        return rows.tobytes() + objects.tobytes(), count

    def play(self, world: World, first: int, count: int, before: Callable[[int], object] | None = None) -> Trace:
        """Play decisions `first` onward. `before` is called with each one's number."""
        trace: Trace = []
        for number in range(first, first + count):
            if world.ended():
                break
            question, options = self.question(world)
            if before:
                before(number)
            reward = world.play(int(streams.uniform(streams.derive(number, 0)) * options))
            if not math.isfinite(reward):
                raise GameError(f"a reward is {reward}, and must be finite")
            trace.append(_Step(question, reward, world.ended()))
        return trace

    def play_game(self, world: World, seed: int, before: Callable[[int], object] | None = None) -> Trace:
        world.start(seed)
        return self.play(world, 0, _DECISIONS, before)


def _check_declarations(game: Game) -> None:
    if not isinstance(game.schema, Schema):
        raise GameError("its schema must be a Schema; make it with oracle.declare")
    if not game.options and (game.compiled or any(fact.source == "name" for fact in game.schema.facts)):
        raise GameError("its schema must start with the options' names; make it with oracle.declare")
    if isinstance(game.totals, str) or not game.totals or "seed" in game.totals:
        raise GameError('its totals must be a tuple of names other than "seed", such as ("score",)')
    if not (isinstance(game.horizon, int) and game.horizon >= 1):
        raise GameError("its horizon must be a whole number, 1 or more")


def _check_start(tracer: _Tracer, seed: int) -> Trace:
    game = tracer.game
    world = new_world(game)
    trace = tracer.play_game(world, seed)
    if not trace:
        raise GameError("the game ends before its first question")
    totals = np.zeros(len(game.totals))
    world.report(totals)
    if not math.isfinite(totals[0]):
        raise GameError(f"its first total, {game.totals[0]!r}, is what training maximises, and must be a finite number")
    if tracer.play_game(new_world(game), seed) != trace:
        raise GameError("two games from one seed differ: start(seed) must seed every random draw")
    if tracer.play_game(world, seed) != trace:
        raise GameError("a game differs when it is started again: start(seed) must reset all of its state")
    return trace


class _CopyCheck:
    """Plays branches beside a game whose true future is known."""

    def __init__(self, tracer: _Tracer) -> None:
        self._tracer = tracer
        self._world = new_world(tracer.game)
        self._twin = new_world(tracer.game)
        # Whether each branch met the true future, where that was certain and where chance had a say.
        self._matched_certain: list[bool] = []
        self._matched_random: list[bool] = []

    def check(self, seed: int, truth: Trace) -> None:
        def branch(number: int) -> None:
            if number % _BRANCH_EVERY == 0:
                self._branch(number, truth[number : number + _BRANCH_DECISIONS])

        if self._tracer.play_game(self._world, seed, branch) != truth:
            raise GameError(_SHARES_STATE)

    def _future(self, number: int, count: int, stream: int) -> Trace:
        self._world.branch(self._twin, stream, _FAR)
        if isinstance(self._twin, PlainWorld) and not isinstance(self._twin.game, type(self._tracer.game)):
            raise GameError("copy() must return the copy")
        return self._tracer.play(self._twin, number, count)

    def _other_future(self, number: int, count: int, stream: int) -> Trace:
        """With other random draws. A plain game's own `copy` is what is being checked, so it is not used."""
        world, twin = self._world, self._twin
        world.branch(twin, stream, _FAR)
        if isinstance(world, PlainWorld) and isinstance(twin, PlainWorld):
            with suppress(Exception):  # it holds something that only its own `copy` can copy
                twin.game = fresh_copy(world.game, world.copy_seed(stream), [world.game.schema])
        return self._tracer.play(twin, number, count)

    def _branch(self, number: int, truth: Trace) -> None:
        question, _ = self._tracer.question(self._world)
        if not truth or question != truth[0].question:
            raise GameError(_SHARES_STATE)
        future = self._future(number, len(truth), 0)
        if self._tracer.question(self._world)[0] != question:
            raise GameError(_SHARES_STATE)
        if not future or future[0].question != question:
            raise GameError("a copy asks another question than the game: copy() must keep all of the state")
        if self._future(number, len(truth), 0) != future:
            raise GameError(
                "two copies from one seed differ: a copy shares state with the game, or its draws are not seeded"
            )
        others = [self._other_future(number, len(truth), stream) == truth for stream in (1, 2)]
        if not any(others):
            self._matched_random.append(future == truth)
        elif all(others) and self._future(number, len(truth), 1) == future:  # a copy may redraw what is hidden
            self._matched_certain.append(future == truth)

    def conclude(self) -> None:
        if len(self._matched_random) > _BY_LUCK and all(self._matched_random):
            raise GameError("a copy makes the game's own future random draws: copy(seed) must draw anew from its seed")
        if len(self._matched_certain) > _BY_LUCK and not any(self._matched_certain):
            raise GameError("a copy plays on differently where nothing is random: copy() must keep all of the state")


def copy_fault(game: Game) -> str | None:
    """Why the game cannot be copied at all, and so cannot be searched. None if it can."""
    if game.compiled:
        return None
    world = game.new_world()
    try:
        with exit_as_error(game.name):
            world.start(_SEEDS[0])
            if not world.ended():
                ask(world, new_question(game))  # asking may open something, such as a surface to draw on
            world.branch(game.new_world(), 0, 1)
    except CannotCopyError as error:
        return str(error)
    return None


def check_contract(game: Game, *, copies: bool, deadline: float = math.inf) -> None:
    """A game that is too slow to be checked whole by `deadline` is checked as far as that allows."""
    try:
        _check_declarations(game)
        tracer = _Tracer(game, deadline)
        copy_check = _CopyCheck(tracer)
        with exit_as_error(game.name), suppress(TimeoutError):
            for seed in _SEEDS:
                truth = _check_start(tracer, seed)
                if copies:
                    copy_check.check(seed, truth)
        copy_check.conclude()
    except GameError as error:
        raise type(error)(str(error) if str(error).startswith(game.name) else f"{game.name}: {error}") from None


def check_game(game: GameLike, **settings: Any) -> None:
    """Raises `GameError`, with the fault and its fix, unless a few short games keep the contract."""
    game = make_game(game, **settings)
    _check_declarations(game)
    check_contract(game, copies=copy_fault(game) is None)


def fingerprint(game: Game) -> str:
    """A hash of how the game's first decisions go. It changes with the rules, wherever those are kept."""
    tracer = _Tracer(game)
    digest = hashlib.sha256()
    with exit_as_error(game.name):
        for seed in _SEEDS[:_FINGERPRINT_GAMES]:
            for step in tracer.play_game(new_world(game), seed):
                # Rounded, since another machine's last bits may differ.
                digest.update(np.array([*np.frombuffer(step.question), step.reward, step.ended], np.float32).tobytes())
    return digest.hexdigest()


def check_for_search(game: Game, deadline: float = math.inf) -> None:
    """A broken copy would make wrong labels without a word. The built-in games are checked by the tests."""
    if not is_built_in(game):
        check_contract(game, copies=True, deadline=deadline)
