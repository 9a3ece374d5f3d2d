"""A game that we did not write, from end to end: Chromium's chrome://dino is recorded, learnt and played."""

import os
import shutil
import time
from contextlib import contextmanager, suppress

import pytest
from selenium import webdriver
from selenium.common import WebDriverException

pytest.importorskip("Xlib")
from virtual_screen import VirtualScreen, wait_until

pytestmark = pytest.mark.slow

RECORDED_SECONDS = 70
# The browser runs in real time, so a busy machine can cost the model any one game.
GOOD_GAMES = 2
MOST_GAMES = 8
# Only the script that stands in for the person, and the test's yardstick, read the game. The product gets pictures.
STATE = """
    const runner = Runner.getInstance();
    const next = runner.horizon.obstacles.find((each) => each.xPos + each.width > runner.tRex.xPos);
    const frames = next ? (next.xPos + next.width / 2 - runner.tRex.xPos) / runner.currentSpeed : 1000;
    return {crashed: runner.crashed, distance: runner.distanceRan, frames};
"""
REGION = """
    const box = document.querySelector(".runner-canvas").getBoundingClientRect();
    return [screenX + box.left, screenY + outerHeight - innerHeight + box.top, box.width, box.height].map(Math.round);
"""
FLAGS = (
    *("--window-position=0,0", "--window-size=600,400", "--ozone-platform=x11", "--disable-gpu", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
)


@contextmanager
def dino_page(screen):
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM") or shutil.which("chromium")
    options.add_experimental_option("excludeSwitches", ["enable-automation"])  # its banner would move the page
    for flag in (*FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"), env=screen.environment)
    with webdriver.Chrome(options, service) as page:
        with suppress(WebDriverException):  # the game is an error page
            page.get("chrome://dino")
        wait_until(lambda: page.execute_script("return document.querySelector('.runner-canvas')"))
        screen.focus(max(screen.windows(), key=lambda each: each.get_geometry().width))
        yield page


def restart(screen, page):
    while (state := page.execute_script(STATE))["crashed"] or not state["distance"]:
        screen.tap("space", seconds=0.05)
        time.sleep(0.1)


def demonstrate(screen, page, seconds, farthest):
    """Holds Up while an obstacle is near. Each game is given up after a while, so that several beginnings are shown."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        state = page.execute_script(STATE)
        should_jump = 5 < state["frames"] < 23 and not state["crashed"]
        if should_jump != screen.holds("Up"):
            screen.key("Up", should_jump)
        if state["distance"] > farthest:
            give_up(page)
        if state["crashed"]:
            restart(screen, page)
        time.sleep(0.01)
    screen.key("Up", False)


def give_up(page):
    page.execute_script("Runner.getInstance().crashed || Runner.getInstance().gameOver()")


def distance_run(screen, page, enough=float("inf")):
    """Of a new game."""
    restart(screen, page)
    while not (state := page.execute_script(STATE))["crashed"] and state["distance"] < enough:
        time.sleep(0.2)
    give_up(page)
    return state["distance"]


def test_the_model_runs_three_times_as_far_as_never_jumping(tmp_path):
    from policy_lab.train import train

    with VirtualScreen(640, 480) as screen, dino_page(screen) as page:
        goal = 3 * distance_run(screen, page)
        region = ",".join(map(str, page.execute_script(REGION)))
        takes = tmp_path / "takes"
        recorder = screen.run("record", "--region", region, "--keys", "up", "--countdown", 1, "--out", takes)
        recorder.wait_for("1...")
        demonstrate(screen, page, RECORDED_SECONDS, 2 * goal)
        give_up(page)
        screen.tap("Escape")
        print(recorder.output())

        train(data=takes, out=tmp_path / "model")

        player = screen.run("play", "--model", tmp_path / "model", "--countdown", 0).wait_for("Playing.")
        distances = []
        while sum(each >= goal for each in distances) < GOOD_GAMES and len(distances) < MOST_GAMES:
            distances.append(distance_run(screen, page, goal))
        screen.tap("Escape")
        print(player.output(), f"goal {goal:.0f}, distances", *map(round, distances))
        assert sum(each >= goal for each in distances) == GOOD_GAMES and screen.holds()
