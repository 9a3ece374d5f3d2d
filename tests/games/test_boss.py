"""The boss fight: its rules, its picture, and that it is a real test."""

import hashlib

import numpy as np
import pytest

from oracle import ScreenPolicy
from oracle.games import make_game
from oracle.games.boss.attacks import BOSS_WIDTH
from oracle.games.boss.bodies import SPARK_REACH, STANDING_Y
from oracle.games.boss.fight import SAFE_FRAMES
from oracle.games.boss.state import (
    BOSS_HEALTH,
    HEIGHT,
    LAST_FRAME,
    MAX_HAZARDS,
    OPTION_NAMES,
    PHASE_HEALTH,
    WIDTH,
    Activity,
    Attack,
    Kind,
)
from oracle.keys import Controls
from oracle.play.arena import Arena, Sampling
from policy_lab.evaluate import evaluate

GAME = make_game("boss")
NONE, RIGHT, JUMP = map(OPTION_NAMES.index, ("none", "right", "jump"))


def started(seed=1, **settings):
    world = GAME.changed(**settings).new_world()
    world.start(seed)
    return world, world.state[0]


def peaceful(**settings):
    world, state = started(**settings)
    state["boss"]["rest"] = LAST_FRAME
    return world, state


def searched(seed):
    """The world at each decision of a fight that the search plays."""
    choices = Arena(GAME, "oracle", sampling=Sampling(1.0)).play(seed).kept.notes["choice"].tolist()
    world, _ = started(seed)
    for choice in choices:
        yield world
        world.play(choice)


def test_the_rules_are_those_of_their_version():
    """If this fails, raise the game's version: its released models and figures are of these rules."""
    games = evaluate(GAME, "rule", "1-20", workers=1)["games"]
    counts = [[round(60 * each["seconds"]), round(BOSS_HEALTH * each["damage"]), each["bolt_hits"]] for each in games]
    assert (GAME.version, hashlib.sha256(str(counts).encode()).hexdigest()[:12]) == (1, "145092459971")


def test_chance_and_standing_still_fail_and_the_search_wins():
    for player in ("random", lambda state: "none"):
        mean = evaluate(GAME, player, "1-10", workers=1)["mean"]
        assert mean["won"] == 0 and mean["damage"] < 0.25
    assert evaluate(GAME, "oracle", "1-10", workers=1)["mean"]["won"] == 1


