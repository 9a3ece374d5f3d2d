"""Play whole games and report their totals."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from oracle.check import check_unless_built_in
from oracle.contract import Game, as_state
from oracle.games import GameLike, make_game
from oracle.importing import is_attribute
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena, Played, PlayerSpec, Sampling, player_kinds
from oracle.play.teachers import TaughtGame, TeacherFunction
from oracle.seeds import parse_seeds
from policy_lab.client import DecisionServer, ServedGame, is_url
from policy_lab.outputs import PathLike, figure, output_path, progress_bar, text_table
from policy_lab.report.intervals import interval
from structured_policy import ModelError, Policy, PolicyError, as_policy, fold, staged

Player = PathLike | Policy | TeacherFunction

MAX_RECORDED_ROWS = 2_000_000  # options of one game


def is_function(player: Player) -> bool:
    return callable(player) or (isinstance(player, str) and is_attribute(player) and not Path(player).exists())


def find_player(game: Game, player: Player) -> tuple[Game, PlayerSpec]:
    """A built-in player, a function or a model, and the game set up for it."""
    if callable(player) or is_function(player):
        return TaughtGame(game, player if callable(player) else str(player)), "oracle"
    if isinstance(player, str) and fold(player) in player_kinds(game):
        return game, fold(player)
    try:
        policy = as_policy(player)
    except ModelError as error:
        if not str(player).isalnum():
            raise
        raise ModelError(f"{error} (other players: {', '.join(player_kinds(game))}, or a URL)") from None
    return game.for_model(policy.schema), policy


def play_server(game: ServedGame, seeds: Iterable[int], sampling: Sampling) -> Iterator[Played]:
    """One game at a time, so that the latencies are those of a server with one client."""
    with closing(game.server):
        arena = Arena(game, "rule", sampling=sampling)
        yield from map(arena.play, seeds)


def _recorded(game: Game, who: PlayerSpec | ServedGame, seed: int, played: Played) -> Iterator[dict[str, Any]]:
    notes = played.notes.tolist()
    states = [as_state(game.schema.facts, rows[: note[0]]) for rows, note in zip(played.facts, notes, strict=True)]
    beliefs: list[dict[str, Any]] = [{}] * len(states)
    if isinstance(who, Policy):
        beliefs = [{"probabilities": decision.probabilities} for decision in who.decide_many(states)]
    elif isinstance(who, ServedGame) or who == "oracle":
        key, rows = "values", played.values.tolist()
        if isinstance(who, ServedGame):
            key, rows = "probabilities", [answer.probabilities for answer in who.answers[-len(states) :]]
        beliefs = [
            {key: dict(zip(state["options"], row, strict=False))} for state, row in zip(states, rows, strict=False)
        ]
    for state, belief, (_, choice, time, failed) in zip(states, beliefs, notes, strict=True):
        chosen = list(state["options"])[choice]
        yield {"seed": seed, "tick": time, "state": state, "choice": chosen, **belief, "failed": bool(failed)}


def _total(value: float) -> float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


def evaluate(
    game: GameLike,
    player: Player,
    seeds: str | Iterable[int] = "100-109",
    *,
    record: PathLike | None = None,
    force: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Returns `games` (each seed's totals), their `mean` and its `ci95`. `record` keeps every decision."""
    game, seeds = make_game(game, **settings), parse_seeds(seeds)
    recording: Path | None = None if record is None else output_path(record, force)
    sampling = Sampling(rate=float(recording is not None), most=MAX_RECORDED_ROWS // len(game.options))
    if isinstance(player, str) and fold(player) == "oracle":
        check_unless_built_in(game)

    games: list[dict[str, Any]] = []
    with ExitStack() as stack:
        who: PlayerSpec | ServedGame
        if is_url(player):
            who = ServedGame(DecisionServer(str(player), game), timed=True)
            results = play_server(who, seeds, sampling)
        else:
            game, who = find_player(game, player)
            results = stack.enter_context(Workers.of(workers, scheduler)).play(game, who, seeds, sampling=sampling)
        bar = stack.enter_context(progress_bar("evaluate", len(seeds), unit="game"))
        lines = recording and stack.enter_context(stack.enter_context(staged(recording)).open("w", encoding="utf-8"))
        for seed, played in zip(seeds, results, strict=True):
            if len(played.notes) >= sampling.most:
                limit = f"the limit of {sampling.most:,} recorded decisions a game"
                raise PolicyError(f"seed {seed}: that is past {limit}; cap the game's length, or leave out --record")
            games.append({"seed": seed, **dict(zip(game.totals, map(_total, played.totals.tolist()), strict=True))})
            if lines:
                lines.writelines(json.dumps(line) + "\n" for line in _recorded(game, who, seed, played))
            bar.update()

    columns = {name: [each[name] for each in games if each[name] is not None] for name in game.totals}
    report: dict[str, Any] = {
        "game": game.name,
        "settings": game.settings,
        "games": games,
        "mean": {name: fmean(values) if values else None for name, values in columns.items()},
        "ci95": {name: interval(values) for name, values in columns.items()},
    }
    if isinstance(who, ServedGame) and who.answers:
        p50, p95 = np.percentile([answer.milliseconds for answer in who.answers], [50, 95]).tolist()
        report["latency_ms"] = {"p50": p50, "p95": p95}
    return report


def describe(report: Mapping[str, Any]) -> str:
    rows = [list(each.values()) for each in report["games"]]
    rows.append(["mean", *report["mean"].values()])
    if len(report["games"]) > 1:
        rows += [
            [name, *(ends[end] for ends in report["ci95"].values())] for end, name in enumerate(("95% low", "95% high"))
        ]
    text = text_table(["seed", *report["mean"]], rows)
    if latency := report.get("latency_ms"):
        text += f"\nlatency: p50 {figure(latency['p50'])} ms, p95 {figure(latency['p95'])} ms"
    return text
