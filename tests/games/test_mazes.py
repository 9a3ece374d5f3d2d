from random import Random

import pytest
from helpers import ROOT

from oracle.errors import GameError
from oracle.games import make_game
from oracle.games.pacman.generator import CORRIDOR_COLUMNS, CORRIDOR_ROWS, generate_maze
from policy_lab.evaluate import evaluate

MAZES = ROOT / "oracle/games/pacman/mazes"
CLASSIC = (MAZES / "classic.txt").read_text()


def edited(*changes):
    rows = [list(row) for row in CLASSIC.splitlines()]
    for x, y, char in changes:
        rows[y][x] = char
    return "\n".join(map("".join, rows))


def play(path, **settings):
    return evaluate("pacman", "greedy", [1], maze=path, facts="board", max_seconds=60, **settings)["games"]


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


def tiles_of(text):
    return {(x, y): char for y, row in enumerate(text.splitlines()) for x, char in enumerate(row.ljust(28))}


def exits(tiles, x, y):
    around = [((x - 1) % 28, y), ((x + 1) % 28, y), (x, y - 1), (x, y + 1)]
    return [tile for tile in around if tiles.get(tile, "#") in ".o "]


def flood(tiles, start):
    reached = {start}
    stack = [start]
    while stack:
        found = set(exits(tiles, *stack.pop())) - reached
        reached |= found
        stack += found
    return reached


def is_playable(text):
    """The manual's conditions, by a flood fill over the text."""
    tiles = tiles_of(text)
    classic = tiles_of(CLASSIC)
    fixed = {(x, 14) for x in (*range(6), *range(22, 28))} | {(13, 11), (14, 11), (13, 23), (14, 23)}
    food = {tile for tile, char in tiles.items() if char in ".o"}
    reached = flood(tiles, (13, 23))
    unreached = {tile for tile, char in tiles.items() if char == " "} - reached
    return (
        all(tiles[x, y] == classic[x, y] for x in range(10, 18) for y in range(12, 17))
        and all(tiles[tile] != "#" for tile in fixed)
        and fixed | food <= reached
        and all(0 < y < 30 and (0 < x < 27 or y == 14) for x, y in reached)
        and not any(all(len(exits(tiles, *each)) == 2 for each in flood(tiles, tile)) for tile in unreached)
    )


def test_an_edit_is_refused_exactly_if_a_flood_fill_finds_it_unplayable(tmp_path):
    random = Random(0)
    path = tmp_path / "maze.txt"
    playable = 0
    for _ in range(60):
        count = random.randint(1, 12)
        text = edited(*((random.randint(1, 26), random.randint(1, 29), random.choice("###. o")) for _ in range(count)))
        path.write_text(text)
        if is_playable(text):
            playable += 1
            assert play(path)[0]["ticks"] > 0
        else:
            with pytest.raises(GameError, match=r"row \d+, column \d+"):
                play(path)
    assert 15 <= playable <= 45


def test_a_ring_with_no_junction_is_refused(tmp_path):
    walls = [(x, y, "#") for x in range(5) for y in (10, 11, 12) if not (1 <= x <= 3 and (x, y) != (2, 11))]
    (path := tmp_path / "maze.txt").write_text(edited(*walls))
    assert not is_playable(path.read_text())
    with pytest.raises(GameError, match="ring with no junction"):
        play(path)


def test_generated_mazes_are_playable_varied_and_free_of_dead_ends():
    texts = [generate_maze(seed) for seed in range(200)]
    for text in texts:
        tiles = tiles_of(text)
        assert is_playable(text), text
        assert min(len(exits(tiles, *tile)) for tile in flood(tiles, (13, 23))) == 2, text
        assert text.count("o") == 4 and 190 < text.count(".") < 350, text
    assert len({text.replace("o", ".") for text in texts}) == len(texts)


def test_a_generated_maze_plays_as_its_file_does(tmp_path):
    (path := tmp_path / "maze.txt").write_text(generate_maze(7))
    assert play("generated", maze_seed=7) == play(path) != play("generated", maze_seed=8)


@pytest.mark.parametrize("name", ["arches", "ladders", "rings"])
def test_no_seed_can_generate_a_test_maze(name):
    """A generated maze's corridors lie on one choice of rows and columns, and no choice covers a test maze's."""

    def lies_on(text, rows, columns):
        return all(y in rows or min(x, 27 - x) in columns for x, y in flood(tiles_of(text), (13, 23)))

    choices = [(rows, columns) for rows in CORRIDOR_ROWS for columns in CORRIDOR_COLUMNS]
    assert all(any(lies_on(generate_maze(seed), *choice) for choice in choices) for seed in range(3))
    assert not any(lies_on((MAZES / f"{name}.txt").read_text(), *choice) for choice in choices)


def test_a_recipes_variety_draws_a_maze_for_each_seed():
    game = make_game("pacman").varied([{"maze": "generated", "maze_seed": [0, 1_000_000]}])
    walls = [game.variant(seed).new_world().maze["exits"].tobytes() for seed in (1, 2, 3, 1)]
    assert len(set(walls)) == 3 and walls[0] == walls[-1]
