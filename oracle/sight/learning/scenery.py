"""Learns the scenery: whether it scrolls, its background if it does not, and what each colour draws."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.contract import Picture
from oracle.sight.compiled.camera import follow, new_camera
from oracle.sight.compiled.records import COLOUR_CODES, Bytes, Role
from oracle.sight.compiled.runs import TOLERANCE
from oracle.sight.learning.colours import Codes, Mask, codes_of, count_colours, sprite_roles
from oracle.sight.learning.watching import Sample

_SCROLL_REACH = 1 / 6  # of a side, in a decision
_LEAST_CHANGE = 0.015  # of the pixels, when the view scrolls
_LEAST_SPAN = 0.75  # of the picture's side, along which those changes must lie
_LEAST_COVER = 0.5  # of the columns, and half as many of the rows, must hold one of them
_LEAST_EXPLAINED = 0.6  # of their edges
_MOST_LEFT = 0.9  # of the changes, once the scroll is taken out; else sprites moved, and the scenery did not
_LEAST_SCROLLING = 0.04  # of the decisions
_BARE = 0.9  # of the picture
_LARGE = 0.1  # of a background: a colour that fills this much is scenery wherever it stays
_LARGE_SCROLLING = 0.02
_SMALL = 0.001  # of a background: a rarer colour is a detail, and no terrain
_RESTLESS = 0.1  # of a colour's pixels: if so many are new in each decision, it is a sprite's
_LASTING = 0.12  # of the frames
_COMEBACKS = 3
_HORIZON_SPAN = 0.8  # of the picture's width
_THICKEST_HORIZON = 0.02  # of its height
_BALANCED = 0.3  # how far a swaying sprite's gains and losses may differ
_PASSED = 0.4  # how often things cover a backdrop's colour, at least, against the usual rate


class Scenery(NamedTuple):
    scroll_reach_x: int
    scroll_reach_y: int
    background: Bytes
    background_terrain: Bytes
    roles: Bytes


def _scroll_within(sample: Sample, reach: tuple[int, int]) -> tuple[int, int]:
    """How far the view has moved, judged by the pixels that changed."""
    now = codes_of(sample.frame)
    before = codes_of(sample.before)
    changed = now != before
    camera = new_camera(*reach)
    if follow(camera, sample.before, sample.frame, changed.view(np.uint8)) > _LEAST_EXPLAINED:
        scroll = camera.scroll[0].item()
        if np.not_equal(*_aligned(now, before, scroll)).mean() < _MOST_LEFT * changed.mean():
            return scroll
    return 0, 0


def _sure_scroll(sample: Sample) -> tuple[int, int]:
    """Only where much has changed all across the picture, which a formation of sprites does not do."""
    changed = codes_of(sample.frame) != codes_of(sample.before)
    height, width = changed.shape
    if changed.mean() < _LEAST_CHANGE or min(changed.any(0).mean(), 2 * changed.any(1).mean()) < _LEAST_COVER:
        return 0, 0
    spans = [np.ptp(np.flatnonzero(changed.any(axis))) / length for axis, length in enumerate((width, height))]
    reach_x = int(_SCROLL_REACH * width) if spans[0] >= _LEAST_SPAN else 0
    reach_y = int(_SCROLL_REACH * height) if spans[1] >= _LEAST_SPAN else 0
    reaches = filter(any, dict.fromkeys([(reach_x, 0), (0, reach_y), (reach_x, reach_y)]))
    return next(filter(any, (_scroll_within(sample, reach) for reach in reaches)), (0, 0))


def _is_passed(covered: np.ndarray, area: np.ndarray) -> Mask:
    """Whether things pass in front of each colour, from how many of its pixels they covered."""
    is_passed = covered > _PASSED * area * covered.sum() / max(area.sum(), 1)
    is_passed[covered.argmax() if covered.any() else area.argmax()] = True
    return is_passed


def _commonest(ordered: Codes, counted: Mask) -> tuple[Codes, NDArray[np.float64]]:
    """Each pixel's commonest colour of those counted, and its share of the frames, which are sorted pixel by pixel."""
    best = ordered[0].copy()
    run = counted[best].astype(np.uint16)
    longest = run.copy()
    for last, codes in pairwise(ordered):
        run = run * (codes == last) + 1
        is_longer = (run > longest) & counted[codes]
        np.copyto(best, codes, where=is_longer)
        np.copyto(longest, run, where=is_longer)
    return best, longest / len(ordered)


