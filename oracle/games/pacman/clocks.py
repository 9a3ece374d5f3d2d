"""What happens between one question and the next, under each clock."""

from typing import Any

from oracle.games.pacman import browser
from oracle.games.pacman.engine import is_over, steer, tick, tick_and_film
from oracle.games.pacman.grid import BACK, nth, round_half_up
from oracle.games.pacman.junction import find_question, junction_ahead, option_count
from oracle.games.pacman.latency import is_still_ahead, planning_reach, update_estimate
from oracle.games.pacman.state import TICKS_PER_SECOND, Clock
from oracle.jit.compiler import inlined, jitable

_LOCKSTEP_TICKS = 8  # the most that one answer is played for
_DECIDE_WITHIN = 1.5  # tiles from a junction, on the search's clock


@jitable
def run_to_question(state: Any, maze: Any, scratch: Any) -> None:
    """Play out questions with a single option, and leave the next real one in `state` and `scratch`."""
    while not is_over(state):
        if state.page.paused:
            browser.resume(state, maze, scratch)
            continue
        state.reach = planning_reach(state)
        find_question(state, maze, scratch, state.reach)
        if option_count(state) > 1:
            return
        if state.timing.clock == Clock.BROWSER:
            browser.play_unasked(state, maze, scratch, nth(state.options, 0))
        else:
            steer(state, state.junction, nth(state.options, 0))
            tick_and_film(state, maze, scratch)


@inlined
def _answer_in_lockstep(state: Any, maze: Any, scratch: Any, option: int) -> None:
    steer(state, state.junction, option)
    for _ in range(_LOCKSTEP_TICKS):
        if not tick_and_film(state, maze, scratch):
            return
        junction, _distance = junction_ahead(state, maze)
        if junction != state.junction:
            return


@inlined
def _answer_in_realtime(state: Any, maze: Any, scratch: Any, option: int) -> None:
    asked = state.junction
    update_estimate(state, state.timing.latency_ms)
    wait = round_half_up(state.timing.latency_ms / 1000 * TICKS_PER_SECOND)
    state.waited_ticks += wait
    for _ in range(wait):
        if not tick_and_film(state, maze, scratch):
            state.stale += 1
            return
    if wait == 0 or is_still_ahead(state, maze, scratch, asked):
        steer(state, asked, option)
    else:
        state.stale += 1
    for _ in range(max(state.timing.ask_every - wait, 1)):
        if not tick_and_film(state, maze, scratch):
            return


@inlined
def _answer_at_junctions(state: Any, maze: Any, scratch: Any, option: int) -> None:
    """This runs on to the next question itself. A death or a cleared level ends the branch."""
    state.decided_junction = state.junction
    steer(state, state.junction, option)
    while tick(state, maze) and state.ticks < state.timing.last_tick:
        junction, distance = junction_ahead(state, maze)
        if junction != state.decided_junction and distance < _DECIDE_WITHIN:
            find_question(state, maze, scratch, 0.0)
            if option_count(state) > 1:
                return
            state.decided_junction = junction
            steer(state, junction, nth(state.options, 0))
    state.timing.last_tick = state.ticks


@jitable
def answer(state: Any, maze: Any, scratch: Any, row: int) -> None:
    """Play a row of the waiting question and run to the next."""
    option = nth(state.options, row)
    state.decisions += 1
    state.reversals += option == BACK
    if state.timing.clock == Clock.JUNCTIONS:
        _answer_at_junctions(state, maze, scratch, option)
        return
    if state.timing.clock == Clock.REALTIME:
        _answer_in_realtime(state, maze, scratch, option)
    elif state.timing.clock == Clock.LOCKSTEP:
        _answer_in_lockstep(state, maze, scratch, option)
    else:
        browser.play_answer(state, maze, scratch, option)
    run_to_question(state, maze, scratch)
