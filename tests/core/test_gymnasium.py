"""Gymnasium's environments as games, and our games as environments."""

import sys

import gymnasium
import numpy as np
import pytest
from doors import Doors
from gymnasium import spaces
from gymnasium.utils import EzPickle
from gymnasium.utils.env_checker import check_env
from helpers import random_policy

from oracle import CompiledPolicy, GameError, check_game, declare
from oracle.check import copy_fault
from oracle.environments import GameEnvironment
from oracle.games import REGISTRY, make_game
from oracle.gym import EnvironmentGame
from oracle.play.arena import Arena, Sampling
from oracle.play.search import SearchSettings
from policy_lab.collect import collect
from policy_lab.data.dataset import SPLITS
from policy_lab.evaluate import evaluate
from policy_lab.train import train


class Guess(gymnasium.Env):
    """Name the next toss of a coin. Action 5 and every second step's action 3 are masked."""

    action_space = spaces.Discrete(3, start=3)

    def __init__(self, size=1):
        self.observation_space = spaces.Box(0, 99, (size,))

    def _observe(self):
        mask = np.array([self.steps % 2, 1, 0], np.int8)
        return np.full(self.observation_space.shape, self.steps, np.float32), {"action_mask": mask}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._observe()

    def step(self, action):
        assert self._observe()[1]["action_mask"][action - 3]
        self.steps += 1
        observation, info = self._observe()
        return observation, float(action == self.np_random.integers(3, 5)), self.steps == 60, False, info


class Rebuilt(Guess, EzPickle):
    """Like Box2D's environments, it is made anew when copied."""

    def __init__(self):
        Guess.__init__(self)
        EzPickle.__init__(self)


class Amnesiac(Rebuilt):
    steps = 1


for kind in (Guess, Rebuilt, Amnesiac):
    gymnasium.register(f"{kind.__name__}-v0", kind)


class Gated(Guess):
    """Says what is legal as sb3-contrib asks, from inside a wrapper that its entry point adds."""

    def _observe(self):
        return super()._observe()[0], {}

    def step(self, action):
        return self._observe()[0], float(action), True, False, {}

    def action_masks(self):
        return [False, False, True]


gymnasium.register("Gated-v0", lambda **settings: gymnasium.Wrapper(Gated(**settings)), max_episode_steps=9)


def test_a_mask_method_and_a_wrapped_entry_point():
    assert evaluate("gym:Gated-v0", "random", workers=1, env="size=2")["mean"] == {"reward": 5}


@pytest.mark.parametrize("name", ["Rebuilt-v0", "Amnesiac-v0", "LunarLander-v3"])
def test_an_environment_that_cannot_be_copied_is_played_but_not_searched(name):
    assert "loses" in copy_fault(make_game(f"gym:{name}"))
    assert len(evaluate(f"gym:{name}", "random", [1], workers=1)["games"]) == 1
    with pytest.raises(GameError, match="cannot be searched"):
        evaluate(f"gym:{name}", "oracle", workers=1)


def test_named_actions_may_come_in_any_order():
    class Named(EnvironmentGame):
        actions = {"zig": 3, "Mid": 5, "ahead": 4}
        schema = declare(actions, shared={"steps": (0, 99)})

        def make_environment(self):
            return Guess()

        def observed(self):
            return self.observation

    game = Named()
    game.start(0)
    assert list(game.question()["options"]) == ["ahead"]
    game.play("ahead")
    assert list(game.question()["options"]) == ["ahead", "zig"]
    kept = Arena(game, "first", sampling=Sampling(1.0)).play(0).kept
    assert [list(state["options"]) for state in kept.states(game.schema)][:2] == [["ahead"], ["ahead", "zig"]]


