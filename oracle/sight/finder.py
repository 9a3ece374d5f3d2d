"""A finder turns pictures into things. Sight's own knows the background and the colours, and needs no label."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from oracle.contract import Picture
from oracle.sight.compiled.camera import follow, new_camera
from oracle.sight.compiled.camouflage import add_camouflaged
from oracle.sight.compiled.records import MOST_THINGS, PANEL, SCROLL, THING, Bytes, Records
from oracle.sight.compiled.runs import new_scanner
from oracle.sight.compiled.things import add_things, new_sorter
from oracle.sight.detector import Detector
from oracle.sight.detector.things import add_detections
from oracle.sight.sight import Sight

_PIXELS_A_GAP = 160  # of the picture's shorter side, for each blank pixel that a sprite may have inside it
_WIDEST_GAP = 3
_FRAME_STEP = 0.05  # of the picture's longer side: as far as a thing may move from one frame to the next


class Found(NamedTuple):
    """A finder may reuse these arrays in its next call."""

    things: Records  # of THING
    count: int  # type: ignore[assignment]  # of the things; the rows after them mean nothing
    terrain: Bytes  # (height, width): 1 where the latest frame has terrain
    scroll: Records  # (1,) of SCROLL


class Finder(Protocol):
    """Serves one game in progress. The tracker and the facts need nothing else of it."""

    def find(self, frames: Sequence[Picture]) -> Found:
        """`frames` are one decision's, oldest first. They have been checked, and are contiguous."""

    def copy(self) -> "Finder":
        """One that goes on from the same memory of earlier frames."""


class BackgroundFinder:
    """A thing is a connected patch that differs from the background, in colours that are drawn together."""

    def __init__(self, sight: Sight) -> None:
        gap = min(max(min(sight.size) // _PIXELS_A_GAP, 1), _WIDEST_GAP)
        self._scanner = new_scanner(sight.size, sight.background, sight.background_terrain, sight.roles, gap)
        self._earlier_scanner = self._scanner._replace(terrain=self._scanner.terrain.copy())
        self._sorter = new_sorter(sight.panels.view(PANEL).ravel(), sight.kind_looks)
        self._camera = new_camera(sight.scroll_reach_x, sight.scroll_reach_y)
        self._sight = sight
        self._before: Picture | None = None
        self._terrain_before = np.ones(sight.size, np.uint8)  # so that nothing is new in the first frame
        self._top = int(sight.field[1])

    def find(self, frames: Sequence[Picture]) -> Found:
        latest = frames[-1]
        count = add_things(self._scanner, self._sorter, latest.reshape(len(latest), -1), 0)
        if len(frames) > 1:  # a sprite that flickers may be in this one alone
            count = add_things(self._earlier_scanner, self._sorter, frames[-2].reshape(len(latest), -1), count)
        if self._sight.scrolls:
            if self._before is not None and not follow(self._camera, self._before, latest, self._scanner.terrain):
                follow(self._camera, self._before, latest, np.ones_like(self._scanner.terrain))  # by the backdrop
            self._before = latest.copy()
        else:
            terrain = self._scanner.terrain
            sorter = self._sorter
            count = add_camouflaged(terrain, self._terrain_before, self._top, sorter.kind_looks, sorter.things, count)
            self._terrain_before[:] = terrain
        return Found(self._sorter.things, count, self._scanner.terrain, self._camera.scroll)

    def copy(self) -> "BackgroundFinder":
        twin = BackgroundFinder(self._sight)
        twin._before = self._before
        twin._terrain_before[:] = self._terrain_before
        twin._camera.scroll[:] = self._camera.scroll
        return twin


class DetectorFinder:
    """A thing is what the detector finds. It sees no terrain, and takes the view to stand still."""

    def __init__(self, detector: Detector, size: tuple[int, int]) -> None:
        self._detector = detector
        self._size = size
        self._found = Found(np.zeros(MOST_THINGS, THING), 0, np.zeros(size, np.uint8), np.zeros(1, SCROLL))

    def find(self, frames: Sequence[Picture]) -> Found:
        count = 0
        for frame in reversed(frames):  # a sprite that flickers may be in the earlier one alone
            count = add_detections(self._detector.find(frame), self._found.things, count, _FRAME_STEP * max(self._size))
        return self._found._replace(count=count)

    def copy(self) -> "DetectorFinder":
        return DetectorFinder(self._detector, self._size)


def new_finder(sight: Sight) -> Finder:
    if sight.board:
        raise ValueError("a board is read cell by cell, with no finder; call new_observer")
    return DetectorFinder(sight.detector, sight.size) if sight.detector else BackgroundFinder(sight)
