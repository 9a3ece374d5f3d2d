"""Finds how far the view has scrolled, by where the edges of the terrain were in the last picture."""

from typing import Any, NamedTuple

import numpy as np

from oracle.jit.compiler import inlined, jitable
from oracle.jit.native import native
from oracle.sight.compiled.records import SCROLL, Bytes, Records, colour_code

_MOST_EDGES = 512
_ROWS_SEARCHED = 80

# A pixel, whose colour differs from that of its neighbour up and to the left.
_EDGE = np.dtype([(name, np.int64) for name in ("x", "y", "colour")])


class Camera(NamedTuple):
    reach_x: int  # the farthest that the view moves in a decision
    reach_y: int
    edges: Records
    scroll: Records  # (1,) of SCROLL


def new_camera(reach_x: int, reach_y: int) -> Camera:
    return Camera(reach_x, reach_y, np.zeros(_MOST_EDGES, _EDGE), np.zeros(1, SCROLL))


@inlined
def _colour(frame: Bytes, x: int, y: int) -> Any:
    row, column = np.uint64(y), np.uint64(x)
    return colour_code(frame[row, column, 0], frame[row, column, 1], frame[row, column, 2])


@inlined
def _is_edge(frame: Bytes, x: int, y: int, slope: int) -> bool:
    return _colour(frame, x, y) != _colour(frame, x - 1, y - slope)


@jitable
def _find_edges(camera: Camera, frame: Bytes, marked: Bytes, slope: int) -> int:
    """An even sample of the marked pixels' edges, of those that were in view before wherever the view has gone."""
    height, width = marked.shape
    edges = camera.edges
    count = skipped = 0
    stride = 1
    for y in range(camera.reach_y + 1, height - camera.reach_y, max(height // _ROWS_SEARCHED, 1)):
        for x in range(camera.reach_x + 1, width - camera.reach_x):
            if not (marked[y, x] and _is_edge(frame, x, y, slope)):
                continue
            skipped += 1
            if skipped < stride:
                continue
            skipped = 0
            edges[count].x = x
            edges[count].y = y
            edges[count].colour = _colour(frame, x, y)
            count += 1
            if count == len(edges):
                count //= 2
                stride = 2 * stride + 1  # odd, since tiles have their edges in pairs
                for index in range(count):
                    edges[index] = edges[2 * index + index // 3 % 2]
    return count


@inlined
def _misses(edges: Records, count: int, before: Bytes, x: int, y: int, slope: int, most: int) -> int:
    misses = 0
    for index in range(count):
        edge = edges[index]
        if _colour(before, edge.x + x, edge.y + y) != edge.colour or not _is_edge(
            before, edge.x + x, edge.y + y, slope
        ):
            misses += 1
            if misses > most:
                break
    return misses


@native
def follow(camera: Camera, before: Bytes, frame: Bytes, marked: Bytes) -> float:
    """Set `camera.scroll`, and return the share of the edges that it explains.

    Tiles repeat, so of equally good scrolls the one nearest the last is taken.
    """
    scroll = camera.scroll[0]
    slope = int(camera.reach_y > 0)
    count = _find_edges(camera, frame, marked, slope)
    last_x, last_y = scroll.x, scroll.y
    fewest = _misses(camera.edges, count, before, last_x, last_y, slope, count)
    least_change = 0
    for y in range(-camera.reach_y, camera.reach_y + 1):
        for x in range(-camera.reach_x, camera.reach_x + 1):
            misses = _misses(camera.edges, count, before, x, y, slope, fewest)
            change = abs(x - last_x) + abs(y - last_y)
            if misses < fewest or (misses == fewest and change < least_change):
                scroll.x = x
                scroll.y = y
                fewest = misses
                least_change = change
    return (count - fewest) / max(count, 1)
