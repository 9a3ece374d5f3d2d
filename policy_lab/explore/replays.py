"""What the explorer shows: runs of decisions, each with its labels, the choices made, and perhaps a film."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Game
from oracle.film import Film
from oracle.parallel.workers import Workers
from oracle.play.arena import Sampling
from policy_lab.client import is_url
from policy_lab.data.decisions import Decisions, Integers
from policy_lab.data.labelling import as_decisions
from policy_lab.outputs import PathLike
from policy_lab.players import find_player, is_function
from structured_policy import Policy, PolicyError

MAX_DECISIONS = 400_000  # in one page
_MOST_ROWS = 60_000  # options of one game; a longer game is shown from its start


class Replay(NamedTuple):
    decisions: Decisions
    choices: Integers  # each decision's chosen row, counted within it
    times: Integers
    failures: Integers  # the decisions that a failure followed
    film: Film | None


class Subject(NamedTuple):
    """One player, and its replay of each seed."""

    name: str
    who: Any
    replays: list[Replay]


def player_names(players: Sequence[PathLike | Policy]) -> list[str]:
    """Short and distinct. A page may be published, so a folder shows only its last part."""
    names = [
        "model" if isinstance(each, Policy) else Path(each).resolve().name if Path(each).exists() else str(each)
        for each in players
    ]
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def most_shown(game: Game) -> int:
    return _MOST_ROWS // (len(game.options) or 20)


def play_subject(
    game: Game, name: str, player: PathLike | Policy, seeds: Sequence[int], workers: Workers, *, labelled: bool
) -> Subject:
    if is_url(player) or is_function(player):
        mend = "record it with 'evaluate --record', and explore that with --data"
        raise PolicyError(f"a server cannot be replayed, nor can a function; {mend}")
    game, who = find_player(game, player)
    replays, total, sampling = [], 0, Sampling(1.0, labelled, most=most_shown(game))
    for seed, played in zip(seeds, workers.play(game, who, seeds, sampling=sampling), strict=True):
        if not len(notes := played.kept.notes):
            raise PolicyError(f"seed {seed}: the game ended before the player was asked anything")
        if (total := total + len(notes)) > MAX_DECISIONS:
            raise PolicyError(f"that is past the limit of {MAX_DECISIONS:,} decisions a player; name fewer --seeds")
        decisions, film = as_decisions(game, [played.kept], [seed], 1.0), game.film(seed, notes["choice"].tolist())
        replays.append(Replay(decisions, notes["choice"], notes["time"], np.flatnonzero(notes["failed"]), film))
    return Subject(name, who, replays)


def data_subject(name: str, policy: Policy, decisions: Decisions) -> Subject:
    choices = decisions.best_rows(decisions.scores(policy), ties_by_name=True) - decisions.starts
    return Subject(name, policy, [Replay(decisions, choices, np.arange(len(decisions)), np.arange(0), None)])
