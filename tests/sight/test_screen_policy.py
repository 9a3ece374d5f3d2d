"""A model with its sight: how it is trained, stored and played."""

import json
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from PIL import Image
from scenes import MOVES, Catch, Runner, on_screen

from oracle import GameError, ScreenPolicy, check_game
from oracle.games import make_game
from policy_lab.evaluate import evaluate
from policy_lab.explore import explore
from policy_lab.network import fresh_policy
from policy_lab.recipes import Recipe
from policy_lab.train import train
from structured_policy import SIGHT_FILE, ModelError, Policy, PolicyError, RequestError

SHORT = Recipe(
    stages=({"kind": "ppo", "steps": 12, "decisions": 1024, "batch": 128, "discount": 0.9},), validation_games=2
)


def untrained(game):
    policy = fresh_policy(game.schema, 0)
    return Policy(policy.schema, policy.weights, {}, game.model_files())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("catch") / "model"
    game = on_screen(Catch).changed()
    game.evaluation_games = 5
    train(out, game=game, see="screen", recipe=SHORT, workers=1)
    return out


@pytest.fixture
def policy(folder):
    return ScreenPolicy.from_pretrained(folder)


def test_a_model_learns_from_pictures(folder):
    by_chance = evaluate(Catch, "random", "100-104", workers=1)["mean"]["reward"]
    assert Policy.from_pretrained(folder).scores["mean"]["reward"] > 1.5 * by_chance


def test_pictures_alone_give_the_recorded_play_and_ordinary_requests(folder, policy, tmp_path):
    evaluate(Catch, folder, "100-101", record=tmp_path / "play.jsonl", workers=1)
    plain = Policy.from_pretrained(folder)
    world = Catch().new_world()
    for line in map(json.loads, (tmp_path / "play.jsonl").read_text().splitlines()):
        if line["tick"] == 0:
            world.start(line["seed"])
            policy.reset()
        decision = policy.decide(Catch().latest_frames(world))
        assert policy.request() == {"state": line["state"]} and decision.choice == line["choice"]
        assert plain.decide(policy.request()).probabilities == pytest.approx(decision.probabilities, abs=1e-4)
        world.game.play(decision.choice)


def test_it_can_be_told_what_was_played_and_what_is_legal(policy):
    blank = np.zeros((96, 96, 3), np.uint8)
    assert policy.decide(blank, options=["stay"]).probabilities == {"stay": 1}
    policy.decide(blank)
    policy.decide(blank, played="Left")
    state = policy.request()["state"]
    assert (state["last_action_1"], state["last_action_2"], state["objects"]) == ("left", "stay", [])
    with pytest.raises(RequestError, match="played: unknown option 'jump'"):
        policy.decide(blank, played="jump")


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        (np.zeros((96, 95, 3), np.uint8), r"\(96, 96, 3\), got \(96, 95, 3\)"),
        (np.zeros((96, 96, 4), np.uint8), "must be RGB"),
        (np.zeros((96, 96), np.uint8), "must be RGB"),
        (np.zeros((96, 96, 3)), "uint8"),
        ("frame.png", "NumPy array"),
        (None, "NumPy array"),
        ([], "no frame"),
    ],
)
def test_a_bad_frame_is_refused(policy, frames, words):
    with pytest.raises(RequestError, match=words):
        policy.decide(frames)


def test_noise_views_and_stacks_are_answered(policy):
    noise = np.random.default_rng(0).integers(0, 256, (3, 96, 96, 3), np.uint8)
    noise.flags.writeable = False
    answers = []
    for frames in (noise[:, :, ::-1], list(noise[:, :, ::-1].copy())):
        policy.reset()
        answers.append(policy.decide(frames))
    assert answers[0] == answers[1] and answers[0].choice in MOVES


def test_it_needs_no_torch_and_no_emulator(folder):
    code = f"import sys, oracle; oracle.ScreenPolicy.from_pretrained({str(folder)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded and not {"torch", "ale_py", "gymnasium"} & set(loaded)


def test_the_sight_travels_with_the_model(folder, tmp_path):
    model = Policy.from_pretrained(folder)
    assert model.hub_files("me/catch")[SIGHT_FILE] == (folder / SIGHT_FILE).read_bytes()
    assert json.loads((folder / "config.json").read_text())["format_version"] == 3
    other = replace(on_screen(Catch).sight, most_objects=2).to_bytes()
    start = Policy(model.schema, model.weights, {}, {SIGHT_FILE: other})
    game = Catch()
    game.evaluation_games = 1
    recipe = Recipe(stages=({"kind": "ppo", "steps": 1, "decisions": 64},), validation_games=1)
    assert train(tmp_path, game=game, start=start, recipe=recipe, workers=1).companions[SIGHT_FILE] == other


