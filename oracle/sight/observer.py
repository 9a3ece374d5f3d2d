"""An observer watches one game in progress, and turns each decision's pictures into facts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oracle.schema import NAME_COLUMN, Array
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


class Seen(NamedTuple):
    """One object of a request, or the player."""

    kind: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels
    velocity: tuple[float, float]  # in pixels a decision, against the scenery
    is_player: bool


class Observer:
    """Make a new one for each game."""

    def __init__(self, sight: Sight, finder: Finder | None = None) -> None:
        self.sight = sight
        self._finder = finder or new_finder(sight)
        self._tracker = new_tracker(_REACH * max(sight.size), sight.player_looks, sight.player_range)
        self._row = np.zeros(_FIRST_CELL + len(sight.cells))
        self._row[_FIRST_ACTION:_FIRST_CELL] = np.nan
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
        """Take in a decision's frames."""
        found = self._finder.find(checked_frames(frames, self.sight.size))
        track(self._tracker, found.things, found.count, found.scroll)
        self._count = write_facts(self._writer, self._tracker, found.terrain, found.scroll)

    def note_played(self, option: int) -> None:
        """`option` is an index into the sight's options."""
        row = self._row
        row[_FIRST_ACTION + 1 : _FIRST_CELL] = row[_FIRST_ACTION : _FIRST_CELL - 1]
        row[_FIRST_ACTION] = option

    def write_options(self, facts: Array, options: Sequence[int] | np.ndarray) -> None:
        """Write a row of raw facts for each of these options, which are indices too."""
        facts[: len(options)] = self._row
        facts[: len(options), NAME_COLUMN] = options

    @property
    def objects(self) -> Array:
        """Raw facts (objects, object facts), which the next look may overwrite."""
        return np.ascontiguousarray(self._objects[: self._count, : self._object_facts])

    def tracks(self) -> tuple[Records, Records]:
        """A copy of the THING and the MOTION of everything that the latest frames showed."""
        count = self._tracker.state["count"][0]
        shown = self._tracker.motions["missed"][:count] == 0
        return self._tracker.things[:count][shown], self._tracker.motions[:count][shown]

    def seen(self) -> list[Seen]:
        """The player, if it is in view, and then the request's objects."""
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
