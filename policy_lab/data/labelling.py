"""Turns played games into labelled decisions."""

from collections.abc import Sequence

import numpy as np

from oracle.contract import Game
from oracle.play.log import Kept
from oracle.schema import NAME_COLUMN
from policy_lab.data.decisions import Decisions, Objects
from structured_policy import fold

FEWEST_GAMES = 4  # that a set of decisions comes from, however long games are


def as_decisions(game: Game, games: Sequence[Kept], seeds: Sequence[int], temperature: float | None) -> Decisions:
    schema = game.schema
    kept = Kept.join(games)
    rows = kept.rows(schema)
    if game.options:
        names = game.options
        options = rows[:, NAME_COLUMN].astype(np.int32)
    else:
        names = tuple(sorted(set(kept.names), key=lambda name: (fold(name), name)))
        index_of = {name: index for index, name in enumerate(names)}
        options = np.array([index_of[name] for name in kept.names], np.int32)
    counts = kept.notes["count"].copy()
    groups = np.repeat(np.array(seeds, np.int64), [len(each.notes) for each in games])
    objects = None
    if schema.object_facts:
        objects = Objects(schema.object_facts, kept.objects, kept.notes["object_count"].copy())
    return Decisions(schema.facts, rows, counts, names, options, kept.values, groups, temperature, objects)
