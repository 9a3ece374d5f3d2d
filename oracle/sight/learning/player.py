"""Finds the player: the thing whose motion or shape the options explain best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.schema import Array
from oracle.sight.compiled.records import POSE, Records
from oracle.sight.learning.looks import common_looks, kinds_of
from oracle.sight.learning.watching import UNKNOWN

_FEWEST_SIGHTINGS = 30
_LEAST_EVIDENCE = 0.01
_CHANCE = 4.0  # how many times the share of the variance that luck explains, since neighbouring decisions are alike
_SHORT_TRACK = 20  # sightings; a shorter one may seem to obey by luck
_LOOK_RADIUS = 0.5
_FARTHEST_LOOK = 1.5
_MOST_LOOKS = 8
_RARE = 0.02  # of the player's sightings


class Player(NamedTuple):
    looks: Array
    range: Array  # left, top, right and bottom of where its centre has been
    size: float  # its longer side
    sightings: Records


def _responses(now: Records, before: Records) -> Array:
    """What a key may change, as (sightings, responses): speed, its change, and whether the shape changed."""
    motion = [now["vx"], now["vy"], now["vx"] - before["vx"], now["vy"] - before["vy"]]
    turned = sum(np.abs(now[name] - before[name]) for name, _ in POSE) > 0.01
    limits = np.quantile(np.abs(motion), 0.98, axis=1)  # a jump to another thing must not outweigh the rest
    return np.column_stack([np.clip(np.transpose(motion), -limits, limits), turned])


def _gains(responses: Array, options: NDArray[np.int64]) -> Array:
    """How much of each response's variance the option explains, sighting by sighting. The mean is the share."""
    centred = responses - responses.mean(0)
    counts = np.bincount(options)
    means = np.column_stack([np.bincount(options, column) for column in centred.T]) / np.maximum(counts, 1)[:, None]
    return (centred**2 - (centred - means[options]) ** 2) / (centred.var(0) + 1e-3)


def _evidence(now: Records, before: Records, moments: int) -> tuple[float, Array]:
    """That these sightings are of the player, and what each one adds to it."""
    responses = _responses(now, before)
    # A game may answer a decision late.
    both = np.hstack([_gains(responses, now["option"]), _gains(responses, before["option"])])
    gains = both[:, both.mean(0).argmax()]
    share = gains.mean() - _CHANCE * len(np.unique(now["option"])) / len(now)
    return share * np.sqrt(len(now) / moments), gains


def _obedient_tracks(now: Records, before: Records, moments: int) -> tuple[float, NDArray[np.int64]]:
    """The tracks of one kind that answer to the options, and the evidence for them without their look-alikes."""
    evidence, gains = _evidence(now, before, moments)
    totals = np.bincount(now["track"], gains)
    means = totals / (np.bincount(now["track"]) + _SHORT_TRACK)
    tracks = np.flatnonzero(means >= np.average(means, weights=totals.clip(1e-9)) / 2)
    obeys = np.isin(now["track"], tracks)
    if evidence < _LEAST_EVIDENCE or not obeys.any():
        return 0.0, tracks
    return _evidence(now[obeys], before[obeys], moments)[0], tracks


def find_player(sightings: Records, kind_looks: Array) -> Player | None:
    """None if nothing answers to the options."""
    ordered = sightings[np.argsort(sightings["track"], kind="stable")]
    now = ordered[1:]
    before = ordered[:-1]
    usable = (now["track"] == before["track"]) & (before["age"] > 0)
    usable &= (now["option"] != UNKNOWN) & (before["option"] != UNKNOWN)
    now = now[usable]
    before = before[usable]
    if not len(now):
        return None
    # A track counts whole towards its usual kind, since a player may change its look with the keys.
    votes = np.zeros((now["track"].max() + 1, len(kind_looks)))
    np.add.at(votes, (now["track"], kinds_of(now["look"], kind_looks)), 1)
    kinds = votes.argmax(1)[now["track"]]
    moments = len(np.unique(now["moment"]))
    candidates = [
        _obedient_tracks(now[kinds == kind], before[kinds == kind], moments)
        for kind in np.flatnonzero(np.bincount(kinds) >= _FEWEST_SIGHTINGS)
    ]
    evidence, tracks = max(candidates, key=lambda each: each[0], default=(0.0, np.zeros(0, np.int64)))
    if evidence < _LEAST_EVIDENCE:
        return None
    own = now[np.isin(now["track"], tracks)]
    usual = common_looks(own["look"], _LOOK_RADIUS, 1)
    own = own[np.abs(own["look"] - usual).sum(1) < _FARTHEST_LOOK]  # a track may have slipped to another thing
    looks = common_looks(own["look"], _LOOK_RADIUS, _MOST_LOOKS)
    looks = looks[np.bincount(kinds_of(own["look"], looks), minlength=len(looks)) >= _RARE * len(own)]
    places = np.column_stack([own["x"], own["y"]])
    size = np.median(np.maximum(own["right"] - own["left"], own["bottom"] - own["top"]))
    return Player(looks, np.quantile(places, [_RARE, 1 - _RARE], axis=0).ravel(), float(size), own)
