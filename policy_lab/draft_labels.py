"""Write some of a recording's frames with the boxes that sight finds, for a person to correct in a labelling tool."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Label, Picture
from oracle.sight.detector import DetectorLike, as_detector
from oracle.sight.learning.detected import PLAYER_KIND
from oracle.sight.observer import Observer, new_observer
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import Recording, read_recordings
from policy_lab.data.recordings.options import common_options, count_key_sets
from policy_lab.detection.writing import Labelled, check_count, write_labelled
from policy_lab.outputs import PathLike

_MARK = "# A first draft of labels, written by structured-policy. Rename the kinds; those given one name become one."
_ONE_IN = 6  # of the frames is for validation
_LONGEST_RUN = 5  # of such frames together, since neighbouring frames are alike


class Labeller(NamedTuple):
    kinds: Sequence[str]
    labels: Callable[[Picture], list[Label]]


def _by_detector(name: DetectorLike) -> Labeller:
    detector = as_detector(name)
    return Labeller(detector.kinds, lambda picture: [Label(kind, box) for kind, box, _ in detector.detect(picture)])


def _by_sight(recording: Recording) -> Labeller:
    from policy_lab.train.imitation.watching import learn_recorded_sight

    counts = count_key_sets(recording) or Counter([frozenset()])
    sight = learn_recorded_sight(recording, common_options(counts, {}))

    def labels(picture: Picture) -> list[Label]:
        observer = new_observer(sight)
        observer.look(picture)
        if not isinstance(observer, Observer):  # a board's lists all that it finds
            return [Label(PLAYER_KIND if each.is_player else each.kind, each.box) for each in observer.seen()]
        player = [each.box for each in observer.seen() if each.is_player]
        things = observer.tracks()[0][["kind", "left", "top", "right", "bottom"]].tolist()
        return [Label(PLAYER_KIND if each[1:] in player else sight.kinds[each[0]], each[1:]) for each in things]

    return Labeller([PLAYER_KIND, *sight.kinds], labels)


def _spread_pictures(recording: Recording, count: int) -> Iterator[tuple[str, Picture]]:
    """Each with a name. One that repeats another, as on a paused screen, is left out."""
    chosen = np.unique(((np.arange(count) + 0.5) * recording.decisions / count).astype(int))
    seen = set()
    for number, take in enumerate(recording.takes, 1):
        own = chosen[(chosen >= 0) & (chosen < len(take))]
        chosen -= len(take)
        for decision, picture in zip(own, take.frames.read(take.lasts[own]), strict=True):
            digest = hashlib.sha256(picture.tobytes()).digest()
            if digest not in seen:
                seen.add(digest)
                yield f"{number:03}-{decision:06}", picture


def _labelled(recording: Recording, count: int, labeller: Labeller) -> Iterator[Labelled]:
    run = int(np.clip(min(count, recording.decisions) // (2 * _ONE_IN), 1, _LONGEST_RUN))
    for number, (name, picture) in enumerate(_spread_pictures(recording, count)):
        yield Labelled("val" if number // run % _ONE_IN == 1 else "train", name, picture, labeller.labels(picture))


def draft_labels(
    data: Any,
    out: PathLike,
    *,
    count: int = 200,
    detector: DetectorLike | None = None,
    force: bool = False,
    decimal: str | None = None,
) -> Path:
    """Returns the path of data.yaml. `data` is a recording, or a list of them. A `detector` may give the boxes."""
    check_count(count)
    recording, *others = read_recordings(data, decimal)
    if others:
        raise DataError(f"--data: these takes are of {recording.game} and of {others[0].game}; give those of one game")
    labeller = _by_sight(recording) if detector is None else _by_detector(detector)
    frames = _labelled(recording, count, labeller)
    return write_labelled(out, frames, labeller.kinds, count=count, mark=_MARK, force=force)