def _without_resting_sprites(usual: Codes, samples: Sequence[Sample], is_large: Mask) -> Codes:
    """A sprite that often rests in one place leaves and comes back. A brick that has gone stays away."""
    comebacks = np.zeros(usual.shape, int)
    behind = usual.copy()
    has_left = np.zeros(usual.shape, bool)
    for number, sample in enumerate(samples):
        if number and sample.take != samples[number - 1].take:
            has_left[:] = False
        for codes in map(codes_of, sample.frames):
            is_back = codes == usual
            comebacks += has_left & is_back
            is_bare = is_large[codes] & ~is_back
            np.copyto(behind, codes, where=is_bare)
            has_left = (has_left | is_bare) & ~is_back
    return np.where((comebacks >= _COMEBACKS) & ~is_large[usual], behind, usual)


def _without_swaying_sprites(usual: Codes, frames: Sequence[Codes], is_large: Mask) -> tuple[Codes, Mask]:
    """Also their colours. One that never wholly leaves its place gains on one side what it loses on the other."""
    balanced = np.zeros(COLOUR_CODES)
    was_bare = np.zeros(usual.shape, bool)
    for codes in frames:
        is_lost = is_large[codes] & ~is_large[usual]
        lost = count_colours(usual[is_lost])
        gained = count_colours(codes[is_large[usual] & ~is_large[codes]])
        balanced += np.abs(gained - lost) < _BALANCED * np.maximum(gained, lost)
        was_bare |= is_lost
    bare = count_colours(usual).argmax()
    sways = balanced > len(frames) / 3
    cleared = usual.copy()
    for colour in np.flatnonzero(sways):
        rows, columns = np.nonzero(was_bare & (usual == colour))
        around = cleared[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        around[~is_large[around] & (around.size < _LARGE * usual.size)] = bare
    return cleared, sways


def _horizon_rows(usual: Codes, is_large: Mask) -> Mask:
    """Those of a thin line across the picture. Gaps may travel along it, but no sprite is so wide."""
    rows = (~is_large[usual]).mean(1) > _HORIZON_SPAN
    return rows & (rows.mean() < _THICKEST_HORIZON)


def _differs(frame: Picture, background: Picture) -> Mask:
    differs = np.maximum(frame, background) - np.minimum(frame, background) > TOLERANCE
    return differs[..., 0] | differs[..., 1] | differs[..., 2]


def _still_scenery(samples: Sequence[Sample]) -> Scenery:
    frames = [frame for sample in samples for frame in sample.frames]
    codes = list(map(codes_of, frames))
    ordered = np.sort(codes, axis=0)
    usual, _ = _commonest(ordered, np.ones(COLOUR_CODES, bool))
    area = count_colours(usual)
    # A large colour is not scenery's alone if it also draws things that move, such as a ball between white walls.
    strays = np.zeros(COLOUR_CODES)
    new_strays = np.zeros(COLOUR_CODES)
    for sample in samples:
        now = codes_of(sample.frame)
        strays += count_colours(now[now != usual])
        new_strays += count_colours(now[(now != usual) & (now != codes_of(sample.before))])
    is_large = (area >= _LARGE * usual.size) & (new_strays <= strays / 2)
    is_large[area.argmax()] = True
    commonest = usual
    usual, sways = _without_swaying_sprites(usual, codes, is_large)
    # What is broken early in each game is background too.
    drawn, share = _commonest(ordered, ~is_large)
    usual = np.where(is_large[usual] & (share >= _LASTING) & (share < 0.5) & ~sways[drawn], drawn, usual)
    usual = _without_resting_sprites(usual, samples, is_large)
    usual = np.where(_horizon_rows(commonest, is_large)[:, None], commonest, usual)

    background = np.zeros_like(frames[0])
    unknown = np.ones(usual.shape, bool)
    for frame, each in zip(frames, codes, strict=True):
        places = unknown & (each == usual)
        background[places] = frame[places]
        unknown &= ~places
    if unknown.any():  # a sprite always hid it
        background[unknown] = background[~unknown & (usual == usual[unknown][0])][0]
    sprites = [_differs(frame, background) & ~is_large[each] for frame, each in zip(frames, codes, strict=True)]
    area = count_colours(usual)
    covered = np.bincount(usual.ravel(), np.sum(sprites, axis=0).ravel(), COLOUR_CODES)
    is_terrain = ~_is_passed(covered, area) & (area >= _SMALL * usual.size)
    roles = sprite_roles(codes, sprites, area.argmax())
    roles[is_large] = np.where(is_terrain[is_large], Role.TERRAIN, Role.BACKDROP)
    return Scenery(0, 0, background, is_terrain[usual].view(np.uint8), roles)


def _aligned(now: Codes, before: Codes, scroll: tuple[int, int]) -> tuple[Codes, Codes]:
    """The parts of two pictures that show the same part of the world."""
    x, y = scroll
    height, width = now.shape
    rows = slice(max(-y, 0), height - max(y, 0)), slice(max(y, 0), height - max(-y, 0))
    columns = slice(max(-x, 0), width - max(x, 0)), slice(max(x, 0), width - max(-x, 0))
    return now[rows[0], columns[0]], before[rows[1], columns[1]]


def _new_share(pairs: Sequence[tuple[Codes, Codes]], ignored: Mask | None = None) -> NDArray[np.float64]:
    """Of each colour's pixels, those that had another colour before, other than an ignored one. NaN if it has none."""
    area = np.zeros(COLOUR_CODES)
    new = np.zeros(COLOUR_CODES)
    for now, before in pairs:
        area += count_colours(now)
        is_new = now != before
        new += count_colours(now[is_new if ignored is None else is_new & ~ignored[before]])
    return np.divide(new, area, out=np.full(COLOUR_CODES, np.nan), where=area > 0)


def _scrolling_scenery(samples: Sequence[Sample], reach: tuple[int, int]) -> Scenery:
    """A sprite's colour changes place against both the world and the screen. Terrain's keeps to the world."""
    scrolls = [_scroll_within(sample, reach) for sample in samples]
    pairs = [(codes_of(sample.frame), codes_of(sample.before)) for sample in samples]
    in_world = [_aligned(*pair, scroll) for pair, scroll in zip(pairs, scrolls, strict=True)]
    resting = [pair for pair, scroll in zip(pairs, scrolls, strict=True) if not any(scroll)]
    moving = [pair for pair, scroll in zip(pairs, scrolls, strict=True) if any(scroll)]
    moving_in_world = [pair for pair, scroll in zip(in_world, scrolls, strict=True) if any(scroll)]
    area = np.sum([count_colours(now) for now, _ in pairs], axis=0)

    # While the view rests, distant layers rest too. Without such times they are known only by their size.
    restless = np.fmin(_new_share(in_world), _new_share(pairs))
    is_layer = (_new_share(resting) < _RESTLESS / 4) & (len(resting) >= len(pairs) / 10)
    is_scenery = (restless < _RESTLESS) | is_layer | (area >= _LARGE_SCROLLING * area.sum())
    is_sprite = ~is_scenery

    keeps_to_world = ~(_new_share(moving_in_world, is_sprite) > 0.3 * _new_share(moving, is_sprite) + 1e-3)
    covered = np.sum([count_colours(before[is_sprite[now] & is_scenery[before]]) for now, before in in_world], axis=0)
    is_terrain = keeps_to_world & ~_is_passed(covered, area * is_scenery)
    frames = [codes_of(frame) for sample in samples for frame in sample.frames]
    roles = sprite_roles(frames, [is_sprite[codes] for codes in frames], area.argmax())
    roles[is_scenery] = np.where(is_terrain[is_scenery], Role.TERRAIN, Role.BACKDROP)

    width = frames[0].shape[1]
    return Scenery(*reach, np.zeros((0, width, 3), np.uint8), np.zeros((0, width), np.uint8), roles)


def _is_bare(samples: Sequence[Sample]) -> bool:
    """Whether one colour is nearly all there is. What drifts across it is then things, and no terrain."""
    counts = (count_colours(codes_of(sample.frame)) for sample in samples)
    return bool(np.median([each.max() / each.sum() for each in counts]) > _BARE)


def learn_scenery(samples: Sequence[Sample]) -> Scenery:
    scrolls = [scroll for scroll in map(_sure_scroll, samples) if any(scroll)]
    if len(scrolls) < max(_LEAST_SCROLLING * len(samples), 2) or _is_bare(samples):
        return _still_scenery(samples)
    height, width, _ = samples[0].frame.shape
    is_along = np.count_nonzero(scrolls, axis=0) >= len(scrolls) / 10
    reach_x, reach_y = (np.array([width, height]) * _SCROLL_REACH * is_along).astype(int).tolist()
    return _scrolling_scenery(samples, (reach_x, reach_y))
