"""All the art, packed into a few arrays for compiled code to draw from."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Picture
from oracle.games.boss import sprites
from oracle.games.boss.scenery import LINE_SPEEDS, backdrop
from oracle.games.boss.sprites import POSES
from oracle.games.boss.state import HEIGHT, PHASES, Kind

VARIANTS = 5  # of each look: its colours, or for the boss its phases, or for the player its gaits


class Look(IntEnum):
    """The first seven are those of Kind."""

    BOLT = Kind.BOLT.value
    BOMB = Kind.BOMB.value
    WAVE = Kind.WAVE.value
    MINION = Kind.MINION.value
    BOSS = Kind.BOSS.value
    WARNING = Kind.WARNING.value
    PLAYER = Kind.PLAYER.value
    BALL = 7
    SPARK = 8
    BURST = 9
    HEART = 10
    MOTH = 11
    LEAF = 12
    EMBER = 13
    SMOKE = 14


class Gait(IntEnum):
    STANDING = 0
    RUNNING = 1
    JUMPING = 2


_SPRITE = np.dtype([(name, np.int64) for name in ("start", "width", "height")])


class Atlas(NamedTuple):
    backdrops: Any  # (PHASES, HEIGHT, the bytes of a line)
    line_speeds: Any  # (HEIGHT,)
    sprites: Any  # (looks, VARIANTS, POSES) of _SPRITE
    # (2, 2, bytes), with each sprite's pixels line by line from its start. The first axis is right and mirrored. The
    # second is the colour times its opacity, and how much of what lies behind is kept.
    sheets: Any


def _player(gait: int, pose: int) -> Picture:
    return sprites.player((0.3, (1, 0.3, -1, 0.3)[pose], 1)[gait], pose)


def _coloured(paint: Callable[[float, int], Picture], first_hue: float) -> tuple[Callable[[int, int], Picture], int]:
    return lambda variant, pose: paint(first_hue + variant / VARIANTS, pose), VARIANTS


# How to paint each look from a variant and a pose, and how many variants it has.
_PAINTERS: dict[Look, tuple[Callable[[int, int], Picture], int]] = {
    Look.BOLT: _coloured(sprites.bolt, 0.0),
    Look.BOMB: _coloured(sprites.bomb, 0.1),
    Look.WAVE: _coloured(sprites.wave, 0.0),
    Look.MINION: _coloured(sprites.minion, 0.05),
    Look.BOSS: (sprites.boss, PHASES),
    Look.WARNING: _coloured(sprites.warning, 0.14),
    Look.PLAYER: (_player, len(Gait)),
    Look.BALL: (sprites.ball, PHASES),
    Look.SPARK: (lambda _, pose: sprites.spark(pose), 1),
    Look.BURST: (lambda _, pose: sprites.burst(pose), 1),
    Look.HEART: (lambda *_: sprites.heart(), 1),
    Look.MOTH: _coloured(sprites.moth, 0.0),
    Look.LEAF: _coloured(sprites.leaf, 0.08),
    Look.EMBER: _coloured(sprites.ember, 0.0),
    Look.SMOKE: _coloured(sprites.smoke, 0.0),
}


def _layers(sprite: Picture) -> list[Picture]:
    opacity = np.repeat(sprite[..., 3:], 3, axis=2)
    return [(sprite[..., :3] * (opacity / 255)).astype(np.uint8).ravel(), (255 - opacity).ravel()]


@cache
def atlas() -> Atlas:
    places = np.zeros((len(Look), VARIANTS, POSES), _SPRITE)
    parts = []
    start = 0
    for look, (paint, variants) in _PAINTERS.items():
        for variant, pose in np.ndindex(variants, POSES):
            sprite = paint(variant, pose)
            height, width, _ = sprite.shape
            places[look, variant, pose] = (start, width, height)
            parts.append([_layers(sprite), _layers(sprite[:, ::-1])])
            start += height * width
    backdrops = np.array([backdrop(phase).reshape(HEIGHT, -1) for phase in range(PHASES)])
    return Atlas(backdrops, LINE_SPEEDS, places, np.concatenate(parts, axis=-1))
