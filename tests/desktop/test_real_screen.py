"""`record` and `play` with a real X server, real key presses and real signals."""

import json
import os
import signal
import time

import numpy as np
import pytest
from catching import CELL, Catch
from take_files import read_take

from policy_lab.record import record

pytest.importorskip("Xlib")
from virtual_screen import VirtualScreen, wait_until

pytestmark = pytest.mark.slow

NOISE = np.random.default_rng(0).integers(0, 256, (41, 51, 3), np.uint8)
AT_ONCE = ("--countdown", 0.2, "--json")


@pytest.fixture
def screen():
    with VirtualScreen() as screen:
        yield screen


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from policy_lab.train import train

    folder = tmp_path_factory.mktemp("catch")
    record(folder / "takes", game=Catch, player="rule", seeds="1000-1004", balls=40, noise=0.1)
    train(data=folder / "takes", out=folder / "model")
    return folder / "model"


def scene(ball, zoom=1):
    """The paddle is in column 3."""
    game = Catch()
    game.start(0)
    game.ball = ball
    game.row = 3
    return game.render().repeat(zoom, 0).repeat(zoom, 1)


def start_recording(screen, out, keys):
    window = screen.new_window(30, 40, NOISE)
    screen.focus(window)
    return screen.run("record", "--region", "30,40,51,41", "--keys", keys, "--out", out, *AT_ONCE).wait_for(
        "Recording."
    )


def start_playing(screen, *command, zoom=1):
    """Returns once the model holds Left."""
    picture = scene(0, zoom)
    window = screen.new_window(100, 50, picture)
    screen.focus(window)
    running = screen.run(*command, "--region", f"100,50,{picture.shape[1]},{picture.shape[0]}", *AT_ONCE)
    running.wait_for("Playing.")
    wait_until(lambda: screen.holds("Left"), 10)
    return running, window


def finish(screen, running):
    screen.tap("Escape")
    return json.loads(running.output())


def test_a_take_holds_the_region_and_the_named_keys_and_no_trace_of_others(screen, tmp_path):
    running = start_recording(screen, tmp_path, "Up, a, 1")
    screen.tap("Up", *"secretq", "Return", "space", "F5", "Down", "7")
    screen.tap("a", seconds=1)  # long enough to repeat
    screen.key("1", True)
    screen.key("Shift_L", True)
    screen.key("1", False)  # which is now heard as "!"
    screen.tap("a")
    screen.key("Shift_L", False)
    time.sleep(0.5)  # keys of the frame in which the keyboard leaves the game are dropped too
    elsewhere = screen.new_window(500, 500, NOISE)
    screen.focus(elsewhere)
    running.wait_for("Another window")
    screen.tap(*"banana1")
    time.sleep(0.2)
    report = finish(screen, running)

    take = read_take(tmp_path / "take-001")
    assert [row[1:] for row in take.rows] == [(key, pressed) for key in ("up", "a", "1", "a") for pressed in (1, 0)]
    assert take.rows[3][0] - take.rows[2][0] > 0.8
    assert all(np.array_equal(frame, NOISE) for frame in take.frames)
    assert report["presses"] == {"1": 1, "a": 2, "up": 1} and report["frames"] == len(take.frames)
    assert report["frames"] + report["dropped_frames"] == pytest.approx(30 * take.times[-1] + 1, abs=4)
    assert take.info["keys"] == ["1", "a", "up"] and take.info["unlabelled"][-1][1] > take.times[-1]
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["keys.csv", "take-001", "take.json", "video.mkv"]
    said = (running.err + json.dumps(take.info) + json.dumps(report)).replace(str(tmp_path), "").lower()
    assert not any(word in said for word in ("secret", "enter", "return", "space", "f5", "down", "shift", "banana"))


def test_a_kill_loses_a_second_at_most_and_a_suspension_counts_as_dropped_frames(screen, tmp_path):
    running = start_recording(screen, tmp_path, "up")
    time.sleep(0.3)
    running.process.send_signal(signal.SIGSTOP)
    time.sleep(0.5)
    running.process.send_signal(signal.SIGCONT)
    time.sleep(0.7)
    screen.paint(screen.windows()[0], ~NOISE)
    screen.key("Up", True)
    time.sleep(1)
    running.process.kill()
    running.process.wait()
    take = read_take(tmp_path / "take-001")
    assert np.array_equal(take.frames[-1], ~NOISE) and [row[1:] for row in take.rows] == [("up", 1)]
    assert not take.info["complete"] and take.info["dropped_frames"] >= 13


def test_the_region_is_dragged_out_once_for_a_recording(screen, tmp_path):
    screen.new_window(30, 40, NOISE)
    running = screen.run("record", "--keys", "up", "--minutes", 0.005, "--out", tmp_path, *AT_ONCE)
    wait_until(lambda: any(each.get_geometry().width == 1024 for each in screen.windows()))
    time.sleep(0.3)
    screen.drag((81, 81), (30, 40))
    assert json.loads(running.output())["region"] == [30, 40, 51, 41]
    screen.run("record", "--minutes", 0.005, "--out", tmp_path, *AT_ONCE).output()
    for name in ("take-001", "take-002"):
        assert np.array_equal(read_take(tmp_path / name).frames[0], NOISE)


