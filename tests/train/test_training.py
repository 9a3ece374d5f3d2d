import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from doors import Doors
from helpers import ROOT, example, run_python

from oracle.play.arena import Arena, Sampling
from oracle.play.search import SearchSettings
from oracle.settings import draw_settings
from policy_lab.evaluate import evaluate
from policy_lab.network import fresh_policy
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.report.metrics import cross_entropy
from policy_lab.train import train
from policy_lab.train.batches import Batches, Objective
from policy_lab.train.fit import Fitter
from policy_lab.train.stages import Evolve, Imitate, Rounds
from policy_lab.train.stages.evolve import EvolveStage
from policy_lab.train.stages.rounds import RoundsStage
from structured_policy import Policy, PolicyError

TINY = """
validation_games = 4
[data]
decisions = 1500
held_out = 100
players = ["greedy"]
settings = { clock = "lockstep" }
[[stages]]
kind = "imitate"
steps = 4
check_every = 2
batch = 64
regret_cap = 1000
temperature = 20
[[stages]]
kind = "rounds"
steps = 2
check_every = 1
decisions = 100
rate = 0.05
horizon = 30
failure_cost = 25
[[stages]]
kind = "evolve"
steps = 6
check_every = 2
pairs = 12
"""


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    (path := tmp_path_factory.mktemp("recipe") / "tiny.toml").write_text(TINY)
    return str(path)


@pytest.fixture(scope="module")
def unbroken(recipe, tmp_path_factory):
    return train(tmp_path_factory.mktemp("run"), game="pacman", recipe=recipe, device="cpu")


def same_run(one, other):
    return one.files()["model.safetensors"] == other.files()["model.safetensors"] and (
        one.about["training"]["curve"] == other.about["training"]["curve"]
    )


def coins(player):
    return evaluate(Doors(), player, "100-299", workers=1)["mean"]["coins"]


def test_a_plain_game_goes_through_the_same_search_and_trainer(tmp_path):
    plan = Recipe(DataRecipe(1500, 100), (Imitate(steps=10, batch=64), Rounds(2, decisions=200), Evolve(2, pairs=10)))
    policy = train(tmp_path, game=Doors(), recipe=plan, workers=2)
    assert [stage["stage"] for stage in policy.about["training"]["stages"]] == ["imitate", "rounds", "evolve"]
    assert coins("random") < 2 and coins(tmp_path) > 7.5  # the best possible is 8


@pytest.mark.parametrize(
    "stage", [Rounds(10, 10, decisions=300, learning_rate=0.005, batch=64), Evolve(25, 25, pairs=15)]
)
def test_each_later_stage_learns_by_itself(tmp_path, stage):
    assert coins(train(tmp_path, game=Doors(), recipe=Recipe(stages=(stage,)), workers=1)) > 7


def test_the_search_does_not_see_a_plain_games_future():
    arena, told = Arena(Doors(), "first", SearchSettings(horizon=1), Sampling(1.0, labelled=True)), []
    for seed in range(300):
        played = arena.play(seed)
        if arena.world.game.trapped:
            told.append(played.kept.values[-3] == 0)
    assert 0.7 < sum(told) / len(told) < 0.9  # the trap's own chance; with foresight it would be 1


def test_the_best_checkpoint_is_released_not_the_last(tmp_path):
    plan = Recipe(
        DataRecipe(1000, 100), (Imitate(steps=10, batch=64), Evolve(3, 1, pairs=4, noise=5, learning_rate=500))
    )
    training = train(tmp_path, game=Doors(), recipe=plan, workers=1).about["training"]
    assert (
        training["best"]["score"] == max(point["score"] for point in training["curve"]) > training["curve"][-1]["score"]
    )
    assert evaluate(Doors(), tmp_path, "500-549", workers=1)["mean"]["coins"] == training["best"]["score"]


