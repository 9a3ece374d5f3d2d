"""Follows things from one decision to the next, and picks out the player."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.schema import Array
from oracle.sight.compiled.records import (
    MOST_THINGS,
    THING,
    Records,
    centre_x,
    centre_y,
    look_distance,
    nearest_look,
)

NONE = -1

_LOOK_COST = 0.4  # of a clear difference in look, where a cost of 1 is no match
_TURN_COST = 0.15  # of having left its course
_MATCHING_ROUNDS = 3
_MOST_MISSED = 3  # decisions for which a thing that is not seen is remembered
_COMEBACK = 4  # a thing flickers if it comes back twice within so many sightings
_STEADY = 1.0  # pixels: a smaller change of velocity is taken for rounding
_DRIFT_DECISIONS = 16  # over which a slow or halting motion is averaged
_PLAYER_COST = 1.2  # at most, in units of look
_MOST_PLACE_COST = 0.6  # of that, for being where the player was never seen
_SAME_PLAYER_BONUS = 0.5

# Velocities are in pixels a decision, against the scenery.
MOTION = np.dtype(
    [
        *((name, np.float64) for name in ("x", "y", "vx", "vy", "drift_x", "drift_y")),
        ("number", np.int64),  # which stays the same while it is followed
        ("age", np.int64),  # how often it has been found again
        ("missed", np.int64),  # decisions since it was seen
        ("flickers", np.int64),  # rises when it comes back, and falls while it stays
    ]
)
_STATE = np.dtype([(name, np.int64) for name in ("count", "numbers_given", "player", "player_number")])
_MATCH = np.dtype([("partner", np.int64), ("wanted", np.int64), ("cost", np.float64)])


class Tracker(NamedTuple):
    reach: float  # the farthest that a thing moves in a decision
    player_looks: Array  # (looks, LOOK_SIZE)
    player_range: NDArray[np.float64]  # left, top, right and bottom of where the player has been seen
    state: Records  # (1,)
    things: Records  # each track's, as it was last seen
    motions: Records
    thing_matches: Records
    track_matches: Records


def new_tracker(reach: float, player_looks: Array, player_range: Array) -> Tracker:
    tracks = 2 * MOST_THINGS
    state = np.array([(0, 0, NONE, NONE)], _STATE)
    matches = np.zeros(MOST_THINGS, _MATCH), np.zeros(tracks, _MATCH)
    return Tracker(
        reach, player_looks, player_range, state, np.zeros(tracks, THING), np.zeros(tracks, MOTION), *matches
    )


@inlined
def is_in_view(motion: Any) -> bool:
    """A thing that flickers is taken to be there between its appearances."""
    return motion.missed == 0 or motion.flickers > _COMEBACK


@inlined
def _match_cost(tracker: Tracker, thing: Any, track: int) -> float:
    motion = tracker.motions[track]
    dx = centre_x(thing) - motion.x
    dy = centre_y(thing) - motion.y
    if abs(dx) > 2 * tracker.reach or abs(dy) > 2 * tracker.reach:
        return math.inf
    off_course = math.sqrt(dx * dx + dy * dy) / tracker.reach
    turned = math.sqrt((dx + motion.vx) ** 2 + (dy + motion.vy) ** 2) / tracker.reach + _TURN_COST
    unlike = look_distance(thing.look, tracker.things[track].look)
    return min(off_course, turned) + _LOOK_COST * unlike + _TURN_COST * motion.missed


@jitable
def _match_round(tracker: Tracker, things: Records, count: int) -> None:
    """Each free thing asks for its best free track, which takes the best that asks."""
    tracks = tracker.track_matches
    for track in range(tracker.state[0].count):
        tracks[track].cost = 1.0
        tracks[track].wanted = NONE
    for index in range(count):
        if tracker.thing_matches[index].partner != NONE:
            continue
        best = NONE
        least = 1.0
        for track in range(tracker.state[0].count):
            if tracks[track].partner == NONE:
                cost = _match_cost(tracker, things[index], track)
                if cost < least:
                    best = track
                    least = cost
        if best != NONE and least < tracks[best].cost:
            tracks[best].cost = least
            tracks[best].wanted = index
    for track in range(tracker.state[0].count):
        if tracks[track].wanted != NONE:
            tracks[track].partner = tracks[track].wanted
            tracker.thing_matches[tracks[track].wanted].partner = track


@inlined
def _velocity(old: float, error: float, is_new: bool) -> float:
    return old + (error if is_new or abs(error) > _STEADY else error / 2)


@inlined
def _move(motion: Any, thing: Any) -> None:
    decisions = motion.missed + 1
    motion.vx = _velocity(motion.vx, (centre_x(thing) - motion.x) / decisions, motion.age == 0)
    motion.vy = _velocity(motion.vy, (centre_y(thing) - motion.y) / decisions, motion.age == 0)
    motion.drift_x += (motion.vx - motion.drift_x) / min(motion.age + 1, _DRIFT_DECISIONS)
    motion.drift_y += (motion.vy - motion.drift_y) / min(motion.age + 1, _DRIFT_DECISIONS)
    motion.x = centre_x(thing)
    motion.y = centre_y(thing)
    motion.flickers = min(motion.flickers + _COMEBACK, 4 * _COMEBACK) if motion.missed else max(motion.flickers - 1, 0)
    motion.missed = 0
    motion.age += 1


@jitable
def _update_tracks(tracker: Tracker, things: Records) -> None:
    kept = 0
    for track in range(tracker.state[0].count):
        motion = tracker.motions[track]
        partner = tracker.track_matches[track].partner
        if partner == NONE:
            motion.missed += 1
        else:
            _move(motion, things[partner])
            tracker.things[track] = things[partner]
        if motion.missed <= _MOST_MISSED:
            tracker.motions[kept] = motion
            tracker.things[kept] = tracker.things[track]
            kept += 1
    tracker.state[0].count = kept


@jitable
def _begin_tracks(tracker: Tracker, things: Records, count: int) -> None:
    state = tracker.state[0]
    for index in range(count):
        if tracker.thing_matches[index].partner == NONE and state.count < len(tracker.things):
            tracker.things[state.count] = things[index]
            motion = tracker.motions[state.count]
            motion.x = centre_x(things[index])
            motion.y = centre_y(things[index])
            motion.vx = motion.vy = motion.drift_x = motion.drift_y = 0
            motion.age = motion.missed = motion.flickers = 0
            motion.number = state.numbers_given
            state.numbers_given += 1
            state.count += 1


@jitable
def _pick_player(tracker: Tracker) -> None:
    """The thing that looks most like the player. Of look-alikes: the last one, and one where the player belongs."""
    state = tracker.state[0]
    left, top, right, bottom = (
        tracker.player_range[0],
        tracker.player_range[1],
        tracker.player_range[2],
        tracker.player_range[3],
    )
    state.player = NONE
    least = math.inf
    for track in range(state.count):
        motion = tracker.motions[track]
        thing = tracker.things[track]
        cost = nearest_look(thing.look, tracker.player_looks)[1]
        cost -= _SAME_PLAYER_BONUS * (motion.number == state.player_number and motion.missed == 0)
        outside = max(left - motion.x, motion.x - right, top - motion.y, motion.y - bottom, 0.0) / tracker.reach
        is_likely = is_in_view(motion) and cost + min(outside, _MOST_PLACE_COST) < _PLAYER_COST
        if is_likely and cost + outside + motion.missed < least:
            state.player = track
            least = cost + outside + motion.missed
    if state.player != NONE:
        state.player_number = tracker.motions[state.player].number


@native
def track(tracker: Tracker, things: Records, count: int, scroll: Records) -> None:
    """Take in one decision's things."""
    for index in range(tracker.state[0].count):
        motion = tracker.motions[index]
        motion.x += motion.vx - scroll[0].x
        motion.y += motion.vy - scroll[0].y
        tracker.track_matches[index].partner = NONE
    for index in range(count):
        tracker.thing_matches[index].partner = NONE
    for _ in range(_MATCHING_ROUNDS):
        _match_round(tracker, things, count)
    _update_tracks(tracker, things)
    _begin_tracks(tracker, things, count)
    _pick_player(tracker)
