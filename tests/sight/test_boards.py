"""Boards that are drawn otherwise than the built-in games draw theirs."""

import random
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from oracle.schema import as_state
from oracle.sight.board.board import Axis, Motion, Role
from oracle.sight.board.cells import Grid
from oracle.sight.board.geometry import rests, ways
from oracle.sight.learning import Moment, learn_sight
from oracle.sight.mirroring import Mirror
from oracle.sight.observer import new_observer
from oracle.sight.sight import Sight
from structured_policy import ModelError

STEPS = {"down": (0, 1), "left": (-1, 0), "right": (1, 0), "up": (0, -1)}
OPTIONS = ("down", "left", "none", "right", "up")
COLOURS = [(200, 40, 40), (40, 200, 40), (60, 90, 250)]


def drawn(columns, rows, cells, pitch, corner, floors):
    """With grid lines, on a page, under a score."""
    picture = np.full((corner[1] + rows * pitch + 7, corner[0] + columns * pitch + corner[0], 3), 235, np.uint8)
    picture[1:5, 3 : 4 + len(cells) % 9] = 0
    for row in range(rows):
        for column in range(columns):
            left, top = corner[0] + column * pitch, corner[1] + row * pitch
            colour = cells.get((column, row), floors[(column + row) % len(floors)])
            picture[top : top + pitch, left : left + pitch] = 120
            picture[top + 1 : top + pitch, left + 1 : left + pitch] = colour
    return picture


def worm(seed, steps=150):
    """Of one colour, on a chequered floor. It moves in every third frame, and its keys are only tapped."""
    rng = random.Random(seed)
    body, heading, food = [(1, 3), (2, 3), (3, 3)], "right", (6, 6)
    for step in range(steps):
        ahead = {way: (body[-1][0] + x, body[-1][1] + y) for way, (x, y) in STEPS.items()}
        free = [way for way, (x, y) in ahead.items() if 0 <= x < 9 and 0 <= y < 8 and (x, y) not in body]
        if not free:
            return
        way = heading if heading in free and rng.random() < 0.5 else rng.choice(free)
        for frame in range(3):
            if frame == 2:
                body = [*body[step % 4 > 0 :], ahead[way]]
            cells = {food: COLOURS[0], **dict.fromkeys(body, COLOURS[2])}
            picture = drawn(9, 8, cells, 10, (13, 22), [(10, 60, 10), (40, 110, 40)])
            yield Moment([picture], way if frame == 0 and way != heading else "none"), {body[-1]}
        heading = way


def blocks(seed, pieces=14):
    """Pieces keep their colours when they land."""
    rng = random.Random(seed)
    stack = {}
    for _ in range(pieces):
        colour = rng.choice(COLOURS)
        piece = rng.choice([{(3, 0), (4, 0), (3, 1), (4, 1)}, {(2, 0), (3, 0), (4, 0), (4, 1)}])
        key = "none"
        while not piece & stack.keys():
            yield Moment([drawn(8, 16, stack | dict.fromkeys(piece, colour), 7, (9, 12), [(0, 0, 0)])], key), piece
            key = rng.choice(["left", "right", "down", "down"])
            moved = {(x + STEPS[key][0], y + STEPS[key][1]) for x, y in piece}
            if all(0 <= x < 8 and y < 16 and (x, y) not in stack for x, y in moved):
                piece = moved
            elif key == "down":
                stack |= dict.fromkeys(piece, colour)


@cache
def takes_of(play):
    return [list(play(seed)) for seed in range(4)]


@cache
def sight_of(play):
    return learn_sight(lambda: ([moment for moment, _ in take] for take in takes_of(play)), OPTIONS)


@pytest.mark.parametrize(
    ("play", "counts", "pitch", "motion", "size"),
    [(worm, (9, 8), 10, Motion.WALKS, 1), (blocks, (8, 16), 7, Motion.FALLS, 4)],
)
def test_a_player_in_the_terrains_colours_is_followed(play, counts, pitch, motion, size):
    sight = Sight.from_files(sight_of(play).files())
    board = sight.board
    assert (board.columns.count, board.rows.count, board.motion, board.piece_size) == (*counts, motion, size)
    assert board.columns.pitch == board.rows.pitch == pitch and Role.PLAYER not in board.roles
    observer = new_observer(sight)
    is_right = []
    for moment, cells in play(9):
        observer.look(moment.frames)
        columns, rows = zip(*cells, strict=True)
        box = (board.columns.edge(min(columns)), board.rows.edge(min(rows)))
        is_right.append([each.box[:2] for each in observer.seen() if each.is_player] == [box])
    assert np.mean(is_right) > 0.9


def test_a_scaled_and_noisy_board_is_still_found():
    rng = np.random.default_rng(0)

    def blurred(moment):
        picture = np.asarray(Image.fromarray(moment.frames[0]).resize((157, 147), Image.Resampling.BILINEAR))
        return moment._replace(frames=[(picture + rng.integers(-6, 7, picture.shape)).clip(0, 255).astype(np.uint8)])

    takes = [[blurred(moment) for moment, _ in take] for take in takes_of(worm)]
    board = learn_sight(lambda: takes, OPTIONS).board
    assert (board.columns.count, board.rows.count, board.motion) == (9, 8, Motion.WALKS)
    assert board.columns.pitch == pytest.approx(10 * 157 / 116, abs=0.15)


