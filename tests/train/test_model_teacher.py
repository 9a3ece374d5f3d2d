"""A model or the game's rule as the teacher."""

import numpy as np
import pytest
from helpers import random_policy

from oracle.games import make_game
from oracle.games.platformer.game import Platformer
from oracle.play.arena import Arena, Sampling
from policy_lab.players import find_teacher
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Imitate, Rounds
from structured_policy import PolicyError


@pytest.mark.parametrize("see", ["facts", pytest.param("screen", marks=pytest.mark.slow)])
def test_it_labels_with_its_answers_to_the_games_own_facts(tmp_path, see):
    policy = random_policy(Platformer.schema)
    policy.save_pretrained(tmp_path / "teacher")
    game = make_game(Platformer, see=see)
    teacher = find_teacher(game, str(tmp_path / "teacher"))
    labelled = Arena(game, "rule", teacher, Sampling(1.0, labelled=True)).play(1001).kept
    plain = Arena(Platformer(), "rule", sampling=Sampling(1.0)).play(1001).kept
    expected = [list(each.probabilities.values()) for each in policy.decide_many(list(plain.states(policy.schema)))]
    assert labelled.values == pytest.approx(np.ravel(expected), abs=1e-4)


def test_rounds_copy_it(tmp_path):
    game = make_game("tetris", height=6)
    recipe = Recipe(stages=(Rounds(steps=3, check_every=3, decisions=1000, rate=1, batch=32),), validation_games=5)
    student = train(tmp_path / "student", game=game, recipe=recipe, teacher="tetris", workers=1)
    kept = Arena(game, find_teacher(game, "tetris"), sampling=Sampling(1.0, most=200)).play(1000).kept
    states = list(kept.states(game.schema))
    taught = [list(state["options"])[row] for state, row in zip(states, kept.notes["choice"], strict=True)]
    assert np.mean([each.choice for each in student.decide_many(states)] == np.array(taught)) > 0.6
    assert student.about["training"]["teacher"] == "model"


def test_a_recipe_can_name_it_and_the_user_can_name_another(tmp_path):
    stages = (Rounds(steps=1, check_every=1, decisions=50),)
    recipe = Recipe(stages=stages, validation_games=2, teacher_model="tetris")
    options = {"game": make_game("tetris", height=6), "recipe": recipe, "workers": 1}
    assert train(tmp_path / "a", **options).about["training"]["teacher"] == "model"
    by_function = train(tmp_path / "b", teacher=lambda state: min(state["options"]), **options)
    assert by_function.about["training"]["teacher"] == "function"


def test_a_recipe_can_have_the_rule_label_its_data(tmp_path):
    game = make_game("flappy")
    data = DataRecipe(4000, 100, players=("rule",), teacher="rule")
    recipe = Recipe(data, (Imitate(steps=10, batch=64),), validation_games=2, variety=())
    student = train(tmp_path / "student", game=game, recipe=recipe, workers=1)
    kept = Arena(game, "rule", sampling=Sampling(1.0, most=500)).play(1000).kept
    states = list(kept.states(game.schema))
    by_rule = np.array([list(state["options"])[row] for state, row in zip(states, kept.notes["choice"], strict=True)])
    chosen = np.array([each.choice for each in student.decide_many(states)])
    assert all(np.mean(chosen[by_rule == option] == option) > 0.7 for option in game.options)


@pytest.mark.parametrize(("name", "message"), [("no-such-model", "module:function or a model"), ("flappy", "fact")])
def test_a_teacher_that_does_not_fit_is_refused(name, message):
    with pytest.raises(PolicyError, match=f"--teacher.*{message}"):
        find_teacher(make_game("tetris"), name)