def test_a_module_in_the_current_folder_may_register_the_environment(tmp_path, monkeypatch):
    code = "import gymnasium; gymnasium.register('Mine-v0', 'gymnasium.envs.classic_control:CartPoleEnv')"
    (tmp_path / "my_own_envs.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert make_game("gym:my_own_envs:Mine-v0").options == ("0", "1")


@pytest.mark.parametrize(("cap", "expected"), [(100, (True, False)), (1, (False, True))])
def test_only_a_cap_truncates(cap, expected):
    members = {"max_decisions": cap, "play": lambda self, option: (Doors.play(self, option)[0], self.room == 2)}
    environment = GameEnvironment(type("Short", (Doors,), members)())
    environment.reset(seed=0)
    flags = (False, False)
    while not any(flags):
        flags = environment.step(0)[2:4]
    assert flags == expected


def test_a_game_with_few_states_fills_every_split(tmp_path):
    data = collect("gym:FrozenLake-v1", tmp_path, decisions=1200, horizon=1, workers=1)
    assert [len(data.split(name)) for name in SPLITS] == [1200, 120, 120]
    assert "as often as they occur" in (tmp_path / "README.md").read_text()


def test_masks_are_honoured_and_workers_need_no_registration():
    assert evaluate("gym:Guess-v0", "random", "1-8", workers=2) == evaluate("gym:Guess-v0", "random", "1-8", workers=1)
    played = Arena(make_game("gym:Guess-v0"), "random", sampling=Sampling(1.0)).play(0)
    assert played.kept.notes["count"].tolist() == [1, 2] * 30


def test_rollouts_do_not_see_the_next_toss():
    arena = Arena(make_game("gym:Guess-v0"), "oracle", SearchSettings(horizon=1))
    assert 26 < np.mean([arena.play(seed).totals[0] for seed in range(12)]) < 34  # foresight would give 45


def test_a_model_with_over_64_inputs_plays_as_it_decides():
    game = make_game("gym:Guess-v0", env="size=150")
    policy, facts = random_policy(game.schema, 3), np.random.default_rng(0).uniform(0, 99, (50, 3, 151))
    facts[..., 0] = range(3)
    compiled = CompiledPolicy(policy.schema, policy.weights)
    without_late_inputs = np.where(np.arange(151) > 64, 0, facts)
    assert np.abs(policy.probabilities(facts) - policy.probabilities(without_late_inputs)).max() > 0.1
    assert compiled.probabilities(facts) == pytest.approx(policy.probabilities(facts), abs=1e-4)


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1", "FrozenLake-v1"])
def test_common_environments_keep_the_contract(name):
    assert check_game(f"gym:{name}") is None


@pytest.mark.parametrize("env", ["is_slippery=False, map_name=8x8", '{"is_slippery": false, "map_name": "8x8"}'])
def test_settings_reach_the_environment(cli, env):
    report = cli("evaluate", "--game", "gym:FrozenLake-v1", "--env", env, "--player", "first", "--json", "--workers", 1)
    assert report.json()["mean"] == {"reward": 0}
    game = make_game("gym:FrozenLake-v1", env=env)
    assert len(game.schema.facts) == 65 and len(game.make_environment().unwrapped.P[0][0]) == 1


@pytest.mark.parametrize(
    ("name", "env", "message"),
    [
        ("Pendulum-v1", "", "must be Discrete"),
        ("Guess-v0", "size=2000", "past the limit of 1,024"),
        ("FrozenLake-v1", "map_name=9x9", "KeyError.*check --env"),
        ("FrozenLake-v1", "desc=7", "check --env"),
        ("Guess-v0", "size=-1", "check --env"),
        ("CartPol-v1", "", "Did you mean: `CartPole`"),
        ("CartPole-v1", "gravity=1", "unexpected keyword argument 'gravity'"),
        ("CartPole-v1", "gravity", "expected name=value"),
    ],
)
def test_what_is_missing_is_named(name, env, message):
    with pytest.raises(GameError, match=message):
        make_game(f"gym:{name}", env=env)


@pytest.mark.parametrize("name", REGISTRY)
def test_our_games_are_environments(name):
    environment = gymnasium.make(f"oracle.environments:structured_policy/{name.title()}-v0")
    check_env(environment.unwrapped)
    world_order = Arena(make_game(name), "random", sampling=Sampling(1.0)).play(5)
    _, info = environment.reset(seed=5)
    for facts, note in zip(world_order.kept.by_decision(world_order.kept.own), world_order.kept.notes, strict=True):
        assert np.flatnonzero(info["action_mask"]).tolist() == sorted(facts[:, 0])
        observation, _, terminated, truncated, info = environment.step(int(facts[note["choice"], 0]))
        assert observation in environment.observation_space and info["was_legal"]
    assert terminated and not truncated
    np.testing.assert_array_equal(list(info["totals"].values()), world_order.totals)


@pytest.mark.slow
def test_cartpole_reaches_500_with_the_defaults(tmp_path):
    assert evaluate("gym:CartPole-v1", train(tmp_path, game="gym:CartPole-v1"), "100-199")["mean"]["reward"] == 500


def test_meanings_come_from_a_docstring_only_where_it_lists_just_these_numbers():
    car = make_game("gym:MountainCar-v0")
    assert car.option_notes["1"] == "Don't accelerate" and car.fact_notes["obs_1"] == "velocity of the car"
    lake = make_game("gym:FrozenLake-v1")
    assert lake.option_notes["2"] == "Move right"
    assert lake.fact_notes["obs_15"] == "number 15 of the environment's observation"
