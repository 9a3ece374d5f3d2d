"""A user's own game: how it is found, checked, taught and copied."""

import copy
import random
import re

import numpy as np
import pytest
from doors import Doors
from helpers import ROOT, run_python, save_examples

from oracle import GameError, PlainGame, Setting, check_game, declare
from oracle.adapters.copying import fresh_copy
from oracle.games import REGISTRY
from oracle.play.arena import Arena, Sampling
from policy_lab.collect import collect
from policy_lab.evaluate import evaluate
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Imitate, Rounds


class Walk(PlainGame):
    """Step along a line, over random coins."""

    schema = declare(["left", "right"], shared={"place": (-30, 30), "coin": (0, 1)})

    def start(self, seed):
        self.random, self.path = random.Random(seed), [0]
        self.coin = self.random.random()

    def question(self):
        return {"place": self.path[-1], "coin": self.coin, "options": {"left": {}, "right": {}}}

    def play(self, option):
        self.path.append(self.path[-1] + (1 if option == "right" else -1))
        reward, self.coin = self.coin * (option == "right"), self.random.random()
        return reward, len(self.path) > 30


def _own_generator(self, seed):
    twin = copy.copy(self)
    twin.random = random.Random(seed)
    return twin


def _global_start(self, seed):
    Walk.start(self, seed)
    random.seed(seed)


def _forgetful_start(self, seed):
    path = getattr(self, "path", [0])
    Walk.start(self, seed)
    self.path = path


