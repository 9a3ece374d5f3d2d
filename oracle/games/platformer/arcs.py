"""Where a jump would end, by arithmetic on what the screen shows.

An arc is a parabola from the player's place at its present velocity. It is an estimate: the game is not stepped, and
nothing is made of ceilings, steering, the fastest fall, latency or an enemy's turning round.
"""

import math
from typing import Any

from oracle.games.platformer.outline import NO_FLOOR, OFF_SCREEN, is_on_screen, last_step, next_gap, next_step
from oracle.games.platformer.physics import GRAVITY, HELD_GRAVITY, jump_rise
from oracle.games.platformer.schema import ArcColumn, Column
from oracle.games.platformer.state import COMMAND_FRAMES, VIEW_AHEAD, VIEW_BEHIND, Species
from oracle.jit.compiler import jitable

_HELD_COMMANDS = (0, 1, 9)  # more than the least that is possible, for the short, the middle and the long arc
_FACTS_AN_ARC = len(ArcColumn)


@jitable
def _frames_to_reach(player: Any, held_commands: int, floor: int) -> float:
    """Until the player falls through that height, or else until the top of its arc."""
    rise = jump_rise(player.speed) if player.on_ground else player.rise
    held = min(COMMAND_FRAMES * (held_commands + player.on_ground), max(rise, 0.0) / HELD_GRAVITY)
    height = player.y + rise * held - HELD_GRAVITY * held * held / 2 - floor
    rise -= HELD_GRAVITY * held
    return max(held + (rise + math.sqrt(max(rise * rise + 2 * GRAVITY * height, 0.0))) / GRAVITY, 0.0)


@jitable
def _landing(player: Any, outline: Any, index: int, held_commands: int) -> tuple[int, float]:
    """The column in which the arc ends, and the frames until then. In a gap, it ends level with the far side."""
    while True:
        floor = outline[next_step(outline, index) if outline[index].floor == NO_FLOOR else index].floor
        frames = _frames_to_reach(player, held_commands, floor)
        if index == OFF_SCREEN or player.speed * frames < outline[index + 1].ahead:
            return index, frames
        index += 1


@jitable
def _footing(outline: Any, index: int, ahead: float) -> float:
    if outline[index].floor == NO_FLOOR:
        return max(outline[last_step(outline, index)].ahead - ahead, ahead - outline[next_step(outline, index)].ahead)
    first = index
    while first > 0 and outline[first - 1].floor != NO_FLOOR:
        first -= 1
    return min(ahead - outline[first].ahead, outline[next_gap(outline, index)].ahead - ahead)


@jitable
def _describe_enemies_near(state: Any, ahead: float, frames: float, facts: Any) -> None:
    facts[ArcColumn.ENEMY_AHEAD.value] = facts[ArcColumn.ENEMY_BEHIND.value] = VIEW_AHEAD
    for index in range(state.enemy_count):
        enemy = state.enemies[index]
        if is_on_screen(enemy, state.player) and enemy.species != Species.FLYER.value:
            offset = enemy.x + enemy.speed * frames - state.player.x - ahead
            side = ArcColumn.ENEMY_AHEAD.value if offset > 0 else ArcColumn.ENEMY_BEHIND.value
            facts[side] = min(facts[side], abs(offset))


@jitable
def describe_arcs(state: Any, outline: Any, here: int, row: Any) -> None:
    for number, held_commands in enumerate(_HELD_COMMANDS):
        facts = row[Column.FIRST_ARC.value + _FACTS_AN_ARC * number :]
        index, frames = _landing(state.player, outline, here, held_commands)
        ahead = max(state.player.speed * frames, outline[index].ahead)  # a wall stops it short
        facts[ArcColumn.DISTANCE.value] = ahead
        facts[ArcColumn.FOOTING.value] = max(min(_footing(outline, index, ahead), VIEW_BEHIND), -VIEW_BEHIND)
        _describe_enemies_near(state, ahead, frames, facts)
