"""Tells whether a picture looks like the recorded game, from the share of it that each colour covers."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture
from structured_policy import ModelError

_CODES = 1 << 15  # a colour's code is the top five bits of its red, green and blue
_SAMPLED_PIXELS = 8192
_MOST_COLOURS = 127  # that are told apart; all others count as one more
_MOST_FRAMES = 1024  # that are learnt from
_RARE = 0.02  # of the frames: so few may show something else, such as a window that got in the way
_GROWTH = 1.5  # a colour may cover this many times the most that it was seen to
_MOST_STRANGE = 0.1  # of the picture, in colours that the game has less of
_LEAST_FAMILIAR = 0.3  # of what the game always shows in front of its main colour
_COUNTABLE = 10 / _SAMPLED_PIXELS


class _Scene(msgspec.Struct):
    """The frames that one colour mostly fills, such as those of a night. Each list has a share for each colour."""

    least: list[float]  # but 0 for that main colour
    most: list[float]


class _Stored(msgspec.Struct):
    colours: Annotated[list[Annotated[int, msgspec.Meta(ge=0, lt=_CODES)]], msgspec.Meta(max_length=_MOST_COLOURS)]
    scenes: Annotated[list[_Scene], msgspec.Meta(min_length=1)]


@cache
def _places(pixels: int) -> NDArray[np.int64]:
    """Scattered, since a grid would meet either all of a thin line or none of it."""
    return np.sort(np.random.default_rng(0).integers(pixels, size=_SAMPLED_PIXELS))


def _codes(picture: Picture) -> NDArray[np.uint16]:
    pixels = picture.reshape(-1, 3)
    red, green, blue = (pixels.take(_places(len(pixels)), axis=0) >> 3).astype(np.uint16).T
    return red << 10 | green << 5 | blue


def _lookup(colours: list[int]) -> NDArray[np.int64]:
    """Each code's place in `colours`, or the place after the last."""
    lookup = np.full(_CODES, len(colours))
    lookup[colours] = range(len(colours))
    return lookup


def _shares(codes: NDArray[np.uint16], lookup: NDArray[np.int64], colours: list[int]) -> NDArray[np.float64]:
    return np.bincount(lookup[codes], minlength=len(colours) + 1) / len(codes)


def _spread_sample(pictures: Iterable[Picture]) -> list[NDArray[np.uint16]]:
    """The codes of evenly spaced pictures, however many there are."""
    sample = []
    step = 1
    for number, picture in enumerate(pictures):
        if number % step == 0:
            sample.append(_codes(picture))
            if len(sample) > _MOST_FRAMES:
                sample = sample[::2]
                step *= 2
    return sample


def _scene(shares: NDArray[np.float64]) -> _Scene:
    least = np.quantile(shares, _RARE, axis=0)
    least[shares.mean(0).argmax()] = 0
    return _Scene(least.round(4).tolist(), shares.max(0).round(4).tolist())


def learn_appearance(pictures: Iterable[Picture]) -> dict[str, Any]:
    """What `Appearance` needs, as plain data for a model's folder. There must be at least one picture."""
    sample = _spread_sample(pictures)
    peaks = np.zeros(_CODES, int)
    for codes in sample:
        np.maximum(peaks, np.bincount(codes, minlength=_CODES), out=peaks)
    colours = [code for code in np.argsort(-peaks, kind="stable")[:_MOST_COLOURS].tolist() if peaks[code]]
    lookup = _lookup(colours)
    shares = np.array([_shares(codes, lookup, colours) for codes in sample])
    mains = np.where(shares.max(1) > 0.5, shares.argmax(1), -1)
    found, counts = np.unique(mains, return_counts=True)
    usual = found[counts >= min(_RARE * len(shares), counts.max())]
    return msgspec.to_builtins(_Stored(colours, [_scene(shares[mains == main]) for main in usual]))


class Appearance:
    def __init__(self, learnt: Any) -> None:
        try:
            stored = msgspec.convert(learnt, _Stored)
            shape = (len(stored.scenes), len(stored.colours) + 1)
            self._least = np.reshape([scene.least for scene in stored.scenes], shape)
            self._most = np.reshape([scene.most for scene in stored.scenes], shape)
        except (msgspec.ValidationError, ValueError) as error:
            raise ModelError(f"the model's record of the game's colours is damaged ({error}); train it again") from None
        self._colours = stored.colours
        self._lookup = _lookup(stored.colours)

    def fits(self, picture: Picture) -> bool:
        """A blank page has no strange colour, so the picture must also show what the game always does."""
        shares = _shares(_codes(picture), self._lookup, self._colours)
        strange = np.maximum(shares - _GROWTH * self._most, 0).sum(1)
        expected = self._least.sum(1)
        familiar = np.minimum(shares, self._least).sum(1)
        is_familiar = (familiar >= _LEAST_FAMILIAR * expected) | (expected < _COUNTABLE)
        return bool((is_familiar & (strange <= _MOST_STRANGE)).any())
