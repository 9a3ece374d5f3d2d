"""An option's facts. They describe the board just after its one step, with the snake standing still."""

from enum import IntEnum
from typing import Any

import numpy as np

from oracle.games.snake.board import CELLS, FREE, OFFSETS, STATE, STRIDE, crawl, is_fatal
from oracle.jit.compiler import jitable, signed

SCRATCH = np.dtype([("trial", STATE), ("queue", np.int16, CELLS)], align=True)

_REACHED = -1  # in the trial's cells


class Column(IntEnum):
    """The facts, in the schema's order."""

    NAME = 0
    FILLED = 1
    HUNGER = 2
    FATAL = 3
    TURNS = 4
    APPLE_DISTANCE = 5
    REACHES_APPLE = 6
    APPLE_STEPS = 7
    REACHES_TAIL = 8
    TAIL_STEPS = 9
    CUT_OFF = 10
    EXITS = 11


COLUMNS = len(Column)


@jitable
def _flood(trial: Any, queue: Any, row: Any) -> None:
    """A breadth-first walk from the head over the free cells, which it marks."""
    queue[0] = trial.head
    first = steps = 0
    count = 1
    row[Column.REACHES_APPLE.value] = trial.head == trial.apple
    while first < count:
        steps += 1
        last = count
        for index in range(first, last):
            for offset in OFFSETS:
                cell = signed(queue[index]) + offset
                if trial.cells[cell] == FREE:
                    trial.cells[cell] = _REACHED
                    queue[count] = cell
                    count += 1
                    if cell == trial.apple:
                        row[Column.REACHES_APPLE.value] = True
                        row[Column.APPLE_STEPS.value] = steps
                elif cell == trial.tail and not row[Column.REACHES_TAIL.value]:
                    row[Column.REACHES_TAIL.value] = True
                    row[Column.TAIL_STEPS.value] = steps
        if steps == 1:
            row[Column.EXITS.value] = count - 1
        first = last
    row[Column.CUT_OFF.value] = trial.size * trial.size - trial.length - (count - 1)


@jitable
def describe(state: Any, scratch: Any, way: int, row: Any) -> None:
    cell = state.head + OFFSETS[way]
    for column in range(COLUMNS):
        row[column] = 0
    row[Column.NAME.value] = way
    row[Column.FILLED.value] = state.length / (state.size * state.size)
    row[Column.HUNGER.value] = state.hunger / state.patience
    row[Column.FATAL.value] = is_fatal(state, way)
    row[Column.TURNS.value] = way != state.heading
    across = abs(cell % STRIDE - state.apple % STRIDE)
    row[Column.APPLE_DISTANCE.value] = across + abs(cell // STRIDE - state.apple // STRIDE)
    if not is_fatal(state, way):
        scratch.trial = state
        crawl(scratch.trial, way)
        _flood(scratch.trial, scratch.queue, row)
