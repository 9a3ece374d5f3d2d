"""Measures chosen keys against recorded ones."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policy_lab.data.recordings.key_log import SECOND, KeySets, Times

PRESS_TOLERANCE = SECOND // 10
BASELINE = "repeat_last_keys"
MEASURE_HEADER = ("measure", "model", "repeat the last keys", "recording")


def key_columns(held: KeySets, count: int) -> NDArray[np.bool_]:
    """(decisions, keys)"""
    return (held[:, None] >> np.arange(count, dtype=np.uint32) & 1).astype(bool)


def _f1(matched: float, total: float) -> float | None:
    """`total` counts those of both sides."""
    return float(2 * matched / total) if total else None


def _matched(recorded: Sequence[int], chosen: Sequence[int]) -> int:
    """The most pairs of near presses, with each press in one pair at most."""
    matched = 0
    next_chosen = 0
    for time in recorded:
        while next_chosen < len(chosen) and chosen[next_chosen] < time - PRESS_TOLERANCE:
            next_chosen += 1
        if next_chosen < len(chosen) and chosen[next_chosen] <= time + PRESS_TOLERANCE:
            matched += 1
            next_chosen += 1
    return matched


class _Side:
    """The keys of the recording, or of a player."""

    def __init__(self, count: int) -> None:
        self.held = np.zeros(count, int)  # decisions, for each key
        self.changes = 0
        self.last: KeySets | None = None
        self.presses: list[list[Times]] = [[] for _ in range(count)]  # of this stretch

    def add(self, times: Times, keys: KeySets, before: KeySets, usable: NDArray[np.bool_]) -> None:
        """`before` is what was held as the stretch began."""
        count = len(self.held)
        earlier = np.append(before if self.last is None else self.last, keys[:-1])
        self.last = keys[-1:]
        self.held += key_columns(keys[usable], count).sum(0)
        self.changes += int(np.count_nonzero((keys != earlier) & usable))
        for presses, is_pressed in zip(self.presses, key_columns(keys & ~earlier, count).T, strict=True):
            presses.append(times[is_pressed & usable])

    def end_stretch(self) -> list[list[int]]:
        presses = [[time for part in parts for time in part.tolist()] for parts in self.presses]
        self.presses = [[] for _ in presses]
        self.last = None
        return presses


class _Agreement:
    """Of one player with the recording."""

    def __init__(self, count: int) -> None:
        self.side = _Side(count)
        self.both_held = np.zeros(count, int)
        self.exact = 0
        self.matched_presses = 0
        self.presses = 0  # its own and the recording's


class KeyTally:
    """Adds up stretches of decisions, each of which may come in several parts."""

    def __init__(self, keys: Sequence[str], rate: float) -> None:
        self._keys = keys
        self._rate = rate
        self.decisions = 0
        self._recorded = _Side(len(keys))
        self._model = _Agreement(len(keys))
        self._baseline = _Agreement(len(keys))

    def add(self, times: Times, recorded: KeySets, before: KeySets, chosen: KeySets, usable: NDArray[np.bool_]) -> None:
        """`before` is each decision's last keys."""
        self.decisions += int(usable.sum())
        self._recorded.add(times, recorded, before[:1], usable)
        for player, keys in ((self._model, chosen), (self._baseline, before)):
            player.side.add(times, keys, before[:1], usable)
            player.both_held += key_columns((keys & recorded)[usable], len(self._keys)).sum(0)
            player.exact += int(np.count_nonzero((keys == recorded) & usable))

    def end_stretch(self) -> None:
        recorded = self._recorded.end_stretch()
        for player in (self._model, self._baseline):
            chosen = player.side.end_stretch()
            player.matched_presses += sum(map(_matched, recorded, chosen))
            player.presses += sum(map(len, recorded + chosen))

    def _changes_per_second(self, side: _Side) -> float:
        return side.changes * self._rate / self.decisions

    def _measures(self, player: _Agreement) -> dict[str, Any]:
        """A key that neither side ever holds has no F1."""
        scores = map(_f1, player.both_held, self._recorded.held + player.side.held)
        key_f1 = {key: score for key, score in zip(self._keys, scores, strict=True) if score is not None}
        return {
            "key_f1": key_f1,
            "key_macro_f1": fmean(key_f1.values()) if key_f1 else None,
            "exact_match": player.exact / self.decisions,
            "press_f1": _f1(player.matched_presses, player.presses),
            "key_changes_per_second": self._changes_per_second(player.side),
        }

    def report(self) -> dict[str, Any]:
        """There must have been a usable decision."""
        self.end_stretch()
        return {
            "decisions": self.decisions,
            **self._measures(self._model),
            "recorded_key_changes_per_second": self._changes_per_second(self._recorded),
            "baselines": {BASELINE: self._measures(self._baseline)},
        }


def combined(games: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """One game's report, or else those of several with their means."""
    if len(games) == 1:
        return next(iter(games.values()))
    means = {}
    for name in ("key_macro_f1", "exact_match", "press_f1"):
        values = [report[name] for report in games.values() if report.get(name) is not None]
        means[name] = fmean(values) if values else None
    return {"decisions": sum(report["decisions"] for report in games.values()), **means, "games": dict(games)}


def game_reports(report: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return list(report["games"].values()) if "games" in report else [report]


def measure_rows(report: Mapping[str, Any]) -> list[list[Any]]:
    """One game's, under `MEASURE_HEADER`."""
    baseline = report["baselines"][BASELINE]
    rows = [[f"key_f1 {key}", score, baseline["key_f1"].get(key), ""] for key, score in report["key_f1"].items()]
    rows += [[name, report[name], baseline[name], ""] for name in ("key_macro_f1", "exact_match", "press_f1")]
    changes = "key_changes_per_second"
    return [*rows, [changes, report[changes], baseline[changes], report[f"recorded_{changes}"]]]
