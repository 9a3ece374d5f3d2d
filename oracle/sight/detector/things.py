"""Describes detections as the things that sight's tracker follows."""

import math
from typing import Any

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.sight.compiled.records import Records, centre_x, centre_y, height, width

# A look's three colours spell the kind, so the tracker never takes one kind for another. Size counts for little, since
# the kind already says what a thing is, whatever its pose.
_KIND_BASE = 7
_KIND_STEP = 4.0
_SIZE_WEIGHT = 0.2


@jitable
def write_look(look: Any, kind: int, across: float, down: float) -> None:
    look[0] = _KIND_STEP * (kind % _KIND_BASE)
    look[1] = _KIND_STEP * (kind // _KIND_BASE % _KIND_BASE)
    look[2] = _KIND_STEP * (kind // _KIND_BASE**2)
    look[3] = _SIZE_WEIGHT * math.log1p(across)
    look[4] = _SIZE_WEIGHT * math.log1p(down)


@inlined
def _has_twin(found: Any, things: Records, count: int, reach: float) -> bool:
    for index in range(count):
        other = things[index]
        distance = max(abs(centre_x(other) - centre_x(found)), abs(centre_y(other) - centre_y(found)))
        if other.kind == found.kind and distance <= reach:
            return True
    return False


@native
def add_detections(detections: Records, things: Records, known: int, reach: float) -> int:
    """Add them to the `known` things of a later frame, unless they are among them. Returns the new count."""
    count = known
    for index in range(len(detections)):
        found = detections[index]
        if count == len(things) or _has_twin(found, things, known, reach):
            continue
        thing = things[count]
        thing.left = found.left
        thing.top = found.top
        thing.right = found.right
        thing.bottom = found.bottom
        thing.kind = thing.group = found.kind
        thing.stretch = (width(found) ** 2 - height(found) ** 2) / (width(found) ** 2 + height(found) ** 2)
        write_look(thing.look, found.kind, width(found), height(found))
        count += 1
    return count
