"""Counts colours, and finds those that are drawn together in one sprite."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture
from oracle.sight.compiled.records import COLOUR_CODES, Bytes, Role, colour_code

Codes = NDArray[np.uint16]
Mask = NDArray[np.bool_]

_TOGETHER = 0.5  # of the frames that show the rarer colour
_FEWEST_FRAMES = 8  # a rarer colour joins its best partner alone, so that it cannot tie two sprites together
_MOST_PAIRS = 2000  # of one frame
_MOST_BLENDED = 8  # of the sprites' commonest colours, whose blends with the backdrop join their groups
_CODE_SHAPE = (32, 32, 32)
_NEIGHBOURS = ((0, 1), (1, 0), (0, 2), (2, 0))


def codes_of(frame: Picture) -> Codes:
    return colour_code(frame[..., 0], frame[..., 1], frame[..., 2])


def count_colours(codes: Codes) -> NDArray[np.intp]:
    return np.bincount(codes.ravel(), minlength=COLOUR_CODES)


def _touching_pairs(codes: Codes, sprites: Mask) -> list[int]:
    """Each as one number, with the lower code first."""
    height, width = codes.shape
    pairs = []
    for down, across in _NEIGHBOURS:
        first = np.s_[: height - down, : width - across]
        second = np.s_[down:, across:]
        touch = sprites[first] & sprites[second] & (codes[first] != codes[second])
        one = codes[first][touch].astype(int)
        other = codes[second][touch].astype(int)
        pairs.append(np.minimum(one, other) * COLOUR_CODES + np.maximum(one, other))
    return np.unique(np.concatenate(pairs))[:_MOST_PAIRS].tolist()


def _blends(one: np.integer, other: np.integer) -> NDArray[np.intp]:
    """The colours between two, which a smoothed edge has."""
    ends = np.transpose(np.unravel_index([one, other], _CODE_SHAPE))
    steps = np.linspace(ends[0], ends[1], 2 * _CODE_SHAPE[0])[:, None] + list(product((0, 0.99), repeat=3))
    return np.unique(np.ravel_multi_index(tuple(steps.astype(int).T), _CODE_SHAPE, mode="clip"))


def sprite_roles(frames: Sequence[Codes], sprites: Sequence[Mask], backdrop: np.integer) -> Bytes:
    """A group for every colour. Those that no sprite has shown share the first."""
    shown = np.zeros(COLOUR_CODES, int)
    touched: Counter[int] = Counter()
    for codes, mask in zip(frames, sprites, strict=True):
        shown[np.unique(codes[mask])] += 1
        touched.update(_touching_pairs(codes, mask))
    groups = np.arange(COLOUR_CODES)
    has_partner = np.zeros(COLOUR_CODES, bool)
    for pair, count in touched.most_common():
        rarer, commoner = sorted(divmod(pair, COLOUR_CODES), key=shown.__getitem__)
        if count >= _TOGETHER * shown[rarer] and (shown[rarer] >= _FEWEST_FRAMES or not has_partner[rarer]):
            has_partner[rarer] = True
            if groups[rarer] != groups[commoner]:
                groups[groups == groups[rarer]] = groups[commoner]
    weights = np.bincount(groups, shown, COLOUR_CODES)
    commonest = np.argsort(-weights, kind="stable")[: min(np.count_nonzero(weights), 255 - Role.SPRITE)]
    numbers = np.full(COLOUR_CODES, Role.SPRITE, np.uint8)
    numbers[commonest] = Role.SPRITE + 1 + np.arange(len(commonest))
    roles = numbers[groups]
    areas = count_colours(np.concatenate([codes[mask] for codes, mask in zip(frames, sprites, strict=True)]))
    for colour in np.argsort(-areas, kind="stable")[:_MOST_BLENDED]:
        blends = _blends(colour, backdrop)
        roles[blends[roles[blends] == Role.SPRITE]] = roles[colour]
    return roles
