"""Record play as pictures and keys: a person's at any game on the screen, or anyone's at a game that we can run."""

import math
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from oracle.games import GameLike
from policy_lab.desktop.arguments import flaws, refuse, seconds_of
from policy_lab.desktop.at_game import Players, play_games, seeds_to_play
from policy_lab.desktop.live import LiveGame, keyed, own_game
from policy_lab.desktop.programs import Program
from policy_lab.desktop.reports import describe_games
from policy_lab.desktop.writer import holds_takes
from policy_lab.outputs import PathLike, output_folder
from policy_lab.players import PlayerName

_PROGRAM_MINUTES = 10


def _recording(out: PathLike) -> AbstractContextManager[Path]:
    """Takes are only ever added, so an existing recording needs no flag."""
    return output_folder(out, holds_takes, "takes", force=False, resume=True)


def record(
    out: PathLike,
    *,
    game: GameLike,
    player: PlayerName | None = None,
    minutes: float | None = None,
    seeds: str | Iterable[int] | None = None,
    reaction_ms: float | None = None,
    noise: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Adds takes to the recording `out`."""
    made = keyed(own_game(game, settings))
    players = Players()
    if player is None:
        refuse("is for a program; name one with --player", reaction_ms=reaction_ms, noise=noise)
    else:
        players.player = Program(made, player, *flaws(reaction_ms, noise))
        made = players.player.game
    seconds = seconds_of(minutes, _PROGRAM_MINUTES if player is not None and seeds is None else math.inf)
    with _recording(out) as recording:
        return play_games(LiveGame(made), players, seeds_to_play(seeds), seconds, recording)


def describe(report: Mapping[str, Any]) -> str:
    return describe_games(report)
