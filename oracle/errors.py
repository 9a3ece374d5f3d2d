"""What can be wrong with a game."""

from collections.abc import Iterator
from contextlib import contextmanager

from structured_policy import PolicyError


class GameError(PolicyError):
    """A game, or a setting of it, that cannot be played."""


class CannotCopyError(GameError):
    """A game that cannot be copied, and so cannot be searched. It can still be learnt from its rewards."""


@contextmanager
def exit_as_error(name: str) -> Iterator[None]:
    """A user's `sys.exit()` would otherwise end the command as if it had succeeded."""
    try:
        yield
    except SystemExit:
        raise GameError(f"{name} called sys.exit(); end a game by returning from play()") from None
