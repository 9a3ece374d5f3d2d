"""The facts that sight gives, what they mean, and how a new model scales them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oracle.schema import name_fact, name_inputs
from oracle.sight.board import schema as board_schema
from oracle.sight.compiled.facts import AIMED, LONGEST_QUIET, OBJECT, OLDEST_TERRAIN, SHARED, TARGET, TERRAIN
from structured_policy import Fact, Input, Schema

if TYPE_CHECKING:
    from oracle.sight.sight import Sight

LAST_ACTIONS = ("last_action_1", "last_action_2", "last_action_3")

_NEAR = 0.1  # of the picture's longer side. Offsets within it are read again, finely
_FAST = 0.02  # of it, each decision
_DRIFT = 0.004  # of it, each decision. Only the direction is read of what drifts faster
_QUIET_SCALE = 4.0  # of inputs that are many and seldom decide, so that they do not drown the others at first
_GROUND_SCALE = 0.5  # of the terrain in a view that scrolls, where it decides most

_NOTES = {
    "player_seen": "whether the player is in view; if not, the facts are of where it last was",
    "player_x": "the player's centre, in pixels from the left",
    "player_y": "the player's centre, in pixels from the top",
    "player_vx": "the player's velocity to the right, in pixels a decision",
    "player_vy": "the player's velocity downward, in pixels a decision",
    "player_width": "in pixels",
    "player_height": "in pixels",
    "player_lean_x": "how far right of its box's centre the player's pixels lie, from -1 to 1",
    "player_lean_y": "how far below its box's centre the player's pixels lie, from -1 to 1",
    "player_slant": "how much the player's pixels lie along a diagonal, from -1 to 1",
    "player_stretch": "how much wider than tall the player's pixels lie, from -1 to 1",
    "scroll_x": "how far the view has just moved to the right, in pixels",
    "scroll_y": "how far the view has just moved down, in pixels",
    "object_count": "how many objects are in view, listed or not",
    "quiet": f"decisions since an object last moved, up to {LONGEST_QUIET}",
    "phase": "a number from 0 to 1 that differs in each decision, so that play cannot repeat itself for ever",
    "leftmost": "pixels from the player rightward to the leftmost object in view",
    "rightmost": "pixels from the player rightward to the rightmost object in view",
    "highest": "pixels from the player downward to the highest object in view",
    "lowest": "pixels from the player downward to the lowest object in view",
    **{name: f"the option played {ago} decision{'s' * (ago > 1)} ago" for ago, name in enumerate(LAST_ACTIONS, 1)},
    "terrain_left": "the sum of the terrain's shares, in the cells that stay in one place, at its last clear change",
    "terrain_age": f"decisions since that change, up to {OLDEST_TERRAIN:,}",
    "target_seen": "whether there is a target, which is the nearest object that is no shot of the player's",
    "target_distance": "pixels from the player to the target",
    "target_bearing": "radians clockwise from where the player aims, to where a shot would meet the target",
    "kind": "the learnt look that the object is nearest to",
    "dx": "pixels from the player to the right",
    "dy": "pixels from the player downward",
    "vx": "velocity to the right, in pixels a decision",
    "vy": "velocity downward, in pixels a decision",
    "width": "in pixels",
    "height": "in pixels",
    "row_urgency": "how soon it reaches the player's row on a straight course: 1 is now, and 0 is never",
    "row_dx": "its dx by then",
    "column_urgency": "how soon it reaches the player's column on a straight course: 1 is now, and 0 is never",
    "column_dy": "its dy by then",
    "pass_urgency": "how soon it is nearest the player if both keep their courses: 1 is now, and 0 is never",
    "pass_dx": "its dx by then",
    "pass_dy": "its dy by then",
    "drift_x": "vx, averaged over about the last 16 decisions",
    "drift_y": "vy, averaged over about the last 16 decisions",
    "meet_urgency": "how soon it touches another object if both keep their courses: 1 is now, and 0 is never",
    "distance": "pixels from the player",
    "bearing": "radians clockwise from where the player aims",
    "ahead": "pixels along the player's aim",
    "aside": "pixels to the right of the player's aim",
    "v_ahead": "velocity against the player along its aim, in pixels a decision",
    "v_aside": "velocity against the player across its aim, in pixels a decision",
    "lead": "its aside by the time that a shot, fired now, draws level with it",
    "drift_lead": "the same, if it moves at its drift",
}


def cell_names(sight: "Sight") -> list[str]:
    return [f"{'near' if cell[-1] else 'terrain'}_{number}" for number, cell in enumerate(sight.cells)]


def fact_notes(sight: "Sight") -> dict[str, str]:
    if sight.board:
        described = (*board_schema.shared_facts(sight.board), *board_schema.object_facts(sight.board))
        return {name: _NOTES[name] for name in ("kind", *LAST_ACTIONS)} | {each.name: each.note for each in described}
    notes = _NOTES | ({"kind": "the label that the detector gives the object"} if sight.detector else {})
    for name, (left, top, right, bottom, follows) in zip(cell_names(sight), sight.cells.tolist(), strict=True):
        origin = "the player" if follows else "the top left corner"
        notes[name] = f"the share of terrain at x {left:g} to {right:g} and y {top:g} to {bottom:g} from {origin}"
    return notes


def _signed(fact: str, limit: float, scale: float, name: str = "") -> Input:
    return Input(name or fact, fact, -limit, limit, 0.0, scale)


def _ranged(fact: str, limit: float) -> Input:
    return Input(fact, fact, 0.0, limit, limit / 2, limit / 2)


def _one_hot(fact: Fact, scale: float) -> list[Input]:
    return [
        Input(f"{fact.name}_is_{each}", fact.name, scale=scale, transform="equals", category=each)
        for each in fact.categories
    ]


def _shared_inputs(sight: "Sight", side: float) -> list[Input]:
    speeds = ["player_vx", "player_vy"] + ["scroll_x", "scroll_y"] * sight.scrolls
    return [
        _ranged("player_seen", 1),
        _ranged("player_x", sight.width),
        _ranged("player_y", sight.height),
        *(_signed(name, 8 * _FAST * side, 2 * _FAST * side) for name in speeds),
        *(_ranged(name, _NEAR * side) for name in ("player_width", "player_height")),
        *(_signed(name, 1, 0.5) for name in ("player_lean_x", "player_lean_y", "player_slant", "player_stretch")),
        Input("object_count", "object_count", 0, 256, 2.0, 1.0, transform="asinh"),
        _ranged("quiet", LONGEST_QUIET),
        _ranged("phase", 1),
        *(_signed(name, side, side / 2) for name in ("leftmost", "rightmost", "highest", "lowest")),
    ]


def _object_inputs(side: float) -> list[Input]:
    near = _NEAR * side
    return [
        *(_signed(name, side, side / 4) for name in ("dx", "dy", "row_dx", "column_dy")),
        *(_signed(name, near, near / 2, f"near_{name}") for name in ("dx", "dy", "row_dx", "column_dy")),
        *(_signed(name, 2 * near, near) for name in ("pass_dx", "pass_dy")),
        *(_signed(name, 6 * _FAST * side, _FAST * side) for name in ("vx", "vy")),
        *(Input(name, name, 0, side, 2.5, 1.0, transform="asinh") for name in ("width", "height")),
        *(_ranged(name, 1) for name in ("row_urgency", "column_urgency", "pass_urgency", "meet_urgency")),
        *(_signed(name, _DRIFT * side, _DRIFT * side / 2) for name in ("drift_x", "drift_y")),
    ]


def _lead_inputs(side: float) -> list[Input]:
    near = _NEAR * side / 2
    return [
        _signed("drift_lead", side / 2, side / 4),
        *(_signed(name, near, near / 2, f"near_{name}") for name in ("lead", "drift_lead")),
    ]


def _turning_inputs(side: float) -> list[Input]:
    """With one aim alone, these would say no more than the offsets and velocities do."""
    return [
        Input("distance", "distance", 0, side, 4.5, 0.7, transform="asinh"),
        _signed("bearing", math.pi, 1.5),
        _signed("bearing", 0.6, 0.4, "near_bearing"),
        _signed("ahead", side, side / 4),
        _signed("aside", _NEAR * side, _NEAR * side / 2),
        *(_signed(name, 6 * _FAST * side, _FAST * side) for name in ("v_ahead", "v_aside")),
    ]


@dataclass
class _Described:
    """Shared facts or an object's, and the inputs that read them."""

    facts: list[Fact]
    inputs: list[Input]


