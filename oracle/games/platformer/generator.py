"""Makes a level from a seed, as a row of scenes."""

import random
from functools import cache

import numpy as np

from oracle.games.platformer.level import Level, Spawn
from oracle.games.platformer.physics import HALF_WIDTH, RUN_SPEED
from oracle.games.platformer.state import ROWS, Species, Tile

SKILLS = ("enemy", "pipe", "gap", "recover")
HARDEST = 5

_SCENES_END = 185  # no scene begins past this column
_LOWEST_GROUND = 2
_HIGHEST_GROUND = 4
_RUN_UP = 4  # tiles in which the player reaches full speed
_TALL_PIPE = 4  # too tall for a jump at walking speed
_WIDEST_GAP = 7
_TUNNEL_HEIGHT = 3  # too low to jump over a flyer


@cache
def _column(ground: int, tile: Tile = Tile.AIR, bottom: int = 0, top: int = 0) -> bytes:
    return bytes(Tile.GROUND if row < ground else tile if bottom <= row < top else Tile.AIR for row in range(ROWS))


class _Builder:
    """Adds columns from left to right."""

    def __init__(self, seed: int, difficulty: int) -> None:
        self.random = random.Random(seed).random  # the one method whose numbers Python promises to keep
        self.difficulty = difficulty
        self.ground = _LOWEST_GROUND
        self.columns: list[bytes] = []
        self.spawns: list[Spawn] = []

    def between(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low + 1))

    def flat(self, length: int) -> None:
        self.columns += [_column(self.ground)] * length

    def pit(self, length: int) -> None:
        self.columns += [_column(0)] * length

    def stack(self, tile: Tile, height: int, length: int = 1) -> None:
        self.columns += [_column(self.ground, tile, self.ground, self.ground + height)] * length

    def cover(self, first: int, bottom: int, top: int) -> None:
        """Hang bricks over the columns from `first` on."""
        self.columns[first:] = [
            _column(each.count(Tile.GROUND), Tile.BRICK, bottom, top) for each in self.columns[first:]
        ]

    def enemy(self) -> None:
        species = Species.SPIKER if self.random() < 0.15 * self.difficulty else Species.WALKER
        self.spawns.append(Spawn(species, len(self.columns), self.ground))
        self.flat(1)

    def shift_ground(self, most_up: int) -> None:
        self.ground = self.between(_LOWEST_GROUND, min(self.ground + most_up, _HIGHEST_GROUND))

    def finish(self, x: float, speed: float = 0.0) -> Level:
        self.flat(4)
        flag = len(self.columns)
        self.flat(2)
        tiles = np.frombuffer(b"".join(self.columns), np.uint8).reshape(-1, ROWS)
        return Level(tiles, self.spawns, flag, x, _LOWEST_GROUND, speed)


def _enemies(build: _Builder) -> None:
    build.flat(2)
    for _ in range(build.between(1, 1 + (build.difficulty + 1) // 2)):
        build.enemy()
        build.flat(build.between(1, 4))


def _pipes(build: _Builder) -> None:
    tallest = min(2 + build.difficulty, _TALL_PIPE)
    build.flat(_RUN_UP)
    build.stack(Tile.PIPE, build.between(2, tallest), 2)
    if build.random() < 0.2 * build.difficulty:
        build.flat(build.between(_RUN_UP, _RUN_UP + 2))
        if build.random() < 0.5:
            build.enemy()
            build.flat(2)
        build.stack(Tile.PIPE, tallest, 2)


def _gap(build: _Builder) -> None:
    width = build.between(1 + (build.difficulty + 1) // 2, min(3 + build.difficulty, _WIDEST_GAP))
    build.flat(_RUN_UP)
    build.pit(width)
    build.shift_ground(most_up=int(width <= 5))
    build.flat(2)


def _islands(build: _Builder) -> None:
    widest = 2 + (build.difficulty + 1) // 2
    shortest = 5 - (build.difficulty + 1) // 2
    build.flat(_RUN_UP - 1)
    for _ in range(build.between(1, 1 + build.difficulty // 2)):
        build.pit(build.between(2, widest))
        build.shift_ground(most_up=1)
        build.flat(build.between(shortest, shortest + 2))
    build.pit(build.between(2, min(widest, 4)))
    build.flat(2)


def _stairs(build: _Builder) -> None:
    height = build.between(3, 4)
    build.flat(1)
    for step in range(1, height + 1):
        build.stack(Tile.STAIR, step)
    build.stack(Tile.STAIR, height)
    if build.random() < 0.2 * build.difficulty:
        build.pit(build.between(2, 3))
    for step in range(height, 0, -1):
        build.stack(Tile.STAIR, step)


def _low_ceiling(build: _Builder) -> None:
    build.flat(1)
    first = len(build.columns)
    build.flat(build.between(3, 5))
    if build.random() < 0.5:
        build.pit(build.between(2, 3))
    else:
        build.flat(2)
        build.enemy()
    build.flat(build.between(2, 3))
    bottom = build.ground + (4 if build.difficulty == HARDEST else 5)
    build.cover(first, bottom, bottom + 1)


def _tunnel(build: _Builder) -> None:
    """A flyer comes through at head height. The step after it keeps other enemies out."""
    build.flat(2)
    first = len(build.columns)
    build.flat(build.between(7, 10))
    build.cover(first, build.ground + _TUNNEL_HEIGHT, ROWS)
    build.spawns.append(Spawn(Species.FLYER, len(build.columns) - build.between(0, 2), build.ground + 1))
    build.flat(2)
    build.stack(Tile.STAIR, 1)


_SCENES = (_enemies, _enemies, _pipes, _pipes, _gap, _gap, _islands, _stairs, _low_ceiling, _tunnel)


def whole_level(seed: int, difficulty: int) -> Level:
    build = _Builder(seed, difficulty)
    build.flat(8)
    while len(build.columns) < _SCENES_END:
        _SCENES[build.between(0, len(_SCENES) - 1)](build)
        build.flat(HARDEST - difficulty + build.between(0, 3))
    return build.finish(x=2 + build.random())


def _recovery(build: _Builder) -> Level:
    """The player stands too near a tall pipe or a wide gap to pass it, and must back up."""
    build.flat(build.between(_RUN_UP + 1, 10))
    x = len(build.columns) - HALF_WIDTH - 0.5 * build.random()
    if build.random() < 0.5:
        build.stack(Tile.PIPE, _TALL_PIPE, 2)
    else:
        build.pit(build.between(5, 6))
    return build.finish(x)


def skill_scene(seed: int, difficulty: int, skill: str) -> Level:
    build = _Builder(seed, difficulty)
    if skill == "recover":
        return _recovery(build)
    build.flat(build.between(5, 9))
    {"enemy": _enemies, "pipe": _pipes, "gap": _gap}[skill](build)
    return build.finish(x=1 + 2 * build.random(), speed=RUN_SPEED * build.random())
