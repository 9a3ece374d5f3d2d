import json
import shutil

import numpy as np
import pytest
from made_takes import Backwards, Chase, key_rows, plain_take, played, write_keys, write_take, write_video

from oracle import ScreenPolicy
from oracle.sight.recorded import Recorded
from policy_lab.data.recordings.observed import Block
from policy_lab.evaluate import evaluate
from policy_lab.score import score
from policy_lab.train import train
from policy_lab.train.imitation import examples, fitting, reaction
from policy_lab.train.imitation.splitting import split
from structured_policy import Policy, PolicyError

LAG = 3  # decisions, which are 150 ms


@pytest.fixture(scope="module", autouse=True)
def short_fits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_EPOCHS", 1)
        patch.setattr(fitting, "_FEWEST_STEPS", 400)
        patch.setattr(reaction, "_FEWEST_STEPS", 200)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imitation")
    write_take(folder / "chase" / "only", *played(Chase(), 1, 2400, LAG))
    write_take(folder / "test" / "only", *played(Chase(), 2, 600, LAG))
    return folder


@pytest.fixture(scope="module")
def model(folder):
    train(folder / "model", data=folder / "chase")
    return folder / "model"


def share_of_the_rules(game, player, total="score"):
    own, rules = (evaluate(game, each, "100-101", workers=1)["mean"][total] for each in (player, "rule"))
    return own / rules


def test_the_reaction_time_is_found_and_the_model_plays_without_it(model):
    recorded = Recorded.of(Policy.from_pretrained(model))
    assert (recorded.game, recorded.keys, recorded.rate) == ("chase", ("left", "right", "space"), 20)
    assert recorded.reaction_ms == 150
    assert share_of_the_rules(Chase, model) > 0.9
    assert share_of_the_rules(Chase, model, "hits") > 0.9  # though 2% of the frames have that key


def test_score_sets_the_model_beside_repeating_the_last_keys(cli, folder, model):
    outcome = cli("score", "--model", model, "--data", folder / "test", "--json")
    report = json.loads(outcome.out)
    assert report["decisions"] == 599 and "learnt from" not in outcome.err
    assert report["key_f1"]["space"] > 0.9 > 0.2 > report["baselines"]["repeat_last_keys"]["key_f1"]["space"]
    assert report["key_macro_f1"] > 0.9
    assert score(folder / "test", model=model, reaction=0)["key_macro_f1"] < 0.5
    outcome = cli("score", "--model", model, "--data", folder / "chase")
    assert "repeat the last keys" in outcome.out and "has learnt from 1 of these takes" in outcome.err


def test_the_model_cannot_copy_its_last_key(model):
    pictures, _ = played(Chase(), 3, 20)
    answers = []
    for last in ("left", "right"):
        screen = ScreenPolicy.from_pretrained(model)
        answers.append([screen.decide(picture, played=last).probabilities for picture in pictures])
    assert answers[0] == answers[1]


class Jammed(Chase):
    """Nothing moves until the player shoots."""

    def play(self, option):
        return super().play(option) if self.score or option == "shoot" else (0, False)


def test_a_model_tries_other_keys_when_the_picture_has_stopped(model):
    screen = ScreenPolicy.from_pretrained(model)
    patience = min(2 * Recorded.of(screen.policy).longest_still, 200)
    assert patience > 40
    picture = played(Chase(), 3, 1)[0][0]
    choices = [screen.decide(picture).choice for _ in range(3 * patience + 5)]
    taps = {number: choice for number, choice in enumerate(choices) if choice != "none"}
    assert list(taps) == [patience, 2 * patience, 3 * patience] and set(taps.values()) == {"left", "right", "space"}
    Jammed.max_decisions = 4 * patience
    assert evaluate(Jammed, model, "100", workers=1)["mean"]["score"] > 0


def test_two_games_that_look_alike_are_told_apart_by_a_fact(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "IN_MEMORY", 1000)  # so that it is read in portions too
    monkeypatch.setattr(Backwards, "height", 48)
    write_take(tmp_path / "other", *played(Backwards(), 4, 1200))
    write_take(tmp_path / "same", *played(Chase(), 4, 1200))
    data = [f"{Chase().name}={tmp_path / 'same'}", f"{Backwards().name}={tmp_path / 'other'}"]
    policy = train(tmp_path / "both", data=data)
    assert [each["reaction_ms"] for each in policy.about["recordings"]] == [0, 0]
    for game in (Chase, Backwards):
        assert share_of_the_rules(game, tmp_path / "both") > 0.85
        screen = ScreenPolicy.from_pretrained(tmp_path / "both", game=game().name)
        for picture in played(game(), 5, 30)[0]:
            own = screen.decide(picture).probabilities
            assert screen.request()["state"]["game"] == game().name
            assert policy.decide(screen.request()).probabilities == pytest.approx(own, abs=1e-4)
    assert list(score(data, model=policy)["games"]) == [Chase().name, Backwards().name]
    with pytest.raises(PolicyError, match="several games"):
        ScreenPolicy(policy)
    with pytest.raises(PolicyError, match="would forget"):
        train(tmp_path / "again", data=data[:1], start=policy)


class Short(Chase):
    max_decisions = 30
    evaluation_games = 2


class OneWay(Chase):
    """The target only ever jumps to the left, and then both start again from the right."""

    def play(self, option):
        result = super().play(option)
        if self.target > self.x + 4:
            self.x = min(self.target + self.rng.randrange(30), 58)
        return result


