"""Finds a small thing that is drawn in the terrain's colours, such as a ball among bricks.

It shows as terrain where there was none a decision before, in a patch of a known kind's size.
"""

import math
from typing import Any

import numpy as np

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.schema import Array
from oracle.sight.compiled.records import COLOUR_SIZE, Bytes, Records, height, set_look, width

_LARGEST = 1 / 30  # of the picture's longer side. A larger patch is terrain that was built
_MOST_PATCHES = 8  # more are a change of scene
_ALIKE = 0.5  # in units of look


@jitable
def _has_new(row: Bytes, before: Bytes) -> bool:
    found = np.uint8(0)
    for x in range(len(row)):
        found |= np.uint8(row[x] > before[x])
    return bool(found)


@inlined
def _add_pixel(patches: Records, count: int, x: int, y: int) -> int:
    """Pixels come in reading order. Each joins the box that it touches, or begins one."""
    for index in range(count):
        patch = patches[index]
        if patch.left - 1 <= x <= patch.right and y <= patch.bottom:
            patch.left = min(patch.left, x)
            patch.right = max(patch.right, x + 1)
            patch.bottom = y + 1
            return count
    if count < len(patches):
        patch = patches[count]
        patch.left = x
        patch.right = x + 1
        patch.top = y
        patch.bottom = y + 1
    return count + 1


@jitable
def _find_patches(terrain: Bytes, before: Bytes, top: int, patches: Records) -> int:
    count = 0
    for y in range(top, len(terrain)):
        if _has_new(terrain[y], before[y]):
            for x in range(terrain.shape[1]):
                if terrain[y, x] > before[y, x]:
                    count = _add_pixel(patches, count, x, y)
                    if count > len(patches):
                        return 0
    return count


@inlined
def _take_nearest_kind(thing: Any, kind_looks: Array) -> bool:
    """Its own colour says nothing, so it takes that of the kind nearest in size. Returns whether one is near."""
    set_look(thing, 0.0, 0.0, 0.0)
    least = math.inf
    for kind in range(len(kind_looks)):
        distance = 0.0
        for index in range(COLOUR_SIZE, len(thing.look)):
            distance += abs(thing.look[index] - kind_looks[kind, index])
        if distance < least:
            thing.kind = kind
            least = distance
    if least >= _ALIKE:
        return False
    for index in range(COLOUR_SIZE):
        thing.look[index] = kind_looks[thing.kind, index]
    thing.lean_x = thing.lean_y = thing.slant = thing.stretch = thing.group = 0
    return True


@native
def add_camouflaged(terrain: Bytes, before: Bytes, top: int, kind_looks: Array, things: Records, known: int) -> int:
    """Add those from row `top` down to the `known` things. Returns the new count."""
    patches = things[known : known + _MOST_PATCHES]
    count = known
    for index in range(_find_patches(terrain, before, top, patches)):
        patch = patches[index]
        is_small = max(width(patch), height(patch)) <= _LARGEST * max(terrain.shape)
        if is_small and _take_nearest_kind(patch, kind_looks):
            things[count] = patch
            count += 1
    return count
