"""Tetris by keys behind the game contract: a piece falls, and each decision is one key."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from oracle.games.tetris.board import Column, describe_cells, drop, height_of
from oracle.games.tetris.pieces import COLUMNS, TURNS
from oracle.games.tetris.world import board_value, clear_game, dellacherie, draw_piece
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable, method

OPTION_NAMES = ("down", "left", "none", "right", "space", "up")
DECISIONS_PER_SECOND = 8


class Key(IntEnum):
    DOWN = 0
    LEFT = 1
    NONE = 2
    RIGHT = 3
    SPACE = 4
    UP = 5


STATE = np.dtype(
    [
        ("board", np.int64, COLUMNS),
        ("piece", np.int64),
        ("turn", np.int64),
        ("left", np.int64),
        ("row", np.int64),  # of the piece's lowest cell
        ("wait", np.int64),  # decisions until it falls a row
        ("rng", np.int64),
        ("lines", np.int64),
        ("pieces", np.int64),  # that have landed
        ("decisions", np.int64),
        ("topped_out", np.int64),
        ("last_piece", np.int64),
        ("height", np.int64),
        ("fall_every", np.int64),
    ]
)

_OPTIONS = len(OPTION_NAMES)
_FIRST_HEIGHT = 5  # the column of that fact, after the name and the piece's four
_SOFT_DROP_ROWS = 3  # the rule brings a piece so far below the ceiling before it drops it


class FallingWorld(NamedTuple):
    state: Any  # (1,) of STATE
    shapes: Any
    trial: Any  # (COLUMNS,): the board after a placement
    facts: Any  # (1, facts of a placement): working memory for the rule and the outlook


@jitable
def _fits(state: Any, shape: Any, left: int, row: int) -> bool:
    if left < 0 or left + shape.width > COLUMNS or row < 0:
        return False
    overlap = 0
    for offset in range(shape.width):
        overlap |= state.board[left + offset] & shape.bits[offset] << row
    return overlap == 0


@jitable
def _landing_row(state: Any, shape: Any, left: int, row: int) -> int:
    while _fits(state, shape, left, row - 1):
        row -= 1
    return row


@jitable
def _turned(shapes: Any, turn: int, left: int, row: int) -> tuple[int, int, int]:
    """The place after a clockwise turn, which keeps the piece's top and middle column, but for the walls."""
    following = turn + 1 if turn + 1 < TURNS and shapes[turn + 1].width else 0
    old = shapes[turn]
    new = shapes[following]
    left += (old.width - 1) // 2 - (new.width - 1) // 2
    return following, min(max(left, 0), COLUMNS - new.width), row + old.height - new.height


@jitable
def _next_piece(world: Any) -> None:
    state = world.state[0]
    draw_piece(state)
    shape = world.shapes[state.piece, 0]
    state.turn = 0
    state.left = (COLUMNS - shape.width) // 2
    state.row = state.height - shape.height
    state.wait = state.fall_every
    state.topped_out = not _fits(state, shape, state.left, state.row)


@jitable
def _move(world: Any, key: int) -> None:
    """Turn or shift the piece, if it fits there."""
    state = world.state[0]
    shapes = world.shapes[state.piece]
    if key == Key.UP:
        turn, left, row = _turned(shapes, state.turn, state.left, state.row)
        if _fits(state, shapes[turn], left, row):
            state.turn = turn
            state.left = left
            state.row = row
    elif key in (Key.LEFT.value, Key.RIGHT.value):
        left = state.left + (1 if key == Key.RIGHT else -1)
        if _fits(state, shapes[state.turn], left, state.row):
            state.left = left


@method(FallingWorld)
def start(world: Any, seed: int) -> None:
    clear_game(world.state[0], seed)
    world.state[0].decisions = 0
    _next_piece(world)


@method(FallingWorld)
def ended(world: Any) -> bool:
    state = world.state[0]
    return state.topped_out != 0 or state.pieces >= state.last_piece


@method(FallingWorld)
def ask(world: Any, facts: Any) -> int:
    state = world.state[0]
    for option in range(_OPTIONS):
        for index, fact in enumerate((option, state.piece, state.turn, state.left, state.row)):
            facts[option, index] = fact
        for column in range(COLUMNS):
            facts[option, _FIRST_HEIGHT + column] = height_of(state.board[column])
    return _OPTIONS


