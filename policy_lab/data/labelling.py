"""Turns played games into labelled decisions."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import NAME_COLUMN, Game
from oracle.play.arena import Played
from policy_lab.data.decisions import Decisions


def as_decisions(game: Game, games: Sequence[Played], seeds: Sequence[int], temperature: float | None) -> Decisions:
    counts = np.concatenate([played.notes["count"] for played in games])
    legal = np.arange(len(game.options)) < counts[:, None]
    rows = np.concatenate([played.facts for played in games])[legal]
    values = np.concatenate([played.values for played in games])[legal]
    groups = np.repeat(np.array(seeds, np.int64), [len(played.notes) for played in games])
    options = rows[:, NAME_COLUMN].astype(np.int32)
    return Decisions(game.schema.facts, rows, counts, game.options, options, values, groups, temperature)
