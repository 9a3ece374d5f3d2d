"""The page for a game: players side by side on the same seeds, judged by the search."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from oracle.contract import Game
from oracle.errors import GameError
from oracle.parallel.workers import Workers
from policy_lab.evaluate import evaluate
from policy_lab.explore.page import build_page
from policy_lab.explore.pictures import MAX_PAGE_BYTES
from policy_lab.explore.progress import Games, check_declared_totals, progress_figures
from policy_lab.explore.replay_data import game_data
from policy_lab.explore.replays import ReplayedPlayer, with_final_totals
from policy_lab.explore.results import Figure, agreement_figure, learning_figures, score_figure
from policy_lab.explore.rich_pictures import stored_pictures
from policy_lab.export import web_model
from policy_lab.outputs import figure, say
from structured_policy import Policy

_ROLES = {"oracle": "the search", "random": "picks at random", "first": "picks the first option"}


def _judge(game: Game, replay: Mapping[str, Any]) -> dict[str, str]:
    """How the page speaks of the search."""
    in_real_time = replay["film"] and replay["film"]["glides"]
    look_ahead = f"{game.horizon / replay['rate']:.3g} seconds" if in_real_time else f"{game.horizon} decisions"
    player = "the game's hand-written rule" if game.rule_names else "random moves"
    explanation = (
        f"The search tries each option in a copy of the game, and plays on with {player} for {look_ahead}."
        " An option's value is the game's own reckoning of what that gains, so higher is better."
    )
    hint = f"gain in the next {look_ahead}"
    if game.failure_cost:
        hint += f", less {game.failure_cost:,g} for a death"
        explanation += f" A death on the way takes {game.failure_cost:,g} off."
    explanation += (
        " Its favourite is the option with the highest value, and a disagreement is a choice with a lower one."
        " The search is a second opinion, which a good model can beat."
    )
    return {
        "row": "search's value",
        "hint": hint,
        "axis": "search prefers",
        "agrees": "The search agrees.",
        "prefers": "The search prefers",
        "ties": "The search values all alike.",
        "explanation": explanation,
    }


def _whole_games(
    game: Game, players: Sequence[ReplayedPlayer], score_seeds: Sequence[int], workers: Workers
) -> dict[str, Games]:
    """Those of each player, and then of the baselines."""

    def games_of(player: str | Policy) -> Games:
        return evaluate(game, player, score_seeds, workers=workers)["games"]

    played: dict[str, Games] = {}
    for each in players:
        sees_more = each.game is not None and each.game.settings != game.settings
        name = f"{each.name}, not comparable" if sees_more else each.name
        # The search is too slow for hundreds of games.
        played[name] = [replay.totals for replay in each.replays] if each.player == "oracle" else games_of(each.player)
    has_rule = any(each.player in game.rule_names for each in players)
    for baseline in ["random"] if has_rule else ["random", *game.rule_names[-1:]]:
        if baseline not in played:
            played[baseline] = games_of(baseline)
    return played


def _score_figure(game: Game, played: Mapping[str, Games]) -> Figure:
    total = game.totals[0]
    scores = {name: [each[total] for each in games] for name, games in played.items()}
    return score_figure(total, scores, {} if game.chosen_settings else game.published)


def _role(player: str | Policy) -> str:
    return "trained model" if isinstance(player, Policy) else _ROLES.get(player, "hand-written rule")


def _summary(game: Game, players: Sequence[ReplayedPlayer]) -> str:
    changed = ", ".join(f"{name} {Path(figure(value)).name}" for name, value in game.chosen_settings.items())
    sentences = ["Recorded games, with the reasons for each choice."]
    if len(players) > 1:
        sentences.append("All players meet the same seed.")
    if changed:
        sentences.append(f"Settings: {changed}.")
    if not players[0].replays[0].labelled:
        sentences.append("This game cannot be copied, so no search judges the choices.")
    if any(replay.cut for each in players for replay in each.replays):
        sentences.append("A long game is shown only from its start.")
    return " ".join(sentences)


def _pictures(game: Game, seed: int, choices: Sequence[int], most_bytes: int) -> dict[str, Any] | None:
    try:
        pictures = game.pictures(seed, choices)
    except GameError as error:  # it lacks a package to draw with, and the rest of the page needs none
        say(f"Seed {seed} is shown without pictures. {error}")
        return None
    return None if pictures is None else stored_pictures(pictures, len(choices) + 1, most_bytes)


def _player_data(game: Game, player: ReplayedPlayer, seeds: Sequence[int], picture_bytes: int) -> dict[str, Any]:
    replays = []
    for seed, replay in zip(seeds, player.replays, strict=True):
        choices = replay.choices.tolist()
        film = game.film(seed, choices)
        pictures = None if film else _pictures(game, seed, choices, picture_bytes)
        replays.append(game_data(replay, film, pictures, game.pictures_per_second))
    model = web_model(player.player) if isinstance(player.player, Policy) else None
    return {"name": player.name, "role": _role(player.player), "model": model, "replays": replays}


def _drawing(game: Game, replay: Mapping[str, Any]) -> str:
    if game.sees_screen:
        return (
            "A box is an object that sight found, with its kind. Its line is its velocity. The player's box is white."
        )
    if replay["film"]:
        return str(replay["film"]["legend"])
    return "The game drew these pictures itself, one before each decision." if replay["pictures"] else ""


def game_page(
    game: Game, players: Sequence[ReplayedPlayer], seeds: Sequence[int], score_seeds: Sequence[int], workers: Workers
) -> str:
    check_declared_totals(game)
    players = [with_final_totals(each, seeds, workers) for each in players]
    picture_bytes = MAX_PAGE_BYTES // (len(players) * len(seeds))
    shown = [_player_data(each.game or game, each, seeds, picture_bytes) for each in players]
    first_replay = shown[0]["replays"][0]
    judged = [each for each in players if each.replays[0].labelled]
    played = _whole_games(game, players, score_seeds, workers)
    data = {
        "isTable": False,
        "summary": _summary(game, players),
        "drawing": _drawing(players[0].game or game, first_replay),
        "seeds": list(map(str, seeds)),
        "judge": _judge(game, first_replay) if judged else None,
        "factNotes": list(
            {name: note for each in players for name, note in (each.game or game).fact_notes.items()}.items()
        ),
        "optionNotes": list(game.option_notes.items()),
        "players": shown,
        "figures": [
            _score_figure(game, played),
            *learning_figures(players),
            *(agreement_figure(each, "search") for each in judged),
            *progress_figures(game, players, seeds, played),
        ],
    }
    return build_page(f"{game.name}, played by {', '.join(each.name for each in players)}", data)
