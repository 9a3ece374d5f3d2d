"""The released models play as their cards say."""

import json

import pytest

from oracle.games import REGISTRY, as_seen_by, make_game
from policy_lab.evaluate import evaluate
from structured_policy import Policy, bundled_models


def pellets(player, **settings):
    return evaluate("pacman", player, "100-299", **settings)["mean"]["pellets"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "floor"), [("pacman", 900), ("pacman-board", 1500)])
def test_the_score_is_the_one_shipped(name, floor):
    shipped = json.loads(Policy.from_pretrained(name).companions["scores.json"])
    played = pellets(name)
    # Another processor may round a near tie the other way, and a game then takes another course.
    assert shipped["ci95"]["pellets"][0] < played < shipped["ci95"]["pellets"][1] and played >= floor


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"clock": "lockstep"}, {"latency_ms": 55}])
def test_pacman_beats_the_best_published_model_on_other_clocks(settings):
    assert pellets("pacman", **settings) > 425


@pytest.mark.slow
@pytest.mark.parametrize("maze", ["arches", "ladders", "rings"])
def test_both_models_double_greedy_on_mazes_they_never_saw(maze):
    assert min(pellets("pacman", maze=maze), pellets("pacman-board", maze=maze)) >= 2 * pellets("greedy", maze=maze)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"latency_ms": 10}, {"random_opening": 3}])
def test_pacman_does_not_rest_on_one_opening(settings):
    assert pellets("pacman", **settings) > 950


@pytest.mark.slow
def test_flappy_reaches_the_cap():
    assert evaluate("flappy", "flappy", "100-199")["mean"]["pipes"] >= 199


@pytest.mark.parametrize("track", ["harbour", "summit"])
def test_racing_finishes_ahead_of_its_rule(track):
    ours, rule = (evaluate("racing", player, "100-131", track=track)["mean"] for player in ("racing", "rule"))
    assert ours["finished"] == 1 and ours["lap_seconds"] < rule["lap_seconds"]


def test_snake_fills_nine_tenths_of_the_board():
    assert evaluate("snake", "snake", "100-119")["mean"]["filled"] > 0.9


@pytest.mark.slow
def test_tetris_doubles_dellacherie():
    ours, rule = (evaluate("tetris", player, "100-299")["mean"]["lines"] for player in ("tetris", "rule"))
    assert ours > 2 * rule


@pytest.mark.parametrize("name", sorted(REGISTRY.keys() & bundled_models()))
def test_a_released_model_answers_its_example(name):
    policy = Policy.from_pretrained(name)
    schema = as_seen_by(make_game(name), policy).schema
    assert (policy.schema.facts, policy.schema.object_facts) == (schema.facts, schema.object_facts)
    # PPO moves the inputs' centres and scales.
    assert [each[:4] for each in policy.schema.inputs] == [each[:4] for each in schema.inputs]
    assert sum(policy.decide(json.loads(policy.companions["example.json"])).probabilities.values()) == pytest.approx(1)
