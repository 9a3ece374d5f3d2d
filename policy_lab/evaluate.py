"""Play whole games and report their totals."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from statistics import fmean
from typing import Any

import numpy as np

from oracle.check import check_for_search
from oracle.contract import Game
from oracle.games import GameLike, make_game
from oracle.parallel.workers import Workers
from oracle.play.arena import Played, Sampling
from oracle.play.log import Kept
from oracle.play.players import PlayerSpec
from oracle.play.teachers import Teacher
from oracle.seeds import parse_seeds
from policy_lab.client import ServerTeacher
from policy_lab.outputs import PathLike, figure, new_file, progress_bar, text_table
from policy_lab.players import PlayerName, find_player
from policy_lab.report.intervals import interval
from structured_policy import Policy, PolicyError

MAX_RECORDED_ROWS = 2_000_000  # options of one game
_USUAL_OPTIONS = 20  # where a game does not declare them


def _beliefs(player: PlayerSpec, kept: Kept, states: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What the player thought of each decision's options."""
    if isinstance(player, Policy):
        return [{"probabilities": decision.probabilities} for decision in player.decide_many(states)]
    if player != "oracle" and not isinstance(player, Teacher):
        return [{}] * len(states)
    key = "probabilities" if isinstance(player, Teacher) and player.gives_probabilities else "values"
    pairs = zip(states, kept.by_decision(kept.values), strict=True)
    return [{key: dict(zip(state["options"], values.tolist(), strict=True))} for state, values in pairs]


def _recorded_lines(game: Game, player: PlayerSpec, seed: int, kept: Kept) -> Iterator[str]:
    states = list(kept.states(game.schema))
    notes = kept.notes[["choice", "time", "failed"]].tolist()
    first_line = {"game": {"name": game.name, "settings": game.chosen_settings}}  # so that `review` can draw it
    for state, belief, (choice, time, failed) in zip(states, _beliefs(player, kept, states), notes, strict=True):
        chosen = list(state["options"])[choice]
        line = {"seed": seed, "tick": time, "state": state, "choice": chosen, **belief, "failed": bool(failed)}
        yield json.dumps(line | first_line, default=str) + "\n"
        first_line = {}


def _json_total(value: float) -> float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def with_progress(label: str, game: Game, results: Iterable[Played], count: int) -> Iterator[Played]:
    """Passes games on, under a bar with their mean score so far."""
    total = 0.0
    with progress_bar(label, count, unit="game") as bar:
        for number, played in enumerate(results, 1):
            total += played.totals[0]
            bar.set_postfix_str(f"{game.totals[0]} {figure(float(total / number))}", refresh=False)
            bar.update()
            yield played


def summarise(game: Game, seeds: Sequence[int], totals: Sequence[np.ndarray]) -> dict[str, Any]:
    games: list[dict[str, Any]] = [
        {"seed": seed, **dict(zip(game.totals, map(_json_total, each.tolist()), strict=True))}
        for seed, each in zip(seeds, totals, strict=True)
    ]
    columns = {name: [each[name] for each in games if each[name] is not None] for name in game.totals}
    return {
        "game": game.name,
        "settings": game.settings,
        "games": games,
        "mean": {name: fmean(values) if values else None for name, values in columns.items()},
        "ci95": {name: interval(values) for name, values in columns.items()},
    }


def evaluate(
    game: GameLike,
    player: PlayerName,
    seeds: str | Iterable[int] = "100-109",
    *,
    record: PathLike | None = None,
    force: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Returns `games` (each seed's totals), their `mean` and its `ci95`. `record` keeps every decision."""
    game = make_game(game, **settings)
    seeds = parse_seeds(seeds)
    totals = []
    with ExitStack() as stack:
        recording = None
        if record is not None:
            recording = stack.enter_context(stack.enter_context(new_file(record, force)).open("w", encoding="utf-8"))
        pool = stack.enter_context(Workers.of(workers, scheduler))
        game, found = find_player(game, player, pool)
        if found == "oracle":
            check_for_search(game)
        if isinstance(found, ServerTeacher):
            stack.enter_context(closing(found))
            pool = Workers(1)  # so that the latencies are those of a server with one client
        most = MAX_RECORDED_ROWS // (len(game.options) or _USUAL_OPTIONS)
        results = pool.play(game, found, seeds, sampling=Sampling(rate=float(recording is not None), most=most))
        for seed, played in zip(seeds, with_progress("evaluate", game, results, len(seeds)), strict=True):
            if len(played.kept.notes) >= most:
                limit = f"the limit of {most:,} recorded decisions a game"
                raise PolicyError(f"seed {seed}: that is past {limit}; cap the game's length, or leave out --record")
            totals.append(played.totals)
            if recording:
                recording.writelines(_recorded_lines(game, found, seed, played.kept))

    report = summarise(game, seeds, totals)
    if isinstance(found, ServerTeacher) and found.latencies_ms:
        p50, p95 = np.percentile(found.latencies_ms, [50, 95]).tolist()
        report["latency_ms"] = {"p50": p50, "p95": p95}
    return report


def describe(report: Mapping[str, Any]) -> str:
    rows = [list(each.values()) for each in report["games"]]
    rows.append(["mean", *report["mean"].values()])
    if len(report["games"]) > 1:
        rows.append(["95% low", *(low for low, _ in report["ci95"].values())])
        rows.append(["95% high", *(high for _, high in report["ci95"].values())])
    text = text_table(["seed", *report["mean"]], rows)
    if latency := report.get("latency_ms"):
        text += f"\nlatency: p50 {figure(latency['p50'])} ms, p95 {figure(latency['p95'])} ms"
    return text
