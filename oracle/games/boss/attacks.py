"""What the boss does: it rests, warns of an attack that it has drawn at random, and makes it."""

import math
from typing import Any

from oracle.games.boss.bodies import BOMB_GRAVITY, add_hazard
from oracle.games.boss.state import BALL_SIDE, GROUND, KIND_HEIGHTS, KIND_WIDTHS, WIDTH, Activity, Attack, Kind
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable

BOSS_WIDTH = KIND_WIDTHS[Kind.BOSS]
BOSS_HEIGHT = KIND_HEIGHTS[Kind.BOSS]
HOME_MARGIN = 44  # from the screen's edge to where the boss stands
HOVERING_PHASE = 1  # counted from 0

# By phase. An attack that is listed twice is twice as likely.
_ATTACKS = (
    (Attack.AIMED.value, Attack.AIMED.value, Attack.ARCS.value, Attack.WAVES.value, Attack.WAVES.value),
    (Attack.AIMED.value, Attack.AIMED.value, Attack.ARCS.value, Attack.ARCS.value, Attack.MINIONS.value),
    (Attack.CHARGE.value, Attack.CHARGE.value, Attack.AIMED.value, Attack.WAVES.value, Attack.MINIONS.value),
)
_LONGEST_RESTS = (30, 24, 16)
_BOLT_SPEEDS = (2.8, 3.0, 3.3)
_WAVE_SPEEDS = (3.2, 3.2, 4.0)
# By Attack.
_WARNING_FRAMES = (24, 24, 24, 30, 42)
_VOLLEYS = (2, 3, 2, 2, 0)
_VOLLEY_FRAMES = (20, 10, 46, 44, 0)  # between two shots of a volley

_SHORTEST_REST = 6
_HOVER_HEIGHT = 46.0
_HOVER_SWAY = 70.0  # towards the middle of the screen
_HOVER_FRAMES = 300  # of one sway there and back
_DRIFT_SPEED = 1.0
_CHARGE_SPEED = 5.0
_BOMB_FRAMES = 66  # in the air
_BOMB_SCATTER = 60.0
_MINION_SPEEDS = (1.3, 2.1)
_EDGE_MARGIN = 14.0  # from the screen's edge to where minions come in
_MOUTH_RISE = 14.0  # above the boss's centre


@inlined
def _draw(state: Any) -> float:
    state.stream = streams.advance(state.stream)
    return streams.uniform(state.stream)


@inlined
def _between(state: Any, low: float, high: float) -> float:
    return low + (high - low) * _draw(state)


@inlined
def is_rolled_up(boss: Any) -> bool:
    return boss.attack == Attack.CHARGE.value and boss.activity != Activity.RESTING.value


@inlined
def is_charging(boss: Any) -> bool:
    return boss.attack == Attack.CHARGE.value and boss.activity == Activity.ATTACKING.value


@inlined
def boss_box(boss: Any) -> tuple[float, float, float]:
    """The y of its centre, its width and its height. A ball rests where the boss's feet were."""
    if is_rolled_up(boss):
        return boss.y + (BOSS_HEIGHT - BALL_SIDE) / 2, float(BALL_SIDE), float(BALL_SIDE)
    return boss.y, float(BOSS_WIDTH), float(BOSS_HEIGHT)


@inlined
def _from_edge(side: int, margin: float) -> float:
    """A `side` of 1 is the right."""
    return WIDTH / 2 + side * (WIDTH / 2 - margin)


@jitable
def origin(boss: Any) -> tuple[float, float]:
    """Where the boss's attack comes from, and so where the warning shows."""
    front = boss.x + boss.facing * BOSS_WIDTH / 2
    if boss.attack == Attack.AIMED.value:
        return front, boss.y - _MOUTH_RISE
    if boss.attack == Attack.ARCS.value:
        return boss.x, boss.y - BOSS_HEIGHT / 2
    if boss.attack == Attack.WAVES.value:
        return front, GROUND - KIND_HEIGHTS[Kind.WAVE.value] / 2
    if boss.attack == Attack.MINIONS.value:
        return _from_edge(boss.facing, _EDGE_MARGIN), GROUND - KIND_HEIGHTS[Kind.MINION.value] / 2
    return boss.x, boss.y - _MOUTH_RISE


