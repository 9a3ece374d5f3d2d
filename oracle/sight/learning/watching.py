"""The two passes over watched play. Neither holds more than a sample of the frames."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from oracle.contract import Picture
from oracle.errors import GameError
from oracle.sight.compiled.records import THING, Records
from oracle.sight.compiled.tracks import MOTION
from oracle.sight.frames import checked_frames
from oracle.sight.observer import Observer
from oracle.sight.sight import Sight

UNKNOWN = -1

_SAMPLE_PIXELS = 12_000_000  # of the sampled decisions' latest frames together
_FEWEST_SAMPLES = 32
_MOST_SAMPLES = 400
_MOST_SIGHTINGS = 400_000

# One thing in one decision. `track` is the same while it is followed, and `option` is what had just been played.
SIGHTING = np.dtype([*THING.descr, *MOTION.descr, *((name, np.int64) for name in ("moment", "track", "option"))])


class Moment(NamedTuple):
    frames: Sequence[Picture]  # a decision's, oldest first
    played: str | None  # the option that led to them; None where it is unknown, or should not count as evidence


# Gives the same takes each time that it is called. A take is an unbroken stretch of play.
Takes = Callable[[], Iterable[Iterable[Moment]]]


class Sample(NamedTuple):
    take: int
    before: Picture  # the latest frame of the decision before
    frames: list[Picture]

    @property
    def frame(self) -> Picture:
        return self.frames[-1]


def collect_samples(takes: Takes) -> list[Sample]:
    """Evenly spread decisions, in order."""
    samples: list[Sample] = []
    size = None
    stride = 1
    number = 0
    for take, moments in enumerate(takes()):
        before = None
        for moment in moments:
            frames = checked_frames(moment.frames, size)
            size = frames[-1].shape[:2]
            frames = checked_frames(frames, size)
            if before is not None:
                if number % stride == 0:
                    samples.append(Sample(take, before, [frame.copy() for frame in frames]))
                number += 1
            if len(samples) > min(max(_SAMPLE_PIXELS // (size[0] * size[1]), _FEWEST_SAMPLES), _MOST_SAMPLES):
                samples = samples[::2]
                stride *= 2
            before = frames[-1].copy() if number % stride == 0 else frames[-1]
    if not samples:
        raise GameError("sight needs play that lasts two decisions or more, to see what moves")
    return samples


def follow_things(takes: Takes, sight: Sight) -> Records:
    """Every SIGHTING, in the order of time."""
    parts = []
    places = []
    count = 0
    for take, moments in enumerate(takes()):
        observer = Observer(sight)
        for moment in moments:
            observer.look(moment.frames)
            parts.append([each.tobytes() for each in observer.tracks()])
            places.append((len(parts), take, UNKNOWN if moment.played is None else sight.options.index(moment.played)))
            count += len(parts[-1][0]) // THING.itemsize
            if count > _MOST_SIGHTINGS:
                break
        if count > _MOST_SIGHTINGS:
            break
    sightings = np.zeros(count, SIGHTING)
    for dtype, content in zip((THING, MOTION), zip(*parts, strict=True), strict=True):
        sightings[list(dtype.names or ())] = np.frombuffer(b"".join(content), dtype)
    counts = [len(things) // THING.itemsize for things, _ in parts]
    sightings["moment"], take_of, sightings["option"] = np.repeat(places, counts, axis=0).T
    sightings["track"] = np.unique(take_of << 32 | sightings["number"], return_inverse=True)[1]
    return sightings
