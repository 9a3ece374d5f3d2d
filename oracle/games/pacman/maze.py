"""Reads a maze, and refuses one that cannot be played."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oracle.errors import GameError
from oracle.games.pacman.grid import COLUMNS, LEFT, RIGHT, ROWS, TILES, TUNNEL_ROW, in_tunnel, tile_at
from oracle.games.pacman.tables import FAR, MAX_CORRIDOR, build_tables
from structured_policy import fold, located

_FOLDER = Path(__file__).parent / "mazes"
BUNDLED = tuple(sorted(file.stem for file in _FOLDER.glob("*.txt")))
_MAX_BYTES = 1 << 16

_HOUSE_TOP, _HOUSE_LEFT = 12, 10
_HOUSE = ("###--###", "#      #", "#      #", "#      #", "########")
_START, _DOORSTEP = ((13, 23), (14, 23)), ((13, 11), (14, 11))


def load_maze(name: str) -> NDArray[np.void]:
    """The tables of a bundled maze or of a file."""
    path = _FOLDER / f"{fold(name)}.txt" if fold(name) in BUNDLED else Path(name)
    if not path.is_file():
        raise GameError(f"{name}: no such maze file; the bundled mazes are {', '.join(BUNDLED)}")
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES)
    with located(name):
        return _checked_tables(content.decode(json.detect_encoding(content), errors="replace"))


@lru_cache(maxsize=8)
def _checked_tables(text: str) -> NDArray[np.void]:
    rows = _read_rows(text)
    _check_fixtures(rows)
    tables = build_tables(rows)
    _check_paths(rows, tables[0])
    return tables


def _place(x: int, y: int) -> str:
    return f"row {y + 1}, column {x + 1}"


def _read_rows(text: str) -> list[str]:
    # Editors strip the spaces at the end of a row, or add some.
    rows = [line.rstrip().lower().ljust(COLUMNS) for line in text.splitlines() if line.strip()]
    if len(rows) != ROWS:
        raise GameError(f"a maze has {ROWS} rows, but this has {len(rows)}")
    for y, row in enumerate(rows):
        if len(row) != COLUMNS:
            raise GameError(f"row {y + 1} has {len(row)} tiles, but must have {COLUMNS}")
        for x, char in enumerate(row):
            if char not in "#-.o ":
                raise GameError(f"{_place(x, y)}: unknown tile {char!r}; use '#', '-', '.', 'o' or a space")
    return rows


def _check_fixtures(rows: list[str]) -> None:
    for tile in range(TILES):
        y, x = divmod(tile, COLUMNS)
        char, house_y, house_x = rows[y][x], y - _HOUSE_TOP, x - _HOUSE_LEFT
        if 0 <= house_y < len(_HOUSE) and 0 <= house_x < len(_HOUSE[0]):
            if char != _HOUSE[house_y][house_x]:
                raise GameError(f"{_place(x, y)}: the ghost house must stay as in the classic maze")
        elif char == "-":
            raise GameError(f"{_place(x, y)}: only the ghost house has a door")
        elif char == "#" and (in_tunnel(tile) or (x, y) in _START + _DOORSTEP):
            what = "the tunnel" if in_tunnel(tile) else "the start" if (x, y) in _START else "the way out of the house"
            raise GameError(f"{_place(x, y)}: {what} must stay open")


def _check_paths(rows: list[str], maze: np.void) -> None:
    if maze["foods"] == 0:
        raise GameError("there is no food; add pellets ('.')")
    start_left, start_right = (tile_at(*place) for place in _START)
    steps = np.minimum(maze["away"][start_left, RIGHT], maze["away"][start_right, LEFT])[maze["slot"]]
    for tile in range(TILES):
        y, x = divmod(tile, COLUMNS)
        if steps[tile] == FAR:
            if rows[y][x] in ".o" or (x, y) in _DOORSTEP or in_tunnel(tile):
                what = "food" if rows[y][x] in ".o" else "the tunnel" if in_tunnel(tile) else "the ghost house"
                raise GameError(f"{_place(x, y)}: {what} cannot be reached from the start; open a way to it")
        elif y in (0, ROWS - 1) or (x in (0, COLUMNS - 1) and y != TUNNEL_ROW):
            raise GameError(f"{_place(x, y)}: the outer wall is open; only the tunnel may leave the maze")
    if (maze["corridor"] == MAX_CORRIDOR).any():
        y, x = divmod(int(maze["corridor"].max(axis=1).argmax()), COLUMNS)
        raise GameError(f"{_place(x, y)}: a corridor here is a ring with no junction; add a turning")
