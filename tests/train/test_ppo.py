"""Learning from rewards."""

import random
import threading

import numpy as np
import pytest
import torch
from doors import Doors
from hypothesis import given
from hypothesis import strategies as st
from meteors import Meteors

from oracle import PlainGame, declare
from oracle.games import make_game
from oracle.play import rollouts
from oracle.play.arena import Arena, Sampling
from oracle.play.rollouts import After, Order, play_orders
from policy_lab.collect import collect
from policy_lab.evaluate import evaluate
from policy_lab.network import OptionScorer, fresh_policy
from policy_lab.recipes import Recipe
from policy_lab.train import train
from policy_lab.train.reinforcement.critic import advantages
from policy_lab.train.reinforcement.normaliser import Normaliser
from policy_lab.train.reinforcement.observations import InputReader
from policy_lab.train.stages import Ppo
from policy_lab.train.stages.ppo import PpoStage
from structured_policy import PolicyError


def recipe(steps, **settings):
    stage = Ppo(steps, steps, **{"decisions": 512, "games": 4, "batch": 128, **settings})
    return Recipe(stages=(stage,), validation_games=5)


def mean_score(game, player):
    return next(iter(evaluate(game, player, "100-149", workers=1)["mean"].values()))


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.sampled_from(After)), min_size=1, max_size=12))
def test_with_no_smoothing_an_advantage_is_the_return_less_the_value(steps):
    rewards, values, after = map(np.array, zip(*steps, (0.0, 0.0, After.NOTHING), strict=True))
    unplayed = np.full((after == After.UNPLAYED).sum(), 5.0)
    found = advantages(rewards[:, None], np.append(values, unplayed)[:, None], after.astype(np.int8), 0.9, 1.0)
    following = 0.0
    for index in reversed(range(len(rewards))):
        following = rewards[index] + 0.9 * {After.NEXT: following, After.NOTHING: 0, After.UNPLAYED: 5}[after[index]]
        assert found[index, 0] == pytest.approx(following - values[index], abs=1e-3)


def test_a_game_that_is_cut_is_told_from_one_that_is_lost():
    def endings(game):
        [rollout] = play_orders(game.name, fresh_policy(game.schema, 0), np.inf, game, [Order(0, None, range(50), 50)])
        assert len(rollout.unplayed) == (rollout.after == After.UNPLAYED).sum()
        return set(rollout.after[:-1].tolist()) - {After.NEXT}

    assert endings(Doors()) == {After.NOTHING}
    capped = {"play": lambda self, option: (1, False), "max_decisions": 4}
    assert endings(type("Capped", (Doors,), capped)()) == {After.UNPLAYED}
    assert endings(make_game("gym:MountainCar-v0", env="max_episode_steps=7")) == {After.UNPLAYED}
    assert endings(make_game("tetris", max_pieces=2)) == {After.UNPLAYED}


def test_another_worker_can_take_up_a_game_in_progress():
    game = Meteors()
    policy = fresh_policy(game.schema, 0)
    [first] = play_orders("a", policy, np.inf, game, [Order(0, None, range(9), 7)])
    order = Order(0, first.game, range(9, 18), 9)
    [held] = play_orders("a", policy, np.inf, game, [order])
    rollouts._held.clear()
    [replayed] = play_orders("a", policy, np.inf, game, [order])
    assert held.kept.notes["time"][0] > 0
    assert [array.tobytes() for array in held.kept] == [array.tobytes() for array in replayed.kept]


class Cliff(PlainGame):
    """Its one life is lost in the 200th decision, whatever is played."""

    schema = declare(["left", "right"])

    def start(self, seed):
        self.steps = 0

    def question(self):
        return {"options": {"left": {}, "right": {}}}

    def play(self, option):
        self.steps += 1
        return 0, self.steps == 200

    def failures(self):
        return int(self.steps == 200)


def test_a_retry_goes_back_to_a_little_before_the_lost_life():
    game = Cliff()
    order = Order(0, None, range(50), 600, retry=0.999)
    [rollout] = play_orders(game.name, fresh_policy(game.schema, 0), np.inf, game, [order])
    times = rollout.kept.notes["time"]
    [lost] = np.nonzero(rollout.kept.notes["failed"][:-1])
    assert len(lost) > 3 and not rollout.scores
    assert set(times[lost + 1]) <= {96, 128, 160, 192}
    assert ((rollout.after[:-1] == After.NEXT) == (np.diff(times) == 1)).all()
    assert len(rollout.game.choices) == times[-1] + 1


def test_new_scales_change_no_answer():
    game = Meteors()
    policy = fresh_policy(game.schema, 1)
    kept = Arena(game, "random", sampling=Sampling(1.0)).play(3).kept
    network = OptionScorer.from_policy(policy)
    normaliser = Normaliser(policy.schema)
    normaliser.update(InputReader(policy.schema, game.schema).read(kept), network)
    rescaled = network.to_policy(normaliser.schema())
    assert np.abs(rescaled.schema.scale_objects(kept.objects)[:, :2].mean(0)).max() < 1e-5
    assert np.abs(policy.schema.scale_objects(kept.objects).mean(0)).max() > 0.01
    for state in kept.states(game.schema):
        assert rescaled.decide(state).probabilities == pytest.approx(policy.decide(state).probabilities, abs=1e-6)


