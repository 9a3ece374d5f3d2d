"""Sight on drawn scenes whose right answer is known."""

import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import BLUE, GREEN, MOVES, RED, YELLOW, Catch, CatchOnPicture, Runner, on_screen, paint

from oracle.schema import as_state
from oracle.sight.compiled.records import MOST_THINGS
from oracle.sight.finder import BackgroundFinder, Found
from oracle.sight.learning import Moment, learn_sight
from oracle.sight.observer import Observer
from oracle.sight.schema import cell_names


def watched(kind, decisions, seed=5):
    """The game and its observer, after each of some random decisions."""
    game = kind()
    world = game.new_world()
    world.start(seed)
    observer = Observer(on_screen(kind).sight)
    rng = random.Random(seed)
    for _ in range(decisions):
        observer.look(game.latest_frames(world))
        yield world.game, observer
        option = rng.choice(list(MOVES))
        observer.note_played(game.options.index(option))
        world.game.play(option)


def state(observer):
    schema = observer.sight.schema
    rows = np.zeros((1, len(schema.facts)))
    observer.write_options(rows, [0])
    return as_state(schema, rows, objects=observer.objects)


@pytest.mark.parametrize("kind", [Catch, CatchOnPicture])
def test_every_object_is_found_whole_and_nothing_else(kind):
    for game, observer in watched(kind, 100):
        player, *others = observer.seen()
        assert player.is_player and player.box == (game.x, 88, game.x + 12, 94)
        x, y = game.fruit
        twin = (game.twin, 32, game.twin + 12, 38)
        assert {each.box for each in others} == {(x, y, x + 4, y + 4), twin, (game.moth, 25, game.moth + 6, 29)}


def test_kinds_go_by_look_and_velocities_by_motion():
    kinds = set()
    for game, observer in watched(Catch, 60):
        by_height = sorted(observer.seen(), key=lambda each: each.box[1])
        kinds.add(tuple(each.kind for each in by_height))
        moth, _, fruit, _ = by_height
        if game.fruit[1] > 45:
            assert fruit.velocity == (0, 5)
        if game.steps > 1 and game.moth > 4:
            assert moth.velocity == (2, 0)
    [(moth, twin, fruit, player)] = kinds
    assert twin == player and len({moth, fruit, player}) == 3


def test_a_course_is_worked_out_from_the_player():
    game, observer = next(islice(watched(Catch, 4), 3, None))
    [fruit] = [each for each in state(observer)["objects"] if each["vy"] == 5]
    assert (fruit["dx"], fruit["dy"]) == (game.fruit[0] + 2 - game.x - 6, 57 - 91)
    assert fruit["row_dx"] == fruit["dx"] and fruit["row_urgency"] == pytest.approx(4 / (4 + 34 / 5))
    assert fruit["column_urgency"] == 0


def test_a_meeting_of_two_objects_is_foreseen():
    observer = Observer(on_screen(Catch).sight)
    for step in range(3):
        picture = Catch.backdrop.copy()
        paint(picture, 10, 30 + 5 * step, 4, 4, YELLOW)  # falls on the moth
        paint(picture, 70, 30 + 5 * step, 4, 4, YELLOW)  # falls on nothing
        paint(picture, 8, 74, 6, 4, GREEN)
        observer.look(picture)
    moth, hits, misses = sorted(state(observer)["objects"], key=lambda each: each["dx"])
    assert hits["meet_urgency"] == moth["meet_urgency"] == pytest.approx(4 / (4 + 30 / 5))
    assert (misses["meet_urgency"], misses["drift_y"]) == (0, 5)


def test_a_small_thing_is_followed_where_it_takes_the_terrains_colour():
    observer = Observer(replace(on_screen(Catch).sight, kind_looks=np.array([[2.5, 2.3, 0.2, *np.log1p([3, 3])]])))
    for step, colour in enumerate([YELLOW, YELLOW, YELLOW, BLUE]):
        picture = Catch.backdrop.copy()
        paint(picture, 20 + 4 * step, 33 - 5 * step, 3, 3, colour)
        paint(picture, 72, 16, 8 * (step > 2), 6, BLUE)  # a brick that is built is no thing
        observer.look(picture)
        [ball] = observer.seen()
        assert ball.box == (20 + 4 * step, 33 - 5 * step, 23 + 4 * step, 36 - 5 * step)
        assert ball.velocity == ((4, -5) if step else (0, 0))


