"""What the explorer shows: runs of decisions, each with its labels and the choices made. Plays the games for them."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oracle.check import copy_fault
from oracle.contract import Game
from oracle.errors import exit_as_error
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena, Sampling
from oracle.play.log import Kept
from policy_lab.client import is_url
from policy_lab.data.decisions import Decisions, Integers
from policy_lab.data.labelling import as_decisions
from policy_lab.outputs import PathLike, progress_bar
from policy_lab.players import find_player, is_function
from structured_policy import Policy, PolicyError

MAX_DECISIONS = 400_000  # of one player in one page
# A replay is cut once its decisions hold so many of one of these. Declared options count whether legal or not.
_MOST_OPTIONS = 60_000
_MOST_OBJECTS = 200_000
_MOST_VALUES = 4_000_000  # of facts

_DECISIONS_AT_ONCE = 20


class Replay(NamedTuple):
    decisions: Decisions
    choices: Integers  # each decision's chosen row, counted within it
    times: Integers  # in the game's own units
    deaths: Integers  # the decisions that lost a life
    totals: Mapping[str, float] = {}  # of the whole game
    cut: bool = False  # whether the game went on after the last of these decisions
    labelled: bool = True
    rewards: Sequence[float] = ()  # of each decision; a table has none
    capped: bool = False  # whether the game ended only because of a cap on its length


class ReplayedPlayer(NamedTuple):
    """One player, and its replay of each seed."""

    name: str
    player: str | Policy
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


def _replay_start(player: str | Policy, labelled: bool, game: Game, seed: int) -> Replay:
    """Plays until the game ends or passes a limit, so that an endless game cannot fill the memory."""
    arena = Arena(game, player, sampling=Sampling(1.0, labelled))
    parts = []
    options = 0
    objects = 0
    values = 0
    with exit_as_error(game.name):
        arena.start(seed)
        while not arena.world.ended() and options < _MOST_OPTIONS and objects < _MOST_OBJECTS and values < _MOST_VALUES:
            kept = arena.play_on(_DECISIONS_AT_ONCE).kept
            parts.append(kept)
            options += len(kept.notes) * len(game.options) or len(kept.own)
            objects += len(kept.objects)
            values += len(kept.own) * len(game.schema.facts) + kept.objects.size
    if not parts:
        raise PolicyError(f"seed {seed}: the game ended before the player was asked anything")
    kept = Kept.join(parts)
    return Replay(
        decisions=as_decisions(game, [kept], [seed], 1.0),
        choices=kept.notes["choice"],
        times=kept.notes["time"],
        deaths=np.flatnonzero(kept.notes["failed"]),
        totals=_totals(game, arena.totals().tolist()),
        cut=not arena.world.ended(),
        labelled=labelled,
        rewards=kept.notes["reward"].tolist(),
        capped=bool(arena.world.ended() and arena.world.truncated()),
    )


def replay_game(
    game: Game, name: str, given: PathLike | Policy, seeds: Sequence[int], workers: Workers, *, labelled: bool
) -> ReplayedPlayer:
    if is_url(given) or is_function(given):
        fix = "record it with 'evaluate --record', and explore that with --data"
        raise PolicyError(f"a server cannot be replayed, nor can a function; {fix}")
    game, player = find_player(game, given)
    assert isinstance(player, (str, Policy))
    labelled = labelled and not (game.sees_screen and copy_fault(game))
    replays = []
    decisions = 0
    with progress_bar(f"replay {name}", len(seeds), unit="game") as bar:
        for replay in workers.map(partial(_replay_start, player, labelled), game, seeds):
            decisions += len(replay.choices)
            if decisions > MAX_DECISIONS:
                raise PolicyError(f"that is past the limit of {MAX_DECISIONS:,} decisions a player; name fewer --seeds")
            replays.append(replay)
            bar.update()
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
