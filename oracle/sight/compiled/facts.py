"""Writes the tracks and the terrain as the facts of a request. oracle/sight/schema.py says what each one means."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.schema import Array
from oracle.sight.compiled.records import BOX, POSE, Bytes, Records, field_count, height, width
from oracle.sight.compiled.tracks import NONE, Tracker, is_in_view

LONGEST_QUIET = 16  # decisions
OLDEST_TERRAIN = 1000  # decisions
_SOON = 4.0  # decisions: what is this far off has half the urgency of what happens now
_MOVING = 0.25  # pixels a decision
_CLOSING = 1.5  # pixels a decision: two things whose velocities differ by less are taken to move together
_SHOT_SHARE = 0.6  # of the shots' speed: what leaves the player faster may be one of them
_TERRAIN_CHANGE = 0.05  # of a cell; a thing that passes over the terrain changes it by less
_PHASE_STEP = (math.sqrt(5) - 1) / 2  # of all steps, the one whose multiples come least near to repeating


def _numbers(names: str) -> np.dtype:
    return np.dtype([(name, np.float64) for name in names.split()])


SHARED = _numbers(
    "player_seen player_x player_y player_vx player_vy player_width player_height "
    "player_lean_x player_lean_y player_slant player_stretch "
    "scroll_x scroll_y object_count quiet phase leftmost rightmost highest lowest"
)
# These object facts come last, and only a game whose player aims has them.
AIMED = ("distance", "bearing", "ahead", "aside", "v_ahead", "v_aside", "lead", "drift_lead")
OBJECT = _numbers(
    "kind dx dy vx vy width height row_urgency row_dx column_urgency column_dy pass_urgency pass_dx pass_dy "
    "drift_x drift_y meet_urgency " + " ".join(AIMED)
)
# Such a game also has these shared facts, of the nearest object that is no shot of the player's.
TARGET = _numbers("target_seen target_distance target_bearing")
# A game has these shared facts if some of its cells stay in one place.
TERRAIN = _numbers("terrain_left terrain_age")
# The direction, of length 1, in which the player shoots from a pose, and the shots' pixels a decision.
AIM = np.dtype([*POSE, ("x", np.float64), ("y", np.float64), ("speed", np.float64)])
# A part of the picture in which the terrain is measured. It may be placed from the player's centre.
CELL = np.dtype([*BOX, ("follows_player", np.float64)])
_CANDIDATE = np.dtype([("track", np.int64), ("rank", np.int64), ("distance", np.float64)])


class Writer(NamedTuple):
    aims: Records
    aim: NDArray[np.int64]  # (1,): the row of the player's latest
    cells: Records
    field: Records  # (1,) of CELL: the picture less its borders
    shared: Records  # (1,) of SHARED. It is also the memory of where the player was
    cell_shares: Array  # (cells,)
    terrain: Records  # (1,) of TERRAIN, or none
    target: Records  # (1,) of TARGET, or none where the player does not aim
    objects: Records  # of OBJECT
    listed: NDArray[np.int64]  # each object's track
    candidates: Records


def new_writer(
    aims: Records, cells: Records, field: Records, shared: Records, rest: Array, objects: Records, tracks: int
) -> Writer:
    """`rest` is the memory of the cells' shares, then of the terrain, and then of the target."""
    first_of_target = len(cells) + field_count(TERRAIN) * (not cells["follows_player"].all())
    return Writer(
        aims,
        np.zeros(1, np.int64),
        cells,
        field,
        shared,
        rest[: len(cells)],
        rest[len(cells) : first_of_target].view(TERRAIN),
        rest[first_of_target:].view(TARGET),
        objects,
        np.zeros(len(objects), np.int64),
        np.zeros(tracks, _CANDIDATE),
    )


@inlined
def _write_player(shared: Any, tracker: Tracker) -> None:
    """A player that is not seen stays where it was."""
    player = tracker.state[0].player
    shared.player_seen = player != NONE
    shared.player_vx = shared.player_vy = 0
    if player != NONE:
        thing = tracker.things[player]
        motion = tracker.motions[player]
        shared.player_x = motion.x
        shared.player_y = motion.y
        shared.player_vx = motion.vx
        shared.player_vy = motion.vy
        shared.player_width = width(thing)
        shared.player_height = height(thing)
        shared.player_lean_x = thing.lean_x
        shared.player_lean_y = thing.lean_y
        shared.player_slant = thing.slant
        shared.player_stretch = thing.stretch


