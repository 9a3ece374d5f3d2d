"""Learns a sight from a recording."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from oracle.errors import GameError
from oracle.sight.detector import Detector
from oracle.sight.learning import Moment, learn_sight
from oracle.sight.sight import Sight
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import Recording
from policy_lab.data.recordings.options import KeyOptions
from policy_lab.data.recordings.take import Take

_MOST_WATCHED = 6000  # decisions
_FEWEST_WATCHED = 1500
_WATCHED_PIXELS = 600_000_000
_WINDOWS = 6


def _windows(recording: Recording) -> Iterator[tuple[Take, int, int]]:
    """Stretches that are spread evenly over the recording, or all of a short one."""
    height, width = recording.size
    watched = int(np.clip(_WATCHED_PIXELS // (height * width), _FEWEST_WATCHED, _MOST_WATCHED))
    total = recording.decisions
    spans = [(0, total)]
    if total > watched:
        starts = (total * number // _WINDOWS for number in range(_WINDOWS))
        spans = [(start, start + watched // _WINDOWS) for start in starts]
    for take, end in zip(recording.takes, accumulate(map(len, recording.takes)), strict=True):
        first = end - len(take)
        for start, stop in spans:
            if max(start, first) < min(stop, end):
                yield take, max(start, first) - first, min(stop, end) - first


def _moments(take: Take, start: int, stop: int, options: KeyOptions) -> Iterator[Moment]:
    played = options.nearest(take.labels(options.keys, np.arange(start, stop) - 1).played)
    for decision, frames, option in zip(range(start, stop), take.pictures(start, stop), played, strict=True):
        yield Moment(frames, options.names[option] if decision else None)


def learn_recorded_sight(recording: Recording, options: KeyOptions, detector: Detector | None = None) -> Sight:
    windows = list(_windows(recording))
    try:
        return learn_sight(lambda: (_moments(*window, options) for window in windows), options.names, detector)
    except GameError as error:
        raise DataError(f"{recording.takes[0].path}: {error}; record for longer") from None