def _of_board(described: Sequence[board_schema.Described], source: str) -> _Described:
    inputs = [
        Input(f"{each.name}_{low:g}_to_{high:g}", each.name, low, high, (low + high) / 2, (high - low) / 2 or 1.0)
        for each in described
        for low, high in each.ranges
    ]
    return _Described([Fact(each.name, source, required=not each.is_optional) for each in described], inputs)


def _shared_fact(name: str) -> Fact:
    return Fact(name, "shared", "boolean" if name.endswith("_seen") else "number")


def _of_picture(sight: "Sight") -> tuple[_Described, _Described]:
    side = float(max(sight.size))
    shared = [_shared_fact(name) for name in SHARED.names or ()]
    objects = [Fact(name, "object") for name in (OBJECT.names or ())[1:] if len(sight.aims) or name not in AIMED]
    object_inputs = _object_inputs(side)
    if len(sight.aims):
        object_inputs += _turning_inputs(side) if sight.turns else _lead_inputs(side)
    return _Described(shared, _shared_inputs(sight, side)), _Described(objects, object_inputs)


def _of_terrain(sight: "Sight") -> _Described:
    if all(follows_player for *_, follows_player in sight.cells):
        return _Described([], [])
    inputs = [
        Input("terrain_left", "terrain_left", 0, len(sight.cells), 1.0, 1.0, transform="asinh"),
        Input("last_terrain", "terrain_left", 0, 1, 0.5, 0.5),
        Input("terrain_age", "terrain_age", 0, OLDEST_TERRAIN, 3.0, 1.5, transform="asinh"),
    ]
    return _Described([_shared_fact(name) for name in TERRAIN.names or ()], inputs)


