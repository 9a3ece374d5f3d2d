"""YOLO's label files: a line for each object, with its kind's number and its place as shares of the image's sides."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oracle.schema import Array
from policy_lab.data.decisions import DataError
from structured_policy import shown

_SLACK = 0.01  # of the image: tools round, so a place may be so far outside it
_MOST_BYTES = 16 << 20
_FORMS = "expected 'kind x y width height', or a kind and the x y of three or more corners"


class Labels(NamedTuple):
    kinds: np.ndarray  # (objects,) of indices
    boxes: Array  # (objects, 4): left, top, right and bottom, as shares of the image's sides


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise DataError(f"{path}: it is past the limit of {_MOST_BYTES >> 20} MB; is this the right file?")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise DataError(f"{path}: cannot read it ({error.strerror})") from None


def _number(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        fix = "write decimals with a point, and put spaces between numbers" if "," in word else _FORMS
        raise DataError(f"{shown(word)} is no number; {fix}")
    return number


def _box(numbers: Sequence[float], keypoint_numbers: int) -> tuple[float, ...]:
    has_confidence = len(numbers) == 5  # as a detector's own output has, which people go on to correct
    if len(numbers) in (4, 4 + keypoint_numbers) or has_confidence:
        x, y, width, height = numbers[:4]
        checked = numbers[: 4 + has_confidence]
        box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    elif len(numbers) >= 6 and len(numbers) % 2 == 0:
        checked = numbers
        box = (min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2]))
    else:
        raise DataError(f"it has {len(numbers) + 1} numbers; {_FORMS}")
    for number in checked:
        if not -_SLACK <= number <= 1 + _SLACK:
            raise DataError(f"{number:g} is not from 0 to 1; give places as shares of the image's sides, not in pixels")
    left, top, right, bottom = (min(max(edge, 0.0), 1.0) for edge in box)
    if right <= left or bottom <= top:
        raise DataError("the box has no width or no height inside the image; correct the line or remove it")
    return left, top, right, bottom


def _row(line: str, kind_of_number: Sequence[int], keypoint_numbers: int) -> tuple[float, ...]:
    kind, *numbers = map(_number, line.split())
    box = _box(numbers, keypoint_numbers)
    if not (kind.is_integer() and 0 <= kind < len(kind_of_number)):
        raise DataError(f"there is no kind {kind:g}; the names are numbered from 0 to {len(kind_of_number) - 1}")
    return kind_of_number[int(kind)], *box


def read_labels(path: Path | None, kind_of_number: Sequence[int], keypoint_numbers: int = 0) -> Labels:
    """An image with no file has no objects. A line that is given twice counts once."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n") if path else (), 1):
        try:
            if content := line.partition("#")[0].strip():
                rows.append(_row(content, kind_of_number, keypoint_numbers))
        except DataError as error:
            raise DataError(f"{path}, line {number}: {error}") from None
    table = np.array(list(dict.fromkeys(rows)), np.float64).reshape(-1, 5)
    return Labels(table[:, 0].astype(np.intp), table[:, 1:])
