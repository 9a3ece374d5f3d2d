"""What every observer shares: the row of shared facts, which remembers the last actions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oracle.schema import NAME_COLUMN, Array
from oracle.sight.schema import LAST_ACTIONS
from oracle.sight.sight import Sight


class Seen(NamedTuple):
    """One object of a request, or the player."""

    kind: str
    box: tuple[float, float, float, float]  # left, top, right and bottom, in pixels
    velocity: tuple[float, float]  # in pixels a decision, against the scenery
    is_player: bool


class BaseObserver(ABC):
    def __init__(self, sight: Sight, first_action: int) -> None:
        self.sight = sight
        self._first_action = first_action
        self._row = np.zeros(len(sight.schema.facts))
        self._row[first_action : first_action + len(LAST_ACTIONS)] = np.nan

    def note_played(self, option: int) -> None:
        """`option` is an index into the sight's options."""
        actions = self._row[self._first_action : self._first_action + len(LAST_ACTIONS)]
        actions[1:] = actions[:-1]
        actions[0] = option

    def write_options(self, facts: Array, options: Sequence[int] | np.ndarray) -> None:
        """Write a row of raw facts for each of these options, which are indices too."""
        facts[: len(options)] = self._row
        facts[: len(options), NAME_COLUMN] = options

    @property
    @abstractmethod
    def objects(self) -> Array:
        """Raw facts (objects, object facts), which the next look may overwrite."""

    @abstractmethod
    def look(self, frames: Any) -> None:
        """Take in a decision's frames."""

    @abstractmethod
    def seen(self) -> list[Seen]:
        """The player, if it is in view, and then the objects."""

    @abstractmethod
    def copy(self) -> "BaseObserver":
        """One that goes on from the same memory."""