class Locked(Doors):
    """It cannot be copied."""

    def start(self, seed):
        super().start(seed)
        self.lock = threading.Lock()

    copy = PlainGame.copy


def test_a_game_that_cannot_be_copied_is_learnt_from_rewards(tmp_path, monkeypatch):
    with pytest.raises(PolicyError, match="a deep copy of it fails"):
        collect(Locked, tmp_path / "data", workers=1)
    monkeypatch.setattr("policy_lab.train.plan.Ppo", lambda **_: recipe(12).stages[0])
    monkeypatch.setattr("policy_lab.train.plan.Evolve", lambda **_: recipe(1).stages[0])
    monkeypatch.setattr("policy_lab.train.plan._VALIDATION_DECISIONS", 100)
    policy = train(tmp_path / "model", game=Locked, workers=1)
    assert {stage["stage"] for stage in policy.about["training"]["stages"]} == {"ppo"}
    assert mean_score(Locked, policy) > 7.5


class Corridor(PlainGame):
    """Only the far end pays, and each wrong step leads back to the start."""

    schema = declare(["back", "on"], shared={"place": (0, 16)})
    max_decisions = 24

    def start(self, seed):
        self.place = 0

    def question(self):
        return {"place": self.place, "options": {"back": {}, "on": {}}}

    def play(self, option):
        self.place = self.place + 1 if option == "on" else 0
        return self.place == 16, self.place == 16


def test_curiosity_finds_a_reward_that_chance_does_not(tmp_path):
    def best_found(curiosity):
        found = []
        real = PpoStage._targets
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(PpoStage, "_targets", lambda *given: found.extend(given[1].scores) or real(*given))
            train(tmp_path / str(curiosity), game=Corridor, recipe=recipe(8, curiosity=curiosity), workers=1)
        return max(found)

    assert (best_found(0), best_found(1)) == (0, 1)


class Jobs(PlainGame):
    """Its options are named as they come. Take the job that pays most."""

    schema = declare(each={"pay": (0, 1)})
    horizon = 1

    def start(self, seed):
        self.random = random.Random(seed)
        self.turn = 0
        self._offer()

    def _offer(self):
        self.jobs = {
            f"Job {self.random.getrandbits(20)}": self.random.random() for _ in range(self.random.randint(1, 6))
        }

    def question(self):
        return {"options": {name: {"pay": pay} for name, pay in self.jobs.items()}}

    def play(self, option):
        reward = self.jobs[option]
        self.turn += 1
        self._offer()
        return reward, self.turn == 10

    def rule(self, state):
        return max(state["options"], key=lambda name: state["options"][name]["pay"])


def test_options_need_no_declared_names(tmp_path):
    policy = train(tmp_path, game=Jobs, recipe=recipe(6), workers=1)
    assert mean_score(Jobs, policy) > 0.99 * mean_score(Jobs, "rule")
    assert policy.decide({"options": {"new": {"pay": 0.9}, "newer": {"pay": 0.1}}}).choice == "new"


@pytest.mark.parametrize("settings", [{}, {"optimiser": "soap", "retry": 0.5}])
def test_it_resumes_to_the_same_bits_on_any_number_of_cores(tmp_path, monkeypatch, settings):
    def step(self, at, real=PpoStage.step):
        real(self, at)
        if at.number == 3:
            raise KeyboardInterrupt

    options = {"game": Meteors, "recipe": recipe(5, decisions=128, epochs=1, **settings), "device": "cpu"}
    unbroken = train(tmp_path / "a", workers=2, **options)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("policy_lab.train.run._SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(PpoStage, "step", step)
        train(tmp_path / "b", workers=1, **options)
    assert train(tmp_path / "b", workers=1, resume=True, **options).files() == unbroken.files()


def test_a_recipe_chooses_the_width(tmp_path):
    policy = train(tmp_path, game=Doors, recipe=recipe(12).but(hidden=24), workers=1)
    assert policy.hidden == 24 and mean_score(Doors, policy) > 7


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_it_learns_on_cuda(tmp_path, optimiser):
    policy = train(tmp_path, game=Doors, recipe=recipe(12, optimiser=optimiser), workers=1, device="cuda")
    assert mean_score(Doors, policy) > 7.5


@pytest.mark.slow
@pytest.mark.parametrize(("name", "floor"), [("LunarLander-v3", 230), ("MountainCar-v0", -120)])
def test_the_default_mix_learns_an_environment(tmp_path, name, floor):
    assert train(tmp_path, game=f"gym:{name}").scores["mean"]["reward"] > floor
