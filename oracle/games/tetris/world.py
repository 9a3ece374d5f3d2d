"""Tetris behind the game contract."""

from typing import Any, NamedTuple

import numpy as np

from oracle.games.tetris.board import Column, describe_cells, describe_surface, drop, resting_row
from oracle.games.tetris.pieces import COLUMNS, NAMES, OPTION_NAMES, TURNS
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, method

TOTALS = ("lines", "pieces")

PLACE = np.dtype([("turn", np.int64), ("left", np.int64), ("row", np.int64)])
STATE = np.dtype(
    [
        ("board", np.int64, COLUMNS),
        ("places", PLACE, len(OPTION_NAMES)),  # where the present piece fits
        ("count", np.int64),  # of those places
        ("piece", np.int64),
        ("rng", np.int64),
        ("lines", np.int64),
        ("pieces", np.int64),  # played so far
        ("last_piece", np.int64),
        ("height", np.int64),
    ]
)

_PIECES = len(NAMES)
_PIECE_PURPOSE = 11
_HOLE_WEIGHT = 4
_POINTS_PER_LINE = 10.0  # of the rule's, where a rollout ends


class TetrisWorld(NamedTuple):
    state: Any  # (1,) of STATE
    shapes: Any
    trial: Any  # (COLUMNS,): the board after an option
    facts: Any  # (1, facts): working memory for the outlook


@inlined
def first_stream(seed: int) -> int:
    return streams.derive(seed, _PIECE_PURPOSE)


@inlined
def draw_piece(state: Any) -> None:
    state.rng = streams.advance(state.rng)
    state.piece = int(streams.uniform(state.rng) * _PIECES)


@jitable
def _next_piece(world: Any) -> None:
    state = world.state[0]
    draw_piece(state)
    state.count = 0
    for turn in range(TURNS):
        shape = world.shapes[state.piece, turn]
        for left in range(COLUMNS + 1 - shape.width if shape.width else 0):
            row = resting_row(state.board, shape, left)
            if row + shape.height <= state.height:
                place = state.places[state.count]
                place.turn = turn
                place.left = left
                place.row = row
                state.count += 1


@inlined
def clear_game(state: Any, seed: int) -> None:
    for column in range(COLUMNS):
        state.board[column] = 0
    state.rng = first_stream(seed)
    state.lines = 0
    state.pieces = 0


@method(TetrisWorld)
def start(world: Any, seed: int) -> None:
    clear_game(world.state[0], seed)
    _next_piece(world)


@method(TetrisWorld)
def ended(world: Any) -> bool:
    state = world.state[0]
    return state.count == 0 or state.pieces >= state.last_piece


@method(TetrisWorld)
def ask(world: Any, facts: Any) -> int:
    state = world.state[0]
    trial = world.trial
    for option in range(state.count):
        place = state.places[option]
        shape = world.shapes[state.piece, place.turn]
        for column in range(COLUMNS):
            trial[column] = state.board[column]
        lines, own = drop(trial, shape, place.left, place.row)
        facts[option, Column.NAME.value] = place.turn * COLUMNS + place.left
        facts[option, Column.LANDING_HEIGHT.value] = place.row + (shape.height - 1) / 2
        facts[option, Column.ERODED_CELLS.value] = lines * own
        describe_cells(trial, state.height, facts, option)
        describe_surface(trial, state.height, facts, option)
    return state.count


@method(TetrisWorld)
def play(world: Any, option: int) -> float:
    state = world.state[0]
    place = state.places[option]
    lines, _own = drop(state.board, world.shapes[state.piece, place.turn], place.left, place.row)
    state.lines += lines
    state.pieces += 1
    _next_piece(world)
    return float(lines)


@inlined
def _disorder(facts: Any, option: int) -> float:
    transitions = facts[option, Column.ROW_TRANSITIONS.value] + facts[option, Column.COLUMN_TRANSITIONS.value]
    return transitions + _HOLE_WEIGHT * facts[option, Column.HOLES.value] + facts[option, Column.WELLS.value]


@inlined
def dellacherie(facts: Any, option: int) -> float:
    """The points that Pierre Dellacherie's rule gives a placement."""
    gain = facts[option, Column.ERODED_CELLS.value] - facts[option, Column.LANDING_HEIGHT.value]
    return gain - _disorder(facts, option)


@inlined
def board_value(world: Any) -> float:
    """In lines."""
    describe_cells(world.state[0].board, world.state[0].height, world.facts, 0)
    return -_disorder(world.facts, 0) / _POINTS_PER_LINE


@method(TetrisWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    best = 0
    most = -np.inf
    for option in range(count):
        points = dellacherie(facts, option)
        if points > most:
            best = option
            most = points
    return best


@method(TetrisWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    twin.state[0] = world.state[0]
    state = twin.state[0]
    state.rng = streams.derive(state.rng, stream + 1)
    state.last_piece = state.pieces + horizon


@method(TetrisWorld)
def outlook(world: Any) -> float:
    return board_value(world)


@method(TetrisWorld)
def time(world: Any) -> int:
    return world.state[0].pieces


@method(TetrisWorld)
def failures(world: Any) -> int:
    return int(world.state[0].count == 0)


@method(TetrisWorld)
def truncated(world: Any) -> bool:
    return world.state[0].count > 0


@method(TetrisWorld)
def report(world: Any, totals: Any) -> None:
    state = world.state[0]
    for index, total in enumerate((state.lines, state.pieces)):
        totals[index] = total
