"""Figures of how the games went: the reward over time and, where a game declares them, its phases and its failures."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from oracle.contract import Game
from oracle.errors import GameError, exit_as_error
from oracle.play.arena import Arena
from oracle.play.question import ask, new_question
from policy_lab.explore.replays import Replay, ReplayedPlayer
from policy_lab.explore.results import Figure
from policy_lab.report.progress_charts import Curve, grouped_bars, running_totals
from structured_policy import fold, shown, suggest

Games = Sequence[Mapping[str, Any]]  # each one's totals

_MOST_CURVES = 3
_MOST_PHASES = 12
_MOST_OPTIONS = 8  # the commonest are shown


def check_declared_totals(game: Game) -> None:
    for total in filter(None, (game.phase_total, *game.failure_totals.values())):
        if total not in game.totals:
            where = "phase_total or failure_totals"
            raise GameError(f"{game.name}: {where} names {shown(total)}, not a total; {suggest(total, game.totals)}")


def _heading(name: str, count: int, unit: str) -> str:
    return f"{name[:28]}, {count:,} {unit}{'s' * (count != 1)}"


def _phases_figure(total: str, played: Mapping[str, Games]) -> Figure:
    reached = {name: [each.get(total) or 0 for each in games] for name, games in played.items()}
    phases = range(1, min(int(max(map(max, reached.values()))), _MOST_PHASES) + 1)
    groups = {
        _heading(name, len(lasts), "game"): {f"phase {n}": fmean(last >= n for last in lasts) for n in phases}
        for name, lasts in reached.items()
    }
    title = "How far the games got"
    caption = "Each bar is the share of a player's games that reached that phase, whether or not they ended there."
    return {"title": title, "caption": caption, "svg": grouped_bars(title, groups, ".0%")}


def _causes_figure(totals: Mapping[str, str], played: Mapping[str, Games]) -> Figure:
    groups = {
        _heading(name, len(games), "game"): {
            cause: fmean(each.get(total) or 0 for each in games) for cause, total in totals.items()
        }
        for name, games in played.items()
    }
    title = "What the players were hit by"
    caption = "Each bar is how often that cause cost a player a life, as a mean over that player's whole games."
    return {"title": title, "caption": caption, "svg": grouped_bars(title, groups, ".2f")}


def _phase_of_each_decision(game: Game, seed: int, replay: Replay) -> list[int]:
    """The choices are played again without sight, which has no part in the totals."""
    game = getattr(game, "game", game) if game.sees_screen else game
    column = game.totals.index(game.phase_total)
    arena = Arena(game, "first")
    question = new_question(game)
    phases = []
    with exit_as_error(game.name):
        arena.start(seed)
        for choice in replay.choices.tolist():
            ask(arena.world, question)
            phases.append(int(np.nan_to_num(arena.totals()[column])))
            arena.world.play(choice)
    return phases


def _options_figure(game: Game, player: ReplayedPlayer, seeds: Sequence[int]) -> Figure:
    by_phase: dict[int, Counter[str]] = defaultdict(Counter)
    for seed, replay in zip(seeds, player.replays, strict=True):
        decisions = replay.decisions
        chosen = decisions.options[decisions.starts + replay.choices].tolist()
        for phase, option in zip(_phase_of_each_decision(game, seed, replay), chosen, strict=True):
            by_phase[phase][decisions.option_names[option]] += 1
    names = sorted((name for name, _ in sum(by_phase.values(), Counter()).most_common(_MOST_OPTIONS)), key=fold)
    groups = {
        _heading(f"phase {phase}", counts.total(), "decision"): {name: counts[name] / counts.total() for name in names}
        for phase, counts in sorted(by_phase.items())[:_MOST_PHASES]
    }
    title = f"What {player.name} chose in each phase"
    caption = "Each bar is one option's share of all the decisions of that phase, in the games on this page."
    return {"title": title, "caption": caption, "svg": grouped_bars(title, groups, ".0%")}


def _reward_figure(player: ReplayedPlayer, seeds: Sequence[int]) -> Figure:
    curves = [
        Curve(f"seed {seed}", np.cumsum([0.0, *replay.rewards]), (replay.deaths + 1).tolist())
        for seed, replay in zip(seeds[:_MOST_CURVES], player.replays, strict=False)
    ]
    title = f"The reward of {player.name} over time"
    caption = "Each line adds up the rewards of one of the games on this page. A cross is a lost life."
    return {"title": title, "caption": caption, "svg": running_totals(title, curves)}


def progress_figures(
    game: Game, players: Sequence[ReplayedPlayer], seeds: Sequence[int], played: Mapping[str, Games]
) -> list[Figure]:
    """`played` has each player's whole games, by name."""
    figures = []
    if game.phase_total:
        figures.append(_phases_figure(game.phase_total, played))
    if game.failure_totals:
        figures.append(_causes_figure(game.failure_totals, played))
    for player in players:
        if game.phase_total:
            figures.append(_options_figure(player.game or game, player, seeds))
        figures.append(_reward_figure(player, seeds))
    return figures
