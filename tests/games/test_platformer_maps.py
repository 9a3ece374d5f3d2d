"""Levels that are written as text."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle import GameError
from oracle.games.platformer.game import Platformer
from oracle.games.platformer.maps import BUNDLED, load_level, read_map
from oracle.games.platformer.state import Species, Tile
from policy_lab.evaluate import evaluate

MAP = "....==..B..\n...........\n.@..W.P.S.F\n###X#######\n"


def test_a_map_is_read_from_the_bottom():
    level = read_map(MAP)
    assert (level.x, level.y, level.flag) == (1.5, 1, 10)
    assert level.enemies == [(Species.FLYER, 8, 3), (Species.WALKER, 4, 1), (Species.SPIKER, 8, 1)]
    assert [level.tiles[place] for place in ((3, 0), (6, 1), (5, 3), (0, 0))] == [
        Tile.STAIR,
        Tile.PIPE,
        Tile.BRICK,
        Tile.GROUND,
    ]
    assert np.count_nonzero(level.tiles) == 14


FORMS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "lower case": str.lower,
    "spaces, stripped": lambda text: "\n".join(line.replace(".", " ").rstrip() for line in text.split("\n")),
    "pasted from a page": lambda text: text.replace(".", "\N{NO-BREAK SPACE}"),
    "indented": lambda text: "".join(f"    {line}" for line in text.splitlines(keepends=True)),
    "empty lines around it": lambda text: "\n" * 20 + text + " \n\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_map_reads_the_same_however_it_is_saved(tmp_path, form):
    (tmp_path / "map.txt").write_bytes(FORMS[form](MAP).encode())
    level = load_level(str(tmp_path / "map.txt"))
    clean = read_map(MAP)
    assert np.array_equal(level.tiles, clean.tiles) and level[1:] == clean[1:]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no start"),
        ("@..\n###", "has no flag"),
        ("\n @.?F\n ####", "row 2, column 4: unknown tile '\\?'"),
        ("@\tF\n###", "row 1, column 2: unknown tile"),
        ("@.@F\n####", "row 1, column 3: a second start, after the one at row 1, column 1"),
        ("F.@\n###", "row 1, column 1: the flag must be to the right"),
        ("@.W.F\n##.##", "row 1, column 3: W must stand on a tile"),
        ("@...F\n\n#####", "row 1, column 1: @ must stand"),
        ("=\n@.F\n###", "row 2, column 1: the player is two tiles tall"),
        ("=" + "\n" * 13 + "@.F\n###", "row 1, column 1: a map has at most 14 rows"),
        ("@.F\n" + "#" * 601, "row 2, column 601: a map has at most 600 columns"),
        ("@" + "W" * 101 + "F\n" + "#" * 103, "row 1, column 102: a map has at most 100 enemies"),
    ],
)
def test_a_bad_map_is_refused_by_row_and_column(text, message):
    with pytest.raises(GameError, match=message):
        read_map(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no such level file"), (MAP.encode("utf-16"), "UTF-8"), (b"#" * 70_000, "too large")],
)
def test_a_bad_file_is_one_line(cli, tmp_path, content, message):
    path = tmp_path / "map.txt"
    if content:
        path.write_bytes(content)
    game = "platformer"
    refusal = cli("evaluate", "--game", game, "--player", "rule", "--level", path).refusal()
    assert message in refusal and str(path) in refusal


@given(st.lists(st.text(".. #=PXWSB", max_size=8), max_size=13), st.text("##.", min_size=4, max_size=4))
def test_any_map_is_refused_or_played(tmp_path_factory, rows, floor):
    path = tmp_path_factory.getbasetemp() / "any-map.txt"
    path.write_text("\n".join([*rows, ".@...F", f"##{floor}#"]))
    try:
        game = evaluate(Platformer, "random", [1], workers=1, level=str(path))["games"][0]
    except GameError as error:
        assert ": row " in str(error)
    else:
        assert 0 <= game["distance"] <= 3.5 and game["cleared"] + game["deaths"] <= 1


@pytest.mark.parametrize("name", BUNDLED)
def test_the_search_clears_each_bundled_level(name):
    assert evaluate(Platformer, "oracle", "1000-1001", workers=1, level=name)["mean"]["cleared"] == 1
