"""What happens between one question and the next, under each clock."""

from typing import Any

from oracle.games.pacman.engine import steer, tick
from oracle.games.pacman.grid import BACK, nearest, nth
from oracle.games.pacman.junction import junction_ahead, option_count, walk
from oracle.games.pacman.movement import pacman_factor
from oracle.games.pacman.state import GHOSTS, LIVES, REEL, TICKS_PER_SECOND, Clock
from oracle.jit.compiler import inlined, jitable

TILES_PER_SECOND = 75.75757625 / 8
FIRST_ESTIMATE_MS = 250.0
_NOTICED_MS = 5
_LOCKSTEP_TICKS = 7
_DECIDE_WITHIN = 1.5


@inlined
def is_over(state: Any) -> bool:
    return state.deaths == LIVES or state.ticks >= state.timing.last_tick


@jitable
def shoot_frame(state: Any, scratch: Any) -> None:
    frame = scratch.reel[state.ticks % REEL]
    frame.level, frame.deaths, frame.pellets = state.level, state.deaths, state.pellets
    frame.last_eaten, frame.pacman = state.last_eaten, state.pacman
    for who in range(GHOSTS):
        frame.ghosts[who] = state.ghosts[who]


@jitable
def _tick(state: Any, maze: Any, scratch: Any) -> bool:
    unbroken = tick(state, maze)
    if state.timing.filming:
        shoot_frame(state, scratch)
    return unbroken


@inlined
def _reach(state: Any) -> float:
    if state.timing.clock != Clock.REALTIME:
        return 0.0
    tiles_per_second = TILES_PER_SECOND * state.timing.speed * pacman_factor(state)
    return tiles_per_second * (state.estimate_ms / 1000) * 1.25 + 0.3


@jitable
def run_to_question(state: Any, maze: Any, scratch: Any) -> None:
    """Play out questions with a single option, and leave the next real one in `state` and `scratch`."""
    while not is_over(state):
        state.reach = _reach(state)
        walk(state, maze, scratch, state.reach)
        if option_count(state) > 1:
            return
        steer(state, state.junction, nth(state.exits, 0))
        _tick(state, maze, scratch)


@inlined
def _answer_in_lockstep(state: Any, maze: Any, scratch: Any, option: int) -> None:
    steer(state, state.junction, option)
    for _ in range(1 + _LOCKSTEP_TICKS):
        if not _tick(state, maze, scratch) or junction_ahead(state, maze)[0] != state.junction:
            return


@inlined
def _answer_in_realtime(state: Any, maze: Any, scratch: Any, option: int) -> None:
    asked, latency = state.junction, state.timing.latency_ms
    if latency > _NOTICED_MS:
        state.estimate_ms = 0.8 * state.estimate_ms + 0.2 * latency
    wait = nearest(latency / 1000 * TICKS_PER_SECOND)
    state.waited_ticks += wait
    for _ in range(wait):
        if not _tick(state, maze, scratch):
            state.stale += 1
            return
    if wait and junction_ahead(state, maze)[0] != asked:
        walk(state, maze, scratch, state.reach)
    if state.junction == asked:
        steer(state, asked, option)
    else:
        state.stale += 1
    for _ in range(max(state.timing.ask_every - wait, 1)):
        if not _tick(state, maze, scratch):
            return


@inlined
def _answer_at_junctions(state: Any, maze: Any, scratch: Any, option: int) -> None:
    state.decided = state.junction
    steer(state, state.junction, option)
    while tick(state, maze) and state.ticks < state.timing.last_tick:
        junction, distance = junction_ahead(state, maze)
        if junction != state.decided and distance < _DECIDE_WITHIN:
            walk(state, maze, scratch, 0.0)
            if option_count(state) > 1:
                return
            state.decided = junction
            steer(state, junction, nth(state.exits, 0))
    state.timing.last_tick = state.ticks


@jitable
def answer(state: Any, maze: Any, scratch: Any, row: int) -> None:
    """Play a row of the waiting question and run to the next."""
    option = nth(state.exits, row)
    state.decisions += 1
    state.reversals += option == BACK
    if state.timing.clock == Clock.JUNCTIONS:
        _answer_at_junctions(state, maze, scratch, option)
        return
    if state.timing.clock == Clock.LOCKSTEP:
        _answer_in_lockstep(state, maze, scratch, option)
    else:
        _answer_in_realtime(state, maze, scratch, option)
    run_to_question(state, maze, scratch)
