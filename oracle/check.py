"""Plays a game a little, and explains how it breaks the contract."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from oracle import seeds
from oracle.adapters.copying import fresh_copy
from oracle.adapters.plain import PlainWorld
from oracle.contract import NAME_COLUMN, Array, Game, GameError, World, as_state
from oracle.games import GameLike, make_game
from oracle.jit import streams
from structured_policy import RequestError, Schema

_SEEDS = seeds.TRAINING[:8]
_DECISIONS = 24  # of each game
_BRANCH_EVERY, _BRANCH_DECISIONS = 4, 8
_BY_LUCK = 5  # so few branches prove nothing
_FAR = 1_000_000  # a horizon that no short trace reaches

Trace = list[tuple[bytes, float, bool]]  # each decision's question, its reward, and whether the game then ended


def _question(game: Game, world: World) -> Array:
    facts = np.zeros((len(game.options), len(game.schema.facts)))
    rows = facts[: world.ask(facts)]
    names = rows[:, NAME_COLUMN].tolist()
    if not names:
        raise GameError("there is no legal option; the game must end before that")
    if len(set(names)) < len(names) or not set(names) <= set(range(len(game.options))):
        raise GameError("the first fact of each row must be the index of a declared option, each at most once")
    try:
        game.schema.read(as_state(game.schema.facts, rows))
    except (RequestError, IndexError) as error:
        raise GameError(f"the question does not fit the declared schema: {error}") from None
    return rows


def _trace(game: Game, world: World, first: int, count: int, before: Callable[[int], object] | None = None) -> Trace:
    """Play decisions `first` onward, with choices that depend only on their numbers."""
    trace: Trace = []
    for number in range(first, first + count):
        if world.ended():
            break
        rows = _question(game, world)
        if before:
            before(number)
        reward = world.play(int(streams.uniform(streams.derive(number, 0)) * len(rows)))
        if not math.isfinite(reward):
            raise GameError(f"a reward is {reward}, and must be finite")
        trace.append((rows.tobytes(), reward, world.ended()))
    return trace


def _game_trace(game: Game, world: World, seed: int, before: Callable[[int], object] | None = None) -> Trace:
    world.start(seed)
    return _trace(game, world, 0, _DECISIONS, before)


def _check_declarations(game: Game) -> None:
    if not isinstance(game.schema, Schema) or game.schema.facts[NAME_COLUMN].source != "name":
        raise GameError("its schema must start with the options' names; make it with oracle.declare")
    if isinstance(game.totals, str) or not game.totals or "seed" in game.totals:
        raise GameError('its totals must be a tuple of names other than "seed", such as ("score",)')
    if not (isinstance(game.horizon, int) and game.horizon >= 1):
        raise GameError("its horizon must be a whole number, 1 or more")


def _check_start(game: Game, seed: int) -> Trace:
    world = game.new_world()
    trace = _game_trace(game, world, seed)
    if not trace:
        raise GameError("the game ends before its first question")
    world.report(totals := np.zeros(len(game.totals)))
    if not math.isfinite(totals[0]):
        raise GameError(f"its first total, {game.totals[0]!r}, is what training maximises, and must be a finite number")
    if _game_trace(game, game.new_world(), seed) != trace:
        raise GameError("two games from one seed differ: start(seed) must seed every random draw")
    if _game_trace(game, world, seed) != trace:
        raise GameError("a game differs when it is started again: start(seed) must reset all of its state")
    return trace


class _Branches:
    """Plays branches beside a game whose true future is known."""

    def __init__(self, game: Game) -> None:
        self.game, self.world, self.twin = game, game.new_world(), game.new_world()
        # Whether a branch met the true future, where that was certain and where chance had a say.
        self.foresaw: dict[str, list[bool]] = {"certain": [], "random": []}

    def check(self, seed: int, truth: Trace) -> None:
        def branch(number: int) -> None:
            if number % _BRANCH_EVERY == 0:
                self._branch(number, truth[number : number + _BRANCH_DECISIONS])

        if _game_trace(self.game, self.world, seed, branch) != truth:
            raise GameError(_SHARES_STATE)

    def _future(self, number: int, count: int, stream: int) -> Trace:
        self.world.branch(self.twin, stream, _FAR, False)
        if isinstance(self.twin, PlainWorld) and not isinstance(self.twin.game, type(self.game)):
            raise GameError("copy() must return the copy")
        return _trace(self.game, self.twin, number, count)

    def _branch(self, number: int, truth: Trace) -> None:
        question = _question(self.game, self.world).tobytes()
        if not truth or question != truth[0][0]:
            raise GameError(_SHARES_STATE)
        future = self._future(number, len(truth), 0)
        if _question(self.game, self.world).tobytes() != question:
            raise GameError(_SHARES_STATE)
        if not future or future[0][0] != question:
            raise GameError("a copy asks another question than the game: copy() must keep all of the state")
        if self._future(number, len(truth), 0) != future:
            raise GameError(
                "two copies from one seed differ: a copy shares state with the game, or its draws are not seeded"
            )
        others = [self._other_future(number, len(truth), stream) == truth for stream in (1, 2)]
        if not any(others):
            self.foresaw["random"].append(future == truth)
        elif all(others) and self._future(number, len(truth), 1) == future:  # a copy may redraw what is hidden
            self.foresaw["certain"].append(future == truth)

    def _other_future(self, number: int, count: int, stream: int) -> Trace:
        """With other random draws. A plain game's own `copy` is what is being checked, so it is not used."""
        self.world.branch(self.twin, stream, _FAR, False)
        if isinstance(self.world, PlainWorld) and isinstance(self.twin, PlainWorld):
            with suppress(Exception):  # it holds something that only its own `copy` can copy
                self.twin.game = fresh_copy(self.world.game, self.world.copy_seed(stream), [self.game.schema])
        return _trace(self.game, self.twin, number, count)

    def conclude(self) -> None:
        certain, random = self.foresaw["certain"], self.foresaw["random"]
        if len(random) > _BY_LUCK and all(random):
            raise GameError("a copy makes the game's own future random draws: copy(seed) must draw anew from its seed")
        if len(certain) > _BY_LUCK and not any(certain):
            raise GameError("a copy plays on differently where nothing is random: copy() must keep all of the state")


_SHARES_STATE = (
    "playing a copy changes the game, so they share state: copy every list, dict and random generator, "
    "and draw from the game's own generator, not a global one"
)


def check_game(game: GameLike, **settings: Any) -> None:
    """Raises `GameError`, with the fault and its mend, unless a few short games keep the contract."""
    game = make_game(game, **settings)
    try:
        _check_declarations(game)
        branches = _Branches(game)
        for seed in _SEEDS:
            branches.check(seed, _check_start(game, seed))
        branches.conclude()
    except GameError as error:
        raise GameError(str(error) if str(error).startswith(game.name) else f"{game.name}: {error}") from None


def check_unless_built_in(game: Game) -> None:
    """A broken copy would make wrong labels without a word. The built-in games are checked by the tests."""
    if not type(game).__module__.startswith("oracle.games."):
        check_game(game)
