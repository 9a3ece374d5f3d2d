"""Stores pictures in which everything moves. They have no tiles in common, so each is kept as a lossy WebP image."""

import base64
import sys
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import Any

from PIL import Image

from policy_lab.explore.pictures import MAX_PICTURES, Pixels, fitted_size, packed_pictures

_SAMPLE = 6  # the first pictures, from which the size of the rest is guessed
_QUALITIES = (75, 50, 30, 15)
_ALLOWANCE = 2  # times the room of exact pictures
_BYTES_A_LETTER = 3 / 4  # of base64


def _webp(picture: Pixels, size: tuple[int, int], quality: int) -> bytes:
    file = BytesIO()
    Image.fromarray(picture).resize(size, Image.Resampling.BOX).save(file, "webp", quality=quality, method=1)
    return file.getvalue()


def _exact_bytes(pictures: Sequence[Pixels]) -> float:
    return _BYTES_A_LETTER * len(packed_pictures(pictures, sys.maxsize)["tiles"]["gzipped"])


def _is_rich(sample: Sequence[Pixels], count: int, most_bytes: int) -> bool:
    """Whether exact pictures would not fit, and lossy ones are smaller. The first picture's tiles are always new."""
    each = (_exact_bytes(sample) - _exact_bytes(sample[:1])) / max(len(sample) - 1, 1)
    return each * count > most_bytes and each > len(_webp(sample[-1], fitted_size(sample[0]), _QUALITIES[0]))


def stored_pictures(pictures: Iterable[Pixels], count: int, most_bytes: int) -> dict[str, Any]:
    """About `count` pictures, as web/picture-board.js or web/image-board.js reads them."""
    count = min(count, MAX_PICTURES)
    rest = iter(pictures)
    sample = [picture.copy() for picture in islice(rest, _SAMPLE)]  # a game may draw each into the same array
    if not _is_rich(sample, count, most_bytes):
        return packed_pictures(chain(sample, rest), most_bytes)
    room = _ALLOWANCE * most_bytes
    size = fitted_size(sample[0])
    fitting = (each for each in _QUALITIES if count * len(_webp(sample[-1], size, each)) < room)
    quality = next(fitting, _QUALITIES[-1])
    images = []
    for picture in islice(chain(sample, rest), MAX_PICTURES):
        image = _webp(picture, size, quality)
        images.append(base64.b64encode(image).decode())
        room -= len(image)
        if room < 0:
            break
    return {"size": size, "count": len(images), "images": images}
