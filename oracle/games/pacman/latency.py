"""How the game allows for a slow player, on the two clocks that do not wait."""

from typing import Any

from oracle.games.pacman.junction import find_question, junction_ahead
from oracle.games.pacman.movement import TILES_PER_SECOND, pacman_factor
from oracle.games.pacman.state import Clock
from oracle.jit.compiler import inlined, jitable

FIRST_ESTIMATE_MS = 250.0
QUICK_MS = 5.0  # the game takes no notice of an answer that is as quick as this
_REACH_MARGIN = 1.25
_LEAST_REACH = 0.3  # tiles


@inlined
def update_estimate(state: Any, latency_ms: float) -> None:
    if latency_ms > QUICK_MS:
        state.estimate_ms = 0.8 * state.estimate_ms + 0.2 * latency_ms


@inlined
def planning_reach(state: Any) -> float:
    """A little more than Pac-Man moves while an answer is expected to take, in tiles."""
    if state.timing.clock == Clock.LOCKSTEP or state.timing.clock == Clock.JUNCTIONS:
        return 0.0
    tiles_per_second = TILES_PER_SECOND * state.timing.speed * pacman_factor(state)
    return tiles_per_second * (state.estimate_ms / 1000) * _REACH_MARGIN + _LEAST_REACH


@jitable
def is_still_ahead(state: Any, maze: Any, scratch: Any, asked: int) -> bool:
    """Whether an answer about the junction `asked` can still be played. If not, it is stale."""
    junction, _distance = junction_ahead(state, maze)
    if junction == asked:
        return True
    find_question(state, maze, scratch, state.reach)
    return state.junction == asked
