import numpy as np
import pytest
from doors import Doors
from helpers import OFFERS, offer_request, random_policy, write_lines
from PIL import Image

from oracle.games import make_game
from oracle.play.arena import Arena, Sampling
from policy_lab.explore import explore

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.mark.parametrize("settings", [{}, {"clock": "lockstep"}, {"latency_ms": 1999, "random_opening": 12}])
def test_a_film_has_every_tick_of_the_game_that_was_played(settings):
    game = make_game("pacman", **settings)
    played = Arena(game, "greedy", sampling=Sampling(1.0)).play(105)
    film, totals = (
        game.film(105, played.kept.notes["choice"].tolist()),
        dict(zip(game.totals, played.totals, strict=True)),
    )
    assert (len(film.sprites), film.counters["pellets"][-1]) == (totals["ticks"] + 1, totals["pellets"])
    assert len(film.markers) == played.kept.notes["count"].sum()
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


def test_names_cannot_break_out_of_the_page(tmp_path):
    request = offer_request(np.random.default_rng(0), 2)
    request["options"][HOSTILE] = request["options"]["o0"]
    log = write_lines(tmp_path / "<b>.jsonl", [{"state": request, "choice": HOSTILE}])
    page = explore([random_policy(OFFERS)], tmp_path / "a.html", data=log).read_text()
    assert "onerror" in page and "<img" not in page and "<b>" not in page


@pytest.fixture
def opened(browser):
    """Opens a page from disk. Any error, dialog or network request fails the test."""
    faults = []

    def open_page(path, **options):
        page = browser.new_page(**options)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        for event in ("pageerror", "dialog"):
            page.on(event, faults.append)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-seed]")
        return page

    yield open_page
    assert not faults


@pytest.fixture(scope="module")
def two_models(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "page.html"
    return explore(["pacman", "pacman-board"], path, game="pacman", score_seeds="100-119")


def shown(page):
    cells = page.locator("article").first.locator("[data-of]").all()
    return {cell.get_attribute("data-of"): float(cell.get_attribute("data-probability")) for cell in cells}


def now(page):
    return int(page.input_value("#scrub"))


@pytest.mark.slow
def test_the_controls_work(opened, two_models, pacman):
    assert two_models.stat().st_size < 5e6
    page, played = opened(two_models), Arena(make_game("pacman"), pacman, sampling=Sampling(1.0)).play(100)
    board = page.locator(".board").first.screenshot()
    page.click("#play")
    page.wait_for_timeout(500)
    page.keyboard.press("ArrowRight")
    assert (paused := now(page)) > 3 and page.text_content("#play") == "Play"
    assert page.locator(".board").first.screenshot() != board
    page.click("#previous")
    assert now(page) == paused - 1
    page.keyboard.press("d")
    assert now(page) == played.kept.notes["time"][played.kept.notes["failed"] > 0][0] - 45
    page.keyboard.press("n")
    assert "prefers" in page.locator(".verdict").first.text_content()
    page.keyboard.press("+")
    assert page.input_value("#speed") == "2"
    page.select_option("#seed", "102")
    page.wait_for_selector("body[data-seed='102']")
    assert now(page) == 0 and page.locator("#results svg").count() == 3 and page.locator("#results table").count() == 2


@pytest.mark.slow
def test_the_page_answers_edits_as_python_does(opened, two_models, pacman):
    page, played = opened(two_models), Arena(make_game("pacman"), pacman, sampling=Sampling(1.0)).play(100)
    for index in (0, 333, 2000):
        page.fill("#scrub", str(played.kept.notes["time"][index]))
        state = list(played.kept.states(pacman.schema))[index]
        assert shown(page) == pytest.approx(pacman.decide(state).probabilities, abs=1e-5)
    choice, before = pacman.decide(state).choice, shown(page)
    field = page.get_by_label(f"ghost of {choice}").first
    field.fill("-1")
    assert "expected 0 or more" in page.locator(".verdict").first.text_content()
    field.fill("0,5")
    state["options"][choice]["ghost"] = 0.5
    assert before != (edited := shown(page)) == pytest.approx(pacman.decide(state).probabilities, abs=1e-5)
    headings = page.locator("article").first.locator("[data-option]")
    headings.first.drag_to(headings.last)
    assert shown(page) == edited and list(shown(page))[-1] == next(iter(edited))


@pytest.mark.slow
def test_it_fits_a_phone_in_the_dark(opened, two_models):
    page = opened(two_models, viewport={"width": 375, "height": 700}, color_scheme="dark")
    assert page.evaluate("[...document.querySelectorAll('html, .wide')].every((e) => e.scrollWidth <= e.clientWidth)")


@pytest.mark.slow
def test_a_game_without_a_drawing_and_a_table_get_the_panels(opened, tmp_path):
    page = opened(explore([random_policy(Doors.schema), "first"], tmp_path / "a.html", game=Doors(), workers=1))
    assert page.locator(".board").first.is_hidden() and list(shown(page)) == ["a", "b", "c"]

    policy, request = random_policy(OFFERS), offer_request(np.random.default_rng(0), 2)
    request["options"][HOSTILE] = {"price": 7, "colour": "red"}
    log = write_lines(tmp_path / "log.jsonl", [{"state": request, "choice": HOSTILE}] * 2)
    page = opened(explore([policy], tmp_path / "b.html", data=log))
    page.click("#next")
    assert shown(page) == pytest.approx(policy.decide(request).probabilities, abs=1e-5)
    assert "decision 2 of 2" in page.text_content(".counters") and not page.locator("img").count()


@pytest.mark.slow
@pytest.mark.parametrize(("game", "settings"), [("flappy", {"max_pipes": 3}), ("racing", {}), ("tetris", {})])
def test_every_game_is_drawn(opened, tmp_path, game, settings):
    options = {"game": game, "seeds": "100", "score_seeds": "100-101", "workers": 1, **settings}
    page = opened(explore([game], tmp_path / "a.html", **options))
    before = page.locator("canvas").first.screenshot()
    for _ in range(30):
        page.keyboard.press("ArrowRight")
    assert page.locator("canvas").first.screenshot() != before
    assert Image.open(explore([game, "rule"], tmp_path / "a.gif", clip="0-1", **options)).n_frames > 2
