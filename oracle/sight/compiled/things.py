"""Measures a frame's connected parts, and keeps those that are things."""

from typing import Any, NamedTuple

import numpy as np

from oracle.jit.compiler import inlined, jitable, signed
from oracle.jit.native import native
from oracle.schema import Array
from oracle.sight.compiled.records import (
    BOX,
    MOST_THINGS,
    THING,
    Bytes,
    Records,
    centre_x,
    centre_y,
    height,
    look_distance,
    nearest_look,
    set_look,
    width,
)
from oracle.sight.compiled.runs import Scanner, root, scan

_MOST_PARTS = 8192
_WIDEST = 0.75  # of the frame's width. A part that is wider, or larger than the next, is scenery of a new colour
_LARGEST = 0.25  # of its area
_FRAME_STEP = 0.05  # of the frame's longer side: as far as a thing may move from one frame to the next
_ALIKE = 1.0  # two looks that are nearer than this may be one thing's

# Sums over a part's pixels.
_SUMS = ("area", "red", "green", "blue", "x", "y", "xx", "yy", "xy")
_PART = np.dtype([*BOX, *((name, np.float64) for name in _SUMS), ("group", np.int64)])


class Sorter(NamedTuple):
    panels: Records
    kind_looks: Array  # (kinds, LOOK_SIZE)
    parts: Records
    things: Records


def new_sorter(panels: Records, kind_looks: Array) -> Sorter:
    return Sorter(panels, kind_looks, np.empty(_MOST_PARTS, _PART), np.zeros(MOST_THINGS, THING))


@inlined
def _begin_part(part: Any, run: Any) -> None:
    part.left = run.left
    part.right = run.right
    part.top = run.y
    part.group = run.group
    part.area = part.red = part.green = part.blue = part.x = part.y = part.xx = part.yy = part.xy = 0


@inlined
def _add_run(part: Any, run: Any) -> None:
    length = float(run.right - run.left)
    x = (run.left + run.right) / 2
    y = run.y + 0.5
    part.left = min(part.left, run.left)
    part.right = max(part.right, run.right)
    part.bottom = run.y + 1
    part.area += length
    part.red += run.red
    part.green += run.green
    part.blue += run.blue
    part.x += length * x
    part.y += length * y
    part.xx += length * (x * x + length * length / 12)
    part.yy += length * (y * y + 1 / 12)
    part.xy += length * x * y


@jitable
def _measure_parts(runs: Records, run_count: int, parts: Records) -> int:
    count = 0
    for index in range(run_count):
        run = runs[index]
        first = root(runs, index)
        if first == index:
            run.part = count
            if count < len(parts):
                _begin_part(parts[count], run)
                count += 1
        number = signed(runs[first].part)
        if number < len(parts):
            _add_run(parts[number], run)
    return count


@inlined
def _is_in_panel(part: Any, panels: Records) -> bool:
    for index in range(len(panels)):
        panel = panels[index]
        if panel.group == part.group and panel.left <= part.left and part.right <= panel.right:  # noqa: SIM102
            if panel.top <= part.top and part.bottom <= panel.bottom:
                return True
    return False


@inlined
def _describe(part: Any, thing: Any) -> None:
    thing.left = part.left
    thing.top = part.top
    thing.right = part.right
    thing.bottom = part.bottom
    thing.group = part.group
    x = part.x / part.area
    y = part.y / part.area
    spread_x = part.xx / part.area - x * x
    spread_y = part.yy / part.area - y * y
    thing.lean_x = 2 * (x - centre_x(part)) / width(part)
    thing.lean_y = 2 * (y - centre_y(part)) / height(part)
    thing.slant = 2 * (part.xy / part.area - x * y) / (spread_x + spread_y)
    thing.stretch = (spread_x - spread_y) / (spread_x + spread_y)
    set_look(thing, part.red / part.area, part.green / part.area, part.blue / part.area)


@inlined
def _smallest(things: Records) -> int:
    smallest = 0
    for index in range(len(things)):
        if width(things[index]) * height(things[index]) < width(things[smallest]) * height(things[smallest]):
            smallest = index
    return smallest


@inlined
def _has_twin(thing: Any, things: Records, count: int, reach: float) -> bool:
    """Whether one of the first things is the same one, a frame later."""
    for index in range(count):
        other = things[index]
        gap_x = max(other.left - thing.right, thing.left - other.right)
        gap_y = max(other.top - thing.bottom, thing.top - other.bottom)
        if max(gap_x, gap_y) <= 0 and thing.group == other.group:
            return True
        if max(gap_x, gap_y) <= reach and look_distance(thing.look, other.look) < _ALIKE:
            return True
    return False


@native
def add_things(scanner: Scanner, sorter: Sorter, rows: Bytes, known: int) -> int:
    """Add a frame's things to the `known` ones of a later frame, unless they are among them. Returns the new count."""
    frame_height, frame_width = scanner.terrain.shape
    things = sorter.things
    count = known
    smallest = -1
    for index in range(_measure_parts(scanner.runs, scan(scanner, rows), sorter.parts)):
        part = sorter.parts[index]
        is_scenery = width(part) > _WIDEST * frame_width or part.area > _LARGEST * frame_width * frame_height
        if is_scenery or _is_in_panel(part, sorter.panels):
            continue
        slot = count
        if count == len(things):
            smallest = _smallest(things) if smallest < 0 else smallest
            if known or width(part) * height(part) <= width(things[smallest]) * height(things[smallest]):
                continue
            slot = smallest
            smallest = -1
        thing = things[slot]
        _describe(part, thing)
        if not _has_twin(thing, things, known, _FRAME_STEP * max(frame_width, frame_height)):
            thing.kind = nearest_look(thing.look, sorter.kind_looks)[0]
            count = max(count, slot + 1)
    return count
