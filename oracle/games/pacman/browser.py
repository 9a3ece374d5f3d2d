"""The browser clock: the loop of the original game's page, which asks and sleeps beside ticks that never wait.

Time is in milliseconds. The loop's timers fire late by a random amount, drawn from the game's seed.
"""

from typing import Any

from oracle.games.pacman.engine import steer, tick_and_film
from oracle.games.pacman.grid import NONE
from oracle.games.pacman.latency import QUICK_MS, is_still_ahead, update_estimate
from oracle.games.pacman.state import TICKS_PER_SECOND
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable

SLOW_MS = 8.0
_TICK_MS = 1000 / TICKS_PER_SECOND
_PAUSE_POLL_MS = 50.0
_TICK_POLL_MS = 5.0
_REST_MS = 33.0
_MOST_LATE_MS = 2.0  # real timers fire about a millisecond late


@jitable
def _draw(page: Any) -> float:
    page.rng = streams.advance(page.rng)
    return streams.uniform(page.rng)


@jitable
def _pass_time(state: Any, maze: Any, scratch: Any, milliseconds: float) -> None:
    """Play the ticks that fall in this time. The pause after a death or a cleared level outlasts any wait."""
    page = state.page
    page.since_tick_ms += milliseconds
    while page.since_tick_ms >= _TICK_MS and not page.paused:
        page.since_tick_ms -= _TICK_MS
        if page.queued_option != NONE:
            steer(state, page.queued_junction, page.queued_option)
            page.queued_option = NONE
        page.paused = not tick_and_film(state, maze, scratch)


@inlined
def _sleep(state: Any, maze: Any, scratch: Any, milliseconds: float) -> None:
    _pass_time(state, maze, scratch, milliseconds + _MOST_LATE_MS * _draw(state.page))


@inlined
def resume(state: Any, maze: Any, scratch: Any) -> None:
    """End a pause. The loop has been polling, so it notices at any moment within one poll."""
    page = state.page
    page.paused = False
    page.since_tick_ms = 0.0
    page.queued_option = NONE
    _pass_time(state, maze, scratch, _PAUSE_POLL_MS * _draw(page))


@inlined
def play_unasked(state: Any, maze: Any, scratch: Any, option: int) -> None:
    """Play the only option of a junction."""
    state.page.queued_junction = state.junction
    state.page.queued_option = option
    _sleep(state, maze, scratch, _REST_MS)


@jitable
def play_answer(state: Any, maze: Any, scratch: Any, option: int) -> None:
    """Wait for an answer, queue it unless it is stale, and sleep as the page does before it asks again."""
    page = state.page
    asked = state.junction
    asked_at = state.ticks
    latency_ms = state.timing.latency_ms
    if _draw(page) < state.timing.slow_share:
        latency_ms = max(latency_ms, SLOW_MS)
    _pass_time(state, maze, scratch, latency_ms)
    update_estimate(state, latency_ms)
    answered_at = state.ticks
    state.waited_ticks += answered_at - asked_at
    if not page.paused and is_still_ahead(state, maze, scratch, asked):
        page.queued_junction = asked
        page.queued_option = option
    else:
        state.stale += 1
    # The page gives up after ten polls, which only a pause can outlast.
    while state.ticks == answered_at and not page.paused:
        _sleep(state, maze, scratch, _TICK_POLL_MS)
    if latency_ms < QUICK_MS:
        _sleep(state, maze, scratch, _REST_MS)
