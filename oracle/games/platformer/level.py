"""A level before it is played, how it is laid out in the game's records, and the obstacles in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.games.platformer.physics import ENEMY_SPEEDS
from oracle.games.platformer.state import ROWS, STATE, Species, Tile

OBSTACLES = ("enemies", "flyers", "pipes", "gaps", "stairs", "ceilings")
FRAMES_A_TILE = 18  # the time limit; running takes 6.4, and walking 10.7

_FEWEST_FRAMES = 900
_ROW_BITS = np.append(1 << np.arange(ROWS - 1), -1 << ROWS - 1)


class Spawn(NamedTuple):
    species: Species
    column: int
    row: int


class Level(NamedTuple):
    tiles: NDArray[np.uint8]  # (columns, ROWS) of Tile, from the lowest row up
    enemies: Sequence[Spawn]
    flag: int  # its column
    x: float  # where the player starts
    y: int
    speed: float = 0.0


def lay_out(level: Level, terrain: Any, opening: Any) -> None:
    """Fill one TERRAIN and one STATE, each an array of shape (1,)."""
    width = len(level.tiles)
    terrain["width"] = width
    terrain["flag"] = level.flag
    terrain["tiles"][0, :width] = level.tiles
    terrain["solid"][0, :width] = (level.tiles != Tile.AIR.value) @ _ROW_BITS
    opening[:] = np.zeros(1, STATE)
    player = opening["player"]
    player["x"] = opening["start_x"] = opening["furthest_x"] = level.x
    player["y"] = level.y
    player["speed"] = level.speed
    player["on_ground"] = True
    opening["last_frame"] = max(FRAMES_A_TILE * level.flag, _FEWEST_FRAMES)
    opening["enemy_count"] = len(level.enemies)
    opening["enemies"][0, : len(level.enemies)] = [
        (column + 0.5, row, -ENEMY_SPEEDS[species], column, species, True) for species, column, row in level.enemies
    ]


def _runs_passed(is_obstacle: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(is_obstacle[:-1] & ~is_obstacle[1:]))


def obstacles_passed(state: Any, terrain: Any) -> list[int]:
    """A count for each of `OBSTACLES`. An enemy is passed with the column that it started in."""
    first = int(state["start_x"])
    last = int(state["furthest_x"])
    enemies = state["enemies"][: state["enemy_count"]]
    species = enemies["species"][(first <= enemies["first_column"]) & (enemies["first_column"] < last)].tolist()
    flyers = species.count(Species.FLYER)
    tiles = terrain["tiles"][first : last + 1]
    pipes, stairs, ceilings = ((tiles == tile.value).any(axis=1) for tile in (Tile.PIPE, Tile.STAIR, Tile.BRICK))
    gaps = tiles[:, 0] == Tile.AIR.value
    return [len(species) - flyers, flyers, *map(_runs_passed, (pipes, gaps, stairs, ceilings))]
