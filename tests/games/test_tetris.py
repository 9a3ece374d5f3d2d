"""The bit-parallel engine against the rules written out cell by cell."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from oracle.games import make_game
from oracle.games.tetris.pieces import SHAPES
from policy_lab.evaluate import evaluate


def cells_of(columns, height):
    return np.array([[column >> row & 1 for column in columns] for row in range(height)], bool)


def placed(board, piece, left):
    """The board after a drop from above, the piece's lowest row and its eroded cells; None if it sticks out."""
    height = row = len(board)
    tall = np.vstack([board, np.zeros((4, 10), bool)])
    while row and not (tall[row - 1 : row - 1 + len(piece), left : left + piece.shape[1]] & piece).any():
        row -= 1
    if row + len(piece) > height:
        return None
    own = np.zeros_like(board)
    own[row : row + len(piece), left : left + piece.shape[1]] = piece
    full = (board | own).all(1)
    return np.vstack([(board | own)[~full], np.zeros((full.sum(), 10), bool)]), row, full.sum() * own[full].sum()


def facts_of(board):
    walled = np.pad(board, ((0, 0), (1, 1)), constant_values=True)
    floored = np.vstack([np.ones(10, bool), board, np.zeros(10, bool)])
    tops = np.array([max(np.flatnonzero(column), default=-1) + 1 for column in board.T])
    holes = ~board & (np.arange(len(board))[:, None] < tops)
    steps = np.diff(tops)
    wells = 0
    for row, column in np.argwhere(~board & walled[:, :-2] & walled[:, 2:]):
        wells += np.cumprod(~board[row::-1, column]).sum()
    return {
        "row_transitions": np.diff(walled, axis=1).sum() - 2 * len(board),
        "column_transitions": np.diff(floored, axis=0).sum() - 10,
        "holes": holes.sum(),
        "wells": wells,
        "hole_depth": (board & (holes.cumsum(0) > 0)).sum(),
        "hole_rows": holes.any(1).sum(),
        "room": len(board) - tops.max(),
        "free_cells": board.size - tops.sum(),
        "bumpiness": np.abs(steps).sum(),
        "flats": (steps == 0).sum(),
        "steps_up": (steps == 1).sum(),
        "steps_down": (steps == -1).sum(),
        "step_kinds": len(set(steps) & {-2, -1, 0, 1, 2}),
    }


@given(st.integers(0, 2**32 - 1), st.sampled_from([6, 10, 20]), st.lists(st.booleans(), max_size=25))
def test_options_and_facts_follow_the_rules(seed, height, slips):
    game = make_game("tetris", height=height)
    world = game.new_world()
    facts = np.zeros((40, 16))
    names = [fact.name for fact in game.schema.facts]
    world.start(seed)
    state = world.state[0]
    for slip in slips:
        if not world.ended():
            count = world.ask(facts)
            world.play(seed % count if slip else world.rule(facts, count))
    board = cells_of(state["board"], height)
    expected = []
    assert board.sum() == 4 * state["pieces"] - 10 * state["lines"]
    for turn, shape in enumerate(SHAPES[state["piece"]]):
        piece = cells_of(shape["bits"][: shape["width"]], shape["height"])
        for left in range(11 - shape["width"] if shape["width"] else 0):
            if outcome := placed(board, piece, left):
                after, row, eroded = outcome
                own = {"landing_height": row + (len(piece) - 1) / 2, "eroded_cells": eroded}
                expected.append({"option": 10 * turn + left, **own, **facts_of(after)})
    assert [dict(zip(names, row, strict=True)) for row in facts[: world.ask(facts)]] == expected
    assert world.ended() == (not expected)


def test_the_pieces_have_their_known_placements():
    assert np.where(SHAPES["width"], 11 - SHAPES["width"], 0).sum(1).tolist() == [17, 9, 34, 17, 17, 34, 34]


def test_the_cap_ends_a_long_game():
    [game] = evaluate("tetris", "rule", [1], height=20, max_pieces=500)["games"]
    assert game["pieces"] == 500 and 190 < game["lines"] <= 200