@jitable
def _gather(writer: Writer, tracker: Tracker) -> int:
    """List the things other than the player, and write the facts of them all."""
    shared = writer.shared[0]
    shared.leftmost = shared.rightmost = shared.highest = shared.lowest = 0
    shared.quiet = min(shared.quiet + 1, LONGEST_QUIET)
    count = 0
    for track in range(tracker.state[0].count):
        motion = tracker.motions[track]
        if track == tracker.state[0].player or not is_in_view(motion):
            continue
        dx = motion.x - shared.player_x
        dy = motion.y - shared.player_y
        writer.candidates[count].track = track
        writer.candidates[count].distance = dx * dx + dy * dy
        shared.leftmost = min(shared.leftmost, dx) if count else dx
        shared.rightmost = max(shared.rightmost, dx) if count else dx
        shared.highest = min(shared.highest, dy) if count else dy
        shared.lowest = max(shared.lowest, dy) if count else dy
        if abs(motion.vx) + abs(motion.vy) > _MOVING:
            shared.quiet = 0
        count += 1
    shared.object_count = count
    return count


@jitable
def _choose(writer: Writer, tracker: Tracker, count: int) -> int:
    """The nearest of each kind, then the next nearest of each, and so on: so a crowd cannot hide a rare kind."""
    candidates = writer.candidates
    for one in range(count):
        kind = tracker.things[candidates[one].track].kind
        candidates[one].rank = 0
        for other in range(count):
            if candidates[other].distance < candidates[one].distance:
                candidates[one].rank += 1 + count * (tracker.things[candidates[other].track].kind == kind)
    chosen = min(count, len(writer.objects))
    for place in range(chosen):
        best = place
        for other in range(place, count):
            if candidates[other].rank < candidates[best].rank:
                best = other
        writer.listed[place] = candidates[best].track
        candidates[best] = candidates[place]
    return chosen


@inlined
def _urgency(time: float) -> float:
    return _SOON / (_SOON + time)


@inlined
def _crossing(along: float, speed: float, across: float, drift: float) -> tuple[float, float]:
    """How soon an offset `along` one axis is used up, and the offset `across` it by then."""
    if along * speed >= 0 or abs(speed) < _MOVING:
        return 0.0, 0.0
    return _urgency(-along / speed), across - drift * along / speed


@inlined
def _write_object(row: Any, thing: Any, motion: Any, shared: Any) -> None:
    row.kind = thing.kind
    row.dx = motion.x - shared.player_x
    row.dy = motion.y - shared.player_y
    row.vx = motion.vx
    row.vy = motion.vy
    row.drift_x = motion.drift_x
    row.drift_y = motion.drift_y
    row.width = width(thing)
    row.height = height(thing)
    row.row_urgency, row.row_dx = _crossing(row.dy, row.vy, row.dx, row.vx)
    row.column_urgency, row.column_dy = _crossing(row.dx, row.vx, row.dy, row.vy)
    vx = row.vx - shared.player_vx
    vy = row.vy - shared.player_vy
    time = -(row.dx * vx + row.dy * vy) / max(vx * vx + vy * vy, _MOVING**2)
    row.pass_urgency = _urgency(time) if time > 0 else 0.0
    row.pass_dx = row.dx + vx * max(time, 0.0)
    row.pass_dy = row.dy + vy * max(time, 0.0)


@inlined
def _overlap_times(offset: float, speed: float, reach: float) -> tuple[float, float]:
    """From when until when an offset along one axis is within `reach`."""
    if speed == 0:
        return (0.0, math.inf) if abs(offset) <= reach else (math.inf, 0.0)
    middle = -offset / speed
    return middle - reach / abs(speed), middle + reach / abs(speed)


@jitable
def _meet_urgency(tracker: Tracker, track: int) -> float:
    """How soon its box first touches that of another thing than the player, if both keep their courses."""
    thing = tracker.things[track]
    motion = tracker.motions[track]
    soonest = math.inf
    for index in range(tracker.state[0].count):
        other = tracker.motions[index]
        vx = other.vx - motion.vx
        vy = other.vy - motion.vy
        if index == tracker.state[0].player or not is_in_view(other) or abs(vx) + abs(vy) < _CLOSING:
            continue
        x_from, x_until = _overlap_times(other.x - motion.x, vx, (width(thing) + width(tracker.things[index])) / 2)
        y_from, y_until = _overlap_times(other.y - motion.y, vy, (height(thing) + height(tracker.things[index])) / 2)
        start = max(x_from, y_from, 0.0)
        if start <= min(x_until, y_until):
            soonest = min(soonest, start)
    return _urgency(soonest)


