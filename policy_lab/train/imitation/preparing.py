"""Everything that is settled about each game before a model is fitted to its recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import IO, Any

import numpy as np

from oracle.keys import keys_name
from oracle.sight.detector import Detector, as_detector, with_detector
from oracle.sight.mirroring import Mirror
from oracle.sight.recorded import recorded_games
from oracle.sight.sight import Sight
from oracle.sight.stalls import Stillness
from policy_lab.data.decisions import DataError
from policy_lab.data.recordings.finding import Recording, read_recordings
from policy_lab.data.recordings.key_log import key_name
from policy_lab.data.recordings.matching import Matched, as_lag, checked_reaction, matched
from policy_lab.data.recordings.observed import Observed
from policy_lab.data.recordings.options import KeyOptions, common_options, count_key_sets
from policy_lab.desktop.appearance import learn_appearance
from policy_lab.outputs import say
from policy_lab.train.fitting.deadline import Deadline
from policy_lab.train.imitation.examples import GameData, Mirroring
from policy_lab.train.imitation.reaction import estimate_lag
from policy_lab.train.imitation.splitting import split
from policy_lab.train.imitation.watching import learn_recorded_sight
from structured_policy import Policy, shown

_USUAL_MIRROR = "left:right"
_VERTICAL_PAIRS = ({"up", "down"}, {"w", "s"})


def _swaps(given: Any) -> dict[str, str]:
    """From "left:right,a:d", or a dictionary."""
    if isinstance(given, Mapping):
        given = ",".join(f"{one}:{other}" for one, other in given.items())
    pairs = [list(map(key_name, pair.split(":"))) for pair in str(_USUAL_MIRROR if given is True else given).split(",")]
    swaps = {one: other for pair in pairs if len(pair) == 2 for one, other in (pair, pair[::-1])}
    is_clear = all(len(pair) == 2 and all(pair) and pair[0] != pair[1] for pair in pairs)
    if not is_clear or any(swaps[one] != other or swaps[other] != one for one, other in pairs):
        raise DataError(f"--mirror: expected pairs of keys, such as left:right or a:d,q:e; got {shown(given)}")
    return swaps


@dataclass(frozen=True)
class Settings:
    """Each field is the flag of its name."""

    mirror: Mapping[str, str] = field(default_factory=dict)  # each key's opposite
    reaction: float | None = None  # in milliseconds
    decimal: str | None = None
    detector: Detector | None = None

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> "Settings":
        given = {name: value for name, value in flags.items() if value is not None and value is not False}
        for name in sorted(given.keys() - {each.name for each in fields(cls)}):
            raise DataError(f"--{name} does not go with a recording; leave it out")
        mirror = _swaps(given["mirror"]) if "mirror" in given else {}
        detector = as_detector(given["detector"]) if "detector" in given else None
        return cls(mirror, checked_reaction(given.get("reaction")), given.get("decimal"), detector)


def _swaps_for(recording: Recording, swaps: Mapping[str, str]) -> dict[str, str]:
    """Those of the pairs that this game uses."""
    return {one: other for one, other in swaps.items() if one in recording.keys or other in recording.keys}


def _options(recording: Recording, known: Matched | None, swaps: Mapping[str, str]) -> KeyOptions:
    counts = count_key_sets(recording)
    place = recording.takes[0].path if len(recording.takes) == 1 else recording.takes[0].path.parent
    if not counts:
        raise DataError(f"{place}: no frame has a label, as when nobody took over from a model; record some play")
    if len(counts) == 1 and not known:
        held = "no key is ever held" if not any(counts) else f"{keys_name(next(iter(counts)))} is held throughout"
        raise DataError(f"{place}: {held}, so there is nothing to learn; check that the game's keys were recorded")
    return common_options(counts, swaps, known.sight.options if known else ())


def _mirroring(sight: Sight, options: KeyOptions, swaps: Mapping[str, str]) -> Mirroring | None:
    if not swaps:
        return None
    is_vertical = {{one, other} in _VERTICAL_PAIRS for one, other in swaps.items()}
    if len(is_vertical) > 1:
        raise DataError("--mirror: a picture is mirrored one way; name either up:down or the keys that go sideways")
    return Mirroring(Mirror(sight, vertical=is_vertical.pop()), options.nearest(options.swapped(swaps)))


def _describe(game: GameData, is_estimated: bool) -> str:
    recording = game.recording
    takes = f"{len(recording.takes):,} take{'s' * (len(recording.takes) > 1)}"
    reaction = f"{1000 * game.lag / recording.rate:.0f} ms" + " (estimated)" * is_estimated
    return (
        f"{recording.game}: {takes}, {recording.decisions:,} decisions at {recording.rate:g} a second; "
        f"keys {', '.join(game.options.keys)} in {len(game.options)} options; reaction time {reaction}"
    )


def _from_model(recordings: Sequence[Recording], start: Policy) -> list[Matched]:
    known = matched(recordings, start)
    given = {each.recorded.game for each in known}
    if left_out := [each.game for each in recorded_games(start) if each.game not in given]:
        raise DataError(f"--from: the model would forget {', '.join(left_out)}; give a --data for each of its games")
    return known


def prepare(
    data: Any, settings: Settings, start: Policy | None, file: IO[bytes], seed: int, deadline: Deadline
) -> list[GameData]:
    """With a model to `start` from, each game keeps its sight, rate and reaction time, and may gain options."""
    start = start and with_detector(start, settings.detector)
    recordings = read_recordings(data, settings.decimal)
    known: Sequence[Matched | None] = _from_model(recordings, start) if start else [None] * len(recordings)
    if start:
        recordings = [replace(each.recording, game=each.recorded.game) for each in known if each]
    else:
        recordings = [recording.at_rate(recording.rate) for recording in recordings]
    swaps = [_swaps_for(recording, settings.mirror) for recording in recordings]
    for key in sorted(settings.mirror.keys() - {key for each in swaps for key in each}):
        raise DataError(f"--mirror: neither {key} nor {settings.mirror[key]} is ever pressed; name the keys to swap")
    options = list(map(_options, recordings, known, swaps))

    games = []
    for number, (recording, model) in enumerate(zip(recordings, known, strict=True)):
        if model:
            sight = replace(model.sight, options=options[number].names)
        else:
            sight = learn_recorded_sight(recording, options[number], settings.detector)
        mirroring = _mirroring(sight, options[number], swaps[number])
        observed = Observed(file)
        stillness = Stillness()
        appearance = learn_appearance(map(stillness.watch, observed.look(recording, sight)))
        parts = split(observed.blocks, np.random.default_rng(seed))
        earlier = model.recorded if model else None
        game = GameData(
            recording, sight, options[number], observed, stillness.longest, appearance, parts, mirroring, earlier
        )
        reaction = earlier.reaction_ms if earlier and settings.reaction is None else settings.reaction
        if reaction is None:
            game.lag = estimate_lag(game, seed, deadline.share(1 / (len(recordings) - number)))
        else:
            game.lag = as_lag(reaction, recording.rate)
        say(_describe(game, reaction is None))
        if not (sight.board or len(sight.player_looks)):
            say(f"{recording.game}: nothing on the screen answers to the keys, so sight has found no player.")
        games.append(game)
    return games
