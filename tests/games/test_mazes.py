import contextlib

import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle.errors import GameError
from policy_lab.evaluate import evaluate

CLASSIC = (ROOT / "oracle/games/pacman/mazes/classic.txt").read_text()


def edited(*changes):
    rows = [list(row) for row in CLASSIC.splitlines()]
    for x, y, char in changes:
        rows[y][x] = char
    return "\n".join(map("".join, rows))


def play(path):
    return evaluate("pacman", "greedy", [1], maze=path, facts="board", max_seconds=60)["games"]


def test_a_maze_as_an_editor_saves_it_is_the_same_maze(tmp_path):
    stripped = "\n".join(row.rstrip() for row in CLASSIC.upper().splitlines())
    (path := tmp_path / "maze.txt").write_text(f"\n{stripped}\n\n", encoding="utf-16", newline="\r\n")
    assert play(path) == play("classic") != play("rings")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (CLASSIC[29:], "31 rows"),
        ("#" + CLASSIC, "row 1 has 29 tiles"),
        (edited((1, 1, "x")), "row 2, column 2: unknown tile"),
        (edited((12, 14, ".")), "ghost house"),
        (edited((1, 1, "-")), "door"),
        (edited((3, 14, "#")), "tunnel must stay open"),
        (edited((13, 23, "#")), "start must stay open"),
        (edited((2, 1, "#"), (1, 2, "#")), "row 2, column 2: food cannot be reached"),
        (edited((12, 11, "#"), (15, 11, "#")), "ghost house cannot be reached"),
        (edited((1, 0, " ")), "outer wall is open"),
        (CLASSIC.replace(".", " ").replace("o", " "), "no food"),
    ],
    ids=range(11),
)
def test_an_unplayable_maze_is_refused_with_the_reason(cli, tmp_path, text, reason):
    (path := tmp_path / "maze.txt").write_text(text)
    assert reason in cli("evaluate", "--game", "pacman", "--player", "greedy", "--maze", path).refusal()


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 26), st.integers(1, 29), st.sampled_from("#. o")), max_size=12))
def test_any_edit_plays_or_is_refused(tmp_path_factory, changes):
    (path := tmp_path_factory.mktemp("maze") / "maze.txt").write_text(edited(*changes))
    with contextlib.suppress(GameError):
        assert play(path)[0]["ticks"] > 0
