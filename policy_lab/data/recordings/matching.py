"""Pairs recordings with a model that has learnt from some before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from oracle.sight.recorded import Recorded, for_game, name_among, recorded_games
from oracle.sight.sight import Sight
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import Recording
from structured_policy import Policy, shown

LONGEST_REACTION_MS = 2000


class Matched(NamedTuple):
    recording: Recording  # at the model's rate
    policy: Policy  # as it plays this game
    recorded: Recorded
    sight: Sight


def checked_reaction(milliseconds: Any) -> float | None:
    is_number = isinstance(milliseconds, (int, float))
    if milliseconds is not None and not (is_number and (milliseconds == 0 or 1 <= milliseconds <= LONGEST_REACTION_MS)):
        expected = f"milliseconds, from 0 to {LONGEST_REACTION_MS}"
        raise DataError(f"--reaction: expected {expected}, such as 150; got {shown(milliseconds)}")
    return milliseconds


def as_lag(reaction_ms: float, rate: float) -> int:
    """In decisions."""
    return round(reaction_ms * rate / 1000)


def _game_of(recording: Recording, policy: Policy) -> str:
    """By its name, or else as the model's only game with frames of its size."""
    names = [each.game for each in recorded_games(policy)]
    name = name_among(policy, recording.game)
    if name in names:
        return name
    alike = [each for each in names if len(names) == 1 or Sight.of(for_game(policy, each)).size == recording.size]
    if len(alike) != 1:
        games = f"the model plays {', '.join(names)}, and not {shown(recording.game)}"
        raise DataError(f"{recording.takes[0].path}: {games}; say which game this is, as --data NAME=PATH")
    return alike[0]


def matched(recordings: Sequence[Recording], policy: Policy) -> list[Matched]:
    """One for each of the model's games that has a recording, in the model's order."""
    games = recorded_games(policy)
    if not games:
        raise DataError("this model did not learn from a recording, so its options are not keys; name one that did")
    names = [_game_of(recording, policy) for recording in recordings]
    found = []
    for recorded in games:
        if own := [recording for recording, name in zip(recordings, names, strict=True) if name == recorded.game]:
            recording = replace(own[0], takes=tuple(take for each in own for take in each.takes))
            player = for_game(policy, recorded.game)
            sight = Sight.of(player)
            recording.check_size(sight.size, "the model's", "record a region of that size")
            found.append(Matched(recording.at_rate(recorded.rate), player, recorded, sight))
    return found
