"""Draws the screen as plain RGB pixels."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Picture
from oracle.games.platformer.looks import SKY, SPRITE_LOOKS, TILE_LOOKS, TILE_PIXELS, Patch, player_look, tile_look
from oracle.games.platformer.state import ROWS, VIEW_BEHIND, VIEW_COLUMNS
from oracle.jit.compiler import entry, jitable

_HEIGHT = ROWS * TILE_PIXELS
_WIDTH = VIEW_COLUMNS * TILE_PIXELS
_CHANNELS = 3
_TILE_BYTES = TILE_PIXELS * _CHANNELS  # of one line of pixels
_SPRITE_HEIGHT = 2 * TILE_PIXELS


class _Atlas(NamedTuple):
    tiles: Any  # (looks, lines, _TILE_BYTES)
    sprites: Any  # (looks, lines, pixels, 4): red, green, blue, and whether the pixel is drawn


def _painted(patches: Sequence[Patch], height: int, origin: int) -> Picture:
    pixels = np.zeros((height, TILE_PIXELS, _CHANNELS + 1), np.uint8)
    for colour, left, bottom, right, top in patches:
        pixels[height - top : height - bottom, origin + left : origin + right] = (*bytes.fromhex(colour[1:]), 1)
    return pixels


@cache
def _atlas() -> _Atlas:
    sky = Patch(SKY, 0, 0, TILE_PIXELS, TILE_PIXELS)
    tiles = np.array([_painted([sky, *look], TILE_PIXELS, 0)[..., :_CHANNELS] for look in TILE_LOOKS])
    sprites = np.array([_painted(look, _SPRITE_HEIGHT, TILE_PIXELS // 2) for look in SPRITE_LOOKS])
    return _Atlas(tiles.reshape(-1, TILE_PIXELS, _TILE_BYTES), sprites)


@jitable
def _draw_terrain(terrain: Any, tiles: Any, camera: int, lines: Any) -> None:
    for column in range(camera // TILE_PIXELS, camera // TILE_PIXELS + VIEW_COLUMNS + 1):
        left = (column * TILE_PIXELS - camera) * _CHANNELS
        first = max(-left, 0)
        last = min(_TILE_BYTES, lines.shape[1] - left)
        for row in range(ROWS):
            tile = tiles[tile_look(terrain, column, row)]
            for line in range(TILE_PIXELS):
                source = tile[line, first:last]
                target = lines[(ROWS - 1 - row) * TILE_PIXELS + line, left + first : left + last]
                for byte in range(len(source)):
                    target[byte] = source[byte]


@jitable
def _draw_sprite(sprite: Any, x: float, y: float, camera: int, lines: Any) -> None:
    left = math.floor(x * TILE_PIXELS) - camera - TILE_PIXELS // 2
    top = _HEIGHT - math.floor(y * TILE_PIXELS) - _SPRITE_HEIGHT
    for line in range(max(-top, 0), min(_SPRITE_HEIGHT, _HEIGHT - top)):
        for pixel in range(max(-left, 0), min(TILE_PIXELS, _WIDTH - left)):
            if sprite[line, pixel, _CHANNELS]:
                for channel in range(_CHANNELS):
                    lines[top + line, (left + pixel) * _CHANNELS + channel] = sprite[line, pixel, channel]


def _draw(states: Any, terrains: Any, tiles: Any, sprites: Any, lines: Any) -> None:
    state = states[0]
    player = state.player
    camera = math.floor(player.x * TILE_PIXELS) - VIEW_BEHIND * TILE_PIXELS
    _draw_terrain(terrains[0], tiles, camera, lines)
    for index in range(state.enemy_count):
        enemy = state.enemies[index]
        if enemy.alive:
            _draw_sprite(sprites[enemy.species], enemy.x, enemy.y, camera, lines)
    _draw_sprite(sprites[player_look(player)], player.x, player.y, camera, lines)


def picture(world: Any) -> Picture:
    lines = np.empty((_HEIGHT, _WIDTH * _CHANNELS), np.uint8)
    entry(_draw)(world.state, world.terrain, *_atlas(), lines)
    return lines.reshape(_HEIGHT, _WIDTH, _CHANNELS)
