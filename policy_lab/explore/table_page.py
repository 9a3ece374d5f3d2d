"""The page for labelled decisions: models side by side on the same table, judged by its labels."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oracle.games import REGISTRY, game_type
from policy_lab.data.decisions import Decisions
from policy_lab.data.tables.reading import is_source, read_labelled
from policy_lab.explore.page import build_page
from policy_lab.explore.replay_data import table_data
from policy_lab.explore.replays import replay_table
from policy_lab.explore.results import agreement_figure, learning_figures
from policy_lab.export import web_model
from policy_lab.outputs import say
from policy_lab.score import labelled_decisions
from structured_policy import Policy

MAX_ROWS = 50_000  # options and objects

_JUDGE = {
    "row": "label",
    "hint": "from the file; the highest is the right answer",
    "axis": "label",
    "agrees": "The label agrees.",
    "prefers": "The label is",
    "ties": "All options have the same label.",
}


def _in_file_order(source: Any, policy: Policy, columns: Mapping[str, Any]) -> Decisions:
    if not is_source(source):
        return labelled_decisions(source, policy, **columns)
    found = read_labelled(source, columns, policy)
    for note in found.notes:
        say(note)
    return found.decisions.take(np.argsort(found.positions))


def _first_part(decisions: Decisions) -> Decisions:
    rows_before = decisions.starts + (0 if decisions.objects is None else decisions.objects.starts)
    return decisions.take(np.flatnonzero(rows_before < MAX_ROWS))


def _fact_notes(policy: Policy) -> Mapping[str, str]:
    """Those of the model's game, if it is built in. A model's files never decide what other code is imported."""
    game = str(policy.about.get("game"))
    with suppress(ImportError):  # the game's own extra is not needed here
        if game in REGISTRY:
            return game_type(game).fact_notes
    return {}


def table_page(source: Any, models: Mapping[str, Policy], columns: Mapping[str, Any]) -> str:
    players = []
    shown = []
    for name, policy in models.items():
        decisions = _in_file_order(source, policy, columns)
        part = _first_part(decisions)
        player = replay_table(name, policy, part)
        players.append(player)
        replays = list(map(table_data, player.replays))
        shown.append({"name": name, "role": "trained model", "model": web_model(policy), "replays": replays})
    held = f"The first {len(part):,} of {len(decisions):,}" if len(part) < len(decisions) else f"All {len(part):,}"
    data = {
        "isTable": True,
        "summary": f"{held} decisions, with the model's answer to each. This page holds their facts and labels.",
        "drawing": "",
        "seeds": [],
        "judge": _JUDGE,
        "factNotes": list(_fact_notes(next(iter(models.values()))).items()),
        "optionNotes": [],
        "players": shown,
        "figures": [*(agreement_figure(each, "label") for each in players), *learning_figures(players)],
    }
    return build_page(Path(source).name if isinstance(source, (str, PathLike)) else "Labelled decisions", data)