def test_a_target_at_the_edge_is_not_taken_for_a_score_panel():
    rng = random.Random(0)
    moments = []
    for step in range(800):
        if step % 10 == 0:
            left = rng.randrange(2, 58)
        picture = np.zeros((40, 64, 3), np.uint8)
        picture[12:16, left : left + 4] = COLOURS[0]
        moments.append(Moment([picture], "none"))
    assert not len(learn_sight(lambda: [moments], OPTIONS).panels)


def test_a_game_off_the_grid_is_no_board():
    assert sight_of(falling_stars).board is None


def test_a_board_that_leaves_the_picture_is_refused():
    sight = sight_of(worm)
    damaged = replace(sight, board=msgspec.structs.replace(sight.board, columns=Axis(13.0, 10.0, 30)))
    with pytest.raises(ModelError, match="damaged"):
        Sight.from_files(damaged.files())


def cells_of(text, letters):
    rows = text.split()
    grid = Grid(len(rows), len(rows[0]))
    return grid, *(grid.of(np.array([[each in chosen for each in row] for row in rows])) for chosen in letters)


def test_ways_go_around_terrain():
    grid, player, free, goal = cells_of("..#g #p#. .#.. ....", ["p", ".g", "g"])
    assert [(way.room.bit_count(), way.steps_to(goal)) for way in ways(grid, player, free)] == [
        (2, None),
        *[(0, None)] * 3,
    ]
    grid, player, free, goal = cells_of("..#g #p#. .... ....", ["p", ".g", "g"])
    assert [way.steps_to(goal) for way in ways(grid, player, free)] == [None, 5, None, None]


def test_a_shape_rests_on_what_is_under_it():
    grid, player, free = cells_of("pp. ... ... #.. ##.", ["p", ".p"])
    found = {(each.turns, each.column): each for each in rests(grid, player, free)}
    assert sorted(found) == [(0, 0.5), (0, 1.5), (1, 0), (1, 1), (1, 2)]
    assert found[0, 1.5][1:] == (3, 0, 2, 1, 1, -1, 1)
    assert found[1, 2][1:] == (3.5, 1, 3, 1, 0, 0, 1)


@given(st.lists(st.booleans(), min_size=20, max_size=20))
def test_patches_share_out_the_cells_and_do_not_touch(mask):
    grid = Grid(4, 5)
    cells = grid.of(np.reshape(mask, (4, 5)))
    patches = list(grid.patches(cells))
    assert sum(patches) == cells and sum(map(int.bit_count, patches)) == sum(mask)
    assert not any(grid.beside(patch) & cells & ~patch for patch in patches)


def facts_of(sight, pictures):
    observer = new_observer(sight)
    for picture in pictures:
        observer.look(np.ascontiguousarray(picture))
        row = np.empty((1, len(sight.schema.facts)))
        observer.write_options(row, [0])
        yield row, observer.objects.copy()


def falling_stars(seed):
    """No board: a lopsided ship among things that move freely."""
    rng = random.Random(seed)
    x, y = 30, 30
    for step in range(200):
        key = rng.choice(OPTIONS)
        x, y = (np.array([x, y]) + 3 * np.array(STEPS.get(key, (0, 0)))).clip(20, 44)
        picture = np.zeros((64, 64, 3), np.uint8)
        picture[y : y + 4, x : x + 2] = picture[y, x : x + 5] = 255
        for start, colour in enumerate(COLOURS):
            top, left = (step * (start + 1)) % 60, (7 * start + 2 * step) % 60
            picture[top : top + 3, left : left + 3] = colour
        yield Moment([picture], key), None


@pytest.mark.parametrize(("play", "vertical"), [(worm, False), (falling_stars, False), (falling_stars, True)])
def test_mirrored_facts_are_those_of_the_mirrored_picture(play, vertical):
    sight = sight_of(play)
    sight = replace(
        sight,
        panels=sight.panels[:0],
        player_range=np.array([0.0, 0, 64, 64]),
        field=np.array([0.0, 0, *sight.size[::-1]]),
    )
    mirror = Mirror(sight, vertical=vertical)
    pictures = [moment.frames[0] for moment, _ in takes_of(play)[0][:40]]
    flipped = facts_of(sight, [np.flip(picture, 0 if vertical else 1) for picture in pictures])
    for (row, objects), (flipped_row, flipped_objects) in list(zip(facts_of(sight, pictures), flipped, strict=True))[
        6:
    ]:
        assert mirror.rows(row) == pytest.approx(flipped_row, abs=1e-4, nan_ok=True)
        assert mirror.objects(objects) == pytest.approx(flipped_objects, abs=1e-4, nan_ok=True)


def test_a_mirrored_shape_stays_in_its_corner():
    sight = sight_of(blocks)
    picture = next(moment.frames[0] for moment, cells in takes_of(blocks)[0] if (2, 0) in cells and (4, 1) in cells)
    _, (row, objects) = facts_of(sight, [drawn(8, 16, {}, 7, (9, 12), [(0, 0, 0)]), picture])
    state = as_state(sight.schema, Mirror(sight, vertical=False).rows(row), objects=objects)
    assert {name for name, value in state.items() if name.startswith("shape") and value} == {
        *("shape_0_0", "shape_1_0", "shape_2_0", "shape_0_1")
    }
    assert len(sight.schema.read(state).objects) == len(objects) > 20
