"""The game's art, as coloured boxes. The pictures and the film are both drawn from it."""

from typing import Any, NamedTuple

from oracle.games.platformer.state import Species, Tile
from oracle.jit.compiler import inlined

TILE_PIXELS = 16
SKY = "#bfe3f0"


class Patch(NamedTuple):
    """A box in pixels, with y upward. A tile's origin is its lower left corner, and a sprite's is between its feet."""

    colour: str
    left: int
    bottom: int
    right: int
    top: int


def _player(ducking: bool, arms_up: bool, looking: int) -> list[Patch]:
    """A robot. Its visor shows the direction that is held, and its arms the jump key."""
    body, visor = "#2b59c3", "#ffe14d"
    neck = 3 if ducking else 17
    hands = neck + 3 if arms_up else max(neck - 9, 0)
    return [
        Patch(body, -4, 0, -1, 6),
        Patch(body, 1, 0, 4, 6),
        Patch(body, -4, min(neck, 6), 4, neck + 9),
        Patch(body, -6, hands, 6, hands + 6),
        Patch(visor, 2 * looking - 2, neck + 4, 2 * looking + 2, neck + 7),
    ]


def _walker() -> list[Patch]:
    """A round-backed beetle."""
    shell, eye = "#e0782a", "#3a1d08"
    back = [Patch(shell, -6, 2, 6, 8), Patch(shell, -5, 8, 5, 10), Patch(shell, -3, 10, 3, 12)]
    feet = [Patch(shell, left, 0, left + 2, 2) for left in (-5, -1, 3)]
    return [*back, *feet, Patch(eye, -3, 5, -1, 8), Patch(eye, 1, 5, 3, 8)]


def _spiker() -> list[Patch]:
    """An urchin."""
    body, eye = "#c2185b", "#ffd6e7"
    spines = [Patch(body, left, 6, left + 2, 12) for left in (-6, -1, 4)]
    return [Patch(body, -6, 0, 6, 7), *spines, Patch(eye, -3, 2, -1, 5), Patch(eye, 1, 2, 3, 5)]


def _flyer() -> list[Patch]:
    """A bat."""
    body, eye = "#5b2a86", "#f3e8ff"
    wings = [Patch(body, -6, 6, -3, 12), Patch(body, 3, 6, 6, 12), Patch(body, -5, 4, 5, 8)]
    return [*wings, Patch(body, -3, 0, 3, 8), Patch(eye, -2, 4, 0, 6)]


def _tile(colour: str, *details: Patch) -> list[Patch]:
    return [Patch(colour, 0, 0, TILE_PIXELS, TILE_PIXELS), *details]


_MORTAR = "#6d4c41"
# By Tile, and then the flag's pole and its top.
TILE_LOOKS = [
    [],
    _tile("#7a9a4a", Patch("#69873d", 2, 10, 6, 12), Patch("#69873d", 9, 3, 13, 5)),
    _tile("#b08968", Patch(_MORTAR, 0, 7, 16, 8), Patch(_MORTAR, 0, 15, 16, 16), Patch(_MORTAR, 7, 8, 8, 15)),
    _tile("#3f8f96", Patch("#6fbcc2", 3, 0, 6, 16), Patch("#2c696e", 0, 13, 16, 15)),
    _tile("#7d8491", Patch("#a3aab6", 2, 2, 14, 14)),
    [Patch("#444b55", 0, 0, 2, 16)],
    [Patch("#444b55", 0, 0, 2, 16), *(Patch("#ffffff", 2, 3 + step, 6 + 2 * step, 15 - step) for step in range(6))],
]
_POLE = len(Tile)
_PENNANT = _POLE + 1
_FLAG_HEIGHT = 5

# By Species, and then the player's poses.
SPRITE_LOOKS = [
    _walker(),
    _spiker(),
    _flyer(),
    *(
        _player(ducks, arms_up, looking)
        for ducks in (False, True)
        for arms_up in (False, True)
        for looking in (-1, 0, 1)
    ),
]
_FIRST_POSE = len(Species)


@inlined
def player_look(player: Any) -> int:
    return _FIRST_POSE + 6 * player["ducking"] + 3 * player["keys"]["jump"] + player["keys"]["direction"] + 1


@inlined
def tile_look(terrain: Any, column: int, row: int) -> int:
    if column < 0:
        return Tile.STAIR.value
    tiles = terrain["tiles"][min(column, terrain["width"] - 1)]
    if column == terrain["flag"] and tiles[row] == Tile.AIR.value:
        for height in range(1, min(_FLAG_HEIGHT, row) + 1):
            if tiles[row - height] != Tile.AIR.value:
                return _PENNANT if height == _FLAG_HEIGHT else _POLE
    return int(tiles[row])
