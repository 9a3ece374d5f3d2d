"""Reads a maze, and refuses one that cannot be played."""

import json
import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oracle.errors import GameError
from oracle.games.pacman.generator import generate_maze
from oracle.games.pacman.grid import (
    COLUMNS,
    DOOR_TILES,
    HOUSE,
    HOUSE_LEFT,
    HOUSE_TOP,
    LEFT,
    RIGHT,
    ROWS,
    START_TILES,
    TILES,
    TUNNEL_ROW,
    in_tunnel,
)
from oracle.games.pacman.tables import FAR, MAX_CORRIDOR, build_tables
from structured_policy import fold, located

_FOLDER = Path(__file__).parent / "mazes"
BUNDLED = tuple(sorted(file.stem for file in _FOLDER.glob("*.txt")))
GENERATED = "generated"
_MAX_BYTES = 1 << 16
_CACHED_MAZES = 8  # of each kind; a maze's tables take 6 MB


def load_maze(name: str, seed: int = 0, *, for_board: bool = True) -> NDArray[np.void]:
    """The tables of a bundled maze, of a file, or of the generated maze with this seed."""
    if fold(name) == GENERATED:
        return _generated_tables(seed, for_board)
    path = _FOLDER / f"{fold(name)}.txt" if fold(name) in BUNDLED else Path(os.path.expanduser(name))
    if not path.is_file():
        raise GameError(f"{name}: no such maze file; the built-in mazes are {', '.join(BUNDLED)} and {GENERATED}")
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES)
    with located(name):
        return _checked_tables(content.decode(json.detect_encoding(content), errors="replace"))


@lru_cache(maxsize=_CACHED_MAZES)
def _generated_tables(seed: int, for_board: bool) -> NDArray[np.void]:
    """These are playable by construction."""
    return build_tables(generate_maze(seed).splitlines(), with_chase=for_board)


@lru_cache(maxsize=_CACHED_MAZES)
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


def _fixture(tile: int) -> str | None:
    """What a tile is, if it must be open in every maze."""
    if in_tunnel(tile):
        return "the tunnel"
    if tile in START_TILES:
        return "the start"
    return "the way out of the house" if tile in DOOR_TILES else None


def _check_fixtures(rows: list[str]) -> None:
    for tile in range(TILES):
        y, x = divmod(tile, COLUMNS)
        char = rows[y][x]
        house_x, house_y = x - HOUSE_LEFT, y - HOUSE_TOP
        if 0 <= house_y < len(HOUSE) and 0 <= house_x < len(HOUSE[0]):
            if char != HOUSE[house_y][house_x]:
                raise GameError(f"{_place(x, y)}: the ghost house must stay as in the classic maze")
        elif char == "-":
            raise GameError(f"{_place(x, y)}: only the ghost house has a door")
        elif char == "#" and _fixture(tile):
            raise GameError(f"{_place(x, y)}: {_fixture(tile)} must stay open")


def _destination(tile: int, char: str) -> str | None:
    """What a tile is, if Pac-Man must be able to reach it."""
    if char in ".o":
        return "food"
    if in_tunnel(tile):
        return "the tunnel"
    return "the ghost house" if tile in DOOR_TILES else None


def _check_paths(rows: list[str], maze: np.void) -> None:
    if maze["foods"] == 0:
        raise GameError("there is no food; add pellets ('.')")
    start_left, start_right = START_TILES
    steps = np.minimum(maze["away"][start_left, RIGHT], maze["away"][start_right, LEFT])[maze["slot"]]
    for tile in range(TILES):
        y, x = divmod(tile, COLUMNS)
        if steps[tile] == FAR:
            if what := _destination(tile, rows[y][x]):
                raise GameError(f"{_place(x, y)}: {what} cannot be reached from the start; open a way to it")
        elif y in (0, ROWS - 1) or (x in (0, COLUMNS - 1) and y != TUNNEL_ROW):
            raise GameError(f"{_place(x, y)}: the outer wall is open; only the tunnel may leave the maze")
    if (maze["corridor"] == MAX_CORRIDOR).any():
        y, x = divmod(int(maze["corridor"].max(axis=1).argmax()), COLUMNS)
        raise GameError(f"{_place(x, y)}: a corridor here is a ring with no junction; add a turning")