FAULTS = {
    "a shallow copy": ({"copy": lambda self, seed: copy.copy(self)}, "share state"),
    "a shared list": ({"copy": _own_generator}, "share state"),
    "a global generator": (
        {"start": _global_start, "play": lambda self, option: (random.random(), Walk.play(self, option)[1])},
        "shares? state",
    ),
    "a copy with the future": ({"copy": lambda self, seed: copy.deepcopy(self)}, "own future random draws"),
    "an unseeded copy": ({"copy": lambda self, seed: fresh_copy(self, random.getrandbits(30))}, "not seeded"),
    "no copy returned": ({"copy": lambda self, seed: None}, "must return the copy"),
    "an unseeded start": ({"start": lambda self, seed: Walk.start(self, None)}, "must seed every random draw"),
    "a start that keeps state": ({"start": _forgetful_start}, "must reset all"),
    "changing fact names": (
        {"question": lambda self: Walk.question(self) | ({"coins": 1} if len(self.path) > 3 else {})},
        "decision 3: .*unknown fact 'coins'",
    ),
    "no legal option": ({"question": lambda self: Walk.question(self) | {"options": {}}}, "no legal option"),
    "a bare reward": ({"play": lambda self, option: 1.0}, r"play\(\) must return"),
    "a missing total": ({"totals": ("coins",)}, "declared total 'coins'"),
    "totals as text": ({"totals": "reward"}, "tuple of names"),
    "a constructor of its own": ({"__init__": lambda self: None}, r"pass them to super"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_explained(fault):
    members, message = FAULTS[fault]
    with pytest.raises(GameError, match=message):
        check_game(type("Faulty", (Walk,), members))


def test_a_copy_that_loses_hidden_state_is_found():
    class Counter(Walk):
        def play(self, option):
            self.path.append(0)
            return len(self.path), len(self.path) > 30

        def copy(self, seed):
            twin = fresh_copy(self, seed)
            twin.path = [0] * 40
            return twin

    with pytest.raises(GameError, match="must keep all of the state"):
        check_game(Counter)


class Deck(Walk):
    """Its future is drawn in advance, so its copy shuffles it again."""

    def start(self, seed):
        super().start(seed)
        self.deck = [self.random.random() for _ in range(30)]

    def play(self, option):
        self.coin = self.deck.pop()
        return self.coin, not self.deck

    def copy(self, seed):
        twin = super().copy(seed)
        twin.random.shuffle(twin.deck)
        return twin


def test_a_constructors_own_arguments_reach_every_game():
    class Paid(Walk):
        def __init__(self, wage, *, bonus=0):
            super().__init__()
            self.pay = wage + bonus

        def play(self, option):
            return self.pay, True

    assert evaluate(Paid(3, bonus=4), "first", "1-4", workers=2)["mean"] == {"reward": 7}


@pytest.mark.parametrize("game", [*REGISTRY, Walk, Deck, Doors])
def test_sound_games_pass(game):
    assert check_game(game) is None


def test_a_faulty_game_is_not_searched(tmp_path):
    with pytest.raises(GameError, match="share state"):
        collect(type("Faulty", (Walk,), FAULTS["a shallow copy"][0]), tmp_path / "out", workers=1)
    assert not (tmp_path / "out").exists()


def test_a_copy_reseeds_every_kind_of_generator():
    def draws(holder):
        return [each.random() for each in holder["deep"]]

    original = {"deep": [random.Random(1), np.random.default_rng(1), np.random.RandomState(1), random.Random(1)]}
    fresh, again, exact = (
        draws(fresh_copy(original, 7)),
        draws(fresh_copy(original, 7)),
        draws(fresh_copy(original, None)),
    )
    assert exact == draws(original) and fresh == again
    assert len(set(fresh)) == 4 and set(fresh).isdisjoint(exact)


def test_an_endless_game_stops_at_its_cap():
    endless = type("Endless", (Walk,), {"play": lambda self, option: (1, False), "max_decisions": 50})
    assert evaluate(endless, "first", [1], workers=1)["mean"] == {"reward": 50}
    assert len(Arena(endless(), "first", sampling=Sampling(1.0, most=7)).play(1).kept.notes) == 7


def test_a_setting_may_be_a_switch():
    switch = Setting("walls", True, "")
    assert [switch.checked(word) for word in ("False", "no", 0, "TRUE", True)] == [False, False, False, True, True]
    with pytest.raises(GameError, match="true or false"):
        switch.checked("maybe")


def wary(state):
    return max(state["options"], key=lambda name: state["options"][name]["coins"] - state["options"][name]["marked"])


def stingy(state):
    return {name: -facts["coins"] for name, facts in state["options"].items()}


def test_a_function_labels_the_data_and_the_rounds(tmp_path):
    plan = Recipe(DataRecipe(600, 50), (Imitate(batch=32), Rounds(steps=2, decisions=300, batch=32)))
    policy = train(tmp_path, game=Doors, recipe=plan, teacher=stingy, workers=1)
    poorest = {"a": {"coins": 0.9, "marked": False}, "b": {"coins": 0.1, "marked": False}}
    assert policy.decide({"options": poorest}).choice == "b"  # the search would say "a"
    assert "Labelled by a Python function" in (tmp_path / "dataset/README.md").read_text()


def test_a_function_may_name_an_option_or_search_a_copy(tmp_path):
    named = collect(Doors, tmp_path / "a", teacher=wary, decisions=100, workers=2).split("train")
    assert not named.rows[named.labels == 1, 2].any() and named.labels.sum() == 100

    def gambler(state, game):
        return {name: game.copy(0).play(name)[0] for name in state["options"]}

    searched = collect(Doors, tmp_path / "b", teacher=gambler, decisions=100, workers=1).split("train")
    unmarked = searched.rows[:, 2] == 0
    assert (searched.labels[unmarked] == searched.rows[unmarked, 1]).all()


def test_a_function_plays_a_compiled_game():
    first = evaluate("tetris", lambda state: next(iter(state["options"])), "1-3", workers=1)
    assert first["games"] == evaluate("tetris", "first", "1-3")["games"]


@pytest.mark.parametrize("answer", ["d", {"a": 1}, dict.fromkeys("abc", float("nan")), None])
def test_a_bad_answer_from_a_teacher_is_refused(answer):
    with pytest.raises(GameError, match="the teacher must return one of"):
        evaluate(Doors, lambda state: answer, [1], workers=1)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("nowhere:Game", "no module 'nowhere'"),
        ("doors:Dors", "did you mean 'Doors'"),
        ("doors:NAMES", "is not a game"),
        ("oracle.adapters.plain:PlainGame", "write play, question, start"),
        ("missing.py:Game", "no such file"),
    ],
)
def test_a_game_that_cannot_be_found_is_refused(cli, game, message):
    assert message in cli("check", "--game", game).refusal()


def test_the_manuals_snake_runs_from_its_folder_on_all_cores(tmp_path):
    save_examples(ROOT / "docs/your-game.md", tmp_path)
    save_examples(ROOT / "docs/teachers.md", tmp_path)
    command = ("-m", "policy_lab", "evaluate", "--player", "tutor:careful", "--size", "6", "--json", "--game")
    reports = [
        run_python(*command, game, "--workers", workers, cwd=tmp_path, PYTHONPATH=str(ROOT)).json()
        for game, workers in (("snake:Snake", 2), (f"{tmp_path}/snake.py:Snake", 1))
    ]
    assert reports[0] == reports[1] and reports[0]["mean"]["apples"] > 5


@pytest.mark.slow
def test_the_manuals_snake_learns(tmp_path):
    save_examples(ROOT / "docs/your-game.md", tmp_path)
    command = ("-m", "policy_lab", "train", "--game", "snake:Snake", "--minutes", "0.7", "--out", "model")
    outcome = run_python(*command, cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert float(re.search(r"mean apples ([\d.]+)", outcome.err)[1]) > 15
