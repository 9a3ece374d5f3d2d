"""The frames that a detector learns from, in memory and at the size at which its network reads them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from oracle.schema import Array
from oracle.sight.detector.sizing import Sizing
from policy_lab.data.decisions import DataError
from policy_lab.detection.images import read_image
from policy_lab.detection.yolo import Frame

# In pixels that the network reads. Frames are resized only where their objects lie outside these.
_SMALLEST = 7.0  # the root of the area of a kind's usual box
_COMFORTABLE = 10.0  # likewise: a large frame is shrunk to save time only while no kind gets smaller
_LARGEST = 224.0  # the longer side of a kind's usual box
_MOST_ENLARGED = 4
_QUICK_PIXELS = 800 * 600
_SAME_SPREAD = 0.01
_MOST_PIXELS = 2_000_000_000  # of all the frames, at four bytes each


class Example(NamedTuple):
    image: Image.Image
    kinds: np.ndarray  # (objects,)
    boxes: Array  # (objects, 4), in pixels


def _sides_by_kind(frames: Sequence[Frame], sizing: Sizing) -> list[Array]:
    """The widths and heights of each kind that has any."""
    boxes = np.concatenate([frame.boxes(sizing.working_size(*frame.size)) for frame in frames])
    kinds = np.concatenate([frame.labels.kinds for frame in frames])
    return [(boxes[:, 2:] - boxes[:, :2])[kinds == kind] for kind in np.unique(kinds)]


def _spread(frames: Sequence[Frame], sizing: Sizing) -> float:
    return float(np.mean([np.log(sides).mean(1).std() for sides in _sides_by_kind(frames, sizing)]))


def _unscaled(frames: Sequence[Frame]) -> Sizing:
    """Frames of mixed sizes are screens of several resolutions, or parts of one. The objects' sizes tell which."""
    longer = float(np.quantile([max(frame.size) for frame in frames], 0.5, method="higher"))
    whole = Sizing("square" if all(frame.size == (longer, longer) for frame in frames) else "longer_side", longer)
    parts = Sizing("factor", 1.0)
    return parts if _spread(frames, parts) < _spread(frames, whole) - _SAME_SPREAD else whole


def choose_sizing(frames: Sequence[Frame]) -> Sizing:
    sizing = _unscaled(frames)
    by_kind = _sides_by_kind(frames, sizing)
    smallest = min(np.median(np.sqrt(sides.prod(1))) for sides in by_kind)
    largest = max(np.median(sides.max(1)) for sides in by_kind)
    pixels = np.median([np.prod(sizing.working_size(*frame.size)) for frame in frames])
    if smallest < _SMALLEST:
        room = min(_MOST_ENLARGED, _LARGEST / largest, np.sqrt(_QUICK_PIXELS / pixels))
        factor = max(min(np.ceil(_SMALLEST / smallest), np.floor(room)), 1)
    else:  # by a whole number, which is quick
        for_time = min(np.ceil(np.sqrt(pixels / _QUICK_PIXELS)), np.floor(smallest / _COMFORTABLE))
        for_reach = min(np.ceil(largest / _LARGEST), np.floor(smallest / _SMALLEST))
        factor = 1 / max(for_time, for_reach, 1)
    return sizing._replace(value=float(sizing.value * factor))


def _example(frame: Frame, sizing: Sizing) -> Example:
    picture = sizing.resized(read_image(frame.image))
    return Example(Image.fromarray(picture), frame.labels.kinds, frame.boxes(picture.shape[:2]))


def load_examples(frames: Sequence[Frame], sizing: Sizing) -> list[Example]:
    pixels = sum(math.prod(sizing.working_size(*frame.size)) for frame in frames)
    if pixels > _MOST_PIXELS:
        most = len(frames) * _MOST_PIXELS // pixels
        raise DataError(f"{len(frames):,} frames of this size are past the limit of {most:,}; a few hundred are enough")
    return [_example(frame, sizing) for frame in frames]
