"""The figures of phases, causes and rewards, which any game can declare, and pictures in which everything moves."""

import base64
import io
import re
from importlib import import_module
from typing import ClassVar

import numpy as np
import pytest
from PIL import Image

from oracle import GameError, PlainGame, declare
from oracle.parallel.workers import Workers
from policy_lab.explore import explore
from policy_lab.explore.progress import progress_figures
from policy_lab.explore.replays import replay_game
from policy_lab.explore.rich_pictures import stored_pictures


def haze(number):
    coarse = np.random.default_rng(number).integers(0, 256, (4, 6, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((192, 128), Image.Resampling.BICUBIC))


class Tower(PlainGame):
    """Four steps a floor. On the first floor one can only climb, and on the second only rest until the last step."""

    name = "tower"
    schema = declare(["climb", "rest"], shared={"step": (0, 8)})
    totals = ("steps", "floor", "falls")
    horizon = 2
    phase_total = "floor"
    failure_totals: ClassVar = {"<a> fall": "falls"}

    def start(self, seed):
        self.step = 0

    def question(self):
        return {"step": self.step, "options": {"rest" if 4 <= self.step < 7 else "climb": {}}}

    def play(self, option):
        self.step += 1
        return 2.0, self.step == 8

    def report(self):
        return {"steps": self.step, "floor": 1 + (self.step >= 4), "falls": 0}

    def render(self):
        return haze(self.step)


def words(figure):
    return re.findall(r">([^<>]+)</text>", figure["svg"])


def test_the_figures_count_phases_causes_options_and_rewards():
    game = Tower()
    with Workers(1) as workers:
        player = replay_game(game, "first", "first", [1], workers, labelled=False)
    games = [{"floor": floor, "falls": falls} for floor, falls in ((1, 0), (1, 1), (2, 0), (3, 4))]
    phases, causes, options, reward = progress_figures(game, [player], [1], {"first": games})
    assert words(phases) == ["first, 4 games", "phase 1", "100%", "phase 2", "50%", "phase 3", "25%"]
    assert words(causes) == ["first, 4 games", "&lt;a&gt; fall", "1.25"]
    assert words(options) == [
        *("phase 1, 4 decisions", "climb", "100%", "rest", "0%"),
        *("phase 2, 4 decisions", "climb", "25%", "rest", "75%"),
    ]
    assert words(reward)[:5] == ["reward so far", "0", "5", "10", "15"] and "seed 1" in words(reward)


def test_a_total_that_does_not_exist_is_refused(tmp_path):
    class Misspelt(Tower):
        phase_total = "flor"

    with pytest.raises(GameError, match=r"'flor', not a total.*floor"):
        explore(["first"], tmp_path / "a.html", game=Misspelt(), workers=1)


def test_pictures_are_lossy_only_where_exact_ones_would_not_fit():
    pictures = [haze(number) for number in range(40)]
    assert "tiles" in stored_pictures(pictures, 40, 10**7)
    stored = stored_pictures(pictures, 40, 100_000)
    assert stored["count"] == 40 and sum(map(len, stored["images"])) < 200_000 * 4 / 3
    for text, picture in zip(stored["images"], pictures, strict=True):
        assert np.abs(np.asarray(Image.open(io.BytesIO(base64.b64decode(text))), int) - picture).mean() < 4
    assert 1 < stored_pictures(pictures, 40, 5_000)["count"] < 40


@pytest.mark.slow
def test_the_board_shows_lossy_pictures(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(import_module("policy_lab.explore.game_page"), "MAX_PAGE_BYTES", 50_000)
    path = explore(["first"], tmp_path / "a.html", game=Tower(), seeds="100", score_seeds="100", workers=1)
    assert '"images"' in path.read_text()
    tab.open(path)
    for time in (0, 5, 2):
        tab.seek(time)
        tab.wait_for(f"document.querySelector('.board canvas').board.drawnFrame === {time}")
        shown = Image.open(io.BytesIO(base64.b64decode(tab.board().partition(",")[2]))).convert("RGB")
        assert np.abs(np.asarray(shown, int) - haze(time)).mean() < 4
    assert "How far the games got" in tab.texts("figure h3") and not tab.value("faults")
