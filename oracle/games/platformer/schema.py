"""The facts that a player is given, and a model's inputs."""

from enum import IntEnum
from typing import NamedTuple

from oracle.games.platformer.state import OPTION_NAMES, VIEW_AHEAD, VIEW_BEHIND
from oracle.schema import name_fact, name_inputs
from structured_policy import Fact, Input, Schema

Span = tuple[float, float]

_NAME_SCALE = 0.25  # an option's name is its only input of its own, and would be drowned by the shared ones


class _Declared(NamedTuple):
    note: str
    span: Span | None = None  # None for a fact that is true or false
    near: Span | None = None  # a part of the span that a second input reads more finely


def _distance(note: str) -> _Declared:
    return _Declared(f"tiles ahead to {note}; {VIEW_AHEAD} if the screen shows none", (-1, VIEW_AHEAD), (-1, 4))


def _height(note: str) -> _Declared:
    return _Declared(f"tiles from the player's feet up to {note}", (-6, 6))


def _arc(name: str, held: str) -> dict[str, _Declared]:
    point = f"the end of the {name} arc"
    enemy = "at its present velocity, when the arc ends"
    return {
        f"{name}_arc": _Declared(f"tiles ahead to where a parabola meets the floor, with the jump key {held}", (0, 9)),
        f"{name}_arc_footing": _Declared(f"tiles from {point} to the nearest gap's edge; negative in a gap", (-2, 3)),
        f"{name}_arc_enemy_ahead": _Declared(f"tiles from {point} on to the next enemy on foot, {enemy}", (0, 4)),
        f"{name}_arc_enemy_behind": _Declared(f"tiles from {point} back to the last enemy on foot, {enemy}", (0, 3)),
    }


_SHARED = {
    "speed": _Declared("tiles a second, to the right", (-10, 10)),
    "rise": _Declared("tiles a second, upward", (-20, 20)),
    "on_ground": _Declared("whether the player stands on something"),
    "ducking": _Declared("whether the player ducks"),
    "looking": _Declared("where the player looks, which is the direction held: -1 left, 1 right, 0 neither", (-1, 1)),
    "arms_up": _Declared("whether the player's arms are raised, as they are while the jump key is held"),
    "floor_height": _Declared("tiles from the player's feet up to the floor, or to a gap's bottom", (-6, 0), (-2, 0)),
    "room_behind": _Declared("tiles of level floor behind the player", (0, VIEW_BEHIND)),
    "step_1_distance": _distance("the first change in the floor's height"),
    "step_1_height": _height("the floor after the first change"),
    "step_2_distance": _distance("the second change in the floor's height"),
    "step_2_height": _height("the floor after the second change"),
    "step_3_distance": _distance("the third change in the floor's height"),
    "step_3_height": _height("the floor after the third change"),
    "wall_distance": _distance("the first floor that is above the player's feet"),
    "wall_height": _height("the top of that wall"),
    "gap_start": _distance("the near side of the gap that is below or next"),
    "gap_end": _distance("the far side of that gap"),
    "landing_height": _height("the floor beyond that gap"),
    "next_gap_start": _distance("the near side of the gap after that one"),
    "next_gap_end": _distance("the far side of the gap after that one"),
    "ceiling_start": _distance("the start of the ceiling that is above or next"),
    "ceiling_end": _distance("the end of that ceiling"),
    "ceiling_height": _height("the underside of that ceiling"),
    "enemy_distance": _distance("the nearest enemy on foot"),
    "flyer_distance": _distance("the nearest flyer that has not yet passed"),
    **_arc("short", "let go now or, on the ground, held for one command"),
    **_arc("middle", "held for one command more than in the short arc"),
    **_arc("long", "held all the way"),
}
_OBJECTS = {
    "ahead": _Declared("tiles from the player to the enemy, to the right", (-VIEW_BEHIND, VIEW_AHEAD), (-3, 3)),
    "above": _Declared("tiles from the player's feet up to the enemy's", (-6, 6), (-2, 2)),
    "velocity": _Declared("the enemy's tiles a second, to the right", (-5, 5)),
    "stompable": _Declared("whether landing on the enemy defeats it"),
    "flies": _Declared("whether the enemy flies"),
}


class Column(IntEnum):
    """The facts, in the schema's order."""

    NAME = 0
    SPEED = 1
    RISE = 2
    ON_GROUND = 3
    DUCKING = 4
    LOOKING = 5
    ARMS_UP = 6
    FLOOR_HEIGHT = 7
    ROOM_BEHIND = 8
    STEP_1_DISTANCE = 9
    STEP_1_HEIGHT = 10
    STEP_2_DISTANCE = 11
    STEP_2_HEIGHT = 12
    STEP_3_DISTANCE = 13
    STEP_3_HEIGHT = 14
    WALL_DISTANCE = 15
    WALL_HEIGHT = 16
    GAP_START = 17
    GAP_END = 18
    LANDING_HEIGHT = 19
    NEXT_GAP_START = 20
    NEXT_GAP_END = 21
    CEILING_START = 22
    CEILING_END = 23
    CEILING_HEIGHT = 24
    ENEMY_DISTANCE = 25
    FLYER_DISTANCE = 26
    FIRST_ARC = 27  # each arc has the facts of ArcColumn


class ArcColumn(IntEnum):
    DISTANCE = 0
    FOOTING = 1
    ENEMY_AHEAD = 2
    ENEMY_BEHIND = 3


class ObjectColumn(IntEnum):
    AHEAD = 0
    ABOVE = 1
    VELOCITY = 2
    STOMPABLE = 3
    FLIES = 4


def _facts(declared: dict[str, _Declared], source: str) -> list[Fact]:
    return [Fact(name, source, "number" if each.span else "boolean") for name, each in declared.items()]


def _input(name: str, fact: str, low: float, high: float) -> Input:
    return Input(name, fact, low, high, (low + high) / 2, (high - low) / 2)


def _inputs(declared: dict[str, _Declared]) -> list[Input]:
    whole = [_input(name, name, *(each.span or (0, 1))) for name, each in declared.items()]
    return whole + [_input(f"{name}_near", name, *each.near) for name, each in declared.items() if each.near]


SCHEMA = Schema(
    [name_fact(OPTION_NAMES), *_facts(_SHARED, "shared")],
    _inputs(_SHARED) + [each._replace(scale=_NAME_SCALE) for each in name_inputs(OPTION_NAMES)],
    object_facts=_facts(_OBJECTS, "object"),
    object_inputs=_inputs(_OBJECTS),
)
FACT_NOTES = {name: each.note for name, each in {**_SHARED, **_OBJECTS}.items()}
