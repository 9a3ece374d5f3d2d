"""The board and its rules. A cell is numbered `y * STRIDE + x`, and x and y count from 1, inside a frame of walls."""

from typing import Any

import numpy as np

from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable

MAX_SIZE = 30
STRIDE = MAX_SIZE + 2
CELLS = STRIDE * STRIDE
FIRST_LENGTH = 3
NO_APPLE = 0  # this cell is a wall

OPTION_NAMES = ("down", "left", "right", "up")
DOWN, LEFT, RIGHT, UP = range(4)
OFFSETS = np.array([STRIDE, -1, 1, -STRIDE])
# For each heading, the ways that are straight on, to the left and to the right. They are a question's rows.
WAYS = np.array([[DOWN, RIGHT, LEFT], [LEFT, DOWN, UP], [RIGHT, UP, DOWN], [UP, LEFT, RIGHT]])

# A cell of the snake holds the way to the next one towards the head. The others hold these.
HEAD, FREE, WALL = range(4, 7)

STATE = np.dtype(
    [
        ("cells", np.int8, CELLS),
        *((name, np.int64) for name in ("size", "head", "tail", "heading", "length", "apple", "rng", "crashed")),
        ("steps", np.int64),
        ("hunger", np.int64),  # steps since the last apple
        ("patience", np.int64),  # the hunger at which the snake starves
        ("last_step", np.int64),
    ],
    align=True,
)


@jitable
def place_apple(state: Any) -> None:
    """On any free cell, with equal chances."""
    state.rng = streams.advance(state.rng)
    left = int(streams.uniform(state.rng) * (state.size * state.size - state.length))
    state.apple = NO_APPLE
    for cell in range(STRIDE * (state.size + 1)):
        if state.cells[cell] == FREE:
            if left == 0:
                state.apple = cell
                return
            left -= 1


@jitable
def lay_out(state: Any) -> None:
    """The snake starts in the middle, heading right."""
    for cell in range(CELLS):
        is_inside = 0 < cell % STRIDE <= state.size and 0 < cell // STRIDE <= state.size
        state.cells[cell] = FREE if is_inside else WALL
    middle = state.size // 2 + 1
    state.head = middle * STRIDE + middle
    state.tail = state.head - FIRST_LENGTH + 1
    for cell in range(state.tail, state.head):
        state.cells[cell] = RIGHT
    state.cells[state.head] = HEAD
    state.heading = RIGHT
    state.length = FIRST_LENGTH


@inlined
def is_fatal(state: Any, way: int) -> bool:
    """The tail's cell is safe, because the tail leaves it in the same step."""
    cell = state.head + OFFSETS[way]
    return state.cells[cell] != FREE and cell != state.tail


@inlined
def crawl(state: Any, way: int) -> bool:
    """Move the snake by a way that is not fatal. Returns whether it ate."""
    cell = state.head + OFFSETS[way]
    eats = cell == state.apple
    state.cells[state.head] = way
    if not eats:
        old_tail = state.tail
        state.tail += OFFSETS[state.cells[old_tail]]
        state.cells[old_tail] = FREE
    state.cells[cell] = HEAD
    state.head = cell
    state.heading = way
    state.length += eats
    return eats
