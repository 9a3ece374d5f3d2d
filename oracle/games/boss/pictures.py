"""Draws the screen as RGB pixels. A picture depends on the state alone, and changes nothing in it."""

import math
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Picture
from oracle.games.boss.atlas import VARIANTS, Atlas, Gait, Look, atlas
from oracle.games.boss.attacks import boss_box, is_rolled_up, origin
from oracle.games.boss.bodies import STANDING_Y, towards_boss
from oracle.games.boss.fight import SAFE_FRAMES
from oracle.games.boss.scenery import PERIOD
from oracle.games.boss.sprites import POSES
from oracle.games.boss.state import BOSS_HEALTH, GROUND, HEIGHT, WIDTH, Activity
from oracle.jit import streams
from oracle.jit.compiler import entry, inlined, jitable, signed

_CHANNELS = 3
_OPAQUE = 255
_POSE_FRAMES = 5
_DRIFTERS = 18  # harmless things; every second one passes in front of the fight
_DRIFTER_LOOKS = (Look.MOTH.value, Look.EMBER.value, Look.LEAF.value, Look.EMBER.value, Look.SMOKE.value)
_DRIFTER_MARGIN = 24  # beyond each side of the screen
_LIGHTNING_FRAMES = 8  # in each stretch so long, lightning may strike
_LIGHTNING_CHANCE = 0.05
_FLASH = 70  # added to each channel
_STRUCK_FRAMES = 4
_BLINK_FRAMES = 7
_BAR = (WIDTH - 128, 6, 120, 5)  # the boss's health: left, top, full width and height
_BAR_COLOUR = (255, 70, 60)


class _Pen(NamedTuple):
    lines: Any  # (HEIGHT, WIDTH * _CHANNELS)
    atlas: Atlas
    frame: int


class _Style(NamedTuple):
    facing: int
    glow: int  # added to each channel


@inlined
def _blend(target: Any, source: Any, keep: Any, glow: int) -> None:
    """A plain loop over bytes, which the compiler turns into vector instructions."""
    for byte in range(len(target)):
        light = (glow * (_OPAQUE - keep[byte])) >> 8
        target[byte] = min(source[byte] + light + ((target[byte] * (keep[byte] + 1)) >> 8), _OPAQUE)


@jitable
def _stamp(pen: _Pen, sprite: Any, x: float, y: float, style: _Style) -> None:
    left = math.floor(x - sprite.width / 2 + 0.5)
    top = math.floor(y - sprite.height / 2 + 0.5)
    first = max(-left, 0)
    length = (min(sprite.width, WIDTH - left) - first) * _CHANNELS
    if length <= 0:
        return
    sheet = pen.atlas.sheets[signed(style.facing < 0)]
    for row in range(max(-top, 0), min(sprite.height, HEIGHT - top)):
        start = (sprite.start + row * sprite.width + first) * _CHANNELS
        target = pen.lines[top + row][(left + first) * _CHANNELS :][:length]
        _blend(target, sheet[0][start:], sheet[1][start:], style.glow)


