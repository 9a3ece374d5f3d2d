"""Let a model play in a person's place on the real screen, or open a window on a game that we can run."""

from collections.abc import Iterable, Mapping
from typing import Any

from oracle.games import GameLike
from oracle.sight.detector import DetectorLike, with_detector
from policy_lab.desktop.arguments import countdown_of, refuse, seconds_of
from policy_lab.desktop.at_game import play_games, seeds_to_play
from policy_lab.desktop.players import set_up
from policy_lab.desktop.region import RegionLike
from policy_lab.desktop.reports import describe_report
from policy_lab.outputs import PathLike
from policy_lab.players import PlayerName
from structured_policy import Policy, PolicyError, as_policy


def play(
    model: PathLike | Policy | None = None,
    *,
    region: RegionLike | None = None,
    countdown: float | None = None,
    never_pause: bool = False,
    game: GameLike | None = None,
    player: PlayerName | None = None,
    seeds: str | Iterable[int] | None = None,
    reaction_ms: float | None = None,
    noise: float | None = None,
    game_name: str | None = None,
    detector: DetectorLike | None = None,
    minutes: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """With `game`, a person plays in a window or watches `player`. Otherwise `model` presses real keys."""
    seconds = seconds_of(minutes)
    if detector is not None:
        if model is None and player is None:
            refuse("needs a model; name one with --model", detector=detector)
        model = model and with_detector(as_policy(model), detector)
        player = player and with_detector(as_policy(player), detector)  # type: ignore[arg-type]
    if game is not None:
        unused = {"region": region, "countdown": countdown, "never_pause": never_pause}
        refuse("is for the real screen; leave it out, or leave out --game", **unused)
        if player is not None:
            refuse("and --player both name who plays; give one", model=model)
        players = set_up(game, settings, model if player is None else player, reaction_ms, noise, game_name)
        return play_games(players, seeds_to_play(seeds), seconds)

    refuse("needs --game", player=player, seeds=seeds, reaction_ms=reaction_ms, noise=noise, **settings)
    if model is None:
        raise PolicyError("give --model, to let a model play on the screen, or --game, to open a game in a window")
    from policy_lab.desktop.at_screen import ScreenModel, play_screen

    countdown = countdown_of(countdown)
    return play_screen(ScreenModel(model, game_name, region), seconds, countdown, may_pause=not never_pause)


def describe(report: Mapping[str, Any]) -> str:
    return describe_report(report)