def test_a_picture_that_stays_the_same_gives_a_new_phase_each_time():
    observer = Observer(on_screen(Catch).sight)
    phases = set()
    for _ in range(100):
        observer.look(Catch.backdrop)
        phases.add(round(state(observer)["phase"], 3))
    assert len(phases) == 100 and 0 <= min(phases) < max(phases) <= 1


def test_the_last_actions_are_facts():
    observer = Observer(on_screen(Catch).sight)
    assert "last_action_1" not in state(observer)
    for option in (2, 0, 1, 1):
        observer.note_played(option)
    assert [state(observer)[f"last_action_{ago}"] for ago in (1, 2, 3)] == ["right", "right", "left"]


def test_bricks_that_go_are_missed_in_their_own_cells():
    cells = on_screen(Catch).sight.cells
    for game, observer in watched(Catch, 100):
        shares = [state(observer)[name] for name in cell_names(observer.sight)]
        areas = (cells[:, 2] - cells[:, 0]) * (cells[:, 3] - cells[:, 1])
        assert np.dot(shares, areas) == pytest.approx(8 * game.bricks * 6)


def test_the_terrain_s_age_counts_from_the_last_brick_that_went():
    bricks = age = None
    ages = []
    for game, observer in watched(Catch, 100):
        age = age + 1 if game.bricks == bricks else 0
        bricks = game.bricks
        ages.append(age)
        assert state(observer)["terrain_age"] == age
    assert ages.count(0) > 1 and max(ages) > 5


def test_a_scrolling_view_is_followed_and_its_terrain_measured():
    before = 0
    cells = on_screen(Runner).sight.cells.astype(int)
    for game, observer in watched(Runner, 40):
        facts = state(observer)
        player, bird = observer.seen()
        assert player.box[::2] == (76, 84) and player.box[3] - player.box[1] == 10
        assert facts["scroll_x"] == facts["player_vx"] == game.x - before
        if game.steps > 1 and 12 < bird.box[0] < 138:
            assert bird.velocity == (3, 0)
        before = game.x
        pillars = np.pad((game.render() == (130, 80, 30)).all(-1), 200)
        x, y = 200 + 80, 200 + int(facts["player_y"])
        for number, (left, top, right, bottom, _) in enumerate(cells):
            expected = pillars[y + top : y + bottom, x + left : x + right].mean()
            assert facts[f"near_{number}"] == pytest.approx(expected)


def test_a_sprite_that_flickers_from_one_decision_to_the_next_stays_in_view():
    game = Catch()
    game.start(7)
    observer = Observer(on_screen(Catch).sight)
    game.moth = 0
    for step in range(12):
        observer.look(game.render(has_moth=step % 2 == 0))
        if step >= 5:
            assert (game.moth, 25, game.moth + 6, 29) in [each.box for each in observer.seen()]
        game.play("stay")


def test_a_crowd_does_not_hide_a_rare_kind():
    picture = Catch.backdrop.copy()
    for place in range(40):
        paint(picture, 8 + place % 10 * 8, 54 + place // 10 * 8, 4, 4, YELLOW)
    paint(picture, 0, 25, 6, 4, GREEN)
    observer = Observer(on_screen(Catch).sight)
    observer.look(picture)
    assert state(observer)["object_count"] == 41 and len(observer.objects) == 16
    assert (0, 25, 6, 29) in [each.box for each in observer.seen()]


def test_among_thousands_of_specks_the_largest_things_are_kept():
    picture = np.zeros((400, 400, 3), np.uint8)
    blank = learn_sight(lambda: [[Moment([picture], None)] * 3], ["only"])
    picture[::5, ::5] = RED
    paint(picture, 300, 350, 21, 21, RED)
    found = BackgroundFinder(blank).find([picture])
    assert found.count == MOST_THINGS and (300, 350) in found.things[["left", "top"]].tolist()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.tuples(st.integers(0, 13), st.integers(0, 13)), max_size=70))
