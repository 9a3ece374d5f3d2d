"""The facts that sight gives of a board, what they mean, and how a new model scales them."""

from collections.abc import Sequence
from typing import NamedTuple

from oracle.sight.board.board import LARGEST_PIECE, Board, Motion
from oracle.sight.board.cells import DIRECTIONS
from oracle.sight.board.pieces import LONGEST_STILL

NEAR = 2  # cells on each side of the player's that are facts
SHAPE_SIDE = 4
LONGEST_DETOUR = 12
LONGEST_WAIT = 100  # decisions


class Described(NamedTuple):
    name: str
    note: str
    ranges: Sequence[tuple[float, float]]  # an input reads each, as -1 to 1
    is_optional: bool = False


_FLAG = [(0.0, 1.0)]
_SIGN = [(-1.0, 1.0)]


def near_name(across: int, down: int) -> str:
    return f"cell_{across + NEAR}_{down + NEAR}"


def shape_name(column: int, row: int) -> str:
    return f"shape_{column}_{row}"


NEAR_CELLS = [(across, down) for down in range(-NEAR, NEAR + 1) for across in range(-NEAR, NEAR + 1) if across or down]
SHAPE_CELLS = [(column, row) for row in range(SHAPE_SIDE) for column in range(SHAPE_SIDE)]


def shared_facts(board: Board) -> list[Described]:
    facts = [
        Described("player_found", "1 if the player is on the board; if not, the facts are of where it last was", _FLAG),
        Described("player_column", "of the player's centre, from 0 at the left", [(0, board.columns.count - 1)]),
        Described("player_row", "of the player's centre, from 0 at the top", [(0, board.rows.count - 1)]),
        Described("odd_column", "1 if the player's column is an odd one, and else -1", _SIGN),
        Described("odd_row", "1 if the player's row is an odd one, and else -1", _SIGN),
        Described("player_heading_x", "the columns that the player went to the right when it last moved", _SIGN),
        Described("player_heading_y", "the rows that the player went down when it last moved", _SIGN),
        Described("player_still", f"decisions since then, up to {LONGEST_STILL}", [(0, LONGEST_STILL), (0, 1)]),
        Described("filled", "the share of the cells that are terrain", _FLAG),
        Described("filled_since", f"decisions since that share changed, up to {LONGEST_WAIT}", [(0, LONGEST_WAIT)]),
    ]
    for across, down in NEAR_CELLS:
        note = f"1 if the cell {across} to the right of the player's and {down} down is terrain, or off the board"
        facts.append(Described(near_name(across, down), note, _FLAG if abs(across) + abs(down) == 1 else [(-2, 2)]))
    if board.piece_size > 1:
        note = "1 if the player has the cell {} to the right of its box's top left one and {} down"
        facts += [Described(shape_name(*cell), note.format(*cell), [(-1, 1)]) for cell in SHAPE_CELLS]
    if board.motion is Motion.WALKS:
        note = "the share of the free cells that a walk can reach if its first step is {}"
        facts += [Described(f"room_{way}", note.format(way), _FLAG) for way in DIRECTIONS]
    return facts


def object_facts(board: Board) -> list[Described]:
    """After the kind."""
    side = max(board.columns.count, board.rows.count)
    facts = [
        Described("across", "columns from the player to the right", [(-side, side), (-3, 3), (-1, 1)]),
        Described("down", "rows from the player downward", [(-side, side), (-3, 3), (-1, 1)]),
        Described("heading_x", "the columns that it went to the right when it last moved", _SIGN),
        Described("heading_y", "the rows that it went down when it last moved", _SIGN),
    ]
    if board.motion is Motion.WALKS:
        facts.append(Described("steps", "of the shortest walk to it over free cells", [(0, 2 * side)], True))
        facts += [Described(f"reach_{way}", f"1 if a walk that begins {way} can reach it", _FLAG) for way in DIRECTIONS]
        note = f"how much longer than the shortest that walk is, up to {LONGEST_DETOUR}"
        facts += [Described(f"detour_{way}", note, [(0, LONGEST_DETOUR), (0, 2)], True) for way in DIRECTIONS]
    if board.motion is Motion.FALLS:
        place = "of a place where the player's shape can rest: "
        size = min(board.piece_size, LARGEST_PIECE)
        facts += [
            Described("rise", place + "its rows above the lowest such place", [(0, 4), (0, board.rows.count)], True),
            Described("turns", place + "the quarter turns clockwise that it takes", [(0, 1), (0, 3)], True),
            Described("side_contacts", place + "its cells' sides that touch terrain or an edge", [(0, size)], True),
            Described("end_contacts", place + "their tops and bottoms that do", [(0, size)], True),
            Described("gaps", place + "the free cells that it covers", [(0, 1), (0, size)], True),
            Described("shafts", place + "how many more free cells are then hemmed in", [(-size, size)], True),
            Described("full_rows", place + "the rows that it leaves with no free cell", [(0, 1), (0, size)], True),
        ]
    return facts
