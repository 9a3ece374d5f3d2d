"""Writes a game's decisions as a take, on the game's own clock."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from oracle.contract import Picture
from policy_lab.desktop.take import Stretch, TakeInfo
from policy_lab.desktop.writer import TakeWriter, extend

_FRAME_SECONDS = 1 / 60  # between the pictures of one decision
_ANSWER_SECONDS = 0.001  # from a decision's last picture to its keys
_EVER_AFTER = 1e9


class GameTake:
    """A context manager. Decisions are numbered from 0."""

    def __init__(self, recording: Path, info: TakeInfo) -> None:
        self.writer = TakeWriter(recording, info)
        self._info = info
        self._gap = min(_FRAME_SECONDS, 1 / (info.rate * info.frames_per_decision))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.writer.__exit__()

    def _seconds(self, decision: int) -> float:
        return round(decision / self._info.rate, 3)

    def add_frames(self, decision: int, frames: Sequence[Picture]) -> None:
        count = self._info.frames_per_decision
        for number, frame in enumerate([*[frames[0]] * count, *frames][-count:]):
            self.writer.add_frame(self._seconds(decision) + number * self._gap, frame)

    def add_keys(self, keys: frozenset[str]) -> None:
        """Those that answer the latest frames."""
        self.writer.hold(self._info.seconds + _ANSWER_SECONDS, keys)

    def mark_person(self, decision: int) -> None:
        assert self._info.person is not None
        extend(self._info.person, self._seconds(decision), self._seconds(decision + 1))

    def mark_unlabelled(self, decisions: Sequence[int], unchecked_from: int | None) -> None:
        """Later decisions are marked beforehand, so that none passes unchecked after a kill."""
        stretches: list[Stretch] = []
        for decision in decisions:
            extend(stretches, self._seconds(decision), self._seconds(decision + 1))
        if unchecked_from is not None:
            extend(stretches, self._seconds(unchecked_from), _EVER_AFTER)
        self._info.unlabelled = stretches