def test_things_are_the_connected_patches(squares):
    picture = np.zeros((96, 96, 3), np.uint8)
    for x, y in squares:
        paint(picture, 20 + 3 * x, 40 + 3 * y, 3, 3, GREEN)
    boxes = []
    left = set(squares)
    while left:
        patch = [left.pop()]
        for x, y in patch:
            near = {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)} & left
            left -= near
            patch += near
        boxes.append((*(np.min(patch, 0) * 3 + (20, 40)), *(np.max(patch, 0) * 3 + (23, 43))))
    found = BackgroundFinder(on_screen(Catch).sight).find([picture])
    assert sorted(found.things[: found.count][["left", "top", "right", "bottom"]].tolist()) == sorted(boxes)


def test_another_finder_can_stand_in():
    sight = on_screen(Catch).sight

    class Shifted(BackgroundFinder):
        def find(self, frames):
            things, *rest = super().find(frames)
            things["left"] += 1
            things["right"] += 1
            return Found(things, *rest)

    game = Catch()
    game.start(1)
    observer = Observer(replace(sight), Shifted(sight))
    observer.look(game.render())
    assert state(observer)["player_x"] == 44 + 6 + 1


def test_nothing_is_taken_for_the_player_where_the_keys_do_nothing():
    def takes():
        game = Catch()
        rng = random.Random(0)
        for seed in range(5):
            game.start(seed)
            yield (Moment([game.render()], rng.choice(list(MOVES))) for _ in range(120) if game.play("stay"))

    assert not len(learn_sight(takes, MOVES).player_looks)


def learnt_from(draw, decisions=60):
    return learn_sight(lambda: [(Moment([draw(step)], None) for step in range(decisions))], ["only"])


def boxes(sight, picture):
    observer = Observer(sight)
    observer.look(picture)
    return [each.box for each in observer.seen()]


def test_a_sprite_that_only_sways_is_no_background():
    def draw(step):
        picture = np.zeros((96, 96, 3), np.uint8)
        paint(picture, 40 + step % 5, 40, 16, 10, RED)
        return picture

    assert boxes(learnt_from(draw), draw(2)) == [(42, 40, 58, 50)]


def test_traffic_on_a_road_is_no_scrolling():
    def draw(step):
        picture = np.zeros((96, 96, 3), np.uint8)
        for lane in range(8):
            picture[12 * lane, np.arange(96) % 7 < 4] = picture[12 * lane + 1, np.arange(96) % 7 < 4] = GREEN
            paint(picture, (12 * lane + 3 * step) % 90, 12 * lane + 4, 6, 6, RED)
        return picture

    sight = learnt_from(draw)
    assert not sight.scrolls and len(boxes(sight, draw(1))) == 8


def test_what_drifts_along_a_bare_horizon_is_objects_even_in_the_player_s_colour():
    def draw(step):
        picture = np.full((120, 400, 3), 255, np.uint8)
        picture[100] = 80
        paint(picture, 20, 70 - 12 * min(step % 10, 10 - step % 10), 30, 30, 80)
        for start in (0, 140, 250):
            left = (start - 11 * step) % 400
            paint(picture, left, 65, 20, 36, 80)
            paint(picture, (left + 60) % 400, 100, 25, 1, 255)
        for start in range(0, 400, 37):
            paint(picture, (start - 11 * step) % 400, 106 + start % 7, 4, 1, 80)
        return picture

    sight = learnt_from(draw, 200)
    assert not sight.scrolls and (sight.background[100, 60:] == 80).all()
    assert (85, 65, 105, 100) in boxes(sight, draw(5))


