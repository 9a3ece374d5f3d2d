"""Write a page that replays players side by side and shows why they choose, or a GIF of them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from oracle import seeds as seed_ranges
from oracle.check import check_for_search, copy_fault
from oracle.contract import Game
from oracle.games import GameLike, make_game
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena, Sampling
from oracle.seeds import parse_seeds
from policy_lab.explore.clip import Board, FilmBoard, PictureBoard, parse_span, to_gif
from policy_lab.explore.game_page import game_page
from policy_lab.explore.replays import ReplayedPlayer, player_names, replay_game
from policy_lab.explore.table_page import table_page
from policy_lab.outputs import PathLike, new_file, output_path
from structured_policy import Policy, PolicyError, as_policy

MAX_PLAYERS = 6

Player = PathLike | Policy


def _probabilities(game: Game, player: str | Policy, seed: int, most: int) -> list[dict[str, float]]:
    """A model's, for its first decisions. They are shown where the picture is all that it saw."""
    if not (game.sees_screen and isinstance(player, Policy)):
        return []
    kept = Arena(game, player, sampling=Sampling(1.0, most=most)).play(seed).kept
    return [decision.probabilities for decision in player.decide_many(kept.states(game.schema))]


def _board(replayed: ReplayedPlayer, seed: int, seconds: float) -> Board:
    game = replayed.game
    assert game is not None
    choices = replayed.replays[0].choices.tolist()
    if film := game.film(seed, choices):
        return FilmBoard(film)
    if pictures := game.pictures(seed, choices):
        probabilities = _probabilities(game, replayed.player, seed, int(seconds * game.pictures_per_second) + 2)
        return PictureBoard(pictures, len(choices) + 1, game.pictures_per_second, probabilities)
    raise PolicyError("this game has no drawing, so it has no GIF; name an .html file, or give the game a render()")


def _gif(game: Game, players: Mapping[str, Player], seed: int, clip: str, workers: Workers) -> bytes:
    start, end = parse_span(clip)
    boards: dict[str, Board] = {}
    for name, player in players.items():
        boards[name] = _board(replay_game(game, name, player, [seed], workers, labelled=False), seed, end)
    return to_gif(boards, start, end)


def _page(
    game: Game, players: Mapping[str, Player], seeds: Sequence[int], score_seeds: Sequence[int], workers: Workers
) -> bytes:
    searchable = copy_fault(game) is None
    if searchable:
        check_for_search(game)
    replayed = [
        replay_game(game, name, player, seeds, workers, labelled=searchable) for name, player in players.items()
    ]
    return game_page(game, replayed, seeds, score_seeds, workers).encode()


def explore(
    players: Sequence[Player],
    out: PathLike,
    *,
    game: GameLike | None = None,
    data: Any = None,
    seeds: str | Iterable[int] = "100-102",
    score_seeds: str | Iterable[int] | None = None,
    clip: str = "0-12",
    force: bool = False,
    workers: int | None = None,
    **settings: Any,
) -> Path:
    """The file's ending picks the format. With `data` in place of a `game`, the players are models.

    `settings` are the game's, or for `data` the flags that name its columns.
    """
    path = output_path(out, force)
    players = [players] if isinstance(players, (str, Path, Policy)) else players
    as_gif = path.suffix.lower() == ".gif"
    if path.suffix.lower() not in (".html", ".gif") or (as_gif and game is None):
        raise PolicyError(f"{out}: the name must end in .html or, for a game, in .gif")
    if (game is None) == (data is None) or not 0 < len(players) <= MAX_PLAYERS:
        raise PolicyError(f"name either --game G or --data PATH, and 1 to {MAX_PLAYERS} players")
    named = dict(zip(player_names(players), players, strict=True))
    if game is None:
        content = table_page(data, {name: as_policy(player) for name, player in named.items()}, settings).encode()
    else:
        game = make_game(game, **settings)
        seeds = parse_seeds(seeds)
        score_seeds = parse_seeds(
            seed_ranges.EVALUATION[: game.evaluation_games] if score_seeds is None else score_seeds
        )
        with Workers(workers) as pool:
            content = (
                _gif(game, named, seeds[0], clip, pool) if as_gif else _page(game, named, seeds, score_seeds, pool)
            )
    with new_file(out, force) as draft:
        draft.write_bytes(content)
    return path
