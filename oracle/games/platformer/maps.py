"""Reads a level from a text map, and refuses one that cannot be played."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.errors import GameError
from oracle.games.platformer.level import Level, Spawn
from oracle.games.platformer.state import MAX_COLUMNS, MAX_ENEMIES, ROWS, Species, Tile
from structured_policy import fold, located

_FOLDER = Path(__file__).parent / "levels"
BUNDLED = tuple(sorted(file.stem for file in _FOLDER.glob("*.txt")))
_MAX_BYTES = 1 << 16

_TILES = {".": Tile.AIR, "#": Tile.GROUND, "=": Tile.BRICK, "p": Tile.PIPE, "x": Tile.STAIR}
_SPECIES = {"w": Species.WALKER, "s": Species.SPIKER, "b": Species.FLYER}
_START = "@"
_FLAG = "f"
_LEGEND = "use . or a space for air, # ground, = brick, P pipe, X stair, W walker, S spiker, B flyer, @ start, F flag"


class _Mark(NamedTuple):
    """A character that is no tile."""

    symbol: str
    column: int
    row: int  # from the bottom
    place: str  # as an editor shows it


def load_level(name: str) -> Level:
    """A bundled level, or a file."""
    path = _FOLDER / f"{fold(name)}.txt" if fold(name) in BUNDLED else Path(name).expanduser()
    if not path.is_file():
        raise GameError(f"{name}: no such level file; the bundled levels are {', '.join(BUNDLED)}")
    with located(name):
        if path.stat().st_size > _MAX_BYTES:
            raise GameError(f"this is too large for a map, which has at most {ROWS} rows of {MAX_COLUMNS} columns")
        try:
            return read_map(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise GameError("this is not UTF-8 text; save it as UTF-8") from None


def _read_grid(text: str) -> tuple[NDArray[np.uint8], list[_Mark]]:
    """The last line is the lowest row. Editors strip the spaces at a line's end, so a short line ends in air."""
    lines = [line.rstrip() for line in text.rstrip().split("\n")]
    indent = min((len(line) - len(line.lstrip(" ")) for line in lines if line), default=0)
    tiles = np.zeros((min(max(map(len, lines)) - indent, MAX_COLUMNS), ROWS), np.uint8)
    marks = []
    for number, line in enumerate(lines, 1):
        row = len(lines) - number
        for column, written in enumerate(line[indent:]):
            symbol = "." if written in " \N{NO-BREAK SPACE}" else written.lower()
            place = f"row {number}, column {indent + column + 1}"
            if symbol not in (*_TILES, *_SPECIES, _START, _FLAG):
                raise GameError(f"{place}: unknown tile {written!r}; {_LEGEND}")
            if column >= MAX_COLUMNS:
                raise GameError(f"{place}: a map has at most {MAX_COLUMNS} columns")
            if symbol == ".":
                continue
            if row >= ROWS:
                raise GameError(f"{place}: a map has at most {ROWS} rows, and this is {row + 1} from the bottom")
            if symbol in _TILES:
                tiles[column, row] = _TILES[symbol]
            else:
                marks.append(_Mark(symbol, column, row, place))
    return tiles, marks


def _only(marks: list[_Mark], symbol: str, what: str) -> _Mark:
    found = [mark for mark in marks if mark.symbol == symbol]
    if not found:
        raise GameError(f"the map has no {what}; mark it with {symbol.upper()}")
    if len(found) > 1:
        raise GameError(f"{found[1].place}: a second {what}, after the one at {found[0].place}; keep one")
    return found[0]


def read_map(text: str) -> Level:
    tiles, marks = _read_grid(text)
    start = _only(marks, _START, "start")
    flag = _only(marks, _FLAG, "flag")
    if flag.column <= start.column:
        raise GameError(f"{flag.place}: the flag must be to the right of the start, which is at {start.place}")
    for mark in marks:
        stands = mark.row > 0 and tiles[mark.column, mark.row - 1] != Tile.AIR
        if not stands and _SPECIES.get(mark.symbol) != Species.FLYER:
            raise GameError(f"{mark.place}: {mark.symbol.upper()} must stand on a tile; put one in the row below it")
    if tiles[start.column, start.row : start.row + 2].any():
        raise GameError(f"{start.place}: the player is two tiles tall; clear the tile above the start")
    enemies = [mark for mark in marks if mark.symbol in _SPECIES]
    if len(enemies) > MAX_ENEMIES:
        raise GameError(f"{enemies[MAX_ENEMIES].place}: a map has at most {MAX_ENEMIES} enemies")
    spawns = [Spawn(_SPECIES[mark.symbol], mark.column, mark.row) for mark in enemies]
    return Level(tiles, spawns, flag.column, start.column + 0.5, start.row)
