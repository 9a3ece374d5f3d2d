"""Shares the time of --minutes among the parts of a run. Times are as `time.time()`, which workers share."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from oracle import seeds
from structured_policy import PolicyError

if TYPE_CHECKING:  # training on a table needs no stage, and should not wait for numba
    from policy_lab.train.stages import StageSettings

_LEAST_SECONDS = 4  # of training, so that there is a model however short the limit
_COLLECTING_SHARE = 0.15  # at most, of the whole time; more where fitting the data is all that follows
_COLLECTING_ONLY_SHARE = 0.6
_CHECKING_SHARE = 0.05  # at most, for the contract's checks and for each validation
_ALL_VALIDATION_SHARE = 0.2
_RELEASE_SHARE = 0.12  # at most, for the last validation and the evaluation games
_RELEASE_GRACE_SECONDS = 3


def check_minutes_and_seed(minutes: float | None, seed: int | None) -> None:
    if minutes is not None and not minutes > 0:
        raise PolicyError(f"--minutes: expected a number over 0, got {minutes}")
    if seed is not None and not 0 <= seed < 1 << 32:
        raise PolicyError(f"--seed: expected a number from 0 to 2^32 - 1, got {seed}")


class TimeLimit:
    def __init__(self, began: float, minutes: float | None) -> None:
        now = time.time()
        self.is_set = minutes is not None
        self.end = max(began + 60 * (minutes or math.inf), now + _LEAST_SECONDS)
        self._seconds = self.end - now

    def for_checking(self) -> float:
        return time.time() + max(_CHECKING_SHARE * self._seconds, 1.0)

    def for_collecting(self, stages: Sequence["StageSettings"]) -> float:
        share = _COLLECTING_ONLY_SHARE if all(stage.reads_data for stage in stages) else _COLLECTING_SHARE
        return time.time() + share * self._seconds

    def allows_validation(self, seconds_validating: float, seconds_training: float) -> bool:
        return not self.is_set or seconds_validating <= _ALL_VALIDATION_SHARE * seconds_training

    def for_stage(
        self, stages_left: Sequence["StageSettings"], validation_seconds: float, game_seconds: float | None
    ) -> float:
        """When the first of the stages must end. Time that a stage does not use goes to those after it."""
        if not self.is_set:
            return math.inf
        reserve = _RELEASE_SHARE * self._seconds
        if game_seconds is not None:
            reserve = min(validation_seconds + 1.5 * game_seconds * len(seeds.EVALUATION) + 1, reserve)
        now = time.time()
        return now + (self.end - reserve - now) * stages_left[0].share / sum(stage.share for stage in stages_left)

    def for_release(self) -> float:
        return max(self.end, time.time()) + _RELEASE_GRACE_SECONDS
