"""Checks of the arguments that `record` and `play` share."""

import math
from typing import Any

from structured_policy import PolicyError, shown

MOST_MINUTES = 100_000
MOST_REACTION_MS = 2000


def number(flag: str, value: Any, low: float, high: float, default: float) -> float:
    if value is None:
        return float(default)
    if not isinstance(value, (int, float)) or not low <= value <= high:
        raise PolicyError(f"{flag}: expected a number from {low:g} to {high:g}, got {shown(value)}")
    return float(value)


def seconds_of(minutes: Any, default: float = math.inf) -> float:
    return 60 * number("--minutes", minutes, 0.001, MOST_MINUTES, default)


def flaws(reaction_ms: Any, noise: Any) -> tuple[float, float]:
    """A program's reaction time and share of random moves."""
    return number("--reaction-ms", reaction_ms, 0, MOST_REACTION_MS, 0), number("--noise", noise, 0, 1, 0)


def countdown_of(seconds: Any) -> float:
    return number("--countdown", seconds, 0, 600, 3)


def refuse(reason: str, **given: Any) -> None:
    """These flags would be ignored, so none may be given."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise PolicyError(f"--{name.replace('_', '-')} {reason}")
