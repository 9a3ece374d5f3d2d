"""The command `frames`, which writes a game's pictures with their labels."""

import json

import numpy as np
import pytest
from PIL import Image

from oracle import seeds
from oracle.contract import Label
from policy_lab.detection.writing import label_rows
from policy_lab.frames import frames
from structured_policy import PolicyError


def stems(folder):
    return sorted(path.stem for path in folder.iterdir())


def test_frames_are_written_in_yolos_layout_from_separate_games(tmp_path):
    data = frames("boss", tmp_path / "frames", count=12)
    names = json.loads(data.read_text().partition("names: ")[2])
    for split, count, allowed in (("train", 10, seeds.TRAINING), ("val", 2, seeds.VALIDATION)):
        found = stems(data.parent / "images" / split)
        assert len(found) == count and found == stems(data.parent / "labels" / split)
        for stem in found:
            assert int(stem.partition("-")[0]) in allowed
            with Image.open(data.parent / "images" / split / f"{stem}.png") as image:
                assert image.size == (384, 224)
            rows = np.loadtxt(data.parent / "labels" / split / f"{stem}.txt")
            [player] = rows[rows[:, 0] == names.index("player")]
            assert player[3:] * (384, 224) == pytest.approx([20, 30], abs=0.01)


def test_a_box_is_cut_to_the_picture():
    labels = [Label("b", (-10, 10, 20, 30)), Label("a", (100, 0, 120, 10))]
    assert label_rows(labels, ["a", "b"], 100, 40) == "1 0.100000 0.500000 0.200000 0.500000\n"


def test_only_its_own_frames_are_replaced_and_only_when_forced(tmp_path):
    frames("boss", tmp_path, count=6)
    with pytest.raises(PolicyError, match="--force"):
        frames("boss", tmp_path, count=3)
    frames("boss", tmp_path, count=3, force=True)
    assert len(stems(tmp_path / "images" / "train")) == 2 and stems(tmp_path) == ["data", "images", "labels"]
    (tmp_path / "data.yaml").write_text("names: [mine]")
    with pytest.raises(PolicyError, match="other files"):
        frames("boss", tmp_path, force=True)


@pytest.mark.parametrize(("game", "count", "message"), [("tetris", 10, "does not label"), ("boss", 1, "--count")])
def test_what_cannot_be_written_is_refused(tmp_path, game, count, message):
    with pytest.raises(PolicyError, match=message):
        frames(game, tmp_path / "frames", count=count)
    assert not list(tmp_path.iterdir())
