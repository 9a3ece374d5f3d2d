"""Presses a model's keys, but only while the game is there to get them."""

import math
import time
from array import array
from typing import Any

import numpy as np

from policy_lab.desktop.guard import GuardedKeys
from policy_lab.desktop.screen import Grab
from policy_lab.desktop.screen_model import ScreenModel
from policy_lab.outputs import say

_SECONDS_REMEMBERED = 0.5  # after a longer pause, what the model saw last says nothing of motion
_SECONDS_BETWEEN_NOTES = 1.0
_PLAYING = "Playing."
_OTHER_WINDOW = "Paused: another window has the keyboard. Click on the game."
_OTHER_PICTURE = "Paused: the region does not look like the recorded game."


class Pilot:
    def __init__(self, model: ScreenModel, keys: GuardedKeys, *, may_pause: bool = True) -> None:
        self._model = model
        self._keys = keys
        self._may_pause = may_pause
        self._latencies = array("d")
        self._decisions = 0
        self._paused = 0
        self._looked_at = -math.inf
        self._note = ""
        self._noted_at = -math.inf

    @property
    def held(self) -> frozenset[str]:
        return self._keys.held

    def _state(self, grab: Grab) -> str:
        if not self._may_pause:
            return _PLAYING
        if grab.is_unfocused:
            return _OTHER_WINDOW
        return _PLAYING if self._model.appearance.fits(grab.picture) else _OTHER_PICTURE

    def _choose(self, grab: Grab) -> frozenset[str]:
        model = self._model
        if grab.time - self._looked_at > _SECONDS_REMEMBERED + 1 / model.rate:
            model.policy.reset()
        self._looked_at = grab.time
        self._decisions += 1
        return model.option_keys[model.policy.decide(grab.picture).choice]

    def step(self, grab: Grab, *, only_watches: bool = False) -> None:
        state = self._state(grab)
        chosen = self._choose(grab) if state == _PLAYING else frozenset()
        before = self._keys.held
        self._keys.hold(frozenset() if only_watches else chosen)
        if state != _PLAYING:
            self._paused += 1
        elif self._keys.held != before:
            self._latencies.append(time.perf_counter() - grab.time)
        if state != self._note and grab.time - self._noted_at >= _SECONDS_BETWEEN_NOTES:
            say(state)
            self._note = state
            self._noted_at = grab.time

    def report(self) -> dict[str, Any]:
        """The time from grab to key is that of the decisions which changed a key."""
        latency = None
        if self._latencies:
            p50, p95 = (1000 * np.percentile(self._latencies, [50, 95])).tolist()
            latency = {"p50": p50, "p95": p95}
        return {
            "decisions": self._decisions,
            "key_changes": len(self._latencies),
            "paused_seconds": self._paused / self._model.rate,
            "grab_to_key_ms": latency,
        }
