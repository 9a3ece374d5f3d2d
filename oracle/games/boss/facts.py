"""The game's true objects, as facts. They hold only what the screen shows, and the keys that are held."""

from enum import IntEnum
from typing import Any

from oracle.games.boss.bodies import STANDING_Y
from oracle.games.boss.state import (
    BOSS_HEALTH,
    COMMAND_FRAMES,
    HEIGHT,
    KIND_NAMES,
    OPTION_DIRECTIONS,
    OPTION_JUMPS,
    OPTION_NAMES,
    WIDTH,
    Kind,
)
from oracle.jit.compiler import jitable
from oracle.schema import name_fact, name_inputs
from structured_policy import Fact, Input, Schema

_NAME_SCALE = 0.25  # an option's name is its only input of its own, and would be drowned by the shared ones
_SOON = 4.0  # decisions: what is this far off has half the urgency of what happens now
_NEAR = 60.0
_FASTEST = 48.0


class Column(IntEnum):
    NAME = 0
    X = 1
    ALTITUDE = 2
    SPEED = 3
    FALL = 4
    BOSS_DX = 5
    HELD_DIRECTION = 6
    HELD_JUMP = 7
    HEALTH = 8
    SAFE = 9
    BOSS_HEALTH = 10
    PHASE = 11


class ObjectColumn(IntEnum):
    KIND = 0
    DX = 1
    DY = 2
    VX = 3
    VY = 4
    HEIGHT = 5
    URGENCY = 6
    COLUMN_DY = 7


FACT_NOTES = {
    "x": "the player's centre, in pixels from the left",
    "altitude": "pixels from the ground up to the player's feet",
    "speed": "the player's velocity to the right, in pixels a decision",
    "fall": "the player's velocity downward, in pixels a decision",
    "boss_dx": "pixels from the player to the boss, to the right",
    "held_direction": "the direction of the last option: -1 left, 1 right, 0 neither",
    "held_jump": "whether the last option held the jump key",
    "health": "the player's health points",
    "safe": "whether the player blinks after a hit, and cannot be hit again",
    "boss_health": "the share of the boss's health that is left",
    "phase": "the boss's phase, from 1 to 3",
    "kind": "what the object is; a warning is harmless, and shows where the next attack will come from",
    "dx": "pixels from the player to the right",
    "dy": "pixels from the player downward",
    "vx": "velocity to the right, in pixels a decision",
    "vy": "velocity downward, in pixels a decision",
    "height": "in pixels",
    "urgency": "how soon it reaches the player's column on a straight course: 1 is now, and 0 is never",
    "column_dy": "its dy by then",
}


def _input(fact: str, low: float, high: float, name: str = "") -> Input:
    return Input(name or fact, fact, low, high, (low + high) / 2, (high - low) / 2)


def _shared_fact(column: Column) -> Fact:
    return Fact(column.name.lower(), "shared", "boolean" if column in (Column.HELD_JUMP, Column.SAFE) else "number")


_OBJECT_KINDS = KIND_NAMES[: Kind.PLAYER]
# A model reads nothing that boxes cannot tell, such as health, so that a player of pictures can learn from it.
SCHEMA = Schema(
    [name_fact(OPTION_NAMES), *map(_shared_fact, list(Column)[1:])],
    [
        _input("x", 0, WIDTH),
        _input("altitude", 0, 72),
        _input("speed", -15, 15),
        _input("fall", -_FASTEST, _FASTEST),
        _input("boss_dx", -WIDTH, WIDTH),
        _input("held_direction", -1, 1),
        _input("held_jump", 0, 1),
        *(each._replace(scale=_NAME_SCALE) for each in name_inputs(OPTION_NAMES)),
    ],
    object_facts=[
        Fact("kind", "object", "category", categories=_OBJECT_KINDS),
        *(Fact(column.name.lower(), "object") for column in list(ObjectColumn)[1:]),
    ],
    object_inputs=[
        *(Input(f"kind_is_{name}", "kind", transform="equals", category=name) for name in _OBJECT_KINDS),
        _input("dx", -WIDTH, WIDTH),
        _input("dy", -HEIGHT, HEIGHT),
        *(_input(name, -_NEAR, _NEAR, f"near_{name}") for name in ("dx", "dy")),
        *(_input(name, -_FASTEST, _FASTEST) for name in ("vx", "vy")),
        _input("height", 0, 80),
        _input("urgency", 0, 1),
        _input("column_dy", -_NEAR, _NEAR),
    ],
)


@jitable
def describe(state: Any, row: Any) -> None:
    player = state.player
    row[Column.X.value] = player.x
    row[Column.ALTITUDE.value] = STANDING_Y - player.y
    row[Column.SPEED.value] = player.vx * COMMAND_FRAMES
    row[Column.FALL.value] = player.vy * COMMAND_FRAMES
    row[Column.BOSS_DX.value] = state.boss.x - player.x
    row[Column.HELD_DIRECTION.value] = OPTION_DIRECTIONS[player.option]
    row[Column.HELD_JUMP.value] = OPTION_JUMPS[player.option]
    row[Column.HEALTH.value] = player.health
    row[Column.SAFE.value] = state.frame < player.safe_until
    row[Column.BOSS_HEALTH.value] = state.boss.health / BOSS_HEALTH
    row[Column.PHASE.value] = state.boss.phase + 1


@jitable
def describe_object(other: Any, player: Any, row: Any) -> None:
    dx = other.x - player.x
    dy = other.y - player.y
    vx = other.vx * COMMAND_FRAMES
    vy = other.vy * COMMAND_FRAMES
    row[ObjectColumn.KIND.value] = other.kind
    row[ObjectColumn.DX.value] = dx
    row[ObjectColumn.DY.value] = dy
    row[ObjectColumn.VX.value] = vx
    row[ObjectColumn.VY.value] = vy
    row[ObjectColumn.HEIGHT.value] = other.height
    approaches = dx * vx < 0
    row[ObjectColumn.URGENCY.value] = _SOON / (_SOON - dx / vx) if approaches else 0.0
    row[ObjectColumn.COLUMN_DY.value] = dy - vy * dx / vx if approaches else 0.0
