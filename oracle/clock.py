"""An optional ability of a game: its world runs on while the player thinks."""

from typing import Protocol, runtime_checkable

from oracle.settings import Setting

# A game with a clock declares these two. `lockstep` waits for the player, and `realtime` does not.
CLOCK = Setting("clock", "realtime", "whether the game runs on while the player thinks", ("realtime", "lockstep"))
LATENCY = Setting("latency_ms", 0.0, "how long each answer takes on the realtime clock", low=0, high=1999)


@runtime_checkable
class Clocked(Protocol):
    """The world of a game with a clock."""

    def delay(self, milliseconds: float) -> None:
        """Say how long the next answer really took, on top of the latency that was set."""
