"""What the explorer shows: runs of decisions, each with its labels and the choices made. Plays the games for them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oracle.contract import Game
from oracle.parallel.workers import Workers
from oracle.play.arena import PlayerSpec, Sampling
from policy_lab.client import is_url
from policy_lab.data.decisions import Decisions, Integers
from policy_lab.data.labelling import as_decisions
from policy_lab.evaluate import find_player, is_function
from policy_lab.outputs import PathLike
from structured_policy import Policy, PolicyError

MAX_DECISIONS = 400_000  # of one player in one page
MAX_ROWS = 60_000  # options of one game; a longer game is shown from its start


class Replay(NamedTuple):
    decisions: Decisions
    choices: Integers  # each decision's chosen row, counted within it
    times: Integers  # in the game's own units
    deaths: Integers  # the decisions that lost a life
    totals: Mapping[str, float] = {}  # of the whole game
    cut: bool = False  # whether the game went on after the last of these decisions
    labelled: bool = True


class ReplayedPlayer(NamedTuple):
    """One player, and its replay of each seed."""

    name: str
    player: PlayerSpec
    replays: list[Replay]
    game: Game | None = None  # as it is set up for this player; None for a table


def player_names(players: Sequence[PathLike | Policy]) -> list[str]:
    """Short and distinct. A page may be published, so a folder shows only its last part."""
    names = [_short_name(player) for player in players]
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _short_name(player: PathLike | Policy) -> str:
    if isinstance(player, Policy):
        return "model"
    return Path(player).resolve().name if Path(player).exists() else str(player)


def _totals(game: Game, values: Sequence[float]) -> dict[str, float]:
    return {name: value for name, value in zip(game.totals, values, strict=True) if not math.isnan(value)}


def replay_game(
    game: Game, name: str, given: PathLike | Policy, seeds: Sequence[int], workers: Workers, *, labelled: bool
) -> ReplayedPlayer:
    if is_url(given) or is_function(given):
        fix = "record it with 'evaluate --record', and explore that with --data"
        raise PolicyError(f"a server cannot be replayed, nor can a function; {fix}")
    game, player = find_player(game, given)
    most = MAX_ROWS // len(game.options)
    # One decision more than is shown tells a game that goes on from one that ends just there.
    sampling = Sampling(1.0, labelled, most=most + 1)
    replays: list[Replay] = []
    total = 0
    for seed, played in zip(seeds, workers.play(game, player, seeds, sampling=sampling), strict=True):
        notes = played.notes[:most]
        if not len(notes):
            raise PolicyError(f"seed {seed}: the game ended before the player was asked anything")
        total += len(notes)
        if total > MAX_DECISIONS:
            raise PolicyError(f"that is past the limit of {MAX_DECISIONS:,} decisions a player; name fewer --seeds")
        decisions = as_decisions(game, [played], [seed], 1.0).take(np.arange(len(notes)))
        totals = _totals(game, played.totals.tolist())
        cut = len(played.notes) > most
        deaths = np.flatnonzero(notes["failed"])
        replays.append(Replay(decisions, notes["choice"], notes["time"], deaths, totals, cut, labelled))
    return ReplayedPlayer(name, player, replays, game)


def with_final_totals(replayed: ReplayedPlayer, seeds: Sequence[int], workers: Workers) -> ReplayedPlayer:
    """Plays the games that were cut once more, to their ends, keeping nothing but the totals."""
    game = replayed.game
    assert game is not None
    replays = dict(zip(seeds, replayed.replays, strict=True))
    cut_seeds = [seed for seed, replay in replays.items() if replay.cut]
    for seed, played in zip(cut_seeds, workers.play(game, replayed.player, cut_seeds), strict=True):
        replays[seed] = replays[seed]._replace(totals=_totals(game, played.totals.tolist()))
    return replayed._replace(replays=[replays[seed] for seed in seeds])


def replay_table(name: str, policy: Policy, decisions: Decisions) -> ReplayedPlayer:
    choices = decisions.best_rows(decisions.scores(policy), ties_by_name=True) - decisions.starts
    return ReplayedPlayer(name, policy, [Replay(decisions, choices, np.arange(len(decisions)), np.arange(0))])