def _of_target(sight: "Sight") -> _Described:
    if not len(sight.aims):
        return _Described([], [])
    inputs = [
        _ranged("target_seen", 1),
        Input("target_distance", "target_distance", 0, max(sight.size), 4.5, 0.7, transform="asinh"),
        _signed("target_bearing", math.pi, 1.5),
        _signed("target_bearing", 0.6, 0.4, "near_target_bearing"),
    ]
    return _Described([_shared_fact(name) for name in TARGET.names or ()], inputs if sight.turns else [])


def sight_schema(sight: "Sight") -> Schema:
    """The columns are the option's name, the shared facts, the last actions, the cells, the terrain and the target."""
    terrain = _of_terrain(sight)
    target = _of_target(sight)
    if sight.board:
        shared = _of_board(board_schema.shared_facts(sight.board), "shared")
        objects = _of_board(board_schema.object_facts(sight.board), "object")
    else:
        shared, objects = _of_picture(sight)
    actions = [Fact(name, "shared", "category", required=False, categories=sight.options) for name in LAST_ACTIONS]
    cells = cell_names(sight)
    kind = Fact("kind", "object", "category", categories=sight.kinds)
    inputs = [
        *shared.inputs,
        *(each for ago, fact in enumerate(actions, 1) for each in _one_hot(fact, float(ago))),
        *(Input(name, name, 0, 1, 0.0, _GROUND_SCALE if sight.scrolls else _QUIET_SCALE) for name in cells),
        *terrain.inputs,
        *target.inputs,
        *(each._replace(scale=1 / _QUIET_SCALE) for each in name_inputs(sight.options)),
    ]
    return Schema(
        [name_fact(sight.options), *shared.facts, *actions, *map(_shared_fact, cells), *terrain.facts, *target.facts],
        inputs,
        object_facts=[kind, *objects.facts],
        object_inputs=[*_one_hot(kind, 1.0), *objects.inputs],
    )
