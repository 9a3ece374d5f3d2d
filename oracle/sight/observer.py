"""An observer watches one game in progress, and turns each decision's pictures into facts."""

from typing import Any

import numpy as np

from oracle.schema import NAME_COLUMN, Array
from oracle.sight.base import BaseObserver, Seen
from oracle.sight.board.observer import BoardObserver
from oracle.sight.compiled.facts import AIM, AIMED, CELL, OBJECT, SHARED, new_writer, write_facts
from oracle.sight.compiled.records import Records, field_count
from oracle.sight.compiled.tracks import NONE, new_tracker, track
from oracle.sight.finder import Finder, new_finder
from oracle.sight.frames import checked_frames
from oracle.sight.schema import LAST_ACTIONS
from oracle.sight.sight import Sight

_REACH = 0.15  # of the picture's longer side: the farthest that a thing is followed in a decision
_FIRST_SHARED = NAME_COLUMN + 1
_FIRST_ACTION = _FIRST_SHARED + field_count(SHARED)
_FIRST_CELL = _FIRST_ACTION + len(LAST_ACTIONS)


class Observer(BaseObserver):
    """Make a new one for each game."""

    def __init__(self, sight: Sight, finder: Finder | None = None) -> None:
        super().__init__(sight, _FIRST_ACTION)
        self._finder = finder or new_finder(sight)
        self._tracker = new_tracker(_REACH * max(sight.size), sight.player_looks, sight.player_range)
        self._objects = np.zeros((sight.most_objects, field_count(OBJECT)))
        self._object_facts = field_count(OBJECT) - (0 if len(sight.aims) else len(AIMED))
        self._count = 0
        shared = self._row[_FIRST_SHARED:_FIRST_ACTION].view(SHARED)
        shared["player_x"], shared["player_y"] = sight.player_range.reshape(2, 2).mean(0)
        self._writer = new_writer(
            sight.aims.view(AIM).ravel(),
            sight.cells.view(CELL).ravel(),
            np.append(sight.field, 0).view(CELL),
            shared,
            self._row[_FIRST_CELL:],
            self._objects.view(OBJECT).ravel(),
            len(self._tracker.things),
        )

    def copy(self) -> "Observer":
        twin = Observer(self.sight, self._finder.copy())
        twin._count = self._count
        for own, other in zip(self._memory(), twin._memory(), strict=True):
            other[:] = own
        return twin

    def _memory(self) -> list[np.ndarray]:
        tracker = self._tracker
        writer = self._writer
        return [tracker.state, tracker.things, tracker.motions, self._row, self._objects, writer.listed, writer.aim]

    def look(self, frames: Any) -> None:
        found = self._finder.find(checked_frames(frames, self.sight.size))
        track(self._tracker, found.things, found.count, found.scroll)
        self._count = write_facts(self._writer, self._tracker, found.terrain, found.scroll)

    @property
    def objects(self) -> Array:
        return np.ascontiguousarray(self._objects[: self._count, : self._object_facts])

    def tracks(self) -> tuple[Records, Records]:
        """A copy of the THING and the MOTION of everything that the latest frames showed."""
        count = self._tracker.state["count"][0]
        shown = self._tracker.motions["missed"][:count] == 0
        return self._tracker.things[:count][shown], self._tracker.motions[:count][shown]

    def seen(self) -> list[Seen]:
        player = int(self._tracker.state["player"][0])
        listed = [player] * (player != NONE) + self._writer.listed[: self._count].tolist()
        return [self._seen(each, each == player) for each in listed]

    def _seen(self, index: int, is_player: bool) -> Seen:
        left, top, right, bottom, kind = self._tracker.things[["left", "top", "right", "bottom", "kind"]][index].item()
        x, y, vx, vy = self._tracker.motions[["x", "y", "vx", "vy"]][index].item()
        half_width = (right - left) / 2
        half_height = (bottom - top) / 2
        box = (x - half_width, y - half_height, x + half_width, y + half_height)
        return Seen(self.sight.kinds[kind], box, (vx, vy), is_player)


def new_observer(sight: Sight) -> BaseObserver:
    """For one game in progress."""
    return BoardObserver(sight, sight.board) if sight.board else Observer(sight)
