import json

import numpy as np
import pytest
from helpers import OFFERS, example, offer_request, random_policy, write_lines
from PIL import Image
from sample_pages import HOSTILE

from oracle.games import make_game
from oracle.play.arena import Arena, Sampling
from policy_lab.explore import explore


@pytest.mark.parametrize("settings", [{}, {"clock": "lockstep"}, {"latency_ms": 1999, "random_opening": 12}])
def test_a_film_has_every_tick_of_the_game_that_was_played(settings):
    game = make_game("pacman", **settings)
    played = Arena(game, "greedy", sampling=Sampling(1.0)).play(105)
    film = game.film(105, played.kept.notes["choice"].tolist())
    totals = dict(zip(game.totals, played.totals, strict=True))
    assert len(film.sprites) == totals["ticks"] + 1 and film.counters["pellets"][-1] == totals["pellets"]
    assert len(film.markers) == played.kept.notes["count"].sum()
    assert len(film.deaths) == totals["deaths"]
    moves = np.abs(np.diff(film.sprites[:, -1, :2], axis=0)).sum(axis=1)
    assert (moves > 0.4).sum() <= 8  # lives, levels and the tunnel
    if "random_opening" not in settings:
        for time, shared in zip(played.kept.notes["time"][::50], played.kept.shared[::50], strict=True):
            assert sum(item.first <= time <= item.last for item in film.items) == shared[1]


def test_a_gif_shows_the_players_side_by_side(cli, tmp_path):
    arguments = ("explore", "--game", "pacman", "--player", "pacman", "--player", "greedy", "--out", tmp_path / "a.gif")
    assert "over after" in cli(*arguments, "--clip", "400-401").refusal()
    assert cli(*arguments, "--clip", "3-4").status == 0
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 15 and gif.width > 1.5 * gif.height
    assert "already exists" in cli(*arguments).refusal()


def test_recorded_play_of_a_built_in_game_keeps_the_meanings_of_its_facts(tmp_path):
    log = write_lines(tmp_path / "play.jsonl", [{**example(), "choice": "back"}])
    page = explore(["pacman"], tmp_path / "a.html", data=log).read_text(encoding="utf-8")
    assert json.dumps(make_game("pacman").fact_notes["food"]) in page


def test_names_cannot_break_out_of_the_page(tmp_path):
    request = offer_request(np.random.default_rng(0), 2)
    request["options"][HOSTILE] = request["options"]["o0"]
    log = write_lines(tmp_path / "<u>.jsonl", [{"state": request, "choice": HOSTILE}])
    page = explore([random_policy(OFFERS)], tmp_path / "a.html", data=log).read_text()
    assert "onerror" in page and "<img" not in page and "<u>" not in page


@pytest.mark.parametrize(("game", "settings"), [("flappy", {"max_pipes": 3}), ("racing", {}), ("tetris", {})])
def test_every_game_has_a_gif(tmp_path, game, settings):
    path = explore([game, "rule"], tmp_path / "a.gif", game=game, clip="0-1", workers=1, **settings)
    with Image.open(path) as gif:
        assert gif.n_frames > 2
