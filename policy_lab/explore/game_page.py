"""The page for a game: players side by side on the same seeds, judged by the search."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oracle.contract import Game
from oracle.errors import GameError
from oracle.film import Film
from oracle.parallel.workers import Workers
from oracle.sight.playing import OnScreen
from policy_lab.evaluate import evaluate
from policy_lab.explore.page import build_page
from policy_lab.explore.pictures import MAX_PAGE_BYTES
from policy_lab.explore.progress import Games, check_declared_totals, progress_figures
from policy_lab.explore.replay_data import game_data, own_rate
from policy_lab.explore.replays import Replay, ReplayedPlayer, with_final_totals
from policy_lab.explore.results import Figure, agreement_figure, learning_figures, score_figure
from policy_lab.explore.rich_pictures import stored_pictures
from policy_lab.explore.sightings import Sightings, labelled_views
from policy_lab.export import web_model
from policy_lab.outputs import figure, say
from structured_policy import Policy

_ROLES = {"oracle": "the search", "random": "picks at random", "first": "picks the first option"}
_SIGHT_LEGEND = (
    "A model that plays from the screen is given only what sight finds in each picture. The white box is the player."
    " Each other box is an object, with its number in the table of objects and its kind, which sets its colour."
    " A line shows where a thing will be in three decisions if it keeps its velocity."
    " A death is marked when the game counts it, which may be a while after the hit."
)


class _Drawn(NamedTuple):
    """One replay's board."""

    film: Film | None
    pictures: dict[str, Any] | None


def _look_ahead(game: Game, replay: Replay, drawn: _Drawn) -> str:
    """The search's horizon, which is in the game's own units of time."""
    if drawn.film and drawn.film.glides:
        return f"{game.horizon / drawn.film.frames_per_second:.3g} seconds"
    units_a_decision = float(np.median(np.diff(replay.times))) if len(replay.times) > 1 else 1
    if units_a_decision > 1 and drawn.pictures:
        return f"{game.horizon / units_a_decision / game.pictures_per_second:.3g} seconds"
    return f"{game.horizon / max(units_a_decision, 1):,.0f} decisions"


def _judge(game: Game, look_ahead: str) -> dict[str, str]:
    """How the page speaks of the search."""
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
    if not any(each.replays[0].labelled for each in players):
        sentences.append("This game cannot be copied, so no search judges the choices.")
    if any(replay.cut for each in players for replay in each.replays):
        sentences.append("A long game is shown only from its start.")
    return " ".join(sentences)


def _pictures(game: Game, seed: int, choices: Sequence[int], most_bytes: int) -> dict[str, Any] | None:
    if isinstance(game, OnScreen):
        sightings = Sightings(game.sight.kinds, numbered=True)
        return sightings.stored(game.views(seed, choices), len(choices) + 1, most_bytes)
    if game.label_kinds:
        sightings = Sightings(game.label_kinds, numbered=False)
        return sightings.stored(labelled_views(game, seed, choices), len(choices) + 1, most_bytes)
    try:
        pictures = game.pictures(seed, choices)
    except GameError as error:  # it lacks a package to draw with, and the rest of the page needs none
        say(f"Seed {seed} is shown without pictures. {error}")
        return None
    return None if pictures is None else stored_pictures(pictures, len(choices) + 1, most_bytes)


def _draw(game: Game, seed: int, replay: Replay, picture_bytes: int) -> _Drawn:
    choices = replay.choices.tolist()
    film = game.film(seed, choices)
    return _Drawn(film, None if film else _pictures(game, seed, choices, picture_bytes))


def _player_data(game: Game, player: ReplayedPlayer, boards: Sequence[_Drawn], rate: float) -> dict[str, Any]:
    pairs = zip(player.replays, boards, strict=True)
    replays = [game_data(replay, *drawn, game.pictures_per_second, rate) for replay, drawn in pairs]
    model = web_model(player.player) if isinstance(player.player, Policy) else None
    return {
        "name": player.name,
        "role": _role(player.player),
        "model": model,
        "factNotes": list(game.fact_notes.items()),
        "replays": replays,
    }


def _drawing(game: Game, drawn: _Drawn) -> str:
    if game.sees_screen:
        return _SIGHT_LEGEND
    if drawn.film:
        return drawn.film.legend
    if game.label_kinds:
        return "The game drew these pictures itself, one before each decision. The boxes name the things that matter."
    return "The game drew these pictures itself, one before each decision." if drawn.pictures else ""


def game_page(
    game: Game, players: Sequence[ReplayedPlayer], seeds: Sequence[int], score_seeds: Sequence[int], workers: Workers
) -> str:
    check_declared_totals(game)
    players = [with_final_totals(each, seeds, workers) for each in players]
    picture_bytes = MAX_PAGE_BYTES // (len(players) * len(seeds))
    games = [each.game or game for each in players]
    boards = [
        [_draw(own, seed, replay, picture_bytes) for seed, replay in zip(seeds, each.replays, strict=True)]
        for own, each in zip(games, players, strict=True)
    ]
    first_boards = [each[0] for each in boards]
    # All players follow one clock. A film's frames set its pace, and pictures are fitted to that.
    pacer = next((number for number, drawn in enumerate(first_boards) if drawn.film), 0)
    rate = own_rate(*first_boards[pacer], games[pacer].pictures_per_second)
    judged = [each for each in players if each.replays[0].labelled]
    look_ahead = _look_ahead(games[pacer], players[pacer].replays[0], first_boards[pacer])
    played = _whole_games(game, players, score_seeds, workers)
    data = {
        "isTable": False,
        "summary": _summary(game, players),
        "drawing": " ".join(dict.fromkeys(map(_drawing, games, first_boards))).strip(),
        "seeds": list(map(str, seeds)),
        "judge": _judge(game, look_ahead) if judged else None,
        "task": "" if game.instructions == Game.instructions else game.instructions,
        "optionNotes": list(game.option_notes.items()),
        "players": [_player_data(*each, rate) for each in zip(games, players, boards, strict=True)],
        "figures": [
            _score_figure(game, played),
            *learning_figures(players),
            *(agreement_figure(each, "search") for each in judged),
            *progress_figures(game, players, seeds, played),
        ],
    }
    return build_page(f"{game.name}, played by {', '.join(each.name for each in players)}", data)