def test_play_follows_the_game_and_pauses_when_it_is_gone(screen, model):
    running, window = start_playing(screen, "play", "--model", model, zoom=2)
    for picture, keys in [(scene(6, 2), ["Right"]), (scene(6, 2) * 0 + 255, []), (scene(0, 2), ["Left"])]:
        screen.paint(window, picture)
        wait_until(lambda: screen.holds(*keys), 10)  # noqa: B023
    screen.focus(screen.new_window(600, 600, NOISE))
    running.wait_for("another window has the keyboard")
    assert screen.holds()
    screen.focus(window)
    wait_until(lambda: screen.holds("Left"), 10)
    report = finish(screen, running)
    assert screen.holds() and report["paused_seconds"] > 0 and report["key_changes"] >= 4
    assert 0 < report["grab_to_key_ms"]["p50"] <= report["grab_to_key_ms"]["p95"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_every_key_is_released_however_play_ends(screen, model, name):
    running, _ = start_playing(screen, "play", "--model", model)
    if name == "SIGKILL":
        os.killpg(running.process.pid, signal.SIGSTOP)
        wait_until(screen.holds, 10)
        os.killpg(running.process.pid, signal.SIGCONT)
        wait_until(lambda: screen.holds("Left"), 10)
    os.killpg(running.process.pid, getattr(signal, name))
    wait_until(screen.holds, 10)
    assert name == "SIGKILL" or json.loads(running.output())["decisions"]


def test_a_display_that_goes_away_is_an_error_and_the_take_is_kept(screen, tmp_path):
    running = start_recording(screen, tmp_path, "up")
    time.sleep(0.5)
    screen.server.terminate()
    assert running.process.wait(30) == 2 and read_take(tmp_path / "take-001").info["complete"]


def test_a_take_from_a_model_says_when_the_person_took_over(screen, model, tmp_path):
    running, window = start_playing(screen, "record", "--from", model, "--out", tmp_path)
    time.sleep(1)  # the model's key repeats, which is not the person
    screen.key("Right", True)
    wait_until(lambda: screen.holds("Right"), 10)
    screen.key("Right", False)
    wait_until(lambda: screen.holds("Left"), 10)
    for ball, key in [(6, "Right"), (0, "Left")]:
        screen.paint(window, scene(ball))
        wait_until(lambda: screen.holds(key), 10)  # noqa: B023
    screen.key("Shift_L", True)
    wait_until(lambda: screen.holds("Shift_L"), 10)
    screen.key("Shift_L", False)
    wait_until(lambda: screen.holds("Left"), 10)
    finish(screen, running)

    take = read_take(tmp_path / "take-001")
    labels = [
        {keys for at, keys in zip(take.times, take.labels(), strict=False) if start <= at < end}
        for start, end in take.info["person"]
    ]
    assert labels in ([{"right", "none"}, {"none"}], [{"none"}, {"none"}])  # a tap may fall between two frames
    assert take.info["person"][0][0] > 0.8 and {key for _, key, _ in take.rows} == {"left", "right"}


def test_a_person_plays_their_own_game_in_a_window(screen, tmp_path):
    running = screen.run("record", "--game", "catching:Catch", "--balls", 6, "--seeds", 1, "--out", tmp_path, "--json")
    wait_until(screen.windows)
    time.sleep(0.5)
    screen.tap("x")
    screen.tap("Left", seconds=1.2)
    screen.tap("Right", seconds=0)
    [game] = json.loads(running.output())["games"]
    take = read_take(tmp_path / "take-001")
    assert game["finished"] and take.info["player"] is None
    assert [row[1:] for row in take.rows] == [("left", 1), ("left", 0), ("right", 1), ("right", 0)]
    assert (take.frames[-1][-1, CELL] == 240).all()  # at the left wall, and then one step back


def test_a_person_s_platformer_keys_are_replayed_and_counted(screen, tmp_path):
    (tmp_path / "level.txt").write_text(".@" + "." * 18 + "F.\n" + "#" * 22)
    level = ("--level", tmp_path / "level.txt", "--seeds", 1)
    running = screen.run("record", "--game", "platformer", *level, "--out", tmp_path / "takes", "--json")
    wait_until(screen.windows)
    time.sleep(1)
    screen.key("Right", True)
    time.sleep(0.5)
    screen.key("Shift_L", True)
    screen.tap("space", seconds=0.3)
    [game] = json.loads(running.output())["games"]
    take = read_take(tmp_path / "takes/take-001")
    assert game["totals"]["cleared"] and {"right", "right+shift", "right+shift+space"} <= set(take.labels())
    marked = [any(start <= at < end for start, end in take.info["unlabelled"]) for at in take.times[:-1]]
    assert sum(marked) == game["unlabelled"] <= 4 and len(marked) == game["decisions"]


def test_a_player_is_watched_until_esc(screen):
    running = screen.run("play", "--game", "tetris", "--player", "tetris", "--json")
    wait_until(screen.windows)
    time.sleep(1.5)
    [game] = finish(screen, running)["games"]
    assert game["totals"]["lines"] > 0 and not game["finished"]
