"""From labelled frames to a detector, and from that to a model which plays through it."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
from helpers import run_python
from huggingface_hub import ModelCard
from PIL import Image
from scenes import BLUE, GREEN, MOVES, RED, YELLOW, paint
from stand_in_hub import TOKEN, Hub

from oracle import Detector, PlainGame, ScreenPolicy, declare
from oracle.contract import Label
from oracle.games import make_game
from oracle.sight.observer import Observer
from policy_lab.detect import detect
from policy_lab.detection.writing import Labelled, write_labelled
from policy_lab.detection.yolo import LabelledFrames
from policy_lab.draft_labels import draft_labels
from policy_lab.evaluate import evaluate
from policy_lab.play import play
from policy_lab.recipes import Recipe
from policy_lab.score import score
from policy_lab.train import train
from policy_lab.train_detector import train_detector
from structured_policy import DETECTOR_FILE, Policy, PolicyError

KINDS = ("fruit", "basket", "cloud")
SHORT = Recipe(stages=({"kind": "ppo", "steps": 1, "decisions": 128, "batch": 128},), validation_games=1)


class Orchard(PlainGame):
    """The backdrop is new noise in every frame, which sight cannot learn. A green leaf is not labelled."""

    schema = declare(MOVES, shared={"x": (0, 128)})
    max_decisions = 20
    evaluation_games = 2
    noise = 90

    def start(self, seed):
        self.rng = random.Random(seed)
        self.x = self.rng.randrange(20, 90)
        self.fruit = [self.rng.randrange(118), self.rng.randrange(36, 70)]
        self.cloud = self.rng.randrange(80)
        self.leaf = [self.rng.randrange(118), self.rng.randrange(36, 70)]

    def question(self):
        return {"x": self.x, "options": {name: {} for name in MOVES}}

    def play(self, option):
        self.x = min(max(self.x + MOVES[option], 0), 108)
        self.fruit[1] = 36 + (self.fruit[1] - 33) % 36
        self.cloud = (self.cloud + 1) % 80
        self.leaf[0] = (self.leaf[0] + 2) % 118
        return float(abs(self.fruit[0] - self.x) < 10), False

    def places(self):
        return [(*self.fruit, 10, 10), (self.x, 82, 20, 12), (self.cloud, 2, 48, 30)]

    def labels(self):
        return [Label(kind, (x, y, x + w, y + h)) for kind, (x, y, w, h) in zip(KINDS, self.places(), strict=True)]

    def render(self):
        picture = np.random.default_rng([self.x, *self.fruit]).integers(0, self.noise, (96, 128, 3), np.uint8)
        paint(picture, *self.leaf, 8, 8, GREEN)
        for place, colour in zip(self.places(), (YELLOW, RED, BLUE), strict=True):
            paint(picture, *place, colour)
        return picture


class PlainOrchard(Orchard):
    noise = 1


def orchard(seed, kind=Orchard):
    game = kind()
    game.start(seed)
    return game


def assert_found(boxes, labels):
    assert boxes.keys() == {kind for kind, _ in labels}
    for kind, box in labels:
        assert np.abs(np.subtract(boxes[kind], box)).max() <= max(0.15 * (box[2] - box[0]), 2.5), kind


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    games = map(orchard, range(50))
    frames = [Labelled("val" if n < 10 else "train", str(n), g.render(), g.labels()) for n, g in enumerate(games)]
    return write_labelled(tmp_path_factory.mktemp("frames"), frames, KINDS, count=50, mark="# Ours", force=False)


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("detector")
    train_detector(data, out, steps=150, device="cpu")
    return out


@pytest.fixture(scope="module")
def model(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    train(out, game=Orchard, detector=folder, recipe=SHORT, workers=1)
    return out


def test_it_learns_and_scores_alike_everywhere(cli, data, folder):
    report = cli("score", "--model", folder, "--data", data, "--json").json()
    assert report["map50"] > 0.95 and 0.5 < report["map50_95"] < report["map50"]
    assert (report["split"], report["images"], report["kinds"]["fruit"]["recall"]) == ("validation", 10, 1)
    assert Detector.from_pretrained(folder).scores == {**report, "training": {"frames": 40, "steps": 150, "seed": 0}}
    assert "basket" in cli("score", "--model", folder, "--data", data.parent, "--split", "train").out
    assert score(data, model=folder, confidence=1)["recall"] == 0


def test_kinds_are_scored_by_name(data, folder, tmp_path):
    other = tmp_path / "other.yaml"
    other.write_text(f"path: {data.parent}\nval: images/val\nnames: [basket, fruit, CLOUD]")
    assert [each["recall"] for each in score(other, model=folder)["kinds"].values()] == [0, 0, 1]
    other.write_text(f"path: {data.parent}\nval: images/val\nnames: [fruits, basket, cloud]")
    with pytest.raises(PolicyError, match="no kind 'fruits'; did you mean 'fruit'"):
        score(other, model=folder)


def test_a_seed_gives_the_same_bits_on_any_number_of_cores(data, tmp_path):
    one, two, other = (
        train_detector(data, tmp_path / f"{workers}-{seed}", steps=3, workers=workers, seed=seed, device="cpu")
        for workers, seed in ((1, 0), (2, 0), (2, 1))
    )
    assert one.to_bytes() == two.to_bytes() != other.to_bytes()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_it_learns_on_cuda(data, tmp_path):
    assert train_detector(data, tmp_path, steps=150, device="cuda").scores["map50"] > 0.95


def test_training_frames_are_never_called_validation(cli, data, tmp_path):
    (tmp_path / "data.yaml").write_text(f"path: {data.parent}\ntrain: images/val\nval: images/val\nnames: [a, b, c, d]")
    outcome = cli("train-detector", "--data", tmp_path, "--out", tmp_path / "out", "--steps", 1, "--minutes", 1)
    assert outcome.out.startswith("10 train images") and "flatter" in outcome.err and "'d' (0)" in outcome.err


def test_nothing_is_replaced_unasked(cli, data, folder, model, tmp_path):
    for out, flags in ((folder, ()), (model, ["--force"]), (data.parent, ["--force"])):
        outcome = cli("train-detector", "--data", data, "--out", out, *flags)
        assert outcome.status == 2 and "already exists" in outcome.err
    with pytest.raises(PolicyError, match="no detector's file"):
        Detector.from_pretrained(folder).save_pretrained(model, force=True)
    with pytest.raises(PolicyError, match="no model's file"):
        Policy.from_pretrained(model).save_pretrained(folder, force=True)
    assert cli("train-detector", "--data", tmp_path / "no.yaml", "--out", tmp_path / "out").status == 2
    assert not (tmp_path / "out").exists()


def test_detect_prints_pixels_of_an_image_of_any_size(cli, folder, tmp_path):
    game = orchard(99)
    Image.fromarray(game.render()).save(tmp_path / "a.png")
    Image.fromarray(game.render()).resize((320, 240)).save(tmp_path / "a.jpg", quality=95)
    Image.new("RGB", (128, 96), (45, 45, 45)).save(tmp_path / "blank.png")
    outcome = cli("detect", "--model", folder, tmp_path, "--draw", tmp_path / "drawn")
    large, small, blank = map(json.loads, outcome.out.splitlines())
    assert blank == {"image": str(tmp_path / "blank.png"), "objects": []}
    for line, scale in ((large, 2.5), (small, 1)):
        assert all(each.keys() == {"kind", "box", "confidence"} for each in line["objects"])
        assert_found({each["kind"]: np.divide(each["box"], scale) for each in line["objects"][::-1]}, game.labels())
    assert 0 < np.mean(np.asarray(Image.open(tmp_path / "drawn/a.png.png")) != game.render()) < 0.5
    for draw, message in ((tmp_path, "the images themselves"), (tmp_path / "drawn/a.png.png", "already exists")):
        with pytest.raises(PolicyError, match=message):
            detect(tmp_path / "a.png", model=folder, draw=draw)


def test_the_wrong_kind_of_model_is_named(cli, data, folder):
    assert "this is no detector" in cli("score", "--model", "tetris", "--data", data).err
    assert "train-detector" in cli("train", "--data", data, "--out", folder / "model").refusal()
    assert "this is a detector" in cli("evaluate", "--game", "tetris", "--player", folder).err


def test_a_model_holds_its_detector_and_sees_through_it(folder, model):
    assert (model / DETECTOR_FILE).read_bytes() == (folder / DETECTOR_FILE).read_bytes()
    assert json.loads((model / "config.json").read_text())["format_version"] == 4
    assert Detector.from_pretrained(model).kinds == KINDS
    game = orchard(98)
    policy = ScreenPolicy.from_pretrained(model)
    for _ in range(3):
        game.play("left")
        policy.decide(game.render())
    seen = {each.kind: each for each in policy.seen()}
    assert_found({kind: each.box for kind, each in seen.items()}, game.labels())
    assert [kind for kind, each in seen.items() if each.is_player] == ["basket"]  # as it moves with the keys
    assert seen["basket"].velocity == pytest.approx((-4, 0), abs=1.5)
    assert {each["kind"] for each in policy.request()["state"]["objects"]} == {"fruit", "cloud"}


def test_a_kind_named_player_is_the_player(folder):
    own = Detector.from_pretrained(folder)
    observer = Observer(make_game(Orchard, detector=Detector(["Player", "b", "c"], own.sizing, own.weights)).sight)
    observer.look(orchard(1).render())
    assert [each.kind for each in observer.seen() if each.is_player] == ["Player"]


def test_a_sprite_in_the_earlier_frame_alone_counts_once(model):
    policy = ScreenPolicy.from_pretrained(model)
    earlier = orchard(97).render()
    later = earlier.copy()
    later[:34] = 45
    policy.decide([earlier, later])
    assert sorted(each.kind for each in policy.seen()) == sorted(KINDS)


def test_another_detector_of_the_same_kinds_may_replace_a_model_s(folder, model):
    own = Detector.from_pretrained(folder)
    blind = Detector(KINDS, own.sizing, own.weights | {"gate.bias": np.float32([-1e6])})
    requests = []
    for detector in (None, own.in_order(KINDS[::-1]), blind):
        policy = ScreenPolicy.from_pretrained(model, detector=detector)
        policy.decide(orchard(5).render())
        requests.append(policy.request())
    assert requests[0] == requests[1] != requests[2]
    assert evaluate(Orchard, model, "1", workers=1) == evaluate(Orchard, model, "1", detector=folder, workers=1)
    with pytest.raises(PolicyError, match="it finds a, b, c, but the model knows fruit"):
        evaluate(Orchard, model, "1", detector=Detector("abc", own.sizing, own.weights), workers=1)
    with pytest.raises(PolicyError, match="trained without one"):
        play("tetris", game="tetris", detector=own)


@pytest.mark.slow
def test_a_run_resumes_only_with_its_own_detector(folder, model, tmp_path):
    own = Detector.from_pretrained(folder)
    other = Detector(KINDS, own.sizing, own.weights | {"gate.bias": own.weights["gate.bias"] + 1})
    with pytest.raises(PolicyError, match="another detector"):
        train(model, game=Orchard, detector=other, recipe=SHORT, workers=1, resume=True)


def test_a_model_that_lost_its_detector_is_refused(model, tmp_path):
    shutil.copytree(model, tmp_path / "copy", ignore=shutil.ignore_patterns(DETECTOR_FILE))
    with pytest.raises(PolicyError, match=f"{DETECTOR_FILE} is missing"):
        Policy.from_pretrained(tmp_path / "copy")


@pytest.mark.slow
def test_it_is_published_and_runs_from_the_hub_without_torch(data, folder, tmp_path):
    hub = Hub()
    environment = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_TOKEN": TOKEN}
    image = data.parent / "images/val/0.png"
    code = "import sys; sys.modules['torch'] = None; from policy_lab.cli import main; "
    code += f"main(['publish', {str(folder)!r}, 'me/eyes']); main(['detect', '--model', 'me/eyes', {str(image)!r}])"
    try:
        outcome = run_python("-c", code, **environment)
    finally:
        hub.stop()
    assert [json.loads(outcome.out.splitlines()[-1])] == detect(image, model=folder)
    *_, files = hub.repos["model", "me/eyes"].commits.values()
    assert files.keys() == {DETECTOR_FILE, "config.json", "README.md", "scores.json", ".gitattributes"}
    card = ModelCard(files["README.md"].decode())
    assert card.data.pipeline_tag == "object-detection" and 'from_pretrained("me/eyes")' in card.text


def record(take, kind):
    """Returns the labels of each frame."""
    game = orchard(7, kind)
    (take / "frames").mkdir(parents=True)
    rows = ["seconds,key,pressed"]
    labels = []
    for number in range(160):
        Image.fromarray(game.render()).save(take / f"frames/{100 * number}.png", compress_level=0)
        labels.append(game.labels())
        option = game.rng.choice(list(MOVES))
        if option != "stay":
            rows += [f"{number / 10 + 0.01:.3f},{option},1", f"{number / 10 + 0.105:.3f},{option},0"]
        game.play(option)
    (take / "keys.csv").write_text("\n".join(rows))
    return labels


def drafted(data, truth):
    labelled = LabelledFrames(data)
    for frame in (*labelled.frames("train"), *labelled.frames("validation")):
        boxes = zip(frame.labels.kinds, frame.boxes(frame.size).round(1).tolist(), strict=True)
        yield [(labelled.kinds[kind], tuple(box)) for kind, box in boxes], truth[int(frame.image.stem[4:])]


def test_a_draft_has_sight_s_boxes(cli, tmp_path):
    truth = record(tmp_path / "takes/one", PlainOrchard)
    command = ("draft-labels", "--data", tmp_path / "takes", "--out", tmp_path / "draft", "--count", 12)
    assert "10 training and 2 validation" in cli(*command).err
    for boxes, (fruit, basket, _) in drafted(tmp_path / "draft", truth):
        assert fruit.box in [box for kind, box in boxes if kind != "player"]
        assert dict(boxes)["player"] == pytest.approx(basket.box, abs=8)  # sight takes a resting part for scenery
    assert "already exists" in cli(*command).err


def test_a_recording_is_drafted_and_learnt_through_a_detector(folder, tmp_path):
    truth = record(tmp_path / "takes/one", Orchard)
    for boxes, labels in drafted(draft_labels(tmp_path / "takes", tmp_path / "draft", count=6, detector=folder), truth):
        assert_found(dict(reversed(boxes)), labels)
    train(tmp_path / "model", data=tmp_path / "takes", detector=folder, reaction=0, minutes=0.02)
    assert ScreenPolicy.from_pretrained(tmp_path / "model").sight.kinds == KINDS
    assert score(tmp_path / "takes", model=tmp_path / "model", detector=folder)["key_f1"].keys() == {"left", "right"}
