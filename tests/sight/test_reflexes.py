"""The stage that starts a player of pictures from the best of a few simple players."""

import numpy as np
import pytest
import torch
from scenes import Catch, on_screen

from oracle.games import make_game
from oracle.parallel.workers import Workers
from oracle.play.arena import Arena
from oracle.sight.reflexes import all_reflexes
from policy_lab.network import fresh_policy
from policy_lab.recipes import GameSetup, find_recipe
from policy_lab.train.plan import make_plan
from policy_lab.train.stages import Reflexes
from policy_lab.train.stages.base import Context, Step

SETTINGS = Reflexes(trial=60, decisions=300)


def started(game):
    return SETTINGS.start(fresh_policy(game.schema, 0), Context(game, Workers(1), torch.device("cpu")))


def take_steps(stage, numbers, deadline=np.inf):
    for number in numbers:
        stage.step(Step(number, number / 4, np.random.default_rng(number), deadline))
    return stage.policy()


def mean_reward(game, player):
    return np.mean([Arena(game, player).play(seed).totals[0] for seed in range(500, 504)])


def test_the_best_reflex_is_found_and_copied_and_a_stopped_stage_goes_on(capsys):
    game = on_screen(Catch)
    stage = started(game)
    take_steps(stage, [0, 1])
    assert "left where row_dx is under" in capsys.readouterr().err
    resumed = started(game)
    resumed.restore(stage.state())
    policy = take_steps(stage, [2, 3])
    assert mean_reward(game, policy) > 2 * mean_reward(game, "random")
    assert np.array_equal(take_steps(resumed, [2, 3]).weights["score.weight"], policy.weights["score.weight"])


@pytest.mark.parametrize(("game", "deadline"), [(lambda: make_game("flappy"), np.inf), (lambda: on_screen(Catch), 0)])
def test_with_no_screen_or_no_time_the_model_stays_as_it_was(game, deadline):
    policy = take_steps(started(game()), [0, 1], deadline)
    assert np.array_equal(policy.weights["score.weight"], fresh_policy(game().schema, 0).weights["score.weight"])


def test_each_reflex_has_its_opposite():
    described = {(each.fact, each.tolerance, each.keys) for each in all_reflexes(on_screen(Catch))}
    assert described and described == {(fact, tolerance, keys[::-1]) for fact, tolerance, keys in described}


def test_a_model_to_continue_from_is_not_started_afresh():
    game = on_screen(Catch)
    recipe = find_recipe("default", game.recipes)

    def kinds(start):
        plan = make_plan(GameSetup(game, {}, recipe), recipe, None, start, has_data=False, deadline=np.inf)
        return [stage.kind for stage in plan.stages]

    assert (kinds(None), kinds(fresh_policy(game.schema, 0))) == (["reflex", "ppo", "ppo"], ["ppo", "ppo"])
