"""One frame of the fight: who moves, who is hit, and what the screen then shows."""

from typing import Any

from oracle.games.boss.attacks import BOSS_HEIGHT, HOME_MARGIN, act, begin_rest, boss_box, is_charging, origin
from oracle.games.boss.bodies import (
    STANDING_Y,
    move_hazards,
    move_player,
    move_sparks,
    remove_hazard,
    remove_spark,
    touches,
)
from oracle.games.boss.state import (
    BOSS_HEALTH,
    GROUND,
    KIND_HEIGHTS,
    KIND_WIDTHS,
    LAST_FRAME,
    OPTION_NAMES,
    PHASE_HEALTH,
    PLAYER_HEALTH,
    WIDTH,
    Activity,
    Cause,
    Kind,
)
from oracle.jit import streams
from oracle.jit.compiler import inlined, jitable

SAFE_FRAMES = 60  # after a hit

_FIRST_X = 60.0
_NO_KEYS = OPTION_NAMES.index("none")
_RULES_PURPOSE = 31
_SCENERY_PURPOSE = 32


@jitable
def open_fight(state: Any, seed: int) -> None:
    state.frame = state.hazard_count = state.spark_count = 0
    state.last_frame = LAST_FRAME
    state.delay_ms = 0.0
    state.stream = streams.derive(seed, _RULES_PURPOSE)
    state.scenery = streams.derive(seed, _SCENERY_PURPOSE)
    for cause in range(len(state.hits)):
        state.hits[cause] = 0
    player = state.player
    player.x = _FIRST_X
    player.y = STANDING_Y
    player.vx = player.vy = 0.0
    player.option = _NO_KEYS
    player.health = PLAYER_HEALTH
    player.safe_until = 0
    boss = state.boss
    boss.x = WIDTH - HOME_MARGIN
    boss.y = GROUND - BOSS_HEIGHT / 2
    boss.vx = boss.vy = 0.0
    boss.health = BOSS_HEALTH
    boss.facing = -1
    boss.attack = 0
    boss.struck = -LAST_FRAME
    _begin_phase(state, 0)


@jitable
def _begin_phase(state: Any, phase: int) -> None:
    state.boss.phase = phase
    state.phase_frames[phase] = state.frame
    state.phase_healths[phase] = state.player.health
    begin_rest(state)


@inlined
def is_over(state: Any) -> bool:
    return state.boss.health == 0 or state.player.health == 0 or state.frame >= state.last_frame


@inlined
def _is_inside(spark: Any, x: float, y: float, width: float, height: float) -> bool:
    return abs(spark.x - x) < width / 2 and abs(spark.y - y) < height / 2


@jitable
def _strike_boss(state: Any, spark: Any) -> bool:
    boss = state.boss
    y, width, height = boss_box(boss)
    if boss.health == 0 or not _is_inside(spark, boss.x, y, width, height):
        return False
    boss.health -= 1
    boss.struck = state.frame
    if boss.health > 0 and boss.health % PHASE_HEALTH == 0:
        _begin_phase(state, boss.phase + 1)
    return True


@jitable
def _strike_minion(state: Any, spark: Any) -> bool:
    for index in range(state.hazard_count):
        hazard = state.hazards[index]
        width = KIND_WIDTHS[hazard.kind]
        if hazard.kind == Kind.MINION.value and _is_inside(spark, hazard.x, hazard.y, width, KIND_HEIGHTS[hazard.kind]):
            remove_hazard(state, index)
            return True
    return False


@inlined
def _hurt(state: Any, cause: int) -> None:
    state.player.health -= 1
    state.player.safe_until = state.frame + SAFE_FRAMES
    state.hits[cause] += 1


@jitable
def _take_hit(state: Any) -> None:
    player = state.player
    for index in range(state.hazard_count):
        hazard = state.hazards[index]
        if touches(hazard.x - player.x, hazard.y - player.y, KIND_WIDTHS[hazard.kind], KIND_HEIGHTS[hazard.kind]):
            _hurt(state, hazard.kind)
            remove_hazard(state, index)
            return
    y, width, height = boss_box(state.boss)
    if touches(state.boss.x - player.x, y - player.y, width, height):
        _hurt(state, Cause.CHARGE.value if is_charging(state.boss) else Cause.TOUCH.value)


@jitable
def tick(state: Any) -> None:
    state.frame += 1
    move_player(state.player)
    move_hazards(state)
    move_sparks(state)
    act(state)
    for index in range(state.spark_count - 1, -1, -1):
        if _strike_minion(state, state.sparks[index]) or _strike_boss(state, state.sparks[index]):
            remove_spark(state, index)
    if state.frame >= state.player.safe_until and state.boss.health > 0:
        _take_hit(state)


@inlined
def _sight(row: Any, kind: int, body: Any) -> None:
    row.kind = kind
    row.x = body.x
    row.y = body.y
    row.vx = body.vx
    row.vy = body.vy
    row.width = KIND_WIDTHS[kind]
    row.height = KIND_HEIGHTS[kind]


@jitable
def list_sighted(state: Any, sighted: Any) -> int:
    """The boss, the hazards, any warning, and last the player. Returns how many there are."""
    boss = state.boss
    _sight(sighted[0], Kind.BOSS.value, boss)
    sighted[0].y, sighted[0].width, sighted[0].height = boss_box(boss)
    for index in range(state.hazard_count):
        _sight(sighted[1 + index], state.hazards[index].kind, state.hazards[index])
    count = 1 + state.hazard_count
    if boss.activity == Activity.WARNING.value:
        warning = sighted[count]
        _sight(warning, Kind.WARNING.value, boss)
        warning.x, warning.y = origin(boss)
        warning.vx = warning.vy = 0.0
        count += 1
    _sight(sighted[count], Kind.PLAYER.value, state.player)
    return count + 1