@pytest.mark.parametrize(("stage", "number"), [(RoundsStage, 1), (EvolveStage, 3)])
def test_an_interrupted_run_resumes_to_the_same_bits(recipe, unbroken, tmp_path, monkeypatch, stage, number):
    def step(self, at, real=stage.step):
        real(self, at)
        if at.number == number:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stage, "step", step)
        train(tmp_path, game="pacman", recipe=recipe, device="cpu")
    assert Policy.from_pretrained(tmp_path).decide(example()).choice
    with pytest.raises(PolicyError, match="another recipe or seed"):
        train(tmp_path, game="pacman", recipe=recipe, resume=True, seed=5)
    assert same_run(train(tmp_path, game="pacman", recipe=recipe, resume=True, workers=3, device="cpu"), unbroken)


def test_a_killed_run_resumes_to_the_same_bits(recipe, unbroken, tmp_path):
    command = [sys.executable, "train_structured.py", "--recipe", recipe, "--out", tmp_path, "--device", "cpu"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        assert any("rounds" in line for line in process.stderr)
        process.send_signal(signal.SIGKILL)
    assert same_run(train(tmp_path, game="pacman", recipe=recipe, resume=True, device="cpu"), unbroken)


def test_continuing_never_releases_a_worse_model(recipe, pacman, tmp_path):
    training = train(tmp_path, game="pacman", recipe=recipe, start=pacman).about["training"]
    assert [stage["stage"] for stage in training["stages"][-3:]] == ["start", "rounds", "evolve"]
    assert training["best"]["score"] >= training["curve"][0]["score"]


def test_variety_follows_its_shares():
    drawn = [draw_settings([{"share": 3}, {"speed": [1, 2]}], seed) for seed in range(4000)]
    speeds = [each["speed"] for each in drawn if each]
    assert 900 < len(speeds) < 1100 and 1 <= min(speeds) < 1.02 and 1.98 < max(speeds) < 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[stages]]\nkind = "evolve"\npears = 3', "did you mean 'pairs'"),
        ('[[stages]]\nkind = "evolve"\npairs = 0', "stage 1: Expected `int` >= 1 - at `$.pairs`"),
        ("[[stages]]\nsteps = 3", "needs a kind"),
        ("variety = [{ speed = [0, 9] }]", "--speed"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_work(cli, tmp_path, text, message):
    (path := tmp_path / "recipe.toml").write_text(text)
    assert message in cli("train", "--game", "pacman", "--recipe", path, "--out", tmp_path / "out").refusal()
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_model_trained_on_cuda_plays_anywhere(tmp_path):
    train(tmp_path, game=Doors(), recipe=Recipe(DataRecipe(1500, 100), (Imitate(batch=64),)), device="cuda", workers=1)
    assert coins(tmp_path) > 7.5


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_graphs_fit_as_the_cpu_does(small_data):
    data, losses = small_data.split("train"), []
    for device in map(torch.device, ("cpu", "cuda")):
        fitter, rng = Fitter(fresh_policy(small_data.schema, 0), device), np.random.default_rng(0)
        batches = Batches(data, small_data.schema, Objective(), device)
        for epoch in range(10):
            fitter.epoch(batches, 128, 0.002 * (1 - epoch / 10), rng)
        losses.append(cross_entropy(data, data.scores(fitter.policy())))
    assert losses[1] == pytest.approx(losses[0], abs=0.005)


@pytest.mark.slow
def test_three_minutes_beat_the_best_published_model(tmp_path):
    assert run_python("train_structured.py", "--minutes", "3", "--out", tmp_path).status == 0
    assert evaluate("pacman", tmp_path, "100-299")["mean"]["pellets"] > 425


@pytest.mark.slow
def test_the_baseline_recipe_gives_about_the_published_agreement(tmp_path, cli):
    assert run_python("train_structured.py", "--recipe", "baseline", "--out", tmp_path).status == 0
    assert 0.44 < cli("score", "--model", tmp_path, "--data", tmp_path / "dataset", "--json").json()["agreement"] < 0.56


def test_resume_does_not_write_into_a_folder_of_the_users(cli, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "other files than a model" in cli("train", "--game", "pacman", "--resume", "--out", tmp_path).refusal()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
