"""A person's keys in the platformer become labels only where the commands give the same outcome."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle.games import make_game
from oracle.games.platformer.state import OPTION_NAMES
from policy_lab.desktop.live import LiveGame, Move
from policy_lab.desktop.replaying import Replayer, command_of

FLAT = ".@" + "." * 60 + "F.\n" + "#" * 64
GAP = ".@" + "." * 40 + "F.\n" + "#" * 14 + "." * 2 + "#" * 28


def started(tmp_path, text):
    (tmp_path / "level.txt").write_text(text)
    live = LiveGame(make_game("platformer", level=str(tmp_path / "level.txt")))
    live.start(1)
    return live


def unlabelled(live, option_of_frame, decisions=100):
    replayer = Replayer(live)
    for decision in range(decisions):
        if live.world.ended():
            break
        replayer.before()
        options = [option_of_frame(8 * decision + frame) for frame in range(8)]
        for option in options:
            if not live.world.ended():
                live.play_frame(option)
        replayer.after(command_of([Move(option, frozenset()) for option in options]).option)
    replayer.finish()
    return replayer.unlabelled()


@settings(max_examples=20)
@given(st.integers(0, 1000), st.lists(st.sampled_from(OPTION_NAMES), min_size=10, max_size=40))
def test_eight_frames_of_an_option_are_its_command(seed, options):
    by_frames, by_commands = (LiveGame(make_game("platformer", skill="enemy")) for _ in range(2))
    by_frames.start(seed)
    by_commands.start(seed)
    for option in options:
        if not by_commands.world.ended():
            by_commands.play(option)
        for _ in range(8):
            if not by_frames.world.ended():
                by_frames.play_frame(option)
    assert by_frames.world.state["player"] == by_commands.world.state["player"]
    assert by_frames.totals() == by_commands.totals()


def test_a_jump_that_begins_within_a_command_is_a_label_where_that_changes_nothing(tmp_path):
    live = started(tmp_path, FLAT)
    assert unlabelled(live, lambda frame: "right_run_jump" if 83 <= frame < 99 else "right_run") == []
    assert live.totals()["cleared"]


def test_a_tap_that_saves_the_person_but_is_too_short_for_a_command_is_no_label(tmp_path):
    def tapping(start):
        return lambda frame: "right_run_jump" if start <= frame < start + 3 else "right_run"

    for start in range(60, 120):
        live = started(tmp_path, GAP)
        dropped = unlabelled(live, tapping(start))
        if live.totals()["cleared"]:
            assert start // 8 in dropped and set(dropped) <= {start // 8, start // 8 + 1}
            return
    pytest.fail("no tap clears the gap")


def test_what_an_unfinished_game_has_not_shown_is_no_label(tmp_path):
    assert unlabelled(started(tmp_path, FLAT), lambda frame: "right" if frame > 10 else "wait", decisions=4) == [1]
