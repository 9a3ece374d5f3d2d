"""A board is ten integers, one for each column, whose bit 0 is the lowest row."""

from enum import IntEnum
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from oracle.games.tetris.pieces import COLUMNS
from oracle.jit.compiler import inlined

_SMALL_STEP = 2  # rows; `step_kinds` counts the sizes up to this


class Column(IntEnum):
    """The facts, in the schema's order."""

    NAME = 0
    LANDING_HEIGHT = 1
    ERODED_CELLS = 2
    ROW_TRANSITIONS = 3
    COLUMN_TRANSITIONS = 4
    HOLES = 5
    WELLS = 6
    HOLE_DEPTH = 7
    HOLE_ROWS = 8
    ROOM = 9
    FREE_CELLS = 10
    BUMPINESS = 11
    FLATS = 12
    STEPS_UP = 13
    STEPS_DOWN = 14
    STEP_KINDS = 15


@intrinsic
def count_bits(_typing: Any, _bits: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, arguments: builder.ctpop(*arguments)


@intrinsic
def height_of(_typing: Any, _bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(64), builder.ctlz(arguments[0], cgutils.false_bit))

    return types.int64(types.int64), generate


@inlined
def resting_row(board: Any, shape: Any, left: int) -> int:
    row = 0
    for offset in range(shape.width):
        row = max(row, height_of(board[left + offset]) - shape.bottom[offset])
    return row


@inlined
def drop(board: Any, shape: Any, left: int, row: int) -> tuple[int, int]:
    """Fix a piece and clear the full rows. Returns their number, and how many of the piece's cells they held."""
    for offset in range(shape.width):
        board[left + offset] |= shape.bits[offset] << row
    full = -1
    for column in range(COLUMNS):
        full &= board[column]
    lines = count_bits(full)
    own = 0
    for offset in range(shape.width if full else 0):
        own += count_bits(shape.bits[offset] << row & full)
    while full:
        below = (1 << height_of(full) - 1) - 1
        for column in range(COLUMNS):
            board[column] = board[column] & below | board[column] >> 1 & ~below
        full &= below
    return lines, own


@inlined
def describe_cells(board: Any, height: int, facts: Any, option: int) -> None:
    """Transitions count the walls and the floor as filled, less the two of each row that even an empty one has."""
    wall = (1 << height) - 1
    row_transitions = count_bits(board[COLUMNS - 1] ^ wall)
    column_transitions = holes = wells = hole_depth = hole_rows = 0
    for column in range(COLUMNS):
        cells = board[column]
        left = board[column - 1] if column else wall
        right = board[column + 1] if column < COLUMNS - 1 else wall
        row_transitions += count_bits(cells ^ left)
        column_transitions += count_bits(cells ^ (cells << 1 | 1))
        covered = ~cells & (1 << height_of(cells)) - 1
        holes += count_bits(covered)
        hole_rows |= covered
        lowest_hole = covered & -covered
        hole_depth += count_bits(cells & -lowest_hole)
        well = ~cells & left & right
        while well:  # each well cell counts itself and the empty cells straight below it
            wells += count_bits(well)
            well = well >> 1 & ~cells
    facts[option, Column.ROW_TRANSITIONS.value] = row_transitions - 2 * height
    facts[option, Column.COLUMN_TRANSITIONS.value] = column_transitions - COLUMNS
    facts[option, Column.HOLES.value] = holes
    facts[option, Column.WELLS.value] = wells
    facts[option, Column.HOLE_DEPTH.value] = hole_depth
    facts[option, Column.HOLE_ROWS.value] = count_bits(hole_rows)


@inlined
def describe_surface(board: Any, height: int, facts: Any, option: int) -> None:
    last = tallest = total = height_of(board[0])
    bumpiness = flats = steps_up = steps_down = step_kinds = 0
    for column in range(1, COLUMNS):
        top = height_of(board[column])
        step = top - last
        last = top
        tallest = max(tallest, top)
        total += top
        bumpiness += abs(step)
        flats += step == 0
        steps_up += step == 1
        steps_down += step == -1
        step_kinds |= 1 << step + _SMALL_STEP if abs(step) <= _SMALL_STEP else 0
    facts[option, Column.ROOM.value] = height - tallest
    facts[option, Column.FREE_CELLS.value] = COLUMNS * height - total
    facts[option, Column.BUMPINESS.value] = bumpiness
    facts[option, Column.FLATS.value] = flats
    facts[option, Column.STEPS_UP.value] = steps_up
    facts[option, Column.STEPS_DOWN.value] = steps_down
    facts[option, Column.STEP_KINDS.value] = count_bits(step_kinds)
