"""The games that PPO plays: many side by side, each going on from one batch to the next.

A game in progress is known by its seed and the choices made so far. A worker keeps the worlds that it has played, and
any other worker can rebuild one by replaying it. So a run can stop, resume or lose a worker without any copy of a game.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game, Rewind, World, bookmark
from oracle.errors import GameError
from oracle.jit import streams
from oracle.play.arena import Arena, Played, Sampling, new_world
from oracle.play.log import Kept
from oracle.play.players import Sampled
from structured_policy import Policy

_SAMPLING_PURPOSE = 3
_BOOKMARK_EVERY = 32  # decisions
_FARTHEST_BACK = 4  # bookmarks, in one retry
_BOOKMARKS = 32  # that are kept, since one retry may follow another

Bookmarks = dict[int, Rewind | None]  # by the number of decisions played


class After(IntEnum):
    """What follows a decision."""

    NEXT = 0  # the next decision in the rollout
    NOTHING = 1  # the game has terminated
    UNPLAYED = 2  # a question that was not played, because the game or the batch was cut there


class GameSoFar(NamedTuple):
    seed: int
    choices: NDArray[np.int16]


class Order(NamedTuple):
    """Play so many decisions in one slot, which holds one game at a time."""

    slot: int
    game: GameSoFar | None
    new_seeds: range  # for the games that it begins
    decisions: int
    retry: float = 0.0  # the chance that a lost life sends the game back to a little before it


class Rollout(NamedTuple):
    kept: Kept
    after: NDArray[np.int8]  # (decisions,) of After
    unplayed: list[Kept]  # one question for each UNPLAYED, in order
    scores: list[float]  # of the games that ended
    game: GameSoFar | None  # the one that is still in progress


class _HeldWorld(NamedTuple):
    run: str
    world: World
    game: GameSoFar | None
    bookmarks: Bookmarks


_held: dict[int, _HeldWorld] = {}


def _is_same(one: GameSoFar | None, other: GameSoFar) -> bool:
    return one is not None and one.seed == other.seed and np.array_equal(one.choices, other.choices)


def _take_up(arena: Arena, run: str, order: Order) -> Bookmarks:
    """Give the arena the slot's world, at the place where the order's game stands."""
    held = _held.pop(order.slot, None)
    held = held if held and held.run == run else None
    arena.world = held.world if held else new_world(arena.game)
    if order.game is not None:
        if held and _is_same(held.game, order.game):
            return held.bookmarks
        arena.replay(order.game.seed, order.game.choices.tolist())
    return {}


def _unplayed_question(arena: Arena) -> Kept | None:
    if arena.world.ended() and not arena.world.truncated():
        return None
    try:
        return arena.waiting_question()
    except GameError:
        if arena.world.ended():  # it was cut just where it had no legal option
            return None
        raise


class _Slot:
    """Plays one order."""

    def __init__(self, arena: Arena, run: str, order: Order) -> None:
        self._arena = arena
        self._run = run
        self._order = order
        self._bookmarks = _take_up(arena, run, order)
        self._rng = np.random.default_rng(order.new_seeds.start)
        self._parts: list[Kept] = []
        self._after: list[After] = []
        self._unplayed: list[Kept] = []

    def _play_on(self, game: GameSoFar, most: int) -> Played:
        """With retries, it stops at each place that one may go back to."""
        arena = self._arena
        place = len(game.choices)
        stream = streams.derive(streams.derive(game.seed, _SAMPLING_PURPOSE), place)
        if self._order.retry:
            if place % _BOOKMARK_EVERY == 0:
                self._bookmarks[place] = bookmark(arena.world)
                self._bookmarks.pop(place - _BOOKMARKS * _BOOKMARK_EVERY, None)
            most = min(most, _BOOKMARK_EVERY - place % _BOOKMARK_EVERY)
            stream = int(self._rng.integers(streams.MASK))  # so that a second try differs from the first
        arena.player.stream[0] = stream
        played = arena.play_on(most)
        self._parts.append(played.kept)
        self._after += [After.NEXT] * played.decisions
        return played

    def _cut(self) -> None:
        """The next decision in the rollout does not follow from the last."""
        if self._after and self._after[-1] == After.NEXT:
            question = _unplayed_question(self._arena)
            self._after[-1] = After.UNPLAYED if question else After.NOTHING
            self._unplayed += [question] if question else []

    def _go_back(self, game: GameSoFar) -> GameSoFar:
        latest = (len(game.choices) - 1) // _BOOKMARK_EVERY
        place = max(latest - int(self._rng.integers(_FARTHEST_BACK)), 0) * _BOOKMARK_EVERY
        earlier = GameSoFar(game.seed, game.choices[:place])
        if rewind := self._bookmarks.get(place):
            rewind()
        else:
            self._bookmarks = {}
            self._arena.replay(earlier.seed, earlier.choices.tolist())
        return earlier

    def play(self) -> Rollout:
        arena = self._arena
        seeds = iter(self._order.new_seeds)
        game = self._order.game
        scores = []
        while left := self._order.decisions - len(self._after):
            if game is None:
                seed = next(seeds, None)
                if seed is None:
                    break
                arena.start(seed)
                game = GameSoFar(seed, np.zeros(0, np.int16))
                self._bookmarks = {}
            played = self._play_on(game, left)
            notes = played.kept.notes
            game = GameSoFar(game.seed, np.append(game.choices, notes["choice"].astype(np.int16)))
            if notes["failed"].any() and self._rng.random() < self._order.retry:
                self._cut()
                game = self._go_back(game)
            elif arena.world.ended():
                self._cut()
                scores.append(float(played.totals[0]))
                game = None
            if played.out_of_time:
                break
        self._cut()
        _held[self._order.slot] = _HeldWorld(self._run, arena.world, game, self._bookmarks)
        return Rollout(Kept.join(self._parts), np.array(self._after, np.int8), self._unplayed, scores, game)


def play_orders(run: str, policy: Policy, deadline: float, game: Game, orders: Sequence[Order]) -> list[Rollout]:
    """`run` tells this run's worlds from those of an earlier one. A rollout depends on its order and model alone."""
    arena = Arena(game, Sampled(policy), sampling=Sampling(1.0, deadline=deadline))
    return [_Slot(arena, run, order).play() for order in orders]
