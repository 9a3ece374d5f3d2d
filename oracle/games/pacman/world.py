"""Pac-Man behind the game contract."""

from typing import Any, NamedTuple

from oracle.games.pacman.board import describe_board
from oracle.games.pacman.clocks import answer, run_to_question
from oracle.games.pacman.engine import is_over, record_frame, start_level
from oracle.games.pacman.facts import describe, food_span, scan_food
from oracle.games.pacman.greedy import UNSEEN, greedy
from oracle.games.pacman.junction import option_count
from oracle.games.pacman.latency import FIRST_ESTIMATE_MS
from oracle.games.pacman.movement import TILES_PER_SECOND, tile_of
from oracle.games.pacman.state import LIVES, TICKS_PER_SECOND, Clock
from oracle.games.pacman.tables import FAR
from oracle.jit import streams
from oracle.jit.compiler import jitable, method
from oracle.jit.rounding import round_down

TOTALS = (
    "pellets",
    "score",
    "deaths",
    "ghosts_eaten",
    "level",
    "ticks",
    "decisions",
    "reversal_rate",
    "stale_share",
    "answer_age_ticks",
)

_BRANCH_MASK = 0x9E3779B1  # the benchmark's search changes the random state by this
_OPENING_PURPOSE = 11
_PAGE_PURPOSE = 12
_POINTS_PER_TICK = 10.0  # what the five-second search pays for putting off a death
_PELLETS_PER_STEP = 0.2  # what a step nearer to food is worth where a model's rollout ends


class PacmanWorld(NamedTuple):
    """Arrays of one record each. Holding the arrays keeps the records alive."""

    state: Any
    maze: Any
    scratch: Any
    timing: Any


@method(PacmanWorld)
def start(world: Any, seed: int) -> None:
    state = world.state[0]
    maze = world.maze[0]
    scratch = world.scratch[0]
    state.timing = world.timing[0]
    state.tiles_per_tick = TILES_PER_SECOND * state.timing.speed / TICKS_PER_SECOND
    state.estimate_ms = FIRST_ESTIMATE_MS
    state.rng = seed
    state.page.rng = streams.derive(seed, _PAGE_PURPOSE)
    state.page.paused = state.timing.clock == Clock.BROWSER
    state.level = state.ticks = state.deaths = state.pellets = state.score = state.ghosts_eaten = 0
    start_level(state, maze)
    record_frame(state, scratch)
    run_to_question(state, maze, scratch)
    stream = streams.derive(seed, _OPENING_PURPOSE)
    while state.ticks < state.timing.opening_seconds * TICKS_PER_SECOND and not is_over(state):
        stream = streams.advance(stream)
        answer(state, maze, scratch, round_down(streams.uniform(stream) * option_count(state)))
    state.decisions = state.reversals = state.stale = state.waited_ticks = 0  # the opening's are not the player's


@method(PacmanWorld)
def ended(world: Any) -> bool:
    return is_over(world.state[0])


@method(PacmanWorld)
def ask(world: Any, facts: Any) -> int:
    state = world.state[0]
    count = describe(state, world.maze[0], world.scratch[0], facts)
    if state.timing.board_facts:
        describe_board(state, world.maze[0], world.scratch[0], facts)
    return count


@method(PacmanWorld)
def play(world: Any, option: int) -> float:
    """The five-second search counts points; all else counts pellets."""
    state = world.state[0]
    score = state.score
    pellets = state.pellets
    answer(state, world.maze[0], world.scratch[0], option)
    return float(state.score - score if state.timing.clock == Clock.JUNCTIONS else state.pellets - pellets)


@method(PacmanWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    return greedy(facts, count)


@method(PacmanWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    twin.state[0] = world.state[0]
    state = twin.state[0]
    scratch = twin.scratch[0]
    scratch.path_length = world.scratch[0].path_length
    for step in range(scratch.path_length):
        scratch.path[step] = world.scratch[0].path[step]
    mask = (_BRANCH_MASK * (2 * stream + 1)) & streams.MASK
    state.rng ^= mask
    state.page.rng ^= mask
    state.ticks_at_branch = state.ticks
    state.timing.last_tick = state.ticks + horizon
    if twin.timing[0].clock == Clock.JUNCTIONS:
        state.timing.clock = Clock.JUNCTIONS
        state.timing.board_facts = False
    state.deaths_at_branch = state.deaths


@jitable
def _steps_to_food(state: Any, maze: Any) -> float:
    tile = tile_of(state.pacman)
    if state.food_left == 0:
        return UNSEEN
    least = FAR
    for direction in range(4):
        steps, _nearby = scan_food(maze.away[tile, direction], state.food, food_span(maze), 0)
        least = min(least, steps)
    return float(least)


@method(PacmanWorld)
def outlook(world: Any) -> float:
    state = world.state[0]
    counts_points = state.timing.clock == Clock.JUNCTIONS
    if state.deaths > state.deaths_at_branch:
        return _POINTS_PER_TICK * (state.ticks - state.ticks_at_branch) if counts_points else 0.0
    return -_steps_to_food(state, world.maze[0]) * (1.0 if counts_points else _PELLETS_PER_STEP)


@method(PacmanWorld)
def time(world: Any) -> int:
    return world.state[0].ticks


@method(PacmanWorld)
def failures(world: Any) -> int:
    return world.state[0].deaths


@method(PacmanWorld)
def delay(world: Any, milliseconds: float) -> None:
    world.state[0].timing.latency_ms = world.timing[0].latency_ms + milliseconds


@method(PacmanWorld)
def truncated(world: Any) -> bool:
    return world.state[0].deaths < LIVES


@method(PacmanWorld)
def report(world: Any, totals: Any) -> None:
    state = world.state[0]
    counts = (state.pellets, state.score, state.deaths, state.ghosts_eaten, state.level, state.ticks, state.decisions)
    for index, count in enumerate(counts):
        totals[index] = count
    for index, count in enumerate((state.reversals, state.stale, state.waited_ticks)):
        totals[len(counts) + index] = count / max(state.decisions, 1)
