"""Distances through an image's open pixels."""

import heapq
import math
from typing import Any

import numpy as np

from oracle.jit.compiler import entry


def _flood(passable: Any, distance: Any) -> None:
    rows, columns = passable.shape
    front = [(0.0, 0, 0)][:0]  # an empty heap of (distance, y, x), whose type numba can infer
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            if distance[y, x] == 0 and distance[y - 1 : y + 2, x - 1 : x + 2].max() > 0:
                front.append((0.0, y, x))
    while front:
        reached, y, x = heapq.heappop(front)
        if reached > distance[y, x]:
            continue
        for row in range(y - 1, y + 2):
            for column in range(x - 1, x + 2):
                # A diagonal step may not slip between two pixels of a thin line.
                gap = (passable[y, column] or distance[y, column] == 0) and (passable[row, x] or distance[row, x] == 0)
                further = reached + math.hypot(row - y, column - x)
                if passable[row, column] and gap and further < distance[row, column]:
                    distance[row, column] = further
                    heapq.heappush(front, (further, row, column))


def flood(passable: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the nearest source, or infinity. The two outermost pixels must not be passable."""
    distance = np.where(sources, 0.0, np.inf)
    entry(_flood, allocates=True)(np.ascontiguousarray(passable), distance)
    return distance
