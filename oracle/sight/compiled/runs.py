"""Sorts a frame's pixels into scenery and sprites, and joins the sprites' pixels into connected parts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.jit.compiler import inlined, jitable, signed
from oracle.sight.compiled.records import Bytes, Records, Role, colour_code

TOLERANCE = 12  # a pixel is the background's unless one of its channels differs by more

# A run is a row's neighbouring pixels of one group of colours. `parent` is an earlier run of its part, or itself.
RUN = np.dtype([(name, np.int32) for name in ("y", "left", "right", "group", "parent", "part", "red", "green", "blue")])
_BLOCK = 8  # pixels, which fill three words


class Scanner(NamedTuple):
    has_background: bool  # a picture that scrolls has none, and is sorted by colour alone
    gap: int  # blank pixels that may lie between two runs of a part
    background: Bytes  # (height, 3 * width)
    background_terrain: Bytes  # (height, width)
    roles: Bytes  # of each colour code
    terrain: Bytes  # (height, width): 1 where the frame has terrain
    differs: Bytes  # for each byte of a row, padded to whole blocks
    differs_as_words: NDArray[np.uint64]  # the same memory
    runs: Records
    row_starts: NDArray[np.int64]  # (height + 1,): each row's first run


def new_scanner(size: tuple[int, int], background: Bytes, background_terrain: Bytes, roles: Bytes, gap: int) -> Scanner:
    height, width = size
    has_background = bool(background.size)
    words = np.zeros(3 * -(-width // _BLOCK), np.uint64)
    words.view(np.uint8)[: 3 * width] = 1
    return Scanner(
        has_background,
        gap,
        background.reshape(-1, 3 * width),
        background_terrain,
        roles,
        np.zeros(size, np.uint8),
        words.view(np.uint8),
        words,
        np.empty(height * width // 4 + width, RUN),
        np.zeros(height + 1, np.int64),
    )


@jitable
def _compare(row: Bytes, background: Bytes, differs: Bytes) -> None:
    for index in range(len(row)):
        difference = np.uint8(max(row[index], background[index]) - min(row[index], background[index]))
        differs[index] = difference > np.uint8(TOLERANCE)


@jitable
def _copy(source: Bytes, target: Bytes) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def _add_pixel(runs: Records, first: int, count: int, x: int, y: int, group: int, pixel: Any) -> int:
    if count == first or runs[count - 1].right != x or runs[count - 1].group != group:
        run = runs[count]
        run.y = y
        run.left = x
        run.group = group
        run.parent = count
        run.red = run.green = run.blue = 0
        count += 1
    run = runs[count - 1]
    run.right = x + 1
    run.red += pixel[0]
    run.green += pixel[1]
    run.blue += pixel[2]
    return count


@jitable
def _scan_row(scanner: Scanner, row: Bytes, y: int, count: int) -> int:
    first = count
    terrain = scanner.terrain[y]
    differs = scanner.differs
    words = scanner.differs_as_words
    if scanner.has_background:
        _compare(row, scanner.background[y], differs)
        _copy(scanner.background_terrain[y], terrain)
    for block in range(len(words) // 3):
        word = np.uint64(3 * block)  # unsigned indices need no check for wrapping
        if not (words[word] | words[word + np.uint64(1)] | words[word + np.uint64(2)]):
            continue
        for x in range(_BLOCK * block, min(_BLOCK * (block + 1), len(terrain))):
            red, green, blue = np.uint64(3 * x), np.uint64(3 * x + 1), np.uint64(3 * x + 2)
            if scanner.has_background and not (differs[red] | differs[green] | differs[blue]):
                continue
            role = scanner.roles[np.uint64(colour_code(row[red], row[green], row[blue]))]
            if role < Role.SPRITE or not scanner.has_background:
                terrain[np.uint64(x)] = role == Role.TERRAIN
            if role >= Role.SPRITE:
                count = _add_pixel(scanner.runs, first, count, x, y, role, (row[red], row[green], row[blue]))
    return count


@inlined
def root(runs: Records, index: int) -> int:
    """The first run of its part."""
    while runs[index].parent != index:
        runs[index].parent = runs[runs[index].parent].parent
        index = signed(runs[index].parent)
    return index


@inlined
def _join(runs: Records, one: int, other: int) -> None:
    if runs[one].group == runs[other].group:
        one = root(runs, one)
        other = root(runs, other)
        runs[max(one, other)].parent = min(one, other)


@jitable
def _join_rows(scanner: Scanner, y: int, above: int) -> None:
    """Join the runs of row `y` to those near them in the row `above`, which may be the same."""
    runs = scanner.runs
    start = scanner.row_starts[above]
    end = scanner.row_starts[above + 1]
    for index in range(scanner.row_starts[y], scanner.row_starts[y + 1]):
        while start < end and runs[start].right + scanner.gap < runs[index].left:
            start += 1
        other = start
        while other < min(end, index) and runs[other].left <= runs[index].right + scanner.gap:
            _join(runs, index, other)
            other += 1


@jitable
def scan(scanner: Scanner, rows: Bytes) -> int:
    """Fill `terrain` and `runs` from a frame of (height, 3 * width), and return the number of runs."""
    height, width = scanner.terrain.shape
    count = 0
    for y in range(height):
        if count + width <= len(scanner.runs):  # else the frame is noise, and the rest of it is left out
            count = _scan_row(scanner, rows[y], y, count)
        scanner.row_starts[y + 1] = count
        if count > scanner.row_starts[y]:
            for above in range(max(y - 1 - scanner.gap, 0), y + 1):
                _join_rows(scanner, y, above)
    return count
