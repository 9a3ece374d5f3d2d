"""The platformer's rules, its clock, and what a player is shown."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracle import check_game
from oracle.check import fingerprint
from oracle.games.platformer.game import Platformer
from oracle.games.platformer.generator import SKILLS, whole_level
from oracle.games.platformer.physics import HALF_WIDTH, RUN_SPEED, STANDING_HEIGHT
from oracle.games.platformer.pictures import picture
from oracle.games.platformer.state import OPTION_NAMES, VIEW_AHEAD, VIEW_BEHIND, Tile
from oracle.play.arena import Arena, Sampling
from oracle.play.question import ask, new_question, state_of
from policy_lab.evaluate import evaluate

FLAT = ("@" + "." * 58 + "F", "#" * 60)


class Run:
    """A game on a map, from a standstill and with every enemy facing left."""

    def __init__(self, path, *rows, **settings):
        path.write_text("\n".join(rows))
        self.game = Platformer(level=str(path), **settings)
        self.world = self.game.new_world()
        self.world.start(0)
        self.world.state[:] = self.world.opening
        self.state = self.world.state[0]
        self.player = self.state["player"]
        self.highest = 0.0

    def play(self, name, times=1):
        for _ in range(times):
            if not self.world.ended():
                self.world.play(OPTION_NAMES.index(name))
                self.highest = max(self.highest, self.player["y"] - self.world.opening["player"]["y"][0])
        return self

    def until(self, name, x):
        while self.player["x"] < x and not self.world.ended():
            self.play(name)
        return self

    def facts(self):
        question = new_question(self.game)
        return state_of(self.game, self.world, question, ask(self.world, question))

    def totals(self):
        totals = np.zeros(len(self.game.totals))
        self.world.report(totals)
        return dict(zip(self.game.totals, totals.tolist(), strict=True))


@pytest.fixture
def run(tmp_path):
    return lambda *rows, **settings: Run(tmp_path / "level.txt", *rows, **settings)


def test_the_options_are_the_rows_in_order():
    assert Platformer().options == OPTION_NAMES and len(OPTION_NAMES) == 13


def test_a_change_of_the_rules_raises_the_version():
    assert (Platformer.version, fingerprint(Platformer())[:12]) == (1, "92d51237b9fe")


@pytest.mark.parametrize("settings", [{"latency_ms": 100}, {"level": "cavern"}, {"skill": "recover"}])
def test_it_keeps_the_contract(settings):
    assert check_game(Platformer, **settings) is None


def test_speed_builds_up_and_braking_stops_sooner_than_coasting(run):
    assert 0 < run(*FLAT).play("right_run").player["speed"] < RUN_SPEED / 2
    assert run(*FLAT).play("right", 9).player["speed"] < run(*FLAT).play("right_run", 9).player["speed"] == RUN_SPEED
    braked, coasted = (run(*FLAT).play("right_run", 9).play(name, 3).player["speed"] for name in ("left", "wait"))
    assert braked <= 0 < coasted


def test_a_jump_grows_with_speed_and_with_holding(run):
    tapped = run(*FLAT).play("jump").play("wait", 5).highest
    standing, walking, running = (
        run(*FLAT).play(name, 9).play("jump", 5).highest for name in ("wait", "right", "right_run")
    )
    assert tapped + 0.5 < standing < walking < 4 < running < 5


@pytest.mark.parametrize(("frames_to_land", "jumps"), [(1, True), (6, True), (7, False)])
def test_a_jump_command_waits_six_frames_for_the_landing(run, frames_to_land, jumps):
    game = run(*FLAT)
    game.player["on_ground"] = False
    game.player["rise"] = -0.3
    game.player["y"] += 0.3 * frames_to_land - 0.1
    assert (game.play("jump").player["rise"] > 0) == jumps


def test_each_new_jump_command_on_the_ground_jumps_again(run):
    game = run(*FLAT)
    rising = [game.play("jump").player["rise"] > 0 for _ in range(14)]
    assert sum(now and not before for before, now in pairwise([False, *rising])) == 3


TALL_PIPE = (*["..........PP"] * 3, "........@.PP...F", "#" * 16)


def test_a_tall_pipe_needs_backing_up(run):
    assert run(*TALL_PIPE).play("right_run_jump", 60).player["x"] == 10 - HALF_WIDTH
    game = run(*TALL_PIPE).play("left_run", 4).play("right_run", 6).play("right_run_jump", 7).play("right", 20)
    assert (game.totals()["cleared"], game.totals()["pipes"]) == (1, 1)


@pytest.mark.parametrize(("pace", "cleared"), [("right", 0), ("right_run", 1)])
def test_a_wide_gap_needs_speed(run, pace, cleared):
    game = run("@..................F", "#########......#####").until(pace, 8.1).play("right_run_jump", 7)
    totals = game.play("right", 20).totals()
    assert (totals["cleared"], totals["gaps"], totals["deaths"]) == (cleared, cleared, 1 - cleared)


@pytest.mark.parametrize(("enemy", "survives"), [("W", True), ("S", False), ("B", False)])
def test_only_a_walker_can_be_stomped(run, enemy, survives):
    game = run(f"@....{enemy}....F", "#" * 11)
    game.player["x"] = 5.3
    game.player["y"] = 2.0
    game.play("wait")
    assert game.state["dead"] != survives
    assert (game.player["rise"] > 0 and not game.facts()["objects"]) == survives


def test_a_walker_kills_from_the_side_and_turns_at_a_ledge(run):
    assert run("@....W....F", "#" * 11).play("wait", 30).state["dead"]
    game = run("@....W....F", "##.########").play("wait", 12)
    assert game.facts()["objects"][0]["velocity"] > 0


@pytest.mark.parametrize(("name", "dead"), [("down", False), ("wait", True), ("jump", True)])
def test_a_flyer_in_a_tunnel_must_be_ducked(run, name, dead):
    assert run("=" * 11, "", "........B", "..@.......F", "#" * 11).play(name, 20).state["dead"] == dead


def test_a_slide_into_a_slot_goes_on_as_a_crawl(run):
    rows = (*["........====="] * 6, "@..............F", "#" * 16)
    assert run(*rows).play("right_run", 60).player["x"] == 8 - HALF_WIDTH
    assert run(*rows).until("right_run", 6.2).play("down", 3).play("right", 60).state["cleared"]


def test_the_time_limit_ends_the_game_without_a_death(run):
    game = run(*FLAT).play("wait", 1000)
    assert game.world.truncated()
    assert [game.totals()[name] for name in ("cleared", "deaths", "seconds")] == [0, 0, 59 * 18 / 60]


def test_obstacles_are_counted_by_kind(run):
    game = run(".........===", "", "............B", "@.XX.PP.....W.S.X...F", "#######.##.##########")
    game.state["furthest_x"] = 13.5
    kinds = ("enemies", "flyers", "pipes", "gaps", "stairs", "ceilings", "distance")
    assert [game.totals()[kind] for kind in kinds] == [1, 1, 1, 2, 1, 1, 13]


@pytest.mark.parametrize(("latency", "late", "between"), [(0, 0, 8), (100, 6, 8), (418, 25, 25)])
def test_the_last_keys_are_held_until_a_late_answer_comes(run, latency, late, between):
    game = run(*FLAT, latency_ms=latency).play("right_run")
    assert game.world.time() == between
    assert game.player["speed"] == pytest.approx(0.0045 * (between - late))
    assert game.play("wait").player["speed"] == pytest.approx(max(0.0045 * between - 0.004 * (between - late), 0))
    assert game.totals()["age_frames"] == late


@pytest.mark.parametrize(("clock", "expected"), [("realtime", [50, 400, 5.1]), ("lockstep", [0, 0, 0])])
def test_a_servers_time_is_added_and_reported(run, clock, expected):
    game = run(*FLAT, clock=clock, latency_ms=50)
    game.world.delay(350)
    totals = game.play("wait", 10).totals()
    assert [totals[name] for name in ("p50_ms", "p95_ms", "age_frames")] == pytest.approx(expected)


def test_the_facts_describe_the_terrain_ahead(run):
    game = run(".......===", "", "", "...........PP", ".@..##..S..PP..F", "##..############")
    facts = game.facts()
    expected = {
        **{"gap_start": 0.5, "gap_end": 2.5, "landing_height": 1, "next_gap_start": VIEW_AHEAD},
        **{"wall_distance": 2.5, "wall_height": 1, "step_3_distance": 4.5, "step_3_height": 0, "room_behind": 1.5},
        **{"ceiling_start": 5.5, "ceiling_end": 8.5, "ceiling_height": 4, "enemy_distance": 7},
    }
    assert {name: facts[name] for name in expected} == expected
    assert facts["objects"] == [
        {"ahead": 7, "above": 0, "velocity": pytest.approx(-2.1), "stompable": False, "flies": False}
    ]


@pytest.mark.parametrize(("arc", "commands"), [("short", 1), ("middle", 2), ("long", 4)])
def test_an_arc_ends_near_where_the_jump_does(run, arc, commands):
    game = run("@" + "." * 20 + "W" + "." * 10 + "F", "#" * 33).play("right_run", 9)
    facts = game.facts()
    x = game.player["x"]
    game.play("right_run_jump", commands)
    game.world = game.world._replace(reel=np.zeros(200, game.world.state.dtype))
    frames = slice(game.world.time() + 1, game.play("right_run", 4).world.time())
    landing = next(state for state in game.world.reel[frames] if state["player"]["on_ground"])
    assert facts[f"{arc}_arc"] == pytest.approx(landing["player"]["x"] - x, abs=0.5)
    to_enemy = landing["enemies"][0]["x"] - landing["player"]["x"]
    assert facts[f"{arc}_arc_enemy_ahead"] == pytest.approx(to_enemy, abs=0.6)


def _facts_and_picture(game, world):
    question = new_question(game)
    return state_of(game, world, question, ask(world, question)), picture(world).tobytes()


@given(st.integers(1000, 9999), st.integers(0, 60), st.sampled_from([0, -1, 3, 63]))
def test_nothing_off_the_screen_reaches_a_player(seed, decisions, solid):
    game = Platformer()
    arena = Arena(game, "rule", sampling=Sampling(1.0, most=decisions))
    arena.play(seed)
    world = arena.world
    before = _facts_and_picture(game, world)
    x = world.state["player"]["x"][0]
    columns = np.arange(world.terrain["solid"].shape[1])
    hidden = (columns + 1 <= x - VIEW_BEHIND) | (columns >= x + VIEW_AHEAD)
    world.terrain["solid"][0, hidden] = solid
    world.terrain["tiles"][0, hidden] = Tile.PIPE
    enemies = world.state["enemies"][0]
    enemies["alive"][(enemies["x"] < x - VIEW_BEHIND - 1) | (enemies["x"] > x + VIEW_AHEAD + 1)] = False
    assert _facts_and_picture(game, world) == before


def test_the_picture_shows_the_keys_that_the_facts_give(run):
    pictures = set()
    for name in ("wait", "left", "right", "jump", "left_jump", "right_jump", "down"):
        game = run(*FLAT).play(name)
        game.player["x"] = 3.0
        game.player["y"] = 1.0
        pictures.add(picture(game.world).tobytes())
    assert len(pictures) == 7


@given(st.integers(1000, 9999), st.lists(st.tuples(st.integers(0, 12), st.integers(1, 6)), max_size=30))
def test_the_player_never_enters_a_tile(seed, commands):
    world = Platformer(difficulty=5).new_world()
    world.start(seed)
    player = world.state[0]["player"]
    for option in (option for option, times in commands for _ in range(times)):
        if world.ended():
            break
        world.play(option)
        top = player["y"] + (0.75 if player["ducking"] else STANDING_HEIGHT)
        columns = slice(int(player["x"] - HALF_WIDTH), int(np.ceil(player["x"] + HALF_WIDTH)))
        assert not world.terrain["tiles"][0, columns, max(int(player["y"]), 0) : max(int(np.ceil(top)), 0)].any()


def test_the_film_and_the_pictures_follow_the_game():
    game = Platformer(latency_ms=50)
    played = Arena(game, "rule", sampling=Sampling(1.0)).play(1001)
    choices = played.kept.notes["choice"].tolist()
    totals = dict(zip(game.totals, played.totals, strict=True))
    film = game.film(1001, choices)
    assert len(film.sprites) == round(60 * totals["seconds"]) + 1
    assert film.counters["distance"][-1] == pytest.approx(totals["distance"], abs=1)
    assert len(film.markers) == 13 * len(choices) and len(film.deaths) == totals["deaths"]
    assert film.sprites[..., 3].max() < len(film.looks)
    assert [each.shape for each in game.pictures(1001, choices)] == [(224, 320, 3)] * (len(choices) + 1)


def test_levels_are_about_200_tiles_and_differ():
    levels = [whole_level(seed, 3) for seed in range(1000, 1050)]
    assert all(185 < level.flag < 230 for level in levels)
    assert len({level.tiles.tobytes() for level in levels}) == 50


@pytest.mark.parametrize("skill", SKILLS)
def test_a_skill_is_a_short_scene_that_the_search_clears(skill):
    mean = evaluate(Platformer, "oracle", "1000-1009", workers=1, skill=skill)["mean"]
    obstacles = {"enemy": ["enemies"], "pipe": ["pipes"], "gap": ["gaps"], "recover": ["pipes", "gaps"]}[skill]
    assert mean["cleared"] == 1 and mean["distance"] < 30 and sum(mean[kind] for kind in obstacles) >= 1


@pytest.mark.slow
def test_it_is_a_real_test():
    def cleared(player):
        return evaluate(Platformer, player, "100-299")["mean"]["cleared"]

    assert cleared("oracle") >= 0.99 and cleared("random") <= 0.01
    assert cleared(lambda state: "right_run_jump") < 0.1 and cleared("rule") < 0.6


@pytest.mark.slow
@pytest.mark.parametrize("latency_ms", [0, 100])
def test_the_released_model_clears_most_levels(latency_ms):
    assert evaluate("platformer", "platformer", "100-299", latency_ms=latency_ms)["mean"]["cleared"] > 0.8


@pytest.mark.slow
def test_the_released_model_for_the_screen_plays_as_its_card_says():
    assert evaluate("platformer", "platformer-screen", "100-299")["mean"]["cleared"] > 0.48
