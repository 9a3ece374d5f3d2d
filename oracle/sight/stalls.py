"""Gets a model going again when the picture has stopped.

A model that learnt from a recording gives one picture one answer. If that answer changes nothing, as when it pushes
against a wall while the game waits for a key, it would give it for ever.
"""

import math
from collections.abc import Sequence

import numpy as np

from oracle.contract import Picture

_SHORTEST_STALL = 2.0  # seconds
_LONGEST_STALL = 10.0  # so that one long pause in the recording does not excuse every stall
_MARGIN = 2  # times the longest that the picture stood still in the recording


class Stillness:
    """Counts the decisions since the picture changed."""

    def __init__(self) -> None:
        self.count = 0
        self.longest = 0
        self._last: Picture | None = None

    def watch(self, frame: Picture) -> Picture:
        """Passes the frame on."""
        if self._last is not None and np.array_equal(frame, self._last):
            self.count += 1
            self.longest = max(self.longest, self.count)
        else:
            self.count = 0
            self._last = frame.copy()
        return frame


class StallBreaker:
    """In one decision of each stall, it offers only the options that have not been tried. Make one for each game."""

    def __init__(self, rate: float, longest_still: int) -> None:
        self._patience = math.ceil(np.clip(_MARGIN * longest_still, _SHORTEST_STALL * rate, _LONGEST_STALL * rate))
        self._stillness = Stillness()
        self._tried: set[int] = set()
        self._since_stall = 0
        self._is_stalled = False

    def offered(
        self, frame: Picture, options: Sequence[int] | np.ndarray, last: int | None
    ) -> Sequence[int] | np.ndarray:
        """Call it once for each decision. `last` is the option that was played in the one before."""
        self._stillness.watch(frame)
        was_stalled = self._is_stalled
        self._is_stalled = self._stillness.count > 0 and self._stillness.count % self._patience == 0
        self._since_stall = 0 if self._is_stalled else self._since_stall + 1
        if last is not None and (was_stalled or self._is_stalled):
            self._tried.add(last)
        # An option may stir the picture and lead back to the same stall, so what was tried is not forgotten at once.
        if self._since_stall > 2 * self._patience:
            self._tried.clear()
        if not self._is_stalled:
            return options
        if self._tried.issuperset(options):
            self._tried.intersection_update([last])
        return [option for option in options if option not in self._tried] or options