def test_a_mirror_teaches_a_key_that_was_never_pressed(cli, tmp_path):
    pictures, keys = played(OneWay(), 6, 1200)
    assert "right" not in keys
    write_take(tmp_path / "take", pictures, keys)
    assert cli("train", "--data", tmp_path / "take", "--mirror", "--reaction", 0, "--out", tmp_path / "m").status == 0
    assert share_of_the_rules(Chase, tmp_path / "m") > 0.85


def test_corrections_change_what_they_correct_and_nothing_else(model, tmp_path):
    """The person takes over at each spark, to hold a key that the model lacks, and not to shoot."""
    pictures, keys = played(Chase(), 7, 1500)
    stretches = [[number / 20, (number + 1) / 20] for number, key in enumerate(keys) if key == "space"]
    take = write_take(tmp_path / "fixes" / "1", pictures, [key.replace("space", "x") if key else key for key in keys])
    (take / "take.json").write_text(json.dumps({"rate": 20, "keys": [], "person": stretches, "complete": True}))
    corrected = train(tmp_path / "m", data=tmp_path / "fixes", start=model, reaction=0)
    screen = ScreenPolicy(corrected)
    pictures, keys = played(Chase(), 8, 600)
    pairs = [(key or "none", screen.decide(picture).choice) for picture, key in zip(pictures, keys, strict=True)]
    assert {choice for key, choice in pairs if key == "space"} == {"x"}
    assert np.mean([key == choice for key, choice in pairs if key != "space"]) > 0.9


@pytest.mark.slow
def test_a_model_goes_on_to_learn_from_rewards_and_to_be_explored(cli, model, tmp_path):
    recipe = tmp_path / "short.toml"
    recipe.write_text('validation_games = 2\n[[stages]]\nkind = "ppo"\nsteps = 1\ndecisions = 64\ngames = 2\n')
    policy = train(tmp_path / "m", game=Short, start=model, recipe=str(recipe), workers=1)
    assert Recorded.of(policy).keys == ("left", "right", "space")
    assert share_of_the_rules(Chase, policy) > 0.8
    page = ("explore", "--game", "made_takes:Chase", "--player", model, "--out", tmp_path / "page.html")
    assert cli(*page).status == 0


class _Take:
    is_corrections = False

    def __init__(self, length):
        self.blocks = [Block(self, start, start + 10, 0) for start in range(0, length, 10)]

    def __len__(self):
        return 10 * len(self.blocks)


@pytest.mark.parametrize("lengths", [[400] * 7, [400, 500], [3000, 200, 200], [20] * 50])
def test_whole_takes_are_held_out(lengths):
    training, validation, _ = split(
        [block for each in lengths for block in _Take(each).blocks], np.random.default_rng(0)
    )
    assert not {block.take for block in training} & {block.take for block in validation}
    assert 0.05 < len(validation) / len(training) <= 1


@pytest.mark.parametrize("lengths", [[1000], [1000, 10]])
def test_one_take_is_split_into_long_stretches(lengths):
    training, validation, _ = split(
        [block for each in lengths for block in _Take(each).blocks], np.random.default_rng(0)
    )
    assert len(validation) == 15 and len(training) + 15 == sum(lengths) // 10
    assert np.count_nonzero(np.diff([block.start for block in validation]) > 10) == 2


def test_a_compressed_video_trains_a_model_that_plays_from_clean_pictures(tmp_path):
    pictures, keys = played(Chase(), 9, 1500)
    write_keys(tmp_path / "take", key_rows(keys))
    write_video(tmp_path / "take" / "screen.mp4", pictures, codec="libx264", pixels="yuv420p", crf="23", threads="1")
    assert share_of_the_rules(Chase, train(tmp_path / "m", data=tmp_path / "take")) > 0.8


def test_a_take_of_six_frames_trains(tmp_path):
    policy = train(tmp_path / "m", data=plain_take(tmp_path / "take"))
    assert ScreenPolicy(policy).options == ("left", "none")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train --data {idle}", "no key is ever held"),
        ("train --data {chase} --mirror a:d", "neither a nor d is ever pressed"),
        ("train --data {chase} --mirror left", "expected pairs of keys"),
        ("train --data {chase} --reaction 0.15", "expected milliseconds"),
        ("train --data {chase} --chosen x", "--chosen does not go with a recording"),
        ("train --data {chase} --game snake", "leave out --game"),
        ("train --data {chase} --data nowhere", "nowhere does not exist"),
        ("train --data {chase} --from pacman", "did not learn from a recording"),
        ("train --data a.csv --data b.csv", "more than once"),
        ("score --data {idle} --model {model}", "48×32 pixels, and the model's 64×40"),
        ("evaluate --game flappy --player {model}", "the model presses left, right"),
    ],
)
def test_what_cannot_work_is_refused_in_a_line(cli, folder, model, tmp_path, arguments, words):
    places = {"idle": plain_take(tmp_path / "idle", rows=[]), "chase": folder / "chase", "model": model}
    out = ["--out", tmp_path / "out"] * arguments.startswith("train")
    outcome = cli(*(each.format(**places) for each in arguments.split()), *out)
    assert outcome.status == 2 and words in outcome.err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_a_damaged_record_of_the_recording_is_refused(model, tmp_path):
    config = shutil.copytree(model, tmp_path / "m") / "config.json"
    config.write_text(config.read_text().replace('"rate": 20.0', '"rate": 0'))
    with pytest.raises(PolicyError, match="damaged"):
        evaluate(Chase, tmp_path / "m", "100", workers=1)