@jitable
def _nearest_aim(aims: Records, shared: Any, last: int) -> int:
    """Of the two ends of a symmetrical pose, the one that is nearer the last aim."""
    nearest = 0
    least = math.inf
    for index in range(len(aims)):
        aim = aims[index]
        unlike = abs(aim.lean_x - shared.player_lean_x) + abs(aim.lean_y - shared.player_lean_y)
        unlike += abs(aim.slant - shared.player_slant) + abs(aim.stretch - shared.player_stretch)
        unlike -= 0.01 * (aim.x * aims[last].x + aim.y * aims[last].y)
        if unlike < least:
            nearest = index
            least = unlike
    return nearest


@inlined
def _lead(row: Any, aim: Any, vx: float, vy: float) -> float:
    """How far aside an object of this velocity is, when a shot that is fired now draws level with it."""
    flight = max(row.ahead, 0.0) / max(aim.speed - vx * aim.x - vy * aim.y, _MOVING)
    return row.aside + flight * (vy * aim.x - vx * aim.y)


@inlined
def _write_aimed(row: Any, aim: Any, shared: Any) -> None:
    vx = row.vx - shared.player_vx
    vy = row.vy - shared.player_vy
    row.ahead = row.dx * aim.x + row.dy * aim.y
    row.aside = row.dy * aim.x - row.dx * aim.y
    row.v_ahead = vx * aim.x + vy * aim.y
    row.v_aside = vy * aim.x - vx * aim.y
    row.distance = math.hypot(row.dx, row.dy)
    row.bearing = math.atan2(row.aside, row.ahead)
    row.lead = _lead(row, aim, row.vx, row.vy)
    row.drift_lead = _lead(row, aim, row.drift_x, row.drift_y)


@jitable
def _write_target(writer: Writer, tracker: Tracker, count: int) -> None:
    aim = writer.aims[writer.aim[0]]
    target = writer.target[0]
    target.target_seen = target.target_distance = target.target_bearing = 0
    for place in range(count):
        row = writer.objects[place]
        receding = (row.ahead * row.v_ahead + row.aside * row.v_aside) / max(row.distance, 1.0)
        may_be_shot = tracker.motions[writer.listed[place]].age == 0 or receding > _SHOT_SHARE * aim.speed
        if not may_be_shot and (not target.target_seen or row.distance < target.target_distance):
            flight = row.distance / max(aim.speed, _MOVING)
            target.target_seen = 1
            target.target_distance = row.distance
            target.target_bearing = math.atan2(row.aside + flight * row.v_aside, row.ahead + flight * row.v_ahead)


@jitable
def _terrain_share(terrain: Bytes, cell: Any, field: Any, x: float, y: float) -> float:
    left = int(max(math.floor(cell.left + x), field.left))
    right = int(min(math.floor(cell.right + x), field.right))
    total = 0
    for row in range(
        int(max(math.floor(cell.top + y), field.top)), int(min(math.floor(cell.bottom + y), field.bottom))
    ):
        pixels = terrain[row, left : max(left, right)]
        for index in range(len(pixels)):
            total += pixels[index]
    return total / (width(cell) * height(cell))


@inlined
def _write_terrain(writer: Writer) -> None:
    left = 0.0
    for index in range(len(writer.cells)):
        if not writer.cells[index].follows_player:
            left += writer.cell_shares[index]
    whole = writer.terrain[0]
    whole.terrain_age = min(whole.terrain_age + 1, OLDEST_TERRAIN)
    if abs(left - whole.terrain_left) > _TERRAIN_CHANGE:
        whole.terrain_left = left
        whole.terrain_age = 0


@native
def write_facts(writer: Writer, tracker: Tracker, terrain: Bytes, scroll: Records) -> int:
    """Returns the number of objects."""
    shared = writer.shared[0]
    shared.scroll_x = scroll[0].x
    shared.scroll_y = scroll[0].y
    shared.phase = (shared.phase + _PHASE_STEP) % 1
    _write_player(shared, tracker)
    count = _choose(writer, tracker, _gather(writer, tracker))
    writer.aim[0] = _nearest_aim(writer.aims, shared, writer.aim[0])
    for place in range(count):
        track = writer.listed[place]
        _write_object(writer.objects[place], tracker.things[track], tracker.motions[track], shared)
        writer.objects[place].meet_urgency = _meet_urgency(tracker, track)
        if len(writer.aims):
            _write_aimed(writer.objects[place], writer.aims[writer.aim[0]], shared)
    if len(writer.aims):
        _write_target(writer, tracker, count)
    for index in range(len(writer.cells)):
        cell = writer.cells[index]
        x = cell.follows_player * shared.player_x
        y = cell.follows_player * shared.player_y
        writer.cell_shares[index] = _terrain_share(terrain, cell, writer.field[0], x, y)
    if len(writer.terrain):
        _write_terrain(writer)
    return count
