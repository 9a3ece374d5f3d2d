"""The games that PPO plays: many side by side, each going on from one batch to the next.

A game in progress is known by its seed and the choices made so far. A worker keeps the worlds that it has played, and
any other worker can rebuild one by replaying it. So a run can stop, resume or lose a worker without any copy of a game.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Game, World
from oracle.errors import GameError
from oracle.jit import streams
from oracle.play.arena import Arena, Sampling, new_world
from oracle.play.log import Kept
from oracle.play.players import Sampled
from structured_policy import Policy

_SAMPLING_PURPOSE = 3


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


_held: dict[int, _HeldWorld] = {}


def _is_same(one: GameSoFar | None, other: GameSoFar) -> bool:
    return one is not None and one.seed == other.seed and np.array_equal(one.choices, other.choices)


def _take_up(arena: Arena, run: str, order: Order) -> None:
    """Give the arena the slot's world, at the place where the order's game stands."""
    held = _held.pop(order.slot, None)
    held = held if held and held.run == run else None
    arena.world = held.world if held else new_world(arena.game)
    if order.game is not None and not (held and _is_same(held.game, order.game)):
        arena.replay(order.game.seed, order.game.choices.tolist())


def _unplayed_question(arena: Arena) -> Kept | None:
    if arena.world.ended() and not arena.world.truncated():
        return None
    try:
        return arena.waiting_question()
    except GameError:
        if arena.world.ended():  # it was cut just where it had no legal option
            return None
        raise


def _play_order(arena: Arena, run: str, order: Order) -> Rollout:
    _take_up(arena, run, order)
    seeds = iter(order.new_seeds)
    game = order.game
    parts, after, unplayed, scores = [], [], [], []
    left = order.decisions
    while left > 0:
        if game is None:
            seed = next(seeds, None)
            if seed is None:
                break
            arena.start(seed)
            game = GameSoFar(seed, np.zeros(0, np.int16))
        arena.player.stream[0] = streams.derive(streams.derive(game.seed, _SAMPLING_PURPOSE), len(game.choices))
        played = arena.play_on(left)
        parts.append(played.kept)
        left -= played.decisions
        if played.decisions:
            question = _unplayed_question(arena)
            after += [After.NEXT] * (played.decisions - 1) + [After.UNPLAYED if question else After.NOTHING]
            unplayed += [question] if question else []
        if arena.world.ended():
            scores.append(float(played.totals[0]))
            game = None
        else:
            game = GameSoFar(game.seed, np.append(game.choices, played.kept.notes["choice"].astype(np.int16)))
        if played.out_of_time:
            break
    _held[order.slot] = _HeldWorld(run, arena.world, game)
    return Rollout(Kept.join(parts), np.array(after, np.int8), unplayed, scores, game)


def play_orders(run: str, policy: Policy, deadline: float, game: Game, orders: Sequence[Order]) -> list[Rollout]:
    """`run` tells this run's worlds from those of an earlier one. A rollout depends on its order and model alone."""
    arena = Arena(game, Sampled(policy), sampling=Sampling(1.0, deadline=deadline))
    return [_play_order(arena, run, order) for order in orders]
