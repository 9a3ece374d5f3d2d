"""What `record` and `play` decide before they touch a screen."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from catching import Catch
from hypothesis import given
from hypothesis import strategies as st

from oracle.keys import KEYS
from policy_lab.desktop import access
from policy_lab.desktop.appearance import Appearance, learn_appearance
from policy_lab.desktop.key_names import parse_keys
from policy_lab.desktop.region import parse_region
from policy_lab.desktop.take import TakeInfo
from policy_lab.desktop.takeover import choose_takeover_key
from policy_lab.desktop.writer import TakeWriter
from structured_policy import ModelError, PolicyError

AT_A_SCREEN = ("--keys", "up", "--region", "0,0,64,64")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(access, "sys", SimpleNamespace(platform="linux"))


@pytest.mark.parametrize(
    "typed",
    [
        "up,space,enter",
        " Up, SPACE,  Return,",
        "ArrowUp spacebar enter up",
        "up-arrow,\xa0space,enter",
        "↑,space,enter",
    ],
)
def test_keys_are_read_as_people_type_them(typed):
    assert parse_keys(typed) == ["enter", "space", "up"]


def test_every_key_of_a_game_can_be_named():
    assert parse_keys(KEYS) == sorted(KEYS) and parse_keys(["/", "Page-Up", "-"]) == ["minus", "page_up", "slash"]


@given(
    st.tuples(st.integers(-5000, 5000), st.integers(-5000, 5000), st.integers(16, 2000), st.integers(16, 2000)),
    st.sampled_from(["{},{},{},{}", " {}, {}, {}, {} ", "{} {} {} {}", "({}, {}, {}, {})", "{},{},{}x{}"]),
)
def test_a_region_is_read_as_people_type_it(region, layout):
    assert parse_region(layout.format(*region)) == parse_region(region) == region
    assert parse_region(region[:2], region[2:]) == region


@given(st.text() | st.text("0123456789,- x"))
def test_any_text_is_read_or_refused(text):
    for parse in (parse_region, parse_keys):
        try:
            assert parse(text)
        except PolicyError as error:
            assert str(error).startswith("--")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (AT_A_SCREEN, "there is no display"),
        (("--region", "0,0,64,64"), "--keys up,down,space"),
        (("--keys", "up,spcae"), "did you mean 'space'"),
        (("--keys", "up,Escape"), "Esc ends a take"),
        (("--keys", "up", "--region", "1,2,3"), "left,top,width,height"),
        (("--keys", "up", "--region", "0,0,8,100"), "16×16"),
        ((*AT_A_SCREEN, "--rate", 0), "--rate"),
        ((*AT_A_SCREEN, "--player", "rule"), "--player needs --game"),
        ((*AT_A_SCREEN, "--game", "snake"), "--region is for the real screen"),
        (("--from", "pacman"), "did not learn from a recording"),
        (("--game", "tetris", "--player", "tetris"), "not keys"),
    ],
)
def test_record_refuses_in_one_line_and_leaves_nothing(cli, tmp_path, arguments, words):
    assert words in cli("record", *arguments, "--out", tmp_path / "takes").refusal()
    assert not list(tmp_path.iterdir())


def test_play_needs_a_model_or_a_game(cli):
    assert "--model" in cli("play").refusal()
    assert "no display" in cli("play", "--game", "catching:Catch").refusal()


def test_a_take_unlike_the_recording_is_refused_before_anyone_plays(cli, tmp_path):
    with TakeWriter(tmp_path, TakeInfo(rate=30, keys=["up"], region=(5, 5, 32, 16))) as writer:
        for seconds in (0, 1):
            writer.add_frame(seconds, np.zeros((16, 32, 3), np.uint8))
    assert "32×16 pixels at 30" in cli("record", *AT_A_SCREEN, "--out", tmp_path).refusal()
    assert "no display" in cli("record", "--region", "9,9", "--out", tmp_path).refusal()


def test_wayland_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-test")
    assert "X11" in cli("record", *AT_A_SCREEN, "--out", tmp_path).refusal()


def test_the_missing_permissions_of_macos_are_named(monkeypatch):
    monkeypatch.setattr(access.sys, "platform", "darwin")
    quartz = SimpleNamespace(CGPreflightScreenCaptureAccess=lambda: False, CGPreflightListenEventAccess=lambda: True)
    monkeypatch.setitem(sys.modules, "Quartz", quartz)
    monkeypatch.setitem(sys.modules, "HIServices", SimpleNamespace(AXIsProcessTrusted=lambda: False))
    with pytest.raises(PolicyError, match="for Screen Recording and Accessibility;"):
        access.check_desktop()


def test_a_missing_extra_is_named(cli, tmp_path, monkeypatch):
    for name in ("at_screen", "desk", "dragging", "screen"):
        monkeypatch.delitem(sys.modules, f"policy_lab.desktop.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "mss", None)
    assert ".[desktop]" in cli("record", *AT_A_SCREEN, "--out", tmp_path).refusal()


def test_the_takeover_key_is_never_one_of_the_game_s():
    assert [choose_takeover_key(None, keys) for keys in (["up"], ["shift"])] == ["shift", "ctrl"]
    with pytest.raises(PolicyError, match="the game uses up"):
        choose_takeover_key("Up", ["up"])


def runner(step, ink=83, paper=255):
    """A grey figure, the ground and an obstacle, on an almost empty page."""
    picture = np.full((150, 600, 3), paper, np.uint8)
    picture[130:132] = picture[90:130, 40:70] = ink
    picture[100:130, step * 7 % 600 :][:, :20] = ink
    return picture


def page_of_text(ink, paper):
    picture = np.full((150, 600, 3), paper, np.uint8)
    is_ink = np.random.default_rng(1).random((150, 600)) < 0.06
    picture[is_ink] = np.linspace(ink, paper, is_ink.sum())[:, None]  # the edges of letters have every shade
    return picture


def test_the_game_fits_by_day_and_night_and_other_windows_do_not():
    nights = [runner(step, 172, 0) for step in range(40)]
    stray = page_of_text(0, 255)
    learnt = learn_appearance([*map(runner, range(200)), stray, *nights])
    appearance = Appearance(json.loads(json.dumps(learnt)))
    assert all(appearance.fits(each) for step in range(200, 300) for each in (runner(step), runner(step, 172, 0)))
    half_covered = runner(0)
    half_covered[:, 300:] = (40, 90, 200)
    for other in (stray, page_of_text(255, 0), runner(0, 255), runner(0, 0, 0), half_covered):
        assert not appearance.fits(other)


def test_a_game_fits_in_states_that_the_recording_never_showed():
    game = Catch(balls=1000)
    game.start(0)
    appearance = Appearance(learn_appearance([game.render()]))
    for step in range(100):
        game.play(game.options[step // 9 % 2])
        assert appearance.fits(game.render())


@pytest.mark.parametrize("learnt", [None, {}, {"colours": [1], "scenes": [{"least": [0], "most": [1]}]}])
def test_a_damaged_appearance_is_refused(learnt):
    with pytest.raises(ModelError, match="damaged"):
        Appearance(learnt)
