"""Turns the head's outputs into boxes. Neighbouring candidates see the same object, and are merged into one."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.sight.compiled.records import BOX, Records, height, width
from oracle.sight.detector.kernels import Singles
from oracle.sight.detector.layers import BOX_OUTPUTS, CELL, MOST_LOG_SIDE, USUAL_SIDE

DETECTION = np.dtype([*BOX, ("confidence", np.float64), ("kind", np.int64)])

_SAME_OBJECT = 0.45  # the intersection over union of two boxes of one kind
_SAME_OF_OTHER_KIND = 0.7
_VOTES = 0.6  # a box that overlaps the best one so much has a say in its edges


@inlined
def _side(output: float) -> float:
    return USUAL_SIDE * math.exp(min(max(output, -MOST_LOG_SIDE), MOST_LOG_SIDE))


@native
def decode(outputs: Singles, rows: NDArray[np.intp], columns: NDArray[np.intp], found: Records) -> None:
    """Each candidate's box, and its likeliest kind."""
    for index in range(len(found)):
        each = found[index]
        x = (columns[index] + 0.5 + outputs[index, 0]) * CELL
        y = (rows[index] + 0.5 + outputs[index, 1]) * CELL
        each.left = x - _side(outputs[index, 2]) / 2
        each.top = y - _side(outputs[index, 3]) / 2
        each.right = 2 * x - each.left
        each.bottom = 2 * y - each.top
        best = BOX_OUTPUTS
        for output in range(BOX_OUTPUTS, outputs.shape[1]):
            if outputs[index, output] > outputs[index, best]:
                best = output
        each.kind = best - BOX_OUTPUTS
        each.confidence = 1 / (1 + math.exp(-outputs[index, best]))


@inlined
def _overlap(one: Any, other: Any) -> float:
    across = max(min(one.right, other.right) - max(one.left, other.left), 0.0)
    down = max(min(one.bottom, other.bottom) - max(one.top, other.top), 0.0)
    return across * down / (width(one) * height(one) + width(other) * height(other) - across * down)


@jitable
def _absorb(found: Records, first: int) -> None:
    """Strike out the later boxes of the same object, and move this one to their weighted mean."""
    best = found[first]
    left = top = right = bottom = total = 0.0
    for index in range(first, len(found)):
        other = found[index]
        overlap = _overlap(best, other) if other.confidence else 0.0
        if other.kind == best.kind and overlap > _VOTES:
            weight = other.confidence**2
            left += weight * other.left
            top += weight * other.top
            right += weight * other.right
            bottom += weight * other.bottom
            total += weight
        if index > first and overlap > (_SAME_OBJECT if other.kind == best.kind else _SAME_OF_OTHER_KIND):
            other.confidence = 0
    if total:
        best.left = left / total
        best.top = top / total
        best.right = right / total
        best.bottom = bottom / total


@native
def merge(found: Records, least: float, scale_x: float, scale_y: float, right: float, bottom: float) -> int:
    """`found` goes by falling confidence. Moves those that stay to its front, scaled and clipped, and counts them."""
    count = 0
    for index in range(len(found)):
        each = found[index]
        if each.confidence and each.confidence >= least:
            _absorb(found, index)
            each.left = max(each.left * scale_x, 0.0)
            each.top = max(each.top * scale_y, 0.0)
            each.right = min(each.right * scale_x, right)
            each.bottom = min(each.bottom * scale_y, bottom)
            if width(each) > 0 and height(each) > 0:
                found[count] = each
                count += 1
    return count
