"""Learns where the player points in each of its poses, from the direction in which things leave it."""

import numpy as np

from oracle.schema import Array
from oracle.sight.compiled.facts import AIM
from oracle.sight.compiled.records import POSE, Records, field_count
from oracle.sight.learning.player import Player

_MUZZLE = 2.5  # in the player's size: how near to it a shot is first followed
SLOWEST_SHOT = 1.5  # pixels a decision
_OUTWARD = 0.7  # the least cosine between a shot's course and its offset from the player
_FEWEST_SHOTS = 2  # from one pose
_AGREED = 0.55  # the least cosine between shots from one pose, since the player may be turning
_SAME_EVERYWHERE = 0.9  # a longer mean of all the directions says that the player never turns
_EXPLAINED = 0.75  # of the shots
_MOST_POSES = 64
_STRAIGHT = 0.99  # the least cosine between the shots of a player that never turns
_FEWEST_OF_ONE_AIM = 20


def _both_ends(directions: np.ndarray) -> list[np.ndarray]:
    """The shots along a pose's usual line, at each end that has enough. A symmetrical pose points both ways."""
    cosines = (directions[:, None] * directions.conj()).real
    usual = cosines[np.abs(cosines).sum(1).argmax()]
    ends = [directions[usual > _AGREED], directions[usual < -_AGREED]]
    return [end for end in ends if len(end) >= _FEWEST_SHOTS]


def _only_aim(directions: np.ndarray) -> complex | None:
    """Of a player that never turns. None if too few shots go straight that way."""
    usual = np.median(directions.real) + 1j * np.median(directions.imag)
    usual /= np.abs(usual)
    straight = np.count_nonzero((directions * usual.conj()).real > _STRAIGHT)
    return usual if straight >= max(_EXPLAINED * len(directions), _FEWEST_OF_ONE_AIM) else None


def find_aims(sightings: Records, player: Player) -> Array:
    """(poses, the fields of AIM), with no rows unless the player shoots one way, or where its pose shows."""
    none = np.zeros((0, field_count(AIM)))
    own = np.sort(player.sightings, order="moment")
    shots = sightings[sightings["age"] == 1]
    # The shot was first seen a decision ago.
    shooters = own[np.searchsorted(own["moment"], shots["moment"] - 1).clip(max=len(own) - 1)]
    courses = shots["vx"] + 1j * shots["vy"]
    offsets = shots["x"] - shooters["x"] + 1j * (shots["y"] - shooters["y"])
    is_shot = (shooters["moment"] == shots["moment"] - 1) & (np.abs(courses) >= SLOWEST_SHOT)
    is_shot &= np.abs(offsets - courses) < _MUZZLE * player.size
    is_shot &= (offsets * courses.conj()).real > _OUTWARD * np.abs(offsets * courses)
    directions = courses[is_shot] / np.abs(courses[is_shot])
    if not len(directions):
        return none
    speed = np.median(np.abs(courses[is_shot]))
    if np.abs(directions.mean()) > _SAME_EVERYWHERE:
        aim = _only_aim(directions)
        return none if aim is None else np.array([[0.0] * len(POSE) + [aim.real, aim.imag, speed]])
    poses = np.column_stack([shooters[name][is_shot] for name, _ in POSE]).round(3)
    poses, numbers, counts = np.unique(poses, axis=0, return_inverse=True, return_counts=True)
    rows = []
    explained = 0
    for number in np.argsort(-counts, kind="stable")[:_MOST_POSES]:
        for agreeing in _both_ends(directions[numbers == number]):
            aim = agreeing.mean() / np.abs(agreeing.mean())
            rows.append([*poses[number], aim.real, aim.imag, speed])
            explained += len(agreeing)
    return np.array(rows) if len(rows) > 1 and explained >= _EXPLAINED * len(directions) else none
