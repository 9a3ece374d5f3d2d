"""Shares a time limit out among the steps of a fit."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple


class Deadline(NamedTuple):
    at: float = math.inf  # on the clock of `time.monotonic`

    def remaining(self) -> float:
        return max(self.at - time.monotonic(), 0.0)

    def passed(self) -> bool:
        return self.remaining() == 0

    def share(self, fraction: float) -> "Deadline":
        """The deadline for a step that may use so much of the time that is left."""
        return Deadline(time.monotonic() + fraction * self.remaining())

    def countdown(self, steps: int) -> Iterator[float]:
        """For each step, the share of the steps that is left; or of the time, if that is less."""
        allowed = self.remaining()
        for step in range(steps):
            remaining = self.remaining()
            if not remaining:
                return
            yield min(1 - step / steps, 1 if math.isinf(allowed) else remaining / allowed)