def test_a_view_that_scrolls_down_over_a_texture_is_followed():
    shades = np.random.default_rng(0).integers(0, 6, (60, 24, 1)) * 24 + 60
    texture = np.broadcast_to(shades, (60, 24, 3)).repeat(4, 0).repeat(4, 1).astype(np.uint8)

    def draw(step):
        picture = np.roll(texture, -3 * step, 0)[:96]
        paint(picture, 5 + 4 * step % 80, 40, 6, 6, RED)
        return picture

    observer = Observer(learnt_from(draw))
    for step in range(3):
        observer.look(draw(step))
    assert state(observer)["scroll_y"] == 3
    assert [(each.box, each.velocity) for each in observer.seen()] == [((13, 40, 19, 46), (4, 3))]


class Turret:
    """An L that points one of four ways, and shoots that way. A target drifts past."""

    headings = ((1, 0), (0, 1), (-1, 0), (0, -1))

    def __init__(self):
        self.x = 44
        self.turns = self.steps = 0
        self.shots = []

    def play(self, option):
        self.steps += 1
        self.turns = (self.turns + (option == "turn")) % 4
        self.x = min(max(self.x + 3 * (option == "right") - 3 * (option == "left"), 20), 68)
        self.shots = [(x + 6 * dx, y + 6 * dy, dx, dy) for x, y, dx, dy in self.shots if abs(x - 48) + abs(y - 48) < 90]
        dx, dy = self.headings[self.turns]
        if self.steps % 7 == 0:
            self.shots.append((self.x + 3 + 9 * dx, 47 + 9 * dy, dx, dy))
        picture = np.zeros((96, 96, 3), np.uint8)
        shape = np.ones((8, 8), bool)
        shape[:5, 3:] = False
        picture[44:52, self.x : self.x + 8][np.rot90(shape, self.turns)] = RED
        paint(picture, self.steps % 90, 24, 6, 4, GREEN)
        for x, y, *_ in self.shots:
            paint(picture, x, y, 2, 2, YELLOW)
        return picture


def test_where_the_player_aims_is_learnt_from_its_shots():
    options = ("left", "right", "turn")

    def takes():
        turret = Turret()
        played = random.Random(0).choices(options, k=500)
        return [(Moment([turret.play(option)], option) for option in played)]

    observer = Observer(learn_sight(takes, options))
    turret = Turret()
    for _ in range(6):
        observer.look(turret.play("turn"))
        [target] = state(observer)["objects"]
        dx, dy = turret.headings[turret.turns]
        assert target["ahead"] == pytest.approx(dx * target["dx"] + dy * target["dy"])
        assert target["aside"] == pytest.approx(dx * target["dy"] - dy * target["dx"])
        assert state(observer)["target_distance"] in (0, target["distance"])
    for _ in range(3):  # it shoots, and the shot is nearer than the target
        observer.look(turret.play("wait"))
    facts = state(observer)
    shot, target = sorted(facts["objects"], key=lambda each: each["distance"])
    flight = target["distance"] / 6
    lead = np.arctan2(target["aside"] + flight * target["v_aside"], target["ahead"] + flight * target["v_ahead"])
    assert shot["width"] == 2 and facts["target_distance"] == target["distance"]
    assert facts["target_bearing"] == pytest.approx(lead) and lead != target["bearing"]
    assert "ahead" not in {fact.name for fact in on_screen(Catch).schema.object_facts}


def test_a_player_that_shoots_one_way_is_told_how_far_to_lead():
    options = ("left", "right")

    def takes():
        turret = Turret()
        turret.turns = 3
        return [(Moment([turret.play(option)], option) for option in random.Random(0).choices(options, k=500))]

    observer = Observer(learn_sight(takes, options))
    turret = Turret()
    turret.turns = 3
    for _ in range(5):
        observer.look(turret.play("wait"))
    [target] = state(observer)["objects"]
    assert not observer.sight.turns and (target["vx"], target["dy"]) == (1, -22)
    assert target["lead"] == target["drift_lead"] == pytest.approx(target["dx"] + 22 / 6)