@jitable
def _shoot(state: Any) -> None:
    boss = state.boss
    player = state.player
    x, y = origin(boss)
    if boss.attack == Attack.AIMED.value:
        angle = math.atan2(player.y - y, player.x - x)
        speed = _BOLT_SPEEDS[boss.phase]
        add_hazard(state, Kind.BOLT.value, x, y, speed * math.cos(angle), speed * math.sin(angle))
    elif boss.attack == Attack.ARCS.value:
        target = player.x + _between(state, -_BOMB_SCATTER, _BOMB_SCATTER)
        vy = (GROUND - y) / _BOMB_FRAMES - BOMB_GRAVITY * _BOMB_FRAMES / 2
        add_hazard(state, Kind.BOMB.value, x, y, (target - x) / _BOMB_FRAMES, vy)
    elif boss.attack == Attack.WAVES.value:
        add_hazard(state, Kind.WAVE.value, x, y, boss.facing * _WAVE_SPEEDS[boss.phase], 0.0)
    else:
        speed = _between(state, _MINION_SPEEDS[0], _MINION_SPEEDS[1])
        add_hazard(state, Kind.MINION.value, x, y, -boss.facing * speed, 0.0)


@inlined
def _begin(state: Any, activity: int) -> None:
    state.boss.activity = activity
    state.boss.began = state.frame


@jitable
def begin_rest(state: Any) -> None:
    _begin(state, Activity.RESTING.value)
    state.boss.rest = int(_between(state, _SHORTEST_REST, _LONGEST_RESTS[state.boss.phase]))


@inlined
def _limited(step: float, speed: float) -> float:
    return min(max(step, -speed), speed)


@jitable
def _move(state: Any) -> None:
    boss = state.boss
    x = _from_edge(boss.facing if is_charging(boss) else -boss.facing, HOME_MARGIN)
    y = GROUND - BOSS_HEIGHT / 2
    if boss.phase == HOVERING_PHASE:
        turn = 2 * math.pi * (state.frame - state.phase_frames[HOVERING_PHASE]) / _HOVER_FRAMES
        x += boss.facing * _HOVER_SWAY * (1 - math.cos(turn)) / 2
        y -= _HOVER_HEIGHT
    boss.vx = _limited(x - boss.x, _CHARGE_SPEED if is_charging(boss) else _DRIFT_SPEED)
    boss.vy = _limited(y - boss.y, _DRIFT_SPEED)
    boss.x += boss.vx
    boss.y += boss.vy


@jitable
def _attack(state: Any, elapsed: int) -> None:
    boss = state.boss
    if boss.attack == Attack.CHARGE.value:
        if elapsed > 1 and abs(boss.vx) < _CHARGE_SPEED:  # it has reached the other side
            boss.facing = -boss.facing
            begin_rest(state)
    elif (elapsed - 1) % _VOLLEY_FRAMES[boss.attack] == 0:
        _shoot(state)
        if (elapsed - 1) // _VOLLEY_FRAMES[boss.attack] == _VOLLEYS[boss.attack] - 1:
            begin_rest(state)


@jitable
def act(state: Any) -> None:
    """One frame of the boss. It begins no attack while it takes off or lands."""
    boss = state.boss
    _move(state)
    elapsed = state.frame - boss.began
    if boss.activity == Activity.ATTACKING.value:
        _attack(state, elapsed)
    elif boss.activity == Activity.WARNING.value:
        if elapsed >= _WARNING_FRAMES[boss.attack]:
            _begin(state, Activity.ATTACKING.value)
    elif elapsed >= boss.rest and boss.vy == 0:
        attacks = _ATTACKS[boss.phase]
        boss.attack = attacks[int(_draw(state) * len(attacks))]
        _begin(state, Activity.WARNING.value)