@method(FallingWorld)
def play(world: Any, option: int) -> float:
    state = world.state[0]
    state.decisions += 1
    state.wait -= 1
    _move(world, option)
    shape = world.shapes[state.piece, state.turn]
    if option == Key.SPACE:
        state.row = _landing_row(state, shape, state.left, state.row)
    elif option != Key.DOWN and state.wait > 0:
        return 0.0
    if _fits(state, shape, state.left, state.row - 1):
        state.row -= 1
        state.wait = state.fall_every
        return 0.0
    lines, _own = drop(state.board, shape, state.left, state.row)
    state.lines += lines
    state.pieces += 1
    _next_piece(world)
    return float(lines)


@jitable
def _points(world: Any, shape: Any, left: int, row: int) -> float:
    """Dellacherie's, for a drop from this place."""
    state = world.state[0]
    for column in range(COLUMNS):
        world.trial[column] = state.board[column]
    row = _landing_row(state, shape, left, row)
    lines, own = drop(world.trial, shape, left, row)
    world.facts[0, Column.LANDING_HEIGHT.value] = row + (shape.height - 1) / 2
    world.facts[0, Column.ERODED_CELLS.value] = lines * own
    describe_cells(world.trial, state.height, world.facts, 0)
    return dellacherie(world.facts, 0)


@jitable
def _best_slide(world: Any, shape: Any, left: int, row: int) -> tuple[int, float]:
    """Of the columns that the piece can slide to, the best to drop it from, and its points. The leftmost wins a tie."""
    state = world.state[0]
    while _fits(state, shape, left - 1, row):
        left -= 1
    best = left
    most = -np.inf
    while _fits(state, shape, left, row):
        points = _points(world, shape, left, row)
        if points > most:
            best = left
            most = points
        left += 1
    return best, most


@inlined
def _target(world: Any) -> tuple[int, int]:
    """The best turn and column that turning here and then sliding can reach. The lowest turn wins a tie."""
    state = world.state[0]
    shapes = world.shapes[state.piece]
    turn, left, row = state.turn, state.left, state.row
    best_turn, best_left = turn, left
    most = -np.inf
    while _fits(state, shapes[turn], left, row):
        column, points = _best_slide(world, shapes[turn], left, row)
        if points > most or (points == most and turn < best_turn):
            best_turn, best_left = turn, column
            most = points
        turn, left, row = _turned(shapes, turn, left, row)
        if turn == state.turn:
            break
    return best_turn, best_left


@method(FallingWorld)
def rule(world: Any, facts: Any, count: int) -> int:
    """It turns, then slides, then drops. It reads only what the picture shows, so one picture always gets one key."""
    state = world.state[0]
    turn, left = _target(world)
    if turn != state.turn:
        return Key.UP.value
    if left != state.left:
        return Key.LEFT.value if left < state.left else Key.RIGHT.value
    top = state.row + world.shapes[state.piece, turn].height
    return Key.DOWN.value if state.height - top < _SOFT_DROP_ROWS else Key.SPACE.value


@method(FallingWorld)
def branch(world: Any, twin: Any, stream: int, horizon: int) -> None:
    """A branch lasts a piece for each second of the horizon, so that putting a landing off gains nothing."""
    twin.state[0] = world.state[0]
    state = twin.state[0]
    state.rng = streams.derive(state.rng, stream + 1)
    state.last_piece = state.pieces + (horizon + DECISIONS_PER_SECOND - 1) // DECISIONS_PER_SECOND


@method(FallingWorld)
def outlook(world: Any) -> float:
    return board_value(world)


@method(FallingWorld)
def time(world: Any) -> int:
    return world.state[0].decisions


@method(FallingWorld)
def failures(world: Any) -> int:
    return world.state[0].topped_out


@method(FallingWorld)
def truncated(world: Any) -> bool:
    return world.state[0].topped_out == 0


@method(FallingWorld)
def report(world: Any, totals: Any) -> None:
    state = world.state[0]
    for index, total in enumerate((state.lines, state.pieces)):
        totals[index] = total
