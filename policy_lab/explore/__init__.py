"""Write a page that replays players side by side and shows why they choose, or a GIF of them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oracle import seeds as seed_ranges
from oracle.contract import Game
from oracle.games import GameLike, make_game
from oracle.parallel.workers import Workers
from oracle.seeds import parse_seeds
from policy_lab.evaluate import evaluate
from policy_lab.explore.page import build_page
from policy_lab.explore.replays import Subject, data_subject, most_shown, play_subject, player_names
from policy_lab.outputs import PathLike, figure, output_path
from policy_lab.report.charts import score_plot
from structured_policy import Policy, PolicyError, as_policy, shown, staged

MAX_PLAYERS = 6
MAX_CLIP_SECONDS = 120
MOST_TABLE_ROWS = 50_000

Players = Sequence[PathLike | Policy]


def _game_page(game: Game, subjects: list[Subject], seeds: list[int], score_seeds: list[int], workers: Workers) -> str:
    players = {subject.name: subject.who for subject in subjects}
    baselines = ["random", *game.rule_names[-1:]] if not set(game.rule_names) & players.keys() else ["random"]
    total, played = game.totals[0], {}
    for name, who in (players | {name: name for name in baselines}).items():
        # The search is too slow for hundreds of games.
        report = evaluate(game, who, seeds if who == "oracle" else score_seeds, workers=workers)
        sees_more = isinstance(who, Policy) and game.for_model(who.schema).settings != game.settings
        played[f"{name}, not comparable" if sees_more else name] = [each[total] for each in report["games"]]
    changed = ", ".join(f"{name} {Path(figure(value)).name}" for name, value in game.chosen_settings.items())
    cut = any(len(replay.choices) >= most_shown(game) for subject in subjects for replay in subject.replays)
    about = {
        "summary": f"Each player meets the same seed. Settings: {changed or 'the defaults'}."
        + " A long game is shown only in part." * cut,
        "seeds": seeds,
        "teacher": "search",
        "scores": score_plot(total, played, {} if changed else game.published),
    }
    return build_page(f"{' beside '.join(players)}, playing {game.name}", subjects, about)


def _data_page(data: PathLike, players: Players) -> str:
    from policy_lab.score import labelled_decisions

    subjects = []
    for name, player in zip(player_names(players), players, strict=True):
        policy = as_policy(player)
        decisions = labelled_decisions(data, policy)
        shown_part = decisions.take(np.flatnonzero(decisions.starts < MOST_TABLE_ROWS))
        subjects.append(data_subject(name, policy, shown_part))
    summary = f"{len(shown_part):,} of {len(decisions):,} decisions. This page holds their facts and labels."
    return build_page(Path(data).name, subjects, {"summary": summary, "seeds": [], "teacher": "label", "scores": None})


def _clip(subjects: list[Subject], clip: str) -> bytes:
    from policy_lab.explore.clip import to_gif

    span = re.fullmatch(r"(\d+\.?\d*)-(\d+\.?\d*)", clip.replace(" ", ""))
    if not span or not 0 < float(span[2]) - float(span[1]) <= MAX_CLIP_SECONDS:
        raise PolicyError(f"--clip: expected seconds like 10-25, at most {MAX_CLIP_SECONDS} apart; got {shown(clip)}")
    films = {subject.name: film for subject in subjects if (film := subject.replays[0].film)}
    if not films:
        raise PolicyError("this game has no drawing, so it has no GIF; name an .html file")
    return to_gif(films, float(span[1]), float(span[2]))


def explore(
    players: Players,
    out: PathLike,
    *,
    game: GameLike | None = None,
    data: PathLike | None = None,
    seeds: str | Iterable[int] = "100-102",
    score_seeds: str | Iterable[int] = seed_ranges.EVALUATION,
    clip: str = "0-12",
    force: bool = False,
    workers: int | None = None,
    **settings: Any,
) -> Path:
    """The file's ending picks the format. With `data` in place of a `game`, the players are models."""
    path, players = output_path(out, force), [players] if isinstance(players, str) else players
    as_gif = path.suffix.lower() == ".gif"
    if path.suffix.lower() not in (".html", ".gif") or (as_gif and game is None):
        raise PolicyError(f"{out}: the name must end in .html or, for a game, in .gif")
    if (game is None) == (data is None) or not 0 < len(players) <= MAX_PLAYERS:
        raise PolicyError(f"name either --game G or --data PATH, and 1 to {MAX_PLAYERS} players")
    if game is None:
        content = _data_page(str(data), players).encode()
    else:
        game, seeds, score_seeds = make_game(game, **settings), parse_seeds(seeds), parse_seeds(score_seeds)
        with Workers(workers) as pool:
            named, shown_seeds = zip(player_names(players), players, strict=True), seeds[:1] if as_gif else seeds
            subjects = [play_subject(game, *each, shown_seeds, pool, labelled=not as_gif) for each in named]
            content = _clip(subjects, clip) if as_gif else _game_page(game, subjects, seeds, score_seeds, pool).encode()
    with staged(path) as draft:
        draft.write_bytes(content)
    return path
