"""Snake behind the game contract."""

import sys
from typing import Any, NamedTuple

import numpy as np

from oracle.games.snake.board import FIRST_LENGTH, NO_APPLE, WAYS, crawl, is_fatal, lay_out, place_apple
from oracle.games.snake.facts import Column, describe
from oracle.jit import streams
from oracle.jit.compiler import inlined, method

TOTALS = ("filled", "apples", "steps", "crashed")

_OPTIONS = WAYS.shape[1]
_NEVER = sys.maxsize
_APPLE_PURPOSE = 31
# The rule counts these as so many steps away from the apple.
_FATAL_STEPS = 100_000
_TAIL_LOST_STEPS = 10_000
_APPLE_LOST_STEPS = 1_000


class SnakeWorld(NamedTuple):
    state: Any  # (1,) of STATE
    scratch: Any  # (1,) of SCRATCH


@method(SnakeWorld)
def start(world: Any, seed: int) -> None:
    state = world.state[0]
    lay_out(state)
    state.rng = streams.derive(seed, _APPLE_PURPOSE)
    state.crashed = False
    state.steps = 0
    state.hunger = 0
    state.last_step = _NEVER
    place_apple(state)


@inlined
def _has_lost(state: Any) -> bool:
    return state.crashed != 0 or state.hunger >= state.patience


@method(SnakeWorld)
def ended(world: Any) -> bool:
    state = world.state[0]
    return _has_lost(state) or state.apple == NO_APPLE or state.steps >= state.last_step


@method(SnakeWorld)
def ask(world: Any, facts: Any) -> int:
    state = world.state[0]
    for option in range(_OPTIONS):
        describe(state, world.scratch[0], WAYS[state.heading, option], facts[option])
    return _OPTIONS


@method(SnakeWorld)
def play(world: Any, option: int) -> float:
    state = world.state[0]
    way = WAYS[state.heading, option]
    state.steps += 1
    state.hunger += 1
    if is_fatal(state, way):
        state.crashed = True
        state.heading = way
        return 0.0
    if not crawl(state, way):
        return 0.0
    state.hunger = 0
    place_apple(state)
    return 1.0


@method(SnakeWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    """The shortest way to the apple, of the moves after which the head can still reach the tail."""
    best = 0
    least = np.inf
    for option in range(count):
        row = facts[option]
        steps = row[Column.APPLE_STEPS.value]
        if not row[Column.REACHES_APPLE.value]:
            steps = _APPLE_LOST_STEPS
        steps += _TAIL_LOST_STEPS * (1 - row[Column.REACHES_TAIL.value]) + _FATAL_STEPS * row[Column.FATAL.value]
        if steps < least:
            best = option
            least = steps
    return best


@method(SnakeWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    twin.state[0] = world.state[0]
    state = twin.state[0]
    state.rng = streams.derive(state.rng, stream + 1)
    state.last_step = state.steps + horizon


@method(SnakeWorld)
def time(world: Any) -> int:
    return world.state[0].steps


@method(SnakeWorld)
def failures(world: Any) -> int:
    return int(_has_lost(world.state[0]))


@method(SnakeWorld)
def report(world: Any, totals: Any) -> None:
    state = world.state[0]
    totals[0] = state.length / (state.size * state.size)
    totals[1] = state.length - FIRST_LENGTH
    totals[2] = state.steps
    totals[3] = state.crashed
