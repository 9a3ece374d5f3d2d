"""How a time limit is shared out, on a clock that the game itself moves."""

import time

import pytest
from doors import Doors

from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Evolve, Imitate, Ppo
from policy_lab.train.stages.ppo import PpoStage
from policy_lab.train.validation import is_at_least_as_good


@pytest.fixture
def timed(monkeypatch):
    """A game in which each decision takes 10 ms, and the clock."""
    clock = [0.0]
    monkeypatch.setattr(time, "time", lambda: 1e9 + clock[0])

    class Timed(Doors):
        def play(self, option):
            clock[0] += 0.01
            return super().play(option)

    return Timed, clock


def stages_of(policy):
    return {stage["stage"]: stage["steps"] for stage in policy.about["training"]["stages"]}


def test_stages_share_the_time_and_schedules_fit_it(tmp_path, timed, monkeypatch):
    game, clock = timed
    progress = []
    real_step = PpoStage.step
    monkeypatch.setattr(PpoStage, "step", lambda self, step: progress.append(step.progress) or real_step(self, step))
    stages = (Imitate(), Ppo(10_000, 1000, decisions=128, games=2), Evolve(10_000, 1000, pairs=2))
    policy = train(tmp_path, game=game, recipe=Recipe(DataRecipe(), stages, validation_games=5), minutes=2, workers=1)
    assert 100 < clock[0] < 125
    assert list(stages_of(policy)) == ["imitate", "ppo", "evolve"]
    assert progress == sorted(progress) and progress[0] < 0.1 and progress[-1] > 0.9
    assert policy.scores["games"]


def test_a_stage_that_stretches_uses_its_time_and_one_that_does_not_ends_early(tmp_path, timed):
    game, _ = timed
    stages = (Ppo(2, 1, decisions=128, games=2, stretch=True), Ppo(2, 1, decisions=128, games=2))
    policy = train(tmp_path, game=game, recipe=Recipe(stages=stages, validation_games=2), minutes=1, workers=1)
    first, second = (stage["steps"] for stage in policy.about["training"]["stages"])
    assert first > 8 and second == 2


def test_resume_takes_the_steps_that_the_limit_cut(tmp_path, timed, capsys):
    game, _ = timed
    recipe = Recipe(stages=(Ppo(12, 6, decisions=128, games=2),), validation_games=2)
    assert stages_of(train(tmp_path, game=game, recipe=recipe, minutes=0.2, workers=1))["ppo"] < 12
    assert "--resume goes on" in capsys.readouterr().err
    assert stages_of(train(tmp_path, game=game, recipe=recipe, resume=True, workers=1))["ppo"] == 12


def test_a_game_that_never_ends_still_gives_a_model(tmp_path, timed):
    game, clock = timed
    endless = type("Endless", (game,), {"play": lambda self, option: (game.play(self, option)[0], False)})
    policy = train(tmp_path, game=endless, minutes=0.5, workers=1)
    assert clock[0] < 35 and "No evaluation game ended" in policy.card
    assert policy.decide(policy.example).choice


def test_checkpoints_are_compared_on_the_seeds_that_both_played():
    assert is_at_least_as_good([[2, 2, -90]], [[1, 1]], sign=1)
    assert not is_at_least_as_good([[1, 1]], [[2, 2, -90]], sign=1)
