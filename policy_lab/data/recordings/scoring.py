"""Compares the keys that a model would hold with those of a recording."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oracle.sight.detector import DetectorLike, with_detector
from oracle.sight.policy import ScreenPolicy
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import read_recordings
from policy_lab.data.recordings.key_log import KeySets
from policy_lab.data.recordings.matching import Matched, as_lag, checked_reaction, matched
from policy_lab.data.recordings.options import KeyOptions
from policy_lab.data.recordings.take import Take
from policy_lab.outputs import progress_bar, say
from policy_lab.report.keys import KeyTally, combined
from structured_policy import Policy

_AT_ONCE = 1024  # decisions


def _chosen(player: ScreenPolicy, take: Take, options: KeyOptions, lag: int) -> Iterator[int]:
    """The keys for each decision, which were chosen `lag` decisions before it. The first choice also fills that gap."""
    sets = dict(zip(options.names, options.sets.tolist(), strict=True))
    player.reset()
    for number, frames in enumerate(take.pictures(0, max(len(take) - lag, 1))):
        yield from [sets[player.decide(frames).choice]] * (1 if number else lag + 1)


def _score_game(game: Matched, reaction_ms: float | None) -> dict[str, Any]:
    recording = game.recording
    reaction_ms = game.recorded.reaction_ms if reaction_ms is None else reaction_ms
    options = KeyOptions(sorted({*recording.keys, *game.recorded.keys}), game.sight.options)
    player = ScreenPolicy(game.policy)
    tally = KeyTally(options.keys, recording.rate)
    with progress_bar(f"score {recording.game}", recording.decisions, unit="frame") as bar:
        for take in recording.takes:
            choices = _chosen(player, take, options, as_lag(reaction_ms, recording.rate))
            for start in range(0, len(take), _AT_ONCE):
                decisions = np.arange(start, min(start + _AT_ONCE, len(take)))
                labels = take.labels(options.keys, decisions)
                before = np.where(decisions > 0, take.labels(options.keys, decisions - 1).held, 0)
                chosen: KeySets = np.fromiter(choices, np.uint32, len(decisions))
                tally.add(take.times(decisions), labels.held, before, chosen, labels.usable)
                bar.update(len(decisions))
            tally.end_stretch()
    if not tally.decisions:
        raise DataError(f"{recording.takes[0].path}: no frame has a label, as when nobody took over from a model")
    if known := [take for take in recording.takes if take.fingerprint in game.recorded.takes]:
        say(f"The model has learnt from {len(known):,} of these takes, such as {known[0].path}. Score new ones.")
    return {"game": game.recorded.game, "reaction_ms": reaction_ms, **tally.report()}


def score_recordings(
    data: Any,
    policy: Policy,
    *,
    reaction: float | None = None,
    decimal: str | None = None,
    detector: DetectorLike | None = None,
    **others: Any,
) -> dict[str, Any]:
    """The model sees the frames alone, and none of the recorded keys."""
    for name in sorted(name for name, value in others.items() if value):
        raise DataError(f"--{name} does not go with a recording; leave it out")
    checked_reaction(reaction)
    games = matched(read_recordings(data, decimal), with_detector(policy, detector))
    return combined({game.recorded.game: _score_game(game, reaction) for game in games})
