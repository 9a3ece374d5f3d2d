"""The boss fight behind the game contract."""

import math
from typing import Any, NamedTuple

import numpy as np

from oracle.games.boss.facts import Column, describe, describe_object
from oracle.games.boss.fight import is_over, list_sighted, open_fight, tick
from oracle.games.boss.rule import pick
from oracle.games.boss.state import (
    BOSS_HEALTH,
    COMMAND_FRAMES,
    FRAMES_PER_SECOND,
    OPTION_NAMES,
    PHASES,
    PLAYER_HEALTH,
    Cause,
)
from oracle.jit import streams
from oracle.jit.compiler import inlined, method

CAUSE_TOTALS = {cause.name.lower(): f"{cause.name.lower()}_hits" for cause in Cause}
_PHASE_TOTALS = [f"phase_{phase}_{what}" for phase in range(2, PHASES + 1) for what in ("health", "seconds")]
TOTALS = ("won", "damage", "phase", "health", "seconds", *_PHASE_TOTALS, *CAUSE_TOTALS.values())

SETUP = np.dtype([("latency_ms", np.float64), ("realtime", np.bool_)], align=True)

_OPTIONS = len(OPTION_NAMES)
_SPARK_REWARD = 0.1
_HIT_COST = 2.0
_WIN_REWARD = 5.0
_FRAME_VALUE = 0.05  # to the search, of putting a hit off
_BRANCH_PURPOSE = 33


class BossWorld(NamedTuple):
    state: Any  # (1,) of STATE
    setup: Any  # (1,) of SETUP
    sighted: Any  # (MAX_SIGHTED,) of SIGHTED: working memory

    def delay(self, milliseconds: float) -> None:
        self.state["delay_ms"] = milliseconds

    def report(self, totals: Any) -> None:
        state = self.state[0]
        boss = state["boss"]
        changes: list[float] = []
        for phase in range(1, PHASES):
            change = (state["phase_healths"][phase], state["phase_frames"][phase] / FRAMES_PER_SECOND)
            changes += change if phase <= boss["phase"] else (math.nan, math.nan)
        damage = 1 - boss["health"] / BOSS_HEALTH
        seconds = state["frame"] / FRAMES_PER_SECOND
        health = state["player"]["health"]
        totals[:] = (boss["health"] == 0, damage, boss["phase"] + 1, health, seconds, *changes, *state["hits"])


@inlined
def _run_until(state: Any, frame: int) -> None:
    while state.frame < frame and not is_over(state):
        tick(state)


@inlined
def _score(state: Any) -> float:
    return _HIT_COST * state.player.health - _SPARK_REWARD * state.boss.health + _WIN_REWARD * (state.boss.health == 0)


@method(BossWorld)
def start(world: Any, seed: int) -> None:
    open_fight(world.state[0], seed)


@method(BossWorld)
def ended(world: Any) -> bool:
    return is_over(world.state[0])


@method(BossWorld)
def ask(world: Any, facts: Any) -> int:
    for option in range(_OPTIONS):
        describe(world.state[0], facts[option])
        facts[option, Column.NAME.value] = option
    return _OPTIONS


@method(BossWorld)
def look_around(world: Any) -> int:
    """Fill `sighted`, and return how many of its rows count."""
    return list_sighted(world.state[0], world.sighted)


@method(BossWorld)
def see(world: Any, objects: Any) -> int:
    count = list_sighted(world.state[0], world.sighted) - 1
    for index in range(count):
        describe_object(world.sighted[index], world.sighted[count], objects[index])
    return count


@method(BossWorld)
def play(world: Any, option: int) -> float:
    """The last keys stay held until the answer comes. No question is asked before the last one is answered."""
    state = world.state[0]
    setup = world.setup[0]
    asked = state.frame
    before = _score(state)
    latency_ms = setup.latency_ms + state.delay_ms if setup.realtime else 0.0
    state.delay_ms = 0.0
    _run_until(state, asked + int(np.rint(latency_ms * FRAMES_PER_SECOND / 1000)))
    state.player.option = option
    _run_until(state, asked + COMMAND_FRAMES)
    return _score(state) - before


@method(BossWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    return pick(world.sighted, list_sighted(world.state[0], world.sighted))


@method(BossWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    """The copy draws its own attacks, so the search knows of one only from its warning."""
    twin.state[0] = world.state[0]
    state = twin.state[0]
    state.stream = streams.derive(streams.derive(state.stream, _BRANCH_PURPOSE), stream)
    state.last_frame = min(state.last_frame, state.frame + horizon)


@method(BossWorld)
def outlook(world: Any) -> float:
    """Of two hits the later is better, since a way round it may still be found."""
    state = world.state[0]
    return 0.0 if state.boss.health == 0 else _FRAME_VALUE * (state.frame - state.last_frame)


@method(BossWorld)
def time(world: Any) -> int:
    return world.state[0].frame


@method(BossWorld)
def failures(world: Any) -> int:
    return PLAYER_HEALTH - world.state[0].player.health


@method(BossWorld)
def truncated(world: Any) -> bool:
    return world.state[0].boss.health > 0 and world.state[0].player.health > 0
