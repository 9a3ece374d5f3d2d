"""An optional ability of a game: a person can change keys on every frame, though a decision lasts several."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Framed(Protocol):
    """A game with this ability. Its worlds must branch into exact copies."""

    decision_frames: int
    outcome_tolerances: Sequence[float]  # how far each number of `outcome` may differ between two alike outcomes

    def play_frame(self, world: Any, option: str) -> None:
        """Hold an option's keys for one frame. Doing so for all of a decision's frames is the same as playing it."""

    def outcome(self, world: Any) -> Sequence[float]:
        """How play has turned out so far. Two copies with equal numbers go on alike."""
