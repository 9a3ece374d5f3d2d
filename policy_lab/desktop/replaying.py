"""Checks which of a person's decisions can stand as labels, in a game whose decisions last several frames.

A person changes keys on any frame, and a model only between decisions. So a decision's command is the option that was
held for most of its frames, and the commands are played again in a copy of the game from that decision on.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oracle.framed import Framed
from policy_lab.desktop.live import LiveGame, Move

_SECONDS_REPLAYED = 2.0  # longer than a jump or a skid takes to show its result


def command_of(moves: Sequence[Move]) -> Move:
    """The option of most of a decision's frames, or of equals the latest, with the last keys that were held for it."""
    frames = Counter(move.option for move in moves)
    return max(reversed(moves), key=lambda move: frames[move.option])


class _Replay(NamedTuple):
    decision: int  # at which it began
    copy: LiveGame


class Replayer:
    """Serves one game. Call `before` and `after` around each decision, and `finish` at the end."""

    def __init__(self, live: LiveGame) -> None:
        assert isinstance(live.game, Framed)
        self._live = live
        self._framed = live.game
        self._longest = math.ceil(_SECONDS_REPLAYED * live.game.pictures_per_second)
        self._decisions = 0
        self._command = ""
        self._open: list[_Replay] = []
        self._failed: list[int] = []

    def unlabelled(self) -> list[int]:
        """The decisions whose replay turned out otherwise, or has not turned out yet."""
        return sorted([*self._failed, *(replay.decision for replay in self._open)])

    def before(self) -> None:
        self._open.append(_Replay(self._decisions, self._live.copy()))

    def _play_command(self, copy: LiveGame) -> None:
        if not copy.world.ended() and self._command in copy.legal():
            copy.play(self._command)

    def _is_within(self, copy: LiveGame, tolerances: Sequence[float] | float) -> bool:
        gaps = np.subtract(self._framed.outcome(copy.world), self._framed.outcome(self._live.world))
        return bool((np.abs(gaps) <= tolerances).all())

    def after(self, command: str) -> None:
        """A replay passes as soon as it equals the person's game, or else if it ends up near it."""
        self._decisions += 1
        self._command = command
        still_open = []
        for replay in self._open:
            self._play_command(replay.copy)
            if self._is_within(replay.copy, 0.0):
                continue
            if self._decisions - replay.decision < self._longest:
                still_open.append(replay)
            elif not self._is_within(replay.copy, self._framed.outcome_tolerances):
                self._failed.append(replay.decision)
        self._open = still_open

    def finish(self) -> None:
        """In a game that was left unfinished, the open replays have shown nothing."""
        for replay in self._open:
            self._play_command(replay.copy)  # it may come to the same end a moment later
            if not (self._live.world.ended() and self._is_within(replay.copy, self._framed.outcome_tolerances)):
                self._failed.append(replay.decision)
        self._open = []
