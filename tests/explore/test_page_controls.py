"""Moving through a replay, in real browsers."""

import numpy as np
import pytest
from sample_pages import ORDERS, TETRIS_PIECES
from selenium.webdriver import Keys

from oracle.games import make_game
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def notes(pacman):
    return Arena(make_game("pacman"), pacman, sampling=Sampling(1.0)).play(100).kept.notes


def test_playing_stepping_and_the_keys(visit):
    page = visit("pacman")
    board = page.board()
    page.click("#play")
    page.wait_for("scrub.value > 3")
    page.press(Keys.RIGHT)
    paused = page.time()
    assert page.text("#play") == "Play" and page.board() != board
    page.click("#previous")
    assert page.time() == paused - 1
    page.press("n")
    assert "The search prefers" in page.text(".verdict")
    page.press("+")
    assert page.value("speed.value") == "2"
    page.press("s")
    page.wait_for("document.body.dataset.seed === '101'")
    assert page.time() == 0


def test_space_plays_and_pauses_whatever_was_clicked(visit):
    page = visit("pacman")
    for control in ("#next", "#death", "#scrub", "#legend summary", ".card [type=radio]"):
        page.click(control)
        before = page.time()
        page.press(" ")
        assert page.text("#play") == "Pause", control
        page.press(" ")
        assert page.text("#play") == "Play" and before - 1 <= page.time() < before + 300, control
    assert page.value("legend.open")
    page.click("#play")
    page.press(" ")
    assert page.text("#play") == "Play"


def test_a_death_is_a_moment_of_its_own_with_the_decision_that_led_to_it(visit, notes):
    page = visit("pacman")
    fatal = int(np.flatnonzero(notes["failed"])[0])
    page.seek(int(notes["time"][fatal]))
    assert page.text(".which") == f"decision {fatal + 1:,} of {len(notes):,}"
    before = page.probabilities()
    page.press(Keys.RIGHT)
    at_death = page.value("location.hash"), page.board()
    assert "Lost a life after choosing" in page.text(".status") and "lives 2" in page.text(".counters")
    assert page.probabilities() == before and "led to the death" in page.text(".which")
    page.press(Keys.RIGHT)
    assert page.text(".which").startswith(f"decision {fatal + 2:,} ") and page.board() != at_death[1]
    page.seek(0)
    page.press("d")
    assert page.board() == at_death[1] and page.probabilities() == before
    page.click(".rewind")
    assert "The search prefers" in page.text(".status") and page.time() < notes["time"][fatal]


@pytest.mark.parametrize("name", ["tetris", "racing", "flappy", "snake", "platformer", "doors"])
def test_every_game_shows_its_deaths(visit, name):
    page = visit(name)
    page.press("p", "d")
    chosen = page.value("all('.panel:last-child .facts .chosen')[0].dataset.name")
    outcome = "Lost a life" if name == "doors" else "Died"
    assert page.texts(".status")[1].startswith(f"✕ {outcome} after choosing {chosen}.")
    assert page.texts(".which")[1] == "the decision that led to the death"
    assert ("The game is over" in page.texts(".status")[1]) == (name != "doors")  # which has two lives


def test_a_cut_replay_says_so_and_gives_the_final_score(visit):
    page = visit("tetris")
    page.seek(10**6)
    [final] = evaluate("tetris", "tetris", [100], workers=1, max_pieces=TETRIS_PIECES)["games"]
    cut, over = page.texts(".status")
    assert "is cut here, after 1,500 decisions" in cut and f"lines {final['lines']}, pieces {TETRIS_PIECES}" in cut
    assert "over" not in cut and "The game is over" in over


def test_a_race_shows_its_time_and_each_options_steering_and_pedal(visit):
    page = visit("racing")
    cells = {}
    for time in range(0, 200, 7):
        page.seek(time)
        label = page.boxes(".card:first-child .labels .chosen")[0]
        board = page.boxes(".board")[0]
        column = int((label["x"] + label["width"] / 2 - board["x"]) / board["width"] * 4)
        row = int((board["bottom"] - label["y"] - label["height"] / 2) / (0.09 * board["width"]))
        cells[page.value("all('.facts .chosen')[0].dataset.name")] = (row, column)
    pedals = ["brake", "coast", "throttle"]
    steers = [None, "left", "straight", "right"]
    assert len(cells) > 3 and all(name == f"{pedals[row]}_{steers[column]}" for name, (row, column) in cells.items())
    assert "lap seconds 19.60" in page.text(".counters")
    page.seek(10**6)
    [final] = evaluate("racing", "racing", [100], workers=1)["games"]
    assert f"lap seconds {final['lap_seconds']:.2f}" in page.text(".counters")


def test_the_address_holds_the_seed_the_player_and_the_moment(visit):
    page = visit("pacman")
    page.select("#seed", "101")
    page.wait_for("document.body.dataset.seed === '101'")
    page.click(".card:last-child label")
    page.press("d")

    def state():
        return page.value("[seed.value, all('[type=radio]')[1].checked, all('.status').map((e) => e.textContent)]")

    before = state()
    address = page.value("location.hash")
    assert before[:2] == ["101", True] and "Lost a life" in before[2][1]
    page.reload()
    assert state() == before
    visit("pacman", address=address)
    assert state() == before
    page.value("location.hash = '#seed=7&player=nobody&time=soon'")
    page.wait_for("document.body.dataset.seed === '100'")
    assert page.time() == 0 and not state()[1]


def test_a_table_keeps_its_own_ids(visit):
    page = visit("orders")
    titles = []
    for _ in ORDERS:
        titles.append(page.text(".which"))
        page.press(Keys.RIGHT)
    assert titles == [f"decision {order}" for order in ORDERS]
    page.type_over("#find", "B-17" + Keys.ENTER)
    assert page.text(".which") == "decision B-17"
    page.type_over("#find", "C-1" + Keys.ENTER)
    assert "no decision “C-1”" in page.find("#find").get_property("validationMessage")


def test_buttons_with_nothing_to_do_are_disabled(visit):
    page = visit("racing")

    def disabled():
        return page.value("all('nav :disabled, .undo:disabled').map((e) => e.id || e.className)")

    assert disabled() == ["previous", "death", "seed", "undo"]
    page.press("p")
    assert "death" not in disabled()
    page.click("#death")
    assert disabled() == ["next", "death", "seed", "undo"] and page.has_focus("#play")


def test_the_clock_never_reads_sixty_seconds(visit):
    page = visit("pacman")
    shown = []
    for tick in (1798, 1799, 1800):
        page.seek(tick)
        shown.append(page.text("#clock"))
    assert shown == ["0:59.9", "1:00.0", "1:00.0"]
