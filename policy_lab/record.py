"""Record play as pictures and keys: a person's at any game on the screen, or anyone's at a game that we can run."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from oracle.games import GameLike
from policy_lab.desktop.arguments import countdown_of, number, refuse, seconds_of
from policy_lab.desktop.at_game import play_games, seeds_to_play
from policy_lab.desktop.key_names import parse_keys
from policy_lab.desktop.players import set_up
from policy_lab.desktop.region import RegionLike, parse_region
from policy_lab.desktop.reports import describe_report
from policy_lab.desktop.take import TakeInfo
from policy_lab.desktop.takeover import choose_takeover_key
from policy_lab.desktop.writer import holds_takes, last_screen_take
from policy_lab.outputs import PathLike, output_folder
from policy_lab.players import PlayerName
from structured_policy import Policy, PolicyError

_PROGRAM_MINUTES = 10
_RATE = 30
_MOST_RATE = 120


def _screen_take(recording: Path, region: RegionLike | None, keys: Any, rate: float | None) -> TakeInfo:
    """A recording's takes must be alike, so what is not given is as in its last one."""
    last = last_screen_take(recording)
    if keys is None and last is None:
        raise PolicyError("name the game's keys, as in --keys up,down,space, or a game that we can run with --game")
    info = TakeInfo(
        rate=number("--rate", rate, 1, _MOST_RATE, last.rate if last else _RATE),
        keys=parse_keys(last.keys if last and keys is None else keys),
        region=last.region if last else None,
    )
    usual_size = info.region[2:] if info.region else ()
    if region is not None:
        info.region = parse_region(region, usual_size)
    if last and info.region and (info.region[2:], info.rate) != (usual_size, last.rate):
        theirs = f"{'×'.join(map(str, usual_size))} pixels at {last.rate:g} frames a second"
        raise PolicyError(f"{recording} holds takes of {theirs}; record the same, or choose another --out")
    return info


def record(
    out: PathLike,
    *,
    region: RegionLike | None = None,
    keys: str | Iterable[str] | None = None,
    rate: float | None = None,
    countdown: float | None = None,
    game: GameLike | None = None,
    player: PlayerName | None = None,
    seeds: str | Iterable[int] | None = None,
    reaction_ms: float | None = None,
    noise: float | None = None,
    start: PathLike | Policy | None = None,
    game_name: str | None = None,
    takeover_key: str | None = None,
    never_pause: bool = False,
    minutes: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Adds takes to the recording `out`, and replaces none. `start` is the model of `--from`."""
    seconds = seconds_of(minutes, _PROGRAM_MINUTES if player is not None and seeds is None else math.inf)
    recording = output_folder(out, holds_takes, "takes", force=False, resume=True)
    if start is None:
        refuse("needs a model; name one with --from", takeover_key=takeover_key, never_pause=never_pause)
    if start is None and player is None:
        refuse("needs a model; name one with --from", game_name=game_name)
    if game is not None:
        unused = {"region": region, "keys": keys, "rate": rate, "countdown": countdown, "never_pause": never_pause}
        refuse("is for the real screen; leave it out, or leave out --game", **unused)
        players = set_up(game, settings, player, reaction_ms, noise, game_name, start, takeover_key, is_recorded=True)
        with recording as folder:
            return play_games(players, seeds_to_play(seeds), seconds, folder)

    refuse("needs --game", player=player, seeds=seeds, reaction_ms=reaction_ms, noise=noise, **settings)
    from policy_lab.desktop.at_screen import ScreenModel, record_screen

    countdown = countdown_of(countdown)
    with recording as folder:
        if start is None:
            return record_screen(folder, _screen_take(folder, region, keys, rate), seconds, countdown)
        refuse("is the model's own with --from; leave it out", rate=rate)
        model = ScreenModel(start, game_name, region)
        info = _screen_take(folder, model.region, [*model.keys, *(parse_keys(keys) if keys else ())], model.rate)
        info.model = model.name
        info.person = []
        takeover_key = choose_takeover_key(takeover_key, info.keys)
        return record_screen(folder, info, seconds, countdown, model, takeover_key, may_pause=not never_pause)


def describe(report: Mapping[str, Any]) -> str:
    return describe_report(report)