@pytest.mark.parametrize(
    "changes",
    [
        {"height": 97},
        {"roles": np.zeros(5, np.uint8)},
        {"field": np.array([0, 0, 96, 500.0])},
        {"options": ("a",)},
        None,
    ],
)
def test_a_damaged_sight_is_refused(folder, changes):
    model = Policy.from_pretrained(folder)
    model.companions[SIGHT_FILE] = replace(on_screen(Catch).sight, **changes).to_bytes() if changes else b"cut short"
    with pytest.raises(ModelError, match=r"sight\.safetensors is damaged"):
        ScreenPolicy(model)


def test_a_model_and_a_game_that_do_not_fit_are_refused(folder):
    with pytest.raises(ModelError, match="not its pictures"):
        ScreenPolicy.from_pretrained("tetris")
    with pytest.raises(GameError, match="not the pictures"):
        evaluate(Catch, "tetris", see="screen", workers=1)
    with pytest.raises(GameError, match="learnt on frames of shape"):
        evaluate(Runner, folder, workers=1)
    with pytest.raises(GameError, match="the model plays left, right, stay"):
        evaluate("atari:Pong", folder, workers=1)


def test_a_game_with_no_picture_is_refused():
    class Dark(Catch):
        def latest_frames(self, world):
            return None

    with pytest.raises(GameError, match="has no picture"):
        evaluate(Dark, "random", see="screen", workers=1)


def test_the_rule_and_the_search_still_play_the_true_game():
    game = on_screen(Catch)
    for player in ("rule", "oracle"):
        assert evaluate(game, player, "100", workers=1)["games"] == evaluate(Catch, player, "100", workers=1)["games"]


def test_the_explorer_draws_the_boxes(folder, tmp_path):
    game = Catch()
    game.start(100)
    [picture] = on_screen(Catch).pictures(100, [])
    assert picture.shape == (384, 384, 3) and (picture[4 * 88 - 2, 4 * 44 : 4 * 56] == 255).all()
    for name in ("page.html", "clip.gif"):
        path = explore([folder], tmp_path / name, game=Catch, seeds="100", score_seeds="100", clip="0-1", workers=1)
        assert path.stat().st_size > 1000
    with Image.open(path) as clip:
        bars = np.asarray(clip.convert("RGB"))[-3 * 16 :].astype(int)
    assert (np.abs(bars - (255, 215, 0)).sum(-1) < 30).any(), "the likeliest option's bar is gold"


class CatchEnvironment(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(3)
    layouts = {
        "last": lambda picture: picture,
        "first": lambda picture: np.moveaxis(picture, -1, 0),
        "grey": lambda picture: picture[..., 1],
        "stack": lambda picture: np.stack([0 * picture[..., 1]] * 3 + [picture[..., 1]]),
    }

    def __init__(self, layout):
        self.laid_out = self.layouts[layout]
        self.observation_space = gymnasium.spaces.Box(0, 255, self.laid_out(Catch.backdrop).shape, np.uint8)
        self.game = Catch()

    def reset(self, *, seed=None, options=None):
        self.game.start(seed)
        return self.laid_out(self.game.render()), {}

    def step(self, action):
        reward, _ = self.game.play(list(MOVES)[action])
        return self.laid_out(self.game.render()), reward, False, self.game.steps >= 100, {}


gymnasium.register("CatchPictures-v0", CatchEnvironment)


@pytest.mark.parametrize("layout", CatchEnvironment.layouts)
def test_an_image_observation_is_seen(layout):
    game = make_game("gym:CatchPictures-v0", env=f"layout={layout}")
    world = game.game.new_world()
    world.start(3)
    [frame] = game.game.latest_frames(world)
    assert game.sees_screen and frame.shape == (96, 96, 3)
    assert np.array_equal(frame[..., 1], world.game._environment.unwrapped.game.render()[..., 1])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), [("CatchPictures-v0", {"env": "layout=grey"}), ("CartPole-v1", {})])
def test_an_environment_is_played_from_its_pictures(name, settings):
    game = make_game(f"gym:{name}", see="screen", **settings)
    check_game(game)
    assert evaluate(game, untrained(game), "100-101", workers=2)["games"][1]["seed"] == 101


def test_see_takes_only_what_a_game_has():
    with pytest.raises(PolicyError, match="--see: unknown value"):
        make_game(Catch, see="pixels")
    with pytest.raises(GameError, match="gives only pictures"):
        make_game("atari:Pong", see="facts")
