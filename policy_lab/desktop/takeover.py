"""Decides who has the controls while a model plays and a person corrects it."""

import math
from collections.abc import Collection

from policy_lab.desktop.key_names import parse_key
from structured_policy import PolicyError

_SECONDS_KEPT = 1.0  # after the person's last key, since the gaps between presses are part of their play
_SPARE_KEYS = ("shift", "ctrl", "alt")


def choose_takeover_key(chosen: str | None, game_keys: Collection[str]) -> str | None:
    """The key that takes the controls and does nothing else, which is how a person says "press nothing here"."""
    if chosen is None:
        return next((key for key in _SPARE_KEYS if key not in game_keys), None)
    key = parse_key(chosen, "--takeover-key")
    if key in game_keys:
        raise PolicyError(f"--takeover-key: the game uses {key}; name a key that it does not")
    return key


def takeover_help(key: str | None) -> str:
    return "Press the game's keys to take over" + (f", or hold {key} to take over with no key." if key else ".")


class Takeover:
    def __init__(self) -> None:
        self._until = -math.inf

    def is_on(self, seconds: float, *, person_acts: bool) -> bool:
        if person_acts:
            self._until = seconds + _SECONDS_KEPT
        return seconds < self._until