@inlined
def _animated(pen: _Pen, look: int, variant: int, head_start: int) -> Any:
    return pen.atlas.sprites[look, variant, (pen.frame + head_start) // _POSE_FRAMES % POSES]


@inlined
def _plain(direction: float) -> _Style:
    return _Style(signed(1 if direction >= 0 else -1), signed(0))


@inlined
def _chance(seed: int, purpose: int) -> float:
    return streams.uniform(streams.derive(seed, purpose))


@jitable
def _draw_backdrop(pen: _Pen, state: Any) -> None:
    for row in range(HEIGHT):
        shift = int(state.scenery % PERIOD + pen.frame * pen.atlas.line_speeds[row]) % PERIOD
        source = pen.atlas.backdrops[state.boss.phase, row][shift * _CHANNELS :]
        line = pen.lines[row]
        for byte in range(len(line)):
            line[byte] = source[byte]


@jitable
def _draw_drifters(pen: _Pen, state: Any, first: int) -> None:
    for number in range(first, _DRIFTERS, 2):
        seed = streams.derive(state.scenery, number)
        speed = 6 * _chance(seed, 0) - 3
        span = WIDTH + 2 * _DRIFTER_MARGIN
        x = (span * _chance(seed, 1) + speed * pen.frame) % span - _DRIFTER_MARGIN
        y = GROUND * (0.2 + 0.7 * _chance(seed, 2)) + 30 * math.sin(pen.frame * (0.01 + 0.05 * _chance(seed, 3)))
        sprite = _animated(pen, _DRIFTER_LOOKS[number % len(_DRIFTER_LOOKS)], seed % VARIANTS, number)
        _stamp(pen, sprite, x, y, _plain(speed))


@jitable
def _draw_boss(pen: _Pen, boss: Any) -> None:
    since_struck = pen.frame - boss.struck
    look = Look.BALL.value if is_rolled_up(boss) else Look.BOSS.value
    style = _Style(boss.facing, signed(_FLASH * (since_struck < _STRUCK_FRAMES)))
    _stamp(pen, _animated(pen, look, boss.phase, 0), boss.x, boss_box(boss)[0], style)
    if boss.activity == Activity.WARNING.value:
        x, y = origin(boss)
        _stamp(pen, _animated(pen, Look.WARNING.value, boss.attack, 0), x, y, _plain(1.0))


@jitable
def _draw_player(pen: _Pen, state: Any) -> None:
    player = state.player
    gait = Gait.JUMPING.value if player.y < STANDING_Y else Gait.RUNNING.value if player.vx else Gait.STANDING.value
    safe_for = player.safe_until - pen.frame
    is_lit = safe_for > 0 and safe_for // _BLINK_FRAMES % 2 == 0
    style = _Style(signed(towards_boss(state)), signed(_FLASH * is_lit))
    since_hit = SAFE_FRAMES - safe_for
    if safe_for > 0 and since_hit < POSES * _STRUCK_FRAMES:
        _stamp(pen, pen.atlas.sprites[Look.BURST.value, 0, since_hit // _STRUCK_FRAMES], player.x, player.y, style)
    _stamp(pen, _animated(pen, Look.PLAYER.value, gait, 0), player.x, player.y, style)


@jitable
def _draw_shots(pen: _Pen, state: Any) -> None:
    for index in range(state.spark_count):
        spark = state.sparks[index]
        _stamp(pen, _animated(pen, Look.SPARK.value, 0, spark.born), spark.x, spark.y, _plain(spark.vx))
    for index in range(state.hazard_count):
        hazard = state.hazards[index]
        variant = streams.derive(state.scenery, hazard.born) % VARIANTS
        _stamp(pen, _animated(pen, hazard.kind, variant, hazard.born), hazard.x, hazard.y, _plain(hazard.vx))


@jitable
def _draw_lightning(pen: _Pen, state: Any) -> None:
    if _chance(state.scenery, _DRIFTERS + pen.frame // _LIGHTNING_FRAMES) < _LIGHTNING_CHANCE:
        for row in range(HEIGHT):
            line = pen.lines[row]
            for byte in range(len(line)):
                line[byte] = min(line[byte], _OPAQUE - _FLASH) + _FLASH


@jitable
def _draw_healths(pen: _Pen, state: Any) -> None:
    heart = pen.atlas.sprites[Look.HEART.value, 0, 0]
    for point in range(state.player.health):
        _stamp(pen, heart, (point + 1.0) * (heart.width + 2), float(heart.height), _plain(1.0))
    left, top, width, height = _BAR
    for row in range(top, top + height):
        for column in range(width):
            is_left = column * BOSS_HEALTH < width * state.boss.health
            for channel in range(_CHANNELS):
                pen.lines[row, (left + column) * _CHANNELS + channel] = _BAR_COLOUR[channel] // (1 if is_left else 5)


def _draw(states: Any, backdrops: Any, line_speeds: Any, sprites: Any, sheets: Any, lines: Any) -> None:
    state = states[0]
    pen = _Pen(lines, Atlas(backdrops, line_speeds, sprites, sheets), state.frame)
    _draw_backdrop(pen, state)
    _draw_drifters(pen, state, signed(0))
    _draw_boss(pen, state.boss)
    _draw_player(pen, state)
    _draw_shots(pen, state)
    _draw_drifters(pen, state, signed(1))
    _draw_lightning(pen, state)
    _draw_healths(pen, state)


def picture(world: Any) -> Picture:
    lines = np.empty((HEIGHT, WIDTH * _CHANNELS), np.uint8)
    entry(_draw)(world.state, *atlas(), lines)
    return lines.reshape(HEIGHT, WIDTH, _CHANNELS)
