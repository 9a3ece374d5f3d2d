"""The rules of one frame. Speeds are in tiles a frame."""

import math
from typing import Any

from oracle.games.platformer.state import VIEW_AHEAD, VIEW_BEHIND, Species
from oracle.jit.compiler import inlined, jitable

HALF_WIDTH = 0.375  # of the player and of every enemy
STANDING_HEIGHT = 1.625
DUCKING_HEIGHT = 0.75
ENEMY_HEIGHT = 0.75

RUN_SPEED = 0.15625
WALK_SPEED = 0.09375
ENEMY_SPEEDS = (0.035, 0.035, 0.08)  # by species
_CRAWL_SPEED = 0.03
_RUN_ACCELERATION = 0.0045
_WALK_ACCELERATION = 0.0035
_AIR_ACCELERATION = 0.003
_FRICTION = 0.004
_BRAKING = 0.009
_AIR_BRAKING = 0.005

JUMP_WAIT_FRAMES = 6
_JUMP_RISE = 0.268
_RUNNING_JUMP_BONUS = 0.054  # at full speed; it grows with the square of the speed
_STOMP_RISE = 0.22
HELD_GRAVITY = 0.0105  # while the player rises with the jump key held
GRAVITY = 0.026
_FASTEST_FALL = 0.3
_DEADLY_DEPTH = -1.0

_WAKING_MARGIN = 1.0  # enemies stand still until they are this near the screen
_FULL_COLUMN = -1


@inlined
def solid_rows(terrain: Any, column: int) -> int:
    """A wall closes the level on the left, and its last column goes on to the right."""
    return _FULL_COLUMN if column < 0 else terrain.solid[min(column, terrain.width - 1)]


@inlined
def _is_solid(terrain: Any, x: float, y: float) -> bool:
    return solid_rows(terrain, math.floor(x)) >> math.floor(y) & 1 == 1


@jitable
def _is_blocked(terrain: Any, x: float, y: float, height: float) -> bool:
    """The lowest row goes on downward, so that a gap has sides."""
    lowest = max(math.floor(y), 0)
    above = max(math.ceil(y + height), 1)
    solid = solid_rows(terrain, math.floor(x - HALF_WIDTH)) | solid_rows(terrain, math.ceil(x + HALF_WIDTH) - 1)
    return solid & ((1 << above) - (1 << lowest)) != 0


@inlined
def _height(player: Any) -> float:
    return DUCKING_HEIGHT if player.ducking else STANDING_HEIGHT


@inlined
def _towards(value: float, target: float, step: float) -> float:
    return min(value + step, target) if value < target else max(value - step, target)


@jitable
def _next_speed(player: Any) -> float:
    direction = player.keys.direction
    forward = player.speed * direction
    if not player.on_ground:
        if direction == 0 or forward >= WALK_SPEED:
            return player.speed
        return _towards(player.speed, direction * WALK_SPEED, _AIR_BRAKING if forward < 0 else _AIR_ACCELERATION)
    top = _CRAWL_SPEED if player.ducking else RUN_SPEED if player.keys.run else WALK_SPEED
    change = _RUN_ACCELERATION if player.keys.run else _WALK_ACCELERATION
    if forward < 0:
        change = _BRAKING
    elif direction == 0 or forward > top:
        change = _FRICTION
    return _towards(player.speed, direction * top, change)


@jitable
def _move_across(player: Any, terrain: Any) -> None:
    player.speed = _next_speed(player)
    x = player.x + player.speed
    if _is_blocked(terrain, x, player.y, _height(player)):
        x = math.floor(x + HALF_WIDTH) - HALF_WIDTH if player.speed > 0 else math.ceil(x - HALF_WIDTH) + HALF_WIDTH
        player.speed = 0.0
    player.x = x


@inlined
def jump_rise(speed: float) -> float:
    pace = speed / RUN_SPEED
    return _JUMP_RISE + _RUNNING_JUMP_BONUS * pace * pace


@jitable
def _move_vertically(player: Any, terrain: Any) -> None:
    if player.jump_waits > 0 and player.on_ground:
        player.rise = jump_rise(player.speed)
        player.jump_waits = 0
    player.jump_waits = max(player.jump_waits - 1, 0)
    gravity = HELD_GRAVITY if player.keys.jump and player.rise > 0 else GRAVITY
    player.rise = max(player.rise - gravity, -_FASTEST_FALL)
    y = player.y + player.rise
    height = _height(player)
    player.on_ground = False
    if _is_blocked(terrain, player.x, y, height):
        player.on_ground = player.rise < 0
        y = float(math.ceil(y)) if player.on_ground else math.floor(y + height) - height
        player.rise = 0.0
    player.y = y


@jitable
def _move_enemy(enemy: Any, terrain: Any) -> None:
    """One on foot turns at a wall or a ledge. A flyer ends at a wall."""
    front = enemy.x + enemy.speed + math.copysign(HALF_WIDTH, enemy.speed)
    meets_wall = _is_solid(terrain, front, enemy.y)
    if enemy.species == Species.FLYER.value:
        enemy.alive = not meets_wall
    elif meets_wall or not _is_solid(terrain, front, enemy.y - 1):
        enemy.speed = -enemy.speed
    enemy.x += enemy.speed


@jitable
def _meet_enemies(state: Any, terrain: Any, last_y: float) -> None:
    player = state.player
    for index in range(state.enemy_count):
        enemy = state.enemies[index]
        if not (enemy.alive and -VIEW_BEHIND - _WAKING_MARGIN < enemy.x - player.x < VIEW_AHEAD + _WAKING_MARGIN):
            continue
        _move_enemy(enemy, terrain)
        if abs(enemy.x - player.x) < 2 * HALF_WIDTH and -_height(player) < player.y - enemy.y < ENEMY_HEIGHT:
            from_above = player.y < last_y and last_y > enemy.y + ENEMY_HEIGHT / 2
            if from_above and enemy.species == Species.WALKER.value:
                enemy.alive = False
                player.rise = _STOMP_RISE
            else:
                state.dead = True


@jitable
def tick(state: Any, terrain: Any) -> None:
    player = state.player
    last_y = player.y
    cannot_stand = player.ducking and _is_blocked(terrain, player.x, player.y, STANDING_HEIGHT)
    player.ducking = cannot_stand or (player.keys.down and player.on_ground)
    _move_across(player, terrain)
    _move_vertically(player, terrain)
    _meet_enemies(state, terrain, last_y)
    state.frame += 1
    state.furthest_x = max(state.furthest_x, player.x)
    state.dead = state.dead or player.y < _DEADLY_DEPTH
    state.cleared = player.x >= terrain.flag and not state.dead