def test_the_totals_agree_with_each_other():
    games = [each for player in ("rule", "random") for each in evaluate(GAME, player, "1-50", workers=1)["games"]]
    assert {each["phase"] for each in games} == {1, 2, 3} and {each["won"] for each in games} == {0, 1}
    for each in games:
        assert sum(each[total] for total in GAME.failure_totals.values()) == 4 - each["health"]
        assert each["won"] == (each["damage"] == 1) == (each["health"] > 0)
        assert each["phase"] == min(round(each["damage"] * BOSS_HEALTH) // PHASE_HEALTH + 1, 3)
        healths = [4, each["phase_2_health"], each["phase_3_health"]]
        times = [0, each["phase_2_seconds"], each["phase_3_seconds"]]
        reached = each["phase"]
        assert set(healths[reached:] + times[reached:]) <= {None}
        assert np.all(np.diff([*healths[:reached], each["health"]]) <= 0)
        assert np.all(np.diff([*times[:reached], each["seconds"]]) >= 0)


def test_each_phase_has_its_own_attacks_and_each_is_signalled():
    attacks = {phase: set() for phase in range(3)}
    for seed in range(5):
        warned = -1
        for world in searched(seed):
            state = world.state[0]
            boss = state["boss"]
            assert state["hazard_count"] < MAX_HAZARDS
            if "warning" in dict(GAME.picture_labels(world)):
                warned = state["frame"]
            if boss["activity"] == Activity.ATTACKING:
                assert 0 < boss["began"] - warned <= 6
                attacks[boss["phase"]].add(Attack(boss["attack"]).name)
    assert attacks == {
        0: {"AIMED", "ARCS", "WAVES"},
        1: {"AIMED", "ARCS", "MINIONS"},
        2: {"AIMED", "WAVES", "MINIONS", "CHARGE"},
    }


@pytest.mark.parametrize(
    ("phase", "gap", "option", "hits"),
    [(0, -10, NONE, True), (0, 10, NONE, False), (1, -10, NONE, False), (1, -10, JUMP, True)],
)
def test_sparks_hit_only_from_some_places(phase, gap, option, hits):
    world, state = peaceful()
    state["boss"]["phase"] = phase
    state["player"]["x"] = 20
    for _ in range(10):  # in which a hovering boss takes off
        world.play(NONE)
    state["player"]["x"] = state["boss"]["x"] - BOSS_WIDTH / 2 - SPARK_REACH - gap
    for _ in range(10):
        world.play(option)
    assert (state["boss"]["health"] < BOSS_HEALTH) == hits


def test_a_hit_is_followed_by_a_moment_of_safety():
    world, state = peaceful()
    state["player"]["x"] = state["boss"]["x"]
    while not world.ended():
        world.play(NONE)
    assert state["frame"] == 1 + 3 * SAFE_FRAMES and world.failures() == 4 and not world.truncated()


@pytest.mark.parametrize(
    ("settings", "frames"),
    [({}, 6), ({"latency_ms": 50}, 3), ({"latency_ms": 100}, 0), ({"latency_ms": 100, "clock": "lockstep"}, 6)],
)
def test_the_last_keys_stay_held_until_the_answer_comes(settings, frames):
    world, state = peaceful(**settings)
    before = float(state["player"]["x"])
    world.play(RIGHT)
    assert state["player"]["x"] - before == 2.5 * frames and state["frame"] == 6


def test_a_copy_does_not_know_the_next_attack():
    world, _ = started()
    twin = GAME.new_world()
    attacks = set()
    for stream in range(20):
        world.branch(twin, stream, 600)
        while twin.state["boss"]["activity"] == Activity.RESTING:
            twin.play(NONE)
        attacks.add(twin.state["boss"]["attack"].item())
    assert len(attacks) == 3


def test_a_picture_moves_everywhere_and_changes_nothing():
    world, _ = peaceful()
    before = world.state.tobytes()
    [first] = GAME.latest_frames(world)
    assert first.shape == (HEIGHT, WIDTH, 3) and world.state.tobytes() == before
    assert np.array_equal(first, GAME.latest_frames(world)[0])
    world.play(NONE)
    assert (first != GAME.latest_frames(world)[0]).any(axis=2).mean() > 0.7
    assert len(np.unique(first.reshape(-1, 3), axis=0)) > 10_000


@pytest.mark.parametrize("kind", [Kind.BOLT, Kind.BOMB, Kind.WAVE, Kind.MINION])
@pytest.mark.parametrize("x", [2, 150, WIDTH - 2])
def test_a_label_is_the_box_of_what_is_drawn(kind, x):
    world, state = peaceful()
    [without] = GAME.latest_frames(world)
    state["hazards"][0] = (x, 30, -1, 0, kind, 0)
    state["hazard_count"] = 1
    rows, columns = np.nonzero((without != GAME.latest_frames(world)[0]).any(axis=2))
    box = np.clip(dict(GAME.picture_labels(world))[kind.name.lower()], 0, WIDTH)
    drawn = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    margins = (drawn - box) * [1, 1, -1, -1]
    assert margins.min() >= 0 and margins[::2].max() <= 1
    assert margins.max() <= 1 or x != 150  # at an edge, its highest part may be off the screen


def test_its_keys_are_the_arrows_and_space():
    controls = Controls(GAME.for_keys())
    assert controls.keys == ("left", "right", "space") and controls.option("right+space") == "right_jump"
    world, state = peaceful()
    world.play(OPTION_NAMES.index(controls.option("space")))
    assert state["player"]["y"] < STANDING_Y


def test_the_model_of_true_objects_wins():
    assert evaluate(GAME, "boss-objects", "100-119", workers=1)["mean"]["won"] >= 0.9


@pytest.mark.slow
def test_the_released_model_wins_from_pictures_alone():
    policy = ScreenPolicy.from_pretrained("boss")
    wins = 0
    for seed in range(100, 130):
        world, state = started(seed)
        policy.reset()
        while not world.ended():
            world.play(OPTION_NAMES.index(policy.decide(GAME.latest_frames(world)).choice))
        wins += state["boss"]["health"] == 0
    assert wins >= 25
