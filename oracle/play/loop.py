"""The one play loop: compiled for a numba game, interpreted for a plain one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Array, World
from oracle.jit.compiler import jitable
from oracle.jit.streams import draw
from oracle.play.players import Kind, Player, react
from oracle.play.search import Search, value_options

NOTE = np.dtype([("count", np.int64), ("choice", np.int64), ("time", np.int64), ("failed", np.int64)])


class Log(NamedTuple):
    """Room for the decisions that are kept, and the chances that shape a game played for data."""

    rate: float  # the share of decisions kept
    labelled: bool  # whether the search values them
    slips: float  # the share of answers replaced by a random one
    stream: NDArray[np.int64]
    notes: NDArray[np.void]  # (capacity,) of NOTE
    facts: Array  # (capacity, options, facts)
    values: Array  # (capacity, options)


@jitable
def _keep(log: Log, slot: int, world: World, facts: Array, values: Array, count: int, choice: int) -> None:
    note = log.notes[slot]
    note["count"], note["choice"], note["time"] = count, choice, world.time()
    for option in range(count):
        log.values[slot, option] = values[option]
        for column in range(facts.shape[1]):
            log.facts[slot, option, column] = facts[option, column]


@jitable
def play_on(world: World, player: Player, search: Search, facts: Array, log: Log, steps: int) -> int:
    """Play until the game ends, the log is full or `steps` decisions are made. Returns how many were kept."""
    kept = 0
    for _ in range(steps):
        if world.ended() or kept == len(log.notes):
            break
        count = world.ask(facts)
        keep = log.rate > 0.0 and draw(log.stream) < log.rate
        choice = 0
        if player.kind == Kind.SEARCH or (keep and log.labelled):
            choice = value_options(world, search, count)
        if player.kind != Kind.SEARCH:
            choice = react(player, world, facts, count)
        if log.slips > 0.0 and draw(log.stream) < log.slips:
            choice = int(draw(log.stream) * count)
        if keep:
            _keep(log, kept, world, facts, search.values, count, choice)
        failures = world.failures()
        world.play(choice)
        if keep:
            log.notes[kept]["failed"] = world.failures() > failures
            kept += 1
    return kept
