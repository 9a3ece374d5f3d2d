"""Objects, undeclared option names and pictures, on their way from a game into data and recordings."""

import numpy as np
import pytest
from doors import Doors
from helpers import read_lines
from meteors import Meteors

from oracle import GameError, PlainGame, check_game, declare
from oracle.environments import GameEnvironment
from oracle.games import make_game
from policy_lab.collect import collect
from policy_lab.data import collection
from policy_lab.evaluate import evaluate
from policy_lab.network import fresh_policy
from policy_lab.recipes import DataRecipe, Recipe
from policy_lab.train import train
from policy_lab.train.stages import Evolve, Imitate, Rounds


class Crowd(PlainGame):
    """Sets of every size, and options that are named by the turn."""

    schema = declare(each={"size": (0, 5000)}, shared={"turn": (0, 9)}, objects={"number": (0, 1024)})
    sizes = ((1, 0), (3, 1024), (300, 1), (2, 0), (4096, 700), (5, 5))
    horizon = 1

    def start(self, seed):
        self.seed = seed % 1000
        self.turn = 0

    def question(self):
        options, objects = self.sizes[self.turn]
        return {
            "turn": self.turn,
            "objects": [{"number": number} for number in range(objects)],
            "options": {f"t{self.turn}-{number:04}": {"size": number + self.seed} for number in range(options)},
        }

    def play(self, option):
        self.turn += 1
        return 0, self.turn == len(self.sizes)


def questions(game, seed):
    game.start(seed)
    ended = False
    while not ended:
        yield game.question()
        _, ended = game.play(None)


def test_a_recording_holds_the_questions_as_they_were_asked(tmp_path):
    policy = fresh_policy(Crowd.schema, 0)
    evaluate(Crowd, policy, [7], record=tmp_path / "play.jsonl", workers=1)
    lines = read_lines(tmp_path / "play.jsonl")
    assert [line["state"] for line in lines] == list(questions(Crowd(), 7))
    assert [line["choice"] for line in lines] == [policy.decide(line["state"]).choice for line in lines]


def test_a_data_set_holds_them_wherever_its_shards_end(tmp_path, monkeypatch):
    options = {"recipe": Recipe(DataRecipe(24, 2, ("first",))), "teacher": lambda state: min(state["options"])}
    whole = collect(Crowd, tmp_path / "whole", workers=1, **options)
    monkeypatch.setattr(collection, "_NUMBERS_PER_SHARD", 1)
    cut = collect(Crowd, tmp_path / "cut", workers=1, **options)
    assert cut.hashes == whole.hashes and cut.manifest["splits"]["train"]["shards"] == 4
    found = cut.split("train")
    assert list(zip(found.counts, found.objects.counts, strict=True)) == list(Crowd.sizes) * 4
    assert [found.option_names[code] for code in found.options[:4]] == ["t0-0000", "t1-0000", "t1-0001", "t1-0002"]
    assert found.objects.rows[:1024, 0].tolist() == list(range(1024))


def test_every_stage_takes_objects(tmp_path):
    short = type("Short", (Meteors,), {"max_decisions": 14, "horizon": 2})
    stages = (Imitate(1), Rounds(1, decisions=30), Evolve(1, pairs=2))
    policy = train(tmp_path, game=short, recipe=Recipe(DataRecipe(60, 6), stages, validation_games=2), workers=1)
    assert [stage["stage"] for stage in policy.about["training"]["stages"]] == ["imitate", "rounds", "evolve"]
    assert "objects" in policy.example["state"] and policy.decide(policy.example).choice


def test_a_bad_object_is_named():
    class Misspelt(Meteors):
        def question(self):
            return super().question() | {"objects": [{"across": 0, "hieght": 1, "coin": True}]}

    with pytest.raises(GameError, match="did you mean 'height'"):
        check_game(Misspelt)


def test_an_environment_observes_the_objects():
    environment = GameEnvironment(Meteors())
    environment.reset(seed=1)
    observation = environment.step(environment.options.index("stay"))[0]
    assert observation in environment.observation_space and observation["objects"].shape == (2, 3)
    with pytest.raises(GameError, match="declare the options' names"):
        GameEnvironment(Crowd())


def test_pictures_come_from_render():
    pictures = list(Meteors().pictures(1, [0, 0]))
    assert [np.flatnonzero(picture[-1, :, 0])[0] // 16 for picture in pictures] == [4, 3, 2]
    assert [picture.shape for picture in make_game("gym:CartPole-v1").pictures(1, [0])] == [(400, 600, 3)] * 2
    assert Doors().pictures(1, []) is None
    with pytest.raises(GameError, match="must return RGB bytes"):
        list(type("Grey", (Doors,), {"render": lambda self: np.zeros((4, 4))})().pictures(1, []))
