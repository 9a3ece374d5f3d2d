"""The released models play as their cards say."""

import json

import pytest

from policy_lab.evaluate import evaluate
from structured_policy import Policy


def pellets(player, **settings):
    return evaluate("pacman", player, "100-299", **settings)["mean"]["pellets"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "floor"), [("pacman", 900), ("pacman-board", 1400)])
def test_the_score_is_the_one_shipped(name, floor):
    shipped, played = json.loads(Policy.from_pretrained(name).companions["scores.json"]), pellets(name)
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
