"""Tetris by keys: what each key does, and the rule as a demonstrator."""

import random

import numpy as np
import pytest

from oracle.games import make_game
from oracle.games.tetris.falling import OPTION_NAMES
from oracle.games.tetris.pieces import NAMES
from oracle.play.arena import new_world
from oracle.play.question import ask, new_question
from policy_lab.evaluate import evaluate

FLOOR, SETTLED = (0x17, 0x1B, 0x28), (0x7C, 0x86, 0x9C)


class Table:
    """A game that is read from its pictures alone."""

    def __init__(self, seed=0, piece=None, **settings):
        self.game = make_game("tetris-keys", **settings)
        self.world = new_world(self.game)
        self.world.start(seed)
        while piece and NAMES[self.world.state[0]["piece"]] != piece:
            seed += 1
            self.world.start(seed)

    def press(self, *keys):
        return sum(self.world.play(OPTION_NAMES.index(key)) for key in keys)

    def cells(self):
        """The falling and the settled ones, as (column, row from the top)."""
        colours = self.game.latest_frames(self.world)[0][12:-8:8, 12:-8:8]
        settled = (colours == SETTLED).all(2)
        falling = ~settled & (colours != FLOOR).any(2)
        return [{(x, y) for y, x in np.argwhere(each).tolist()} for each in (falling, settled)]


def test_each_key_does_its_one_thing():
    table = Table(piece="T", fall_every=100)
    assert table.cells()[0] == {(4, 0), (3, 1), (4, 1), (5, 1)}
    table.press("up")
    assert table.cells()[0] == {(4, 0), (4, 1), (5, 1), (4, 2)}
    table.press("up", "up", "up", "right", "right", "left", "down", "none")
    assert table.cells()[0] == {(5, 1), (4, 2), (5, 2), (6, 2)}
    table.press("space")
    assert table.cells()[1] == {(5, 18), (4, 19), (5, 19), (6, 19)}


def test_a_piece_falls_and_lands_by_itself():
    table = Table(piece="O", height=4)
    table.press(*["none"] * 11)
    assert table.cells() == [{(4, 2), (5, 2), (4, 3), (5, 3)}, set()]
    table.press("none")
    assert table.cells()[1] == {(4, 2), (5, 2), (4, 3), (5, 3)}


def test_a_wall_stops_a_piece_and_pushes_a_turning_one_back():
    table = Table(piece="I", fall_every=100)
    table.press("up", *["right"] * 9)
    assert table.cells()[0] == {(9, row) for row in range(4)}
    table.press("up")
    assert table.cells()[0] == {(column, 0) for column in range(6, 10)}


def test_a_piece_slides_under_an_overhang_and_clears_a_row():
    table = Table(piece="I", height=6, fall_every=100)
    table.world.state["board"] = [0b10, 0, 0, 0, 0, 0, 0, 1, 1, 1]
    table.press(*["down"] * 5, "left", "left", "left")
    table.world.state["board"][0, 4:7] = 1
    assert table.press("space") == 1 and table.cells()[1] == {(0, 5)}


@pytest.mark.parametrize("height", [4, 20])
def test_no_cell_is_lost_or_overlaps_under_random_keys(height):
    for seed in range(5):
        table = Table(seed, height=height)
        draws = random.Random(seed)
        lines = 0
        while not table.world.ended():
            falling, settled = table.cells()
            assert len(falling) == 4 and len(settled) == 4 * table.world.state[0]["pieces"] - 10 * lines
            lines += table.press(draws.choice(OPTION_NAMES))
        assert table.world.failures() == 1 and not table.world.truncated()


def test_the_rule_gives_one_picture_one_key_and_uses_all_five():
    answers = {}
    repeats = 0
    for seed in range(60):
        table = Table(seed, max_pieces=4, fall_every=3 + seed % 3)
        question = new_question(table.game)
        while not table.world.ended():
            row = table.world.rule(question.facts, ask(table.world, question))
            picture = table.game.latest_frames(table.world)[0].tobytes()
            repeats += picture in answers
            assert answers.setdefault(picture, row) == row
            table.world.play(row)
    assert repeats > 200 and {OPTION_NAMES[row] for row in answers.values()} == set(OPTION_NAMES) - {"none"}


def test_the_rule_reaches_the_cap():
    assert evaluate("tetris-keys", "rule", "0-4", workers=1)["mean"]["pieces"] == 500


def test_tetris_is_played_by_keys_on_the_classic_board_unless_another_was_chosen():
    assert make_game("tetris").for_keys().settings == make_game("tetris-keys").settings
    assert make_game("tetris", height=12).for_keys().settings["height"] == 12
